package plan

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// replace deletes the cluster and creates it again. What the spec omits is carried over, so that nothing opens.
// Checked is the spec with the values that it implies.
func (p *planner) replace(r api.ApplyRequest, checked api.Spec, cause []api.Change) error {
	if p.ProtectedBy != "" {
		return Forbidden("replaced", p.Live.Name, p.ProtectedBy)
	}
	p.confirm(r.Confirm)
	// A run that stops between the delete and the create leaves a second run nothing to carry over.
	const spellOut = "a replacement needs it in the spec, so that no interruption can bring the cluster back open; add %s"
	if list := p.Live.Spec.AllowList; r.AllowList == nil && len(list) > 0 {
		p.faults.Add("allowList", spellOut, text(reflect.ValueOf(list)))
	}
	if on := p.Live.Status.Endpoints; p.rules.Endpoints != nil && !on.Public && (r.Endpoints == nil || r.Endpoints.Public == nil) {
		p.faults.Add("endpoints", spellOut, "{public: false, private: true}")
	}

	// A check drops some of what it refuses, and that must still be refused.
	want, live := Overlay(checked, r.Spec), p.Live.LiveSpec()
	next := inherit(live, without(want, "pools"))
	next.ID, next.Pools = "", p.successors(want.Pools, r.Prune && r.Pools != nil)
	if live.Version.SameLine(next.Version) && live.Version.AtLeast(next.Version) {
		next.Version = live.Version
	}
	next = p.leaveBehind(next, r.Spec, cause)

	p.warn("the cluster is deleted and created again, with all its workloads lost, because %s", Spell(cause))
	if r.ID != "" {
		p.warn("the new cluster gets a new id; put that in the spec afterwards, or remove id")
	}
	if unknown := slices.DeleteFunc(slices.Clone(p.rules.Unverifiable), func(path string) bool { return gives(next, path) }); len(unknown) > 0 {
		p.warn("the cloud does not read these back, so the new cluster has them only as the spec gives them: %s", join(unknown))
	}
	p.remove(false, cause)
	p.create(next, &Former{ID: p.Live.ID, Region: p.Live.Region})

	// Once the old cluster is gone, the request alone would make one without what was carried over.
	whole, err := json.Marshal(next)
	p.Rerun = "If the old cluster is gone, finish with this spec, which holds what was carried over from it: " + string(whole)
	return err
}

// inherit is Overlay, except that a block which want turns off keeps none of its live settings.
func inherit[T any](live, want T) T {
	for _, l := range leaves(reflect.ValueOf(want)) {
		if block, ok := strings.CutSuffix(l.path, ".enabled"); ok && text(l.value) == "false" {
			live = without(live, block)
		}
	}
	return Overlay(live, want)
}

// successors are the new cluster's pools. One that the autoscaler has sized starts where it stands.
func (p *planner) successors(wanted []api.PoolSpec, prune bool) []api.PoolSpec {
	pools := slices.Clone(wanted)
	for _, live := range p.Live.Pools {
		i := slices.IndexFunc(pools, func(w api.PoolSpec) bool { return w.Name == live.Spec.Name })
		if i < 0 && (prune || live.Phase == cloud.Going) {
			continue
		}
		if i < 0 {
			i, pools = len(pools), append(pools, api.PoolSpec{Name: live.Spec.Name})
		}
		pool := inherit(live.Spec, pools[i])
		if pool.Size == nil || pool.Autoscaled() {
			size, bounds := live.Desired/max(len(live.Spec.Zones), 1), cmp.Or(pool.Autoscale, &api.Autoscale{})
			size = max(size, *cmp.Or(bounds.Min, &size))
			pool.Size = new(min(size, *cmp.Or(bounds.Max, &size)))
		}
		pools[i] = pool
	}
	return pools
}

// leaveBehind deals with the live values that can't go with the cluster.
func (p *planner) leaveBehind(next, asked api.Spec, cause []api.Change) api.Spec {
	_, refused := p.Dialect.Check(next, nil)
	rules := p.Dialect.Rules(next)
	for i, pool := range next.Pools {
		var wish api.PoolSpec
		if j := slices.IndexFunc(asked.Pools, func(w api.PoolSpec) bool { return w.Name == pool.Name }); j >= 0 {
			wish = asked.Pools[j]
		}
		if _, existed := p.Live.PoolNamed(pool.Name); !existed {
			continue
		}
		prefix := poolField(pool.Name, "") + "."
		pool = dropRefused(p, prefix, pool, wish, refused, rules.PoolGroups)
		for _, c := range cause {
			pool = requireAnew(p, prefix, pool, wish, c.Field, poolPaths(p.rules.Owns[c.Field]))
		}
		next.Pools[i] = pool
	}
	next = dropRefused(p, "", next, asked, refused, append(slices.Clip(rules.Groups), cloud.Group{Paths: ownSteps}))
	for _, c := range cause {
		next = requireAnew(p, "", next, asked, c.Field, p.rules.Owns[c.Field])
	}
	return next
}

// dropRefused drops the carried fields that the new cluster can't have. Those in a group stay, to be refused:
// they may be protections, and the spec can turn them off.
func dropRefused[T any](p *planner, prefix string, next, asked T, refused api.Faults, groups []cloud.Group) T {
	for _, fault := range refused {
		if path, ok := strings.CutPrefix(fault.Field, prefix); ok && gives(next, path) && !gives(asked, path) && !changeable(groups, path) {
			p.warn("%s is not carried over to the new cluster: %s", fault.Field, fault.Message)
			next = without(next, path)
		}
	}
	return next
}

// requireAnew refuses to carry the ids of resources inside a place that changes. The cloud would find that out
// only after the old cluster was gone.
func requireAnew[T any](p *planner, prefix string, next, asked T, place string, paths []string) T {
	var none T
	for _, path := range paths {
		if gives(asked, path) {
			next = Overlay(without(next, path), only(asked, path, "account", "name"))
		} else if carried := differences(none, only(next, path)); len(carried) > 0 {
			p.faults.Add(prefix+path, "%s is part of the old %s and can't be carried over; give the new cluster's", carried[0].New, place)
		}
	}
	return next
}

func gives[T any](v T, path string) bool {
	return slices.ContainsFunc(given(v), func(leaf string) bool { return covers([]string{path}, leaf) })
}
