package ovh_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ovh"
)

func TestCreateCarriesAllButPoolsAllowListAndOIDC(t *testing.T) {
	t.Parallel()
	spec := parse[api.Spec](t, `{"name":"prod","region":"GRA11","version":"1.32","allowList":["192.0.2.0/24"],"pools":[{"name":"web"}],
		"ovh":{"plan":"standard","updatePolicy":"NEVER_UPDATE","kubeProxyMode":"iptables","privateNetworkId":"n","nodesSubnetId":"s",
		"loadBalancersSubnetId":"l","privateNetwork":{"routingAsDefault":true},"admissionPlugins":{"enabled":["NodeRestriction"]},
		"kubeProxy":{"ipvs":{"syncPeriod":"PT0S","scheduler":"rr"}},"oidc":{"clientId":"c"}}}`)
	account, s := play(t, script{"POST /": {ok(`{"id":"k1","kubeProxyMode":"ipvs","createdAt":"odd"}`)}})
	receipt, err := account.Create(t.Context(), spec)
	require.NoError(t, err)
	require.Equal(t, "k1", receipt.ID)
	require.Len(t, receipt.Warnings, 1, "the cloud kept another proxy mode")
	s.sent(t, "POST /", `{"name":"prod","region":"GRA11","version":"1.32","plan":"standard","updatePolicy":"NEVER_UPDATE",
		"kubeProxyMode":"iptables","privateNetworkId":"n","nodesSubnetId":"s","loadBalancersSubnetId":"l",
		"privateNetworkConfiguration":{"defaultVrackGateway":"","privateNetworkRoutingAsDefault":true},
		"customization":{"apiServer":{"admissionPlugins":{"enabled":["NodeRestriction"],"disabled":[]}},
		"kubeProxy":{"ipvs":{"syncPeriod":"PT0S","scheduler":"rr"}}}}`)

	born := account.Born(spec)
	require.Nil(t, born.Pools)
	require.Nil(t, born.AllowList)
	require.Nil(t, born.OVH.OIDC)
	require.NotNil(t, spec.OVH.OIDC)
	require.Equal(t, []string{"allowList"}, account.Rules(spec).Groups[0].Paths)
}

func TestAnUnclearCreateIsTransientAndSentOnce(t *testing.T) {
	t.Parallel()
	for _, a := range []answer{broken, ok(""), void, ok("{}")} {
		account, s := play(t, script{"POST /": {a}})
		_, err := account.Create(t.Context(), api.Spec{Target: api.Target{Name: "prod"}, Region: "GRA11"})
		requireClass(t, cloud.Transient, err)
		s.sent(t, "POST /", `{"name":"prod","region":"GRA11"}`)
	}
}

func TestAHollowReplyIsNeverAnEmptyResult(t *testing.T) {
	t.Parallel()
	whole := script{
		"GET /k1": {clusterIn("READY", `"privateNetworkId":"n"`)}, "GET /k1/openIdConnect": {void}, "GET /k1/ipRestrictions": {ok("[]")},
		"GET /k1/privateNetworkConfiguration": {ok("{}")}, "GET /k1/nodepool": {ok("[]")}, "GET /k1/node": {ok("[]")},
	}
	for call := range whole {
		for _, hollow := range []answer{ok(""), ok("<html>"), ok(`[{}]`), ok(`["?"]`), void} {
			if call == "GET /k1/openIdConnect" && hollow.body == "null" {
				continue
			}
			answers := script{}
			for other, a := range whole {
				answers[other] = a
			}
			answers[call] = []answer{hollow}
			account, _ := play(t, answers)
			_, err := snapshot(t, account, "k1")
			requireClass(t, cloud.Transient, err)
		}
	}
}

func TestListLeavesAClusterOutOnlyWhenASecondListingDoes(t *testing.T) {
	t.Parallel()
	both := ok(`["k2","k1"]`)
	account, _ := play(t, script{"GET /": {both, both, both, ok(`["k1"]`)}, "GET /k1": {clusterIn("READY")}, "GET /k2": {notFound}})
	_, err := account.List(t.Context())
	requireClass(t, cloud.Transient, err)
	found, err := account.List(t.Context())
	require.NoError(t, err)
	require.Equal(t, []cloud.Summary{{ID: "k1", Name: "prod", Region: "GRA11", Version: "1.32.4", Phase: cloud.Ready, State: "READY"}}, found)
}

func TestListFailsWhenOneClusterCannotBeRead(t *testing.T) {
	t.Parallel()
	account, _ := play(t, script{"GET /": {ok(`["k1","k2"]`)}, "GET /k1": {clusterIn("READY")}, "GET /k2": {broken}})
	_, err := account.List(t.Context())
	requireClass(t, cloud.Transient, err)
}

func TestEveryStatusHasAPhaseAndUnknownOnesAreBusy(t *testing.T) {
	t.Parallel()
	for status, want := range map[string]cloud.Phase{
		"READY": cloud.Ready, "MAINTENANCE": cloud.Busy, "UNKNOWN": cloud.Busy, "INSTALLING": cloud.Busy, "NOVEL": cloud.Busy,
		"DELETING": cloud.Going, "ERROR": cloud.Failed, "SUSPENDED": cloud.Failed, "USER_QUOTA_ERROR": cloud.Failed,
	} {
		account, _ := play(t, script{"GET /k1": {clusterIn(status)}})
		c, err := account.Get(t.Context(), "k1")
		require.NoError(t, err)
		require.Equal(t, want, c.Phase, status)
	}
}

func TestRefusalsAreClassedByMeaning(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		refusal, cluster answer
		want             cloud.Class
		text             string
	}{
		"busy, in known words":  {badRequest("Cluster status is REDEPLOYING"), broken, cloud.Later, "REDEPLOYING"},
		"busy, in other words":  {badRequest("no"), clusterIn("UPDATING"), cloud.Later, "Client::BadRequest: no"},
		"perhaps busy":          {badRequest("no"), broken, cloud.Later, "no"},
		"invalid":               {badRequest("no"), clusterIn("READY"), cloud.Refused, "no"},
		"failed":                {badRequest("Cluster status is ERROR"), clusterIn("ERROR"), cloud.Refused, "ERROR"},
		"name in use":           {badRequest("NodePool already exists"), broken, cloud.Taken, "exists"},
		"quota":                 {answer{status: 403, body: `{"message":"RAM quota exceeded"}`}, broken, cloud.Refused, "RAM"},
		"not granted":           {answer{status: 403, body: `{"message":"no","details":{"unauthorizedActionsByIAM":"kube/edit"}}`}, broken, cloud.Denied, "kube/edit"},
		"rate limit":            {answer{status: 429}, broken, cloud.Later, "429"},
		"timeout at the border": {answer{status: 408}, broken, cloud.Transient, "408"},
		"not found":             {notFound, broken, cloud.Missing, "not found"},
	} {
		t.Run(name, func(t *testing.T) {
			account, s := play(t, script{"POST /k1/nodepool": {c.refusal}, "GET /k1": {c.cluster}})
			err := account.CreatePool(t.Context(), k1, api.PoolSpec{Name: "web"})
			requireClass(t, c.want, err)
			require.ErrorContains(t, err, c.text)
			require.ErrorContains(t, err, "EU.query-1")
			require.Len(t, s.got("POST /k1/nodepool"), 1)
		})
	}
}

func TestIDsStayOneSegmentOfThePath(t *testing.T) {
	t.Parallel()
	account, _ := play(t, script{"GET /b%2Fc%3Fd": {notFound}})
	_, err := account.Get(t.Context(), "b/c?d")
	requireClass(t, cloud.Missing, err)
	for _, id := range []string{"", ".", ".."} {
		requireClass(t, cloud.Refused, account.DeletePool(t.Context(), k1, cloud.Pool{ID: id}))
	}
}

func TestNextMinorIsSentOnlyWhenItLeadsToTheTarget(t *testing.T) {
	t.Parallel()
	ready := clusterIn("READY")
	for name, c := range map[string]struct {
		target   api.Version
		now      answer
		strategy string
		class    cloud.Class
	}{
		"next minor":      {"1.33", ready, "NEXT_MINOR", ""},
		"same minor":      {"1.32", ready, "LATEST_PATCH", ""},
		"two minors":      {"1.34", ready, "", cloud.Refused},
		"older":           {"1.31", ready, "", cloud.Refused},
		"a chosen patch":  {"1.32.5", ready, "", cloud.Refused},
		"not on offer":    {"1.33", clusterIn("READY", `"nextUpgradeVersions":null`), "", cloud.Refused},
		"already there":   {"1.33", clusterIn("READY", `"version":"1.33.1-0"`), "", ""},
		"under way":       {"1.33", clusterIn("UPDATING"), "", cloud.Later},
		"cannot be known": {"1.33", broken, "", cloud.Later},
	} {
		t.Run(name, func(t *testing.T) {
			account, s := play(t, script{"GET /k1": {c.now}, "POST /k1/update": {void}})
			require.Equal(t, c.class, cloud.ClassOf(account.Upgrade(t.Context(), k1, c.target)))
			if c.strategy == "" {
				require.Empty(t, s.got("POST /k1/update"))
			} else {
				s.sent(t, "POST /k1/update", `{"strategy":"`+c.strategy+`"}`)
			}
		})
	}
}

func TestDeleteLeavesTheAllowListOn(t *testing.T) {
	t.Parallel()
	account, s := play(t, script{"DELETE /k1": {ok("")}})
	require.NoError(t, account.Delete(t.Context(), k1, false))
	require.Len(t, s.seen, 1)
}

func TestKubeconfigIsFetchedEachTimeAndMustBeWhole(t *testing.T) {
	t.Parallel()
	const content = `
clusters: [{name: a, cluster: {server: "https://a", certificate-authority-data: Y2E=}}]
users:
- {name: a, user: {client-certificate-data: Y2VydA==, client-key-data: a2V5}}
`
	wrap := func(content string) answer {
		body, err := json.Marshal(map[string]string{"content": content})
		require.NoError(t, err)
		return ok(string(body))
	}
	account, _ := play(t, script{"POST /k1/kubeconfig": {wrap(content), wrap(""), wrap(content + "- {name: b, user: {}}")}})
	file, err := account.Kubeconfig(t.Context(), k1, api.RoutePublic)
	require.NoError(t, err)
	require.Equal(t, content, string(file))
	for range 2 {
		_, err = account.Kubeconfig(t.Context(), k1, "")
		requireClass(t, cloud.Transient, err)
	}
	_, err = account.Kubeconfig(t.Context(), k1, api.RoutePrivate)
	requireClass(t, cloud.Refused, err)
}

func TestWhatOnlyAResetCanChangeIsInNoGroup(t *testing.T) {
	t.Parallel()
	for _, group := range ovh.Vendor.Dialect.Rules(api.Spec{}).Groups {
		for _, path := range group.Paths {
			require.NotContains(t, []string{"ovh", "region", "ovh.plan", "ovh.kubeProxyMode", "ovh.privateNetworkId", "ovh.nodesSubnetId"}, path)
		}
	}
}
