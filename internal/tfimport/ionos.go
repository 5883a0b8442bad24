package tfimport

import "example.com/slipway/api"

type ionosCluster struct {
	Name       string             `json:"name"`
	Version    api.Version        `json:"k8s_version"`
	Location   string             `json:"location"`
	Public     *bool              `json:"public"`
	NATGateway api.IP             `json:"nat_gateway_ip"`
	NodeSubnet api.CIDR           `json:"node_subnet"`
	Window     block[ionosWindow] `json:"maintenance_window"`
	AllowList  []api.CIDR         `json:"api_subnet_allow_list"`
	Buckets    []ionosBucket      `json:"s3_buckets"`
}

type ionosWindow struct {
	Day  string        `json:"day_of_the_week"`
	Time api.TimeOfDay `json:"time"`
}

type ionosBucket struct {
	Name string `json:"name"`
}

func (a ionosCluster) apply(c *Cluster, _ resource) error {
	c.Spec.Name, c.Spec.Version, c.Spec.Region, c.Spec.AllowList = a.Name, a.Version, a.Location, list(a.AllowList)
	own := api.IONOSSpec{
		Public: a.Public, MaintenanceWindow: given(api.MaintenanceWindow(a.Window.get())),
		AuditBuckets: each(a.Buckets, func(b ionosBucket) string { return b.Name }),
	}
	// IONOS may fill these in on a public cluster too, whose spec can't have them.
	if a.Public != nil && !*a.Public {
		own.NATGatewayIP, own.NodeSubnet = a.NATGateway, a.NodeSubnet
	}
	c.Spec.IONOS = given(own)
	return nil
}

type ionosPool struct {
	Name        string             `json:"name"`
	Size        *int               `json:"node_count"`
	Zone        string             `json:"availability_zone"`
	Datacenter  string             `json:"datacenter_id"`
	Cores       int                `json:"cores_count"`
	RAM         int                `json:"ram_size"`
	StorageType string             `json:"storage_type"`
	Storage     int                `json:"storage_size"`
	CPUFamily   string             `json:"cpu_family"`
	ServerType  string             `json:"server_type"`
	Window      block[ionosWindow] `json:"maintenance_window"`
	Labels      map[string]string  `json:"labels"`
	Annotations map[string]string  `json:"annotations"`
	LANs        []ionosLAN         `json:"lans"`
	PublicIPs   []api.IP           `json:"public_ips"`
	Bounds      block[struct {
		Min int `json:"min_node_count"`
		Max int `json:"max_node_count"`
	}] `json:"auto_scaling"`
}

type ionosLAN struct {
	ID     int          `json:"id"`
	DHCP   *bool        `json:"dhcp"`
	Routes []ionosRoute `json:"routes"`
}

type ionosRoute struct {
	Network   api.CIDR `json:"network"`
	GatewayIP api.IP   `json:"gateway_ip"`
}

func (l ionosLAN) spec() api.IONOSLAN {
	return api.IONOSLAN{ID: l.ID, DHCP: l.DHCP, Routes: each(l.Routes, func(r ionosRoute) api.IONOSRoute { return api.IONOSRoute(r) })}
}

func (a ionosPool) apply(c *Cluster, r resource) error {
	pool := api.PoolSpec{
		Name: a.Name, Size: a.Size, Labels: dictionary(a.Labels),
		IONOS: given(api.IONOSPool{
			DatacenterID: a.Datacenter, Cores: given(a.Cores), RAMMB: given(a.RAM),
			StorageType: a.StorageType, StorageGB: given(a.Storage), CPUFamily: a.CPUFamily, ServerType: a.ServerType,
			MaintenanceWindow: given(api.MaintenanceWindow(a.Window.get())), Annotations: dictionary(a.Annotations),
			LANs: each(a.LANs, ionosLAN.spec), PublicIPs: list(a.PublicIPs),
		}),
	}
	if a.Zone != "" {
		pool.Zones = []api.Zone{{Name: a.Zone}}
	}
	// Bounds of zero mean no autoscaler.
	if bounds := a.Bounds.get(); bounds.Max > 0 {
		pool.Size, pool.Autoscale = nil, &api.Autoscale{Min: &bounds.Min, Max: &bounds.Max}
	}
	return c.setPool(pool, r)
}
