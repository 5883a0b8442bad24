package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/sim/simtest"
)

func (w *world) requireBusy(holder client.WorkflowRun) {
	w.t.Helper()
	for _, target := range []api.Target{w.byName(), w.target} {
		run := w.Start(api.DeleteCluster, api.DeleteRequest{Target: target, Confirm: w.spec.Name})
		require.Contains(w.t, w.Failure(run, api.ClusterBusy), holder.GetID())
	}
}

func TestOneChangeAtATimeByNameAndByID(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindOVH, 1, harness.Options{})
	for i, target := range []api.Target{w.byName(), w.target} {
		first := w.upgrade(i + 1)
		first.Target = target
		run, thaw := w.startFrozen(api.UpgradeCluster, first)
		w.requireBusy(run)

		dry := first
		dry.DryRun = true
		w.Change(api.UpgradeCluster, dry)
		require.NoError(t, w.Run(api.DescribeCluster, target, nil))

		patient := w.upgrade(i + 1)
		patient.LockTimeout = api.Duration(harness.Patience)
		queued := w.Start(api.UpgradeCluster, patient)
		w.WaitProgress(queued, "the queue", func(p api.Progress) bool { return p.Reason == "Lock the cluster" })
		thaw()
		require.True(t, w.Result(run).Changed)
		require.False(t, w.Result(queued).Changed, "it observes again after locking")
	}
	require.Equal(t, 2, w.truth().Upgrades)
}

func TestClusterIsLockedWhileItIsCreated(t *testing.T) {
	t.Parallel()
	w := &world{Env: harness.New(t, harness.Options{}), t: t, spec: harness.KindIONOS.Spec(t, 1)}
	stall := w.Sim.Inject(simtest.Fault{Kind: simtest.StallAfter, Writes: true})
	run := w.Start(api.ProvisionCluster, w.spec)
	w.Sim.WaitHit(stall)
	w.target = api.Target{Account: w.spec.Account, ID: w.Sim.Cluster(w.spec.Name).ID}
	w.requireBusy(run)
	w.Sim.Clear()
	w.Result(run)
}

// The write is accepted and does not show yet when the run ends. A next run that started at once would climb again.
func TestLockOutlivesAnEndingUntilItsWriteShows(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world, client.WorkflowRun){
		"cancel": func(w *world, run client.WorkflowRun) {
			require.Contains(w.t, w.Cancel(run), "may still be working on: Upgrade")
		},
		"terminate": (*world).Terminate,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withCluster(t, harness.KindOVH, 1, harness.Options{Account: withGrace(4 * time.Second)})
			w.Sim.Inject(simtest.Fault{Kind: simtest.StaleReady, Cluster: w.target.ID, Delay: simtest.For(3 * time.Second)})
			run, thaw := w.startFrozen(api.UpgradeCluster, w.upgrade(1))
			end(w, run)
			thaw()

			again := w.upgrade(1)
			again.Target = w.byName()
			require.False(t, w.Change(api.UpgradeCluster, again).Changed)
			require.Equal(t, 1, w.truth().Upgrades)
			w.requireOn(w.spec.Version.Plus(1))
		})
	}
}

func TestLockHoldsThroughReset(t *testing.T) {
	t.Parallel()
	for _, before := range []string{activities.LockCluster, string(plan.UpgradeControlPlane), plan.UpgradeControlPlane.Waiter()} {
		t.Run("before "+before, func(t *testing.T) {
			t.Parallel()
			w := withCluster(t, harness.KindOVH, 1, harness.Options{})
			run, thaw := w.startFrozen(api.UpgradeCluster, w.upgrade(1))
			run = w.reset(run, before)
			w.requireBusy(run)
			thaw()
			w.Result(run)
			require.Equal(t, 1, w.truth().Upgrades)
			w.Change(api.UpgradeCluster, w.upgrade(2))
		})
	}
}

// reset takes a run back to just before it scheduled an activity.
func (w *world) reset(run client.WorkflowRun, activity string) client.WorkflowRun {
	w.t.Helper()
	var task int64
	harness.Wait(w.t, "the activity", func() bool {
		for events := w.Client.GetWorkflowHistory(w.Context(), run.GetID(), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext() && task == 0; {
			event, err := events.Next()
			require.NoError(w.t, err)
			if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled.GetActivityType().GetName() == activity {
				task = scheduled.GetWorkflowTaskCompletedEventId()
			}
		}
		return task != 0
	})
	reset, err := w.Client.ResetWorkflowExecution(w.Context(), &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: "default", Reason: "test", WorkflowTaskFinishEventId: task,
		WorkflowExecution: &common.WorkflowExecution{WorkflowId: run.GetID(), RunId: run.GetRunID()},
	})
	require.NoError(w.t, err)
	return w.Client.GetWorkflow(w.Context(), run.GetID(), reset.GetRunId())
}

func TestFinishedRunThatIsResetDoesNotWriteUnderAnothersLock(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindOVH, 1, harness.Options{})
	first := w.Start(api.UpgradeCluster, w.upgrade(1))
	w.Result(first)
	second, thaw := w.startFrozen(api.UpgradeCluster, w.upgrade(2))
	require.Contains(t, w.Failure(w.reset(first, string(plan.UpgradeControlPlane)), api.ClusterBusy), second.GetID())
	thaw()
	w.Result(second)
	require.Equal(t, 2, w.truth().Upgrades)
}
