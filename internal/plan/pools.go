package plan

import (
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// poolWork sorts the pools of a wish by what is to become of them.
type poolWork struct {
	kept   []keptPool
	added  []api.PoolSpec
	pruned []cloud.Pool
}

type keptPool struct {
	live cloud.Pool
	want api.PoolSpec
}

// settleSize makes an implied autoscaler explicit and leaves a live autoscaled pool's size to the autoscaler.
func (p *planner) settleSize(pool api.PoolSpec, cluster *cloud.Snapshot) api.PoolSpec {
	if pool.Autoscale != nil && pool.Autoscaled() {
		pool.Autoscale = &api.Autoscale{Enabled: new(true), Min: pool.Autoscale.Min, Max: pool.Autoscale.Max}
	}
	var live cloud.Pool
	if cluster != nil {
		live, _ = cluster.PoolNamed(pool.Name)
	}
	merged := Overlay(live.Spec, pool)
	if pool.Size == nil || !merged.Autoscaled() {
		return pool
	}
	bounds := merged.Autoscale
	switch {
	case live.ID != "":
		if pool.Autoscale == nil {
			p.warn("pool %s is autoscaled, so its size is left alone; set autoscale.enabled to false to fix it at %d", pool.Name, *pool.Size)
		}
		pool.Size = nil
	case bounds.Min != nil && *pool.Size < *bounds.Min, bounds.Max != nil && *pool.Size > *bounds.Max:
		p.faults.Add(poolField(pool.Name, "size"), "%d lies outside autoscale.min and autoscale.max; choose a size between them, or omit it", *pool.Size)
	}
	return pool
}

func (p *planner) sortPools(wanted []api.PoolSpec, prune bool) poolWork {
	var work poolWork
	for _, want := range wanted {
		switch namesakes := p.Live.PoolsNamed([]string{want.Name}); {
		case len(namesakes) == 0:
			work.added = append(work.added, want)
		case len(namesakes) > 1:
			p.faults.Add(poolField(want.Name, ""), "%d pools bear this name; delete all but one at the vendor", len(namesakes))
		case namesakes[0].Phase == cloud.Going:
			p.faults.Add(poolField(want.Name, ""), "is being deleted; wait until it is gone, then apply again")
		default:
			work.kept = append(work.kept, keptPool{namesakes[0], want})
			for _, c := range fixed(poolChanges(namesakes[0].Spec, want, p.rules), p.rules.PoolGroups) {
				p.faults.Add(poolField(want.Name, c.Field), "is fixed at %s and can't become %s; add a pool under a new name and remove this one with prune",
					orUnset(c.Old), c.New)
			}
		}
	}
	if wanted == nil {
		if prune {
			p.faults.Add("prune", "the spec omits pools, which leaves them alone; list the pools to keep")
		}
		return work
	}
	for _, live := range p.Live.Pools {
		switch {
		case slices.ContainsFunc(wanted, func(w api.PoolSpec) bool { return w.Name == live.Spec.Name }):
		case prune:
			work.pruned = append(work.pruned, live)
		default:
			p.warn("pool %s is not in the spec and is left alone; prune removes it", live.Spec.Name)
		}
	}
	return work
}

// shrinks reports whether the wish lowers the number of workers in a zone, leaving the choice of them to the cloud.
func (k keptPool) shrinks() bool {
	merged := Overlay(k.live.Spec, k.want)
	most := merged.Size
	if merged.Autoscaled() || most == nil && k.want.Autoscale != nil {
		most = merged.Autoscale.Max
	}
	return most != nil && *most*max(len(k.live.Spec.Zones), 1) < k.live.Desired
}

func (k keptPool) lostZones() []string {
	var lost []string
	for _, zone := range k.live.Spec.Zones {
		if k.want.Zones != nil && !slices.ContainsFunc(k.want.Zones, func(z api.Zone) bool { return z.Name == zone.Name }) {
			lost = append(lost, zone.Name)
		}
	}
	return lost
}

// grown is the wish without what takes workers away.
func (k keptPool) grown(groups []cloud.Group) api.PoolSpec {
	grown := k.want
	for _, group := range groups {
		if k.shrinks() && (covers(group.Paths, "size") || covers(group.Paths, "autoscale.max")) {
			grown = without(grown, group.Paths...)
		}
	}
	grown.Zones = slices.Clone(grown.Zones)
	for _, zone := range k.live.Spec.Zones {
		if slices.Contains(k.lostZones(), zone.Name) {
			grown.Zones = append(grown.Zones, zone)
		}
	}
	return grown
}

// growPools changes the kept pools, and waits for the workers that they gain or still lack.
func (p *planner) growPools(work poolWork) {
	var growing []string
	for _, k := range work.kept {
		changes := p.updatePool(k.live.ID, k.live.Spec, k.grown(p.rules.PoolGroups), false)
		// A pool that is stuck may be stuck for its size, so a shrink does not wait for it.
		if len(within(changes, []string{"size", "autoscale", "zones"})) > 0 || p.unsettled(k.live) && !k.shrinks() {
			growing = append(growing, k.want.Name)
		}
	}
	p.waitForPools(growing)
}

// unsettled reports whether the cloud has work left on a pool, such as that of a run which ended early.
func (p *planner) unsettled(pool cloud.Pool) bool {
	workers := p.Live.WorkersOf(pool)
	return pool.Phase != cloud.Ready || len(workers) < pool.Desired || slices.ContainsFunc(workers, cloud.Worker.Moving)
}

func (p *planner) addPools(cluster api.Spec, work poolWork) {
	var names []string
	for _, pool := range work.added {
		p.createPool(cluster, pool)
		names = append(names, pool.Name)
	}
	p.waitForPools(names)
}

func (p *planner) createPool(cluster api.Spec, pool api.PoolSpec) {
	born := p.Dialect.BornPool(cluster, pool)
	changes := inPool(pool.Name, differences(api.PoolSpec{}, born, "name"))
	p.add(Step{Kind: CreatePool, Pool: &pool, Quiet: true, Step: api.Step{Changes: changes}}, p.rules.Takes.Pool, "Create pool %s", pool.Name)
	p.finishPool(born, pool)
}

// finishPool sets what a new pool's create request could not carry. Nothing runs there yet to be disrupted.
func (p *planner) finishPool(born, want api.PoolSpec) {
	first := len(p.Steps)
	p.updatePool("", born, want, false)
	for i := first; i < len(p.Steps); i++ {
		p.Steps[i].Disruptive = false
	}
}

func (p *planner) updatePool(id string, live, want api.PoolSpec, disruptive bool) []api.Change {
	changes := poolChanges(live, want, p.rules)
	for _, group := range p.rules.PoolGroups {
		step := groupStep(UpdatePool, group, inPool(want.Name, within(changes, group.Paths)))
		if len(step.Changes) == 0 {
			continue
		}
		step.PoolID, step.Pool = id, new(only(want, slices.Concat(group.Paths, []string{"name"})...))
		if step.Disruptive = step.Disruptive || disruptive; step.Disruptive && id != "" {
			p.Inspect.disturbs(p.Live.WorkersOf(cloud.Pool{ID: id}))
		}
		p.add(step, p.rules.Takes.Pool, "Set %s of pool %s", group.Title, want.Name)
	}
	return changes
}

// shrinkPools takes workers from the kept pools, now that all new ones are ready.
func (p *planner) shrinkPools(work poolWork) {
	var names []string
	for _, k := range work.kept {
		if lost := k.lostZones(); len(lost) > 0 {
			p.drain(k.live, lost)
		}
		if k.shrinks() {
			p.warn("pool %s shrinks: the cloud picks the workers that go, so Slipway can't drain them first", k.want.Name)
		}
		if len(p.updatePool(k.live.ID, Overlay(k.live.Spec, k.grown(p.rules.PoolGroups)), k.want, true)) > 0 {
			names = append(names, k.want.Name)
		}
	}
	p.waitForPools(names)
}

// workersLeft counts the workers of the pools that stay, as the wish sizes them.
func (w poolWork) workersLeft() int {
	pools := w.kept
	for _, pool := range w.added {
		pools = append(slices.Clip(pools), keptPool{want: pool})
	}
	total := 0
	for _, k := range pools {
		if merged := Overlay(k.live.Spec, k.want); merged.Size != nil {
			total += *merged.Size * max(len(merged.Zones), 1)
		} else {
			total += k.live.Desired
		}
	}
	return total
}

func (p *planner) prunePools(work poolWork) {
	if left := work.workersLeft(); len(work.pruned) > 0 && left < p.rules.MinWorkers {
		p.faults.Add("prune", "this would leave %s, and %s needs at least %d; keep more", Count(left, "worker"), p.rules.Kind, p.rules.MinWorkers)
	}
	for _, pool := range work.pruned {
		p.drain(pool, nil)
		p.removePool(pool, false)
	}
}

func (p *planner) removePool(pool cloud.Pool, destroys bool) {
	name := pool.Spec.Name
	p.add(Step{Kind: RemovePool, PoolID: pool.ID, Pool: &api.PoolSpec{Name: name}, Destroys: destroys, Step: api.Step{
		Changes:    []api.Change{{Field: poolField(name, ""), Old: Count(pool.Desired, "worker"), New: "deleted"}},
		Disruptive: true, Irreversible: true,
	}}, p.rules.Takes.Pool, "Delete pool %s", name)
}

func (p *planner) drain(pool cloud.Pool, zones []string) {
	step := Step{Kind: DrainPool, Pools: []string{pool.Spec.Name}, Zones: zones, Step: api.Step{Disruptive: true}}
	workers := step.Workers(*p.Live)
	if len(workers) == 0 || pool.Phase == cloud.Going || !p.wish.Rollout.Drains() {
		return
	}
	p.Inspect.disturbs(workers)
	p.Inspect.drains(workers)
	what := "pool " + pool.Spec.Name
	if zones != nil {
		what = "zone " + join(zones) + " of " + what
	}
	p.add(step, p.rules.Takes.Pool, "Drain %s", what)
}

func (p *planner) waitForPools(names []string) {
	if len(names) > 0 {
		p.add(Step{Kind: WaitForWorkers, Pools: names, Sick: p.sick()}, p.rules.Takes.Pool, "Wait until the workers of %s are ready", join(names))
	}
}

// Workers lists the workers that the step's Pools and Zones pick.
func (s Step) Workers(live cloud.Snapshot) []cloud.Worker {
	return slices.DeleteFunc(live.WorkersOf(live.PoolsNamed(s.Pools)...), func(w cloud.Worker) bool {
		return s.Zones != nil && !slices.Contains(s.Zones, w.Zone)
	})
}
