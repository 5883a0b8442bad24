package plan

import (
	"slices"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// maxBlindClimb bounds an upgrade where the cloud lists no versions, so that a typing slip can't climb far.
const maxBlindClimb = 3

// reach says which pools an upgrade may touch, and which it brings to the target.
type reach struct {
	may, must []cloud.Pool
}

func (p *planner) upgrade(r api.UpgradeRequest) {
	pools := p.rolloutPools()
	if r.ControlPlaneOnly {
		pools = nil
	}
	if p.rules.Upgrades == cloud.WithControlPlane && r.ControlPlaneOnly {
		p.faults.AddUnsupported("controlPlaneOnly", "%s upgrades the control plane and all workers together; omit it", p.rules.Kind)
	}
	reach := reach{may: pools, must: pools}
	present := p.Live.Version.Minor()
	p.Inspect.Cordons = p.rules.Upgrades == cloud.WorkerByWorker && p.wish.Rollout.Drains()

	switch target := api.Version(r.Version); {
	case r.Version == api.LatestPatch:
		p.patch(pools)
	case r.Version == api.NextMinor && slices.ContainsFunc(pools, func(pool cloud.Pool) bool { return p.oldest(pool) != present }):
		p.climb(present, reach)
	case r.Version == api.NextMinor:
		p.climb(present.Plus(1), reach)
	case target.SameLine(present) && target.MinorsAfter(present) < 0:
		p.faults.Add("version", "%s can't go back from %s to %s; choose %s or newer", p.Live.Name, present, target, present)
	default:
		p.climb(target, reach)
	}
	if unsettled := slices.DeleteFunc(pools, func(pool cloud.Pool) bool { return !p.unsettled(pool) }); len(unsettled) > 0 {
		p.waitForPools(poolNames(unsettled))
	}
}

// upgradeToSatisfy is the upgrade that a spec implies. Pools that are about to go are rolled only if the skew rule needs it.
func (p *planner) upgradeToSatisfy(version api.Version, pruned []cloud.Pool) {
	if present := p.Live.Version.Minor(); version.SameLine(present) && version.MinorsAfter(present) < 0 {
		p.warn("the cluster runs %s, which is newer than the spec's %s and satisfies it; update the spec", present, version)
		return
	}
	pools := p.rolloutPools()
	p.climb(version, reach{may: pools, must: slices.DeleteFunc(slices.Clone(pools), func(pool cloud.Pool) bool {
		return slices.ContainsFunc(pruned, func(gone cloud.Pool) bool { return gone.ID == pool.ID })
	})})
}

// rolloutPools resolves rollout.pools.
func (p *planner) rolloutPools() []cloud.Pool {
	names := p.wish.Rollout.Pools
	if names != nil && p.rules.Upgrades == cloud.WithControlPlane {
		p.faults.AddUnsupported("rollout.pools", "%s upgrades all pools together; omit it", p.rules.Kind)
	}
	for _, name := range names {
		if _, ok := p.Live.PoolNamed(name); !ok {
			p.faults.Add("rollout.pools", "the cluster has no pool %q; choose among %s", name, join(poolNames(p.Live.Pools)))
		}
	}
	return slices.DeleteFunc(p.Live.PoolsNamed(names), func(pool cloud.Pool) bool { return pool.Phase == cloud.Going })
}

func poolNames(pools []cloud.Pool) []string {
	names := make([]string, len(pools))
	for i, pool := range pools {
		names[i] = pool.Spec.Name
	}
	return names
}

// oldest is the oldest minor in a pool.
func (p *planner) oldest(pool cloud.Pool) api.Version {
	oldest := p.Live.Version.Minor()
	if pool.Version != "" && oldest.MinorsAfter(pool.Version) > 0 {
		oldest = pool.Version.Minor()
	}
	for _, w := range p.Live.WorkersOf(pool) {
		if w.Lags(oldest) {
			oldest = w.Version.Minor()
		}
	}
	return oldest
}

// climb takes the control plane through each minor. Workers follow only when the skew rule forces them, and at the end.
func (p *planner) climb(target api.Version, reach reach) {
	present := p.Live.Version.Minor()
	if !p.checkPath(target) {
		return
	}
	first := len(p.Steps)
	minors := map[string]api.Version{}
	for _, pool := range p.Live.Pools {
		minors[pool.ID] = p.oldest(pool)
	}

	for at := present; at != target.Minor(); at = at.Plus(1) {
		next := at.Plus(1)
		if p.rules.Upgrades != cloud.WithControlPlane {
			behind := slices.DeleteFunc(slices.Clone(p.Live.Pools), func(pool cloud.Pool) bool {
				return next.MinorsAfter(minors[pool.ID]) <= p.rules.MaxSkew
			})
			if !p.mayTouch(behind, reach.may, next) {
				return
			}
			p.follow(behind, minors, at)
		}
		if next == target.Minor() {
			next = target
		}
		p.upgradeControlPlane(Step{Version: next}, string(at), "Upgrade the control plane from %s to %s", at, next)
	}
	if present == target.Minor() && !p.Live.Version.AtLeast(target) {
		p.upgradeControlPlane(Step{Version: target}, string(p.Live.Version), "Upgrade the control plane from %s to %s", p.Live.Version, target)
	}

	if len(p.Steps) == first || p.rules.Upgrades != cloud.WithControlPlane {
		p.follow(reach.must, minors, target.Minor())
	}
	if target.HasPatch() && p.rules.Upgrades == cloud.PoolByPool {
		for _, pool := range reach.must {
			if pool.Version.Minor() == target.Minor() && !pool.Version.AtLeast(target) {
				p.patchPool(pool)
			}
		}
	}
	p.checkUpgrade(p.Steps[first:], target)
}

func (p *planner) mayTouch(behind, may []cloud.Pool, next api.Version) bool {
	for _, pool := range behind {
		if !slices.Contains(poolNames(may), pool.Spec.Name) {
			p.faults.Add("version", "%s would leave pool %s more than %s behind, which %s does not allow; let the pool be upgraded too, or stop at %s",
				next, pool.Spec.Name, Count(p.rules.MaxSkew, "minor"), p.rules.Kind, next.Plus(-1))
			return false
		}
	}
	return true
}

func (p *planner) upgradeControlPlane(step Step, from, title string, args ...any) {
	usual := p.rules.Takes.Upgrade
	step.Kind, step.Irreversible = UpgradeControlPlane, true
	step.Changes = []api.Change{{Field: "version", Old: from, New: string(step.Version)}}
	if step.PatchFrom != "" {
		step.Changes[0].New = "newest patch"
	}
	if p.rules.Upgrades == cloud.WithControlPlane {
		usual += time.Duration(len(p.Live.Workers)) * p.rules.Takes.Worker
		step.WithWorkers, step.Sick = true, p.sick()
		p.Inspect.disturbs(p.Live.Workers)
		title += ", and the workers with it"
	}
	// The API server restarts, and may be away meanwhile.
	step.Disruptive = true
	p.add(step, usual, title, args...)
}

// follow brings the lagging ones of these pools to the minor that the control plane has by then.
func (p *planner) follow(pools []cloud.Pool, minors map[string]api.Version, to api.Version) {
	pools = slices.DeleteFunc(slices.Clone(pools), func(pool cloud.Pool) bool { return minors[pool.ID] == to })
	if len(pools) == 0 {
		return
	}
	switch p.rules.Upgrades {
	case cloud.WithControlPlane:
		p.patchControlPlane()
		p.add(Step{Kind: WaitForWorkers, Version: to, Sick: p.sick()}, p.rollTime(p.Live.Workers), "Wait until the workers run %s", to)
	case cloud.PoolByPool:
		for _, pool := range pools {
			for at := minors[pool.ID]; at != to; at = at.Plus(1) {
				p.upgradePool(pool, Step{Version: at.Plus(1)}, string(at), string(at.Plus(1)))
			}
		}
	case cloud.WorkerByWorker:
		roll := Roll{Update: true, Version: to}
		p.roll(roll, poolNames(pools), roll.Select(p.Live.WorkersOf(pools...)), "Upgrade %s to "+string(to))
	}
	for _, pool := range pools {
		minors[pool.ID] = to
	}
}

func (p *planner) rollTime(workers []cloud.Worker) time.Duration {
	return p.rules.Takes.Pool + time.Duration(len(workers))*p.rules.Takes.Worker
}

func (p *planner) upgradePool(pool cloud.Pool, step Step, from, to string) {
	name := pool.Spec.Name
	step.Kind, step.PoolID, step.Pool, step.Sick = UpgradePool, pool.ID, &api.PoolSpec{Name: name}, p.sick()
	step.Step = api.Step{Changes: []api.Change{{Field: poolField(name, "version"), Old: from, New: to}}, Disruptive: true, Irreversible: true}
	p.Inspect.disturbs(p.Live.WorkersOf(pool))
	p.add(step, p.rollTime(p.Live.WorkersOf(pool)), "Upgrade pool %s from %s to %s", name, from, to)
}

// patch installs the newest patch of the present minor wherever it is due.
func (p *planner) patch(pools []cloud.Pool) {
	present := p.Live.Version.Minor()
	p.patchControlPlane()
	var current []cloud.Pool
	for _, pool := range pools {
		if oldest := p.oldest(pool); oldest != present {
			p.warn("pool %s has workers on %s, which a patch leaves there; version \"next\" brings them to %s", pool.Spec.Name, oldest, present)
		}
		if pool.Version == "" || pool.Version.Minor() == present {
			current = append(current, pool)
		}
	}
	switch p.rules.Upgrades {
	case cloud.PoolByPool:
		for _, pool := range current {
			if pool.PatchDue || p.Live.PatchDue {
				p.patchPool(pool)
			}
		}
	case cloud.WorkerByWorker:
		roll := Roll{Update: true, Patch: true, Version: present}
		p.roll(roll, poolNames(current), roll.Select(p.Live.WorkersOf(current...)), "Patch %s")
	case cloud.WithControlPlane:
	}
	p.checkUpgrade(p.Steps, present)
}

func (p *planner) patchControlPlane() {
	if p.Live.PatchDue {
		present, full := p.Live.Version.Minor(), p.Live.Describe().FullVersion
		p.upgradeControlPlane(Step{Version: present, PatchFrom: full}, full, "Upgrade the control plane to the newest patch of %s", present)
	}
}

func (p *planner) patchPool(pool cloud.Pool) {
	from := string(pool.Version)
	p.upgradePool(pool, Step{Version: pool.Version.Minor(), PatchFrom: from}, from, "the control plane's patch")
}
