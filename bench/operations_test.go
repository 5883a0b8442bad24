package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

// allowance is how long an operation may take: 5%, a poll for each wait and 3 s more than its limit.
func allowance(limit float64, waits int, poll float64) float64 {
	return 1.05*limit + float64(waits)*poll + 3
}

// pollSeconds is a cloud's default poll interval at a speed.
func pollSeconds(cloud api.Cloud, speed float64) float64 {
	pace, _ := account.Entry{Cloud: cloud}.Limits()
	return pace.PollInterval.Duration().Seconds() / speed
}

// operations holds each change of one cluster to the time for which the cloud was working on it.
// With three workers a roll takes one at a time, so that time is also the critical path.
func operations(t *testing.T) {
	t.Parallel()
	time.Sleep(sized(20*time.Second, 0)) // the other rows begin with a burst of work
	speed := sized(60.0, 1200)
	lines := &table{
		title:   fmt.Sprintf("Changes to one cluster of three workers, at speed %.0f", speed),
		columns: []string{"Cloud", "Workflow", "Steps", "Seconds", "Limit", "Allowed", "Requests", "Activities", "Events"},
	}
	type outcome struct {
		lines         [][]any
		share, events float64
	}
	outcomes, journeys := make([]outcome, len(harness.Kinds)), group{t: t}
	for k, kind := range harness.Kinds {
		journeys.run(string(kind), func(t *testing.T) {
			r, o := newRig(t, harness.Options{Speed: speed}), &outcomes[k]
			for q := range r.journey(t, kind, 3, 0) {
				if !slices.Contains([]string{"provision", "apply", "upgrade", "endpoints", "allow-list", "reload", "delete"}, q.verb) {
					continue
				}
				var id string
				var result api.Result
				before := r.Sim.Totals().Requests
				took, limit := busyTime(t, r.Sim, func() { id, result = q.run(t, r) })
				require.True(t, result.Changed, q.workflow)
				if kind == harness.KindVPC && q.workflow == api.DeleteCluster {
					limit += loadBalancerMinutes * 60 / speed
				}
				h := r.history(t, id)
				allowed := allowance(limit, h.waits, pollSeconds(result.Cluster.Cloud, speed))
				o.share = max(o.share, 100*took/allowed)
				// A roll is one step in name only: it writes once for each worker.
				if len(result.Steps) == 1 && q.workflow != api.ReloadWorkers {
					o.events = max(o.events, float64(h.events))
				}
				o.lines = append(o.lines, []any{
					cloudNames[kind], q.workflow, len(result.Steps), took, limit, allowed, r.Sim.Totals().Requests - before, h.activities, h.events,
				})
			}
		})
	}
	journeys.wait()

	var worst outcome
	for _, o := range outcomes {
		for _, line := range o.lines {
			results.addLine(t, lines, line...)
		}
		worst.lines, worst.share, worst.events = append(worst.lines, o.lines...), max(worst.share, o.share), max(worst.events, o.events)
	}
	results.add(t, figure{work: "Any change, share of the time allowed", unit: "%", ours: worst.share, target: 100, note: fmt.Sprint("the worst of ", len(worst.lines))})
	results.add(t, figure{work: "Any change of one step, history", unit: "events", ours: worst.events, target: 80, note: "the worst, rolls apart"})
}

// short times the quickest change in real time, where a confirmation window weighs the most.
func short(t *testing.T) {
	t.Parallel()
	lines := &table{title: "SetAllowList at the clouds' own speed", columns: []string{"Cloud", "Seconds", "Cloud busy", "Confirmation window"}}
	clouds := group{t: t}
	for _, kind := range []harness.Kind{harness.KindOVH, harness.KindIONOS} {
		clouds.run(string(kind), func(t *testing.T) {
			r := newRig(t, harness.Options{Speed: instant, Account: realPace})
			change := api.AllowListRequest{Target: r.Provision(smallest(t, kind)), AllowListChange: api.AllowListChange{Set: []api.CIDR{"192.0.2.0/24"}}}
			r.Sim.Settings(simtest.Settings{Speed: sized(1.0, 10)})
			time.Sleep(refill)
			var result api.Result
			took, busy := busyTime(t, r.Sim, func() { _, result = request{workflow: api.SetAllowList, input: change}.run(t, r) })
			pace, _ := account.Entry{Cloud: result.Cluster.Cloud}.Limits()
			results.addLine(t, lines, cloudNames[kind], took, busy, pace.Grace.Duration().Seconds())
		})
	}
	clouds.wait()
}
