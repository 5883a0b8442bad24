package api

// IONOSSpec holds the settings that only IONOS clusters have.
type IONOSSpec struct {
	Public            *bool              `json:"public,omitzero" doc:"False makes a private cluster, which needs region and natGatewayIp. Default true."`
	NATGatewayIP      IP                 `json:"natGatewayIp,omitzero" doc:"A private cluster's NAT gateway: an address reserved in its location."`
	NodeSubnet        CIDR               `json:"nodeSubnet,omitzero" doc:"A private cluster's node subnet: an IPv4 /16."`
	MaintenanceWindow *MaintenanceWindow `json:"maintenanceWindow,omitzero" doc:"When IONOS maintains the control plane."`
	AuditBuckets      []string           `json:"auditBuckets,omitzero" max:"1" doc:"The S3 bucket that receives the API server's audit log; empty for none."`
}

// MaintenanceWindow is the weekly start of IONOS's maintenance.
type MaintenanceWindow struct {
	Day  string    `json:"day" required:"true" enum:"Monday,Tuesday,Wednesday,Thursday,Friday,Saturday,Sunday" doc:"The day of the week."`
	Time TimeOfDay `json:"time" required:"true" doc:"The time in UTC, such as 02:00:00."`
}

// IONOSPool holds the settings that only IONOS pools have.
type IONOSPool struct {
	DatacenterID      string             `json:"datacenterId,omitzero" doc:"An existing data centre in the cluster's location."`
	Cores             *int               `json:"cores,omitzero" min:"1" doc:"The cores of each node."`
	RAMMB             *int               `json:"ramMb,omitzero" min:"2048" doc:"The memory of each node in MB: a multiple of 1024."`
	StorageType       string             `json:"storageType,omitzero" enum:"HDD,SSD" doc:"The kind of each node's disk."`
	StorageGB         *int               `json:"storageGb,omitzero" min:"10" doc:"The size of each node's disk in GB."`
	CPUFamily         string             `json:"cpuFamily,omitzero" doc:"The CPU family. IONOS has deprecated it and may change it."`
	ServerType        string             `json:"serverType,omitzero" enum:"DedicatedCore,VCPU" doc:"The kind of server. Default DedicatedCore."`
	MaintenanceWindow *MaintenanceWindow `json:"maintenanceWindow,omitzero" doc:"When IONOS maintains the pool's nodes."`
	Annotations       map[string]string  `json:"annotations,omitzero" verbatim:"true" doc:"All the annotations of the pool's nodes."`
	LANs              []IONOSLAN         `json:"lans,omitzero" doc:"All the private LANs that the nodes join."`
	PublicIPs         []IP               `json:"publicIps,omitzero" doc:"Reserved addresses for the nodes: one more than the pool's greatest size."`
}

// IONOSLAN attaches a pool's nodes to a LAN.
type IONOSLAN struct {
	ID     int          `json:"id" required:"true" min:"1" doc:"The LAN's id in the data centre."`
	DHCP   *bool        `json:"dhcp,omitzero" doc:"Whether nodes get their address by DHCP."`
	Routes []IONOSRoute `json:"routes,omitzero" doc:"All the routes through the LAN."`
}

// IONOSRoute sends a network's traffic through a gateway.
type IONOSRoute struct {
	Network   CIDR `json:"network" required:"true" doc:"The network to reach."`
	GatewayIP IP   `json:"gatewayIp" required:"true" doc:"The gateway's address."`
}
