package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestOldPoolsGoOnlyWithPruneAndAfterNewOnesAreReady(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, harness.Options{})
		workers := w.truth().Workers
		r := api.ApplyRequest{Spec: kind.Spec(t, 1)}
		r.Pools[0].Name = "next"
		kept := w.plan(r)
		require.Equal(t, []string{"Create pool next", "Wait until the workers of next are ready"}, titles(kept))
		require.Contains(t, warnings(kept), "pool general is not in the spec and is left alone")

		r.Prune = true
		freeze := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: w.target.ID, Pool: "next"})
		run := w.Start(api.ApplyCluster, impatient(r))
		w.WaitProgress(run, "the wait for the new pool", func(p api.Progress) bool {
			return len(p.Steps) > 1 && p.Steps[1].State != api.StepPlanned
		})
		reads := w.Sim.Totals().Requests
		harness.Wait(t, "several polls", func() bool { return w.Sim.Totals().Requests > reads+6 })
		require.Equal(t, workers, w.workers("general"))
		for _, node := range w.truth().Nodes {
			require.False(t, node.Unschedulable, node.Name)
		}

		w.Sim.Clear(freeze)
		result := w.Result(run)
		requireOrder(t, titles(result), "Create pool next", "Wait until", "Drain pool general", "Delete pool general")
		truth := w.truth()
		require.Len(t, truth.Pools, 1)
		require.Equal(t, workers, w.workers("next"))
		require.Equal(t, workers, truth.MinReadyWorkers)
		require.Empty(t, truth.Undrained)
	})
}

func TestNoChangeResetsAnAutoscaledPoolsSize(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := newWorld(t, kind, harness.Options{Profile: "harsh"})
		r := api.ApplyRequest{Spec: kind.Spec(t, 1)}
		pool := &r.Pools[0]
		// IBM's autoscaler is turned on inside the cluster.
		if r.IBM == nil {
			pool.Autoscale = &api.Autoscale{Min: new(1), Max: new(4)}
		} else {
			pool.Zones = pool.Zones[:1]
		}
		w.apply(r)
		w.Sim.Inject(simtest.Fault{Kind: simtest.Autoscale, Cluster: w.target.ID, Pool: pool.Name, Size: 2})
		harness.Wait(t, "the autoscaler", func() bool { truth := w.truth(); return truth.Settled && truth.ReadyWorkers == 2 })

		pool.Labels, pool.Taints = map[string]string{"tier": "web"}, []api.Taint{{Key: "spot", Effect: "PreferNoSchedule"}}
		if r.IBM == nil {
			pool.Autoscale.Max, r.Version = new(5), r.Version.Plus(1)
		}
		status := w.apply(r).Cluster.Pools[0]
		require.True(t, status.Autoscaled)
		require.Equal(t, 2, w.workers(pool.Name))

		r.AllowReplace, r.Confirm = true, r.Name
		changeAFixedField(&r.Spec)
		old := w.target.ID
		require.NotEqual(t, old, w.apply(r).Cluster.ID)
		require.Equal(t, 2, w.workers(pool.Name), "after a replacement")
	})
}
