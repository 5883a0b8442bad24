package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

// docsPreamble stands in for the commands that would build, or run a server for ever, since the page has both already.
const docsPreamble = `
set -eu -o pipefail
make() { command make --dry-run -C "$CHECKOUT" "$@" >/dev/null; }
slipway-dev() { command slipway-dev "$@" --help >/dev/null; }
# plan exits 2 when it finds changes.
slipway() { command slipway "$@" || { local status=$?; [ "$1 $status" = "plan 2" ] || return $status; }; }
bin/slipway() { slipway "$@"; }
bin/slipway-dev() { slipway-dev "$@"; }
set -v
`

var (
	shellBlock  = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```$")
	defaultPort = regexp.MustCompile(`(?:localhost|127\.0\.0\.1):(7233|8233|8234)\b`)
)

func TestEveryWorkflowHasItsTemporalForm(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(inCheckout(t, "docs/calling.md"))
	require.NoError(t, err)
	for _, w := range api.Workflows {
		assert.True(t, strings.Contains(string(page), "--type "+w.Name+" "), w.Name)
	}
}

// The sh blocks of a page run in order in one shell, against a slipway-dev of their own. docs/dev.md has the rules.
func TestDocsCommandsRun(t *testing.T) {
	t.Parallel()
	testenv.Need(t, testenv.Long)
	cli, root := testenv.Need(t, testenv.TemporalCLI), inCheckout(t, ".")
	guides, err := filepath.Glob(filepath.Join(root, "docs/guides/*.md"))
	require.NoError(t, err)
	for _, page := range append(guides, filepath.Join(root, "README.md"), filepath.Join(root, "docs/calling.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			var script string
			for _, block := range shellBlock.FindAllSubmatch(text, -1) {
				script += string(block[1])
			}
			if script == "" {
				t.Skip("the page has no sh block")
			}

			dir := t.TempDir()
			bin := filepath.Join(dir, "bin")
			harness.Stdout(t, outside(t, dir, nil, "cp", "-R", filepath.Join(root, "examples"), filepath.Join(root, "docs"), "."))
			require.NoError(t, os.Mkdir(bin, 0o700))
			require.NoError(t, os.Symlink(cli, filepath.Join(bin, "temporal")))
			for _, name := range []string{harness.StarterProgram, harness.WorkerProgram, harness.DevProgram} {
				require.NoError(t, os.Symlink(harness.Program(t, name), filepath.Join(bin, name)))
			}
			dev := harness.StartDev(t, "--no-worker=false", "--speed=3600", "--data", filepath.Join(dir, ".dev"))
			addresses := map[string]string{"7233": dev.Temporal, "8233": dev.UI, "8234": dev.Sim}
			script = defaultPort.ReplaceAllStringFunc(script, func(address string) string {
				return strings.TrimPrefix(addresses[address[len(address)-4:]], "http://")
			})

			cmd := outside(t, dir, []string{
				"PATH=" + bin + ":" + os.Getenv("PATH"), "CHECKOUT=" + root, "TEMPORAL_ADDRESS=" + dev.Temporal, "SLIPWAY_UI_URL=" + dev.UI,
			}, "bash", "-c", docsPreamble+script)
			// What a page leaves in the background ends with its process group.
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			shell := harness.Launch(t, cmd)
			t.Cleanup(func() { _ = syscall.Kill(-shell.PID(), syscall.SIGKILL) })
			require.Zero(t, shell.Wait(t), "the exit code of the last command in the log below")
		})
	}
}
