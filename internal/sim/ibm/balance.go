package ibm

import (
	"cmp"
	"slices"

	"example.com/slipway/internal/sim/world"
)

// poolChange is an accepted write on its way to showing.
type poolChange struct {
	Settings  poolSettings
	Rebalance bool
}

func (p pool) publish(rebalance bool) {
	p.c.Begin(world.Event{Kind: poolShows, Pool: p.ID, Data: world.Pack(poolChange{p.Wanted, rebalance})})
}

func (p pool) show(change poolChange) {
	p.Hidden, p.Shown, p.Size = false, change.Settings, change.Settings.PerZone
	p.Unbalanced = slices.DeleteFunc(p.Unbalanced, func(name string) bool { return change.Rebalance || p.Shown.zoneIndex(name) < 0 })
	if p.Shown.Removed {
		p.Trouble = nil
	}
	for _, w := range p.workers() {
		w.label(p)
	}
	// A Finish, so that a fault on the pool keeps its workers from following.
	p.c.Finish(0, world.Event{Kind: poolBalances, Pool: p.ID})
}

func (p pool) workers() []worker {
	return p.c.workersWhere(func(w worker) bool { return w.Pool == p.ID })
}

// keeps reports whether the pool still wants workers in that zone.
func (p pool) keeps(name string) bool { return !p.Shown.Removed && p.Shown.zoneIndex(name) >= 0 }

// liveIn returns the zone's workers that are not on their way out, and how many more are about to be replaced.
func (p pool) liveIn(name string) (live []worker, replacements int) {
	for _, w := range p.workers() {
		switch {
		case w.Zone != name:
		case w.State != stateDeleting:
			live = append(live, w)
		case w.Action == actionReplace:
			replacements++
		}
	}
	return live, replacements
}

// vacancies is how many workers IBM would build in the zone now.
func (p pool) vacancies(name string) int {
	if !p.keeps(name) || slices.Contains(p.Unbalanced, name) {
		return 0
	}
	live, replacements := p.liveIn(name)
	return p.Shown.PerZone - len(live) - replacements
}

// balance builds and deletes workers until each zone has its share.
func (p pool) balance() {
	for _, w := range p.workers() {
		if !p.keeps(w.Zone) && w.State != stateDeleting {
			w.retire(actionRemove)
		}
	}
	for _, z := range p.Shown.Zones {
		for range p.vacancies(z.Name) {
			p.build(z, p.c.Master, p.Shown.OS)
		}
		live, _ := p.liveIn(z.Name)
		slices.SortStableFunc(live, func(a, b worker) int { return cmp.Compare(a.worth(), b.worth()) })
		for _, w := range live[:max(0, len(live)-p.Shown.PerZone)] {
			w.retire(actionShrink)
		}
	}
	p.removeIfEmpty()
}

// worth orders a shrink's victims: broken, then unhealthy, then (the sort being stable) oldest.
func (w worker) worth() int {
	switch {
	case w.failed():
		return 0
	case !w.Ready():
		return 1
	}
	return 2
}

func (p pool) removeIfEmpty() {
	if p.Shown.Removed && len(p.workers()) == 0 {
		p.c.RemovePool(p.Pool)
	}
}
