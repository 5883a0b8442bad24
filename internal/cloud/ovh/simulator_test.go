package ovh_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

const (
	firstSpec = `{"name":"trip","region":"GRA11","version":"1.32","ovh":{"plan":"standard","updatePolicy":"NEVER_UPDATE",
		"kubeProxyMode":"ipvs","privateNetworkId":"` + network + `","nodesSubnetId":"` + subnet + `","loadBalancersSubnetId":"` + subnet2 + `",
		"privateNetwork":{"defaultVrackGateway":"10.0.0.1","routingAsDefault":true},"admissionPlugins":{"disabled":["AlwaysPullImages"]},
		"kubeProxy":{"iptables":{"minSyncPeriod":"PT0S","syncPeriod":"PT60S"},"ipvs":{"minSyncPeriod":"PT1S","syncPeriod":"PT90S",
		"scheduler":"lc","tcpTimeout":"PT5S","tcpFinTimeout":"PT0S","udpTimeout":"PT3600S"}}}}`
	secondSpec = `{"name":"renamed","allowList":["192.0.2.0/24","203.0.113.7/32"],"ovh":{"updatePolicy":"MINIMAL_DOWNTIME",
		"loadBalancersSubnetId":"","privateNetwork":{"defaultVrackGateway":"","routingAsDefault":false},
		"admissionPlugins":{"enabled":["AlwaysPullImages"]},"kubeProxy":{"ipvs":{"scheduler":"rr"}},
		"oidc":{"issuerUrl":"https://id.example","clientId":"c","caContent":"Y2E=","usernameClaim":"email","usernamePrefix":"u:",
		"groupsClaims":["g"],"groupsPrefix":"g:","requiredClaims":["a=b"],"signingAlgorithms":["ES256"]}}}`
	firstPool = `{"name":"web","flavor":"b3-8","size":2,"labels":{"a":"b"},"taints":[{"key":"k","value":"","effect":"NoSchedule"}],
		"ovh":{"antiAffinity":true,"monthlyBilled":true,"attachFloatingIps":true,"annotations":{"c":"d"},"scaleDownUnneededSeconds":60}}`
	secondPool = `{"name":"web","autoscale":{"enabled":true,"min":3,"max":4},"taints":[],
		"ovh":{"attachFloatingIps":false,"scaleDownUnreadySeconds":0,"scaleDownUtilizationThreshold":0.25}}`
)

// over lays the given fields of top over a copy of base.
func over[T any](t *testing.T, base, top T) (result T) {
	for _, layer := range []T{base, top} {
		text, err := json.Marshal(layer)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &result))
	}
	return result
}

func holds[T any](t *testing.T, live, want T) bool {
	before, err := json.Marshal(live)
	require.NoError(t, err)
	after, err := json.Marshal(over(t, live, want))
	require.NoError(t, err)
	return string(before) == string(after)
}

// trip follows one cluster on the simulator.
type trip struct {
	*testing.T
	sim     *simtest.Client
	account cloud.Cloud
	id      string
	now     cloud.Snapshot
}

// send repeats a write for as long as it is refused in passing, and waits for the simulator to carry it out.
func (t *trip) send(what string, write func() error) {
	t.sim.Wait(what+" to be accepted", func() bool {
		err := write()
		require.Contains(t, []cloud.Class{"", cloud.Later}, cloud.ClassOf(err), "%s: %v", what, err)
		return err == nil
	})
	t.sim.Wait(what+" to end", func() bool { found := t.sim.Named(t.id); return len(found) == 0 || found[0].Settled })
}

func (t *trip) await(what string, done func() bool) {
	t.sim.Wait(what+" to read back", func() bool {
		var err error
		t.now, err = snapshot(t.T, t.account, t.id)
		require.Contains(t, []cloud.Class{"", cloud.Missing}, cloud.ClassOf(err), "%v", err)
		return err == nil && t.now.Describe().Settled && done()
	})
	requireNoChange(t.T, t.now.LiveSpec())
}

func (t *trip) check(text string, live *api.Spec) api.Spec {
	want, faults := t.account.Check(parse[api.Spec](t.T, text), live)
	require.Empty(t, faults)
	return want
}

// apply sets the groups, or all of them if none is named.
func (t *trip) apply(text string, groups ...string) {
	live := t.now.LiveSpec()
	want := t.check(text, &live)
	for _, g := range t.account.Rules(live).Groups {
		if groups == nil || slices.Contains(groups, g.Name) {
			t.send(g.Title, func() error { return t.account.Update(t.Context(), t.now.Cluster, g.Name, over(t.T, live, want)) })
		}
	}
	t.await(text, func() bool { return holds(t.T, t.now.LiveSpec(), want) })
}

func (t *trip) run() {
	ctx, account := t.Context(), t.account
	first := t.check(firstSpec, nil)
	receipt, err := account.Create(ctx, first)
	require.NoError(t, err)
	t.id = receipt.ID
	t.await("the cluster", func() bool { return holds(t.T, t.now.LiveSpec(), account.Born(first)) })

	t.apply(secondSpec)
	require.Equal(t, first.OVH.KubeProxy.IPTables, t.now.Spec.OVH.KubeProxy.IPTables)
	t.apply(`{"ovh":{"oidc":{"caContent":"","groupsPrefix":"","requiredClaims":[]}}}`, "oidc")
	require.Equal(t, new("email"), t.now.Spec.OVH.OIDC.UsernameClaim)
	t.apply(`{"allowList":[],"ovh":{"oidc":{"enabled":false}}}`, "allowList", "oidc")

	pool := parse[api.PoolSpec](t.T, firstPool)
	t.send("the pool", func() error { return account.CreatePool(ctx, t.now.Cluster, pool) })
	t.await("the pool", func() bool {
		return len(t.now.Workers) == 2 && len(t.now.Pools) == 1 && holds(t.T, t.now.Pools[0].Spec, pool)
	})
	pool = parse[api.PoolSpec](t.T, secondPool)
	for _, g := range account.Rules(first).PoolGroups {
		t.send(g.Title, func() error {
			return account.UpdatePool(ctx, t.now.Cluster, t.now.Pools[0], g.Name, over(t.T, t.now.Pools[0].Spec, pool))
		})
	}
	t.await("the changed pool", func() bool { return len(t.now.Workers) == 3 && holds(t.T, t.now.Pools[0].Spec, pool) })
	require.Nil(t, t.now.Pools[0].Spec.Size)

	t.send("the upgrade", func() error { return account.Upgrade(ctx, t.now.Cluster, "1.33") })
	t.await("the upgrade", func() bool { return t.now.Version.Minor() == "1.33" && t.now.Describe().Pools[0].Version == "1.33" })
	require.EqualValues(t, 1, t.sim.Cluster(t.id).Upgrades)

	file, err := account.Kubeconfig(ctx, t.now.Cluster, "")
	require.NoError(t, err)
	require.Contains(t, string(file), "client-key-data")
	listed, err := account.List(ctx)
	require.NoError(t, err)
	require.Equal(t, []cloud.Summary{t.now.Summary}, listed)

	t.send("the pool's deletion", func() error { return account.DeletePool(ctx, t.now.Cluster, t.now.Pools[0]) })
	t.await("the pool's deletion", func() bool { return len(t.now.Pools)+len(t.now.Workers) == 0 })
	t.send("the deletion", func() error { return account.Delete(ctx, t.now.Cluster, false) })
	t.sim.Wait("the cluster to be gone", func() bool { listed, err := account.List(ctx); return err == nil && len(listed) == 0 })
}

func TestAClusterLivesItsWholeLifeOnTheSimulator(t *testing.T) {
	t.Parallel()
	for _, profile := range []string{"kind", "harsh"} {
		for method, credentials := range map[string]cloud.Credentials{
			"keys":   {ApplicationKey: sim.OVHApplicationKey, ApplicationSecret: sim.OVHApplicationSecret, ConsumerKey: sim.OVHConsumerKey},
			"token":  {Token: sim.OVHAccessToken},
			"oauth2": {ClientID: sim.OVHClientID, ClientSecret: sim.OVHClientSecret},
		} {
			t.Run(profile+" "+method, func(t *testing.T) {
				t.Parallel()
				simulator := simtest.Start(t, sim.Options{Speed: 10_000, Profile: profile})
				c := config(simulator.OVH(), credentials)
				c.Project = sim.OVHProject
				(&trip{T: t, sim: simulator, account: open(t, c)}).run()
			})
		}
	}
}
