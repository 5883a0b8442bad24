package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

// This builds the last commit, and so does not see changes that are not committed.
func TestInstalledProgramsRunOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	testenv.Need(t, testenv.Long)
	const version = "v0.0.0-test"
	dir := t.TempDir()
	clone := filepath.Join(dir, "clone")
	harness.Stdout(t, buildTool(t, dir, "git", "clone", "--quiet", "file://"+inCheckout(t, "."), clone))
	// With the setting of cgo that the other builds have, the Temporal server is not compiled a second time.
	cgo := strings.TrimSpace(harness.Stdout(t, buildTool(t, dir, "go", "env", "CGO_ENABLED")))
	harness.Stdout(t, buildTool(t, clone, "make", "install", "dist", "VERSION="+version, "PREFIX="+filepath.Join(dir, "prefix"),
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST_CGO="+cgo))

	name := fmt.Sprintf("slipway_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	archive := filepath.Join(clone, "dist", name+".tar.gz")
	packed, err := os.ReadFile(archive)
	require.NoError(t, err)
	sums, err := os.ReadFile(filepath.Join(clone, "dist", "SHA256SUMS"))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(packed), name), string(sums))
	harness.Stdout(t, buildTool(t, dir, "tar", "-xzf", archive))
	assert.FileExists(t, filepath.Join(dir, name, "CHANGELOG.md"))
	require.NoError(t, os.Rename(filepath.Join(clone, "examples"), filepath.Join(dir, "examples")))
	require.NoError(t, os.RemoveAll(clone))

	for origin, place := range map[string]struct{ programs, examples string }{
		"clone":   {"prefix/bin", "examples"},
		"archive": {name, name + "/examples"},
	} {
		t.Run(origin, func(t *testing.T) {
			home := t.TempDir()
			program := func(name string) string { return filepath.Join(dir, place.programs, name) }
			for _, name := range []string{harness.StarterProgram, harness.WorkerProgram, harness.DevProgram} {
				assert.Contains(t, harness.Stdout(t, outside(t, home, nil, program(name), "--version")), version)
				assert.Contains(t, harness.Stdout(t, outside(t, home, nil, program(name), "completion", "bash")), name)
			}

			dev := harness.Launch(t, outside(t, home, nil, program(harness.DevProgram),
				"--no-worker", "--speed=3600", "--temporal-port=0", "--ui-port=0", "--sim-port=0"))
			ready := dev.WaitLog(t, `(?m)^ready temporal=(\S+) ui=(\S+) sim=(\S+)\n`)
			reach, clouds := []string{"TEMPORAL_ADDRESS=" + ready[1]}, simtest.New(t, ready[3])
			assert.Equal(t, 200, statusOf(t, ready[2]), "the UI")
			harness.Launch(t, outside(t, home, reach, program(harness.WorkerProgram), "--config=.dev/worker.yaml")).WaitLog(t, "worker started")

			run := func(verb string) {
				file := filepath.Join(dir, place.examples, "ovh", verb+".json")
				require.Zero(t, harness.Launch(t, outside(t, home, reach, program(harness.StarterProgram), verb, "-f", file)).Wait(t), verb)
			}
			run("provision")
			run("upgrade")
			assert.Equal(t, 2, clouds.Cluster("demo-ovh").Upgrades)
			run("delete")
			assert.Empty(t, clouds.Clusters())
		})
	}
}
