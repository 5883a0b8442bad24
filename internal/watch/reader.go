// Package watch reads a cloud on behalf of many waits at once, so that requests grow with the number of accounts
// and clusters and not with the number of waits.
package watch

import (
	"context"
	"slices"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/kube"
)

// slowPolls is how many polls may pass before a part that a wait does not watch is read again.
const slowPolls = 20

// Reader is one account's shared view of its cloud.
type Reader struct {
	cloud cloud.Cloud
	poll  time.Duration

	lists    *memo[listing]
	ids      *memo[[]string]
	versions *memo[[]api.Version]
	clusters *memo[cloud.Cluster]
	pools    *memo[[]cloud.Pool]
	workers  *memo[[]cloud.Worker]

	connections *memo[*kube.Client]
	nodes       *memo[map[string]kube.Node]
}

// NewReader returns a reader for an account that is polled at the given interval.
func NewReader(c cloud.Cloud, poll time.Duration) *Reader {
	keep := slowPolls * poll
	return &Reader{
		cloud: c, poll: poll,
		lists: newMemo[listing](keep), ids: newMemo[[]string](poll), versions: newMemo[[]api.Version](keep),
		clusters: newMemo[cloud.Cluster](keep), pools: newMemo[[]cloud.Pool](keep), workers: newMemo[[]cloud.Worker](keep),
		connections: newMemo[*kube.Client](time.Minute), nodes: newMemo[map[string]kube.Node](poll),
	}
}

// Depth says how much of a cluster to read.
type Depth int

// Each depth includes those before it.
const (
	ClusterOnly Depth = iota
	WithPools
	WithWorkers
)

// Query says what to read and how fresh it must be.
type Query struct {
	ID string
	// Since is the earliest moment at which a read may have begun.
	Since    time.Time
	Depth    Depth
	Settings bool
	// Lazy leaves out all that lies below a busy cluster.
	Lazy bool
	// PoolID limits the workers to one pool's, and with Lazy leaves them out while it is busy.
	PoolID string
	// From is the first depth that must be fresh. What lies above it may be some polls old.
	From Depth
}

// Read returns a snapshot, and the time at which the oldest of its fresh parts was asked for.
func (r *Reader) Read(ctx context.Context, q Query) (cloud.Snapshot, time.Time, error) {
	var live cloud.Snapshot
	at := time.Now()
	since := func(part Depth) time.Time {
		if part < q.From {
			return time.Now().Add(-slowPolls * r.poll)
		}
		return q.Since
	}
	got := func(part Depth, began time.Time) {
		if part >= q.From && began.Before(at) {
			at = began
		}
	}

	var began time.Time
	var err error
	live.Cluster, began, err = r.cluster(ctx, q.ID, since(ClusterOnly), q.Lazy)
	if got(ClusterOnly, began); err != nil || q.Lazy && live.Phase != cloud.Ready {
		return live, at, err
	}
	if q.Settings {
		if live.Cluster, err = r.cloud.Settings(ctx, live.Cluster); err != nil {
			return live, at, err
		}
	}
	if q.Depth == ClusterOnly {
		return live, at, nil
	}

	c := live.Cluster
	live.Pools, began, err = r.pools.get(ctx, q.ID, since(WithPools), func(ctx context.Context) ([]cloud.Pool, error) {
		return r.cloud.Pools(ctx, c)
	})
	if got(WithPools, began); err != nil || q.Depth == WithPools {
		return live, at, err
	}

	pools := slices.DeleteFunc(slices.Clone(live.Pools), func(p cloud.Pool) bool {
		return q.PoolID != "" && (p.ID != q.PoolID || q.Lazy && p.Phase == cloud.Busy)
	})
	if len(pools) == 0 {
		return live, at, nil
	}
	// Workers that were listed before the pools were could be those of other pools.
	if began.Before(q.Since) {
		began = q.Since
	}
	live.Workers, began, err = r.workers.get(ctx, q.ID+"/"+q.PoolID, began, func(ctx context.Context) ([]cloud.Worker, error) {
		workers, err := r.cloud.Workers(ctx, c, pools)
		// A cloud may answer a passing "none", so a pool is taken for empty only on a second read.
		listed := cloud.Snapshot{Workers: workers}
		if err == nil && slices.ContainsFunc(pools, func(p cloud.Pool) bool { return p.Phase == cloud.Ready && p.Desired > 0 && listed.WorkersOf(p) == nil }) {
			return r.cloud.Workers(ctx, c, pools)
		}
		return workers, err
	})
	got(WithWorkers, began)
	return live, at, err
}

// cluster reads one cluster. Among many, a busy one is read only when the shared list shows a change.
func (r *Reader) cluster(ctx context.Context, id string, since time.Time, lazy bool) (cloud.Cluster, time.Time, error) {
	last, began, ok := r.clusters.last(id)
	if ok && lazy && last.Phase == cloud.Busy && began.Before(since) {
		if summary, at, ok := r.Glance(ctx, id, since); ok && summary.Phase == cloud.Busy {
			return last, at, nil
		}
	}
	return r.clusters.get(ctx, id, since, func(ctx context.Context) (cloud.Cluster, error) { return r.cloud.Get(ctx, id) })
}

// Versions returns the versions on offer, which change seldom.
func (r *Reader) Versions(ctx context.Context) ([]api.Version, error) {
	versions, _, err := r.versions.get(ctx, "", time.Now().Add(-r.poll), r.cloud.Versions)
	return versions, err
}
