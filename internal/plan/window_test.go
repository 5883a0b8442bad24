package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

// grid is a cluster whose pools have the given numbers of zones and of workers in each.
func grid(shapes ...[2]int) (live cloud.Snapshot, window plan.Window) {
	for p, shape := range shapes {
		pool := cloud.Pool{ID: fmt.Sprint("p", p), Phase: cloud.Ready, Desired: shape[0] * shape[1]}
		for z := range shape[0] {
			zone := fmt.Sprint("z", z)
			pool.Spec.Zones = append(pool.Spec.Zones, api.Zone{Name: zone})
			for n := range shape[1] {
				w := cloud.Worker{ID: fmt.Sprint(pool.ID, zone, "w", n), PoolID: pool.ID, Zone: zone, Phase: cloud.Ready}
				live.Workers, window.Waiting = append(live.Workers, w), append(window.Waiting, plan.KeyOf(w.ID))
			}
		}
		live.Pools = append(live.Pools, pool)
	}
	return live, window
}

func choose(way cloud.Reload, budget api.Budget, window plan.Window, live cloud.Snapshot) plan.Choice {
	return plan.Choose(plan.Step{Roll: &plan.Roll{Way: way}}, api.Rollout{MaxUnavailable: budget}, window, live)
}

func TestWidthOfTheWindow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		shapes [][2]int
		way    cloud.Reload
		budget api.Budget
		want   int
	}{
		"20% is rounded down":                    {[][2]int{{3, 3}}, cloud.Replace, "", 1},
		"20% of 30":                              {[][2]int{{3, 10}}, cloud.Replace, "", 6},
		"one stays in each zone":                 {[][2]int{{3, 3}}, cloud.Replace, "100%", 6},
		"a zone's only worker may go":            {[][2]int{{3, 1}}, cloud.Replace, "100%", 3},
		"all of a one-zone pool, if asked":       {[][2]int{{1, 4}}, cloud.InPlace, "100%", 4},
		"a count does not empty a pool":          {[][2]int{{1, 2}, {1, 2}}, cloud.InPlace, "3", 2},
		"a pool that surges takes one at a time": {[][2]int{{1, 5}, {1, 5}}, cloud.Surge, "100%", 2},
	} {
		live, window := grid(c.shapes...)
		require.Len(t, choose(c.way, c.budget, window, live).Take, 1, "%s: the first goes alone", name)
		window.Proven = true
		require.Len(t, choose(c.way, c.budget, window, live).Take, c.want, name)
	}
}

func TestWorkersMissingFromAShortListAreNotSpared(t *testing.T) {
	t.Parallel()
	live, window := grid([2]int{1, 3})
	live.Workers = live.Workers[:2]
	require.Empty(t, choose(cloud.InPlace, "3", window, live).Spared)
	live.Pools[0].Desired = 2
	require.Equal(t, window.Waiting[2:], choose(cloud.InPlace, "3", window, live).Spared, "the pool has shrunk")
	live.Workers = nil
	require.Empty(t, choose(cloud.InPlace, "3", window, live).Spared)
}

func TestCordonedWorkerDoesNotKeepItsZoneAlive(t *testing.T) {
	t.Parallel()
	live, window := grid([2]int{2, 2})
	live.Workers[1].Cordoned = true
	window.Waiting = window.Waiting[:2]
	require.Equal(t, live.Workers[1].ID, choose(cloud.Replace, "2", window, live).Take[0].ID)
	window.Waiting = window.Waiting[:1]
	require.Contains(t, choose(cloud.Replace, "2", window, live).Blocked, live.Workers[1].ID+" is cordoned")
}

// Workers return in any order, the cloud may not show a reload yet, and others fail and heal meanwhile.
func TestRandomRollsStayInBudgetAndFinish(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var shapes [][2]int
		for range 1 + random.IntN(3) {
			shapes = append(shapes, [2]int{1 + random.IntN(3), 1 + random.IntN(5)})
		}
		live, window := grid(shapes...)
		budget := api.Budget(fmt.Sprint(1+random.IntN(8), []string{"", "0%"}[random.IntN(2)]))
		index := func(id string) int {
			return slices.IndexFunc(live.Workers, func(w cloud.Worker) bool { return w.ID == id })
		}
		isDown := func(w cloud.Worker) bool {
			return w.Phase != cloud.Ready || slices.ContainsFunc(window.Down, func(v plan.Victim) bool { return v.ID == w.ID })
		}

		taken := map[string]int{}
		for round := 0; len(window.Waiting)+len(window.Down) > 0; round++ {
			require.Less(t, round, 1000, "seed %d does not finish", seed)
			if w := &live.Workers[random.IntN(len(live.Workers))]; !isDown(*w) && random.IntN(6) == 0 {
				w.Phase = cloud.Unhealthy
			} else if w.Phase == cloud.Unhealthy {
				w.Phase = cloud.Ready
			}

			for _, v := range choose(cloud.InPlace, budget, window, live).Take {
				w := &live.Workers[index(v.ID)]
				healthy := w.Phase == cloud.Ready
				taken[v.ID]++
				window.Down = append(window.Down, v)
				window.Waiting = slices.DeleteFunc(window.Waiting, func(k plan.Key) bool { return k == plan.KeyOf(v.ID) })
				if random.IntN(2) == 0 {
					w.Phase = cloud.Busy
				}
				if !healthy {
					continue
				}
				up := slices.DeleteFunc(slices.Clone(live.Workers), isDown)
				require.GreaterOrEqual(t, len(up), len(live.Workers)-budget.Of(len(live.Workers)), "seed %d", seed)
				if pool, _ := live.Pool(v.PoolID); len(pool.Spec.Zones) > 1 && pool.Desired > len(pool.Spec.Zones) {
					require.True(t, slices.ContainsFunc(up, func(w cloud.Worker) bool { return plan.VictimOf(w).Place() == v.Place() }), "seed %d", seed)
				}
			}

			if len(window.Down) > 0 {
				i := random.IntN(len(window.Down))
				live.Workers[index(window.Down[i].ID)].Phase = cloud.Ready
				window.Down, window.Proven = slices.Delete(window.Down, i, i+1), true
			}
		}
		for _, w := range live.Workers {
			require.Equal(t, 1, taken[w.ID], "seed %d", seed)
		}
	}
}
