package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

func TestClientImportsNoCloudLibraryOrServer(t *testing.T) {
	t.Parallel()
	imports := strings.Fields(harness.Stdout(t, buildTool(t, ".", "go", "list", "-deps", "example.com/slipway/client")))
	require.Contains(t, imports, "example.com/slipway/api")
	for _, path := range imports {
		assert.NotRegexp(t, `^(github\.com/(ovh|ionos-cloud|IBM|temporalio/ui-server)|k8s\.io|go\.temporal\.io/server)/`, path)
		assert.NotRegexp(t, `^example\.com/slipway/(internal|activities|workflows)`, path)
	}
}

// requireOneClusterTwice runs an example twice against a new slipway-dev. Both runs must name the one cluster.
func requireOneClusterTwice(t *testing.T, dir, cluster, program string, args ...string) []string {
	t.Helper()
	dev := harness.StartDev(t, "--no-worker=false", "--speed=3600")
	reach := []string{"TEMPORAL_ADDRESS=" + dev.Temporal}
	for range 2 {
		said := harness.Stdout(t, outside(t, dir, reach, program, args...))
		truth := simtest.New(t, dev.Sim).Cluster(cluster)
		require.True(t, truth.Settled)
		require.Contains(t, said, cluster+" is ready as "+truth.ID)
	}
	return reach
}

func TestSeparateGoModuleProvisionsThroughClient(t *testing.T) {
	t.Parallel()
	testenv.Need(t, testenv.Long)
	dir := t.TempDir()
	for _, command := range [][]string{
		{"cp", inCheckout(t, "examples/go/main.go"), inCheckout(t, "go.sum"), "."},
		{"go", "mod", "init", "example.com/orders"},
		{"go", "mod", "edit", "-require=example.com/slipway@v0.0.0", "-replace=example.com/slipway=" + inCheckout(t, ".")},
		{"go", "build", "-mod=mod", "-ldflags=-s -w", "-o", "orders"},
	} {
		harness.Stdout(t, buildTool(t, dir, command[0], command[1:]...))
	}
	requireOneClusterTwice(t, dir, "from-go", "./orders")
}

func TestTypeScriptExampleProvisions(t *testing.T) {
	t.Parallel()
	npm, dir := testenv.Need(t, testenv.NPM), t.TempDir()
	harness.Stdout(t, buildTool(t, dir, "cp", inCheckout(t, "examples/typescript/package.json"), inCheckout(t, "examples/typescript/provision.ts"), "."))
	harness.Stdout(t, buildTool(t, dir, npm, "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"))
	// npm would otherwise ask its registry for a newer npm.
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".npmrc"), []byte("update-notifier=false\n"), 0o600))

	request := inCheckout(t, "examples/ovh/provision.json")
	reach := requireOneClusterTwice(t, dir, "demo-ovh", npm, "start", "--", request, "order-1")
	said, err := outside(t, dir, reach, npm, "start", "--", request, "order-2").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(said), string(api.AlreadyExists)+": ")
}
