package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

type fleetOutcome = map[string]api.ClusterState

func TestFleetUpgradesInWavesBehindAGateAndOnlyOnce(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	ahead := fleetSpec(t, "ibm-classic", "ahead")
	ahead.Version = "1.36"
	w.Seed(fleetSpec(t, "ovh", "staging"), fleetSpec(t, "ionos", "prod-1"), fleetSpec(t, "ibm-classic", "prod-2"), ahead)
	const request = `"select":{"names":["*"]},"upgrade":{"version":1.35},"waves":[{"select":{"names":["stag*"]}},{"approve":true}]`
	writes := w.Sim.Totals().Writes

	w.Sim.SetWorkloads("prod-2", simtest.Workloads{Pods: []simtest.BarePod{{Name: "by-hand"}}})
	plan := w.finish(w.start(`{"dryRun":true,` + request + `}`))
	require.Equal(t, fleetOutcome{"staging": "planned", "prod-1": "planned", "prod-2": "blocked", "ahead": "not-applicable"}, fleetStates(plan))
	require.Equal(t, "1.34 → 1.35", plan.Clusters[0].Path)
	require.Equal(t, []int{1, 3}, []int{plan.Waves[0].Clusters, plan.Waves[1].Clusters})
	require.Equal(t, writes, w.Sim.Totals().Writes)

	frozen := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: "staging"})
	run := w.start(`{"waive":["unmanaged-pods"],` + request + `}`)
	w.awaitCount(run, api.ClusterRunning, 1)
	w.signal(run, api.SignalApprove, nil) // too early to count
	w.Progress(run)
	w.Sim.Clear(frozen)
	w.await(run, "the gate", func(p api.Progress) bool { return p.Fleet.Gate == 2 })
	status, _ := w.slipway("status", run.GetID())
	require.Contains(t, status, "slipway approve "+run.GetID())
	require.Contains(t, status, "1 done, 3 pending")
	require.Zero(t, w.Sim.Cluster("prod-1").Upgrades)
	w.signal(run, api.SignalApprove, nil)
	result := w.finish(run)
	require.Equal(t, fleetOutcome{"staging": "done", "prod-1": "done", "prod-2": "done", "ahead": "not-applicable"}, fleetStates(result))
	require.False(t, result.Complete)

	writes = w.Sim.Totals().Writes
	out, code := w.slipway("rollout", "--name", "prod-?,staging", "--version", "1.35", "--waves", "1")
	require.Zero(t, code)
	require.Contains(t, out, "3 clusters: 3 unchanged.")
	require.Equal(t, writes, w.Sim.Totals().Writes)
	for _, name := range []string{"staging", "prod-1", "prod-2"} {
		require.Equal(t, 1, w.Sim.Cluster(name).Upgrades, name)
	}
}

func TestFleetRefusesBadRequestsBeforeAnyChange(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpec(t, "ovh", "one"))
	writes := w.Sim.Totals().Writes
	const patch = `"upgrade":{"version":"patch"}}`
	for _, c := range []struct {
		request string
		kind    api.ErrorType
		text    string
	}{
		{`{` + patch, api.InvalidRequest, "never means all"},
		{`{"select":{},` + patch, api.InvalidRequest, "never means all"},
		{`{"select":{"names":["*"]},"dryrun":true,` + patch, api.InvalidRequest, "dryRun"},
		{`{"select":{"names":["*"]},"waves":[{"select":{"accounts":["ovh"]}}],` + patch, api.InvalidRequest, `no account "ovh"`},
		{`{"select":{"names":["on"]},` + patch, api.NotFound, "no cluster matches"},
		{`{"select":{"clusters":[{"account":"ovh-sim","name":"one"},{"account":"ovh-sim","name":"two"}]},` + patch, api.NotFound, "ovh-sim/two"},
	} {
		requireFleetError(t, w.Run(api.RolloutFleet, json.RawMessage(c.request), nil), c.kind, c.text)
	}
	require.Equal(t, writes, w.Sim.Totals().Writes)
}

func TestFleetAddressChangeCountsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	open := fleetSpec(t, "ovh", "open")
	open.AllowList = nil
	w.Seed(open, fleetSpec(t, "ionos", "restricted"), fleetSpec(t, "ibm-classic", "ibm"))
	out, code := w.slipway("rollout", "--name", "*", "--add", "198.51.100.7", "-o", "json")
	var result api.RolloutResult
	require.NoError(t, json.Unmarshal([]byte(out), &result))
	require.Equal(t, fleetOutcome{"open": "not-applicable", "restricted": "done", "ibm": "not-applicable"}, fleetStates(result))
	require.Equal(t, 2, code)
	require.Contains(t, strings.Join(w.Sim.Cluster("restricted").AllowList, " "), "198.51.100.7")
	require.Empty(t, w.Sim.Cluster("open").AllowList)
}

func TestFleetKeepsReadOnlyAndProtect(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{Account: func(name string, entry *account.Entry) {
		entry.ReadOnly, entry.Protect = name == harness.IONOS, []string{"precious"}
	}})
	precious, frozen := fleetSpec(t, "ovh", "precious"), fleetSpec(t, "ionos", "frozen")
	w.Seed(precious, frozen)
	precious.ID, precious.Name = w.Sim.Cluster("precious").ID, "renamed"
	frozen.Pools[0].Size = new(2)
	out, code := w.slipway("rollout", "--specs", fleetFolder(t, precious, frozen, fleetSpec(t, "ovh", "new")), "-o", "json")
	var result api.RolloutResult
	require.NoError(t, json.Unmarshal([]byte(out), &result))
	require.Equal(t, fleetOutcome{"precious": "failed", "frozen": "failed", "new": "done"}, fleetStates(result))
	require.Equal(t, 1, code)
	for _, c := range result.Clusters {
		require.Equal(t, c.State == api.ClusterFailed, c.Error == api.Protected, c.Detail)
	}
	require.Equal(t, 1, w.Sim.Cluster("frozen").Workers)
	require.Empty(t, w.Sim.Named("renamed"))
	require.Len(t, w.Sim.Named("new"), 1)
}

const fleetAdd = `"select":{"names":["*"]},"allowList":{"add":["198.51.100.7"]}`

func TestFleetFailureBudgetHoldsUntilSkipOrResume(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpecs(t, "ovh", "c", 4)...)
	w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: "c-1"})
	refusal := w.Sim.Inject(simtest.Fault{Kind: simtest.ErrorBefore, Cluster: "c-2", Writes: true, Status: 400, Count: simtest.Forever})
	run := w.start(`{"waves":[{"size":1},{"size":1}],` + fleetAdd + `}`)

	p := w.awaitCount(run, api.ClusterHeld, 1)
	require.Equal(t, api.StateHeld, p.State)
	require.Contains(t, p.Reason, "the failure budget of 0 is spent")
	require.Contains(t, p.Holds[1].Reason, "c-1")
	list, _ := w.slipway("list")
	require.Regexp(t, run.GetID()+`.* held .*1 held, 3 pending`, list)
	w.signal(run, api.SignalSkip, api.Skip{Name: "c1"})
	p = w.await(run, "a word on the misspelt name", func(p api.Progress) bool { return len(p.Warnings) > 0 })
	require.Equal(t, []string{"the last skip was ignored: nothing that can be skipped is called c1"}, p.Warnings)
	w.signal(run, api.SignalSkip, api.Skip{Name: "ovh-sim/c-1"})

	p = w.await(run, "c-2 is in trouble", func(p api.Progress) bool { return p.State == api.StateHeld && strings.Contains(p.Reason, "c-2") })
	require.Equal(t, 2, p.Fleet.Counts[api.ClusterPending])
	require.Empty(t, p.Warnings)
	w.Sim.Clear(refusal)
	w.signal(run, api.SignalResume, nil)
	require.Equal(t, fleetOutcome{"c-1": "skipped", "c-2": "done", "c-3": "done", "c-4": "done"}, fleetStates(w.finish(run)))
}

func TestFleetHealthCheckStopsAfterASickCanary(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpecs(t, "ovh", "c", 2)...)
	sick := w.Sim.Inject(simtest.Fault{Kind: simtest.Unhealthy, Cluster: "c-1", Worker: simtest.Anyone})
	run := w.start(`{"waves":[{"size":"50%","soak":"1s"}],` + fleetAdd + `}`)
	p := w.awaitCount(run, api.ClusterUnhealthy, 1)
	require.Equal(t, api.StateHeld, p.State)
	require.Equal(t, 1, p.Fleet.Counts[api.ClusterPending])
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), run.GetID(), ""))
	require.True(t, temporal.IsCanceledError(run.Get(w.Context(), nil)))

	// Running it again finds the canary changed already, and still looks at it.
	run = w.start(`{"waves":[{"size":"50%","soak":"1h"}],` + fleetAdd + `}`)
	w.awaitCount(run, api.ClusterUnhealthy, 1)
	w.Sim.Clear(sick)
	w.signal(run, api.SignalResume, nil)
	require.Equal(t, fleetOutcome{"c-1": "unchanged", "c-2": "done"}, fleetStates(w.finish(run)))

	run = w.start(`{"waves":[{"size":1,"soak":"1h"}],"select":{"names":["*"]},"allowList":{"remove":["198.51.100.7"]}}`)
	p = w.await(run, "the soak", func(p api.Progress) bool { return strings.Contains(p.Reason, "soaking until") })
	require.Equal(t, api.Counts{api.ClusterDone: 1, api.ClusterPending: 1}, p.Fleet.Counts)
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), run.GetID(), ""))
}

func TestFleetOutageLeavesTheOtherAccountsMoving(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"at selection", "in mid-wave"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			w := newFleetWorld(t, harness.Options{})
			w.Seed(slices.Concat(fleetSpecs(t, "ovh", "ovh", 3), fleetSpecs(t, "ionos", "ionos", 2))...)
			var outage string
			if when == "at selection" {
				outage = w.Sim.Inject(simtest.Fault{Kind: simtest.Outage, Cloud: "ionos"})
			}
			run := w.start(`{"concurrency":2,"waves":[{"approve":true}],` + fleetAdd + `}`)
			w.await(run, "the gate", func(p api.Progress) bool { return p.Fleet.Gate == 1 })
			if outage == "" {
				outage = w.Sim.Inject(simtest.Fault{Kind: simtest.Outage, Cloud: "ionos"})
			}
			w.signal(run, api.SignalApprove, nil)
			w.await(run, "OVHcloud is done and IONOS is held", func(p api.Progress) bool {
				return p.Fleet.Counts[api.ClusterDone] == 3 && strings.Contains(p.Reason, "account ionos-sim does not answer")
			})
			w.Sim.Clear(outage)
			result := w.finish(run)
			require.Equal(t, api.Counts{api.ClusterDone: 5}, result.Counts)
			require.True(t, result.Complete)
		})
	}
}

func TestFleetPauseAndCancelReachTheChildren(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpecs(t, "ionos", "c", 2)...)
	frozen := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: "c-1"})
	run := w.start(`{"select":{"accounts":["ionos-sim"]},"upgrade":{"version":"1.35"},"perAccount":1}`)
	w.Sim.Wait("the upgrade to begin", func() bool { return w.Sim.Cluster("c-1").Upgrades == 1 })
	w.signal(run, api.SignalPause, nil)
	require.Equal(t, api.StatePaused, w.awaitCount(run, api.ClusterPaused, 1).State)
	w.Sim.Clear(frozen)
	w.Sim.WaitSettled("c-1")
	frozen = w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: "c-1"})
	require.Equal(t, api.Counts{api.ClusterPaused: 1, api.ClusterPending: 1}, w.Progress(run).Fleet.Counts)

	w.signal(run, api.SignalResume, nil)
	child := w.awaitCount(run, api.ClusterRunning, 1).Fleet.Clusters[0].Workflow
	w.Sim.Wait("the pool's upgrade to begin", func() bool { return !w.Sim.Cluster("c-1").Settled })
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), run.GetID(), ""))
	require.True(t, temporal.IsCanceledError(run.Get(w.Context(), nil)))
	described, err := w.Client.DescribeWorkflowExecution(w.Context(), child, "")
	require.NoError(t, err)
	require.Equal(t, "Canceled", described.GetWorkflowExecutionInfo().GetStatus().String(), "the rollout ends after its children")
	require.Equal(t, fleetOutcome{"c-1": "cancelled", "c-2": "pending"}, fleetStates(*w.Progress(run).Fleet))
	require.Zero(t, w.Sim.Cluster("c-2").Upgrades)
	w.Sim.Clear(frozen)
}

func TestFleetReloadPassReachesEachWorkerOnce(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	spec := fleetSpec(t, "ibm-classic", "c")
	spec.Pools[0].Size = new(3)
	w.Seed(spec, fleetSpec(t, "ovh", "ovh"))
	request := `{"select":{"names":["*"]},"reload":{"pass":"` + w.TaskQueue + `"},"rollout":{"maxUnavailable":1}}`

	frozen := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: "c"})
	run := w.start(request)
	w.Sim.Wait("the first reload", func() bool { return w.Sim.Cluster("c").WorkerReloads == 1 })
	w.signal(run, api.SignalPause, nil)
	child := w.awaitCount(run, api.ClusterPaused, 1).Fleet.Clusters[0].Workflow
	w.Sim.Clear(frozen)
	harness.Wait(t, "the first worker to be back", func() bool {
		return strings.HasPrefix(w.Progress(w.Client.GetWorkflow(w.Context(), child, "")).Steps[0].Detail, "1 of 3")
	})
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), run.GetID(), ""))
	require.True(t, temporal.IsCanceledError(run.Get(w.Context(), nil)))

	for _, state := range []api.ClusterState{api.ClusterDone, api.ClusterUnchanged} {
		require.Equal(t, fleetOutcome{"c": state, "ovh": "not-applicable"}, fleetStates(w.finish(w.start(request))))
		truth := w.Sim.Cluster("c")
		require.Equal(t, []int{3, 3}, []int{truth.WorkerReloads, len(truth.ReloadsByWorker)})
	}
	narrowed := w.finish(w.start(strings.Replace(request, `"maxUnavailable":1`, `"pools":["`+spec.Pools[0].Name+`"]`, 1)))
	require.Contains(t, narrowed.Clusters[0].Detail, "this pass began on all pools")
}

// fleetWindow is a daily window between two offsets from now, in a zone with an odd offset.
func fleetWindow(t *testing.T, from, to time.Duration) string {
	zone, err := time.LoadLocation("Asia/Kathmandu")
	require.NoError(t, err)
	now := time.Now().In(zone)
	return fmt.Sprintf(`{"from":%q,"to":%q}`, now.Add(from).Format("15:04"), now.Add(to).Format("15:04"))
}

func TestFleetWaitsForItsWindow(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpec(t, "ovh", "c"))
	request := func(window string) string {
		return `{"windows":{"timeZone":"Asia/Kathmandu","open":[` + window + `]},` + fleetAdd + `}`
	}
	run := w.start(request(fleetWindow(t, time.Hour, 2*time.Hour)))
	p := w.await(run, "the wait", func(p api.Progress) bool { return strings.Contains(p.Reason, "maintenance window that opens at") })
	require.Contains(t, p.Reason, "+05:45")
	require.Equal(t, api.Counts{api.ClusterPending: 1}, p.Fleet.Counts)
	require.NoError(t, w.Client.CancelWorkflow(w.Context(), run.GetID(), ""))

	require.True(t, w.finish(w.start(request(fleetWindow(t, -time.Hour, time.Hour)))).Complete)
	late := w.finish(w.start(`{"notAfter":"2020-01-01T00:00:00Z",` + fleetAdd + `}`))
	require.Contains(t, late.Stopped, "notAfter")
	require.Equal(t, api.Counts{api.ClusterPending: 1}, late.Counts)
}
