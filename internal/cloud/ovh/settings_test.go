package ovh_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

const provider = `{"issuerUrl":"https://id.example","clientId":"c","groupsClaim":["g"],"groupsPrefix":"old:","usernameClaim":"email","caContent":null}`

func TestSettingsReadBackInCanonicalForm(t *testing.T) {
	t.Parallel()
	account, _ := play(t, script{
		"GET /k1": {clusterIn("READY", `"privateNetworkId":"n","kubeProxyMode":null,"customization":{
			"apiServer":{"admissionPlugins":{"enabled":null,"disabled":["AlwaysPullImages"]}},
			"kubeProxy":{"iptables":{"minSyncPeriod":"P0D","syncPeriod":"PT1M"},"ipvs":{"syncPeriod":"PT1H","udpTimeout":"PT1M30S"}}}`)},
		"GET /k1/openIdConnect":               {ok(provider)},
		"GET /k1/ipRestrictions":              {ok(`["203.0.113.7","10.42.1.1/16","10.42.0.0/16","2001:DB8::/32"]`)},
		"GET /k1/privateNetworkConfiguration": {ok(`{"defaultVrackGateway":"10.0.0.1","privateNetworkRoutingAsDefault":null}`)},
		"GET /k1/nodepool":                    {ok("[" + poolWith(`"antiAffinity":true,"desiredNodes":3,"minNodes":0,"maxNodes":100`).body + "]")},
		"GET /k1/node":                        {ok("[]")},
	})
	s, err := snapshot(t, account, "k1")
	require.NoError(t, err)
	require.Equal(t, parse[api.Spec](t, `{"allowList":["10.42.0.0/16","2001:db8::/32","203.0.113.7/32"],"ovh":{
		"plan":"free","kubeProxyMode":"iptables","privateNetworkId":"n","loadBalancersSubnetId":"",
		"privateNetwork":{"defaultVrackGateway":"10.0.0.1","routingAsDefault":false},
		"admissionPlugins":{"enabled":["NodeRestriction"],"disabled":["AlwaysPullImages"]},
		"kubeProxy":{"iptables":{"minSyncPeriod":"PT0S","syncPeriod":"PT60S"},"ipvs":{"syncPeriod":"PT3600S","udpTimeout":"PT90S"}},
		"oidc":{"enabled":true,"issuerUrl":"https://id.example","clientId":"c","caContent":"","usernameClaim":"email","usernamePrefix":"",
		"groupsClaims":["g"],"groupsPrefix":"old:","requiredClaims":[],"signingAlgorithms":[]}}}`), s.Spec)
	requireNoChange(t, s.LiveSpec())
}

func TestAPassing404DoesNotHideTheOIDCProvider(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		answers []answer
		enabled bool
	}{
		{[]answer{notFound, ok(provider)}, true}, {[]answer{notFound}, false}, {[]answer{void}, false},
		{[]answer{ok(`{"issuerUrl":"","clientId":"","signingAlgorithms":["RS256"]}`)}, false},
	} {
		account, _ := play(t, script{"GET /k1/openIdConnect": c.answers, "GET /k1/ipRestrictions": {ok("[]")}})
		read, err := account.Settings(t.Context(), k1)
		require.NoError(t, err)
		require.Equal(t, c.enabled, *read.Spec.OVH.OIDC.Enabled)
		require.Equal(t, []api.CIDR{}, read.Spec.AllowList)
		requireNoChange(t, read.Spec)
	}
}

func TestEachGroupSendsItsOwnFieldsAndNoOthers(t *testing.T) {
	t.Parallel()
	want := parse[api.Spec](t, `{"name":"new","allowList":[],"ovh":{"updatePolicy":"NEVER_UPDATE","loadBalancersSubnetId":"",
		"privateNetwork":{"defaultVrackGateway":"","routingAsDefault":false},
		"admissionPlugins":{"enabled":["AlwaysPullImages","NodeRestriction"],"disabled":[]},
		"kubeProxy":{"iptables":{"syncPeriod":"PT0S"},"ipvs":{"tcpTimeout":"PT5S","tcpFinTimeout":"PT6S","udpTimeout":"PT7S"}}}}`)
	for group, c := range map[string]struct{ call, body string }{
		"allowList":           {"PUT /k1/ipRestrictions", `{"ips":[]}`},
		"name":                {"PUT /k1", `{"name":"new"}`},
		"updatePolicy":        {"PUT /k1/updatePolicy", `{"updatePolicy":"NEVER_UPDATE"}`},
		"loadBalancersSubnet": {"PUT /k1/updateLoadBalancersSubnetId", `{"loadBalancersSubnetId":null}`},
		"privateNetwork":      {"PUT /k1/privateNetworkConfiguration", `{"defaultVrackGateway":"","privateNetworkRoutingAsDefault":false}`},
		"admissionPlugins":    {"PUT /k1/customization", `{"apiServer":{"admissionPlugins":{"enabled":["AlwaysPullImages","NodeRestriction"],"disabled":[]}}}`},
		"kubeProxy": {"PUT /k1/customization", `{"kubeProxy":{"iptables":{"syncPeriod":"PT0S"},
			"ipvs":{"tcpTimeout":"PT5S","tcpFinTimeout":"PT6S","udpTimeout":"PT7S"}}}`},
	} {
		account, s := play(t, script{c.call: {void}})
		require.NoError(t, account.Update(t.Context(), k1, group, want))
		s.sent(t, c.call, c.body)
	}
}

func TestAnOmittedSettingIsNeverSentAsEmpty(t *testing.T) {
	t.Parallel()
	account, _ := play(t, script{})
	for _, group := range account.Rules(api.Spec{}).Groups {
		requireClass(t, cloud.Refused, account.Update(t.Context(), k1, group.Name, api.Spec{}))
	}
}

func TestOIDCIsSetChangedAndRemovedAccordingToWhatIsThere(t *testing.T) {
	t.Parallel()
	const read = "GET /k1/openIdConnect"
	on := parse[api.Spec](t, `{"ovh":{"oidc":{"enabled":true,"issuerUrl":"https://id.example","clientId":"d",
		"caContent":"","groupsClaims":[],"groupsPrefix":"","requiredClaims":["a=b"]}}}`)
	off := parse[api.Spec](t, `{"ovh":{"oidc":{"enabled":false,"issuerUrl":"https://id.example"}}}`)
	account, s := play(t, script{
		read:                     {void, ok(provider), ok(provider), void, broken},
		"POST /k1/openIdConnect": {ok(provider)}, "PUT /k1/openIdConnect": {void}, "DELETE /k1/openIdConnect": {void},
	})
	for _, want := range []api.Spec{on, on, off, off} {
		require.NoError(t, account.Update(t.Context(), k1, "oidc", want))
	}
	requireClass(t, cloud.Later, account.Update(t.Context(), k1, "oidc", on))
	s.sent(t, "POST /k1/openIdConnect", `{"issuerUrl":"https://id.example","clientId":"d","requiredClaim":["a=b"]}`)
	s.sent(t, "PUT /k1/openIdConnect", `{"issuerUrl":"https://id.example","clientId":"d","requiredClaim":["a=b"],
		"usernameClaim":"email","groupsClaim":[],"groupsPrefix":""}`)
	require.Len(t, s.got("DELETE /k1/openIdConnect"), 1)
}
