package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestNextRunFinishesAnEndpointChangeThatEndedHalfWay(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		for name, end := range map[string]func(*world, client.WorkflowRun){
			"cancel":    func(w *world, run client.WorkflowRun) { require.Contains(w.t, w.Cancel(run), "still rebuilding") },
			"terminate": (*world).Terminate,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				size, passes := 3, 2
				if kind == harness.KindVPC {
					size, passes = 1, 1
				}
				w := withCluster(t, kind, size, harness.Options{Profile: "harsh"})
				_, thaw := w.freezeWorker(1)
				run := w.Start(api.SetEndpoints, w.goPrivate())
				w.waitReloads(2)
				end(w, run)
				thaw()

				var described api.Description
				require.NoError(t, w.Run(api.DescribeCluster, w.target, &described))
				require.Contains(t, described.Warnings[0], "unfinished")
				require.Empty(t, described.Spec.IBM.Tags)

				w.Change(api.SetEndpoints, api.EndpointsRequest{Target: w.target, Endpoints: api.Endpoints{Public: new(false)}})
				require.False(t, w.truth().Public)
				require.Equal(t, 2, w.truth().MinReadyWorkers)
				w.requireEachReloaded(passes)
			})
		}
	}, harness.KindClassic, harness.KindVPC)
}

func TestPublicIsDisabledOnlyOnEvidenceOfAPass(t *testing.T) {
	t.Parallel()
	on, off := api.Endpoints{Private: new(true)}, api.Endpoints{Public: new(false)}
	for name, c := range map[string]struct {
		first   api.EndpointsRequest
		reloads int
	}{
		"after a whole first stage":                           {first: api.EndpointsRequest{Endpoints: on}, reloads: 2},
		"after a toggle alone":                                {first: api.EndpointsRequest{Endpoints: on, ReloadWorkers: new(false)}, reloads: 2},
		"after a pass without refresh, which teaches nothing": {first: api.EndpointsRequest{Endpoints: on, RefreshAPIServers: new(false)}, reloads: 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withCluster(t, harness.KindClassic, 2, harness.Options{})
			c.first.Target = w.target
			w.Change(api.SetEndpoints, c.first)
			w.Change(api.SetEndpoints, api.EndpointsRequest{Target: w.target, Endpoints: off})
			w.requireEachReloaded(c.reloads)
		})
	}
}

func TestPublicStaysOnWhileThePrivateEndpointIsSilent(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	silent := w.Sim.Inject(simtest.Fault{Kind: simtest.Unreachable, Cluster: w.target.ID, Endpoint: simtest.Private})
	run := w.Start(api.SetEndpoints, w.goPrivate())
	require.Contains(t, w.WaitState(run, api.StateHeld).Reason, "private endpoint does not answer")
	require.True(t, w.truth().Public)
	w.Sim.Clear(silent)
	w.Result(run)
	w.requireEachReloaded(2)
}

func TestSkippedWorkerIsNotStranded(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	node := w.truth().Nodes[0]
	w.guard(node.Name, 0)
	request := w.goPrivate()
	request.Waive, request.Rollout.DrainTimeout = []api.CheckName{api.CheckDisruptionBudgets}, api.Duration(time.Millisecond)
	run := w.Start(api.SetEndpoints, request)
	w.WaitProgress(run, "the blocked drain", func(p api.Progress) bool { return strings.Contains(p.Reason, "default/db") })
	w.Signal(run, api.SignalSkip, node.Name)

	held := w.WaitProgress(run, "the hold before the toggle", func(p api.Progress) bool { return strings.Contains(p.Reason, "public endpoint stays on") })
	require.Contains(t, held.Reason, node.ID)
	require.True(t, w.truth().Public)
	w.guard(node.Name, 1)
	w.Signal(run, api.SignalResume, nil)
	w.Result(run)
	w.requireEachReloaded(2)
}
