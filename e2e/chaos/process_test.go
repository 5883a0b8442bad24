package chaos

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

func long(t *testing.T) {
	testenv.Need(t, testenv.Long)
	t.Parallel()
}

func harshTrial(t *testing.T, workflow string, kind harness.Kind, shots ...shot) *trial {
	return &trial{scenario: newScenario(t, workflow, kind), profile: harshProfile, shots: shots}
}

// onEachKind returns a trial of each workflow on each kind of cluster.
func onEachKind(t *testing.T, workflows []string, shots ...shot) (trials []*trial) {
	for _, workflow := range workflows {
		for _, kind := range harness.Kinds {
			trials = append(trials, harshTrial(t, workflow, kind, shots...))
		}
	}
	return trials
}

// startAll starts trials on one worker inside the test process.
func (r *rig) startAll(t *testing.T, trials ...*trial) {
	r.newCrew(t, timeout, trials...).serve(t)
	for _, tr := range trials {
		tr.prepare(t)
		tr.start(t)
	}
}

func finishAll(t *testing.T, trials []*trial) {
	for _, tr := range trials {
		t.Run(tr.String(), tr.finish)
	}
}

func errorType(t *testing.T, err error) api.ErrorType {
	var failure *temporal.ApplicationError
	require.ErrorAs(t, err, &failure)
	return api.ErrorType(failure.Type())
}

func TestTemporalIsKilledInMidRun(t *testing.T) {
	long(t)
	r := newRig(t, harness.StartDev(t))
	trials := onEachKind(t, []string{api.ProvisionCluster, api.UpgradeCluster})
	r.newCrew(t, crashTimeout, trials...).serve(t)
	var held [][]string
	for _, tr := range trials {
		tr.prepare(t)
		held = append(held, []string{
			tr.sim.Inject(simtest.Fault{Kind: simtest.StallAfter, Writes: true}), tr.sim.Inject(simtest.Fault{Kind: simtest.Freeze}),
		})
		tr.start(t)
	}
	for i, tr := range trials {
		tr.sim.WaitHit(held[i][0])
	}
	// The writes are answered, and the cloud moves on, while there is no Temporal to tell.
	r.dev.Kill()
	for i, tr := range trials {
		tr.sim.Clear(held[i]...)
	}
	r.dev.Start(t)
	harness.Wait(t, "the client to reconnect", func() bool {
		_, err := r.temporal.CheckHealth(t.Context(), nil)
		return err == nil
	})
	finishAll(t, trials)
}

func TestFrozenWorkerDoesNotWriteAgainWhenThawed(t *testing.T) {
	long(t)
	r := newRig(t, harness.Shared(t))
	// A 429 leaves the worker with a write that it has decided on and not sent. The stalls leave it with one on the wire.
	queued := simtest.Fault{Kind: simtest.RateLimit, Writes: true, Delay: simtest.For(crashTimeout)}
	for _, c := range []struct {
		workflow string
		kind     harness.Kind
		fault    simtest.Fault
	}{
		{api.ProvisionCluster, harness.KindOVH, queued},
		{api.ReloadWorkers, harness.KindClassic, queued},
		{api.ProvisionCluster, harness.KindIONOS, simtest.Fault{Kind: simtest.StallAfter, Writes: true}},
		{api.UpgradeCluster, harness.KindOVH, simtest.Fault{Kind: simtest.StallBefore, Writes: true}},
	} {
		tr := harshTrial(t, c.workflow, c.kind)
		t.Run(fmt.Sprint(tr, "-", c.fault.Kind), func(t *testing.T) {
			t.Parallel()
			crew := r.newCrew(t, crashTimeout, tr)
			tr.prepare(t)
			fault := tr.sim.Inject(c.fault)
			sleeper := crew.launch(t)
			tr.start(t)
			tr.sim.WaitHit(fault)
			time.Sleep(3 * poll) // any moment must be safe, and by this one the next try is probably queued
			sleeper.Freeze(t)
			tr.sim.Clear(fault)

			crew.launch(t)
			_, err := tr.outcome(t, tr.run)
			require.NoError(t, err)
			writes := tr.sim.Totals().Writes
			sleeper.Thaw(t)
			sleeper.WaitLog(t, "Leaving a write unsent|Task processing failed")
			sleeper.Stop(t)
			assert.Equal(t, writes, tr.sim.Totals().Writes, "the thawed worker wrote")
			tr.finish(t)
		})
	}
}

func TestTenMinuteOutageAfterALostReply(t *testing.T) {
	long(t)
	// Real accounts have a grace of a minute or two, so this is ten minutes or more by the engine's clocks as well.
	outage := simtest.Fault{Kind: simtest.Outage, Duration: simtest.For(max(10*grace, 10*time.Minute/speed))}
	trials := onEachKind(t, []string{api.ProvisionCluster, api.UpgradeCluster},
		shot{Fault: simtest.Fault{Kind: simtest.DropReply, Writes: true}}, shot{outage, 1})
	newRig(t, harness.Shared(t)).startAll(t, trials...)
	finishAll(t, trials)
	for _, tr := range trials {
		assert.True(t, slices.ContainsFunc(tr.exchanges, func(x exchange) bool { return x.Fault == simtest.Outage }), "%s met no outage", tr)
	}
}

func TestClusterIsDeletedByHandInMidUpgrade(t *testing.T) {
	long(t)
	var trials []*trial
	// After the control plane's write, and after the second minor's, the pool's or the first worker's.
	for phase := 1; phase <= 2; phase++ {
		for _, tr := range onEachKind(t, []string{api.UpgradeCluster}) {
			tr.shots = []shot{{simtest.Fault{Kind: simtest.DeleteCluster, Cluster: tr.spec.Name}, phase}}
			trials = append(trials, tr)
		}
	}
	newRig(t, harness.Shared(t)).startAll(t, trials...)
	for _, tr := range trials {
		t.Run(fmt.Sprint(tr, "-write", tr.shots[0].phase), func(t *testing.T) {
			_, err := tr.outcome(t, tr.run)
			require.Equal(t, api.NotFound, errorType(t, err), err)
			assert.Equal(t, tr.shots[0].phase, tr.sim.Totals().Effects-tr.setUpEffects, "it went on writing")

			// The lock is free, and nothing was made in the cluster's place.
			_, err = tr.outcome(t, tr.execute(t, api.DeleteCluster, api.DeleteRequest{Target: tr.byID, Confirm: tr.byID.ID}))
			require.NoError(t, err)
			assert.Len(t, tr.sim.AllClusters(), 1)
			assert.Empty(t, tr.sim.Clusters())
		})
	}
}

const callers = 20

// race starts a run for each caller, by name and by id in turn.
func (tr *trial) race(t *testing.T, request func(caller int, target api.Target) any) (runs []client.WorkflowRun) {
	crew := newRig(t, harness.Shared(t)).newCrew(t, timeout, tr)
	tr.prepare(t)
	for i := range callers {
		runs = append(runs, tr.execute(t, tr.workflow, request(i, []api.Target{tr.byName, tr.byID}[i%2])))
	}
	// All are waiting when the workers come.
	crew.serve(t)
	crew.serve(t)
	return runs
}

var queueing = api.Options{LockTimeout: api.Duration(time.Hour)}

func TestTwentyCallersUpgradeOnce(t *testing.T) {
	long(t)
	tr := harshTrial(t, api.UpgradeCluster, harness.KindClassic)
	patient := func(caller int) bool { return caller%4 < 2 }
	runs := tr.race(t, func(caller int, target api.Target) any {
		request := api.UpgradeRequest{Target: target, Version: api.UpgradeTarget(tr.asks["version"])}
		if patient(caller) {
			request.Options = queueing
		}
		return request
	})
	changed := 0
	for caller, run := range runs {
		if result, err := tr.outcome(t, run); err != nil {
			require.False(t, patient(caller), err)
			require.Equal(t, api.ClusterBusy, errorType(t, err), err)
		} else if result.Changed {
			changed, tr.run = changed+1, run
		}
	}
	require.Equal(t, 1, changed)
	tr.finish(t)
}

func TestTwentyCallersLoseNoAddress(t *testing.T) {
	long(t)
	// Each reads the list, adds to it and writes it whole.
	tr := &trial{scenario: newScenario(t, api.SetAllowList, harness.KindOVH), profile: kindProfile}
	want := slices.Clone(tr.spec.AllowList)
	for _, run := range tr.race(t, func(caller int, target api.Target) any {
		address := api.CIDR(fmt.Sprintf("198.51.100.%d/32", caller+1))
		want = append(want, address)
		return api.AllowListRequest{Target: target, Options: queueing, AllowListChange: api.AllowListChange{Add: []api.CIDR{address}}}
	}) {
		_, err := tr.outcome(t, run)
		require.NoError(t, err)
	}
	assert.Equal(t, sorted(want), sorted(tr.sim.Cluster(tr.byID.ID).AllowList))
	assert.Equal(t, callers, tr.sim.Totals().Effects-tr.setUpEffects)
}
