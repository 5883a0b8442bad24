package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestFleetHoldsForACanaryThatSomeoneCancelled(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpecs(t, "ovh", "c", 2)...)
	frozen := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: "c-1"})
	run := w.start(`{"select":{"names":["*"]},"upgrade":{"version":"1.35"},"waves":[{"size":1,"soak":"1h"}]}`)
	w.Sim.Wait("the upgrade to begin", func() bool { return w.Sim.Cluster("c-1").Upgrades == 1 })
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), w.Progress(run).Fleet.Clusters[0].Workflow, ""))
	require.Contains(t, w.awaitCount(run, api.ClusterCancelled, 1).Reason, "the failure budget of 0 is spent")

	// The second try finds nothing to do, and what the first did must still soak.
	w.Sim.Clear(frozen)
	w.Sim.WaitSettled("c-1")
	w.signal(run, api.SignalResume, nil)
	p := w.await(run, "the soak", func(p api.Progress) bool { return strings.Contains(p.Reason, "soaking until") })
	require.Equal(t, api.Counts{api.ClusterUnchanged: 1, api.ClusterPending: 1}, p.Fleet.Counts)
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), run.GetID(), ""))
}

func TestFleetThatFailsOnTroubleStopsOnItsBudget(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpecs(t, "ovh", "c", 3)...)
	w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: "c-1"})
	w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: "c-2"})
	result := w.finish(w.start(`{"onTrouble":"fail","failureBudget":1,"concurrency":1,` + fleetAdd + `}`))
	require.Equal(t, fleetOutcome{"c-1": "failed", "c-2": "failed", "c-3": "pending"}, fleetStates(result))
	require.Equal(t, "the failure budget is spent", result.Stopped)
}

func TestFleetEndsWhenTheClustersOfASilentAccountAreSkipped(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ionos-sim", "silent"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newFleetWorld(t, harness.Options{})
			w.Seed(fleetSpec(t, "ionos", "silent"))
			run := w.start(`{"waves":[{"approve":true}],` + fleetAdd + `}`)
			w.await(run, "the gate", func(p api.Progress) bool { return p.Fleet.Gate == 1 })
			w.Sim.Inject(simtest.Fault{Kind: simtest.Outage, Cloud: "ionos"})
			w.signal(run, api.SignalApprove, nil)
			w.await(run, "the outage", func(p api.Progress) bool { return strings.Contains(p.Reason, "does not answer") })
			w.signal(run, api.SignalSkip, api.Skip{Name: name})
			require.Equal(t, fleetOutcome{"silent": "skipped"}, fleetStates(w.finish(run)))
		})
	}
}

func TestFleetLatecomersKeepTheOrderOfWaves(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(slices.Concat(fleetSpecs(t, "ovh", "ovh", 2), fleetSpecs(t, "ionos", "ionos", 2))...)
	outage := w.Sim.Inject(simtest.Fault{Kind: simtest.Outage, Cloud: "ionos"})
	run := w.start(`{"waves":[{"size":"50%"},{"approve":true}],` + fleetAdd + `}`)
	w.await(run, "the gate", func(p api.Progress) bool { return p.Fleet.Gate == 2 })
	w.Sim.Clear(outage)
	w.await(run, "the late canary, ahead of the gate", func(p api.Progress) bool { return p.Fleet.Counts[api.ClusterDone] == 2 && p.Fleet.Gate == 2 })
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), run.GetID(), ""))
}

func TestFleetResetAdoptsOnlyEachClustersOwnChild(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpec(t, "ionos", "prod"), fleetSpec(t, "ovh", "prod"))
	run := w.start(`{"select":{"versions":["1.34"]},"upgrade":{"version":"1.35"},"waves":[{"size":1},{"approve":true}]}`)
	w.await(run, "the gate", func(p api.Progress) bool { return p.Fleet.Gate == 2 })

	// The selector now misses the first cluster, whose place in the roster goes to its namesake.
	const firstTaskCompleted = 4
	reset, err := w.Client.ResetWorkflowExecution(w.Context(), &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: "default", WorkflowExecution: &common.WorkflowExecution{WorkflowId: run.GetID(), RunId: run.GetRunID()},
		WorkflowTaskFinishEventId: firstTaskCompleted,
	})
	require.NoError(t, err)
	require.True(t, w.finish(w.Client.GetWorkflow(w.Context(), run.GetID(), reset.GetRunId())).Complete)
	for _, c := range w.Sim.Named("prod") {
		require.Equal(t, 1, c.Upgrades, c.Cloud)
	}
}

func TestFleetPassesASkipOnToAHeldWorker(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	spec := fleetSpec(t, "ibm-classic", "c")
	spec.Pools[0].Size = new(2)
	w.Seed(spec)
	node := w.Sim.Cluster("c").Nodes[0]
	w.Sim.SetWorkloads("c", simtest.Workloads{Deployments: []simtest.Deployment{{Name: "db", Nodes: []string{node.Name}, Budget: simtest.Allowing(0)}}})
	run := w.start(`{"select":{"names":["*"]},"reload":{"pass":"` + w.TaskQueue + `"},"waive":["disruption-budgets"],"rollout":{"drainTimeout":"1ms"}}`)
	require.Equal(t, node.ID, w.awaitCount(run, api.ClusterHeld, 1).Holds[0].Worker)
	w.signal(run, api.SignalSkip, api.Skip{Name: node.ID})
	require.Equal(t, fleetOutcome{"c": "skipped"}, fleetStates(w.finish(run)))
	require.Equal(t, 1, w.Sim.Cluster("c").WorkerReloads)
}
