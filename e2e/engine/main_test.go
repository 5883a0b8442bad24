// Package engine tests the single-cluster workflows on a real Temporal server against the simulated clouds.
package engine

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// world is a test's environment with one cluster in it.
type world struct {
	*harness.Env
	t    *testing.T
	spec api.Spec
	// target picks the cluster by id.
	target api.Target
}

// withCluster provisions a kind's example with the given number of workers in each zone.
func withCluster(t *testing.T, kind harness.Kind, size int, options harness.Options) *world {
	t.Helper()
	w := &world{Env: harness.New(t, options), t: t, spec: kind.Spec(t, size)}
	if options.NoWorker {
		defer w.ServeWorker()()
	}
	w.target = w.Provision(w.spec)
	return w
}

func (w *world) truth() simtest.Cluster { return w.Sim.Cluster(w.target.ID) }

func (w *world) byName() api.Target { return api.Target{Account: w.spec.Account, Name: w.spec.Name} }

func (w *world) upgrade(minors int) api.UpgradeRequest {
	return api.UpgradeRequest{Target: w.target, Version: api.UpgradeTarget(w.spec.Version.Plus(minors))}
}

func (w *world) goPrivate() api.EndpointsRequest {
	return api.EndpointsRequest{Target: w.target, Endpoints: api.Endpoints{Public: new(false), Private: new(true)}}
}

// startFrozen starts a run and returns once the cloud is stuck on its first write.
func (w *world) startFrozen(workflow string, request any) (run client.WorkflowRun, thaw func()) {
	w.t.Helper()
	freeze := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: w.target.ID})
	before := w.Sim.Totals().Effects
	run = w.Start(workflow, request)
	harness.Wait(w.t, "the first write", func() bool { return w.Sim.Totals().Effects > before })
	return run, func() { w.Sim.Clear(freeze) }
}

// freezeWorker makes the nth worker, in the order of a roll, stay down until thawed.
func (w *world) freezeWorker(n int) (worker string, thaw func()) {
	worker = w.truth().Nodes[n].ID
	freeze := w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: w.target.ID, Worker: worker})
	return worker, func() { w.Sim.Clear(freeze) }
}

func (w *world) waitReloads(n int) {
	w.t.Helper()
	harness.Wait(w.t, "a worker's reload", func() bool { return w.truth().WorkerReloads >= n })
}

func (w *world) requireEachReloaded(times int) {
	w.t.Helper()
	truth := w.truth()
	require.Equal(w.t, times*truth.Workers, truth.WorkerReloads, truth.ReloadsByWorker)
	for worker, count := range truth.ReloadsByWorker {
		require.LessOrEqual(w.t, count, times, worker)
	}
	require.Empty(w.t, truth.Undrained)
	require.Empty(w.t, truth.Stranded)
	require.Empty(w.t, w.cordoned())
}

func (w *world) requireOn(version api.Version) {
	w.t.Helper()
	truth := w.truth()
	require.True(w.t, truth.Settled)
	require.Equal(w.t, string(version), truth.Version)
	for _, node := range truth.Nodes {
		require.Equal(w.t, string(version), node.Version, node.ID)
		require.True(w.t, node.Ready, node.ID)
	}
}

func (w *world) cordoned() (names []string) {
	for _, node := range w.truth().Nodes {
		if node.Unschedulable {
			names = append(names, node.Name)
		}
	}
	return names
}

// withoutWrites fails the test if the cloud gets a write while do runs.
func (w *world) withoutWrites(do func()) {
	w.t.Helper()
	before := w.Sim.Totals().Writes
	do()
	require.Equal(w.t, before, w.Sim.Totals().Writes, "the cloud received a write")
}

func titles(steps []api.Step) (titles []string) {
	for _, step := range steps {
		titles = append(titles, step.Title)
	}
	return titles
}
