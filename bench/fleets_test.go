package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

// shortCreates is the speed at which an OVHcloud create takes 20 s.
const shortCreates = 10

// creates races the peer through many creates at once, on a cloud without a rate limit.
func creates(t *testing.T) {
	clusters := sized(50, 5)
	// slipway runs our side. The limit is the longest of so many even draws, on average.
	slipway := func(length string, spread float64) figure {
		r := newRig(t, harness.Options{Speed: shortCreates, Account: noBudget})
		spreadBy(r.Sim, spread)
		seconds := timed(func() { finish(t, r.startCreates(t, smallest(t, harness.KindOVH), clusters)...) })
		require.Len(t, r.Sim.Clusters(), clusters)
		return figure{
			work: fmt.Sprintf("%d OVHcloud creates of %s", clusters, length), unit: "s", ours: seconds,
			limit: 20 * (1 + spread*float64(clusters-1)/float64(clusters+1)), note: fmt.Sprint(r.Sim.Totals().Requests, " requests"),
		}
	}
	race := func(f figure, spread float64, parallelism int, faster float64) {
		f.work += fmt.Sprint(", parallelism ", parallelism)
		if p := newPeer(t, harness.KindOVH, shortCreates, clusters); p != nil {
			spreadBy(p.sim, spread)
			f.peer = timed(func() { p.create(t, parallelism) })
			f.target, f.note = f.peer/faster, fmt.Sprintf("%s, the peer %d", f.note, p.sim.Totals().Requests)
		}
		results.add(t, f)
	}
	// Which poll the last create falls before decides this race, so it is also run without the random spread.
	race(slipway("exactly 20 s", 0), 0, clusters, 1)
	random := slipway("15 to 25 s", jitter)
	race(random, jitter, clusters, 1)
	t.Parallel()
	race(random, jitter, defaultParallelism, 2)
}

// spreadBy sets the jitter, which simtest.Settings can't set to zero.
func spreadBy(cloud *simtest.Client, spread float64) {
	cloud.Call(http.MethodPut, "/_sim/settings", map[string]float64{"jitter": spread}, nil)
}

// rateLimit creates a fleet on an OVHcloud that enforces its limit, with both sides on their defaults.
func rateLimit(t *testing.T) {
	t.Parallel()
	clusters := sized(15, 2)
	_, budget := account.Entry{Cloud: api.OVH}.Limits()
	limited := simtest.Settings{RateLimits: new(true), RequestsPerMinute: map[string]int{string(api.OVH): budget}}
	lines := &table{
		title:   fmt.Sprintf("%d OVHcloud creates of 20 s under a limit of %d requests a minute", clusters, budget),
		columns: []string{"Tool", "Seconds", "Reported done", "Made and not reported", "Never made", "Requests", "429s", "Busiest minute"},
	}
	note := func(t *testing.T, tool string, cloud *simtest.Client, seconds float64, done int) {
		made, totals := len(cloud.Clusters()), cloud.Totals()
		results.addLine(t, lines, tool, seconds, done, made-done, clusters-made, totals.Requests, totals.RateLimited, busiestMinute(cloud.Requests()))
	}

	sides := group{t: t}
	if p := newPeer(t, harness.KindOVH, shortCreates, clusters); p != nil {
		p.sim.Settings(limited)
		sides.run("peer", func(t *testing.T) {
			began := time.Now()
			done, err := p.apply(t, defaultParallelism)
			if err != nil {
				require.ErrorContains(t, err, "429")
			}
			note(t, "OpenTofu", p.sim, time.Since(began).Seconds(), len(done))
		})
	}
	sides.run("slipway", func(t *testing.T) {
		r := newRig(t, harness.Options{Speed: shortCreates, Account: realPace})
		r.Sim.Settings(limited)
		seconds := timed(func() { finish(t, r.startCreates(t, smallest(t, harness.KindOVH), clusters)...) })
		require.Len(t, r.Sim.Clusters(), clusters)
		note(t, "Slipway", r.Sim, seconds, clusters)
		results.add(t, figure{
			work: "Busiest minute of a fleet under a rate limit", unit: "requests", ours: float64(busiestMinute(r.Sim.Requests())), target: float64(budget),
			note: "no cluster lost or made twice",
		})
	})
	sides.wait()
}

func busiestMinute(log []simtest.Request) (most int) {
	first := 0
	for last, request := range log {
		for request.Time.Sub(log[first].Time) >= time.Minute {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

// manyClusters creates ever more clusters at once. The cloud ends none until all are in flight, and then all.
func manyClusters(t *testing.T) {
	lines := &table{
		title:   "Creates at once, on Temporal with SQLite",
		columns: []string{"Cloud", "Clusters", "Seconds to start", "Seconds to finish", "Peak MiB", "Worker CPU s", "Server CPU s", "Requests", "Events each"},
	}
	for _, c := range []struct {
		kind  harness.Kind
		sizes []int
	}{{harness.KindOVH, sized([]int{1, 50, 200}, nil)}, {harness.KindIONOS, sized([]int{1, 50, 1000}, []int{1, 20})}} {
		for _, clusters := range c.sizes {
			t.Run(fmt.Sprint(c.kind, " ", clusters), func(t *testing.T) {
				r := newRig(t, harness.Options{Dev: harness.StartDev(t), Speed: instant, Account: noBudget})
				worker, server := usageOf(t, r.worker), usageOf(t, r.Dev.Process)
				thaw, began := r.Sim.Inject(simtest.Fault{Kind: simtest.Freeze}), time.Now()
				runs := r.startCreates(t, smallest(t, c.kind), clusters)
				r.awaitCreates(clusters)
				toStart := time.Since(began).Seconds()
				if clusters == 1000 {
					time.Sleep(15 * time.Second) // until each has begun its wait
				}
				waiting := usageOf(t, r.worker)
				r.Sim.Clear(thaw)
				toFinish := timed(func() { finish(t, runs...) })
				require.Len(t, r.Sim.Clusters(), clusters)

				used := usageOf(t, r.worker)
				results.addLine(t, lines, cloudNames[c.kind], clusters, toStart, toFinish, used.peak, used.cpu-worker.cpu,
					usageOf(t, r.Dev.Process).cpu-server.cpu, r.Sim.Totals().Requests, r.history(t, runs[clusters/2].GetID()).events)
				if clusters == 1000 {
					results.add(t, figure{
						work: "Memory, worker with 1,000 creates in flight", unit: "MiB", ours: used.peak, target: 300,
						note: fmt.Sprintf("the peak from start to finish; %.0f MiB while all wait", waiting.resident),
					})
				}
			})
		}
	}
}
