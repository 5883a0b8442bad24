package world

import (
	"maps"
	"slices"
	"time"
)

// Record is what was done to a cluster. A cloud counts a call when it accepts it.
type Record struct {
	Upgrades    int            `json:"upgrades,omitempty"`    // control-plane upgrades, to a minor or a patch
	Refreshes   int            `json:"refreshes,omitempty"`   // control-plane restarts
	Reloads     map[string]int `json:"reloads,omitempty"`     // by worker id; see CountReload
	PoolCreates map[string]int `json:"poolCreates,omitempty"` // by pool name
	Undrained   []string       `json:"undrained,omitempty"`   // see TakeDown
	Stranded    []string       `json:"stranded,omitempty"`    // workers that lost their master when public went off
	// Lows are the fewest ready workers since the cluster first settled with any, under
	// "" for the cluster, "pool" and "pool/zone".
	Lows map[string]int `json:"lows,omitempty"`
}

// CountReload records an accepted reload or replacement of a worker.
func (c *Cluster) CountReload(n *Node) { count(&c.Record.Reloads, n.ID) }

func count(m *map[string]int, key string) {
	if *m == nil {
		*m = map[string]int{}
	}
	(*m)[key]++
}

// ResetLows starts the low points afresh from the present.
func (c *Cluster) ResetLows() { c.Record.Lows = c.readyCounts() }

func (c *Cluster) readyCounts() map[string]int {
	type place struct{ pool, zone string }
	places := map[place]int{}
	for _, n := range c.Nodes {
		ready := 0
		if n.Ready() {
			ready = 1
		}
		places[place{n.Pool, n.Zone}] += ready
	}
	counts := map[string]int{"": 0}
	for at, ready := range places {
		counts[""] += ready
		if p := c.Pool(at.pool); p != nil {
			counts[p.Name] += ready
			if at.zone != "" {
				counts[p.Name+"/"+at.zone] += ready
			}
		}
	}
	return counts
}

func (c *Cluster) noteLows() {
	if c.Record.Lows == nil {
		return
	}
	for key, ready := range c.readyCounts() {
		if low, ok := c.Record.Lows[key]; !ok || ready < low {
			c.Record.Lows[key] = ready
		}
	}
}

// Truth is one element of GET /_sim/clusters.
type Truth struct {
	Cloud           string   `json:"cloud"`
	ID              string   `json:"id"`
	Name            string   `json:"name"`
	Version         string   `json:"version"` // major.minor
	Settled         bool     `json:"settled"`
	Workers         int      `json:"workers"`
	MinReadyWorkers int      `json:"minReadyWorkers"`
	WorkerReloads   int      `json:"workerReloads"`
	Upgrades        int      `json:"upgrades"`
	AllowList       []string `json:"allowList"`
	Public          bool     `json:"public"`
	Private         bool     `json:"private"`

	FullVersion     string         `json:"fullVersion"`
	Created         time.Time      `json:"created"`
	Deleted         bool           `json:"deleted"`
	ReadyWorkers    int            `json:"readyWorkers"`
	Refreshes       int            `json:"refreshes"`
	Pools           []PoolTruth    `json:"pools"`
	Nodes           []NodeTruth    `json:"nodes"`
	ReloadsByWorker map[string]int `json:"reloadsByWorker,omitempty"`
	PoolCreates     map[string]int `json:"poolCreates,omitempty"`
	MinReady        map[string]int `json:"minReady,omitempty"` // by "pool" and "pool/zone"
	Undrained       []string       `json:"undrained,omitempty"`
	Stranded        []string       `json:"stranded,omitempty"`
}

// PoolTruth is a pool in a Truth.
type PoolTruth struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Size    int    `json:"size"`
	Workers int    `json:"workers"`
}

// NodeTruth is a worker in a Truth.
type NodeTruth struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	Pool          string `json:"pool"` // its name
	Zone          string `json:"zone,omitempty"`
	Version       string `json:"version"` // major.minor
	FullVersion   string `json:"fullVersion"`
	Ready         bool   `json:"ready"`
	Unschedulable bool   `json:"unschedulable"`
}

// Truth describes the cluster, sharing no memory with it.
func (c *Cluster) Truth() Truth {
	r := c.Record
	t := Truth{
		Cloud: c.Cloud, ID: c.ID, Name: c.Name, Version: c.Version.Short(), Settled: c.Settled(),
		Workers: len(c.Nodes), MinReadyWorkers: r.Lows[""], Upgrades: r.Upgrades,
		AllowList: append([]string{}, c.AllowList...), Public: c.Public, Private: c.Private,
		FullVersion: c.Version.String(), Created: c.Created, Deleted: c.Deleted, Refreshes: r.Refreshes,
		Pools: []PoolTruth{}, Nodes: []NodeTruth{},
		ReloadsByWorker: maps.Clone(r.Reloads), PoolCreates: maps.Clone(r.PoolCreates), MinReady: maps.Clone(r.Lows),
		Undrained: slices.Clone(r.Undrained), Stranded: slices.Clone(r.Stranded),
	}
	delete(t.MinReady, "")
	for _, n := range r.Reloads {
		t.WorkerReloads += n
	}
	poolNames := map[string]string{}
	for _, p := range c.Pools {
		poolNames[p.ID] = p.Name
		t.Pools = append(t.Pools, PoolTruth{ID: p.ID, Name: p.Name, Size: p.Size, Workers: len(c.PoolNodes(p.ID))})
	}
	for _, n := range c.Nodes {
		if n.Ready() {
			t.ReadyWorkers++
		}
		t.Nodes = append(t.Nodes, NodeTruth{
			ID: n.ID, Name: n.Name, Pool: poolNames[n.Pool], Zone: n.Zone, Version: n.Version.Short(),
			FullVersion: n.Version.String(), Ready: n.Ready(), Unschedulable: n.Unschedulable,
		})
	}
	return t
}
