package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

func withGrace(grace time.Duration) func(string, *account.Entry) {
	return func(_ string, entry *account.Entry) { entry.Grace = new(api.Duration(grace)) }
}

func workersDone(n string) func(api.Progress) bool {
	return func(p api.Progress) bool { return len(p.Steps) > 0 && strings.HasPrefix(p.Steps[0].Detail, n+" of") }
}

func TestPauseLetsTheWorkerThatIsDownFinish(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 3, harness.Options{})
	run, thaw := w.startFrozen(api.ReloadWorkers, api.ReloadRequest{Target: w.target})
	w.Signal(run, api.SignalPause, nil)
	w.WaitState(run, api.StatePaused)
	w.withoutWrites(func() {
		thaw()
		paused := w.WaitProgress(run, "the first worker", workersDone("1"))
		require.Equal(t, "1 of 3 workers done", paused.Steps[0].Detail)
		require.Empty(t, w.cordoned())
		w.requireBusy(run)
	})
	w.Signal(run, api.SignalResume, nil)
	w.Result(run)
	w.requireEachReloaded(1)
}

func TestPauseAndResumeThatArriveTogetherKeepTheirOrder(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindOVH, 1, harness.Options{NoWorker: true})
	stop := w.ServeWorker()
	run, thaw := w.startFrozen(api.UpgradeCluster, w.upgrade(2))
	stop()
	w.Signal(run, api.SignalPause, nil)
	w.Signal(run, api.SignalResume, nil)
	thaw()
	w.ServeWorker()
	w.Result(run)
}

func TestNoDisruptiveStepStartsAfterNotAfter(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 3, harness.Options{})
	request := api.ReloadRequest{Target: w.target, Options: api.Options{NotAfter: time.Now()}}
	w.withoutWrites(func() { w.Failure(w.Start(api.ReloadWorkers, request), api.Timeout) })

	request.NotAfter = time.Now().Add(15 * time.Second)
	run, thaw := w.startFrozen(api.ReloadWorkers, request)
	harness.Wait(t, "notAfter", func() bool { return time.Now().After(request.NotAfter) })
	thaw()
	require.True(t, strings.HasPrefix(w.Failure(run, api.Timeout), api.NotAfterPrefix))
	truth := w.truth()
	require.Equal(t, []int{1, 3}, []int{truth.WorkerReloads, truth.ReadyWorkers})
	require.Empty(t, w.cordoned())
}

func TestPassedTimeoutHoldsFurtherChangeUntilResumed(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindOVH, 1, harness.Options{})
	request := w.upgrade(2)
	request.Timeout = api.Duration(10 * time.Second)
	run, thaw := w.startFrozen(api.UpgradeCluster, request)
	require.Equal(t, api.Timeout, w.WaitState(run, api.StateHeld).Holds[0].Type)
	thaw()
	w.WaitProgress(run, "the hold before the second minor", func(p api.Progress) bool { return strings.Contains(p.Reason, "no further change") })
	require.Equal(t, 1, w.truth().Upgrades)
	w.Signal(run, api.SignalResume, nil)
	w.Result(run)
	w.requireOn(w.spec.Version.Plus(2))
}

func TestTroubleInMidRunHoldsAndClearsByItself(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 2, harness.Options{})
		run, thaw := w.startFrozen(api.UpgradeCluster, w.upgrade(1))
		for _, c := range []struct {
			fault simtest.FaultKind
			hold  api.ErrorType
		}{{simtest.BadCredentials, api.Unauthorized}, {simtest.Fail, api.CloudFailure}} {
			fault := simtest.Fault{Kind: c.fault}
			if c.fault == simtest.Fail {
				fault.Cluster = w.target.ID
			}
			id := w.Sim.Inject(fault)
			held := w.WaitState(run, api.StateHeld)
			require.Equal(t, c.hold, held.Holds[0].Type, held.Reason)
			require.Contains(t, held.Reason, "cancel, mend, and run again")
			w.Sim.Clear(id)
			w.WaitState(run, api.StateRunning)
		}
		thaw()
		w.Result(run)
		require.Equal(t, 1, w.truth().Upgrades)
	})
}

func TestUpgradeThatEndsOnTheOldVersionHoldsAndResumeRetriesIt(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	w.Sim.Inject(simtest.Fault{Kind: simtest.UpgradeStays, Cluster: w.target.ID})
	run := w.Start(api.UpgradeCluster, w.upgrade(1))
	require.Contains(t, w.WaitState(run, api.StateHeld).Reason, "still runs 1.34")
	require.Zero(t, w.truth().WorkerReloads)
	w.Signal(run, api.SignalResume, nil)
	w.Result(run)
	w.requireOn(w.spec.Version.Plus(1))
}

func TestFailedFirstWorkerStopsTheRoll(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 3, harness.Options{})
		fail := w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: w.target.ID, Worker: simtest.Anyone, Next: true})
		run := w.Start(api.ReloadWorkers, api.ReloadRequest{Target: w.target, Rollout: api.Rollout{MaxUnavailable: "100%"}})
		require.Contains(t, w.WaitState(run, api.StateHeld).Reason, "failed")
		require.Equal(t, 1, w.truth().WorkerReloads)
		w.Sim.Clear(fail)
		w.Result(run)
		truth := w.truth()
		require.Equal(t, truth.Workers, truth.WorkerReloads)
	}, harness.KindVPC, harness.KindClassic)
}

func TestUnhealthyWorkerUsesUpTheBudgetAndCanBeRepaired(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindVPC, 2, harness.Options{})
	nodes := w.truth().Nodes
	w.Sim.Inject(simtest.Fault{Kind: simtest.Unhealthy, Cluster: w.target.ID, Worker: nodes[4].ID})
	other := w.Start(api.ReloadWorkers, api.ReloadRequest{Target: w.target, Workers: []string{nodes[0].Name}})
	require.Contains(t, w.WaitState(other, api.StateHeld).Reason, nodes[4].ID)
	require.Zero(t, w.truth().WorkerReloads)

	// The held run has written nothing, so it has freed the lock; it carries on once the repair is done.
	w.Change(api.ReloadWorkers, api.ReloadRequest{Target: w.target, Workers: []string{nodes[4].ID}})
	w.Result(other)
	truth := w.truth()
	require.Equal(t, []int{2, 5, 6}, []int{truth.WorkerReloads, truth.MinReadyWorkers, truth.ReadyWorkers})
}
