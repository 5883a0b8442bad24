package tfimport_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"example.com/slipway/api"
	"example.com/slipway/internal/tfimport"
)

var byCloud = tfimport.Accounts{"ovh": "o", "ionos": "n", "ibm": "i"}

func fixture(t testing.TB) string {
	text, err := os.ReadFile("testdata/three-clouds.tfstate")
	require.NoError(t, err)
	return string(text)
}

func read(t *testing.T, state string, accounts tfimport.Accounts) *tfimport.Import {
	t.Helper()
	result, err := tfimport.FromState(strings.NewReader(state), accounts)
	require.NoError(t, err)
	return result
}

func spec(t *testing.T, text string) (s api.Spec) {
	t.Helper()
	require.NoError(t, api.Decode("", []byte(text), &s))
	return s
}

// shown is the output of show -json for resources that are each given as an address and its values.
func shown(resources ...string) string {
	var entries []string
	for _, r := range resources {
		address, values, _ := strings.Cut(r, " ")
		parts := strings.Split(address, ".")
		entries = append(entries, fmt.Sprintf(`{"address":%q,"mode":"managed","type":%q,"values":%s}`, address, parts[len(parts)-2], values))
	}
	return `{"format_version":"1.0","values":{"root_module":{"child_modules":[{"child_modules":[{"resources":[` + strings.Join(entries, ",") + `]}]}]}}}`
}

func TestEachClusterIsJoinedWithItsParts(t *testing.T) {
	t.Parallel()
	result := read(t, fixture(t), byCloud)
	require.Empty(t, result.Failed)
	want := []string{`
{account: n, id: id-ionos, name: berlin, version: "1.33", allowList: ["2001:db8::1/128"],
 ionos: {public: true, maintenanceWindow: {day: Sunday, time: "09:00:00"}, auditBuckets: [audit]},
 pools: [{name: web, autoscale: {min: 1, max: 3}, zones: [{name: AUTO}], ionos: {
   datacenterId: 44444444-4444-4444-8444-444444444444, cores: 2, ramMb: 4096, storageType: SSD, storageGb: 40, serverType: VCPU,
   maintenanceWindow: {day: Monday, time: "02:30:00"}, lans: [{id: 1, dhcp: true, routes: [{network: 10.1.0.0/16, gatewayIp: 10.0.0.1}]}]}}]}`, `
{account: i, id: id-classic, name: legacy, version: "1.34", endpoints: {public: true, private: true},
 ibm: {infrastructure: classic, imageSecurity: false},
 pools: [
  {name: default, flavor: b3c.4x16, size: 2, ibm: {isolation: shared, diskEncryption: true},
   zones: [{name: fra02, privateVlan: "1000002", publicVlan: "1000001"}, {name: fra04, privateVlan: "1000004", publicVlan: "1000003"}]},
  {name: edge, flavor: b3c.8x32, size: 1, labels: {dedicated: edge}, ibm: {isolation: dedicated, diskEncryption: false},
   zones: [{name: fra02, privateVlan: "1000002", publicVlan: "1000001"}]}]}`, `
{account: i, id: id-vpc, name: frankfurt, version: "1.34", endpoints: {public: false, private: true},
 ibm: {infrastructure: vpc, vpcId: r010-00000000-0000-4000-8000-000000000001, resourceGroupId: 0123456789abcdef0123456789abcdef,
  podSubnet: 172.17.0.0/18, serviceSubnet: 172.21.0.0/16, imageSecurity: false, tags: ["env:prod"],
  kms: {instanceId: kms-1, rootKeyId: key-1, privateEndpoint: true}},
 pools: [
  {name: data, flavor: mx2.4x32, size: 1, zones: [{name: eu-de-1, subnetId: 02b7-subnet-1}], taints: [{key: data, value: only, effect: NoExecute}],
   ibm: {operatingSystem: UBUNTU_24_64, bootVolumeKey: {instanceId: kms-1, rootKeyId: key-2}}},
  {name: default, flavor: bx2.4x16, size: 1, labels: {tier: system},
   zones: [{name: eu-de-1, subnetId: 02b7-subnet-1}, {name: eu-de-2, subnetId: 02c7-subnet-2}]}]}`, `
{account: o, id: id-ovh, name: café, version: "1.33", region: GRA11, allowList: [192.0.2.0/24, 203.0.113.7/32],
 ovh: {plan: free, updatePolicy: MINIMAL_DOWNTIME, kubeProxyMode: iptables, kubeProxy: {iptables: {minSyncPeriod: PT0S, syncPeriod: PT60S}},
  admissionPlugins: {enabled: [NodeRestriction], disabled: [AlwaysPullImages]},
  oidc: {issuerUrl: "https://login.example.com", clientId: kube, usernameClaim: email, usernamePrefix: "oidc:", groupsClaims: [groups]}},
 pools: [
  {name: batch, flavor: b3-16, autoscale: {enabled: true, min: 1, max: 5},
   ovh: {antiAffinity: true, scaleDownUnneededSeconds: 300, scaleDownUnreadySeconds: 1200, scaleDownUtilizationThreshold: 0.25}},
  {name: web, flavor: b3-8, size: 2, autoscale: {enabled: false, min: 0, max: 100}, labels: {tier: web, public: "true"},
   taints: [{key: web, effect: NoSchedule}], ovh: {monthlyBilled: true}}]}`,
	}
	require.Len(t, result.Clusters, len(want))
	for i, c := range result.Clusters {
		assert.Equal(t, spec(t, want[i]), c.Spec)
	}

	var skipped []string
	for _, note := range result.Skipped {
		skipped = append(skipped, note.About)
	}
	assert.ElementsMatch(t, []string{
		"random_password.admin", "data.ionoscloud_k8s_cluster.other", `ionoscloud_k8s_node_pool.this["web"].annotations`,
		"ovh_cloud_project_kube_nodepool.pool[0]", "ovh_cloud_project_kube_nodepool.pool[2]",
		`module.ovh["eu"].ovh_cloud_project_kube.this.ip_allocation_policy`, "module.ibm.ibm_container_cluster.this.webhook",
	}, skipped)
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0].Reason, `"default" as it was created`)
	assert.NotContains(t, fmt.Sprint(result.Skipped, result.Warnings), "planted")
}

func TestAStateReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	plain := fixture(t)
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, saved := range []string{"\ufeff" + plain, windows, utf16} {
		assert.Equal(t, read(t, plain, byCloud), read(t, saved, byCloud))
	}
}

func TestWhatIsNoReadableStateIsNamed(t *testing.T) {
	t.Parallel()
	for state, want := range map[string]string{
		" \n": "it is empty",
		`{"meta":{"key_provider.pbkdf2.k":"planted"},"encrypted_data":"planted","encryption_version":"v0"}`: "encrypted",
		`{"version":3,"lineage":"x","modules":[{"resources":{}}]}`:                                          "before Terraform 0.12",
		`{"version":3,"backend":{"type":"s3","config":{"secret_key":"planted"}},"modules":[]}`:              "where the state is kept",
		`{"version":5,"lineage":"x"}`:                  "newer",
		`{"format_version":"2.0"}`:                     "newer",
		`{"format_version":"1.2","planned_values":{}}`: "a plan",
		`{"account":"planted","version":"1.34"}`:       "not a Terraform or OpenTofu state",
		`["planted"]`:                                  "not a Terraform or OpenTofu state",
		"{\"version\":4,\n\"resources\":[planted":      "line 2 is not valid JSON",
		"PK\x03\x04\x00planted":                        "not UTF-8",
		"{\"version\":4,\"lineage\":\"caf\xe9\"}":      "not UTF-8",
	} {
		_, err := tfimport.FromState(strings.NewReader(state), byCloud)
		require.ErrorContains(t, err, want, state)
		assert.NotContains(t, err.Error(), "planted")
	}
}

func TestAccountsAreChosenByTheClosestSelector(t *testing.T) {
	t.Parallel()
	state := shown(
		`module.a[0].ovh_cloud_project_kube.x {"id":"1","service_name":"p1"}`,
		`module.ab.ovh_cloud_project_kube.x {"id":"2","service_name":"p2"}`,
		`module.c["k=v"].ionoscloud_k8s_cluster.x {"id":"3"}`,
	)
	for entries, want := range map[string]string{
		"ovh:p1=a ovh:p2=b ionos=c":             "a b c",
		"c ovh=b module.a=a":                    "a b c",
		`b ovh:p1=a module.c["k=v"]=c`:          "a b c",
		"":                                      "has no account; this state takes --account ionos=NAME --account ovh:p1=NAME --account ovh:p2=NAME",
		"a":                                     "the account a can't hold both",
		"ovh=a ionos=c":                         "the account a can't hold both",
		"ovh:p1=a ovh:p2=b ionos=a":             "the account a can't hold both",
		"c ovh:p1=a ovh:p2=b module.misspelt=d": `"module.misspelt" fits no cluster`,
		"a b":                                   "gives both a and b",
		"ovh=":                                  "names no account",
	} {
		var result *tfimport.Import
		accounts, err := tfimport.ParseAccounts(strings.Fields(entries))
		if err == nil {
			result, err = tfimport.FromState(strings.NewReader(state), accounts)
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = result.Clusters[0].Spec.Account + " " + result.Clusters[1].Spec.Account + " " + result.Clusters[2].Spec.Account
		}
		assert.Contains(t, got, want, entries)
	}
}

func TestProviderAliasesAreToldApart(t *testing.T) {
	t.Parallel()
	const state = `{"version":4,"resources":[
		{"type":"ionoscloud_k8s_cluster","name":"a","provider":"provider[\"x/y/ionoscloud\"]","instances":[{"attributes":{"id":"1"}}]},
		{"type":"ionoscloud_k8s_cluster","name":"b","provider":"provider[\"x/y/ionoscloud\"].uk","instances":[{"attributes":{"id":"2"}}]}]}`
	_, err := tfimport.FromState(strings.NewReader(state), tfimport.Accounts{"": "a"})
	require.ErrorContains(t, err, "--account ionos:uk=NAME")
	assert.Equal(t, "a", read(t, state, tfimport.Accounts{"ionos": "a"}).Clusters[1].Spec.Account)
	assert.Equal(t, "b", read(t, state, tfimport.Accounts{"ionos": "a", "ionos:uk": "b"}).Clusters[1].Spec.Account)
}

func TestOddResources(t *testing.T) {
	t.Parallel()
	const ovh, vpc = `ovh_cloud_project_kube.a {"id":"1"}`, `ibm_container_vpc_cluster.a {"id":"1","name":"n","flavor":"old","worker_count":1}`
	for name, c := range map[string]struct {
		state, spec, note string
	}{
		"a name that reading would trim": {shown(`ovh_cloud_project_kube.a {"id":"1","name":"prod "}`), "", "only the id picks"},
		"one cluster twice":              {shown(ovh, `ovh_cloud_project_kube.b {"id":"1"}`), "", "the same cluster as"},
		"an empty allow-list":            {shown(ovh, `ovh_cloud_project_kube_iprestrictions.a {"kube_id":"1","ips":[]}`), "", ""},
		"two allow-lists": {
			shown(ovh, `ovh_cloud_project_kube_iprestrictions.a {"kube_id":"1","ips":["10.0.0.0/8"]}`, `ovh_cloud_project_kube_iprestrictions.b {"kube_id":"1","ips":["0.0.0.0/0"]}`),
			"allowList: [10.0.0.0/8]", "already gives the cluster's allow-list",
		},
		"a value marked as sensitive": {
			shown(ovh, `ovh_cloud_project_kube_nodepool.a {"kube_id":"1","name":"p","template":[{"metadata":[{"labels":{"a":"planted"}}]}]},`+
				`"sensitive_values":{"availability_zones":[false],"template":[{"metadata":[{"labels":{"a":true}}]}]}`),
			"pools: [{name: p}]", "template marked as sensitive",
		},
		"a pool resource for the first pool": {
			shown(vpc, `ibm_container_vpc_worker_pool.a {"cluster":"n","worker_pool_name":"default","flavor":"new","worker_count":4,"autoscale_enabled":true}`),
			"name: n\nibm: {infrastructure: vpc}\npools: [{name: default, flavor: new}]", "",
		},
		"a classic cluster whose first pool is gone": {
			shown(`ibm_container_cluster.a {"id":"1","datacenter":"fra02","kube_version":"4.20.3_openshift","worker_pools":[{"name":"other"}]}`),
			"version: 4.20_openshift\nibm: {infrastructure: classic}", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := read(t, c.state, tfimport.Accounts{"": "a"})
			require.Len(t, result.Clusters, 1)
			assert.Equal(t, spec(t, "account: a\nid: '1'\n"+c.spec), result.Clusters[0].Spec)
			notes := append(result.Skipped, result.Warnings...)
			assert.Contains(t, fmt.Sprint(notes), c.note)
			assert.Equal(t, c.note == "", len(notes) == 0, notes)
		})
	}
}

func TestAClusterThatCannotBeReadFailsAlone(t *testing.T) {
	t.Parallel()
	result := read(t, shown(
		`ionoscloud_k8s_cluster.bad {"id":"1","api_subnet_allow_list":["office"]}`,
		`ionoscloud_k8s_cluster.good {"id":"2"}`,
		`ionoscloud_k8s_cluster.old {"id":"3"}`,
		`ionoscloud_k8s_node_pool.old {"k8s_cluster_id":"3","name":"p","lans":[1]}`,
	), tfimport.Accounts{"": "a"})
	require.Len(t, result.Clusters, 1)
	require.Len(t, result.Failed, 2)
	assert.Contains(t, result.Failed[0].Reason, `"office" is not an address`)
	assert.Contains(t, result.Failed[1].Reason, "ionoscloud_k8s_node_pool.old has lans in a layout")
}

func FuzzFromState(f *testing.F) {
	f.Add(fixture(f))
	f.Add(shown(`ibm_container_cluster.a {"id":"1"}`))
	f.Fuzz(func(t *testing.T, state string) {
		if result, err := tfimport.FromState(strings.NewReader(state), byCloud); err == nil {
			for _, c := range result.Clusters {
				require.NotEmpty(t, c.Spec.ID, "a spec without an id could create a cluster")
			}
		}
	})
}
