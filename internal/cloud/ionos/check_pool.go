package ionos

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"example.com/slipway/api"
)

const maxTaints = 50

var zones = []string{defaultZone, "ZONE_1", "ZONE_2"}

// poolCheck checks one wanted pool against the live one of its name, if that exists.
type poolCheck struct {
	faults     *api.Faults
	want, live api.PoolSpec
	exists     bool
}

func (c *poolCheck) field(path string) string { return "pools[" + c.want.Name + "]." + path }

func (c *poolCheck) refuse(path, format string, args ...any) {
	c.faults.Add(c.field(path), format, args...)
}

// run returns the pool in the form that reads have.
func (c *poolCheck) run() api.PoolSpec {
	if c.want.IONOS != nil {
		own := *c.want.IONOS
		own.DatacenterID = strings.ToLower(strings.TrimSpace(own.DatacenterID))
		own.CPUFamily = strings.ToUpper(strings.TrimSpace(own.CPUFamily))
		c.want.IONOS = &own
	}
	if c.want.Flavor != "" {
		c.faults.AddUnsupported(c.field("flavor"), "IONOS has no flavors; give ionos.cores and ionos.ramMb")
	}
	if n := len(c.want.Taints); n > maxTaints && n > len(c.live.Taints) {
		c.refuse("taints", "IONOS takes at most %d taints; remove %d", maxTaints, n-maxTaints)
	}
	if !c.exists {
		checkName(c.faults, c.field("name"), c.want.Name)
		c.machine()
	}
	c.zone()
	c.publicIPs(c.size())
	c.lans()
	return c.want
}

// machine checks the fixed fields of a new pool. The engine refuses any change to them later.
func (c *poolCheck) machine() {
	own := value(c.want.IONOS)
	fits := func(n *int, least int) bool { return n != nil && *n >= least && *n <= math.MaxInt32 }
	if !uuid.MatchString(own.DatacenterID) {
		c.refuse("ionos.datacenterId", "a new pool needs the id, a UUID, of an existing data centre in the cluster's location")
	}
	if !fits(own.Cores, 1) {
		c.refuse("ionos.cores", "a new pool needs the number of cores of each node, such as 4")
	}
	if !fits(own.RAMMB, 2048) || *own.RAMMB%1024 != 0 {
		c.refuse("ionos.ramMb", "a new pool needs the memory of each node as a multiple of 1024 from 2048, such as 8192")
	}
	if own.StorageType == "" {
		c.refuse("ionos.storageType", "a new pool needs the kind of each node's disk: HDD or SSD")
	}
	if !fits(own.StorageGB, 11) {
		c.refuse("ionos.storageGb", "a new pool needs the size of each node's disk, above 10, such as 100")
	}
}

func (c *poolCheck) zone() {
	if len(c.want.Zones) == 0 && !c.exists {
		c.want.Zones = []api.Zone{{Name: defaultZone}}
	}
	if c.want.Zones == nil {
		return
	}
	c.want.Zones = slices.Compact(each(c.want.Zones, func(z api.Zone) api.Zone {
		z.Name = strings.ToUpper(strings.TrimSpace(z.Name))
		return z
	}))
	if len(c.want.Zones) != 1 {
		c.refuse("zones", "an IONOS pool has one zone; give one of %s, and a pool for each zone", strings.Join(zones, ", "))
	}
	for _, z := range c.want.Zones {
		if !slices.Contains(zones, z.Name) && z.Name != zoneOf(c.live) {
			c.refuse("zones", "%q is not an IONOS zone; choose one of %s", z.Name, strings.Join(zones, ", "))
		}
		if z != (api.Zone{Name: z.Name}) {
			c.faults.AddUnsupported(c.field("zones"), "an IONOS zone has no subnetId, privateVlan or publicVlan; attach networks with ionos.lans")
		}
	}
}

// size checks the size and bounds that the pool would end with, and returns the most nodes that it could have.
func (c *poolCheck) size() int {
	wish, was := value(c.want.Autoscale), value(c.live.Autoscale)
	if !c.want.Autoscaled() && (wish.Enabled != nil || !c.live.Autoscaled()) {
		if wish.Min != nil || wish.Max != nil {
			c.refuse("autoscale", "IONOS keeps no bounds while the autoscaler is off; remove min and max")
		}
		switch size := c.want.Size; {
		case size == nil && !c.exists:
			c.refuse("size", "a new pool needs a size, or autoscale.min and autoscale.max")
		case size != nil && *size < 1 && (c.live.Size == nil || *size != *c.live.Size):
			c.refuse("size", "an IONOS pool has at least 1 node; to remove the pool, leave it out and set prune")
		}
		return value(cmp.Or(c.want.Size, c.live.Size, was.Max))
	}

	if c.exists {
		c.want.Size = nil // it counts only at creation, and an autoscaled pool reads back none
	}
	least, most := cmp.Or(wish.Min, was.Min), cmp.Or(wish.Max, was.Max)
	switch {
	case least == nil || most == nil:
		c.refuse("autoscale", "IONOS needs both bounds to turn the autoscaler on; give min and max")
	case c.live.Autoscaled() && *least == value(was.Min) && *most == value(was.Max):
	case *least < 1:
		c.refuse("autoscale.min", "IONOS does not scale a pool to zero; give 1 or more")
	case *least > *most:
		c.refuse("autoscale", "min would be %d and max %d; give both, with max above min", *least, *most)
	case *least == *most:
		c.refuse("autoscale", "min and max would both be %d, which IONOS may refuse; raise max, or turn the autoscaler off and give size", *most)
	}
	return value(most)
}

func (c *poolCheck) publicIPs(nodes int) {
	const field = "ionos.publicIps"
	ips, was := value(c.want.IONOS).PublicIPs, value(c.live.IONOS).PublicIPs
	if ips == nil {
		ips = was
	}
	for _, ip := range ips {
		if !ipv4(ip) && !slices.Contains(was, ip) {
			c.refuse(field, "%s is not an IPv4 address; give addresses that are reserved in the pool's location", ip)
		}
	}
	count := len(slices.Compact(slices.Sorted(slices.Values(ips))))
	noWorse := count == len(was) && nodes <= value(cmp.Or(c.live.Size, value(c.live.Autoscale).Max))
	if count > 0 && count <= nodes && !noWorse {
		c.refuse(field, "a pool of up to %d nodes needs %d addresses, one being spare for rebuilds, and would have %d; give more, or [] for none",
			nodes, nodes+1, count)
	}
}

func (c *poolCheck) lans() {
	const field = "ionos.lans"
	seen := map[int]bool{}
	for _, lan := range value(c.want.IONOS).LANs {
		if seen[lan.ID] {
			c.refuse(field, "LAN %d is listed twice; list it once, with all its routes", lan.ID)
		}
		seen[lan.ID] = true
		if lan.ID > math.MaxInt32 {
			c.refuse(field, "%d is not a LAN's id; give its number in the data centre, such as 1", lan.ID)
		}
	}
}
