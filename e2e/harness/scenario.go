package harness

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
)

// Kind is a kind of cluster, named as its folder under examples.
type Kind string

// The kinds of cluster.
const (
	KindOVH     Kind = "ovh"
	KindIONOS   Kind = "ionos"
	KindVPC     Kind = "ibm-vpc"
	KindClassic Kind = "ibm-classic"
)

// Kinds lists them all.
var Kinds = []Kind{KindOVH, KindIONOS, KindVPC, KindClassic}

// ForKinds runs a subtest for each of the given kinds, or for all, side by side.
func ForKinds(t *testing.T, test func(*testing.T, Kind), kinds ...Kind) {
	t.Parallel()
	if kinds == nil {
		kinds = Kinds
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// Example is the path of one of the kind's example requests, such as "provision".
func (k Kind) Example(name string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", "examples", string(k), name+".json")
}

// Spec is the kind's example cluster with the given number of workers in each zone of its one pool.
func (k Kind) Spec(t testing.TB, size int) api.Spec {
	t.Helper()
	data, err := os.ReadFile(k.Example("provision"))
	require.NoError(t, err)
	var spec api.Spec
	require.NoError(t, api.Decode("", data, &spec))
	spec.Pools[0].Size = &size
	return spec
}

// Change runs a changing workflow that must succeed.
func (e *Env) Change(workflow string, request any) api.Result {
	e.t.Helper()
	return e.Result(e.Start(workflow, request))
}

// Provision creates a cluster and returns a target that picks it by id.
func (e *Env) Provision(spec api.Spec) api.Target {
	e.t.Helper()
	return api.Target{Account: spec.Account, ID: e.Change(api.ProvisionCluster, spec).Cluster.ID}
}

// Result waits for a run that must succeed. If it does not end, the failure says where it stands.
func (e *Env) Result(run client.WorkflowRun) (result api.Result) {
	e.t.Helper()
	ctx := e.Context()
	err := run.Get(ctx, &result)
	if ctx.Err() != nil {
		progress, _ := json.MarshalIndent(e.Progress(run), "", " ")
		e.t.Fatalf("the run did not end: %s", progress)
	}
	require.NoError(e.t, err)
	return result
}

// Failure waits for a run that must fail with the given type, and returns its message.
func (e *Env) Failure(run client.WorkflowRun, kind api.ErrorType) string {
	e.t.Helper()
	err := run.Get(e.Context(), nil)
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	require.True(e.t, ok, "want %s, got %v", kind, err)
	require.Equal(e.t, string(kind), failure.Type(), failure.Message())
	return failure.Message()
}

// WaitProgress polls a run until its progress passes the test. A run that ends before then fails the test.
func (e *Env) WaitProgress(run client.WorkflowRun, what string, test func(api.Progress) bool) (progress api.Progress) {
	e.t.Helper()
	Wait(e.t, what, func() bool {
		progress = e.Progress(run)
		passed := test(progress)
		require.True(e.t, passed || progress.State != api.StateDone, "the run ended while waiting for %s: %s", what, progress.Reason)
		return passed
	})
	return progress
}

// WaitState waits until a run is in the given state.
func (e *Env) WaitState(run client.WorkflowRun, state api.State) api.Progress {
	e.t.Helper()
	return e.WaitProgress(run, "the state "+string(state), func(p api.Progress) bool { return p.State == state })
}

// Signal sends a run a signal. The argument may be nil.
func (e *Env) Signal(run client.WorkflowRun, name string, argument any) {
	e.t.Helper()
	require.NoError(e.t, e.Client.SignalWorkflow(e.Context(), run.GetID(), "", name, argument))
}

// Cancel cancels a run, waits for its end and returns its last words.
func (e *Env) Cancel(run client.WorkflowRun) (words string) {
	e.t.Helper()
	require.NoError(e.t, e.Client.CancelWorkflow(e.Context(), run.GetID(), ""))
	err := run.Get(e.Context(), nil)
	cancelled, ok := errors.AsType[*temporal.CanceledError](err)
	require.True(e.t, ok, "want a cancelled run, got %v", err)
	require.NoError(e.t, cancelled.Details(&words))
	return words
}

// Terminate ends a run without letting it clean up.
func (e *Env) Terminate(run client.WorkflowRun) {
	e.t.Helper()
	require.NoError(e.t, e.Client.TerminateWorkflow(e.Context(), run.GetID(), "", "test"))
}
