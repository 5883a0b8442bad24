package ibm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

const (
	fullVPC = `{"name":"demo","version":"4.20_openshift","endpoints":{"public":false},
		"ibm":{"vpcId":"v1","resourceGroupId":"g2","podSubnet":"172.17.0.0/18","serviceSubnet":"172.21.0.0/16","cosInstanceCrn":"cos",
			"securityGroups":["sg"],"outboundTrafficProtection":false,"imageSecurity":true,"tags":["a"],"kms":{"instanceId":"i","rootKeyId":"k"}},
		"pools":[{"name":"web","flavor":"bx2.4x16","size":2,"zones":[{"name":"eu-de-1","subnetId":"s1"}],"labels":{"a":"b"},
			"taints":[{"key":"t","effect":"NoSchedule"}],
			"ibm":{"operatingSystem":"RHCOS","secondaryStorage":"900gb","hostPoolId":"h1","entitlement":"cloud_pak","bootVolumeKey":{"instanceId":"i","rootKeyId":"k","accountId":"a"}}}]}`
	vpcPoolBody = `"name":"web","vpcID":"v1","flavor":"bx2.4x16","workerCount":2,"zones":[{"id":"eu-de-1","subnetID":"s1"}],"labels":{"a":"b"},
		"operatingSystem":"RHCOS","secondaryStorageOption":"900gb","workerVolumeEncryption":{"kmsInstanceID":"i","workerVolumeCRKID":"k","kmsAccountID":"a"}`
	fullClassic = `{"name":"demo","version":"1.35","endpoints":{"private":true},
		"pools":[{"name":"web","flavor":"b3c.4x16","labels":{"a":"b"},"ibm":{"isolation":"dedicated"},
			"zones":[{"name":"fra02","privateVlan":"1","publicVlan":"2"},{"name":"fra04","privateVlan":"3"}]}]}`
)

func spec(t *testing.T, text string) api.Spec { return parse[api.Spec](t, text) }

func TestCreateSendsEverySettingInIBMsSpelling(t *testing.T) {
	t.Parallel()
	s := playWith(t, cloud.Config{Project: "default"},
		step{call: "POST /global/v2/vpc/createCluster", reply: `{"clusterID":"c1"}`, body: `{"name":"demo","provider":"vpc-gen2",
			"kubeVersion":"4.20_openshift","disablePublicServiceEndpoint":true,"disableOutboundTrafficProtection":true,"podSubnet":"172.17.0.0/18",
			"serviceSubnet":"172.21.0.0/16","cosInstanceCRN":"cos","securityGroupIDs":["sg"],"defaultWorkerPoolEntitlement":"cloud_pak",
			"workerPool":{"hostPoolID":"h1",` + vpcPoolBody + `}}`},
		step{call: "POST /global/v1/clusters", reply: `{"id":"c2"}`, body: `{"name":"demo","masterVersion":"1.35","dataCenter":"fra02",
			"machineType":"b3c.4x16","workerNum":1,"isolation":"private","diskEncryption":true,"privateVlan":"1","publicVlan":"2",
			"publicServiceEndpoint":true,"privateSeviceEndpoint":true,"defaultWorkerPoolName":"web"}`},
		step{call: "POST /global/v2/vpc/createWorkerPool", body: `{"cluster":"c1","hostPool":"h1","entitlement":"cloud_pak",` + vpcPoolBody + `}`},
		step{call: "POST /global/v1/clusters/c1/workerpools", body: `{"name":"web","machineType":"b3c.4x16","sizePerZone":1,"isolation":"private",
			"diskEncryption":true,"labels":{"a":"b"},"zones":[{"id":"fra02","privateVlan":"1","publicVlan":"2"},{"id":"fra04","privateVlan":"3"}]}`})
	assert.Equal(t, "c1", must(s.Create(t.Context(), spec(t, fullVPC)))(t).ID)
	assert.Equal(t, "c2", must(s.Create(t.Context(), spec(t, fullClassic)))(t).ID)
	c := cluster("vpc")
	c.Spec.IBM.VPCID = "v1"
	require.NoError(t, s.CreatePool(t.Context(), c, spec(t, fullVPC).Pools[0]))
	require.NoError(t, s.CreatePool(t.Context(), cluster("classic"), spec(t, fullClassic).Pools[0]))
	assert.Equal(t, []string{"g2", "default", "g1", "g1"}, s.header("X-Auth-Resource-Group"))
}

func TestEachChangeIsOneUnforcedRequestWithTheResourceGroup(t *testing.T) {
	t.Parallel()
	ctx, vpc, classic := t.Context(), cluster("vpc"), cluster("classic")
	p, w := cloud.Pool{ID: "p1"}, cloud.Worker{ID: "w1"}
	set := func(group, want string) func(adapter) error {
		return func(a adapter) error { return a.Update(ctx, vpc, group, spec(t, `{"ibm":`+want+`}`)) }
	}
	setPool := func(c cloud.Cluster, group, want string) func(adapter) error {
		return func(a adapter) error { return a.UpdatePool(ctx, c, p, group, parse[api.PoolSpec](t, want)) }
	}
	for _, tc := range []struct {
		call, body string
		do         func(adapter) error
	}{
		{"POST /global/v2/enableKMS", `{"cluster":"c1","instance_id":"i","crk_id":"k","private_endpoint":true,"account_id":"a"}`,
			set("kms", `{"kms":{"instanceId":"i","rootKeyId":"k","privateEndpoint":true,"accountId":"a"}}`)},
		{"POST /global/v2/enableImageSecurity", `{"cluster":"c1"}`, set("imageSecurity", `{"imageSecurity":true}`)},
		{"POST /global/v2/disableImageSecurity", `{"cluster":"c1"}`, set("imageSecurity", `{"imageSecurity":false}`)},
		{"POST /global/network/v2/outbound-traffic-protection", `{"cluster":"c1","operation":"disable-outbound-protection"}`,
			set("outboundTrafficProtection", `{"outboundTrafficProtection":false}`)},
		{"PUT /global/v1/clusters/c1", `{"action":"update","version":"4.21_openshift"}`, func(a adapter) error { return a.Upgrade(ctx, vpc, "4.21_openshift") }},
		{"DELETE /global/v1/clusters/c1?deleteResources=false", "", func(a adapter) error { return a.Delete(ctx, vpc, false) }},
		{"DELETE /global/v1/clusters/c1?deleteResources=true", "", func(a adapter) error { return a.Delete(ctx, classic, true) }},
		{"POST /global/v2/disablePublicServiceEndpoint", `{"cluster":"c1"}`, func(a adapter) error { return a.SetEndpoint(ctx, vpc, api.RoutePublic, false) }},
		{"PUT /global/v1/clusters/c1", `{"action":"enablePrivateServiceEndpoint"}`, func(a adapter) error { return a.SetEndpoint(ctx, classic, api.RoutePrivate, true) }},
		{"POST /global/v2/vpc/replaceWorker", `{"cluster":"c1","workerID":"w1","update":false}`, func(a adapter) error { return a.Reload(ctx, vpc, p, w, false) }},
		{"POST /global/v2/vpc/replaceWorker", `{"cluster":"c1","workerID":"w1","update":true}`, func(a adapter) error { return a.Reload(ctx, vpc, p, w, true) }},
		{"PUT /global/v1/clusters/c1/workers/w1", `{"action":"reload"}`, func(a adapter) error { return a.Reload(ctx, classic, p, w, false) }},
		{"PUT /global/v1/clusters/c1/workers/w1", `{"action":"update"}`, func(a adapter) error { return a.Reload(ctx, classic, p, w, true) }},
		{"POST /global/v2/setWorkerPoolTaints", `{"cluster":"c1","workerpool":"p1","taints":{"k":":NoSchedule"}}`,
			setPool(classic, "taints", `{"taints":[{"key":"k","effect":"NoSchedule"}]}`)},
		{"POST /global/v2/setWorkerPoolTaints", `{"cluster":"c1","workerpool":"p1","taints":{}}`, setPool(vpc, "taints", `{"taints":[]}`)},
		{"POST /global/v2/setWorkerPoolLabels", `{"cluster":"c1","workerpool":"p1","labels":{}}`, setPool(vpc, "labels", `{"labels":{}}`)},
		{"POST /global/v2/setWorkerPoolOperatingSystem", `{"cluster":"c1","workerPool":"p1","operatingSystem":"RHCOS"}`,
			setPool(vpc, "operatingSystem", `{"ibm":{"operatingSystem":"RHCOS"}}`)},
		{"POST /global/v2/resizeWorkerPool", `{"cluster":"c1","workerpool":"p1","size":0}`, setPool(vpc, "size", `{"size":0}`)},
		{"PATCH /global/v1/clusters/c1/workerpools/p1", `{"state":"resizing","sizePerZone":4}`, setPool(classic, "size", `{"size":4}`)},
		{"DELETE /global/v1/clusters/c1/workerpools/a%2Fb%3F", "", func(a adapter) error { return a.DeletePool(ctx, classic, cloud.Pool{ID: "a/b?"}) }},
	} {
		s := play(t, step{call: tc.call, body: tc.body, status: 204})
		assert.NoError(t, tc.do(s), tc.call)
		assert.Equal(t, []string{"g1"}, s.header("X-Auth-Resource-Group"), tc.call)
	}
}

func TestHarmfulRequestsAreNeverSent(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), cluster("classic")
	c.Status.Endpoints.Private = false
	s := play(t, step{call: getCluster, reply: `{"id":"c1","publicServiceEndpointEnabled":true}`})
	autoscaled := cloud.Pool{Spec: parse[api.PoolSpec](t, `{"autoscale":{"enabled":true}}`)}
	for name, err := range map[string]error{
		"no endpoint left": s.SetEndpoint(ctx, c, api.RoutePublic, false),
		"private off":      s.SetEndpoint(ctx, c, api.RoutePrivate, false),
		"KMS with no key":  s.Update(ctx, c, "kms", spec(t, `{"ibm":{"kms":{"enabled":true}}}`)),
		"no version":       s.Upgrade(ctx, c, ""),
		"autoscaled size":  s.UpdatePool(ctx, c, autoscaled, "size", api.PoolSpec{Size: new(1)}),
		"no zone left":     s.UpdatePool(ctx, c, cloud.Pool{}, "zones", api.PoolSpec{}),
		"no pool id":       s.DeletePool(ctx, c, cloud.Pool{}),
	} {
		assert.Equal(t, cloud.Refused, cloud.ClassOf(err), name)
	}
}

func TestZonesAreAddedBeforeTheyAreRemovedAndARepeatSendsWhatIsLeft(t *testing.T) {
	t.Parallel()
	remove := step{call: "POST /global/v2/removeWorkerPoolZone", body: `{"cluster":"c1","workerpool":"p1","zone":"z1"}`}
	s := play(t,
		step{call: getPools, reply: `[{"id":"p1","zones":[{"id":"z1"}]}]`},
		step{call: "POST /global/v2/vpc/createWorkerPoolZone", body: `{"cluster":"c1","id":"z2","subnetID":"s2","workerPoolID":"p1"}`},
		step{call: remove.call, status: 500},
		step{call: getPools, reply: `[{"id":"p1","zones":[{"id":"z1"},{"id":"z2"},{"id":"someone-elses"}]}]`},
		remove)
	p := cloud.Pool{ID: "p1", Spec: api.PoolSpec{Zones: []api.Zone{{Name: "z1"}}}}
	want := api.PoolSpec{Zones: []api.Zone{{Name: "z2", SubnetID: "s2"}}}
	require.Error(t, s.UpdatePool(t.Context(), cluster("vpc"), p, "zones", want))
	require.NoError(t, s.UpdatePool(t.Context(), cluster("vpc"), p, "zones", want))
}
