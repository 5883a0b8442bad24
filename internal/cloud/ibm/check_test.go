package ibm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ibm"
)

const liveVPC = `{"name":"demo","version":"4.20_openshift","region":"eu-de","ibm":{"infrastructure":"vpc","vpcId":"v1","kms":{"enabled":true},"tags":[]},
	"pools":[{"name":"web","size":1,"autoscale":{"enabled":false},"zones":[{"name":"eu-de-1","subnetId":"s1"},{"name":"eu-de-2","subnetId":"s2"}]}]}`

func faultFields(faults api.Faults) string {
	var fields []string
	for _, fault := range faults {
		if fault.Unsupported {
			fault.Field += "(unsupported)"
		}
		fields = append(fields, fault.Field)
	}
	return strings.Join(fields, " ")
}

func TestCheckRefusesByNameWhatIBMWouldRefuseOrIgnore(t *testing.T) {
	t.Parallel()
	live := spec(t, liveVPC)
	web := func(fields string) string { return `{"pools":[{"name":"web",` + fields + `}]}` }
	for wish, fields := range map[string]string{
		`{"allowList":[]}`:                                                                   "",
		`{"allowList":["10.0.0.0/8"]}`:                                                       "allowList(unsupported)",
		`{"ibm":{"kms":{"enabled":false}}}`:                                                  "ibm.kms.enabled(unsupported)",
		`{"ibm":{"kms":{"rootKeyId":"k"}}}`:                                                  "ibm.kms.instanceId",
		`{"ibm":{"tags":["Slipway:x"]}}`:                                                     "ibm.tags",
		`{"pools":[{"name":"new"}]}`:                                                         "pools[new].flavor pools[new].zones",
		web(`"size":0`):                                                                      "pools[web].size",
		web(`"zones":[]`):                                                                    "pools[web].zones",
		web(`"zones":[{"name":"eu-de-1"}]`):                                                  "pools[web].zones",
		web(`"size":2,"zones":[{"name":"eu-de-1"}]`):                                         "",
		web(`"size":2,"zones":[{"name":"eu-de-3"}]`):                                         "pools[web].zones[eu-de-3].subnetId",
		web(`"autoscale":{"enabled":true,"min":1,"max":2}`):                                  "pools[web].autoscale(unsupported)",
		web(`"labels":{"kubernetes.io/role":"x","a":"b"}`):                                   "pools[web].labels",
		web(`"ibm":{"isolation":"shared"}`):                                                  "pools[web].ibm.isolation",
		web(`"size":2,"zones":[{"name":"eu-de-1","subnetId":"s9"}]`):                         "pools[web].zones[eu-de-1].subnetId",
		web(`"size":2,"zones":[{"name":"eu-gb-1","subnetId":"s9"}]`):                         "pools[web].zones[eu-gb-1].name",
		web(`"taints":[{"key":"k","effect":"NoSchedule"},{"key":"k","effect":"NoExecute"}]`): "pools[web].taints",
		// Another VPC means another cluster, whose subnets are free to differ.
		`{"ibm":{"vpcId":"v2"},"pools":[{"name":"web","zones":[{"name":"eu-de-1","subnetId":"s9"}]}]}`: "",
	} {
		_, faults := ibm.Vendor.Dialect.Check(spec(t, wish), &live)
		assert.Equal(t, fields, faultFields(faults), wish)
	}
}

func TestCheckRefusesANewClusterThatIBMCannotCreate(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ base, old, edit, fields string }{
		{fullVPC, "", "", ""},
		{fullClassic, "", "", ""},
		{`{"name":"9lives"}`, "", "", "name pools"},
		{fullVPC, `"cosInstanceCrn":"cos",`, "", "ibm.cosInstanceCrn"},
		{fullVPC, `"vpcId":"v1"`, `"infrastructure":"vpc"`, "ibm.vpcId"},
		{fullVPC, `"public":false`, `"private":false`, "endpoints.private"},
		{fullVPC, `"size":2`, `"size":1`, "pools[web].size"},
		{fullVPC, `"name":"demo"`, `"name":"demo","region":"us-south"`, "region"},
		{fullVPC, `172.21.0.0/16`, `172.17.0.0/16`, "ibm.serviceSubnet"},
		{fullVPC, `4.20_openshift`, `1.35`, "ibm.cosInstanceCrn pools[web].ibm.entitlement"},
		{fullClassic, `"private":true`, `"public":false`, "endpoints.public"},
		{fullClassic, `"1.35","endpoints":{`, `"4.20_openshift","endpoints":{"public":false,`, "pools[web].size endpoints.public(unsupported)"},
		{fullClassic, `"privateVlan":"3"`, `"subnetId":"3"`, "pools[web].zones[fra04].subnetId pools[web].zones[fra04].privateVlan"},
		{fullClassic, `"name":"demo"`, `"name":"demo","region":"eu-de","ibm":{"securityGroups":["sg"]}`, "ibm.securityGroups"},
	} {
		_, faults := ibm.Vendor.Dialect.Check(spec(t, strings.Replace(tc.base, tc.old, tc.edit, 1)), nil)
		assert.Equal(t, tc.fields, faultFields(faults), "%s -> %s", tc.old, tc.edit)
	}
}

func TestCheckSettlesTheFormAndFillsInNoDefaults(t *testing.T) {
	t.Parallel()
	const text = `{"ibm":{"tags":["B","a","b"],"kms":{"instanceId":"i","rootKeyId":"k"}},"pools":[{"name":"web","flavor":"BX2.4x16","ibm":{"operatingSystem":"rhcos"}}]}`
	wish, live := spec(t, text), spec(t, liveVPC)
	want, faults := ibm.Vendor.Dialect.Check(wish, &live)
	require.Empty(t, faults)
	assert.Equal(t, spec(t, `{"ibm":{"infrastructure":"vpc","tags":["a","b"],"kms":{"enabled":true,"instanceId":"i","rootKeyId":"k"}},
		"pools":[{"name":"web","flavor":"bx2.4x16","ibm":{"operatingSystem":"RHCOS"}}]}`), want)
	assert.Equal(t, spec(t, text), wish)
	assert.Equal(t, spec(t, liveVPC), live)
}

func TestBornLeavesOutWhatTheCreateRequestCannotCarry(t *testing.T) {
	t.Parallel()
	born := func(text string) api.Spec {
		want, _ := ibm.Vendor.Dialect.Check(spec(t, text), nil)
		want.Pools = append(want.Pools, api.PoolSpec{Name: "second"})
		return ibm.Vendor.Dialect.Born(want)
	}
	vpc := born(fullVPC)
	for _, later := range []string{`"kms"`, `"tags"`, `"imageSecurity"`, `"taints"`, `"second"`} {
		assert.NotContains(t, asJSON(t, vpc), later)
	}
	assert.NotEmpty(t, vpc.Pools[0].Labels)
	classic := born(fullClassic).Pools[0]
	assert.Len(t, classic.Zones, 1)
	assert.Nil(t, classic.Labels)
}

func TestRulesFollowTheKindOfCluster(t *testing.T) {
	t.Parallel()
	rules := func(version api.Version, settings api.IBMSpec) cloud.Rules {
		return ibm.Vendor.Dialect.Rules(api.Spec{Version: version, IBM: &settings})
	}
	vpc, classic := rules("1.35", api.IBMSpec{Infrastructure: "vpc"}), rules("1.35", api.IBMSpec{Infrastructure: "classic"})
	assert.Equal(t, cloud.EndpointRules{EnablePublic: true, DisablePublic: true}, *vpc.Endpoints)
	assert.True(t, classic.Endpoints.EnablePrivate && classic.Endpoints.WorkersLearnPrivate)
	assert.Equal(t, []any{cloud.Replace, "IngressReady", true, 2}, []any{vpc.Reload, vpc.Stage, vpc.Sweeps, vpc.MaxSkew})
	assert.Equal(t, []any{cloud.InPlace, "", false}, []any{classic.Reload, classic.Stage, classic.Sweeps})

	openShift := rules("4.20_openshift", api.IBMSpec{Infrastructure: "classic", WaitTill: "OneWorkerNodeReady"})
	assert.Zero(t, *openShift.Endpoints)
	assert.Equal(t, []any{1, cloud.StageOneWorker, true}, []any{openShift.MaxSkew, openShift.Stage, openShift.StageOnly})
}
