package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Key stands for a worker's id in the lists that a roll passes around. It keeps a long roll's history small.
type Key string

// KeyOf returns the key of a worker.
func KeyOf(workerID string) Key {
	sum := sha256.Sum256([]byte(workerID))
	return Key(base64.RawURLEncoding.EncodeToString(sum[:6]))
}

// Roll is one pass over workers.
type Roll struct {
	Way cloud.Reload `json:"way"`
	// Update moves workers to Version: those that lag behind it or, with Patch, those whose patch is due.
	Update  bool        `json:"update,omitzero"`
	Patch   bool        `json:"patch,omitzero"`
	Version api.Version `json:"version,omitzero"`
	// Only limits the pass to these workers.
	Only []Key `json:"only,omitzero"`
	// Pass names a pass that outlives its run, and Vital says that no worker may be left out of it.
	Pass  string `json:"pass,omitzero"`
	Vital bool   `json:"vital,omitzero"`
}

// Needs reports whether the pass has work to do on a worker.
func (r Roll) Needs(w cloud.Worker) bool {
	switch {
	case w.Phase == cloud.Going:
		return false
	case r.Patch:
		return w.PatchDue
	case r.Update:
		return w.Lags(r.Version) || w.Version == "" && w.Sick()
	}
	return r.Only == nil || slices.Contains(r.Only, KeyOf(w.ID))
}

// Select keeps the workers that the pass needs.
func (r Roll) Select(workers []cloud.Worker) []cloud.Worker {
	return slices.DeleteFunc(slices.Clone(workers), func(w cloud.Worker) bool { return !r.Needs(w) })
}

// Victim is a worker that a roll takes down.
type Victim struct {
	ID     string `json:"id"`
	Node   string `json:"node,omitzero"`
	PoolID string `json:"poolId"`
	Zone   string `json:"zone,omitzero"`
	// State is the vendor's status of it when it was chosen.
	State string `json:"state,omitzero"`
	// BootID is its node's before the write, where that is known. Unlike a status date, only a restart changes it.
	BootID string `json:"bootId,omitzero"`
	// Foreign says that someone else had cordoned the node.
	Foreign bool `json:"foreign,omitzero"`
	// The cloud does not say which worker replaces which. This one counts as replaced when its place has
	// Ordinal ready workers that are not among the Elders, who were there when the pass began.
	Ordinal int   `json:"ordinal,omitzero"`
	Elders  []Key `json:"elders,omitzero"`
}

// Place is the pool and zone in which a worker's replacement appears.
func (v Victim) Place() string { return v.PoolID + "/" + v.Zone }

// VictimOf describes a worker for a roll.
func VictimOf(w cloud.Worker) Victim {
	return Victim{ID: w.ID, Node: w.Node, PoolID: w.PoolID, Zone: w.Zone, State: w.State}
}

func (v Victim) String() string {
	name := v.ID
	if v.Node != "" && v.Node != v.ID {
		name += " (" + v.Node + ")"
	}
	if v.Zone != "" {
		name += " in " + v.Zone
	}
	return name
}

func (p *planner) reload(names []string) {
	if p.rules.Reload == "" {
		p.faults.AddUnsupported("", "%s has no way to rebuild a worker; UpgradeCluster with version \"patch\" renews stale ones, "+
			"and a new pool followed by prune renews them all", p.rules.Kind)
		return
	}
	pools := p.rolloutPools()
	workers := p.Live.WorkersOf(pools...)
	var roll Roll
	for _, name := range names {
		i := slices.IndexFunc(workers, func(w cloud.Worker) bool { return w.ID == name || w.Node == name })
		if i < 0 {
			p.faults.Add("workers", "%s has no worker %q; DescribeCluster lists the workers' ids and node names", join(poolNames(pools)), name)
			continue
		}
		roll.Only = append(roll.Only, KeyOf(workers[i].ID))
	}
	p.roll(roll, poolNames(pools), roll.Select(workers), "Reload %s")
}

// roll adds a pass over the given pools. The workers are those that it would take now; it lists them again when it begins.
func (p *planner) roll(roll Roll, pools []string, workers []cloud.Worker, title string) {
	// Workers that are not listed just now may need the pass too.
	short := slices.ContainsFunc(p.Live.PoolsNamed(pools), func(pool cloud.Pool) bool { return len(p.Live.WorkersOf(pool)) < pool.Desired })
	if len(workers) == 0 && roll.Pass == "" && !short {
		return
	}
	roll.Way = p.rules.Reload
	step := Step{Kind: RollWorkers, Roll: &roll, Pools: pools, Step: api.Step{Disruptive: true, Irreversible: roll.Update}}
	if roll.Way == cloud.Replace {
		p.checkAutobalance(workers)
	}
	how := "drained"
	if p.Inspect.disturbs(workers); p.wish.Rollout.Drains() {
		p.Inspect.drains(workers)
	} else {
		how = "not drained"
	}
	pace := "one at a time"
	if budget := budgetOf(p.wish.Rollout, p.Live.PoolsNamed(pools)); budget > 1 && len(workers) > 2 {
		pace = fmt.Sprintf("one first, then up to %d at a time", budget)
	}
	p.add(step, p.rules.Takes.Worker, title+", %s, %s", Count(len(workers), "worker"), how, pace)
}

// maxWindow keeps a roll inside Temporal's limit on pending activities.
const maxWindow = 500

func budgetOf(rollout api.Rollout, pools []cloud.Pool) int {
	total := 0
	for _, pool := range pools {
		total += pool.Desired
	}
	return min(cmp.Or(rollout.MaxUnavailable, api.DefaultMaxUnavailable).Of(total), maxWindow)
}
