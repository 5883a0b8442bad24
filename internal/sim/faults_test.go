package sim_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

func ovhCreate(name string) string { return `{"name":"` + name + `","region":"GRA7"}` }

func TestRequestFaultsStrikeOnceBeforeOrAfterTheEffect(t *testing.T) {
	t.Parallel()
	root := start(t, "kind")
	for _, c := range []struct {
		kind     simtest.FaultKind
		status   int
		clusters int
		body     string
	}{
		{simtest.ErrorBefore, 500, 0, "Server::"},
		{simtest.ErrorAfter, 500, 1, "Server::"},
		{simtest.DropReply, 0, 1, ""},
		{simtest.LateReply, 200, 1, "INSTALLING"},
		{simtest.LateRequest, 200, 1, "INSTALLING"},
		{simtest.RateLimit, 429, 0, "Too many"},
		{simtest.HTMLError, 502, 0, "<html>"},
		{simtest.EmptyReply, 200, 1, ""},
		{simtest.NotFound, 404, 0, "not found"},
		{simtest.ExpiredToken, 401, 0, "expired"},
		{simtest.Busy, 400, 0, "IntegrityError"},
		{simtest.UnknownStatus, 200, 1, `"status":"RECALIBRATING"`},
		{simtest.Echo, 500, 0, sim.OVHAccessToken},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			t.Parallel()
			w := &wire{Client: root.Tenant(t, string(c.kind)), t: t}
			id := w.Inject(simtest.Fault{Kind: c.kind, Cluster: "a", Writes: true, Delay: simtest.For(time.Millisecond)})
			w.want(200, "POST", ovhKube, ovhCreate("other"))
			got, err := w.try(t.Context(), "POST", ovhKube, ovhCreate("a"))
			require.Equal(t, c.status == 0, err != nil)
			require.Equal(t, c.status, got.status)
			require.Contains(t, got.body, c.body)
			require.Equal(t, c.body == "", got.body == "")
			require.Len(t, w.Named("a"), c.clusters)
			logged := w.Writes()[1]
			require.Equal(t, c.kind, logged.Fault)
			require.Equal(t, c.clusters == 1, logged.Effect)

			w.want(200, "POST", ovhKube, ovhCreate("a"))
			require.Equal(t, 1, w.Hits(id))
			require.Empty(t, root.Clusters())
		})
	}
}

func TestAFaultSkipsCountsAndLapses(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	w.Inject(simtest.Fault{Kind: simtest.ErrorBefore, Route: ionosK8, Skip: 1, Count: 2, Status: 504})
	for _, status := range []int{200, 504, 504, 200} {
		w.want(200, "GET", ovhKube, "")
		w.want(status, "GET", ionosK8, "")
	}
	w.Inject(simtest.Fault{Kind: simtest.Outage, Cloud: "ovh"})
	w.want(503, "GET", ovhKube, "")
	w.want(503, "GET", ovhKube, "")
	w.Clear()
	w.Inject(simtest.Fault{Kind: simtest.Outage, Duration: simtest.For(time.Millisecond)})
	w.Wait("the outage to end", func() bool { return w.Faults()[0].Ended })
	w.want(200, "GET", ovhKube, "")
}

func TestAStalledRequestWaitsForTheClearOrTheClient(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	stall := func(ctx context.Context, kind simtest.FaultKind, name string) <-chan error {
		id, done := w.Inject(simtest.Fault{Kind: kind, Cluster: name}), make(chan error, 1)
		go func() {
			_, err := w.try(ctx, "POST", ovhKube, ovhCreate(name))
			done <- err
		}()
		w.WaitHit(id)
		return done
	}
	ctx, leave := context.WithCancel(t.Context())
	abandoned := stall(ctx, simtest.StallBefore, "abandoned")
	leave()
	require.Error(t, <-abandoned)
	w.Wait("the simulator to notice", func() bool { return w.Totals().Writes == 1 })

	before, after := stall(t.Context(), simtest.StallBefore, "before"), stall(t.Context(), simtest.StallAfter, "after")
	require.Empty(t, w.Named("before"))
	require.Len(t, w.Named("after"), 1)
	w.Clear()
	require.NoError(t, <-before)
	require.NoError(t, <-after)
	require.Len(t, w.Named("before"), 1)
	require.Empty(t, w.Named("abandoned"))
}

func TestAFailureHoldsItsOperationUntilCleared(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	cluster, pool := w.ionosCluster("a")
	for path, c := range map[string]struct{ pool, body string }{
		cluster: {"", `{"properties":{"name":"a","k8sVersion":"1.32.6"}}`},
		pool:    {"main", `{"properties":{"nodeCount":4}}`},
	} {
		id := w.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: "a", Pool: c.pool, Next: true})
		require.Equal(t, "ACTIVE", w.get(path, "metadata.state"))
		w.want(202, "PUT", path, c.body)
		w.WaitHit(id)
		require.Equal(t, "FAILED_UPDATING", w.get(path, "metadata.state"))
		require.False(t, w.Cluster("a").Settled)
		w.Clear(id)
		w.WaitSettled("a")
		require.Equal(t, "ACTIVE", w.get(path, "metadata.state"))
	}
}

func TestUnhealthyWorkersLowerTheLowPoint(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	w.ovhCluster("a")
	w.Inject(simtest.Fault{Kind: simtest.Unhealthy, Worker: simtest.Anyone, Count: 2})
	w.Clear()
	truth := w.Cluster("a")
	require.Equal(t, []int{3, 1, 1}, []int{truth.ReadyWorkers, truth.MinReadyWorkers, truth.MinReady["main"]})
	w.ResetLows("a")
	require.Equal(t, 3, w.Cluster("a").MinReadyWorkers)
}

func TestOthersChangeAClusterUnasked(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	k := w.ovhCluster("ovh")
	_, pool := w.ionosCluster("ionos")
	w.want(202, "PUT", pool, `{"properties":{"nodeCount":3,"autoScaling":{"minNodeCount":1,"maxNodeCount":9}}}`)
	w.Inject(simtest.Fault{Kind: simtest.UpgradeStays})
	w.want(200, "POST", k+"/update", `{"strategy":"NEXT_MINOR"}`)
	for _, name := range []string{"ovh", "ionos"} {
		require.Equal(t, "1.32", w.WaitSettled(name).Version)
		w.Inject(simtest.Fault{Kind: simtest.VendorUpgrade, Cluster: name})
		w.Inject(simtest.Fault{Kind: simtest.Autoscale, Cluster: name, Pool: "main", Size: 5})
		truth := w.WaitSettled(name)
		require.Equal(t, "1.33", truth.Version)
		require.Equal(t, 5, truth.ReadyWorkers)
		w.Inject(simtest.Fault{Kind: simtest.DeleteCluster, Cluster: name})
		w.Wait("the delete", func() bool { return len(w.Named(name)) == 0 })
	}
}

func TestTheControlAPIRefusesMistakes(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	for _, body := range []string{
		`{"kind":"meteor"}`, `{"kind":"outage","clowd":"ovh"}`, `{"kind":"outage","route":"/k8s"}`,
		`{"kind":"late-reply"}`, `{"kind":"fail","cluster":"absent"}`, strings.Repeat("[", 20000),
	} {
		w.want(400, "POST", "/_sim/faults", body)
	}
	for _, body := range []string{`{"profile":"cruel"}`, `{"speed":0}`, `{"switches":{"typo":true}}`} {
		w.want(400, "PUT", "/_sim/settings", body)
	}
	require.Empty(t, w.Faults())
}

func TestRateLimitsAnswer429(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	w.Settings(simtest.Settings{Speed: 0.001, RateLimits: new(true)})
	for range 60 {
		w.want(200, "GET", ovhKube, "")
	}
	require.NotEmpty(t, w.want(429, "GET", ovhKube, "").header.Get("Retry-After"))
	w.want(200, "GET", ionosK8, "")
	require.Equal(t, simtest.Totals{Requests: 62, RateLimited: 1}, w.Totals())
}

func TestHarshHidesANewCluster(t *testing.T) {
	t.Parallel()
	w := start(t, "harsh")
	w.Settings(simtest.Settings{Speed: 0.001})
	id := w.want(200, "POST", ovhKube, ovhCreate("a")).at("id")
	w.want(404, "GET", ovhKube+"/"+id, "")
	require.Equal(t, "[]", w.want(200, "GET", ovhKube, "").body)
	id = w.want(202, "POST", ionosK8, `{"properties":{"name":"b"}}`).at("id")
	w.want(404, "GET", ionosK8+"/"+id, "")
	require.Equal(t, "[]", w.get(ionosK8, "items"))
	require.Len(t, w.Clusters(), 2)
}
