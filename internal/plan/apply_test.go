package plan_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

func TestSettingsAreComparedByMeaning(t *testing.T) {
	runApplyCases(t, []applyCase{
		{"omitted is left alone", onOVH, "ovh: {}", stepsOf()},
		{"addresses are a set", onOVH, "allowList: [198.51.100.7/32, 203.0.113.0/24, 198.51.100.7]", stepsOf()},
		{"durations", onOVH, "ovh: {kubeProxy: {iptables: {syncPeriod: PT1M}}}", stepsOf()},
		{"times", onIONOS, "ionos: {maintenanceWindow: {day: sunday, time: 02:00:00Z}}", stepsOf()},
		{"tags ignore case", onVPC, "ibm: {tags: [A]}", stepsOf()},
		{"empty equals unset", onOVH, "ovh: {loadBalancersSubnetId: ''}\npools: [{name: auto, labels: {}, taints: []}]", stepsOf()},
		{"an element keeps what it omits", onIONOS, "pools: [{name: auto, ionos: {lans: [{id: 1}]}}]", stepsOf()},
		{"empty clears", onIONOS, "ionos: {auditBuckets: []}", stepsOf("Set the audit log's bucket").saying("ionos.auditBuckets: [audit] > []")},
		{"no disabled plugin restores the defaults", onOVH, "ovh: {admissionPlugins: {disabled: []}}", stepsOf("Set the admission plugins")},
		{"a taint's value counts", onOVH, "pools: [{name: web, taints: [{key: k, value: v, effect: NoSchedule}]}]", stepsOf("Set the labels, annotations and taints of pool web")},
		{"a newer live version", onOVH, "version: 1.33", stepsOf().saying("newer than the spec's 1.33")},
		{"a newer live patch", onIONOS, "version: 1.34.1", stepsOf()},
		{"unverifiable", onVPC, "ibm: {securityGroups: [x]}", stepsOf().saying("unverifiable", "ibm.securityGroups")},
	})
}

func TestApplyOrdersAndRefuses(t *testing.T) {
	runApplyCases(t, []applyCase{
		{"protections, growth, upgrade, new pools, then what takes away", onOVH, `
name: other
version: 1.35
allowList: [192.0.2.0/24]
prune: true
pools: [{name: next, flavor: c3-4}, {name: web, size: 4}]`, stepsOf(
			"Set the allow-list", "Set the name", "Set the size and autoscaling of pool web", "Wait until the workers of web are ready",
			"Upgrade the control plane from 1.34 to 1.35, and the workers with it",
			"Create pool next", "Wait until the workers of next are ready", "Drain pool auto", "Delete pool auto")},
		{"all faults at once", onOVH, "region: SBG5\nversion: 1.35.1\nallowList: []\npools: [{name: web, flavor: c3-4}]",
			refusalOf("region: is fixed at GRA11", "version: ", "allowList: this would open", "pools[web].flavor: is fixed at b3-8")},
		{"opening when allowed", onOVH, "allowList: []\nallowOpen: true", stepsOf("Set the allow-list")},
		{"another cloud's block", onOVH, "ionos: {public: true}", refusalOf("ionos: account")},
		{"an allow-list on IBM", onVPC, "allowList: [192.0.2.0/24]", refusalOf("allowList: Slipway sets no allow-list")},
		{"reapply without a key", onVPC, "reapply: [ibm.kms]", refusalOf("reapply: the spec gives nothing")},
		{"allowReplace without a cause", onOVH, "allowReplace: true\nconfirm: prod\nname: other", stepsOf("Set the name")},
	})
}

func TestPoolsGrowBeforeTheyShrink(t *testing.T) {
	const scale, waitWeb, waitAuto = "Set the size and autoscaling of pool ", "Wait until the workers of web are ready", "Wait until the workers of auto are ready"
	const next, waitNext = "Create pool next", "Wait until the workers of next are ready"
	runApplyCases(t, []applyCase{
		{"unlisted pools stay", onOVH, "pools: []", stepsOf().saying("pool web is not in the spec")},
		{"prune needs a list", onOVH, "prune: true", refusalOf("prune: the spec omits pools")},
		{"a shrink comes last", onOVH, "pools: [{name: web, size: 1}, {name: next, flavor: b3-8}]", stepsOf(next, waitNext, scale+"web", waitWeb).saying("can't drain")},
		{"so does a lower maximum", onOVH, "pools: [{name: auto, autoscale: {max: 2}}, {name: next, flavor: b3-8}]", stepsOf(next, waitNext, scale+"auto", waitAuto)},
		{"even as the autoscaler goes off", onOVH, "pools: [{name: auto, autoscale: {enabled: false, max: 2}}, {name: next, flavor: b3-8}]",
			stepsOf(next, waitNext, scale+"auto", waitAuto)},
		{"an autoscaled pool's size is left alone", onIONOS, "pools: [{name: auto, size: 1}]", stepsOf().saying("its size is left alone")},
		{"bounds turn the autoscaler on", onOVH, "pools: [{name: web, size: 1, autoscale: {max: 8}}]", stepsOf(scale+"web", waitWeb).saying("autoscale.enabled: false > true")},
		{"a first size outside the bounds", onOVH, "pools: [{name: next, flavor: b3-8, size: 9, autoscale: {max: 2}}]", refusalOf("pools[next].size: 9 lies outside")},
		{"a zone is added before another is drained", onVPC, "pools: [{name: web, zones: [{name: eu-de-2}, {name: eu-de-3, subnetId: s3}]}]",
			stepsOf("Set the zones of pool web", waitWeb, "Drain zone eu-de-1 of pool web", "Set the zones of pool web", waitWeb)},
		{"taints follow a new pool at once", onVPC, "pools: [{name: next, flavor: f, zones: [{name: eu-de-1, subnetId: s1}], taints: [{key: k, effect: NoExecute}]}]",
			stepsOf(next, "Set the taints of pool next", waitNext)},
		{"pruning without a drain", onOVH, "pools: [{name: web}]\nprune: true\nrollout: {drain: false}", stepsOf("Delete pool auto")},
		{"IBM keeps a worker", onVPC, "pools: []\nprune: true", refusalOf("prune: this would leave 0 workers")},
		{"a pool's field never replaces the cluster", onOVH, "allowReplace: true\nconfirm: prod\npools: [{name: web, flavor: c3-4}]", refusalOf("add a pool under a new name")},
		{"IBM's autoscaler", onVPC, "pools: [{name: web, autoscale: {max: 3}}]", refusalOf("pools[web].autoscale: IBM's autoscaler is an add-on")},
	})
}

func TestANewClusterIsProtectedFirst(t *testing.T) {
	const create, wait = "Create cluster prod", "Wait until the workers are ready"
	const vpc = "name: prod\npools: [{name: web, flavor: f, zones: [{name: eu-de-1, subnetId: s}], taints: [{key: k, effect: NoSchedule}]}]\n"
	runApplyCases(t, []applyCase{
		{"OVHcloud", subject{vendor: onOVH.vendor}, "name: prod" + onOVH.spec,
			stepsOf(create, "Set the allow-list", "Set the OIDC provider", "Create pool web", "Create pool auto", wait)},
		{"IONOS", subject{vendor: onIONOS.vendor}, "name: prod\nallowList: [192.0.2.0/24]", stepsOf(create).saying("allowList:  > [192.0.2.0/24]")},
		{"IBM", subject{vendor: onVPC.vendor}, vpc + "ibm: {vpcId: v, tags: [a], kms: {instanceId: i, rootKeyId: r}}",
			stepsOf(create, "Set the taints of pool web", "Set the encryption of secrets", "Set the tags", wait+", and for the stage IngressReady")},
		{"an early stage", subject{vendor: onVPC.vendor}, vpc + "ibm: {vpcId: v, waitTill: masternodeready}",
			stepsOf(create, "Set the taints of pool web", "Wait for the stage MasterNodeReady")},
		{"all that it lacks", subject{vendor: onOVH.vendor}, "name: prod\nendpoints: {public: false}\npools: [{name: web}]",
			refusalOf("region: ", "pools[web].flavor: ", "endpoints: ")},
	})
}

func TestAReplacementCarriesOverWhatTheSpecOmits(t *testing.T) {
	t.Parallel()
	const ipvs, podSubnet = "ovh: {kubeProxyMode: ipvs}\n", "ibm: {podSubnet: 172.18.0.0/18}\n"
	for _, c := range []struct {
		name         string
		on           subject
		request      string
		has, lacks   []string
		refusalParts []string
	}{
		{name: "protections and sizes", on: onOVH, request: ipvs + "version: 1.33",
			has: []string{`"version":"1.34"`, `"203.0.113.0/24"`, `"issuerUrl":"https://a"`, `"name":"web","flavor":"b3-8","size":3`, `"name":"auto","flavor":"b3-8","size":5`}},
		{name: "a private endpoint", on: onVPC, request: podSubnet, has: []string{`"public":false`, `"tags":["a"]`}},
		{name: "but no pruned pool", on: onOVH, request: ipvs + "prune: true\npools: [{name: web}]", lacks: []string{`"auto"`}},
		{name: "new bounds", on: onOVH, request: ipvs + "pools: [{name: auto, autoscale: {max: 2}}, {name: web, autoscale: {max: 7}}]",
			has: []string{`"size":2,"autoscale":{"enabled":true,"min":1,"max":2}`, `"size":3,"autoscale":{"enabled":true,"min":0,"max":7}`}},
		{name: "what is turned off", on: onOVH, request: "ovh: {kubeProxyMode: ipvs, oidc: {enabled: false}, admissionPlugins: {enabled: [AlwaysPullImages]}}",
			has: []string{`"disabled":[]`}, lacks: []string{"issuerUrl"}},
		{name: "a key turns encryption on", on: onVPC, request: "ibm: {podSubnet: 172.18.0.0/18, kms: {instanceId: i, rootKeyId: r}}", has: []string{`"kms":{"enabled":true`}},
		{name: "what the new cluster can't have", on: onIONOS, request: "ionos: {public: true}\npools: [{name: auto, autoscale: {enabled: false}}]",
			has: []string{`"audit"`, `"size":5`}, lacks: []string{"natGatewayIp", `"max"`}},
		{name: "ids of the old region", on: onIONOS, request: "region: de/txl", refusalParts: []string{"ionos.natGatewayIp: ", "pools[auto].ionos.datacenterId: ", "old region"}},
		{name: "a network of the old region", on: onOVH, request: "region: SBG5", refusalParts: []string{"ovh.privateNetworkId: "}},
		{name: "a network of the new one", on: onOVH, request: "region: SBG5\novh: {privateNetworkId: " + otherID + "}", has: []string{otherID, `"account":"a"`}},
		{name: "subnets of the old VPC", on: onVPC, request: "ibm: {vpcId: v2}", refusalParts: []string{"pools[web].zones: "}},
		{name: "the same by zone name", on: onVPC, request: "ibm: {vpcId: v2}\npools: [{name: web, zones: [{name: eu-de-1}]}]", refusalParts: []string{"zones[eu-de-1].subnetId: "}},
		{name: "subnets of the new VPC", on: onVPC, request: "ibm: {vpcId: v2}\npools: [{name: web, zones: [{name: eu-de-1, subnetId: s9}]}]", has: []string{`"name":"web"`, "s9"}},
		{name: "what the cloud lacks", on: onVPC, request: podSubnet + "allowList: [192.0.2.0/24]", refusalParts: []string{"allowList: "}},
		{name: "opening", on: onOVH, request: ipvs + "allowList: []", refusalParts: []string{"set allowOpen"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			facts, request := c.on.facts(t), "allowReplace: true\nconfirm: prod\n"+c.request
			if live := facts.Live.Spec; !strings.Contains(request, "allowList") && len(live.AllowList) > 0 {
				_, err := planApply(t, facts, request)
				require.ErrorContains(t, err, "allowList: a replacement needs it in the spec")
				request += "\nallowList: [203.0.113.0/24]"
			} else if live.Endpoints != nil && !*live.Endpoints.Public {
				_, err := planApply(t, facts, request)
				require.ErrorContains(t, err, "endpoints: a replacement needs it in the spec")
				request += "\nendpoints: {public: false}"
			}
			p, err := planApply(t, facts, request)
			if c.refusalParts != nil {
				refusalOf(c.refusalParts...).require(t, p, err)
				return
			}
			require.NoError(t, err)
			require.True(t, p.Steps[0].Destroys && p.Steps[0].Irreversible)
			next, err := json.Marshal(p.Want)
			require.NoError(t, err)
			for _, part := range c.has {
				require.Contains(t, string(next), part)
			}
			for _, part := range c.lacks {
				require.NotContains(t, string(next), part)
			}
		})
	}
}

func TestAllowListEdits(t *testing.T) {
	t.Parallel()
	set := stepsOf("Set the allow-list")
	for _, c := range []applyCase{
		{"set", onOVH, "set: [192.0.2.1]", set.saying("> [192.0.2.1/32]")},
		{"set restricts an open cluster", onIONOS, "set: ['2001:db8::1']", set.saying("[] > [2001:db8::1/128]")},
		{"add does not", onIONOS, "add: [192.0.2.1]", stepsOf().saying("only set restricts it")},
		{"add and remove", onOVH, "add: [192.0.2.1]\nremove: [198.51.100.7]", set.saying("> [192.0.2.1/32, 203.0.113.0/24]")},
		{"add what is there", onOVH, "add: [198.51.100.7]", stepsOf()},
		{"remove what is not", onOVH, "remove: [192.0.2.1]", stepsOf().saying("192.0.2.1/32 is no entry")},
		{"remove part of a range", onOVH, "remove: [203.0.113.9]", stepsOf().saying("203.0.113.0/24 stays")},
		{"remove all", onOVH, "remove: [198.51.100.7, 203.0.113.0/24]", refusalOf("remove: this would open")},
		{"remove all, when allowed", onOVH, "remove: [198.51.100.7, 203.0.113.0/24]\nallowOpen: true", set.saying("> []")},
		{"set none", onOVH, "set: []", refusalOf("set: this would open")},
		{"add everyone", onOVH, "add: [0.0.0.0/0]", refusalOf("add: this would open")},
		{"IPv6 on OVHcloud", onOVH, "add: ['2001:db8::/32']", refusalOf("only IPv4")},
		{"IBM", onVPC, "set: [192.0.2.1]", refusalOf("SetEndpoints")},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := fromYAML[api.AllowListRequest](t, "name: prod\n"+c.request)
			p, err := plan.Make(plan.Wish{Target: r.Target, AllowList: &r.AllowListChange}, c.on.facts(t))
			c.want.require(t, p, err)
		})
	}
}

func TestADescribedSpecAppliesAsNoChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit    func(*cloud.Snapshot)
		warning string
	}{
		"a lagging worker":     {func(s *cloud.Snapshot) { s.Workers[0].Version = "1.33.9" }, "oldest workers, 1.33"},
		"a pool that is going": {func(s *cloud.Snapshot) { s.Pools[0].Phase = cloud.Going }, "is being deleted"},
		"pools of one name":    {func(s *cloud.Snapshot) { s.Pools = append(s.Pools, s.Pools[0]) }, "several pools"},
		"an owed refresh":      {func(s *cloud.Snapshot) { s.Notes = []string{"owes-refresh"} }, "SetEndpoints finishes it"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, on := range []subject{onOVH, onIONOS, onVPC} {
				facts := on.facts(t)
				c.edit(facts.Live)
				spec, warnings := plan.Describe(*facts.Live)
				require.Len(t, warnings, 1)
				require.Contains(t, warnings[0], c.warning)
				p, err := plan.Make(plan.Wish{Target: spec.Target, Apply: &api.ApplyRequest{Spec: spec}}, facts)
				stepsOf().require(t, p, err)
			}
		})
	}
}
