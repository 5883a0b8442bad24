package bench

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

// The simulated IBM VPC's usual times.
const (
	masterMinutes       = 45
	workerMinutes       = 5.7
	loadBalancerMinutes = 3
)

// The IBM provider's upgrade of a master and 30 workers by one minor, derived from its source.
const (
	ibmPeerMinutes  = 238
	ibmPeerRequests = 1781
)

// rollMinutes is the critical path of a roll: one worker, then a fifth of them at a time.
func rollMinutes(workers int) float64 {
	return workerMinutes * (1 + math.Ceil(float64(workers-1)/float64(max(workers/5, 1))))
}

// rolled is what a roll of a VPC cluster took.
type rolled struct {
	history
	usage
	seconds                 float64
	workers, down, requests int
}

// roll creates a VPC cluster, and measures a change that must replace each of its workers once, drained.
func roll(t *testing.T, perZone int, speed float64, draw int64, change func(api.Target) request) (m rolled) {
	r := newRig(t, harness.Options{Speed: speed})
	r.Sim.Settings(simtest.Settings{Speed: instant, Seed: *seed + draw})
	target := r.Provision(harness.KindVPC.Spec(t, perZone))
	r.Sim.Settings(simtest.Settings{Speed: speed})

	requests, cpu, began := r.Sim.Totals().Requests, usageOf(t, r.worker).cpu, time.Now()
	id, _ := change(target).run(t, r)
	m.seconds, m.requests, m.usage = time.Since(began).Seconds(), r.Sim.Totals().Requests-requests, usageOf(t, r.worker)
	m.cpu -= cpu
	truth := r.Sim.Cluster(target.ID)
	require.True(t, truth.Settled)
	require.Equal(t, truth.Workers, truth.WorkerReloads)
	require.Empty(t, truth.Undrained)
	m.history, m.workers, m.down = r.history(t, id), truth.Workers, truth.Workers-truth.MinReadyWorkers
	require.LessOrEqual(t, m.down, max(m.workers/5, 1))
	return m
}

// ibmUpgrade takes a master and 30 workers up one minor, and two.
func ibmUpgrade(t *testing.T) {
	t.Parallel()
	speed, draws := sized(40.0, 400), sized(4, 1)
	cases := []struct {
		name    string
		version api.UpgradeTarget
		faster  float64
		rolls   []rolled
	}{{"one minor", "1.35", 2.5, make([]rolled, draws)}, {"two minors", "1.36", 3.5, make([]rolled, draws)}}
	upgrades := group{t: t}
	for _, c := range cases {
		for i := range draws {
			upgrades.run(c.name, func(t *testing.T) {
				c.rolls[i] = roll(t, 10, speed, int64(i), func(target api.Target) request {
					return request{workflow: api.UpgradeCluster, input: api.UpgradeRequest{Target: target, Version: c.version}}
				})
			})
		}
	}
	upgrades.wait()

	for i, c := range cases {
		var minutes, requests []float64
		minors, down := float64(i+1), 0
		for _, m := range c.rolls {
			minutes, requests, down = append(minutes, m.seconds*speed/60), append(requests, float64(m.requests)), max(down, m.down)
		}
		work := "IBM upgrade, 30 workers, " + c.name
		results.add(t, figure{
			work: work, unit: "min", ours: mean(minutes), limit: minors*masterMinutes + rollMinutes(30),
			peer: minors * ibmPeerMinutes, derived: true, target: minors * ibmPeerMinutes / c.faster,
			note: fmt.Sprintf("mean of %d; at most %d workers down at once, all drained; the peer takes 1 down", draws, down),
		})
		if minors == 1 {
			results.add(t, figure{work: work + ", requests", unit: "requests", ours: math.Round(mean(requests)), peer: ibmPeerRequests, derived: true, target: ibmPeerRequests / 2})
		}
	}
}

// manyWorkers replaces every worker of ever larger clusters.
func manyWorkers(t *testing.T) {
	const speed = 20 // at which two cores keep up with 100 workers down at once
	lines := &table{
		title:   fmt.Sprint("ReloadWorkers on IBM VPC, at speed ", speed),
		columns: []string{"Workers", "Down at once", "Seconds", "Limit", "Allowed", "Peak MiB", "Worker CPU s", "Requests", "Activities", "Events", "Runs", "Longest history"},
	}
	for _, perZone := range sized([]int{1, 10, 167}, []int{1}) {
		m := roll(t, perZone, speed, 0, func(target api.Target) request {
			return request{workflow: api.ReloadWorkers, input: api.ReloadRequest{Target: target}}
		})
		// Only the waits on the critical path count.
		minutes := rollMinutes(m.workers)
		limit := minutes * 60 / speed
		allowed := allowance(limit, int(math.Round(minutes/workerMinutes)), pollSeconds(api.IBM, speed))
		results.addLine(t, lines, m.workers, m.down, m.seconds, limit, allowed, m.peak, m.cpu, m.requests, m.activities, m.events, m.runs, m.longest)
	}
}
