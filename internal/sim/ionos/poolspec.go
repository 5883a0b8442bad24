package ionos

import (
	"cmp"
	"net/netip"

	"example.com/slipway/internal/sim/world"
)

type (
	// poolPut is the properties that can change, as the wire has them.
	poolPut struct {
		NodeCount   *int              `json:"nodeCount"`
		ServerType  *string           `json:"serverType,omitempty"`
		Version     *string           `json:"k8sVersion,omitempty"`
		Window      *window           `json:"maintenanceWindow,omitempty"`
		AutoScaling *autoScaling      `json:"autoScaling,omitempty"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
		LANs        []lan             `json:"lans,omitempty"`
		PublicIPs   []string          `json:"publicIps,omitempty"`
		Taints      []taint           `json:"taints,omitempty"`
	}
	poolFixed struct {
		Name         string  `json:"name"`
		DatacenterID string  `json:"datacenterId"`
		CPUFamily    *string `json:"cpuFamily,omitempty"` // never filled in: the vendor's provider could not plan a pool that omits it
		Cores        int     `json:"coresCount"`
		RAM          int     `json:"ramSize"`
		Zone         string  `json:"availabilityZone"`
		StorageType  string  `json:"storageType"`
		StorageSize  int     `json:"storageSize"`
	}
	poolPost struct {
		poolPut
		poolFixed
	}
	poolProperties struct {
		poolPost
		Upgrades []string `json:"availableUpgradeVersions,omitzero"`
	}
	// poolSettings is a whole poolPut with its version resolved.
	poolSettings struct {
		poolPut
		Release world.Version `json:"release"`
	}
	autoScaling struct {
		Min *int `json:"minNodeCount"`
		Max *int `json:"maxNodeCount"`
	}
	lan struct {
		ID     int   `json:"id"`
		DHCP   *bool `json:"dhcp"`
		Routes []struct {
			Network   string `json:"network"`
			GatewayIP string `json:"gatewayIp"`
		} `json:"routes,omitempty"`
	}
	taint struct {
		Key    string `json:"key"`
		Value  string `json:"value,omitempty"`
		Effect string `json:"effect"`
	}
)

// maxNodes is the largest pool that the simulator builds.
const maxNodes = 1000

// bounds are zero when there is no autoscaler.
func (a *autoScaling) bounds() (least, most int) {
	if a == nil {
		return 0, 0
	}
	return world.Value(a.Min, 0), world.Value(a.Max, 0)
}

func (f poolFixed) check() error {
	return cmp.Or(
		checkName(f.Name),
		field(world.IsUUID(f.DatacenterID), "datacenterId", "must be the id of a data center"),
		field(world.Value(f.CPUFamily, "any") != "", "cpuFamily", "must not be empty"),
		field(f.Cores > 0, "coresCount", "has to be greater than 0"),
		field(f.RAM >= 2048 && f.RAM%1024 == 0, "ramSize", "must be a multiple of 1024, and 2048 at least"),
		field(world.Among(&f.Zone, "AUTO", "ZONE_1", "ZONE_2"), "availabilityZone", "must be AUTO, ZONE_1 or ZONE_2"),
		field(world.Among(&f.StorageType, "HDD", "SSD"), "storageType", "must be HDD or SSD"),
		field(f.StorageSize > 10, "storageSize", "has to be greater than 10"),
	)
}

// normalize checks the properties as they were sent.
func (p *poolPut) normalize(w *world.World) error {
	err := cmp.Or(
		p.Window.normalize(),
		field(world.Among(p.ServerType, "DedicatedCore", "VCPU"), "serverType", "must be DedicatedCore or VCPU"),
		field(len(p.Taints) <= 50, "taints", "takes 50 items at most"),
	)
	// An empty object turns the autoscaler off. The zeros that a read gives are refused.
	if least, most := p.AutoScaling.bounds(); p.AutoScaling != nil && *p.AutoScaling != (autoScaling{}) {
		err = cmp.Or(err,
			field(least > 0, "autoScaling.minNodeCount", "has to be greater than 0"),
			field(most > least || most == least && !w.Harsh(switchStrictInput), "autoScaling.maxNodeCount", "has to be greater than minNodeCount"),
		)
	}
	for _, t := range p.Taints {
		err = cmp.Or(err, field(t.Key != "" && world.Among(&t.Effect, "NoSchedule", "NoExecute", "PreferNoSchedule"), "taints", "needs a key and a valid effect"))
	}
	for _, ip := range p.PublicIPs {
		err = cmp.Or(err, field(isAddress(ip), "publicIps", "holds an invalid address: "+ip))
	}
	for i, l := range p.LANs {
		p.LANs[i].DHCP = cmp.Or(l.DHCP, new(true))
		err = cmp.Or(err, field(l.ID > 0, "lans.id", "has to be greater than 0"))
		for _, route := range l.Routes {
			_, bad := netip.ParsePrefix(route.Network)
			err = cmp.Or(err, field(bad == nil && isAddress(route.GatewayIP), "lans.routes", "needs a network and a gatewayIp"))
		}
	}
	return err
}

// checkSize checks the properties as they would be stored.
func (p poolPut) checkSize() error {
	count := world.Value(p.NodeCount, 0)
	least, most := p.AutoScaling.bounds()
	return cmp.Or(
		field(p.NodeCount != nil, "nodeCount", "is required"),
		field(count > 0, "nodeCount", "has to be greater than 0"),
		field(count <= maxNodes, "nodeCount", "is above the contract's limit"),
		field(least == 0 || least <= count && count <= most, "nodeCount", "must be between minNodeCount and maxNodeCount"),
		field(len(p.PublicIPs) == 0 || len(p.PublicIPs) > max(count, most), "publicIps", "needs one more address than the largest node count"),
	)
}

// over completes a PUT from the pool's present properties.
func (p poolPut) over(w *world.World, old poolPut) poolPut {
	p.AutoScaling, p.ServerType = cmp.Or(p.AutoScaling, old.AutoScaling), cmp.Or(p.ServerType, old.ServerType)
	if !w.Harsh(switchStrictInput) {
		p.NodeCount = cmp.Or(p.NodeCount, old.NodeCount)
	}
	if w.Harsh(switchPutReplaces) {
		return p
	}
	p.Window = cmp.Or(p.Window, old.Window)
	p.LANs, p.PublicIPs, p.Taints = kept(p.LANs, old.LANs), kept(p.PublicIPs, old.PublicIPs), kept(p.Taints, old.Taints)
	if p.Labels == nil {
		p.Labels = old.Labels
	}
	if p.Annotations == nil {
		p.Annotations = old.Annotations
	}
	return p
}
