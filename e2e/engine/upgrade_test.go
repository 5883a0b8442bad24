package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestPatchTouchesOnlyWhatIsStale(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 2, harness.Options{Profile: "harsh"})
		patch := api.UpgradeRequest{Target: w.target, Version: api.LatestPatch}
		w.withoutWrites(func() { require.False(t, w.Change(api.UpgradeCluster, patch).Changed) })

		before := w.truth()
		w.Sim.Inject(simtest.Fault{Kind: simtest.NewPatch})
		ibm := w.spec.Account == harness.IBM
		if ibm {
			w.Change(api.ReloadWorkers, api.ReloadRequest{Target: w.target, Workers: []string{before.Nodes[0].ID}})
		}
		require.True(t, w.Change(api.UpgradeCluster, patch).Changed)
		w.requireOn(w.spec.Version)
		for _, node := range w.truth().Nodes {
			require.NotEqual(t, before.Nodes[0].FullVersion, node.FullVersion)
		}
		if ibm {
			w.requireEachReloaded(1)
		}
		w.withoutWrites(func() { require.False(t, w.Change(api.UpgradeCluster, patch).Changed) })
	})
}

func TestNextFinishesLaggingPoolsBeforeItClimbs(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 1, harness.Options{})
		second := w.spec.Pools[0]
		second.Name = "second"
		w.spec.Pools = append(w.spec.Pools, second)
		w.Change(api.ApplyCluster, w.spec)
		versions := func(r api.Result) []api.Version {
			return []api.Version{r.Cluster.Version, r.Cluster.Pools[0].Version, r.Cluster.Pools[1].Version}
		}
		old, next := w.spec.Version, w.spec.Version.Plus(1)

		request := api.UpgradeRequest{Target: w.target, Version: api.NextMinor, ControlPlaneOnly: true}
		require.Equal(t, []api.Version{next, old, old}, versions(w.Change(api.UpgradeCluster, request)))
		request.ControlPlaneOnly, request.Rollout.Pools = false, []string{"second"}
		require.ElementsMatch(t, []api.Version{next, old, next}, versions(w.Change(api.UpgradeCluster, request)))
		request.Rollout.Pools = nil
		require.Equal(t, []api.Version{next, next, next}, versions(w.Change(api.UpgradeCluster, request)))
		require.Equal(t, 1, w.truth().Upgrades)
	}, harness.KindIONOS, harness.KindClassic)
}

func TestWorkersRollAsSeldomAsTheSkewRuleAllows(t *testing.T) {
	t.Parallel()
	for version, c := range map[api.Version]struct{ minors, rolls int }{"1.33": {4, 2}, "4.18_openshift": {2, 2}} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			w := &world{Env: harness.New(t, harness.Options{}), t: t, spec: harness.KindClassic.Spec(t, 2)}
			w.spec.Version = version
			w.target = w.Provision(w.spec)
			w.Change(api.UpgradeCluster, w.upgrade(c.minors))
			require.Equal(t, c.minors, w.truth().Upgrades)
			w.requireEachReloaded(c.rolls)
		})
	}
}

func TestReloadReplacesEachIONOSNodeOnce(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindIONOS, 3, harness.Options{Profile: "harsh"})
	w.Change(api.ReloadWorkers, api.ReloadRequest{Target: w.target, Rollout: api.Rollout{MaxUnavailable: "2"}})
	w.requireEachReloaded(1)
	w.requireOn(w.spec.Version)
}

func TestOneStepChangeHasAShortHistoryHoweverLongItWaits(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindOVH, 1, harness.Options{})
	run, thaw := w.startFrozen(api.UpgradeCluster, w.upgrade(1))
	polls := w.Sim.Totals().Requests + 50
	harness.Wait(t, "many polls", func() bool { return w.Sim.Totals().Requests > polls })
	thaw()
	w.Result(run)
	described, err := w.Client.DescribeWorkflowExecution(w.Context(), run.GetID(), "")
	require.NoError(t, err)
	require.LessOrEqual(t, described.GetWorkflowExecutionInfo().GetHistoryLength(), int64(80))
}
