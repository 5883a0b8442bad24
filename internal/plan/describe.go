package plan

import (
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Describe returns a spec that applies as no change, and says where that makes it fall short of the cluster.
func Describe(live cloud.Snapshot) (spec api.Spec, warnings []string) {
	p := planner{Facts: Facts{Live: &live}, Plan: Plan{Warnings: []string{}}}
	spec = live.LiveSpec()
	spec.Pools = []api.PoolSpec{}
	for _, pool := range live.Pools {
		name := pool.Spec.Name
		switch {
		case pool.Phase == cloud.Going:
			p.warn("pool %s is being deleted, so the spec leaves it out", name)
			continue
		case len(live.PoolsNamed([]string{name})) > 1:
			p.warn("several pools are named %s, so the spec omits pools; delete all but one at the vendor", name)
			spec.Pools = nil
		case spec.Pools != nil:
			spec.Pools = append(spec.Pools, pool.Spec)
		}
		// The control plane's version would ask for the lagging workers to be upgraded.
		if oldest := p.oldest(pool); spec.Version.MinorsAfter(oldest) > 0 {
			spec.Version = oldest
		}
	}
	if present := live.Version.Minor(); spec.Version != present {
		p.warn("the spec's version is that of the oldest workers, %s; raise it to the control plane's %s to upgrade them", spec.Version, present)
	}
	if OwesEndpointWork(live.Notes) {
		p.warn("an endpoint change is unfinished, so the spec omits endpoints; SetEndpoints finishes it")
		spec.Endpoints = nil
	}
	return spec, slices.Compact(p.Warnings)
}
