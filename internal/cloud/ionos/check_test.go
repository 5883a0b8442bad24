package ionos_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud/ionos"
)

const machine = `"ionos":{"datacenterId":"` + datacenterID + `","cores":2,"ramMb":4096,"storageType":"SSD","storageGb":50}`

var dialect = ionos.Vendor.Dialect

// faulted lists the fields that Check refuses.
func faulted(want api.Spec, live *api.Spec) string {
	_, faults := dialect.Check(want, live)
	var fields []string
	for _, f := range faults {
		fields = append(fields, f.Field)
	}
	return strings.Join(fields, " ")
}

func TestCheckRefusesANewClusterByField(t *testing.T) {
	t.Parallel()
	const private = `"name":"a","region":"de/fra","ionos":{"public":false,`
	for fields, want := range map[string]string{
		`"name":"Prod_1.eu-x"`: "",
		``:                     "name",
		`"name":"prod-"`:       "name",
		`"name":"my prod"`:     "name",
		`"name":"` + strings.Repeat("a", 64) + `"`:                                     "name",
		`"name":"a","version":"4.20_openshift","region":"GRA11"`:                       "version region",
		`"name":"a","ionos":{"auditBuckets":[""]}`:                                     "ionos.auditBuckets",
		`"name":"a","ionos":{"public":false}`:                                          "region ionos.natGatewayIp",
		`"name":"a","ionos":{"natGatewayIp":"203.0.113.9","nodeSubnet":"10.0.0.0/16"}`: "ionos.natGatewayIp ionos.nodeSubnet",
		private + `"natGatewayIp":"203.0.113.9","nodeSubnet":"10.0.0.0/16"}`:           "",
		private + `"natGatewayIp":"2001:db8::1","nodeSubnet":"10.0.0.0/24"}`:           "ionos.natGatewayIp ionos.nodeSubnet",
		private + `"natGatewayIp":"203.0.113.9","nodeSubnet":"2001::/16"}`:             "ionos.nodeSubnet",
	} {
		assert.Equal(t, want, faulted(spec(t, fields), nil), fields)
	}
}

func TestCheckRefusesAPoolByFieldOverTheLiveOne(t *testing.T) {
	t.Parallel()
	live := spec(t, `"name":"prod","pools":[
		{"name":"fixed","size":2,"autoscale":{"enabled":false},"ionos":{"publicIps":["203.0.113.1","203.0.113.2","203.0.113.3"]}},
		{"name":"auto","autoscale":{"enabled":true,"min":3,"max":6}}]`)
	for fields, want := range map[string]string{
		`"name":"new","size":1,` + machine:  "",
		`"name":"new-","size":0,` + machine: "name size",
		`"name":"new","flavor":"b3-8"`:      "flavor ionos.datacenterId ionos.cores ionos.ramMb ionos.storageType ionos.storageGb size",
		`"name":"new","size":1,` + strings.NewReplacer("4096", "3000", ":50", ":10").Replace(machine): "ionos.ramMb ionos.storageGb",

		`"name":"fixed"`:          "",
		`"name":"fixed","size":3`: "ionos.publicIps",
		`"name":"fixed","size":3,"ionos":{"publicIps":[]}`:                 "",
		`"name":"fixed","autoscale":{"enabled":true,"min":1,"max":3}`:      "ionos.publicIps",
		`"name":"fixed","autoscale":{"enabled":true,"max":2}`:              "autoscale",
		`"name":"fixed","zones":[{"name":"ZONE_1"},{"name":"ZONE_2"}]`:     "zones",
		`"name":"fixed","zones":[{"name":"ZONE_3"}]`:                       "zones",
		`"name":"fixed","zones":[{"name":"AUTO","subnetId":"x"}]`:          "zones",
		`"name":"fixed","ionos":{"lans":[{"id":1},{"id":1,"dhcp":false}]}`: "ionos.lans",
		`"name":"auto","autoscale":{"enabled":true,"max":4}`:               "",
		`"name":"auto","autoscale":{"enabled":true,"max":3}`:               "autoscale",
		`"name":"auto","autoscale":{"enabled":true,"max":2}`:               "autoscale",
		`"name":"auto","autoscale":{"enabled":true,"min":0}`:               "autoscale.min",
		`"name":"auto","autoscale":{"enabled":false}`:                      "",
		`"name":"auto","autoscale":{"enabled":false,"min":1}`:              "autoscale",
		`"name":"auto","taints":[` + strings.Repeat(`{},`, 50) + `{}]`:     "taints",
	} {
		pool := poolSpec(t, fields)
		got := faulted(api.Spec{Pools: []api.PoolSpec{pool}}, &live)
		assert.Equal(t, strings.Count(got, "pools["+pool.Name+"]."), len(strings.Fields(want)), fields)
		assert.Equal(t, want, strings.ReplaceAll(got, "pools["+pool.Name+"].", ""), fields)
	}
}

func TestCheckSettlesCaseAndFillsInOnlyForNewPools(t *testing.T) {
	t.Parallel()
	live := spec(t, `"name":"prod","pools":[{"name":"a","size":1},{"name":"b","size":1}]`)
	fields := `"region":"DE/FRA","pools":[{"name":"a"},{"name":"b","zones":[{"name":"zone_1"}]},
		{"name":"c","size":1,` + strings.Replace(machine, "44ab", "44AB", 1) + `}]`
	want := spec(t, fields)
	checked, faults := dialect.Check(want, &live)
	require.Empty(t, faults)
	assert.Equal(t, spec(t, `"region":"de/fra","pools":[{"name":"a"},{"name":"b","zones":[{"name":"ZONE_1"}]},
		{"name":"c","size":1,"zones":[{"name":"AUTO"}],`+machine+`}]`), checked)
	assert.Equal(t, spec(t, fields), want, "Check changed its argument")
}

func TestWhateverIsLivePassesCheckUnchanged(t *testing.T) {
	t.Parallel()
	live := spec(t, `"name":"odd name","region":"elsewhere","ionos":{"public":false,"nodeSubnet":"10.0.0.0/20"},"pools":[
		{"name":"-a","size":0,"zones":[{"name":"ZONE_3"}],"ionos":{"ramMb":3000,"storageGb":10}},
		{"name":"b","autoscale":{"enabled":true,"min":2,"max":2},"ionos":{"publicIps":["203.0.113.1"]}}]`)
	checked, faults := dialect.Check(live, &live)
	assert.Empty(t, faults)
	assert.Equal(t, live, checked)
}

func TestALocationThatIsNotReadBackIsUnverifiable(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"region"}, dialect.Rules(get(t, "ACTIVE", `"name":"prod"`).Spec).Unverifiable)
	assert.Empty(t, dialect.Rules(get(t, "ACTIVE", `"name":"prod","location":"de/fra"`).Spec).Unverifiable)
}
