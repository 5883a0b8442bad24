package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

func TestFleetAuditRanksItsFindingsAndWritesNothing(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{Account: func(_ string, entry *account.Entry) { entry.ReadOnly = true }})
	clean, edited, opened := fleetSpec(t, "ovh", "clean"), fleetSpec(t, "ovh", "edited"), fleetSpec(t, "ovh", "z-opened")
	moved, blocked := fleetSpec(t, "ionos", "moved"), fleetSpec(t, "ibm-classic", "blocked")
	live := opened
	live.AllowList = nil
	w.Seed(clean, edited, live, moved, blocked, fleetSpec(t, "ovh", "stray"))
	edited.Pools[0].Size = new(2)
	w.Sim.Inject(simtest.Fault{Kind: simtest.VendorUpgrade, Cluster: "moved"})
	w.Sim.WaitSettled("moved")
	w.Sim.SetWorkloads("blocked", simtest.Workloads{Pods: []simtest.BarePod{{Name: "by-hand"}}})
	writes := w.Sim.Totals().Writes

	specs := fleetFolder(t, clean, edited, opened, moved, blocked, fleetSpec(t, "ovh", "never-made"))
	out, code := w.slipway("audit", "--specs", specs, "--ignore", "patch-due", "-o", "json")
	require.Equal(t, 2, code)
	var result api.AuditResult
	require.NoError(t, json.Unmarshal([]byte(out), &result))
	var found []string
	for _, f := range result.Findings {
		found = append(found, string(f.Kind)+" "+f.Name)
	}
	require.Equal(t, []string{
		"open-api-server z-opened", "missing never-made", "drift edited", "uncovered stray",
		"lagging-workers moved", "upgrade-blocked blocked", "vendor-upgrade moved",
	}, found)
	require.Equal(t, 6, result.Clusters)

	out, code = w.slipway("audit", "--specs", specs, "--name", "clean")
	require.Equal(t, "No findings in 1 cluster.\n", out)
	require.Zero(t, code)

	w.Sim.Inject(simtest.Fault{Kind: simtest.BadCredentials, Cloud: "ionos"})
	out, code = w.slipway("audit", "--name", "clean")
	require.Regexp(t, `unreadable +ionos-sim`, out, "an account that can't be read is never a clean one")
	require.Equal(t, 2, code)
	require.Equal(t, writes, w.Sim.Totals().Writes)
}

func TestFleetAuditInstallsAndUpdatesItsSchedule(t *testing.T) {
	t.Parallel()
	w := newFleetWorld(t, harness.Options{})
	w.Seed(fleetSpecs(t, "ovh", "c", 2)...)
	install := func(name, cron string) int {
		_, code := w.slipway("audit", "--name", name, "--schedule", cron, "--workflow-id", w.TaskQueue)
		return code
	}
	require.Equal(t, 1, install("c-1", "at dawn"))
	require.Zero(t, install("c-1", "0 6 1 1 *"))
	require.Zero(t, install("c-*", "CRON_TZ=Europe/Berlin 0 7 1 1 *"))

	schedule := w.Client.ScheduleClient().GetHandle(w.Context(), w.TaskQueue)
	var described *client.ScheduleDescription
	describe := func() {
		var err error
		described, err = schedule.Describe(w.Context())
		require.NoError(t, err)
	}
	harness.Wait(t, "the update", func() bool { describe(); return described.Schedule.Spec.TimeZoneName == "Europe/Berlin" })
	require.NoError(t, schedule.Trigger(w.Context(), client.ScheduleTriggerOptions{}))
	harness.Wait(t, "the scheduled audit", func() bool { describe(); return len(described.Info.RecentActions) > 0 })
	var result api.AuditResult
	require.NoError(t, w.Client.GetWorkflow(w.Context(), described.Info.RecentActions[0].StartWorkflowResult.WorkflowID, "").Get(w.Context(), &result))
	require.Equal(t, 2, result.Clusters)
	require.NoError(t, schedule.Delete(w.Context()))
}
