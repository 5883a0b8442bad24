package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

// exchange sends a request with headers given as name and value, and returns the status and the body.
func exchange(t *testing.T, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(answer)
}

func statusOf(t *testing.T, url string) int {
	t.Helper()
	status, _ := exchange(t, http.MethodGet, url, "")
	return status
}

func TestDevKeepsItsStateThroughKillAndStop(t *testing.T) {
	t.Parallel()
	// SQLite is given the path as a URL.
	data := filepath.Join(t.TempDir(), "odd ?#% name")
	dev := harness.StartDev(t, "--data", data)
	status, answer := exchange(t, http.MethodPost, dev.Sim+"/ionos/cloudapi/v6/k8s", `{"properties":{"name":"kept"}}`,
		"Authorization", "Bearer "+sim.IONOSToken, "Content-Type", "application/json")
	require.Equal(t, http.StatusAccepted, status, answer)
	_, err := dev.Client(t).ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{
		ID: "kept", TaskQueue: api.DefaultTaskQueue,
		TypedSearchAttributes: temporal.NewSearchAttributes(temporal.NewSearchAttributeKeyKeyword(api.AttributeCluster).ValueSet("kept")),
	}, api.ListClusters, map[string]string{"account": harness.IONOS})
	require.NoError(t, err)

	dev.Kill()
	dev.Start(t, "--no-worker=false", "--temporal-port=0", "--ui-port=0", "--sim-port=0")
	require.NoError(t, dev.Client(t).GetWorkflow(t.Context(), "kept", "").Get(t.Context(), nil), "the run from before the kill")

	dev.Stop(t)
	dev.Start(t)
	assert.Len(t, simtest.New(t, dev.Sim).Named("kept"), 1)
	runs := dev.Client(t)
	harness.Wait(t, "the run to be found by its attribute", func() bool {
		found, err := runs.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{
			Query: api.AttributeCluster + ` = "kept" AND ExecutionStatus = "Completed"`,
		})
		require.NoError(t, err)
		return found.GetCount() == 1
	})
	namespace, err := runs.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
	require.NoError(t, err)
	assert.Equal(t, 30*24*time.Hour, namespace.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
}

func TestDevRefusesWhatIsTaken(t *testing.T) {
	t.Parallel()
	first := harness.Shared(t)
	_, port, _ := strings.Cut(first.Temporal, ":")
	for flag, value := range map[string]string{"--data": first.Data, "--temporal-port": port, "--ui-port": port, "--sim-port": port} {
		second := harness.Launch(t, harness.Command(t, harness.DevProgram,
			"--data", t.TempDir(), "--temporal-port=0", "--ui-port=0", "--sim-port=0", flag, value))
		assert.Equal(t, 1, second.Wait(t))
		assert.Contains(t, second.Log(), "in use")
		assert.Contains(t, second.Log(), flag)
	}
}

func TestDevRefusesOtherSitesPages(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{NoWorker: true})
	run := env.Start(api.ListClusters)
	for name, c := range map[string]struct{ read, method, write string }{
		"simulator": {env.Sim.URL + "/_sim/clusters", http.MethodDelete, env.Sim.URL + "/_sim/faults"},
		"UI": {
			env.Dev.UI + "/api/v1/namespaces", http.MethodPost,
			env.Dev.UI + "/api/v1/namespaces/default/workflows/" + run.GetID() + "/terminate",
		},
	} {
		status, _ := exchange(t, http.MethodGet, c.read, "", "Host", "rebound.example")
		assert.Equal(t, http.StatusForbidden, status, name)
		status, _ = exchange(t, c.method, c.write, "{}", "Sec-Fetch-Site", "cross-site")
		assert.Equal(t, http.StatusForbidden, status, name)
		status, _ = exchange(t, c.method, c.write, "{}", "Origin", "https://other.example")
		assert.Equal(t, http.StatusForbidden, status, name)

		assert.Equal(t, http.StatusOK, statusOf(t, c.read), name)
		status, answer := exchange(t, c.method, c.write, "{}", "Sec-Fetch-Site", "same-origin")
		assert.Less(t, status, http.StatusMultipleChoices, "%s: %s", name, answer)
	}
}

func TestWorkerReportsItsHealthAndMetrics(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{NoWorker: true})
	worker := env.StartWorker("--listen", "127.0.0.1:0", "--log-format", "json")
	base := "http://" + worker.WaitLog(t, `"listen":"([^"]+)"`)[1]
	assert.Equal(t, http.StatusOK, statusOf(t, base+"/healthz"))
	assert.Equal(t, http.StatusOK, statusOf(t, base+"/readyz"))

	env.Sim.Inject(simtest.Fault{Kind: simtest.RateLimit, Cloud: "ionos", Count: 1})
	require.NoError(t, env.Run(api.ApplyCluster, map[string]any{"account": harness.IONOS, "name": "measured"}, nil))
	_, page := exchange(t, http.MethodGet, base+"/metrics", "")
	for _, want := range []string{
		`slipway_cloud_requests_total{account="ionos-sim",method="POST",status="202"} 1`,
		`slipway_cloud_throttled_total{account="ionos-sim"} 1`,
		`slipway_cloud_throttled_total{account="ovh-sim"} 0`,
		`slipway_operations_total{`,
		`slipway_held_runs 0`,
		`temporal_activity_execution_latency_seconds_bucket{`,
	} {
		assert.Contains(t, page, want)
	}

	worker.Stop(t)
	assert.NotContains(t, page+worker.Log(), sim.IONOSToken)
	for line := range strings.Lines(worker.Log()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func TestWorkerWaitsForTemporal(t *testing.T) {
	t.Parallel()
	dev := harness.StartDev(t)
	dev.Kill()
	worker := harness.Launch(t, dev.Command(t, harness.WorkerProgram,
		"--config", filepath.Join(dev.Data, "worker.yaml"), "--listen", "127.0.0.1:0"))
	base := "http://" + worker.WaitLog(t, `listen=(\S+)\n`)[1]
	worker.WaitLog(t, "waiting for Temporal.*"+dev.Temporal)
	assert.Equal(t, http.StatusOK, statusOf(t, base+"/healthz"))
	assert.Equal(t, http.StatusServiceUnavailable, statusOf(t, base+"/readyz"))

	dev.Start(t)
	worker.WaitLog(t, "worker started")
	assert.Equal(t, http.StatusOK, statusOf(t, base+"/readyz"))

	dev.Kill()
	assert.Equal(t, http.StatusServiceUnavailable, statusOf(t, base+"/readyz"))
}

func TestCheckNamesWhatIsWrongWithEachAccount(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{NoWorker: true})
	check := func() (int, string) {
		p := harness.Launch(t, harness.Command(t, harness.WorkerProgram, "check", "--config", env.ConfigFile))
		return p.Wait(t), p.Log()
	}
	code, report := check()
	assert.Zero(t, code)
	assert.Equal(t, 3, strings.Count(report, "clusters: 0"), report)

	credentials := filepath.Join(filepath.Dir(env.ConfigFile), "credentials")
	require.NoError(t, os.WriteFile(filepath.Join(credentials, "ionos-token"), []byte("revoked-token"), 0o600))
	require.NoError(t, os.Remove(filepath.Join(credentials, "ibm-api-key")))
	code, report = check()
	assert.Equal(t, 1, code)
	assert.Regexp(t, `FAILED ibm-sim .*credentials.apiKey: .*no such file`, report)
	assert.Regexp(t, `FAILED ionos-sim .*401.*check the credentials`, report)
	assert.Regexp(t, `ok +ovh-sim`, report)
	assert.NotContains(t, report, "revoked-token")
	assert.Empty(t, env.Sim.Writes())
}
