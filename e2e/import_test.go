package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
)

// importSpecs runs slipway import, and returns the text of each file that it wrote by name.
func importSpecs(t *testing.T, e *harness.Env, args ...string) map[string]string {
	t.Helper()
	dir := t.TempDir()
	out, err := e.Dev.Command(t, harness.StarterProgram, append([]string{"import", "--task-queue", e.TaskQueue, "--out", dir}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	specs := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		specs[entry.Name()] = string(text)
	}
	return specs
}

// requireEmptyPlans plans with prune, so that a pool that a spec lacks shows too.
func requireEmptyPlans(t *testing.T, e *harness.Env, specs map[string]string) {
	t.Helper()
	for name, text := range specs {
		request := api.ApplyRequest{Options: api.Options{DryRun: true}, Prune: strings.Contains(text, "\npools:")}
		require.NoError(t, api.Decode(name, []byte(text), &request))
		var result api.Result
		require.NoError(t, e.Run(api.ApplyCluster, request, &result), text)
		require.Empty(t, result.Steps, text)
		require.False(t, result.Changed, text)
	}
}

func TestImportedSpecsPlanAsNoChange(t *testing.T) {
	t.Parallel()
	e := harness.New(t, harness.Options{Speed: 20_000})
	fixture, err := os.ReadFile("../internal/tfimport/testdata/three-clouds.tfstate")
	require.NoError(t, err)
	state := string(fixture)
	fromState := func() map[string]string {
		file := filepath.Join(t.TempDir(), "terraform.tfstate")
		require.NoError(t, os.WriteFile(file, []byte(state), 0o600))
		return importSpecs(t, e, "-f", file, "--account", "ovh="+harness.OVH, "--account", "ionos="+harness.IONOS, "--account", "ibm="+harness.IBM)
	}

	// The clusters are made from the fixture, which then gets their real ids.
	runs := map[string]client.WorkflowRun{}
	for name, text := range fromState() {
		var spec api.Spec
		require.NoError(t, api.Decode(name, []byte(text), &spec))
		id := spec.ID
		spec.ID = ""
		runs[id] = e.Start(api.ProvisionCluster, api.ProvisionRequest{Spec: spec, Options: api.Options{OnTrouble: api.OnTroubleFail}})
	}
	require.Len(t, runs, 4)
	for id, run := range runs {
		var result api.Result
		require.NoError(t, run.Get(e.Context(), &result), id)
		state = strings.ReplaceAll(state, id, result.Cluster.ID)
	}
	requireEmptyPlans(t, e, fromState())

	// Workers that lag behind their control plane are no reason for a first plan to change anything.
	lagging := api.UpgradeRequest{Target: api.Target{Account: harness.IONOS, Name: "berlin"}, Version: api.NextMinor, ControlPlaneOnly: true}
	require.NoError(t, e.Run(api.UpgradeCluster, lagging, nil))
	for account, clusters := range map[string]int{harness.OVH: 1, harness.IONOS: 1, harness.IBM: 2} {
		specs := importSpecs(t, e, "--account", account)
		require.Len(t, specs, clusters)
		requireEmptyPlans(t, e, specs)
	}
}
