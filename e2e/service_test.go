package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/renameio/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

// provisionUntilItWaits starts a run whose cluster stays unfinished until the simulator's faults are cleared.
func provisionUntilItWaits(t *testing.T, env *harness.Env, kind string) client.WorkflowRun {
	t.Helper()
	env.Sim.Inject(simtest.Fault{Kind: simtest.Freeze})
	run := env.Start(api.ProvisionCluster, shippedRequest(t, kind))
	harness.Wait(t, "the run to wait for the cloud", func() bool {
		wait := pendingWaitOf(t, env, run)
		return wait.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED && len(env.Sim.Clusters()) == 1
	})
	return run
}

func pendingWaitOf(t *testing.T, env *harness.Env, run client.WorkflowRun) *workflow.PendingActivityInfo {
	t.Helper()
	described, err := env.Client.DescribeWorkflowExecution(t.Context(), run.GetID(), "")
	require.NoError(t, err)
	for _, pending := range described.GetPendingActivities() {
		if strings.HasPrefix(pending.GetActivityType().GetName(), "Wait") {
			return pending
		}
	}
	return nil
}

func TestStoppedWorkerHandsItsWaitOver(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{NoWorker: true})
	first := env.StartWorker()
	run := provisionUntilItWaits(t, env, "ionos")

	first.Stop(t)
	wait := pendingWaitOf(t, env, run)
	assert.Equal(t, enums.PENDING_ACTIVITY_STATE_SCHEDULED, wait.GetState(), "the wait is free for another worker")
	assert.NotNil(t, wait.GetLastFailure().GetApplicationFailureInfo(), "the worker gave it back, and it did not time out: %v", wait.GetLastFailure())

	env.Sim.Clear()
	env.ServeWorker()
	require.NoError(t, run.Get(env.Context(), nil))
	assert.Len(t, env.Sim.AllClusters(), 1)
}

func TestRunFollowsItsCredentialFileThroughARotation(t *testing.T) {
	t.Parallel()
	for kind, secret := range map[string]string{"ovh": "ovh-consumer-key", "ionos": "ionos-token", "ibm-vpc": "ibm-api-key"} {
		t.Run(kind, func(t *testing.T) {
			parallelKind(t, kind)
			env := harness.New(t, harness.Options{})
			file := filepath.Join(filepath.Dir(env.ConfigFile), "credentials", secret)
			valid, err := os.ReadFile(file)
			require.NoError(t, err)
			run := provisionUntilItWaits(t, env, kind)

			require.NoError(t, renameio.WriteFile(file, []byte("revoked-secret"), 0o600))
			var progress api.Progress
			harness.Wait(t, "the run to be held", func() bool {
				progress = env.Progress(run)
				return len(progress.Holds) > 0 && progress.Holds[0].Type == api.Unauthorized
			})

			require.NoError(t, renameio.WriteFile(file, valid, 0o600))
			env.Sim.Clear()
			require.NoError(t, run.Get(env.Context(), nil))
			assert.Len(t, env.Sim.AllClusters(), 1)
			assert.NotContains(t, progress.Reason+progress.Holds[0].Reason+env.WorkerLog(), "revoked-secret")
		})
	}
}

func TestAlertsUseWhatTheWorkerMeasures(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{NoWorker: true})
	metrics := "http://" + env.StartWorker("--listen", "127.0.0.1:0").WaitLog(t, `listen=(\S+)\n`)[1] + "/metrics"
	page := ""
	await := func(series string) {
		harness.Wait(t, series, func() bool {
			_, page = exchange(t, http.MethodGet, metrics, "")
			return regexp.MustCompile(`(?m)^` + series).MatchString(page)
		})
	}
	provisionUntilItWaits(t, env, "ionos")
	env.Sim.Inject(simtest.Fault{Kind: simtest.BadCredentials})
	require.Error(t, env.Run(api.ListClusters, api.ListRequest{Account: harness.OVH}, nil))
	await(`slipway_held_runs 1$`)
	await(`slipway_operations_total\{.*outcome="Unauthorized".*\} 1$`)
	await(`slipway_cloud_requests_total\{.*status="401"`)

	text, err := os.ReadFile(inCheckout(t, "deploy/alerts.yml"))
	require.NoError(t, err)
	var alerts struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &alerts))
	selector, label := regexp.MustCompile(`\b((?:slipway|temporal)_\w+)(\{.*?\})?`), regexp.MustCompile(`(\w+)[=!]|by \((\w+)\)`)
	checked := 0
	for _, rule := range alerts.Groups[0].Rules {
		for _, series := range selector.FindAllStringSubmatch(rule.Expr, -1) {
			checked++
			sample := regexp.MustCompile(`(?m)^` + series[1] + `[{ ].*`).FindString(page)
			assert.NotEmpty(t, sample, "%s uses %s", rule.Alert, series[1])
			for _, name := range label.FindAllStringSubmatch(rule.Expr, -1) {
				assert.Contains(t, sample, name[1]+name[2]+`="`, rule.Alert)
			}
		}
	}
	assert.NotZero(t, checked)
}
