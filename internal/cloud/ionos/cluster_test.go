package ionos_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

func get(t *testing.T, state, properties string) cloud.Cluster {
	t.Helper()
	account, _ := start(t, script{"GET " + clusterURL: object(clusterID, state, properties)})
	c, err := account.Get(t.Context(), clusterID)
	require.NoError(t, err)
	return c
}

func TestStatesMapToPhases(t *testing.T) {
	t.Parallel()
	for phase, states := range map[cloud.Phase][]string{
		cloud.Ready:  {"ACTIVE", "AVAILABLE"},
		cloud.Busy:   {"DEPLOYING", "UPDATING", "BUSY", "MAINTENANCE", "UNKNOWN", "NEVER_SEEN", ""},
		cloud.Failed: {"FAILED", "FAILED_UPDATING", "FAILED_DESTROYING", "FAILED_MAINTENANCE", "FAILED_ANEW", "SUSPENDED", "HIBERNATING", "INACTIVE"},
		cloud.Going:  {"DESTROYING", "TERMINATED"},
	} {
		for _, state := range states {
			assert.Equal(t, phase, get(t, state, `"name":"prod"`).Phase, state)
		}
	}
}

func TestReadsAreCanonical(t *testing.T) {
	t.Parallel()
	c := get(t, "ACTIVE", `"name":"prod","k8sVersion":"1.33.4","public":false,"location":"de/fra","natGatewayIp":"203.0.113.9",
		"nodeSubnet":"10.20.0.0/16","maintenanceWindow":{"dayOfTheWeek":"Monday","time":"09:00:00Z"},"s3Buckets":[{"name":"audit"}],
		"apiSubnetAllowList":["203.0.113.7","2001:DB8::1","198.51.100.9/24","203.0.113.7/32"],
		"availableUpgradeVersions":["1.34.1","1.33.10","1.33.9"]`)
	assert.Equal(t, spec(t, `"name":"prod","region":"de/fra","allowList":["198.51.100.0/24","2001:db8::1/128","203.0.113.7/32"],
		"ionos":{"public":false,"natGatewayIp":"203.0.113.9","nodeSubnet":"10.20.0.0/16",
		"maintenanceWindow":{"day":"Monday","time":"09:00:00"},"auditBuckets":["audit"]}`), c.Spec)
	assert.Equal(t, []api.Version{"1.33.9", "1.33.10", "1.34.1"}, c.Status.AvailableUpgrades)
	assert.True(t, c.PatchDue)
}

func TestAnAbsentListReadsAsEmpty(t *testing.T) {
	t.Parallel()
	c := get(t, "ACTIVE", `"name":"prod","s3Buckets":null,"nodeSubnet":"10.0.0.0/16"`)
	assert.Equal(t, spec(t, `"name":"prod","allowList":[],"ionos":{"public":true,"auditBuckets":[]}`), c.Spec)
}

func TestASparseReplyIsTransientAndNeverAnEmptyResult(t *testing.T) {
	t.Parallel()
	for _, body := range []string{"", "{}", "null", "<html>", `{"id":"x"}`, `{"items":[{"id":"x"}]}`, `{"items":[null]}`,
		`{"properties":{"name":"prod"}}`, `{"id":"x","properties":{"name":"prod","s3Buckets":[{}]}}`} {
		answer := reply{body: body}
		account, _ := start(t, script{
			"GET /k8s": answer, "GET " + clusterURL: answer, "GET " + poolsURL: answer, "GET " + poolURL + "/nodes": answer,
			"GET /k8s/versions": answer, "GET " + clusterURL + "/kubeconfig": answer, "DELETE " + clusterURL: answer,
		})
		transient := func(_ any, err error) { assert.Equal(t, cloud.Transient, cloud.ClassOf(err), body) }
		transient(account.List(t.Context()))
		transient(account.Get(t.Context(), clusterID))
		transient(account.Pools(t.Context(), theCluster))
		transient(account.Workers(t.Context(), theCluster, []cloud.Pool{thePool}))
		transient(account.Versions(t.Context()))
		transient(account.Kubeconfig(t.Context(), theCluster, ""))
		transient(nil, account.Delete(t.Context(), theCluster, false))
	}
}

func TestAnIDThatIsNoUUIDNamesNoOtherRoute(t *testing.T) {
	t.Parallel()
	account, _ := start(t, nil)
	for _, id := range []string{"", "versions", "..", "prod"} {
		_, err := account.Get(t.Context(), id)
		assert.Equal(t, cloud.Missing, cloud.ClassOf(err), id)
	}
}

func TestCreateCarriesEverySettingAndTheNewestPatch(t *testing.T) {
	t.Parallel()
	account, s := start(t, script{"GET /k8s/versions": {body: `["1.34.1","1.33.10","1.33.9"]`}, "POST /k8s": accept})
	_, err := account.Create(t.Context(), spec(t, `"name":"prod","version":"1.29"`))
	assert.Equal(t, cloud.Refused, cloud.ClassOf(err))
	require.ErrorContains(t, err, "1.33.9, 1.33.10, 1.34.1")

	receipt, err := account.Create(t.Context(), spec(t, `"name":"prod","version":"1.33","region":"de/fra","allowList":["203.0.113.7/32"],
		"pools":[{"name":"web"}],"ionos":{"public":false,"natGatewayIp":"203.0.113.9","nodeSubnet":"10.20.0.0/16",
		"maintenanceWindow":{"day":"Monday","time":"09:00:00"},"auditBuckets":["audit"]}`))
	require.NoError(t, err)
	assert.Equal(t, clusterID, receipt.ID)
	s.wrote(t, `"name":"prod","k8sVersion":"1.33.10","location":"de/fra","apiSubnetAllowList":["203.0.113.7/32"],"public":false,
		"natGatewayIp":"203.0.113.9","nodeSubnet":"10.20.0.0/16","maintenanceWindow":{"dayOfTheWeek":"Monday","time":"09:00:00Z"},
		"s3Buckets":[{"name":"audit"}]`)
}

func TestCreateLeavesOutEmptyLists(t *testing.T) {
	t.Parallel()
	account, s := start(t, script{"POST /k8s": accept})
	_, err := account.Create(t.Context(), spec(t, `"name":"prod","version":"1.33.9","allowList":[],"ionos":{"auditBuckets":[]}`))
	require.NoError(t, err)
	s.wrote(t, `"name":"prod","k8sVersion":"1.33.9"`)
}

func TestUpdateResendsWhatItJustRead(t *testing.T) {
	t.Parallel()
	const (
		window  = `"k8sVersion":"1.34.2","maintenanceWindow":{"dayOfTheWeek":"Monday","time":"09:00:00Z"}`
		allowed = `,"apiSubnetAllowList":["203.0.113.7"]`
		audited = `,"s3Buckets":[{"name":"audit"}]`
	)
	// Outside the group being set, nothing of this may be sent: it stands for an older reading.
	want := spec(t, `"name":"new","version":"1.33","allowList":[],"ionos":{"auditBuckets":[]}`)
	for name, c := range map[string]struct{ group, live, sent string }{
		"a rename keeps the allow-list and the bucket": {"name", allowed + audited, `"name":"new",` + window + allowed + audited},
		"lists that stay empty are left out":           {"name", `,"apiSubnetAllowList":[]`, `"name":"new",` + window},
		"the allow-list is cleared with []":            {"allowList", allowed + audited, `"name":"old","apiSubnetAllowList":[],` + window + audited},
		"the bucket is cleared with []":                {"auditBuckets", allowed + audited, `"name":"old","s3Buckets":[],` + window + allowed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			account, s := start(t, script{
				"GET " + clusterURL: object(clusterID, "ACTIVE", `"name":"old","public":true,"location":"de/fra",`+window+c.live),
				"PUT " + clusterURL: accept,
			})
			require.NoError(t, account.Update(t.Context(), theCluster, c.group, want))
			s.wrote(t, c.sent)
		})
	}
}

func TestUpdateSendsNothingUnlessItReadsAnIdleClusterThatDiffers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		read reply
		want cloud.Class
	}{
		{object(clusterID, "ACTIVE", `"name":"new"`), ""},
		{object(clusterID, "BUSY", `"name":"old"`), cloud.Later},
		{reply{status: 500}, cloud.Later},
		{reply{}, cloud.Later},
		{reply{status: 404}, cloud.Missing},
	} {
		account, _ := start(t, script{"GET " + clusterURL: c.read})
		assert.Equal(t, c.want, cloud.ClassOf(account.Update(t.Context(), theCluster, "name", spec(t, `"name":"new"`))), c.read)
	}
}

func TestA404OnUpdateIsNoSuccess(t *testing.T) {
	t.Parallel()
	account, _ := start(t, script{"GET " + clusterURL: object(clusterID, "ACTIVE", `"name":"old"`), "PUT " + clusterURL: {status: 404}})
	assert.Equal(t, cloud.Missing, cloud.ClassOf(account.Update(t.Context(), theCluster, "name", spec(t, `"name":"new"`))))
}

func TestUpgradeAsksOnlyForANewerVersionOnOffer(t *testing.T) {
	t.Parallel()
	const rest = `"name":"prod","apiSubnetAllowList":["203.0.113.7"],"k8sVersion":`
	for target, c := range map[api.Version]struct {
		sent string
		want cloud.Class
	}{
		"1.34": {sent: "1.34.10"}, "1.34.9": {sent: "1.34.9"}, "1.33": {sent: "1.33.5"},
		"1.33.4": {}, "1.32": {}, "1.35": {want: cloud.Refused}, "1.34.3": {want: cloud.Refused},
	} {
		account, s := start(t, script{
			"GET " + clusterURL: object(clusterID, "ACTIVE", rest+`"1.33.4","availableUpgradeVersions":["1.34.10","1.34.9","1.33.5"]`),
			"PUT " + clusterURL: accept,
		})
		assert.Equal(t, c.want, cloud.ClassOf(account.Upgrade(t.Context(), theCluster, target)), target)
		if c.sent == "" {
			assert.Empty(t, s.writes(), target)
		} else {
			s.wrote(t, rest+`"`+c.sent+`"`)
		}
	}
}

func TestDeleteIsNotRepeatedWhileDestroying(t *testing.T) {
	t.Parallel()
	account, s := start(t, nil)
	require.NoError(t, account.Delete(t.Context(), get(t, "DESTROYING", `"name":"prod"`), false))
	require.NoError(t, account.DeletePool(t.Context(), theCluster, cloud.Pool{ID: poolID, Phase: cloud.Going}))
	assert.Empty(t, s.requests())
}

const (
	apiServer      = "https://cp-1.cluster.example:12268"
	bareKubeconfig = `{"clusters":[{"name":"prod","cluster":{"server":"` + apiServer + `","certificate-authority-data":"Q0E="}}],
		"users":[{"name":"admin","user":{"token":"kube-token"}}]}`
)

func TestKubeconfigIsCompleteAndLoadable(t *testing.T) {
	t.Parallel()
	account, _ := start(t, script{"GET " + clusterURL + "/kubeconfig": {body: bareKubeconfig}})
	document, err := account.Kubeconfig(t.Context(), theCluster, "")
	require.NoError(t, err)
	loaded, err := clientcmd.RESTConfigFromKubeConfig(document)
	require.NoError(t, err)
	assert.Equal(t, []string{apiServer, "kube-token", "CA"}, []string{loaded.Host, loaded.BearerToken, string(loaded.CAData)})

	_, err = account.Kubeconfig(t.Context(), theCluster, api.RoutePrivate)
	assert.Equal(t, cloud.Refused, cloud.ClassOf(err))
}

func TestOutputsTakeOnlyTheURLFromAnActiveClustersKubeconfig(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		state  string
		answer reply
		url    string
	}{
		{"ACTIVE", reply{body: bareKubeconfig}, apiServer},
		{"DEPLOYING", reply{body: bareKubeconfig}, ""},
		{"ACTIVE", refusal(403, "1", "Forbidden"), ""},
	} {
		account, _ := start(t, script{"GET " + clusterURL + "/kubeconfig": c.answer})
		live := get(t, c.state, `"name":"prod"`)
		status, err := account.Outputs(t.Context(), live)
		require.NoError(t, err)
		live.Status.Endpoints.PublicURL = c.url
		assert.Equal(t, live.Status, status)
	}
}
