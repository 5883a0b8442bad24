package watch_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/watch"
)

const (
	poll    = 10 * time.Second
	latency = time.Second
)

// account is a cloud that counts its requests. Each answers with the state at its start.
type account struct {
	cloud.Cloud

	mu       sync.Mutex
	phases   map[string]cloud.Phase
	failures map[string]func() error
	requests map[string]int
}

// withClusters runs a test on synctest's clock, with clusters named c0, c1 and so on.
func withClusters(t *testing.T, clusters int, phase cloud.Phase, test func(*testing.T, *account, *watch.Reader)) {
	synctest.Test(t, func(t *testing.T) {
		a := &account{phases: map[string]cloud.Phase{}, failures: map[string]func() error{}, requests: map[string]int{}}
		for i := range clusters {
			a.phases[id(i)] = phase
		}
		test(t, a, watch.NewReader(a, poll))
	})
}

func id(i int) string { return fmt.Sprint("c", i) }

func (a *account) request(name string) (map[string]cloud.Phase, error) {
	a.mu.Lock()
	a.requests[name]++
	phases, fail := maps.Clone(a.phases), a.failures[name]
	delete(a.failures, name)
	a.mu.Unlock()
	if time.Sleep(latency); fail != nil {
		return nil, fail()
	}
	return phases, nil
}

func (a *account) set(id string, phase cloud.Phase) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.phases[id] = phase
}

// taken returns the requests since it was last called.
func (a *account) taken() map[string]int {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer clear(a.requests)
	return maps.Clone(a.requests)
}

// dearList is an account whose cloud lists only ids.
type dearList struct{ *account }

func (a dearList) IDs(context.Context) ([]string, error) {
	phases, err := a.request("ids")
	return slices.Collect(maps.Keys(phases)), err
}

func (a *account) List(context.Context) (list []cloud.Summary, err error) {
	phases, err := a.request("list")
	for id, phase := range phases {
		list = append(list, cloud.Summary{ID: id, Name: "name-" + id, Phase: phase})
	}
	return list, err
}

func (a *account) Get(ctx context.Context, id string) (cloud.Cluster, error) {
	phases, err := a.request("get")
	return cloud.Cluster{Summary: cloud.Summary{ID: id, Phase: phases[id]}}, errors.Join(err, ctx.Err())
}

func (a *account) Pools(context.Context, cloud.Cluster) ([]cloud.Pool, error) {
	_, err := a.request("pools")
	return []cloud.Pool{{ID: "p", Phase: cloud.Ready}}, err
}

func (a *account) Workers(context.Context, cloud.Cluster, []cloud.Pool) ([]cloud.Worker, error) {
	_, err := a.request("workers")
	return []cloud.Worker{{ID: "w", PoolID: "p"}}, err
}

// round has a number of waits read at once, a poll after the last round.
func round(t *testing.T, r *watch.Reader, waits int, query func(int) watch.Query) []cloud.Snapshot {
	time.Sleep(poll)
	since, seen := time.Now(), make([]cloud.Snapshot, waits)
	var readers sync.WaitGroup
	for i := range waits {
		readers.Go(func() {
			q := query(i)
			q.Since = since
			live, at, err := r.Read(t.Context(), q)
			assert.NoError(t, err)
			assert.False(t, at.Before(since), "the answer is older than was asked")
			seen[i] = live
		})
	}
	readers.Wait()
	return seen
}

func eachCluster(i int) watch.Query { return watch.Query{ID: id(i), Lazy: true} }

func TestManyWaitsShareOneRequest(t *testing.T) {
	withClusters(t, 1, cloud.Ready, func(t *testing.T, a *account, r *watch.Reader) {
		workers := func(int) watch.Query { return watch.Query{ID: "c0", Depth: watch.WithWorkers, From: watch.WithWorkers} }
		for _, live := range round(t, r, 200, workers) {
			require.Len(t, live.Workers, 1)
		}
		assert.Equal(t, map[string]int{"get": 1, "pools": 1, "workers": 1}, a.taken())
		round(t, r, 200, workers)
		assert.Equal(t, map[string]int{"workers": 1}, a.taken())

		time.Sleep(time.Hour)
		round(t, r, 200, workers)
		assert.Equal(t, map[string]int{"get": 1, "pools": 1, "workers": 1}, a.taken(), "the parts above must not stay old for ever")
	})
}

func TestBusyClustersShareTheListAndConfirmByThemselves(t *testing.T) {
	withClusters(t, 50, cloud.Busy, func(t *testing.T, a *account, r *watch.Reader) {
		round(t, r, 50, eachCluster)
		assert.Equal(t, map[string]int{"get": 50}, a.taken())
		round(t, r, 50, eachCluster)
		assert.Equal(t, map[string]int{"list": 1}, a.taken())

		a.set("c7", cloud.Ready)
		seen := round(t, r, 50, eachCluster)
		assert.Equal(t, map[string]int{"list": 1, "get": 1}, a.taken())
		assert.Equal(t, []cloud.Phase{cloud.Ready, cloud.Busy}, []cloud.Phase{seen[7].Phase, seen[8].Phase})
	})
}

func TestClustersAreReadOneByOneWhereAListDoesNotHelp(t *testing.T) {
	for name, c := range map[string]struct {
		clusters, lists int
		prepare         func(*account)
	}{
		"there are few":  {3, 0, func(*account) {}},
		"the list fails": {10, 1, func(a *account) { a.failures["list"] = func() error { return errors.New("down") } }},
	} {
		withClusters(t, c.clusters, cloud.Busy, func(t *testing.T, a *account, r *watch.Reader) {
			c.prepare(a)
			round(t, r, c.clusters, eachCluster)
			a.taken()
			round(t, r, c.clusters, eachCluster)
			requests := a.taken()
			assert.Equal(t, []int{c.clusters, c.lists}, []int{requests["get"], requests["list"]}, name)
		})
	}
}

func TestDearListIsUsedNeitherForWaitsNorToTellThatAClusterIsGone(t *testing.T) {
	withClusters(t, 10, cloud.Busy, func(t *testing.T, a *account, _ *watch.Reader) {
		r := watch.NewReader(dearList{a}, poll)
		round(t, r, 10, eachCluster)
		round(t, r, 10, eachCluster)
		for id, want := range map[string]bool{"c3": false, "c10": true} {
			gone, err := r.Gone(t.Context(), id)
			require.NoError(t, err)
			assert.Equal(t, want, gone, id)
		}
		assert.Equal(t, map[string]int{"get": 20, "ids": 2}, a.taken())
	})
}

func TestReadThatBeganBeforeAWriteIsNotTakenForItsResult(t *testing.T) {
	withClusters(t, 1, cloud.Ready, func(t *testing.T, a *account, r *watch.Reader) {
		go func() { _, _, _ = r.Read(t.Context(), watch.Query{ID: "c0"}) }()
		time.Sleep(latency / 2)
		a.set("c0", cloud.Busy)
		live, _, err := r.Read(t.Context(), watch.Query{ID: "c0", Since: time.Now()})
		require.NoError(t, err)
		assert.Equal(t, cloud.Busy, live.Phase)
	})
}

func TestWaitThatLeavesDoesNotFailTheOthers(t *testing.T) {
	withClusters(t, 1, cloud.Ready, func(t *testing.T, a *account, r *watch.Reader) {
		ctx, leave := context.WithTimeout(t.Context(), latency/2)
		defer leave()
		_, _, err := r.Read(ctx, watch.Query{ID: "c0"})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		_, _, err = r.Read(t.Context(), watch.Query{ID: "c0"})
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"get": 1}, a.taken())
	})
}

func TestFailureIsNeverKeptOrTakenForAbsence(t *testing.T) {
	for _, fail := range []func() error{func() error { return errors.New("down") }, func() error { panic("a reply of a new shape") }} {
		withClusters(t, 1, cloud.Ready, func(t *testing.T, a *account, r *watch.Reader) {
			a.failures["list"] = fail
			gone, err := r.Gone(t.Context(), "c0")
			require.Error(t, err)
			assert.False(t, gone)
			named, err := r.Named(t.Context(), "name-c0", time.Time{})
			require.NoError(t, err)
			assert.Len(t, named, 1)
		})
	}
}

func TestGoneAsksAfresh(t *testing.T) {
	withClusters(t, 0, "", func(t *testing.T, a *account, r *watch.Reader) {
		gone, _ := r.Gone(t.Context(), "c0")
		assert.True(t, gone)
		a.set("c0", cloud.Busy)
		gone, _ = r.Gone(t.Context(), "c0")
		assert.False(t, gone)
	})
}
