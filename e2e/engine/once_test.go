package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

// stalls are the two moments of a write at which a crash matters.
var stalls = []simtest.FaultKind{simtest.StallBefore, simtest.StallAfter}

// crashAt kills a real worker while the run's write, after skip others, is on the wire, and starts another.
func crashAt(t *testing.T, env *harness.Env, stall simtest.FaultKind, skip int, start func() client.WorkflowRun) api.Result {
	t.Helper()
	worker := env.StartWorker()
	fault := env.Sim.Inject(simtest.Fault{Kind: stall, Writes: true, Skip: skip})
	run := start()
	env.Sim.WaitHit(fault)
	worker.Kill()
	env.StartWorker()
	return env.Result(run)
}

func forStalls(t *testing.T, test func(*testing.T, simtest.FaultKind)) {
	for _, stall := range stalls {
		t.Run(string(stall), func(t *testing.T) {
			t.Parallel()
			test(t, stall)
		})
	}
}

func requireOneCluster(t *testing.T, env *harness.Env, result api.Result) {
	t.Helper()
	clusters := env.Sim.AllClusters()
	require.Len(t, clusters, 1)
	require.Equal(t, result.Cluster.ID, clusters[0].ID)
	require.Len(t, clusters[0].Pools, 1)
	require.Equal(t, clusters[0].Workers, clusters[0].ReadyWorkers)
}

func TestKilledWorkerCreatesOneCluster(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		forStalls(t, func(t *testing.T, stall simtest.FaultKind) {
			env := harness.New(t, harness.Options{NoWorker: true, Profile: "harsh"})
			requireOneCluster(t, env, crashAt(t, env, stall, 0, func() client.WorkflowRun { return env.Start(api.ProvisionCluster, kind.Spec(t, 1)) }))
		})
	}, harness.KindOVH, harness.KindIONOS, harness.KindVPC)
}

func TestKilledWorkerClimbsEachMinorOnce(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 2, harness.Options{NoWorker: true, Profile: "harsh"})
		crashAt(t, w.Env, simtest.StallAfter, 0, func() client.WorkflowRun { return w.Start(api.UpgradeCluster, w.upgrade(2)) })
		require.Equal(t, 2, w.truth().Upgrades)
		w.requireOn(w.spec.Version.Plus(2))
	}, harness.KindOVH, harness.KindIONOS, harness.KindClassic)
}

func TestKilledWorkerReloadsEachWorkerOnce(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		forStalls(t, func(t *testing.T, stall simtest.FaultKind) {
			w := withCluster(t, kind, map[harness.Kind]int{harness.KindVPC: 1, harness.KindClassic: 3}[kind], harness.Options{NoWorker: true, Profile: "harsh"})
			crashAt(t, w.Env, stall, 1, func() client.WorkflowRun { return w.Start(api.ReloadWorkers, api.ReloadRequest{Target: w.target}) })
			w.requireEachReloaded(1)
			require.Equal(t, 2, w.truth().MinReadyWorkers)
		})
	}, harness.KindVPC, harness.KindClassic)
}

func TestCreateAdoptsItsClusterAfterALostReply(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		env := harness.New(t, harness.Options{Profile: "harsh"})
		lost := env.Sim.Inject(simtest.Fault{Kind: simtest.DropReply, Writes: true, Count: simtest.Forever})
		requireOneCluster(t, env, env.Change(api.ProvisionCluster, kind.Spec(t, 1)))
		require.Positive(t, env.Sim.Hits(lost))
	})
}

func TestCreateThatShowsLaterThanGraceIsReportedNotDeleted(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{})
	spec := harness.KindOVH.Spec(t, 1)
	env.Sim.Inject(simtest.Fault{Kind: simtest.ErrorBefore, Writes: true})
	pool := env.Sim.Inject(simtest.Fault{Kind: simtest.StallAfter, Writes: true, Path: "nodepool"})
	run := env.Start(api.ProvisionCluster, spec)
	env.Sim.WaitHit(pool)

	// The first create surfaces now: to Slipway that is a second cluster of the name.
	config, err := account.Load(env.ConfigFile)
	require.NoError(t, err)
	acct, err := config.Accounts[spec.Account].Open(spec.Account, nil)
	require.NoError(t, err)
	twin, err := acct.Cloud.Create(env.Context(), spec)
	require.NoError(t, err)
	env.Sim.Clear()

	require.Contains(t, env.Result(run).Warnings[0], twin.ID)
	require.Len(t, env.Sim.Clusters(), 2)
	env.Failure(env.Start(api.DescribeCluster, spec.Target), api.Ambiguous)
}

func TestStaleReadyIsNotTakenForDone(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 2, harness.Options{})
		// Twice the grace period: even then an accepted write is not sent again.
		stale := w.Sim.Inject(simtest.Fault{Kind: simtest.StaleReady, Cluster: w.target.ID, Delay: simtest.For(2 * time.Second)})
		w.Change(api.UpgradeCluster, w.upgrade(1))
		require.Equal(t, 1, w.Sim.Hits(stale))
		require.Equal(t, 1, w.truth().Upgrades)
		w.requireOn(w.spec.Version.Plus(1))
	})
}

func TestValuesThatShowBeforeTheStateAreNotTakenForDone(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindIONOS, 1, harness.Options{Profile: "harsh", Speed: 600})
	w.Sim.Settings(simtest.Settings{Switches: map[string]bool{"ionos.valuesBeforeState": true}})
	w.Change(api.SetAllowList, api.AllowListRequest{Target: w.target, AllowListChange: api.AllowListChange{Add: []api.CIDR{"198.51.100.0/24"}}})
	require.True(t, w.truth().Settled)
}
