package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

// patiently is [harness.Wait] for work that takes minutes on a loaded machine.
func (w fleetWorld) patiently(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(5 * harness.Patience); !done(); time.Sleep(time.Second) {
		require.True(w.t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

func TestFleetOf200SurvivesABrokenClusterAndAKilledWorker(t *testing.T) {
	testenv.Need(t, testenv.Long)
	t.Parallel()
	const budget = 1800
	w := newFleetWorld(t, harness.Options{NoWorker: true, Account: func(_ string, entry *account.Entry) {
		entry.RequestsPerMinute, entry.PollInterval = new(budget), new(api.Duration(500*time.Millisecond))
	}})
	w.Seed(slices.Concat(fleetSpecs(t, "ovh", "ovh", 50), fleetSpecs(t, "ionos", "ionos", 100), fleetSpecs(t, "ibm-classic", "ibm", 50))...)
	const broken = "ionos-20"
	w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: broken})
	w.Sim.Settings(simtest.Settings{RateLimits: new(true), RequestsPerMinute: map[string]int{"ovh": budget, "ionos": budget, "ibm": budget}})

	// The simulator forgets old requests, so they are gathered as the rollout goes, for each worker process.
	seeded := w.Sim.Requests()
	last, sent := seeded[len(seeded)-1].Seq, map[string][]time.Time{}
	process := "first"
	until := func(what string, holds func() bool) {
		w.patiently(what, func() bool {
			met := holds()
			for _, request := range w.Sim.Log(last).Entries {
				last = request.Seq
				sent[request.Cloud+" by the "+process] = append(sent[request.Cloud+" by the "+process], request.Time)
			}
			return met
		})
	}

	worker := w.StartWorker()
	run := w.start(`{"select":{"names":["*"]},"upgrade":{"version":"1.35"},"concurrency":30,"perAccount":12,"failureBudget":1,
		"waves":[{"size":3},{"size":"25%"},{"approve":true}]}`)
	until("the broken cluster to be all that is left of wave 2", func() bool {
		counts := w.Progress(run).Fleet.Counts
		return counts[api.ClusterDone] == 52 && counts[api.ClusterHeld] == 1
	})
	w.signal(run, api.SignalSkip, api.Skip{Name: broken})
	until("the gate", func() bool { return w.Progress(run).Fleet.Gate == 3 })
	w.signal(run, api.SignalApprove, nil)
	until("half of the clusters", func() bool { return w.Progress(run).Fleet.Counts[api.ClusterDone] >= 100 })
	worker.Kill()
	until("the last requests", func() bool { return true })
	process = "second"
	w.StartWorker()
	until("the end", func() bool { return w.ended(run) })

	result := w.finish(run)
	require.Equal(t, api.Counts{api.ClusterDone: 199, api.ClusterSkipped: 1}, result.Counts)
	require.Equal(t, api.ClusterSkipped, fleetStates(result)[broken])
	for _, c := range w.Sim.Clusters() {
		if c.Name == broken {
			require.Zero(t, c.Upgrades)
			continue
		}
		require.Equal(t, "1.35, 1 upgrade, settled true", fmt.Sprintf("%s, %d upgrade, settled %t", c.Version, c.Upgrades, c.Settled), c.Name)
		require.LessOrEqual(t, c.WorkerReloads, 1, c.Name)
	}
	require.Len(t, sent, 6)
	for who, times := range sent {
		slices.SortFunc(times, time.Time.Compare)
		most := 0
		for i, at := range times {
			end, _ := slices.BinarySearchFunc(times, at.Add(time.Minute), time.Time.Compare)
			most = max(most, end-i)
		}
		t.Logf("%s: %d requests, at most %d in a minute", who, len(times), most)
		require.LessOrEqual(t, most, budget, who)
	}
}

func (w fleetWorld) ended(run client.WorkflowRun) bool {
	described, err := w.Client.DescribeWorkflowExecution(w.t.Context(), run.GetID(), "")
	require.NoError(w.t, err)
	require.LessOrEqual(w.t, len(described.GetPendingChildren()), 200)
	return described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING
}

// The account is readOnly, so that each real child ends after one activity, with a text for the report.
func TestFleetOf2000StaysInsideTemporalsLimits(t *testing.T) {
	testenv.Need(t, testenv.Long)
	t.Parallel()
	w := newFleetWorld(t, harness.Options{Account: func(_ string, entry *account.Entry) { entry.ReadOnly = true }})
	specs := fleetSpecs(t, "ionos", strings.Repeat("n", 57), api.MaxFleetClusters+1)
	specs[0].Name = "one-too-many"
	for i := range specs {
		specs[i].Pools = nil
	}
	w.Seed(specs...)
	const change = `"upgrade":{"version":"1.35"},"failureBudget":"100%","concurrency":200,"perAccount":200}`
	requireFleetError(t, w.Run(api.RolloutFleet, json.RawMessage(`{"select":{"names":["*"]},`+change), nil), api.InvalidRequest, "the limit is 2000")

	ctx, cancel := context.WithTimeout(t.Context(), 5*harness.Patience)
	defer cancel()
	var audit api.AuditResult
	ignore := []api.FindingKind{api.FindingUpgradeBlocked, api.FindingReadinessUnknown}
	require.NoError(t, w.Start(api.AuditFleet, api.AuditRequest{
		Select: &api.Selector{Names: []string{"n*"}}, Specs: specs[1 : api.MaxFleetSpecs+1], Ignore: ignore,
	}).Get(ctx, &audit))
	require.Equal(t, []int{2000, 1500}, []int{audit.Clusters, audit.Counts[api.FindingUncovered]})

	run := w.start(`{"select":{"names":["n*"]},` + change)
	runID := run.GetRunID()
	w.patiently("the end", func() bool { return w.ended(run) })
	result := w.finish(run)
	require.Equal(t, api.Counts{api.ClusterFailed: 2000}, result.Counts)
	for _, c := range result.Clusters {
		require.Equal(t, api.Protected, c.Error, c.Detail)
		require.True(t, strings.HasSuffix(c.Workflow, ".1"), "%s was started again", c.Workflow)
	}
	require.Len(t, w.Progress(run).Fleet.Clusters, 2000)

	runs := 0
	for ; runID != ""; runs++ {
		events, bytes := 0, 0
		history := w.Client.GetWorkflowHistory(ctx, run.GetID(), runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for history.HasNext() {
			event, err := history.Next()
			require.NoError(t, err)
			require.Less(t, event.Size(), 2<<20)
			events, bytes = events+1, bytes+event.Size()
			runID = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
		}
		t.Logf("run %d: %d events, %d KiB", runs+1, events, bytes>>10)
		require.Less(t, events, 10_240)
		require.Less(t, bytes, 12<<20)
	}
	require.Greater(t, runs, 1, "the test is to cover continue-as-new with children in flight")
}

func TestFleetFinishesAClusterInTheNextWindow(t *testing.T) {
	testenv.Need(t, testenv.Long)
	t.Parallel()
	w := newFleetWorld(t, harness.Options{Account: func(_ string, entry *account.Entry) { entry.PollInterval = new(api.Duration(time.Second)) }})
	w.Seed(fleetSpec(t, "ionos", "c"))
	frozen := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: "c"})
	closes := time.Now().Add(90 * time.Second).Truncate(time.Minute)
	left := time.Until(closes) + 30*time.Second // the middle of a minute is cut to its start
	run := w.start(`{"select":{"names":["c"]},"upgrade":{"version":"1.35"},"windows":{"timeZone":"Asia/Kathmandu","open":[` +
		fleetWindow(t, -time.Hour, left) + `,` + fleetWindow(t, left+time.Minute, time.Hour) + `]}}`)
	w.Sim.Wait("the upgrade to begin", func() bool { return w.Sim.Cluster("c").Upgrades == 1 })
	w.patiently("the window to close", func() bool { return time.Now().After(closes) })
	writes := w.Sim.Totals().Writes
	w.Sim.Clear(frozen)

	require.Equal(t, api.Counts{api.ClusterDone: 1}, w.finish(run).Counts)
	require.Equal(t, 1, w.Sim.Cluster("c").Upgrades)
	require.Equal(t, writes+1, w.Sim.Totals().Writes, "the pool's upgrade")
	all := w.Sim.Writes()
	require.False(t, all[len(all)-1].Time.Before(closes.Add(time.Minute)), "the pool waits for the next window")
}
