package sim_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/ovh/go-ovh/ovh"
	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

func TestOVHChecksTheSignaturesOfTheVendorsClient(t *testing.T) {
	t.Parallel()
	tenant := start(t, "kind").Tenant(t, "signed")
	const kube = "/cloud/project/" + sim.OVHProject + "/kube"
	client, err := ovh.NewClient(tenant.OVH(), sim.OVHApplicationKey, sim.OVHApplicationSecret, sim.OVHConsumerKey)
	require.NoError(t, err)
	var made struct{ ID, Status string }
	require.NoError(t, client.Post(kube, map[string]string{"name": "a", "region": "GRA7"}, &made))
	require.Equal(t, "INSTALLING", made.Status)
	require.Equal(t, "1.35", tenant.WaitSettled("a").Version)

	list := kube + "/" + made.ID + "/ipRestrictions"
	require.NoError(t, client.Put(list, map[string][]string{"ips": {"192.0.2.0/24", "198.51.100.0/24"}}, nil))
	tenant.WaitSettled("a")
	require.NoError(t, client.Delete(list+"/"+url.PathEscape("192.0.2.0/24"), nil))
	require.Equal(t, []string{"198.51.100.0/24"}, tenant.WaitSettled("a").AllowList)

	var refusal *ovh.APIError
	client.AppSecret = "wrong"
	require.ErrorAs(t, client.Get(kube, nil), &refusal)
	require.Equal(t, "Invalid signature", refusal.Message)
	require.NotEmpty(t, refusal.QueryID)
	client.ConsumerKey = "wrong"
	require.ErrorAs(t, client.Get("/auth/details", nil), &refusal)
	require.Equal(t, 403, refusal.Code)
}

func TestOVHAcceptsOnlyTokensThatItIssued(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	const form = "grant_type=client_credentials&scope=all&client_id=" + sim.OVHClientID + "&client_secret="
	w.want(401, "POST", "/ovh/auth/oauth2/token", form+"wrong")
	token := w.want(200, "POST", "/ovh/auth/oauth2/token", form+sim.OVHClientSecret).at("access_token")
	w.want(200, "GET", ovhKube, "", "Authorization", "Bearer "+token)
	w.want(401, "GET", ovhKube, "", "Authorization", "Bearer "+token+"0")
	w.want(401, "GET", ovhKube, "", "Authorization", "")
}

func TestOVHRefusesBadCreates(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	for body, reason := range map[string]string{
		`{}`:                                 "region",
		`{"Region":"GRA7"}`:                  "unknown field",
		`{"region":"GRA7","version":""}`:     "version",
		`{"region":"GRA7","version":"1.30"}`: "version",
		`{"region":"EU-WEST-PAR"}`:           "standard plan",
		`{"region":"GRA7","nodesSubnetId":"` + anyUUID + `"}`:                                     "privateNetworkId",
		`{"region":"GRA7","customization":{"kubeProxy":{"ipvs":{"tcpTimeout":"PT2S"}}}}`:          "tcpTimeout",
		`{"region":"GRA7","nodepools":[{"flavorName":"b3-8","name":"Big"}]}`:                      "lower-case",
		`{"region":"GRA7","nodepools":[{"flavorName":"b3-8","template":{"spec":{"taints":[]}}}]}`: "template",
		`{"region":"GRA7","nodepools":[{"flavorName":"b3-8","desiredNodes":3,"maxNodes":2}]}`:     "maxNodes",
	} {
		require.Contains(t, w.want(400, "POST", ovhKube, body).at("message"), reason, body)
	}
	require.Empty(t, w.AllClusters())
}

func TestOVHUpgradeRollsOneNodeAtATime(t *testing.T) {
	t.Parallel()
	eachProfile(t, func(t *testing.T, w *wire, harsh bool) {
		k := w.ovhCluster("a")
		frozen := w.Inject(simtest.Fault{Kind: simtest.Freeze, Worker: simtest.Anyone})
		w.want(200, "POST", k+"/update", `{"strategy":"NEXT_MINOR"}`)
		w.WaitHit(frozen)
		require.Equal(t, harsh, w.get(k, "status") == "READY", "only the harsh profile is READY before its nodes")
		require.Equal(t, "false", w.get(k, "isUpToDate"))
		w.Clear()

		truth := w.WaitSettled("a")
		require.Equal(t, "1.33", truth.Version)
		require.Equal(t, 2, truth.MinReadyWorkers)
		require.Equal(t, "true", w.get(k, "isUpToDate"))

		w.Inject(simtest.Fault{Kind: simtest.NewPatch})
		require.Equal(t, "false", w.get(k, "controlPlaneIsUpToDate"))
		w.want(200, "POST", k+"/update", `{"strategy":"LATEST_PATCH"}`)
		require.Equal(t, "1.33.7", w.WaitSettled("a").Nodes[2].FullVersion)
	})
}

func TestOVHClimbsTwiceWhenAskedTwiceBehindAStaleReady(t *testing.T) {
	t.Parallel()
	w := start(t, "harsh")
	k := w.ovhCluster("a")
	w.Inject(simtest.Fault{Kind: simtest.StaleReady, Delay: simtest.For(time.Hour)})
	for range 2 {
		w.want(200, "POST", k+"/update", `{"strategy":"NEXT_MINOR"}`)
		require.Equal(t, "READY", w.get(k, "status"))
		require.Equal(t, `["1.33"]`, w.get(k, "nextUpgradeVersions"))
	}
	require.False(t, w.Cluster("a").Settled)
	require.Equal(t, 2, w.Cluster("a").Upgrades)
}

func TestOVHQueuesOrRefusesAWriteToABusyCluster(t *testing.T) {
	t.Parallel()
	eachProfile(t, func(t *testing.T, w *wire, harsh bool) {
		k := w.ovhCluster("a")
		frozen := w.Inject(simtest.Fault{Kind: simtest.Freeze})
		w.want(200, "POST", k+"/update", `{"strategy":"NEXT_MINOR"}`)
		w.WaitHit(frozen)
		status, version := 200, "1.34"
		if harsh {
			status, version = 400, "1.33"
		}
		w.want(status, "POST", k+"/update", `{"strategy":"NEXT_MINOR"}`)
		w.Clear()
		require.Equal(t, version, w.WaitSettled("a").Version)
	})
}

func TestOVHCustomizationMergesOnlyAtTheTop(t *testing.T) {
	t.Parallel()
	eachProfile(t, func(t *testing.T, w *wire, harsh bool) {
		k := w.ovhCluster("a")
		for _, body := range []string{
			`{"apiServer":{"admissionPlugins":{"disabled":["AlwaysPullImages"]}},"kubeProxy":{"ipvs":{"scheduler":"rr"}},"cilium":{"clusterId":7}}`,
			`{"kubeProxy":{"iptables":{"syncPeriod":"PT0S"}},"cilium":{"hubble":{"enabled":true}}}`,
		} {
			w.want(200, "PUT", k+"/customization", body)
			w.WaitSettled("a")
		}
		require.Equal(t, `["AlwaysPullImages"]`, w.get(k, "customization.apiServer.admissionPlugins.disabled"))
		require.JSONEq(t, `{"iptables":{"syncPeriod":"P0D"},"ipvs":{}}`, w.get(k, "customization.kubeProxy"))
		require.Equal(t, harsh, w.get(k, "customization.cilium.clusterId") == "")
	})
}

func TestOVHPoolsRefuseCallsWhileBusyAndPageTheirNodes(t *testing.T) {
	t.Parallel()
	w := start(t, "harsh")
	k := w.ovhCluster("a")
	pool := k + "/nodepool/" + w.Cluster("a").Pools[0].ID
	frozen := w.Inject(simtest.Fault{Kind: simtest.Freeze})
	w.want(200, "PUT", pool, `{"desiredNodes":5}`)
	w.WaitHit(frozen)
	require.Contains(t, w.want(400, "DELETE", pool, "").body, "NodePool status is UPSCALING")
	w.Clear()
	require.Equal(t, 5, w.WaitSettled("a").ReadyWorkers)

	require.Equal(t, "2", w.want(200, "GET", k+"/node", "").header.Get("X-Pagination-Cursor-Next"))
	require.Empty(t, w.want(200, "GET", k+"/node", "", "X-Pagination-Cursor", "4").header.Get("X-Pagination-Cursor-Next"))

	w.want(200, "DELETE", pool, "")
	require.Zero(t, w.WaitSettled("a").Workers)
	w.want(404, "GET", pool, "")
}

func TestOVHSettingsReadBack(t *testing.T) {
	t.Parallel()
	eachProfile(t, func(t *testing.T, w *wire, harsh bool) {
		id := w.want(200, "POST", ovhKube, `{"region":"GRA7","privateNetworkId":"`+anyUUID+`","nodesSubnetId":"`+anyUUID+`"}`).at("id")
		k := ovhKube + "/" + id
		for _, c := range []struct{ method, path, body, read, key, want string }{
			{"PUT", "", `{"name":"b"}`, "", "name", "b"},
			{"PUT", "/updatePolicy", `{"updatePolicy":"NEVER_UPDATE"}`, "", "updatePolicy", "NEVER_UPDATE"},
			{"PUT", "/updateLoadBalancersSubnetId", `{"loadBalancersSubnetId":"` + anyUUID + `"}`, "", "loadBalancersSubnetId", anyUUID},
			{"PUT", "/privateNetworkConfiguration", `{"defaultVrackGateway":"10.0.0.1"}`, "/privateNetworkConfiguration", "defaultVrackGateway", "10.0.0.1"},
			{"POST", "/openIdConnect", `{"issuerUrl":"https://example.com","clientId":"a","groupsPrefix":"g"}`, "/openIdConnect", "groupsPrefix", "g"},
			{"PUT", "/openIdConnect", `{"issuerUrl":"https://example.com","clientId":"b"}`, "/openIdConnect", "clientId", "b"},
			{"POST", "/ipRestrictions", `{"ips":["192.0.2.1"]}`, "", "status", "READY"},
		} {
			w.WaitSettled(id)
			w.want(200, c.method, k+c.path, c.body)
			w.WaitSettled(id)
			require.Equal(t, c.want, w.get(k+c.read, c.key), c.path)
		}
		require.Equal(t, harsh, w.get(k+"/openIdConnect", "groupsPrefix") == "")
		require.Equal(t, harsh, w.Cluster(id).AllowList[0] == "192.0.2.1/32")
	})
}

func TestOVHResetsRevokeAccessAndErase(t *testing.T) {
	t.Parallel()
	w := start(t, "kind")
	k := w.ovhCluster("a")
	kubeconfig := func() string { return w.want(200, "POST", k+"/kubeconfig", "").at("content") }
	old := kubeconfig()
	require.Contains(t, old, "client-key-data")
	require.Equal(t, old, kubeconfig())
	w.want(200, "POST", k+"/kubeconfig/reset", "")
	truth := w.WaitSettled("a")
	require.Equal(t, []int{0, 3}, []int{truth.MinReadyWorkers, truth.ReadyWorkers})
	require.NotEqual(t, old, kubeconfig())

	w.want(200, "DELETE", k+"/node/"+truth.Nodes[0].ID, "")
	require.Equal(t, 3, w.WaitSettled("a").ReadyWorkers)
	require.Contains(t, w.want(200, "GET", k+"/node?history=true", "").body, `"DELETED"`)

	w.want(200, "PUT", k+"/ipRestrictions", `{"ips":["192.0.2.0/24"]}`)
	w.want(200, "POST", k+"/reset", `{}`)
	truth = w.WaitSettled("a")
	require.Empty(t, truth.AllowList)
	require.Empty(t, truth.Pools)
}
