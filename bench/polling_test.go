package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

// delays are the seconds from the end of each create to the first read of it, and to the caller's being told.
type delays struct{ noticed, reported []float64 }

func newDelays(n int) delays { return delays{make([]float64, n), make([]float64, n)} }

// holdCreate has the cloud end a cluster's create at a random time, which it returns.
func holdCreate(cloud *simtest.Client, i int) time.Time {
	// By the shortest, the OVHcloud provider's back-off has reached its ceiling, as it has on any real create.
	shortest, spread := sized(40*time.Second, 10*time.Second), sized(time.Minute, 5*time.Second)
	length := shortest + time.Duration(rand.New(rand.NewPCG(uint64(*seed), uint64(i))).Int64N(int64(spread)))
	fault := simtest.Fault{Kind: simtest.Freeze, Cluster: clusterName(i), Duration: simtest.For(length)}
	cloud.Call(http.MethodPost, "/_sim/faults", fault, &fault)
	return fault.Until
}

func (d delays) note(t *testing.T, i int, log []simtest.Request, ended, reported time.Time) {
	d.reported[i] = reported.Sub(ended).Seconds()
	for _, request := range log {
		if request.Cluster == clusterName(i) && request.Time.After(ended) {
			d.noticed[i] = request.Time.Sub(ended).Seconds()
			return
		}
	}
	t.Fatalf("%s was reported done without a read", clusterName(i))
}

// notice measures how long a lone create has been finished before it is read. Each has an account to itself.
func notice(t *testing.T) {
	t.Parallel()
	const stagger = 1500 * time.Millisecond
	samples, clouds := sized(40, 2), group{t: t}
	for _, kind := range []harness.Kind{harness.KindOVH, harness.KindIONOS, harness.KindVPC} {
		clouds.run(string(kind), func(t *testing.T) {
			r := newRig(t, harness.Options{Account: realPace, Config: addTwins(samples, true)})
			ours, theirs, creates := newDelays(samples), newDelays(samples), group{t: t}
			if p := newPeer(t, kind, instant, samples); p != nil {
				creates.run("peer", func(t *testing.T) {
					ends := make([]time.Time, samples)
					for i := range ends {
						ends[i] = holdCreate(p.sim, i)
					}
					done, log := p.create(t, samples), p.sim.Requests()
					for i, ended := range ends {
						theirs.note(t, i, log, ended, done[clusterName(i)])
					}
				})
			}
			for i := range samples {
				creates.run("create", func(t *testing.T) {
					time.Sleep(time.Duration(i) * stagger)
					cloud, spec := r.Sim.Tenant(t, twin(r.TaskQueue, i)), smallest(t, kind)
					cloud.Settings(simtest.Settings{Speed: instant})
					spec.Account, spec.Name = twin(spec.Account, i), clusterName(i)
					ended := holdCreate(cloud, i)
					request{workflow: api.ProvisionCluster, input: api.ProvisionRequest{Spec: spec}}.run(t, r)
					reported := time.Now()
					ours.note(t, i, cloud.Requests(), ended, reported)
				})
			}
			creates.wait()

			f := figure{work: "Notice a lone create's end, " + cloudNames[kind], unit: "s", ours: mean(ours.noticed), peer: mean(theirs.noticed)}
			f.note = fmt.Sprintf("mean of %d; reported after %.1f s", samples, mean(ours.reported))
			if f.peer > 0 {
				f.note += fmt.Sprintf(", by the peer after %.1f s", mean(theirs.reported))
			} else if kind == harness.KindVPC {
				f.peer, f.derived = 45, true
			}
			f.target = f.peer / 2
			results.add(t, f)
		})
	}
	clouds.wait()
}

// waiting counts the requests of one account's creates while the cloud makes no progress on any.
func waiting(t *testing.T) {
	t.Parallel()
	// The window takes in the rarest of a wait's reads, which is every 20 polls.
	clusters, window := sized(50, 5), sized(5*time.Minute, 15*time.Second)
	perMinute := func(cloud *simtest.Client) float64 {
		cloud.Wait("the creates", func() bool { return len(cloud.Clusters()) == clusters })
		time.Sleep(35 * time.Second) // each wait begins with reads of its own
		before := cloud.Totals().Requests
		time.Sleep(window)
		return float64(cloud.Totals().Requests-before) / window.Minutes()
	}
	clouds := group{t: t}
	for _, c := range []struct {
		kind       harness.Kind
		what, pool string
	}{{harness.KindIONOS, "control planes", ""}, {harness.KindVPC, "masters", ""}, {harness.KindVPC, "workers", "general"}} {
		clouds.run(c.what, func(t *testing.T) {
			kind, freeze, sides := c.kind, simtest.Fault{Kind: simtest.Freeze, Pool: c.pool}, group{t: t}
			f := figure{work: fmt.Sprintf("Requests, %d %s creates waiting for %s", clusters, cloudNames[kind], c.what), unit: "a minute"}
			if p := newPeer(t, kind, instant, clusters); p != nil {
				thaw := p.sim.Inject(freeze)
				sides.run("peer", func(t *testing.T) { p.create(t, clusters) })
				sides.run("peer's requests", func(t *testing.T) {
					cloud := simtest.New(t, p.sim.URL)
					defer cloud.Clear(thaw)
					f.peer = perMinute(cloud)
				})
			} else if kind == harness.KindVPC {
				f.peer, f.derived = 6*float64(clusters), true
			}
			sides.run("slipway", func(t *testing.T) {
				r := newRig(t, harness.Options{Speed: instant, Account: realPace})
				r.Sim.Inject(freeze)
				r.startCreates(t, smallest(t, kind), clusters)
				f.ours = perMinute(r.Sim)
				require.Len(t, r.Sim.Clusters(), clusters)
			})
			sides.wait()
			f.target = f.peer / 4
			results.add(t, f)
		})
	}
	clouds.wait()
}
