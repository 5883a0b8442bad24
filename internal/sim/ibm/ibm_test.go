package ibm_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/ibm"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

const (
	v1Cluster = "/global/v1/clusters/demo"
	replace   = "POST /global/v2/vpc/replaceWorker"
)

func updateTo(version string) string { return fmt.Sprintf(`{"action":"update","version":%q}`, version) }

func replacing(id string) string {
	return fmt.Sprintf(`{"cluster":"demo","workerID":%q,"update":true}`, id)
}

func TestTokensAreCheckedAndOutliveTheSimulator(t *testing.T) {
	t.Parallel()
	first, second := start(t, "kind"), start(t, "kind")
	status, reply := first.login("wrong")
	assert.Equal(t, 400, status)
	assert.Equal(t, "BXNIM0415E", reply["errorCode"])
	assert.True(t, strings.HasPrefix(first.token, ibm.TokenPrefix))

	second.token = first.token
	second.expect(200, "GET /global/v1/versions", "")
	second.token += "x"
	second.expect(401, "GET /global/v1/versions", "")
}

func TestRefusals(t *testing.T) {
	eachProfile(t, func(t *testing.T, c *client) {
		worker := c.vpcCluster("1.34").Nodes[0].ID
		before := c.Totals().Effects
		for _, tc := range []struct {
			call, body string
			status     int
			says       string
		}{
			{"POST /global/v2/vpc/createCluster", vpcBody("1.34"), 409, "E0007"},
			{"POST /global/v2/vpc/createCluster", vpcBody("4.20"), 400, "not supported"},
			{"POST /global/v2/vpc/createCluster", strings.Replace(vpcBody("1.34"), "02b7-1", "missing", 1), 400, "P4102"},
			{"GET /global/v2/vpc/getCluster?cluster=other", "", 404, "G0004"},
			{"PUT " + v1Cluster, updateTo("1.36"), 400, "one minor"},
			{"PUT " + v1Cluster, updateTo("1.33"), 400, "back"},
			{"PUT " + v1Cluster + "/workers/" + worker, `{"action":"reload"}`, 400, "vpc-gen2"},
			{"POST /global/v2/disablePrivateServiceEndpoint", `{"cluster":"demo"}`, 400, "cannot be disabled"},
			{"POST /global/v2/resizeWorkerPool", `{"cluster":"demo","workerpool":"default","size":0}`, 400, "E1437"},
			{"POST /global/v2/resizeWorkerPool", `{"cluster":"demo","workerPool":"default","size":2}`, 400, "workerPool"},
			{"POST /global/v2/setWorkerPoolTaints", `{"cluster":"demo","workerpool":"default","taints":{"a":"b"}}`, 400, "value:Effect"},
		} {
			assert.Contains(t, c.expect(tc.status, tc.call, tc.body), tc.says)
		}
		assert.Equal(t, before, c.Totals().Effects)
	})
}

func TestMasterOperationsDoNotOverlap(t *testing.T) {
	t.Parallel()
	c := start(t, "kind")
	c.vpcCluster("1.34")
	freeze := c.Inject(simtest.Fault{Kind: simtest.Freeze})
	c.expect(204, "PUT "+v1Cluster, updateTo("1.35"))
	assert.Equal(t, "1.34.12_1537 --> 1.35.9_1537 (pending)", get[object](c, v1Cluster)["masterKubeVersion"])
	c.expect(409, "POST /global/v2/refreshMaster", `{"cluster":"demo"}`)
	c.Clear(freeze)
	assert.Equal(t, "1.35", c.WaitSettled("demo").Version)
}

func TestOpenShiftWorkersMustFollowEachMinor(t *testing.T) {
	eachProfile(t, func(t *testing.T, c *client) {
		old := c.vpcCluster("4.19_openshift").Nodes
		c.change("PUT "+v1Cluster, updateTo("4.20_openshift"))
		assert.Contains(t, c.expect(400, "PUT "+v1Cluster, updateTo("4.21_openshift")), "Update the workers first")
		for _, n := range old {
			c.change(replace, replacing(n.ID))
		}
		after := c.change("PUT "+v1Cluster, updateTo("4.21_openshift"))
		assert.Equal(t, []any{"4.21", 3, 3, 2, 2}, []any{after.Version, after.ReadyWorkers, after.WorkerReloads, after.MinReadyWorkers, after.Upgrades})
		for _, n := range after.Nodes {
			assert.Equal(t, "4.20", n.Version)
		}
	})
}

func TestReplaceOnlyDeletesWithoutAutobalance(t *testing.T) {
	eachProfile(t, func(t *testing.T, c *client) {
		nodes := c.vpcCluster("1.34").Nodes
		c.Inject(simtest.Fault{Kind: simtest.RemoveWorker, Worker: nodes[0].ID})
		c.WaitSettled("demo")
		assert.Contains(t, c.expect(200, "GET /global/v2/vpc/getWorkerPools?cluster=demo", ""), `"autobalanceEnabled":false`)
		assert.Equal(t, 1, c.change(replace, replacing(nodes[1].ID)).Workers)
		c.expect(202, "POST /global/v2/rebalanceWorkerPool", `{"cluster":"demo","workerpool":"default"}`)
		assert.Equal(t, 3, c.WaitSettled("demo").ReadyWorkers)
	})
}

func TestPoolsGrowShrinkAndGo(t *testing.T) {
	eachProfile(t, func(t *testing.T, c *client) {
		c.classicCluster()
		c.expect(201, "POST "+v1Cluster+"/workerpools", `{"name":"big","machineType":"b3c.16x64","sizePerZone":2,"zones":[{"id":"dal10","privateVlan":"1"}]}`)
		c.expect(201, "POST "+v1Cluster+"/workerpools/big/zones", `{"id":"dal12","privateVlan":"3"}`)
		assert.Equal(t, 7, c.WaitSettled("demo").ReadyWorkers)
		c.expect(202, "PATCH "+v1Cluster+"/workerpools/big", `{"state":"resizing","sizePerZone":1}`)
		c.expect(202, "DELETE "+v1Cluster+"/workerpools/big/zones/dal10", "")
		after := c.change("DELETE "+v1Cluster+"/workerpools/default", "")
		require.Len(t, after.Pools, 1)
		require.Len(t, after.Nodes, 1)
		assert.Equal(t, "dal12", after.Nodes[0].Zone)
	})
}

func TestOnlyAReloadAfterARefreshTeachesThePrivateEndpoint(t *testing.T) {
	eachProfile(t, func(t *testing.T, c *client) {
		nodes := c.classicCluster().Nodes
		reload := func(i int) simtest.Cluster {
			return c.change("PUT "+v1Cluster+"/workers/"+nodes[i].ID, `{"action":"reload"}`)
		}
		c.expect(400, "PUT "+v1Cluster, `{"action":"disablePublicServiceEndpoint"}`)
		c.change("PUT "+v1Cluster, `{"action":"enablePrivateServiceEndpoint"}`)
		reload(0)
		c.change("PUT "+v1Cluster+"/masters", `{"action":"refresh"}`)
		reload(1)
		after := c.change("PUT "+v1Cluster, `{"action":"disablePublicServiceEndpoint"}`)
		assert.Equal(t, []string{nodes[0].ID, nodes[2].ID}, after.Stranded)
		assert.Equal(t, "critical", get[object](c, v1Cluster+"/workers/"+nodes[0].ID)["state"])
		assert.Equal(t, 2, reload(0).ReadyWorkers)
	})
}

func TestReloadRepairsPatchesAndMovesTheDate(t *testing.T) {
	eachProfile(t, func(t *testing.T, c *client) {
		path := v1Cluster + "/workers/" + c.classicCluster().Nodes[0].ID
		c.expect(400, "PUT "+path, `{"action":"update"}`)
		c.Inject(simtest.Fault{Kind: simtest.NewPatch})
		c.Inject(simtest.Fault{Kind: simtest.Fail, Worker: simtest.Anyone, Next: true})
		before := get[object](c, path)
		assert.NotEqual(t, before["kubeVersion"], before["targetVersion"])

		c.expect(204, "PUT "+path, `{"action":"update"}`)
		c.Wait("the failure", func() bool { return get[object](c, path)["state"] == "reloading_failed" })
		c.change("PUT "+path, `{"action":"reload"}`)
		after := get[object](c, path)
		assert.Equal(t, []any{"normal", before["targetVersion"]}, []any{after["state"], after["kubeVersion"]})
		assert.Greater(t, after["statusDate"], before["statusDate"])
	})
}

func TestTagsKubeconfigAndDeletion(t *testing.T) {
	eachProfile(t, func(t *testing.T, c *client) {
		id := c.vpcCluster("1.34").ID
		crn := get[object](c, v1Cluster)["crn"].(string)
		assert.Contains(t, c.expect(200, "POST /tags/v3/tags/attach", `{"resources":[{"resource_id":"crn:x"}],"tag_names":["a"]}`), `"is_error":true`)
		c.expect(200, "POST /tags/v3/tags/attach", fmt.Sprintf(`{"resources":[{"resource_id":%q}],"tag_names":["env:prod"]}`, crn))
		c.Wait("the tag", func() bool {
			return strings.Contains(c.expect(200, "GET /tags/v3/tags?attached_to="+crn, ""), "env:prod")
		})
		assert.Contains(t, c.expect(200, "POST /search/v3/resources/search", fmt.Sprintf(`{"query":"crn:\"%s\"","fields":["tags"]}`, crn)), "env:prod")

		archive := c.expect(200, "POST /global/v2/applyRBACAndGetKubeconfig", `{"cluster":"demo","format":"zip","admin":true,"endpointType":"vpe"}`)
		files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
		require.NoError(t, err)
		config, err := fs.ReadFile(files, "kubeConfig-"+id+"/kube-config-eu-de-1-demo.yml")
		require.NoError(t, err)
		assert.Contains(t, string(config), id+"/vpe")

		const list = "GET /vpc/v1/load_balancers?version=2026-01-01&limit=1"
		assert.Contains(t, c.expect(200, list, ""), "start=r010-"+id)
		assert.Contains(t, c.expect(200, list+"&start=r010-"+id, ""), "kube-"+id)
		c.expect(204, "DELETE "+v1Cluster+"?deleteResources=false", "")
		c.Wait("the load balancer to go", func() bool { return !strings.Contains(c.expect(200, list, ""), id) })
		c.expect(404, "GET "+v1Cluster, "")
	})
}

func TestWorkInProgressSurvivesARestart(t *testing.T) {
	t.Parallel()
	options := sim.Options{Speed: 100_000, Profile: "harsh", StateFile: filepath.Join(t.TempDir(), "state")}
	token := start(t, "kind").token
	t.Run("before", func(t *testing.T) {
		c := &client{Client: simtest.Start(t, options), t: t, token: token}
		worker := c.vpcCluster("1.34").Nodes[0].ID
		c.Inject(simtest.Fault{Kind: simtest.Freeze})
		c.expect(204, "PUT "+v1Cluster, updateTo("1.35"))
		c.expect(204, replace, replacing(worker))
	})
	restarted := simtest.Start(t, options)
	restarted.Clear()
	after := restarted.WaitSettled("demo")
	assert.Equal(t, []any{"1.35", 3, 1}, []any{after.Version, after.ReadyWorkers, after.WorkerReloads})
}

// keys lists every path of object keys in a JSON value, by the first element of each array.
func keys(prefix string, value any) (paths []string) {
	switch v := value.(type) {
	case object:
		for key, inner := range v {
			paths = append(append(paths, prefix+key), keys(prefix+key+".", inner)...)
		}
	case []any:
		if len(v) > 0 {
			return keys(prefix, v[0])
		}
	}
	return paths
}

func TestRepliesHaveTheRecordedKeys(t *testing.T) {
	t.Parallel()
	samples := filepath.Join(testenv.Need(t, testenv.Shared), "clouds", "samples", "ibm")
	vpc, classic := start(t, "kind"), start(t, "kind")
	vpc.vpcCluster("1.36")
	classic.classicCluster()
	for name, reply := range map[string]any{
		"versions":              get[any](vpc, "/global/v1/versions"),
		"vpc-getCluster-normal": get[any](vpc, "/global/v2/vpc/getCluster?cluster=demo"),
		"vpc-getWorkers-normal": get[any](vpc, "/global/v2/vpc/getWorkers?cluster=demo"),
		"vpc-getWorkerPools":    get[any](vpc, "/global/v2/vpc/getWorkerPools?cluster=demo"),
		"classic-cluster-flat":  get[any](classic, "/global/v2/getCluster?cluster=demo&v1-compatible"),
		"classic-workers":       get[any](classic, v1Cluster+"/workers"),
		"classic-workerpools":   get[any](classic, v1Cluster+"/workerpools"),
	} {
		text, err := os.ReadFile(filepath.Join(samples, name+".json"))
		require.NoError(t, err)
		var recorded any
		require.NoError(t, json.Unmarshal(text, &recorded))
		assert.ElementsMatch(t, keys("", recorded), keys("", reply), name)
	}
}
