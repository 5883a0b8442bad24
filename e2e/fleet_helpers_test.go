package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
)

// fleetWorld is a test's world with helpers for rollouts.
type fleetWorld struct {
	*harness.Env
	t *testing.T
}

func newFleetWorld(t *testing.T, o harness.Options) fleetWorld {
	t.Helper()
	return fleetWorld{harness.New(t, o), t}
}

// fleetSpec is an example's cluster on 1.34 with one worker in each zone.
func fleetSpec(t *testing.T, example, name string) (spec api.Spec) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "examples", example, "provision.json"))
	require.NoError(t, err)
	require.NoError(t, api.Decode("", data, &spec))
	spec.Name, spec.Version, spec.Pools[0].Size = name, "1.34", new(1)
	return spec
}

func fleetSpecs(t *testing.T, example, prefix string, n int) (specs []api.Spec) {
	t.Helper()
	for i := range n {
		specs = append(specs, fleetSpec(t, example, fmt.Sprintf("%s-%d", prefix, i+1)))
	}
	return specs
}

func (w fleetWorld) start(request string) client.WorkflowRun {
	w.t.Helper()
	return w.Start(api.RolloutFleet, json.RawMessage(request))
}

func (w fleetWorld) finish(run client.WorkflowRun) (result api.RolloutResult) {
	w.t.Helper()
	require.NoError(w.t, run.Get(w.Context(), &result))
	return result
}

func (w fleetWorld) signal(run client.WorkflowRun, name string, argument any) {
	w.t.Helper()
	require.NoError(w.t, w.Client.SignalWorkflow(w.Context(), run.GetID(), "", name, argument))
}

// await polls a rollout's progress until a condition holds.
func (w fleetWorld) await(run client.WorkflowRun, what string, holds func(api.Progress) bool) (p api.Progress) {
	w.t.Helper()
	harness.Wait(w.t, what, func() bool {
		p = w.Progress(run)
		met := holds(p)
		require.True(w.t, met || p.State != api.StateDone, "it ended before %s: %s\n%+v", what, p.Reason, p.Fleet.Clusters)
		return met
	})
	return p
}

func (w fleetWorld) awaitCount(run client.WorkflowRun, state api.ClusterState, n int) api.Progress {
	w.t.Helper()
	return w.await(run, fmt.Sprintf("%d clusters are %s", n, state), func(p api.Progress) bool { return p.Fleet.Counts[state] == n })
}

// slipway runs the command, and returns its stdout and exit code.
func (w fleetWorld) slipway(args ...string) (string, int) {
	w.t.Helper()
	cmd := w.Dev.Command(w.t, harness.StarterProgram, append(args, "--task-queue", w.TaskQueue)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(w.t, err)
	}
	w.t.Logf("slipway %v\n%s%s", args, &stderr, out)
	return string(out), cmd.ProcessState.ExitCode()
}

func fleetFolder(t *testing.T, specs ...api.Spec) string {
	t.Helper()
	dir := t.TempDir()
	for i, spec := range specs {
		data, err := json.Marshal(spec)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.json", i)), data, 0o600))
	}
	return dir
}

func fleetStates(result api.RolloutResult) map[string]api.ClusterState {
	states := map[string]api.ClusterState{}
	for _, c := range result.Clusters {
		states[c.Name] = c.State
	}
	return states
}

func requireFleetError(t *testing.T, err error, kind api.ErrorType, text string) {
	t.Helper()
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	require.True(t, ok, "%v", err)
	require.Equal(t, string(kind), failure.Type(), failure.Message())
	require.Contains(t, failure.Message(), text)
}
