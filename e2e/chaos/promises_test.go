package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/sim/simtest"
)

// The promises, by their numbers.
const (
	once = iota + 1
	doneMeansDone
	workloadsStayUp
	nothingImplicit
	safeToRunAgain
	noSecret
)

// breach is a broken promise.
type breach struct {
	promise int
	text    string
}

// facts is what the simulator holds of a cluster, by name. A cluster that does not exist has none.
type facts map[string]string

func factsOf(clusters []simtest.Cluster) facts {
	if len(clusters) == 0 || clusters[0].Deleted {
		return nil
	}
	c := clusters[0]
	var pools, versions []string
	for _, pool := range c.Pools {
		pools = append(pools, fmt.Sprintf("%s:%d", pool.Name, pool.Workers))
	}
	for _, node := range c.Nodes {
		if !slices.Contains(versions, node.Version) {
			versions = append(versions, node.Version)
		}
	}
	return facts{
		"name": c.Name, "version": c.Version, "workers' version": sorted(versions), "pools": sorted(pools),
		"allowList": sorted(c.AllowList), "public": strconv.FormatBool(c.Public), "private": strconv.FormatBool(c.Private),
	}
}

func (tr *trial) expect(promise int, kept bool, format string, args ...any) {
	if !kept {
		tr.breaches = append(tr.breaches, breach{promise, fmt.Sprintf(format, args...)})
	}
}

// judge waits for the run, notes the promises that it broke, and returns its error.
func (tr *trial) judge(t *testing.T) error {
	_, err := tr.outcome(t, tr.run)
	// What was true at the run's last request counts, since the cloud might catch up while the result travels.
	var atLastRequest []simtest.Cluster
	tr.exchanges, atLastRequest = tr.wire.record()
	tr.crew.tap.wires.Delete(tr.tenant)
	tr.sim.Clear()

	now := tr.sim.AllClusters()
	tr.checkOnce(now)
	tr.checkWorkloads(now)
	tr.checkNothingImplicit(now)
	if err == nil {
		tr.checkDone(atLastRequest)
		tr.checkRunAgain(t)
	}
	for _, leak := range leaksIn(historyOf(t, tr.crew.temporal, tr.run.GetID(), tr.run.GetRunID())) {
		tr.expect(noSecret, false, "the history holds %s", leak)
	}
	return err
}

func (tr *trial) checkOnce(clusters []simtest.Cluster) {
	tr.expect(once, len(clusters) <= 1, "%d clusters were made", len(clusters))
	for _, c := range clusters {
		for pool, times := range c.PoolCreates {
			tr.expect(once, times <= 1, "pool %s was made %d times", pool, times)
		}
		for worker, times := range c.ReloadsByWorker {
			tr.expect(once, times <= tr.passes, "worker %s was reloaded %d times in %d passes", worker, times, tr.passes)
		}
		tr.expect(once, c.WorkerReloads <= tr.reloads(), "%d reloads where %d are needed", c.WorkerReloads, tr.reloads())
		tr.expect(once, c.Upgrades <= tr.upgrades, "%d upgrades where %d are needed", c.Upgrades, tr.upgrades)
		tr.expect(once, c.Refreshes <= tr.refreshes, "%d refreshes where %d are needed", c.Refreshes, tr.refreshes)
	}
}

func (s scenario) reloads() int { return s.passes * *s.spec.Pools[0].Size }

func (tr *trial) checkDone(clusters []simtest.Cluster) {
	live := factsOf(clusters)
	for fact, want := range tr.asks {
		tr.expect(doneMeansDone, live[fact] == want, "success with %s %q, not %q", fact, live[fact], want)
	}
	for _, c := range clusters {
		tr.expect(doneMeansDone, c.Deleted || c.Settled && c.ReadyWorkers == c.Workers,
			"success with settled=%t and %d of %d workers ready", c.Settled, c.ReadyWorkers, c.Workers)
		tr.expect(doneMeansDone, c.WorkerReloads >= tr.reloads() && c.Refreshes >= tr.refreshes,
			"success after %d of %d reloads and %d of %d refreshes", c.WorkerReloads, tr.reloads(), c.Refreshes, tr.refreshes)
	}
}

func (tr *trial) checkWorkloads(clusters []simtest.Cluster) {
	if tr.workflow == api.ProvisionCluster || tr.workflow == api.DeleteCluster {
		return
	}
	floor := -1
	for _, pool := range tr.spec.Pools {
		floor += *pool.Size
	}
	for _, c := range clusters {
		tr.expect(workloadsStayUp, c.MinReadyWorkers >= floor, "ready workers fell to %d, and the budget keeps %d", c.MinReadyWorkers, floor)
		tr.expect(workloadsStayUp, len(c.Undrained) == 0, "workers went down undrained: %v", c.Undrained)
		tr.expect(workloadsStayUp, len(c.Stranded) == 0, "workers lost their master: %v", c.Stranded)
		for _, node := range c.Nodes {
			tr.expect(workloadsStayUp, !node.Unschedulable, "node %s is left cordoned", node.Name)
		}
	}
}

func (tr *trial) checkNothingImplicit(clusters []simtest.Cluster) {
	live := factsOf(clusters)
	for _, fact := range slices.Sorted(maps.Keys(tr.before)) {
		_, asked := tr.asks[fact]
		tr.expect(nothingImplicit, asked || live[fact] == tr.before[fact], "%s went from %q to %q unasked", fact, tr.before[fact], live[fact])
	}
	if tr.clean == nil {
		return
	}
	for _, x := range tr.exchanges {
		usual := slices.ContainsFunc(tr.clean.exchanges, x.sameRoute)
		tr.expect(nothingImplicit, !x.Write || usual, "%s %s was sent, which a run without faults never sends", x.Method, x.Route)
	}
}

func (x exchange) sameRoute(other exchange) bool {
	return x.Method == other.Method && x.Route == other.Route
}

func (tr *trial) checkRunAgain(t *testing.T) {
	workflow := tr.workflow
	switch workflow {
	case api.ReloadWorkers:
		return // it acts anew each time
	case api.ProvisionCluster:
		workflow = api.ApplyCluster
	}
	var request map[string]any
	data, err := json.Marshal(tr.request(tr.byID, tr.byName))
	require.NoError(t, errors.Join(err, json.Unmarshal(data, &request)))
	// A dry run makes the same plan without the locks, which are most of the cost of a run with no steps.
	request["dryRun"] = tr.clean != nil && len(tr.shots) == 1

	before := tr.sim.Totals().Writes
	result, err := tr.outcome(t, tr.execute(t, workflow, request))
	writes := tr.sim.Totals().Writes - before
	tr.expect(safeToRunAgain, err == nil && !result.Changed && writes == 0, "a second run sent %d writes for the steps %v (error: %v)", writes, result.Steps, err)
}
