package api

// Spec is the wanted state of a cluster. Every list in it is a set: order and repeats carry no meaning.
type Spec struct {
	Target
	Version   Version    `json:"version,omitzero" doc:"The Kubernetes version, such as 1.34, or 4.20_openshift on IBM. A newer live version satisfies it."`
	Region    string     `json:"region,omitzero" doc:"OVHcloud's region (GRA11), IONOS's location (de/fra) or IBM's region (eu-de)."`
	AllowList []CIDR     `json:"allowList,omitzero" doc:"OVHcloud and IONOS: who may reach the API server. An empty list is open to all."`
	Endpoints *Endpoints `json:"endpoints,omitzero" doc:"IBM: the API server's service endpoints."`
	Pools     []PoolSpec `json:"pools,omitzero" doc:"The worker pools. Pools that are not listed are left alone unless prune is set."`
	OVH       *OVHSpec   `json:"ovh,omitzero" doc:"Settings of OVHcloud clusters."`
	IONOS     *IONOSSpec `json:"ionos,omitzero" doc:"Settings of IONOS clusters."`
	IBM       *IBMSpec   `json:"ibm,omitzero" doc:"Settings of IBM Cloud clusters."`
}

// Endpoints says which service endpoints are on.
type Endpoints struct {
	Public  *bool `json:"public,omitzero" doc:"Whether the public service endpoint is on."`
	Private *bool `json:"private,omitzero" doc:"Whether the private service endpoint is on. Once on, it stays on."`
}

// PoolSpec is the wanted state of a worker pool.
type PoolSpec struct {
	Name      string            `json:"name" required:"true" doc:"The pool's name, which identifies it."`
	Flavor    string            `json:"flavor,omitzero" doc:"OVHcloud and IBM: the machine type."`
	Size      *int              `json:"size,omitzero" min:"0" max:"1000" doc:"The number of workers, per zone on IBM. For an autoscaled pool it is only the size at creation."`
	Autoscale *Autoscale        `json:"autoscale,omitzero" doc:"The cloud's autoscaler."`
	Zones     []Zone            `json:"zones,omitzero" doc:"Where the workers run. OVHcloud and IONOS take one zone."`
	Labels    map[string]string `json:"labels,omitzero" doc:"All the labels of the pool's nodes, apart from those that the vendor adds."`
	Taints    []Taint           `json:"taints,omitzero" doc:"All the taints of the pool's nodes."`
	OVH       *OVHPool          `json:"ovh,omitzero" doc:"Settings of OVHcloud pools."`
	IONOS     *IONOSPool        `json:"ionos,omitzero" doc:"Settings of IONOS pools."`
	IBM       *IBMPool          `json:"ibm,omitzero" doc:"Settings of IBM Cloud pools."`
}

// Autoscaled reports whether the spec turns the autoscaler on.
func (p PoolSpec) Autoscaled() bool {
	a := p.Autoscale
	if a == nil {
		return false
	}
	if a.Enabled != nil {
		return *a.Enabled
	}
	return a.Min != nil || a.Max != nil
}

// Autoscale holds the bounds within which the cloud sizes a pool.
type Autoscale struct {
	Enabled *bool `json:"enabled,omitzero" doc:"Whether the autoscaler is on. Giving min or max turns it on."`
	Min     *int  `json:"min,omitzero" min:"0" max:"1000" doc:"The least number of workers."`
	Max     *int  `json:"max,omitzero" min:"1" max:"1000" doc:"The greatest number of workers."`
}

// Zone places a pool's workers.
type Zone struct {
	Name        string `json:"name" required:"true" doc:"The zone, such as eu-de-1, fra02, eu-west-par-a or ZONE_1."`
	SubnetID    string `json:"subnetId,omitzero" doc:"IBM VPC: the zone's subnet."`
	PrivateVLAN string `json:"privateVlan,omitzero" doc:"IBM classic: the zone's private VLAN."`
	PublicVLAN  string `json:"publicVlan,omitzero" doc:"IBM classic: the zone's public VLAN."`
}

// Taint keeps pods off a pool's nodes.
type Taint struct {
	Key    string `json:"key" required:"true" doc:"The taint's key."`
	Value  string `json:"value" doc:"The taint's value. Default empty."`
	Effect string `json:"effect" required:"true" enum:"NoSchedule,PreferNoSchedule,NoExecute" doc:"What happens to pods that do not tolerate it."`
}
