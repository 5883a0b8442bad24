package sim_test

import (
	"testing"

	ionoscloud "github.com/ionos-cloud/sdk-go/v6"
	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

func TestIONOSServesTheVendorsSDK(t *testing.T) {
	t.Parallel()
	eachProfile(t, func(t *testing.T, w *wire, _ bool) {
		ctx := t.Context()
		api := ionoscloud.NewAPIClient(ionoscloud.NewConfiguration(sim.IONOSUsername, sim.IONOSPassword, "", w.IONOS())).KubernetesApi
		made, _, err := api.K8sPost(ctx).KubernetesCluster(*ionoscloud.NewKubernetesClusterForPost(
			*ionoscloud.NewKubernetesClusterPropertiesForPost("a"))).Execute()
		require.NoError(t, err)
		require.Nil(t, made.Properties.K8sVersion)
		w.WaitSettled("a")

		pool, _, err := api.K8sNodepoolsPost(ctx, *made.Id).KubernetesNodePool(*ionoscloud.NewKubernetesNodePoolForPost(
			*ionoscloud.NewKubernetesNodePoolPropertiesForPost("main", anyUUID, 2, 2, 4096, "AUTO", "SSD", 20))).Execute()
		require.NoError(t, err)
		w.WaitSettled("a")

		read, _, err := api.K8sFindByClusterId(ctx, *made.Id).Depth(2).Execute()
		require.NoError(t, err)
		require.Equal(t, "ACTIVE", *(*read.Entities.Nodepools.Items)[0].Metadata.State)
		nodes, _, err := api.K8sNodepoolsNodesGet(ctx, *made.Id, *pool.Id).Depth(1).Execute()
		require.NoError(t, err)
		old := *(*nodes.Items)[0].Id
		_, err = api.K8sNodepoolsNodesReplacePost(ctx, *made.Id, *pool.Id, old).Execute()
		require.NoError(t, err)
		truth := w.WaitSettled("a")
		require.Equal(t, map[string]int{old: 1}, truth.ReloadsByWorker)
		require.Equal(t, 2, truth.MinReadyWorkers, "the successor comes up first")
		require.Equal(t, 2, truth.Workers)
		require.NotEqual(t, old, truth.Nodes[0].ID)

		kubeconfig, _, err := api.K8sKubeconfigGet(ctx, *made.Id).Execute()
		require.NoError(t, err)
		require.Contains(t, kubeconfig, `"token":`)

		_, err = api.K8sNodepoolsDelete(ctx, *made.Id, *pool.Id).Execute()
		require.NoError(t, err)
		w.WaitSettled("a")
		_, err = api.K8sDelete(ctx, *made.Id).Execute()
		require.NoError(t, err)
		w.Wait("the delete", func() bool { return len(w.Clusters()) == 0 })
		require.True(t, w.AllClusters()[0].Deleted)
	})
}

func TestIONOSPutMergesOrReplaces(t *testing.T) {
	t.Parallel()
	for _, replaces := range []bool{false, true} {
		w := start(t, "kind")
		w.Settings(simtest.Settings{Switches: map[string]bool{"ionos.putReplaces": replaces}})
		cluster, pool := w.ionosCluster("a")
		w.want(202, "PUT", cluster, `{"properties":{"name":"b"}}`)
		w.want(202, "PUT", pool, `{"properties":{"nodeCount":2}}`)
		truth := w.WaitSettled("b")
		require.Equal(t, 2, truth.Workers)
		require.Equal(t, replaces, len(truth.AllowList) == 0)
		require.Equal(t, replaces, w.get(cluster, "properties.s3Buckets") == "")
		require.Equal(t, replaces, w.get(pool, "properties.labels") == "")
	}
}

func TestIONOSUpgradesTheClusterThenItsPools(t *testing.T) {
	t.Parallel()
	w := start(t, "harsh")
	cluster, pool := w.ionosCluster("a")
	const toPool = `{"properties":{"nodeCount":3,"k8sVersion":"1.33.5"}}`
	const toNext = `{"properties":{"name":"a","k8sVersion":"1.34.4"}}`
	require.Contains(t, w.want(422, "PUT", cluster, toNext).body, "VDC-14-1829")
	require.Contains(t, w.want(422, "PUT", pool, toPool).body, "VDC-14-1830")
	w.want(202, "PUT", cluster, `{"properties":{"name":"a","k8sVersion":"1.33.5"}}`)
	require.Equal(t, "1.32", w.WaitSettled("a").Nodes[0].Version)
	require.Contains(t, w.want(422, "PUT", cluster, toNext).body, "nodepools first")
	w.want(202, "PUT", pool, toPool)
	truth := w.WaitSettled("a")
	require.Equal(t, []int{1, 3, 3}, []int{truth.Upgrades, truth.Workers, truth.MinReadyWorkers})
	for _, node := range truth.Nodes {
		require.Equal(t, "1.33.5", node.FullVersion)
	}
}

func TestIONOSRefusesWhatTheCloudRefuses(t *testing.T) {
	t.Parallel()
	w := start(t, "harsh")
	cluster, pool := w.ionosCluster("a")
	before := w.Totals().Effects
	for _, c := range []struct{ method, path, body, reason string }{
		{"PUT", cluster, `{"properties":{}}`, "name"},
		{"PUT", cluster, `{"properties":{"name":"a","public":false}}`, "unknown field"},
		{"PUT", cluster, `{"properties":{"name":"a","apiSubnetAllowList":["x"]}}`, "invalid address"},
		{"PUT", pool, `{"properties":{"name":"main","nodeCount":3}}`, "unknown field"},
		{"PUT", pool, `{"properties":{"nodeCount":3,"autoScaling":{"minNodeCount":0,"maxNodeCount":0}}}`, "greater than 0"},
		{"PUT", pool, `{"properties":{"nodeCount":3,"publicIps":["192.0.2.1"]}}`, "one more"},
		{"POST", cluster + "/nodepools", ionosPool(`"nodeCount":1,"cpuFamily":""`), "cpuFamily"},
		{"POST", ionosK8, `{"properties":{"name":"b","public":false}}`, "location"},
		{"DELETE", cluster, "", "still has nodepools"},
	} {
		require.Contains(t, w.want(422, c.method, c.path, c.body).body, c.reason, c.body)
	}
	w.want(401, "GET", ionosK8, "", "Authorization", "Bearer wrong")
	w.want(415, "PUT", cluster, `{}`, "Content-Type", "text/plain")
	require.Equal(t, before, w.Totals().Effects)
}
