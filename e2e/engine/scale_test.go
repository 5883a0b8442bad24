package engine

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

func TestRollNeverGoesBelowItsBudget(t *testing.T) {
	t.Parallel()
	seeds := 4
	if os.Getenv(testenv.Long) != "" {
		seeds = 16
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 4))
			kind, size := harness.KindClassic, 4+random.IntN(5)
			if seed%2 == 0 {
				kind, size = harness.KindVPC, 2+random.IntN(2)
			}
			w := withCluster(t, kind, size, harness.Options{Profile: []string{"kind", "harsh"}[random.IntN(2)]})
			w.Sim.Settings(simtest.Settings{Jitter: 0.8, Seed: int64(seed) + 1})
			nodes := w.truth().Nodes
			budget := api.Budget(strconv.Itoa(2 + random.IntN(3)))
			if random.IntN(2) == 0 {
				budget = api.Budget(strconv.Itoa(50+random.IntN(40)) + "%")
			}

			// One worker is down from the start, and one comes back broken until someone mends it.
			sick := nodes[random.IntN(len(nodes))]
			w.Sim.Inject(simtest.Fault{Kind: simtest.Unhealthy, Cluster: w.target.ID, Worker: sick.ID})
			broken := w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: w.target.ID, Worker: simtest.Anyone, Next: true, Skip: 1 + random.IntN(len(nodes)-2)})
			run := w.Start(api.ReloadWorkers, api.ReloadRequest{Target: w.target, Rollout: api.Rollout{MaxUnavailable: budget}})
			w.WaitState(run, api.StateHeld)
			w.Sim.Clear(broken)
			w.Result(run)

			truth := w.truth()
			require.Equal(t, len(nodes), truth.WorkerReloads)
			require.GreaterOrEqual(t, truth.MinReadyWorkers, len(nodes)-budget.Of(len(nodes)), "budget %s", budget)
			for place, low := range truth.MinReady {
				require.Positive(t, low, place)
			}
		})
	}
}

func TestRollOf500WorkersStaysSmallAndKeepsItsLock(t *testing.T) {
	testenv.Need(t, testenv.Long)
	t.Run("replaced", func(t *testing.T) { rollHundreds(t, harness.KindVPC, 167) })
	t.Run("reloaded in place", func(t *testing.T) { rollHundreds(t, harness.KindClassic, 500) })
}

func rollHundreds(t *testing.T, kind harness.Kind, size int) {
	w := withCluster(t, kind, size, harness.Options{Speed: 600})
	// One worker stays down to the end, which must keep neither the others nor a new run waiting.
	slow := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: w.target.ID, Worker: simtest.Anyone, Skip: 20, Count: 1})
	run := w.Start(api.ReloadWorkers, api.ReloadRequest{Target: w.target})
	runID := run.GetRunID()
	for _, reloads := range []int{50, 200, 350, 500} {
		w.waitReloads(reloads)
		w.requireBusy(run)
	}
	w.Sim.Clear(slow)
	w.Result(run)
	w.requireEachReloaded(1)
	truth := w.truth()
	require.GreaterOrEqual(t, truth.MinReadyWorkers, truth.Workers-100)

	runs, deadlines, carried := 0, map[string]time.Time{}, 0
	for ; runID != ""; runs++ {
		described, err := w.Client.DescribeWorkflowExecution(w.Context(), run.GetID(), runID)
		require.NoError(t, err)
		info := described.GetWorkflowExecutionInfo()
		t.Logf("run %d: %d events, %d KiB", runs+1, info.GetHistoryLength(), info.GetHistorySizeBytes()>>10)
		require.Less(t, info.GetHistoryLength(), int64(10_240), "Temporal warns here, and stops at five times as many")
		require.Less(t, info.GetHistorySizeBytes(), int64(10<<20))
		for events := w.Client.GetWorkflowHistory(w.Context(), run.GetID(), runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			require.NoError(t, err)
			runID = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
			if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled.GetActivityType().GetName() == plan.ReloadWorker.Waiter() {
				var wait activities.Task[activities.Awaiting]
				require.NoError(t, json.Unmarshal(scheduled.GetInput().GetPayloads()[0].GetData(), &wait))
				if first, again := deadlines[wait.Input.Step.Worker.ID]; again {
					carried++
					require.WithinDuration(t, first, wait.Deadline, 0, "a new run must not give a stuck worker more time")
				}
				deadlines[wait.Input.Step.Worker.ID] = wait.Deadline
			}
		}
	}
	require.Positive(t, carried)
	require.Greater(t, runs, 1, "the roll is long enough to continue as new")
}
