package cloud

import (
	"cmp"
	"slices"

	"example.com/slipway/api"
)

// Snapshot is a cluster with as much of its pools and workers as was read.
type Snapshot struct {
	Cluster
	Pools   []Pool
	Workers []Worker
}

// LiveSpec is the spec that the cluster satisfies exactly.
func (s Snapshot) LiveSpec() api.Spec {
	spec := s.Spec
	spec.ID, spec.Name, spec.Region, spec.Version = s.ID, s.Name, s.Region, s.Version.Minor()
	spec.Pools = make([]api.PoolSpec, len(s.Pools))
	for i, pool := range s.Pools {
		spec.Pools[i] = pool.Spec
	}
	return spec
}

// PoolNamed finds a pool by name.
func (s Snapshot) PoolNamed(name string) (Pool, bool) {
	return find(s.Pools, func(p Pool) bool { return p.Spec.Name == name })
}

// Pool finds a pool by id.
func (s Snapshot) Pool(id string) (Pool, bool) {
	return find(s.Pools, func(p Pool) bool { return p.ID == id })
}

// Worker finds a worker by id.
func (s Snapshot) Worker(id string) (Worker, bool) {
	return find(s.Workers, func(w Worker) bool { return w.ID == id })
}

// WorkersOf lists the workers of the given pools.
func (s Snapshot) WorkersOf(pools ...Pool) []Worker {
	var workers []Worker
	for _, w := range s.Workers {
		if slices.ContainsFunc(pools, func(p Pool) bool { return p.ID == w.PoolID }) {
			workers = append(workers, w)
		}
	}
	return workers
}

// PoolsNamed lists the pools of the given names, or all of them for nil.
func (s Snapshot) PoolsNamed(names []string) []Pool {
	return slices.DeleteFunc(slices.Clone(s.Pools), func(p Pool) bool {
		return names != nil && !slices.Contains(names, p.Spec.Name)
	})
}

// Lags reports whether the worker runs an older minor than the given one.
func (w Worker) Lags(minor api.Version) bool {
	return w.Version != "" && minor.MinorsAfter(w.Version) > 0
}

// Sick reports whether the worker is down with nothing under way to bring it up.
func (w Worker) Sick() bool { return w.Phase == Unhealthy || w.Phase == Failed }

// Moving reports whether the cloud is working on the worker.
func (w Worker) Moving() bool { return w.Phase == Busy || w.Phase == Going }

// Describe turns a summary into the public status.
func (s Summary) Describe(status api.Cluster) api.Cluster {
	status.ID, status.Name, status.Region = s.ID, s.Name, s.Region
	status.Version, status.Status, status.Settled = s.Version.Minor(), s.State, s.Phase == Ready
	status.FullVersion = cmp.Or(status.FullVersion, string(s.Version))
	return status
}

// Describe turns the snapshot into the public status.
func (s Snapshot) Describe() api.Cluster {
	status := s.Summary.Describe(s.Status)
	status.AllowList = s.Spec.AllowList
	status.Pools = make([]api.PoolStatus, len(s.Pools))
	for i, pool := range s.Pools {
		p := api.PoolStatus{
			ID: pool.ID, Name: pool.Spec.Name, Status: cmp.Or(pool.State, string(pool.Phase)),
			Version: pool.Version.Minor(), Workers: pool.Desired, Autoscaled: pool.Spec.Autoscaled(),
		}
		for _, w := range s.WorkersOf(pool) {
			if w.Phase == Ready {
				p.ReadyWorkers++
			}
			if w.PatchDue || w.Lags(s.Version) {
				p.StaleWorkers++
			}
			if p.Version == "" || w.Lags(p.Version) {
				p.Version = w.Version.Minor()
			}
			status.Settled = status.Settled && !w.Moving()
		}
		status.Settled = status.Settled && pool.Phase == Ready
		status.Pools[i] = p
	}
	return status
}

// DescribeWorkers turns the workers into their public status.
func (s Snapshot) DescribeWorkers() []api.WorkerStatus {
	workers := make([]api.WorkerStatus, len(s.Workers))
	for i, w := range s.Workers {
		pool, _ := s.Pool(w.PoolID)
		workers[i] = api.WorkerStatus{
			ID: w.ID, Node: w.Node, Pool: pool.Spec.Name, Zone: w.Zone,
			Version: string(w.Version), Status: w.State, Ready: w.Phase == Ready,
		}
	}
	return workers
}

func find[T any](items []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], true
	}
	return found, false
}
