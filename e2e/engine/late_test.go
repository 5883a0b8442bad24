package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

// These tests change the world between a decision and its write.

// busyFor makes the cloud answer "busy" to the writes on a path, so that a run stands just before one.
func (w *world) busyFor(path string) (waitForAttempt, clear func()) {
	busy := w.Sim.Inject(simtest.Fault{Kind: simtest.Busy, Writes: true, Path: path, Count: simtest.Forever})
	return func() { w.Sim.WaitHit(busy) }, func() { w.Sim.Clear(busy) }
}

func TestBudgetIsCheckedAgainAfterALongDrain(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 3, harness.Options{})
	nodes := w.truth().Nodes
	w.guard(nodes[0].Name, 0)
	run := w.Start(api.ReloadWorkers, w.reloadPastChecks())
	w.WaitProgress(run, "the blocked drain", func(p api.Progress) bool { return strings.Contains(p.Reason, "default/db") })
	w.Sim.Inject(simtest.Fault{Kind: simtest.Unhealthy, Cluster: w.target.ID, Worker: nodes[2].ID})
	w.guard(nodes[0].Name, 1)
	w.Result(run)
	w.requireEachReloaded(1)
	require.Equal(t, 2, w.truth().MinReadyWorkers)
}

func TestNodeThatWasUncordonedMeanwhileIsDrainedAgain(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	node := w.truth().Nodes[0].Name
	attempted, clear := w.busyFor("/workers/")
	run := w.Start(api.ReloadWorkers, api.ReloadRequest{Target: w.target})
	attempted()
	w.Sim.SetWorkloads(w.target.ID, simtest.Workloads{Uncordon: []string{node}, Deployments: []simtest.Deployment{{Name: "late", Nodes: []string{node}}}})
	harness.Wait(t, "the second cordon", func() bool { return len(w.cordoned()) > 0 })
	clear()
	w.Result(run)
	w.requireEachReloaded(1)
}

func TestStatusDateThatACordonMovedIsNotTakenForAReload(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{Profile: "harsh"})
	attempted, clear := w.busyFor("/workers/")
	run := w.Start(api.SetEndpoints, w.goPrivate())
	attempted()
	w.Terminate(run)
	node := w.truth().Nodes[0].Name
	w.Change(api.UpgradeCluster, w.upgrade(0))
	require.NotContains(t, w.cordoned(), node)
	clear()
	w.Change(api.SetEndpoints, w.goPrivate())
	w.requireEachReloaded(2)
}

func TestWriteThatWaitedPastNotAfterIsNotSent(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindOVH, 1, harness.Options{})
	w.busyFor("/update")
	request := w.upgrade(1)
	request.NotAfter = time.Now().Add(5 * time.Second)
	require.Contains(t, w.Failure(w.Start(api.UpgradeCluster, request), api.Timeout), api.NotAfterPrefix)
	require.Zero(t, w.truth().Upgrades)
}

func TestWriteThatKeepsFailingHoldsOrFails(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindOVH, 1, harness.Options{})
	missing := w.Sim.Inject(simtest.Fault{Kind: simtest.NotFound, Writes: true, Count: simtest.Forever})
	require.Contains(t, w.Failure(w.Start(api.UpgradeCluster, w.upgrade(1)), api.CloudFailure), "404")
	w.Sim.Clear(missing)

	broken := w.Sim.Inject(simtest.Fault{Kind: simtest.ErrorBefore, Writes: true, Count: simtest.Forever})
	run := w.Start(api.UpgradeCluster, w.upgrade(1))
	require.Regexp(t, "keeps failing.*HTTP 500.*request id", w.WaitState(run, api.StateHeld).Reason)
	w.Sim.Clear(broken)
	w.Result(run)
	require.Equal(t, 1, w.truth().Upgrades)
}

func TestUpdateThatLosesItsReplyAndThenFailsIsNotSentAgain(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 2, harness.Options{})
	w.Sim.Inject(simtest.Fault{Kind: simtest.DropReply, Writes: true, Path: "/workers/"})
	fail := w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: w.target.ID, Worker: simtest.Anyone, Next: true})
	run := w.Start(api.UpgradeCluster, w.upgrade(1))
	w.WaitState(run, api.StateHeld)
	polls := w.Sim.Totals().Requests + 10
	harness.Wait(t, "more than the grace period of polls", func() bool { return w.Sim.Totals().Requests > polls })
	w.Sim.Clear(fail)
	w.Result(run)
	w.requireEachReloaded(1)
}

func TestPoolChangeThatTheCloudRollsIsCheckedBeforehand(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindIONOS, 2, harness.Options{})
	w.guard(w.truth().Nodes[0].Name, 0)
	w.spec.Pools[0].IONOS.ServerType = "VCPU"
	checks := w.Change(api.ApplyCluster, api.ApplyRequest{Spec: w.spec, Options: api.Options{DryRun: true}}).Checks
	require.Equal(t, api.CheckFinding, statusOf(checks, api.CheckDisruptionBudgets))
}

func TestOutputsThatCantBeReadAreAWarning(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindVPC, 1, harness.Options{})
	w.Sim.Inject(simtest.Fault{Kind: simtest.Outage, Path: "/alb/"})
	require.Contains(t, strings.Join(w.Change(api.ApplyCluster, w.spec).Warnings, "\n"), "outputs could not be read")
}
