package ibm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/api"
)

func poolField(name string) string { return "pools[" + name + "]" }

func findPool(pools []api.PoolSpec, name string) *api.PoolSpec {
	if i := slices.IndexFunc(pools, func(pool api.PoolSpec) bool { return pool.Name == name }); i >= 0 {
		return &pools[i]
	}
	return nil
}

// livePool is nil for a pool that is to be created.
func (c *checker) livePool(name string) *api.PoolSpec {
	if c.moving {
		return nil
	}
	return findPool(c.live.Pools, name)
}

func (c *checker) pools(want []api.PoolSpec) []api.PoolSpec {
	pools := slices.Clone(want)
	for i := range pools {
		pool := &pools[i]
		at, live := poolField(pool.Name), c.livePool(pool.Name)
		c.machine(at, pool)
		c.nodeSettings(at, pool)
		pool.Zones = c.zones(at, pool.Zones, value(live).Zones)
		if scale := value(pool.Autoscale); scale.Min != nil || scale.Max != nil || scale.Enabled != nil && *scale.Enabled != value(live).Autoscaled() {
			c.AddUnsupported(at+".autoscale", "IBM's autoscaler is an add-on inside the cluster; omit this, and edit its ConfigMap iks-ca-configmap")
		}
		if live == nil && !c.moving {
			pool.Size = new(valueOr(pool.Size, defaultSize))
			if pool.Flavor == "" {
				c.Add(at+".flavor", "a new pool needs it; list the choices with `ibmcloud ks flavors --zone ZONE`")
			}
		}
		if len(pool.Zones) == 0 && (live == nil && !c.moving || pool.Zones != nil && len(value(live).Zones) > 0) {
			c.Add(at+".zones", "a pool needs a zone; give at least one")
		}
	}
	if !c.moving {
		c.enoughWorkers(pools)
	}
	return pools
}

func (c *checker) machine(at string, pool *api.PoolSpec) {
	flavor, encrypted := strings.CutSuffix(strings.ToLower(pool.Flavor), encryptedSuffix)
	pool.Flavor = flavor
	if pool.IBM == nil && !encrypted {
		return
	}
	settings := value(pool.IBM)
	pool.IBM, settings.OperatingSystem = &settings, strings.ToUpper(settings.OperatingSystem)
	c.only(vpc, at+".ibm.secondaryStorage", settings.SecondaryStorage != "")
	c.only(vpc, at+".ibm.hostPoolId", settings.HostPoolID != "")
	c.only(vpc, at+".ibm.bootVolumeKey", settings.BootVolumeKey != nil)
	c.only(classic, at+".ibm.isolation", settings.Isolation != "")
	c.only(classic, at+".ibm.diskEncryption", settings.DiskEncryption != nil)
	if settings.Entitlement != "" && !c.openShift {
		c.Add(at+".ibm.entitlement", "only OpenShift has entitlements; remove it")
	}
	if encrypted {
		if c.infrastructure != classic || !valueOr(settings.DiskEncryption, true) {
			c.Add(at+".flavor", "%s stands for a classic pool with ibm.diskEncryption; write %s", encryptedSuffix, flavor)
		}
		settings.DiskEncryption = new(true)
	}
}

func (c *checker) nodeSettings(at string, pool *api.PoolSpec) {
	for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
		if vendorLabel(key) {
			c.Add(at+".labels", "%q is under a prefix that IBM keeps for itself; use another", key)
		}
	}
	taints, byKey := slices.Clone(pool.Taints)[:0], map[string]api.Taint{}
	for _, taint := range pool.Taints {
		if first, ok := byKey[taint.Key]; !ok {
			taints, byKey[taint.Key] = append(taints, taint), taint
		} else if first != taint {
			c.Add(at+".taints", "two taints have the key %q, and IBM holds one for each key; keep one", taint.Key)
		}
	}
	pool.Taints = taints
}

func (c *checker) zones(at string, want, live []api.Zone) []api.Zone {
	zones := slices.Clone(want)[:0]
	for _, zone := range want {
		zone.Name = strings.ToLower(zone.Name)
		field := at + ".zones[" + zone.Name + "]"
		if first := findZone(zones, zone.Name); first != nil {
			if *first != zone {
				c.Add(field, "the zone is given twice, differently; keep one")
			}
			continue
		}
		zones = append(zones, zone)
		old := findZone(live, zone.Name)
		network := func(infrastructure, name, id, liveID string, required bool) {
			c.only(infrastructure, field+"."+name, id != "")
			switch {
			case c.infrastructure != infrastructure, c.moving:
			case old != nil && differs(id, liveID):
				c.Add(field+"."+name, "it is fixed at %q; add a pool with the new one, then prune this pool", liveID)
			case old == nil && id == "" && required:
				c.Add(field+"."+name, "a new zone needs it; give the id of one in %s", zone.Name)
			}
		}
		network(vpc, "subnetId", zone.SubnetID, value(old).SubnetID, true)
		network(classic, "privateVlan", zone.PrivateVLAN, value(old).PrivateVLAN, true)
		network(classic, "publicVlan", zone.PublicVLAN, value(old).PublicVLAN, false)
	}
	return zones
}

// enoughWorkers holds the pools, with the live ones that the wish leaves alone, to IBM's minimum.
func (c *checker) enoughWorkers(pools []api.PoolSpec) {
	least := minWorkers(c.openShift)
	if c.creating {
		// The create request alone must meet it, and carries only the first pool, on classic only its first zone.
		if len(pools) == 0 || len(pools[0].Zones) == 0 {
			return
		}
		first, zones := pools[0], len(pools[0].Zones)
		if c.infrastructure == classic {
			zones = 1
		}
		if *first.Size*zones < least {
			c.Add(poolField(first.Name)+".size", "the cluster is created with %d workers of its first pool, and IBM's minimum is %d; raise the size", *first.Size*zones, least)
		}
		return
	}
	total, culprit := 0, ""
	for _, live := range c.live.Pools {
		if live.Size == nil {
			return // only the autoscaler knows
		}
		if findPool(pools, live.Name) == nil {
			total += *live.Size * len(live.Zones)
		}
	}
	for _, pool := range pools {
		live := value(c.livePool(pool.Name))
		size := valueOr(pool.Size, value(live.Size))
		count := size * cmp.Or(len(pool.Zones), len(live.Zones))
		total += count
		if count != value(live.Size)*len(live.Zones) {
			if culprit = poolField(pool.Name) + ".size"; size == value(live.Size) {
				culprit = poolField(pool.Name) + ".zones"
			}
		}
	}
	if total < least && culprit != "" {
		c.Add(culprit, "the cluster would have %d workers, and IBM's minimum is %d; keep more", total, least)
	}
}

var (
	vpcZone     = regexp.MustCompile(`^([a-z]+-[a-z]+\d*)-\d+$`)
	classicZone = regexp.MustCompile(`^([a-z]{3})\d{2}$`)
	// metroRegions gives the region of classic zones, where it is beyond doubt.
	metroRegions = map[string]string{
		"dal": "us-south", "wdc": "us-east", "fra": "eu-de", "lon": "eu-gb", "mad": "eu-es",
		"tok": "jp-tok", "osa": "jp-osa", "syd": "au-syd", "tor": "ca-tor", "sao": "br-sao",
	}
)

// places checks that new zones lie where the cluster does. No request names a region: the zones decide it.
func (c *checker) places(want api.Spec) {
	pattern, example := vpcZone, "eu-de-1"
	if c.infrastructure == classic {
		pattern, example = classicZone, "fra02"
	}
	// Home is a VPC cluster's region, or a classic one's metro.
	var home, homeZone string
	for _, pool := range c.live.Pools {
		for _, zone := range pool.Zones {
			if match := pattern.FindStringSubmatch(zone.Name); match != nil && !c.moving {
				home, homeZone = match[1], zone.Name
			}
		}
	}
	for _, pool := range want.Pools {
		for _, zone := range pool.Zones {
			field := poolField(pool.Name) + ".zones[" + zone.Name + "].name"
			switch match := pattern.FindStringSubmatch(zone.Name); {
			case findZone(value(c.livePool(pool.Name)).Zones, zone.Name) != nil:
			case match == nil:
				c.Add(field, "%q is not a %s zone; write one such as %s", zone.Name, c.infrastructure, example)
			case home == "":
				home, homeZone = match[1], zone.Name
			case match[1] != home:
				c.Add(field, "a cluster's zones lie in one place; choose one beside %s", homeZone)
			}
		}
	}
	region := home
	if c.infrastructure == classic {
		region = metroRegions[home]
	}
	if c.creating && home != "" && differs(want.Region, region) {
		c.Add("region", "the zones decide the region, and %s is not known to lie in %s; omit the region or choose other zones", homeZone, want.Region)
	}
}
