package plan

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Window is where a roll stands.
type Window struct {
	// Waiting have yet to go down. Down are between their drain and their return.
	Waiting []Key    `json:"waiting"`
	Down    []Victim `json:"down,omitzero"`
	// Proven says that one worker has come back, so that the rest may go several at a time.
	Proven bool `json:"proven,omitzero"`
}

// Choice is the next move of a roll.
type Choice struct {
	Take []Victim `json:"take,omitzero"`
	// Spared no longer need the pass: they are gone, or something else has done its work.
	Spared []Key `json:"spared,omitzero"`
	// Blocked says why no worker may go.
	Blocked string `json:"-"`
	// Stuck says that waiting is unlikely to help, since the cloud is working on no worker.
	Stuck bool `json:"-"`
}

// Choose picks the workers that may go down now. Whatever is down counts against the budget, whoever took it down.
// Workers that are down already go first, since rebuilding them costs nothing.
func Choose(step Step, rollout api.Rollout, window Window, live cloud.Snapshot) Choice {
	pools := live.PoolsNamed(step.Pools)
	c := chooser{
		rollout: rollout, way: step.Roll.Way, live: live, pools: pools, budget: budgetOf(rollout, pools),
		up: map[string]int{}, open: map[string]int{}, present: map[string]int{}, taken: map[string]int{},
	}
	down := map[string]bool{}
	for _, v := range window.Down {
		down[v.ID] = true
		c.taken[v.PoolID]++
		c.taken[v.Place()]++
	}
	waiting := map[Key]bool{}
	for _, key := range window.Waiting {
		waiting[key] = true
	}

	var candidates []cloud.Worker
	var outage []string
	choice := Choice{Stuck: true}
	for _, w := range live.WorkersOf(pools...) {
		place := VictimOf(w).Place()
		c.present[place]++
		if !down[w.ID] {
			c.present[w.PoolID]++
		}
		switch {
		case down[w.ID]:
			continue
		case w.Phase == cloud.Ready:
			if c.count(w, 1); w.Cordoned {
				outage = append(outage, w.ID+" is cordoned")
			}
		default:
			outage = append(outage, w.ID+" is "+w.State)
			choice.Stuck = choice.Stuck && !w.Moving()
		}
		key := KeyOf(w.ID)
		switch {
		case !waiting[key], w.Phase == cloud.Busy:
		case step.Roll.Needs(w):
			candidates = append(candidates, w)
		default:
			choice.Spared = append(choice.Spared, key)
		}
		delete(waiting, key)
	}
	// A worker that is not listed is gone only if the pools have all their workers without it. Otherwise the list may be short.
	if !slices.ContainsFunc(pools, func(p cloud.Pool) bool { return c.present[p.ID]+c.taken[p.ID] < p.Desired }) {
		choice.Spared = append(choice.Spared, slices.DeleteFunc(slices.Clone(window.Waiting), func(key Key) bool { return !waiting[key] })...)
	}

	room := c.budget
	if !window.Proven {
		room = 1
	}
	for len(window.Down)+len(choice.Take) < room {
		if candidates = slices.DeleteFunc(candidates, func(w cloud.Worker) bool { return down[w.ID] || !c.allows(w) }); len(candidates) == 0 {
			break
		}
		next := slices.MinFunc(candidates, c.before)
		down[next.ID] = true
		choice.Take = append(choice.Take, c.take(next))
	}
	if len(choice.Take) == 0 {
		if outage == nil {
			outage = []string{"the pools lack workers that they should have"}
		}
		choice.Blocked = fmt.Sprintf("no further worker may go down within a budget of %d without emptying a zone or pool: %s", c.budget, Some(outage))
	}
	return choice
}

// chooser counts workers by pool id and by place.
type chooser struct {
	rollout api.Rollout
	way     cloud.Reload
	live    cloud.Snapshot
	pools   []cloud.Pool
	budget  int
	// up are ready, and open are also schedulable.
	up, open, present, taken map[string]int
}

func (c *chooser) short(pool cloud.Pool) int {
	return max(pool.Desired-c.up[pool.ID], c.taken[pool.ID])
}

func (c *chooser) allows(w cloud.Worker) bool {
	pool, _ := c.live.Pool(w.PoolID)
	if c.way == cloud.Surge && c.taken[pool.ID] > 0 {
		return false
	}
	if w.Sick() {
		return true
	}
	short, total := 0, 0
	for _, p := range c.pools {
		short, total = short+c.short(p), total+p.Desired
	}
	// A percentage holds for each pool too: a large cluster's budget must not swallow a small pool.
	if short >= c.budget || c.short(pool) >= budgetOf(c.rollout, []cloud.Pool{pool}) {
		return false
	}
	// Its pods need somewhere to go, so a cordoned worker does not keep a zone or a pool alive for a schedulable one.
	others := c.open
	if w.Cordoned {
		others = c.up
	}
	place := VictimOf(w).Place()
	if zones := len(pool.Spec.Zones); zones > 1 {
		return others[place] > 1 || max(c.present[place], pool.Desired/zones) == 1
	}
	return others[pool.ID] > 1 || pool.Desired <= 1 || c.budget >= total
}

// count adds a ready worker to its pool and place, or takes it away.
func (c *chooser) count(w cloud.Worker, n int) {
	for _, key := range []string{w.PoolID, VictimOf(w).Place()} {
		if c.up[key] += n; !w.Cordoned {
			c.open[key] += n
		}
	}
}

// before orders the sick first, and spreads the others over pools and zones.
func (c *chooser) before(a, b cloud.Worker) int {
	load := func(w cloud.Worker) int {
		if w.Sick() {
			return -1
		}
		return c.taken[VictimOf(w).Place()]
	}
	return cmp.Or(cmp.Compare(load(a), load(b)), cmp.Compare(a.ID, b.ID))
}

func (c *chooser) take(w cloud.Worker) Victim {
	v := VictimOf(w)
	c.taken[v.PoolID]++
	c.taken[v.Place()]++
	if !w.Sick() {
		c.count(w, -1)
	}
	return v
}

// StillChosen reports whether the step's worker may go down now, beside the others that are in the window.
// Much can change between the choice and the end of a long drain.
func StillChosen(step Step, rollout api.Rollout, others []Key, live cloud.Snapshot) bool {
	window := Window{Waiting: []Key{KeyOf(step.Worker.ID)}, Proven: true}
	live.Workers = slices.Clone(live.Workers)
	for i, w := range live.Workers {
		if w.ID == step.Worker.ID {
			live.Workers[i].Cordoned = step.Worker.Foreign
		} else if slices.Contains(others, KeyOf(w.ID)) {
			window.Down = append(window.Down, VictimOf(w))
		}
	}
	return len(Choose(step, rollout, window, live).Take) > 0
}
