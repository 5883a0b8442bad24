// Package conformance holds every kind of cluster to the same rules for specs, plans, applies and reads, on a real
// Temporal server against the simulated clouds.
package conformance

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

var profiles = []string{"kind", "harsh"}

// world is a test's environment and the cluster that its last apply left.
type world struct {
	*harness.Env
	t    *testing.T
	kind harness.Kind
	// target picks the cluster by id, once there is one.
	target api.Target
}

// newWorld has a short grace, since every change that is too quick to be seen at work waits it out.
func newWorld(t *testing.T, kind harness.Kind, o harness.Options) *world {
	t.Helper()
	edit := o.Account
	o.Speed = cmp.Or(o.Speed, 20*harness.DefaultSpeed)
	o.Account = func(name string, entry *account.Entry) {
		entry.Grace = new(api.Duration(200 * time.Millisecond))
		entry.PollInterval = new(api.Duration(100 * time.Millisecond))
		if edit != nil {
			edit(name, entry)
		}
	}
	return &world{Env: harness.New(t, o), t: t, kind: kind, target: api.Target{Account: kind.Spec(t, 1).Account}}
}

// withCluster creates the kind's example, with one worker in each zone of its pool "general".
func withCluster(t *testing.T, kind harness.Kind, o harness.Options) *world {
	t.Helper()
	w := newWorld(t, kind, o)
	w.apply(api.ApplyRequest{Spec: kind.Spec(t, 1)})
	return w
}

// request reads the YAML of a request for the world's cluster.
func (w *world) request(format string, args ...any) (r api.ApplyRequest) {
	w.t.Helper()
	text := "account: " + w.target.Account + "\n"
	if w.target.ID != "" {
		text += fmt.Sprintf("id: %q\n", w.target.ID)
	}
	require.NoError(w.t, api.Decode("", []byte(text+fmt.Sprintf(format, args...)), &r))
	return r
}

// impatient makes trouble end a run, but leaves a drain time for a loaded machine.
func impatient(r api.ApplyRequest) api.ApplyRequest {
	r.OnTrouble, r.Rollout.DrainTimeout = api.OnTroubleFail, api.Duration(time.Minute)
	return r
}

func (w *world) apply(r api.ApplyRequest) api.Result {
	w.t.Helper()
	result := w.Change(api.ApplyCluster, impatient(r))
	w.target.ID = result.Cluster.ID
	return result
}

func (w *world) plan(r api.ApplyRequest) (result api.Result) {
	w.t.Helper()
	r.DryRun = true
	w.withoutWrites(func() { result = w.Change(api.ApplyCluster, r) })
	return result
}

// unchanged applies a request for real, and requires that it needs no write.
func (w *world) unchanged(r api.ApplyRequest) (result api.Result) {
	w.t.Helper()
	w.withoutWrites(func() {
		result = w.apply(r)
		require.False(w.t, result.Changed, "%+v", result.Steps)
	})
	return result
}

// refused returns the message of a request that must fail before any write.
func (w *world) refused(workflow string, request any, kind api.ErrorType) (message string) {
	w.t.Helper()
	w.withoutWrites(func() { message = w.Failure(w.Start(workflow, request), kind) })
	return message
}

func (w *world) withoutWrites(do func()) {
	w.t.Helper()
	before := w.Sim.Totals().Writes
	do()
	require.Equal(w.t, before, w.Sim.Totals().Writes, "the cloud received a write")
}

// writesOf lists the writes that the cloud gets while do runs, as "METHOD route".
func (w *world) writesOf(do func()) (writes []string) {
	before := w.Sim.Totals().Requests
	do()
	for _, r := range w.Sim.Log(before).Entries {
		if r.Write {
			writes = append(writes, r.Method+" "+r.Route)
		}
	}
	return writes
}

func (w *world) describe() (d api.Description) {
	w.t.Helper()
	require.NoError(w.t, w.Run(api.DescribeCluster, w.target, &d))
	return d
}

func (w *world) truth() simtest.Cluster { return w.Sim.Cluster(w.target.ID) }

// workers counts a pool's workers as the simulator has them.
func (w *world) workers(pool string) (n int) {
	for _, node := range w.truth().Nodes {
		if node.Pool == pool {
			n++
		}
	}
	return n
}

// requireOrder requires that each part is found in a later item than the part before it.
func requireOrder(t *testing.T, items []string, parts ...string) {
	t.Helper()
	rest := items
	for _, part := range parts {
		i := slices.IndexFunc(rest, func(item string) bool { return strings.Contains(item, part) })
		require.GreaterOrEqual(t, i, 0, "want %q in this order among %q", parts, items)
		rest = rest[i+1:]
	}
}

func titles(result api.Result) (titles []string) {
	for _, step := range result.Steps {
		titles = append(titles, step.Title)
	}
	return titles
}

func warnings(result api.Result) string { return strings.Join(result.Warnings, "\n") }

func uuid(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }
