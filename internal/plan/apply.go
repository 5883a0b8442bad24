package plan

import (
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// apply plans the changes to an existing cluster. What protects or adds comes before what takes away.
func (p *planner) apply(r api.ApplyRequest) error {
	live := p.Live.LiveSpec()
	trial := p.trialCheck(r.Spec)
	changes := settingChanges(live, trial, p.rules)
	p.guardOpening("allowList", r.AllowList, r.AllowOpen)
	if immovable := fixed(changes, p.rules.Groups); len(immovable) > 0 {
		if r.AllowReplace {
			return p.replace(r, trial, immovable)
		}
		for _, c := range immovable {
			p.faults.Add(c.Field, "is fixed at %s and can't become %s; keep it, or set allowReplace and confirm to delete the cluster and create it again",
				orUnset(c.Old), c.New)
		}
	} else if r.Name != "" && r.Name != live.Name && p.ProtectedBy != "" {
		return Forbidden("renamed", live.Name, p.ProtectedBy)
	}

	want := p.check(r.Spec, p.Live)
	p.Want = &want
	p.warnUnverifiable(want, r.Reapply)
	p.settings(live, want, r.Reapply)

	pools := p.sortPools(want.Pools, r.Prune)
	p.growPools(pools)
	if want.Version != "" {
		p.upgradeToSatisfy(want.Version, pools.pruned)
	}
	p.addPools(Overlay(live, want), pools)
	p.shrinkPools(pools)
	p.prunePools(pools)

	if want.Endpoints != nil {
		p.endpoints(api.EndpointsRequest{Endpoints: *want.Endpoints, WorkersUsePrivate: r.WorkersUsePrivate}, "endpoints.")
	}
	return nil
}

// trialCheck is check without its faults, which a replacement may lift.
func (p *planner) trialCheck(spec api.Spec) api.Spec {
	trial := planner{Facts: p.Facts, wish: p.wish}
	return trial.check(spec, p.Live)
}

// settings adds one step for each group that differs or is to be sent regardless.
func (p *planner) settings(live, want api.Spec, reapply []string) {
	changes := settingChanges(live, want, p.rules)
	for _, group := range p.rules.Groups {
		step := groupStep(UpdateCluster, group, within(changes, group.Paths))
		step.Spec = new(only(want, group.Paths...))
		if len(step.Changes) == 0 {
			if !slices.ContainsFunc(reapply, func(path string) bool { return covers(group.Paths, path) }) {
				continue
			}
			step.Unseen = true
		}
		// What the cloud does not read back is still part of what is sent, so the plan shows it.
		step.Changes = append(step.Changes, within(differences(api.Spec{}, *step.Spec), p.rules.Unverifiable)...)
		p.add(step, p.rules.Takes.Change, "Set %s", group.Title)
	}
}

func groupStep(kind Kind, group cloud.Group, changes []api.Change) Step {
	return Step{
		Kind: kind, Group: group.Name, Quiet: group.Quiet,
		Step: api.Step{Changes: changes, Disruptive: group.Disruptive, Irreversible: group.Irreversible},
	}
}

func (p *planner) warnUnverifiable(want api.Spec, reapply []string) {
	paths := given(want)
	for _, path := range reapply {
		if len(within(differences(api.Spec{}, only(want, path)), p.rules.Unverifiable)) == 0 {
			p.faults.Add("reapply", "the spec gives nothing under %s to send again; give it, or leave it out of reapply", path)
		}
	}
	for _, pool := range want.Pools {
		for _, path := range given(pool) {
			paths = append(paths, "pools."+path)
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !covers(p.rules.Unverifiable, path) || covers(reapply, path) })
	if slices.Sort(paths); len(paths) > 0 {
		advice := ""
		if slices.ContainsFunc(paths, func(path string) bool { return changeable(p.rules.Groups, path) }) {
			advice = "; reapply sends a changed key"
		}
		p.warn("unverifiable, since the cloud does not read them back, so a change to them is not seen: %s%s", join(slices.Compact(paths)), advice)
	}
}
