package engine

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

// guard puts a pod on a node, under a budget that lets the given number of pods go.
func (w *world) guard(node string, allowed int) {
	w.Sim.SetWorkloads(w.target.ID, simtest.Workloads{Deployments: []simtest.Deployment{{Name: "db", Nodes: []string{node}, Budget: simtest.Allowing(allowed)}}})
}

// reloadPastChecks is a reload that meets a blocking budget in its drain, and not before.
func (w *world) reloadPastChecks() api.ReloadRequest {
	return api.ReloadRequest{
		Target: w.target, Options: api.Options{Waive: []api.CheckName{api.CheckDisruptionBudgets}},
		Rollout: api.Rollout{DrainTimeout: api.Duration(time.Millisecond)},
	}
}

func TestBlockedDrainHoldsUntilTheBudgetAllows(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 3, harness.Options{})
	node := w.truth().Nodes[1]
	w.guard(node.Name, 0)
	run := w.Start(api.ReloadWorkers, w.reloadPastChecks())

	held := w.WaitProgress(run, "the blocked drain", func(p api.Progress) bool { return strings.Contains(p.Reason, "default/db") })
	require.Equal(t, api.StateHeld, held.State)
	for _, part := range []string{w.spec.Name, node.ID, "normal", "default/db-", "since", "slipway skip " + run.GetID() + " " + node.ID} {
		require.Contains(t, held.Reason, part)
	}
	require.Equal(t, 1, w.truth().WorkerReloads)
	w.requireBusy(run)

	w.guard(node.Name, 1)
	w.Result(run)
	w.requireEachReloaded(1)
}

func TestSkipLeavesAHeldWorkerSchedulableAndSaysSo(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 3, harness.Options{})
	node := w.truth().Nodes[1]
	w.guard(node.Name, 0)
	run := w.Start(api.ReloadWorkers, w.reloadPastChecks())
	w.WaitProgress(run, "the blocked drain", func(p api.Progress) bool { return strings.Contains(p.Reason, "default/db") })

	w.Signal(run, api.SignalSkip, api.Skip{Name: "another"})
	require.Contains(t, w.Progress(run).Warnings, "the last skip was ignored: nothing that can be skipped is called another")
	w.Signal(run, api.SignalSkip, map[string]string{"worker": "another"})
	require.Contains(t, w.Progress(run).Warnings, `the last skip was ignored: its argument is not {"name": "..."}`)
	require.Equal(t, api.StateHeld, w.Progress(run).State)
	w.Signal(run, api.SignalSkip, nil)
	result := w.Result(run)
	require.Equal(t, []string{node.ID}, result.Skipped)
	require.Contains(t, strings.Join(result.Warnings, "\n"), node.ID)
	require.Equal(t, 2, w.truth().WorkerReloads)
	require.Empty(t, w.cordoned())
}

func TestCancelAndFailureUncordonOnlyWhatWeCordoned(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 3, harness.Options{})
	nodes := w.truth().Nodes
	w.guard(nodes[0].Name, 0)
	w.Sim.SetWorkloads(w.target.ID, simtest.Workloads{Cordon: []string{nodes[2].Name}})

	run := w.Start(api.ReloadWorkers, w.reloadPastChecks())
	w.WaitState(run, api.StateHeld)
	require.Len(t, w.cordoned(), 2)
	w.Cancel(run)
	require.Equal(t, []string{nodes[2].Name}, w.cordoned())

	impatient := w.reloadPastChecks()
	impatient.OnTrouble = api.OnTroubleFail
	w.Failure(w.Start(api.ReloadWorkers, impatient), api.Timeout)
	require.Equal(t, []string{nodes[2].Name}, w.cordoned())
	require.Zero(t, w.truth().WorkerReloads)
}

func TestNodeThatSomeoneElseCordonedStaysCordoned(t *testing.T) {
	t.Parallel()
	for _, profile := range []string{"kind", "harsh"} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			w := withCluster(t, harness.KindClassic, 3, harness.Options{Profile: profile})
			theirs := []string{w.truth().Nodes[1].Name}
			w.Sim.SetWorkloads(w.target.ID, simtest.Workloads{Cordon: theirs})
			w.Change(api.ReloadWorkers, api.ReloadRequest{Target: w.target})
			require.Equal(t, 3, w.truth().WorkerReloads)
			require.Equal(t, theirs, w.cordoned())
		})
	}
}

func TestUpgradeFreesANodeThatATerminatedRunLeftCordoned(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	w.guard(w.truth().Nodes[0].Name, 0)
	run := w.Start(api.ReloadWorkers, w.reloadPastChecks())
	w.WaitState(run, api.StateHeld)
	w.Terminate(run)
	require.Len(t, w.cordoned(), 1)
	w.Change(api.UpgradeCluster, w.upgrade(0))
	require.Empty(t, w.cordoned())
}

func statusOf(checks []api.Check, name api.CheckName) api.CheckStatus {
	if i := slices.IndexFunc(checks, func(c api.Check) bool { return c.Name == name }); i >= 0 {
		return checks[i].Status
	}
	return ""
}

func TestFindingHoldsBeforeTheFirstWriteAndFreesTheLock(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 2, harness.Options{})
		nodes := w.truth().Nodes
		w.guard(nodes[0].Name, 0)
		w.Sim.SetWorkloads(w.target.ID, simtest.Workloads{DeprecatedAPIs: []simtest.DeprecatedAPI{
			{Group: "batch", Version: "v1beta1", Resource: "cronjobs", RemovedRelease: string(w.spec.Version.Plus(1))},
		}})
		sick := w.Sim.Inject(simtest.Fault{Kind: simtest.Unhealthy, Cluster: w.target.ID, Worker: nodes[1].ID})

		request := w.upgrade(1)
		request.Waive = []api.CheckName{api.CheckRemovedAPIs}
		request.DryRun = true
		checks := w.Change(api.UpgradeCluster, request).Checks
		require.Equal(t, api.CheckPassed, statusOf(checks, api.CheckVersionPath))
		require.Equal(t, api.CheckFinding, statusOf(checks, api.CheckDisruptionBudgets))
		require.Equal(t, api.CheckFinding, statusOf(checks, api.CheckUnhealthyWorkers))
		require.Equal(t, api.CheckWaived, statusOf(checks, api.CheckRemovedAPIs))

		request.DryRun = false
		run := w.Start(api.UpgradeCluster, request)
		require.Contains(t, w.WaitState(run, api.StateHeld).Reason, `waive: ["unhealthy-workers", "disruption-budgets"]`)
		require.Zero(t, w.truth().Upgrades)
		w.Sim.Clear(sick)
		w.WaitProgress(run, "one finding", func(p api.Progress) bool { return strings.Contains(p.Reason, `waive: ["disruption-budgets"]`) })
		w.withoutWrites(func() { w.Change(api.UpgradeCluster, w.upgrade(0)) }) // it is not ClusterBusy

		w.guard(nodes[0].Name, 1)
		w.Result(run)
		w.requireOn(w.spec.Version.Plus(1))
	})
}

func TestPodsThatWouldBeLostHoldUnlessWaived(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	w.Sim.SetWorkloads(w.target.ID, simtest.Workloads{
		Pods:        []simtest.BarePod{{Name: "debug"}},
		Deployments: []simtest.Deployment{{Name: "disk", Volume: simtest.LocalVolume}, {Name: "cache", Volume: simtest.EmptyDir}},
	})
	request := api.ReloadRequest{Target: w.target, Options: api.Options{OnTrouble: api.OnTroubleFail}}
	w.withoutWrites(func() {
		message := w.Failure(w.Start(api.ReloadWorkers, request), api.CloudFailure)
		require.Contains(t, message, "default/debug")
		require.Contains(t, message, "default/disk")
		require.NotContains(t, message, "cache")
	})
	request.Waive = []api.CheckName{api.CheckUnmanagedPods, api.CheckLocalVolumes}
	w.Change(api.ReloadWorkers, request)
	require.Equal(t, 2, w.truth().WorkerReloads)
}

func TestUnreachableAPIServerHoldsUnlessDrainIsOff(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	w.Sim.Inject(simtest.Fault{Kind: simtest.Unreachable, Cluster: w.target.ID})
	w.withoutWrites(func() {
		run := w.Start(api.UpgradeCluster, w.upgrade(1))
		require.Contains(t, w.WaitState(run, api.StateHeld).Reason, "rollout.drain false")
		require.Contains(t, w.Cancel(run), "Nothing was written")
	})

	request := w.upgrade(1)
	request.Rollout.Drain = new(false)
	checks := w.Change(api.UpgradeCluster, request).Checks
	require.Equal(t, api.CheckUnknown, statusOf(checks, api.CheckDisruptionBudgets))
	require.Equal(t, api.CheckUnknown, statusOf(checks, api.CheckRemovedAPIs))
	w.requireOn(w.spec.Version.Plus(1))
}

func TestAPIServerThatFailsInMidDrainIsNotTakenForDrained(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	node := w.truth().Nodes[0].Name
	w.guard(node, 0)
	run := w.Start(api.ReloadWorkers, w.reloadPastChecks())
	w.WaitState(run, api.StateHeld)
	w.withoutWrites(func() {
		silent := w.Sim.Inject(simtest.Fault{Kind: simtest.Unreachable, Cluster: w.target.ID})
		w.WaitProgress(run, "the API server's hold", func(p api.Progress) bool { return strings.Contains(p.Reason, "API server does not answer") })
		w.Sim.Clear(silent)
	})
	w.guard(node, 1)
	w.Result(run)
	w.requireEachReloaded(1)
}

func TestAutobalanceOffHoldsAReplace(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindVPC, 2, harness.Options{})
	w.Sim.Inject(simtest.Fault{Kind: simtest.RemoveWorker, Cluster: w.target.ID, Worker: w.truth().Nodes[0].ID})
	request := w.upgrade(1)
	request.OnTrouble = api.OnTroubleFail
	w.withoutWrites(func() {
		require.Contains(t, w.Failure(w.Start(api.UpgradeCluster, request), api.CloudFailure), "autobalance is off in zone eu-de-1")
	})
}

func TestChangeOfMachineTypeDropsNothing(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 1, harness.Options{})
		workers := w.truth().Workers
		w.spec.Pools[0].Name = "bigger"
		steps := titles(w.Change(api.ApplyCluster, api.ApplyRequest{Spec: w.spec, Prune: true}).Steps)
		require.Equal(t, []string{"Create pool bigger", "Wait until the workers of bigger are ready", "Drain pool general", "Delete pool general"}, steps)
		truth := w.truth()
		require.Len(t, truth.Pools, 1)
		require.Empty(t, truth.Undrained)
		require.Equal(t, workers, truth.MinReadyWorkers)
	})
}

func TestRemovingAZoneDrainsItAndAShrinkIsFlagged(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindVPC, 2, harness.Options{})
	w.spec.Pools[0].Zones = w.spec.Pools[0].Zones[1:]
	require.Contains(t, titles(w.Change(api.ApplyCluster, w.spec).Steps), "Drain zone eu-de-1 of pool general")
	require.Equal(t, 4, w.truth().Workers)
	require.Empty(t, w.truth().Undrained)

	w.spec.Pools[0].Size = new(1)
	result := w.Change(api.ApplyCluster, w.spec)
	require.True(t, result.Steps[0].Disruptive)
	require.Contains(t, strings.Join(result.Warnings, "\n"), "the cloud picks the workers")
	require.Equal(t, 2, w.truth().Workers)
}
