package tfimport

import (
	"cmp"
	"slices"

	"example.com/slipway/api"
)

type classicCluster struct {
	ibmCluster
	ibmEndpoints
	classicWorkers
	vlans
	Datacenter string `json:"datacenter"`
	Size       *int   `json:"default_pool_size"`
	// Pools are all that the provider last saw, managed or not.
	Pools []struct {
		ID    string        `json:"id"`
		Name  string        `json:"name"`
		Size  *int          `json:"size_per_zone"`
		Zones []classicZone `json:"zones"`
	} `json:"worker_pools"`
}

func (a classicCluster) apply(c *Cluster, r resource) error {
	a.start(c, r, "classic")
	c.Spec.Endpoints = given(api.Endpoints(a.ibmEndpoints))
	if len(a.Pools) == 0 && a.Datacenter != "" {
		c.Spec.Pools = []api.PoolSpec{a.spec(c, firstPool, a.Size, []classicZone{{a.Datacenter, a.PrivateVLAN, a.PublicVLAN}})}
	}
	for _, seen := range a.Pools {
		if c.poolNames[seen.ID] = seen.Name; seen.Name == firstPool {
			c.Spec.Pools = []api.PoolSpec{a.spec(c, firstPool, cmp.Or(seen.Size, a.Size), seen.Zones)}
		}
	}
	return nil
}

type classicPool struct {
	classicWorkers
	ID    string        `json:"worker_pool_id"`
	Name  string        `json:"worker_pool_name"`
	Size  *int          `json:"size_per_zone"`
	Zones []classicZone `json:"zones"`
}

func (a classicPool) apply(c *Cluster, r resource) error {
	c.poolNames[a.ID] = a.Name
	return c.setPool(a.spec(c, a.Name, a.Size, a.Zones), r)
}

type classicWorkers struct {
	ibmWorkers
	Flavor         string            `json:"machine_type"`
	Hardware       string            `json:"hardware"`
	DiskEncryption *bool             `json:"disk_encryption"`
	Labels         map[string]string `json:"labels"`
}

type classicZone struct {
	Name        string `json:"zone"`
	PrivateVLAN string `json:"private_vlan"`
	PublicVLAN  string `json:"public_vlan"`
}

func (z classicZone) spec() api.Zone {
	return api.Zone{Name: z.Name, PrivateVLAN: z.PrivateVLAN, PublicVLAN: z.PublicVLAN}
}

func (a classicWorkers) spec(c *Cluster, name string, size *int, zones []classicZone) api.PoolSpec {
	pool := api.PoolSpec{Name: name, Flavor: a.Flavor, Size: size, Zones: each(zones, classicZone.spec), Labels: dictionary(a.Labels)}
	return a.complete(c, pool, api.IBMPool{Isolation: a.Hardware, DiskEncryption: a.DiskEncryption})
}

type vlans struct {
	PrivateVLAN string `json:"private_vlan_id"`
	PublicVLAN  string `json:"public_vlan_id"`
}

type zoneAttachment struct{ vlans }

// apply adds the zone, which the pool's own resource shows only after the next refresh. The zone's name is read even
// if it is marked as sensitive: a list of zones without it would remove its workers.
func (a zoneAttachment) apply(c *Cluster, r resource) error {
	nameOrID, zone := stringOf(r.attributes["worker_pool"]), stringOf(r.attributes["zone"])
	pool := c.pool(cmp.Or(c.poolNames[nameOrID], nameOrID))
	if pool == nil {
		return skip("its pool is not in this state")
	}
	if !slices.ContainsFunc(pool.Zones, func(z api.Zone) bool { return z.Name == zone }) {
		pool.Zones = append(pool.Zones, classicZone{zone, a.PrivateVLAN, a.PublicVLAN}.spec())
	}
	return nil
}
