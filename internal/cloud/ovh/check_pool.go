package ovh

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/api"
)

var (
	poolName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	// singleZoneRegion matches the regions that are named for one data centre, such as GRA11 and DE1.
	singleZoneRegion = regexp.MustCompile(`^[A-Z]+\d+$`)
)

func (c *checker) pool(want api.PoolSpec) api.PoolSpec {
	at := "pools[" + want.Name + "]."
	want.Flavor = strings.ToLower(strings.TrimSpace(want.Flavor))
	want.Zones = c.zones(at+"zones", want.Zones)

	var live api.PoolSpec
	if i := slices.IndexFunc(c.live.Pools, func(p api.PoolSpec) bool { return p.Name == want.Name }); i >= 0 {
		live = c.live.Pools[i]
		if value(cmp.Or(value(want.Autoscale).Enabled, value(live.Autoscale).Enabled)) {
			want.Size = nil
		}
	} else {
		c.newPool(at, want)
	}
	c.counts(at, want, live)
	if value(value(want.OVH).AttachFloatingIPs) && !value(value(live.OVH).AttachFloatingIPs) && c.plan == freePlan {
		c.Add(at+"ovh.attachFloatingIps", "it needs a cluster with ovh.plan standard; remove it, or create the cluster on that plan")
	}
	return want
}

func (c *checker) zones(field string, zones []api.Zone) []api.Zone {
	zones = slices.Clone(zones)
	for i, zone := range zones {
		if zone != (api.Zone{Name: zone.Name}) {
			c.Add(field, "subnetId, privateVlan and publicVlan are IBM's; give only the zone's name")
		}
		zones[i].Name = strings.ToLower(strings.TrimSpace(zone.Name))
	}
	return slices.Compact(zones)
}

func (c *checker) newPool(at string, want api.PoolSpec) {
	if !poolName.MatchString(want.Name) {
		c.Add(at+"name", "use lower-case letters, digits and inner hyphens")
	}
	if want.Flavor == "" {
		c.Add(at+"flavor", "a new pool needs a flavor; give one such as b3-8")
	}
	prefix := strings.ToLower(c.region) + "-"
	switch {
	case len(want.Zones) > 1:
		c.Add(at+"zones", "an OVHcloud pool has one zone; make a pool for each")
	case c.region == multiZoneRegion && (len(want.Zones) == 0 || !strings.HasPrefix(want.Zones[0].Name, prefix)):
		c.Add(at+"zones", "a pool in %s needs one of its zones; give one such as %sa", c.region, prefix)
	case len(want.Zones) == 1 && singleZoneRegion.MatchString(c.region):
		c.Add(at+"zones", "%s has no zones to choose from; remove it", c.region)
	}
}

// counts checks the size and the bounds that the pool will have. Live is empty for a new pool.
func (c *checker) counts(at string, want, live api.PoolSpec) {
	wanted, had := value(want.Autoscale), value(live.Autoscale)
	changed := func(want, live *int) bool { return want != nil && (live == nil || *want != *live) }
	if value(cmp.Or(value(want.OVH).AntiAffinity, value(live.OVH).AntiAffinity)) {
		limit := func(field string, want, live *int) {
			if changed(want, live) && *want > maxAntiAffinityNodes {
				c.Add(at+field, "a pool with ovh.antiAffinity has %d nodes at most; lower it, or use several pools", maxAntiAffinityNodes)
			}
		}
		limit("size", want.Size, live.Size)
		limit("autoscale.min", wanted.Min, had.Min)
		limit("autoscale.max", wanted.Max, had.Max)
	}
	if !changed(want.Size, live.Size) && !changed(wanted.Min, had.Min) && !changed(wanted.Max, had.Max) {
		return
	}

	least, most, size := value(cmp.Or(wanted.Min, had.Min)), cmp.Or(wanted.Max, had.Max), want.Size
	if !value(cmp.Or(wanted.Enabled, had.Enabled)) {
		size = cmp.Or(size, live.Size)
	}
	const always = "OVHcloud keeps a pool within its bounds even with autoscale.enabled false"
	switch {
	case most != nil && least > *most && wanted.Max != nil:
		c.Add(at+"autoscale.max", "%d is below the pool's minimum of %d; raise it, or lower autoscale.min", *most, least)
	case most != nil && least > *most:
		c.Add(at+"autoscale.min", "%d is above the pool's maximum of %d; lower it, or raise autoscale.max", least, *most)
	case size != nil && *size < least:
		c.Add(at+"size", "%d is below the pool's minimum of %d, and %s; raise it, or lower autoscale.min", *size, least, always)
	case size != nil && most != nil && *size > *most:
		c.Add(at+"size", "%d is above the pool's maximum of %d, and %s; lower it, or raise autoscale.max", *size, *most, always)
	}
}
