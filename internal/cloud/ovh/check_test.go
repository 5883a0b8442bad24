package ovh_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud/ovh"
)

const liveSpec = `{"region":"GRA11","version":"1.32","allowList":[],
	"ovh":{"plan":"free","admissionPlugins":{"enabled":["NodeRestriction"],"disabled":["AlwaysPullImages"]},"oidc":{"enabled":false}},
	"pools":[{"name":"auto","autoscale":{"enabled":true,"min":3,"max":6}},
	{"name":"Apart_1","size":4,"autoscale":{"enabled":false,"min":0,"max":100},"ovh":{"antiAffinity":true}}]}`

func requireFaults(t *testing.T, live *api.Spec, cases map[string][]string) {
	for want, fields := range cases {
		_, faults := ovh.Vendor.Dialect.Check(parse[api.Spec](t, want), live)
		var got []string
		for _, fault := range faults {
			got = append(got, fault.Field)
		}
		require.ElementsMatch(t, fields, got, "%s: %v", want, faults)
	}
}

func TestCheckNamesAllThatANewClusterLacks(t *testing.T) {
	t.Parallel()
	requireFaults(t, nil, map[string][]string{
		`{"pools":[{"name":"Web"}]}`: {"region", "pools[Web].name", "pools[Web].flavor"},
		`{"region":"eu-west-par","pools":[{"name":"a","flavor":"f"},{"name":"b","flavor":"f","zones":[{"name":"gra"}]}]}`: {
			"ovh.plan", "ovh.privateNetworkId", "pools[a].zones", "pools[b].zones",
		},
		`{"region":"GRA11","ovh":{"nodesSubnetId":"` + subnet + `"}}`:                                                         {"ovh.nodesSubnetId"},
		`{"region":"GRA11","ovh":{"privateNetworkId":"pn-123_0"}}`:                                                            {"ovh.privateNetworkId"},
		`{"region":"RBX-A","ovh":{"privateNetworkId":"` + network + `","privateNetwork":{"defaultVrackGateway":"10.0.0.1"}}}`: {"ovh.privateNetwork.defaultVrackGateway"},
	})
}

func TestCheckJudgesTheWishLaidOverTheLiveCluster(t *testing.T) {
	t.Parallel()
	requireFaults(t, new(parse[api.Spec](t, liveSpec)), map[string][]string{
		`{"version":"1.32.5"}`:                                                      {"version"},
		`{"version":"4.20_openshift"}`:                                              {"version"},
		`{"allowList":["2001:db8::/32"]}`:                                           {"allowList"},
		`{"ovh":{"loadBalancersSubnetId":"` + subnet + `"}}`:                        {"ovh.loadBalancersSubnetId"},
		`{"ovh":{"privateNetwork":{"defaultVrackGateway":"gw"}}}`:                   {"ovh.privateNetwork", "ovh.privateNetwork.defaultVrackGateway"},
		`{"ovh":{"admissionPlugins":{"disabled":["NodeRestriction"]}}}`:             {"ovh.admissionPlugins.disabled"},
		`{"ovh":{"kubeProxy":{"ipvs":{"tcpTimeout":"PT4S"}}}}`:                      {"ovh.kubeProxy.ipvs.tcpTimeout"},
		`{"ovh":{"kubeProxy":{"ipvs":{"tcpTimeout":"PT0S","syncPeriod":"PT0S"}}}}`:  nil,
		`{"ovh":{"oidc":{"caContent":"-----BEGIN"}}}`:                               {"ovh.oidc.issuerUrl", "ovh.oidc.clientId", "ovh.oidc.caContent"},
		`{"ovh":{"oidc":{"enabled":false,"clientId":"c"}}}`:                         {"ovh.oidc.enabled"},
		`{"pools":[{"name":"auto","autoscale":{"enabled":true,"max":2}}]}`:          {"pools[auto].autoscale.max"},
		`{"pools":[{"name":"auto","autoscale":{"enabled":true,"min":7}}]}`:          {"pools[auto].autoscale.min"},
		`{"pools":[{"name":"auto","size":1,"autoscale":{"enabled":false}}]}`:        {"pools[auto].size"},
		`{"pools":[{"name":"auto","size":1}]}`:                                      nil,
		`{"pools":[{"name":"auto","ovh":{"attachFloatingIps":true}}]}`:              {"pools[auto].ovh.attachFloatingIps"},
		`{"pools":[{"name":"Apart_1","size":6}]}`:                                   {"pools[Apart_1].size"},
		`{"pools":[{"name":"Apart_1","autoscale":{"enabled":false,"max":3}}]}`:      {"pools[Apart_1].size"},
		`{"pools":[{"name":"Apart_1","autoscale":{"enabled":true,"max":3}}]}`:       nil,
		`{"pools":[{"name":"a","flavor":"f","zones":[{"name":"x"},{"name":"y"}]}]}`: {"pools[a].zones"},
		`{"pools":[{"name":"a","flavor":"f","zones":[{"name":"x"}]}]}`:              {"pools[a].zones"},
		`{"pools":[{"name":"auto","zones":[{"name":"x","subnetId":"s"}]}]}`:         {"pools[auto].zones"},
	})
}

func TestCheckSettlesTheFormAndFillsInNoDefault(t *testing.T) {
	t.Parallel()
	live := parse[api.Spec](t, liveSpec)
	for text, settled := range map[string]string{
		`{}`: `{}`,
		`{"region":"gra11","pools":[{"name":"auto","flavor":"B3-8"}],"ovh":{"oidc":{}}}`: `{"region":"GRA11","pools":[{"name":"auto","flavor":"b3-8"}],"ovh":{}}`,
		`{"ovh":{"oidc":{"issuerUrl":"https://a","clientId":"c"}}}`:                      `{"ovh":{"oidc":{"enabled":true,"issuerUrl":"https://a","clientId":"c"}}}`,
		`{"ovh":{"admissionPlugins":{"disabled":[]}}}`:                                   `{"ovh":{"admissionPlugins":{"enabled":["AlwaysPullImages","NodeRestriction"],"disabled":[]}}}`,
		`{"ovh":{"admissionPlugins":{"enabled":[]}}}`:                                    `{"ovh":{"admissionPlugins":{"enabled":["NodeRestriction"],"disabled":["AlwaysPullImages"]}}}`,
		`{"ovh":{"admissionPlugins":{"enabled":["AlwaysPullImages"]}}}`:                  `{"ovh":{"admissionPlugins":{"enabled":["AlwaysPullImages","NodeRestriction"],"disabled":[]}}}`,
	} {
		want := parse[api.Spec](t, text)
		checked, faults := ovh.Vendor.Dialect.Check(want, &live)
		require.Empty(t, faults)
		require.Equal(t, parse[api.Spec](t, settled), checked)
		require.Equal(t, parse[api.Spec](t, text), want, "the argument was changed")
		require.Equal(t, parse[api.Spec](t, liveSpec), live, "the argument was changed")
	}
}
