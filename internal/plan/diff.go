package plan

import (
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// ownSteps are the fields that are not settings: they pick the cluster or have steps of their own.
var ownSteps = []string{"account", "id", "version", "endpoints", "pools"}

func settingChanges(live, want api.Spec, rules cloud.Rules) []api.Change {
	return differences(live, want, slices.Concat(ownSteps, rules.Unverifiable)...)
}

// poolChanges never includes the size of a pool that is autoscaled afterwards: that is the autoscaler's.
func poolChanges(live, want api.PoolSpec, rules cloud.Rules) []api.Change {
	ignored := poolPaths(rules.Unverifiable)
	if Overlay(live, want).Autoscaled() {
		ignored = append(ignored, "size")
	}
	return differences(live, want, ignored...)
}

// poolPaths returns those of a cluster's paths that lie in its pools, as they start at a pool.
func poolPaths(paths []string) (inPools []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, "pools."); ok {
			inPools = append(inPools, rest)
		}
	}
	return inPools
}

func poolField(pool, path string) string {
	return strings.TrimSuffix("pools["+pool+"]."+path, ".")
}

func inPool(pool string, changes []api.Change) []api.Change {
	named := slices.Clone(changes)
	for i := range named {
		named[i].Field = poolField(pool, named[i].Field)
	}
	return named
}

// Drift lists the settings and pools of a checked spec that the cluster does not hold.
func Drift(live cloud.Snapshot, want api.Spec, rules cloud.Rules) []api.Change {
	changes := settingChanges(live.LiveSpec(), want, rules)
	changes = append(changes, differences(only(live.Spec, "endpoints"), only(want, "endpoints"))...)
	if !live.Version.AtLeast(want.Version) {
		changes = append(changes, api.Change{Field: "version", Old: string(live.Version), New: string(want.Version)})
	}
	for _, pool := range want.Pools {
		if have, ok := live.PoolNamed(pool.Name); ok {
			changes = append(changes, inPool(pool.Name, poolChanges(have.Spec, pool, rules))...)
		} else {
			changes = append(changes, api.Change{Field: poolField(pool.Name, ""), New: "present"})
		}
	}
	return changes
}

func within(changes []api.Change, paths []string) []api.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c api.Change) bool { return !covers(paths, c.Field) })
}

// fixed returns the changes that no group can make.
func fixed(changes []api.Change, groups []cloud.Group) []api.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c api.Change) bool { return changeable(groups, c.Field) })
}

func changeable(groups []cloud.Group, path string) bool {
	return slices.ContainsFunc(groups, func(g cloud.Group) bool { return covers(g.Paths, path) })
}

// Spell words changes for a message.
func Spell(changes []api.Change) string {
	parts := make([]string, len(changes))
	for i, c := range changes {
		parts[i] = c.Field + " is " + orUnset(c.Old) + ", not " + c.New
	}
	return Some(parts)
}

func orUnset(value string) string {
	if value == "" {
		return "unset"
	}
	return value
}
