package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
)

// noChange times whole commands that find nothing to do, and weighs an idle worker.
func noChange(t *testing.T) {
	samples := sized(7, 1)
	r := newRig(t, harness.Options{Speed: instant, Account: realPace, Config: addTwins(2*samples, false)})
	idle := newRig(t, harness.Options{Account: realPace})
	kinds := []harness.Kind{harness.KindOVH, harness.KindIONOS}
	specs, peers, weights := make([]api.Spec, len(kinds)), make([]*peer, len(kinds)), make([]float64, len(kinds))
	setUp := group{t: t}
	for k, kind := range kinds {
		specs[k], peers[k] = smallest(t, kind), newPeer(t, kind, instant, 1)
		specs[k].ID = r.Provision(specs[k]).ID
		for i := range 2 * samples {
			require.NoError(t, r.Run(api.DescribeCluster, api.Target{Account: twin(specs[k].Account, i), ID: specs[k].ID}, nil))
		}
		if peers[k] != nil {
			setUp.run("peer", func(t *testing.T) { weights[k] = peers[k].createWeighed(t) })
		}
	}
	time.Sleep(refill)
	setUp.wait()
	used := usageOf(t, idle.worker)
	results.add(t, figure{
		work: "Memory, idle worker", unit: "MiB", ours: used.resident, peer: weights[0], target: 70,
		note: fmt.Sprintf("%.0f MiB is not backed by the program file; the peer creates one OVHcloud cluster", used.own),
	})

	for k, kind := range kinds {
		for v, verb := range []string{"plan", "apply"} {
			var ours, theirs []float64
			before := r.Sim.Totals()
			for i := range samples {
				spec := specs[k]
				spec.Account = twin(spec.Account, v*samples+i)
				cmd := starter(t, r, verb, spec)
				ours = append(ours, timed(func() { require.Contains(t, harness.Stdout(t, cmd), `"changed": false`) }))
				if p := peers[k]; p != nil {
					cmd := p.Command(t.Context(), p.args(verb, defaultParallelism)...)
					theirs = append(theirs, timed(func() { require.Contains(t, harness.Stdout(t, cmd), `"add":0,"change":0`) }))
				}
			}
			results.add(t, figure{
				work: fmt.Sprintf("No change, %s on %s", verb, cloudNames[kind]), unit: "s", ours: median(ours), peer: median(theirs), target: 0.5,
				note: fmt.Sprintf("median of %d; %d requests", samples, (r.Sim.Totals().Requests-before.Requests)/samples),
			})
		}
	}
}
