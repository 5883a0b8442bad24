package ibm

import (
	"cmp"
	"maps"
	"slices"

	"example.com/slipway/internal/sim/world"
)

func (c cluster) readPool(idOrName string) (pool, error) {
	p, err := c.findPool(idOrName)
	if err == nil && p.Hidden {
		err = notFound("worker pool", idOrName)
	}
	return p, err
}

func listPools[T any](shape func(pool) T) clusterHandler {
	return func(_ *world.Request, c cluster) (world.Reply, error) {
		items := []T{}
		for _, p := range c.pools() {
			if !p.Hidden {
				items = append(items, shape(p))
			}
		}
		return found(items)
	}
}

func getPool[T any](shape func(pool) T) clusterHandler {
	return func(r *world.Request, c cluster) (world.Reply, error) {
		p, err := c.readPool(param(r, "pool", "workerpool"))
		if err != nil {
			return none, err
		}
		return found(shape(p))
	}
}

// labels are the user's, and one of IBM's.
func (p pool) labels() map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, p.Shown.Labels)
	labels["ibm-cloud.kubernetes.io/worker-pool-id"] = p.ID
	return labels
}

func (p pool) countIn(z zone) int {
	live, replacements := p.liveIn(z.Name)
	return len(live) + replacements
}

func (p pool) balanced() bool {
	return !slices.ContainsFunc(p.Shown.Zones, func(z zone) bool { return p.countIn(z) != p.Shown.PerZone })
}

// state is "" for a pool that is well, as the v2 call was recorded answering.
func (p pool) state() string {
	if p.Trouble != nil {
		return cmp.Or(p.Trouble.State, choose(p.Trouble.Failed, "provision_failed", "warning"))
	}
	return choose(p.Shown.Removed, stateDeleting, "")
}

func (p pool) vpcReply() vpcPool {
	reply := vpcPool{
		ID: p.ID, PoolName: p.Name, Flavor: p.Flavor, Labels: p.labels(), WorkerCount: p.Shown.PerZone,
		Isolation: p.Isolation, Provider: string(onVPC), IsBalanced: p.balanced(), AutoscaleEnabled: p.Autoscaled,
		OperatingSystem: p.Shown.OS, VPCID: p.c.VPC, DedicatedHostPoolID: p.HostPool, WorkerVolumeEncryption: p.Encryption,
	}
	reply.Lifecycle.DesiredState, reply.Lifecycle.ActualState = choose(p.Shown.Removed, stateDeleted, "active"), p.state()
	if len(p.Shown.Taints) > 0 {
		reply.Taints = p.Shown.Taints
	}
	if p.SecondaryStorage != "" {
		reply.SecondaryStorageOption = &named{p.SecondaryStorage}
	}
	for _, z := range p.Shown.Zones {
		reply.Zones = append(reply.Zones, vpcZone{
			ID: z.Name, WorkerCount: p.countIn(z), AutobalanceEnabled: !slices.Contains(p.Unbalanced, z.Name),
			Subnets: []subnetReply{{ID: z.Subnet, Primary: true}},
		})
	}
	return reply
}

func (p pool) classicReply() classicPool {
	reply := classicPool{
		ID: p.ID, Name: p.Name, MachineType: p.Flavor, SizePerZone: p.Shown.PerZone, State: cmp.Or(p.state(), "active"),
		IsBalanced: p.balanced(), AutoscaleEnabled: p.Autoscaled, Isolation: p.Isolation, Labels: p.labels(),
		OperatingSystem: p.Shown.OS, Region: p.c.place().region,
	}
	for _, z := range p.Shown.Zones {
		reply.Zones = append(reply.Zones, classicZone{classicZoneFields{z.Name, z.PrivateVLAN, z.PublicVLAN}, p.countIn(z)})
	}
	return reply
}
