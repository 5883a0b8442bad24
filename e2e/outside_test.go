package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

// inCheckout gives the absolute path of a file of the repository.
func inCheckout(t *testing.T, path string) string {
	t.Helper()
	absolute, err := filepath.Abs(filepath.Join("..", path))
	require.NoError(t, err)
	return absolute
}

// outside prepares a program to run in dir, with none of the developer's credentials or Temporal settings.
func outside(t *testing.T, dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := buildTool(t, dir, program, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
	return cmd
}

// buildTool prepares go, make, git or npm, which need the developer's environment for their caches and registries.
func buildTool(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	return cmd
}

// patiently bounds a wait that has no [harness.Env].
func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	t.Cleanup(cancel)
	return ctx
}

// shippedRequest reads the provision request of a folder under examples/.
func shippedRequest(t *testing.T, kind string) (request api.ProvisionRequest) {
	t.Helper()
	data, err := os.ReadFile(inCheckout(t, "examples/"+kind+"/provision.json"))
	require.NoError(t, err)
	require.NoError(t, api.Decode(kind, data, &request))
	return request
}

// oneKindPerCloud names the examples that cover the three clouds.
var oneKindPerCloud = []string{"ovh", "ionos", "ibm-vpc"}

// parallelKind starts the subtest for one kind of cluster. All but the first kind are long tests.
func parallelKind(t *testing.T, kind string) {
	t.Helper()
	t.Parallel()
	if kind != oneKindPerCloud[0] {
		testenv.Need(t, testenv.Long)
	}
}

func writeJSONFile(t *testing.T, file string, value any) {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, data, 0o600))
}
