package plan

import (
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// create plans a new cluster: the create request, then all that it could not carry, protections first.
func (p *planner) create(spec api.Spec, former *Former) {
	want := p.check(spec, nil)
	p.rules = p.Dialect.Rules(want)
	if want.Version != "" {
		p.checkOffered(want.Version)
	}
	if want.Endpoints != nil && p.rules.Endpoints == nil {
		p.noEndpoints("endpoints")
	}
	if len(p.faults) > 0 {
		return
	}
	p.Want = &want

	born := p.Dialect.Born(want)
	born.Name, born.Region = want.Name, want.Region
	changes := differences(api.Spec{}, born, "account", "id", "pools")
	for _, pool := range born.Pools {
		changes = append(changes, inPool(pool.Name, differences(api.PoolSpec{}, pool, "name"))...)
	}
	p.add(Step{Kind: CreateCluster, Spec: &want, Former: former, Step: api.Step{Changes: changes}},
		p.rules.Takes.Create, "Create cluster %s", want.Name)

	// Workers of a pool that came with the cluster are on their way: what keeps pods off them goes first.
	var later []api.PoolSpec
	for _, pool := range want.Pools {
		if i := slices.IndexFunc(born.Pools, func(b api.PoolSpec) bool { return b.Name == pool.Name }); i >= 0 {
			p.finishPool(born.Pools[i], pool)
		} else {
			later = append(later, pool)
		}
	}
	p.settings(born, want, nil)
	if e := p.rules.Endpoints; e != nil && e.WorkersLearnPrivate && want.Endpoints != nil && isOn(want.Endpoints.Private) {
		p.record([]string{notePrivate}, nil, "that the workers use the private endpoint")
	}
	for _, pool := range later {
		p.createPool(want, pool)
	}

	switch wait := (Step{Kind: WaitForWorkers, Stage: p.rules.Stage, StageOnly: p.rules.StageOnly}); {
	case wait.StageOnly:
		p.add(wait, p.rules.Takes.Create, "Wait for the stage %s", wait.Stage)
	case wait.Stage != "":
		p.add(wait, p.rules.Takes.Create+p.rules.Takes.Pool, "Wait until the workers are ready, and for the stage %s", wait.Stage)
	case len(want.Pools) > 0:
		p.add(wait, p.rules.Takes.Pool, "Wait until the workers are ready")
	}
}

func isOn(flag *bool) bool { return flag != nil && *flag }

// check refuses what the cloud can't honour and returns the spec in the form that reads have.
func (p *planner) check(spec api.Spec, live *cloud.Snapshot) api.Spec {
	p.refuseOtherClouds(given(spec), "")
	spec.Pools = slices.Clone(spec.Pools)
	for i, pool := range spec.Pools {
		p.refuseOtherClouds(given(pool), poolField(pool.Name, "")+".")
		spec.Pools[i] = p.settleSize(pool, live)
	}
	var liveSpec *api.Spec
	if live != nil {
		liveSpec = new(live.LiveSpec())
	}
	want, faults := p.Dialect.Check(spec, liveSpec)
	p.faults = append(p.faults, faults...)
	return want
}

func (p *planner) refuseOtherClouds(paths []string, prefix string) {
	for _, other := range api.Clouds {
		inBlock := func(path string) bool { return strings.HasPrefix(path, string(other)+".") }
		if other != p.Vendor && slices.ContainsFunc(paths, inBlock) {
			p.faults.Add(prefix+string(other), "account %q is on %s; remove this block or choose another account",
				p.wish.Target.Account, p.Vendor)
		}
	}
}
