package ibm_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

const (
	listVPC           = "GET /global/v2/vpc/getClusters?provider=vpc-gen2"
	getWorkers        = "GET /global/v2/vpc/getWorkers?cluster=c1&showDeleted=false"
	getClassicWorkers = "GET /global/v1/clusters/c1/workers?showDeleted=false"
	getConfig         = "GET /global/v2/getKubeconfig?admin=true&cluster=c1&format=json"
	balancers         = "GET /vpc/v1/load_balancers?generation=2&limit=100"
)

func TestAClusterIsJudgedByItsMaster(t *testing.T) {
	t.Parallel()
	const idle, pending = "1.35.2_1530", "1.35.2_1530 --> 1.36.1_1520 (pending)"
	for name, tc := range map[string]struct {
		state, master, status, health, version string
		phase                                  cloud.Phase
	}{
		"a worker's warning":        {"warning", "deployed", "Ready", "normal", idle, cloud.Ready},
		"no health yet":             {"deployed", "deployed", "Ready", "", idle, cloud.Ready},
		"refreshing while normal":   {"normal", "updating", "Ready", "normal", idle, cloud.Busy},
		"arrow and marker":          {"normal", "deployed", "Ready", "normal", pending, cloud.Busy},
		"marker alone":              {"normal", "deployed", "Ready", "normal", idle + " (pending)", cloud.Busy},
		"arrow alone":               {"normal", "deployed", "Ready", "normal", idle + " --> 1.36.1_1520", cloud.Busy},
		"encrypting":                {"normal", "deployed", "KMS enablement in progress.", "normal", idle, cloud.Busy},
		"encryption failed":         {"normal", "deployed", "KMS enablement failed.", "normal", idle, cloud.Failed},
		"unknown state":             {"normal", "pondering", "Ready", "normal", idle, cloud.Busy},
		"not answering":             {"normal", "deployed", "Ready", "unavailable", idle, cloud.Busy},
		"update failed":             {"normal", "update_failed", "Failed.", "normal", pending, cloud.Failed},
		"cancelled and serving":     {"normal", "update_cancelled", "CAE012", "normal", idle, cloud.Ready},
		"canceled and down":         {"normal", "update_canceled", "CAE012", "error", idle, cloud.Failed},
		"cancelled, then deployed":  {"normal", "deployed", "Version update cancelled. CAE008", "normal", idle, cloud.Ready},
		"deleted before it came up": {"aborted", "deploying", "", "", idle, cloud.Going},
		"delete failed":             {"delete_failed", "deployed", "Ready", "normal", idle, cloud.Failed},
	} {
		reply := fmt.Sprintf(`{"id":"c1","state":%q,"masterURL":"https://m","masterKubeVersion":%q,
			"lifecycle":{"masterState":%q,"masterStatus":%q,"masterHealth":%q}}`, tc.state, tc.version, tc.master, tc.status, tc.health)
		c := must(play(t, step{call: getCluster, reply: reply}).Get(t.Context(), "c1"))(t)
		assert.Equal(t, tc.phase, c.Phase, name)
		assert.Equal(t, api.Version("1.35.2"), c.Version, name)
		if tc.status != "Ready" {
			assert.Contains(t, c.State, tc.status, name)
		}
	}
}

func TestAReadInMidUpdateKeepsTheOpenShiftSuffix(t *testing.T) {
	t.Parallel()
	s := play(t, step{call: getCluster, reply: `{"id":"c1","masterKubeVersion":"4.20.9_1545 --> 4.21.3_1502_openshift (pending)"}`})
	assert.Equal(t, api.Version("4.20.9_openshift"), must(s.Get(t.Context(), "c1"))(t).Version)
}

func TestOnlyANewerBuildOfTheSameMinorIsAPatch(t *testing.T) {
	t.Parallel()
	for target, due := range map[string]bool{"1.35.9_1531": true, "1.35.10_1500": true, "1.35.9_1530": false, "1.35.9_999": false, "1.36.1_1600": false, "": false} {
		s := play(t, step{call: getCluster, reply: `{"id":"c1","masterKubeVersion":"1.35.9_1530","targetVersion":"` + target + `"}`})
		assert.Equal(t, due, must(s.Get(t.Context(), "c1"))(t).PatchDue, target)
	}
}

func TestANameIsNotTakenForAnID(t *testing.T) {
	t.Parallel()
	_, err := play(t, step{call: getCluster, reply: `{"id":"other","name":"c1"}`}).Get(t.Context(), "c1")
	assert.Equal(t, cloud.Missing, cloud.ClassOf(err))
}

func TestListCoversBothKindsInEveryResourceGroup(t *testing.T) {
	t.Parallel()
	s := playWith(t, cloud.Config{Project: "g1"},
		step{call: listVPC, reply: `[{"id":"a","state":"warning"},{"id":"b","state":"updating"},{"id":"c","state":"deploying"},
			{"id":"d","state":"normal","masterKubeVersion":"1.35.2_1 --> 1.36.1_1 (pending)"},{"id":"e","state":"deleting"}]`},
		step{call: "GET /global/v1/clusters", reply: `[{"id":"a"},{"id":"f","state":"normal","masterState":"updating"}]`})
	var phases []cloud.Phase
	for _, item := range must(s.List(t.Context()))(t) {
		phases = append(phases, item.Phase)
	}
	assert.Equal(t, []cloud.Phase{cloud.Ready, cloud.Busy, cloud.Busy, cloud.Busy, cloud.Going, cloud.Busy}, phases)
	assert.Equal(t, []string{"", ""}, s.header("X-Auth-Resource-Group"))
}

func TestClassicWorkersAreJudgedByStateAndStatus(t *testing.T) {
	t.Parallel()
	for fields, phase := range map[string]cloud.Phase{
		`"state":"normal","status":"Ready"`:                                                 cloud.Ready,
		`"state":"warning","status":"Ready,SchedulingDisabled"`:                             cloud.Ready,
		`"state":"critical","status":"NotReady,SchedulingDisabled"`:                         cloud.Unhealthy,
		`"state":"warning","status":"DiskPressure"`:                                         cloud.Unhealthy,
		`"state":"normal","status":"Ready","pendingOperation":"reload"`:                     cloud.Busy,
		`"state":"normal","status":"Ready","kubeVersion":"1.34.1_1 --> 1.35.2_1 (pending)"`: cloud.Busy,
		`"state":"pondering"`:        cloud.Busy,
		`"state":"reloading_failed"`: cloud.Failed,
		`"state":"deleting"`:         cloud.Going,
	} {
		s := play(t, step{call: getClassicWorkers, reply: `[{"id":"w0","state":"deleted"},{"id":"w1",` + fields + `}]`})
		workers := must(s.Workers(t.Context(), cluster("classic"), nil))(t)
		require.Len(t, workers, 1)
		assert.Equal(t, phase, workers[0].Phase, fields)
	}
}

func TestAWorkerIsStaleByItsOwnTargetOrItsPoolsSystem(t *testing.T) {
	t.Parallel()
	pools := []cloud.Pool{{ID: "p1", Spec: api.PoolSpec{IBM: &api.IBMPool{OperatingSystem: "NEW"}}}}
	for worker, due := range map[[3]string]bool{
		{"1.35.7_1540", "1.35.7_1540", "NEW"}: false, // newer than the master
		{"1.35.7_1540", "1.35.7_1541", "NEW"}: true,
		{"1.35.7_1540", "1.35.7_1540", "OLD"}: true,
		{"1.34.7_1540", "1.35.7_1540", "OLD"}: false, // a minor behind, which is no patch
		{"", "1.35.7_1540", ""}:               false, // provisioning
	} {
		s := play(t, step{call: getWorkers, reply: fmt.Sprintf(
			`[{"id":"w1","poolID":"p1","kubeVersion":{"actual":%q,"target":%q},"lifecycle":{"actualOperatingSystem":%q}}]`, worker[0], worker[1], worker[2])})
		assert.Equal(t, due, must(s.Workers(t.Context(), cluster("vpc"), pools))(t)[0].PatchDue, worker)
	}
}

func TestPoolsTellOfAutoscalingAndOfZonesThatWouldNotBeRefilled(t *testing.T) {
	t.Parallel()
	pools := must(play(t, step{call: getPools, reply: `[
		{"id":"p1","workerCount":3,"zones":[{"id":"z1","workerCount":1,"autobalanceEnabled":true},{"id":"z2","workerCount":2,"autobalanceEnabled":false}],
		 "taints":{"b":":NoExecute","a":"x:NoSchedule"},"secondaryStorageOption":{"name":"900gb"},
		 "labels":{"k8s.io/x":"1","ibm-cloud.kubernetes.io/node-local-dns-enabled":"true"}},
		{"id":"p2","workerCount":1,"autoscaleEnabled":true,"zones":[{"id":"z1","workerCount":7}]}]`}).Pools(t.Context(), cluster("vpc")))(t)
	assert.Equal(t, []string{"z2"}, pools[0].Unbalanced)
	assert.Equal(t, []int{5, 7}, []int{pools[0].Desired, pools[1].Desired})
	assert.Equal(t, []api.Taint{{Key: "a", Value: "x", Effect: "NoSchedule"}, {Key: "b", Effect: "NoExecute"}}, pools[0].Spec.Taints)
	assert.Equal(t, map[string]string{"ibm-cloud.kubernetes.io/node-local-dns-enabled": "true"}, pools[0].Spec.Labels)
	assert.Equal(t, "900gb", pools[0].Spec.IBM.SecondaryStorage)
	assert.Nil(t, pools[1].Spec.Size)
}

func TestOutputsListALBsWhereThereAreAny(t *testing.T) {
	t.Parallel()
	const albs = "GET /global/v2/alb/getClusterAlbs?cluster=c1"
	versions := step{call: "GET /global/v1/versions", reply: `{"kubernetes":[{"major":1,"minor":36,"patch":2},{"major":1,"minor":37}]}`}
	s := play(t,
		versions, step{call: albs, reply: `{"alb":[{"albID":"a1","albType":"public","enable":true,"loadBalancerHostname":"lb","numOfInstances":"2"}]}`},
		versions, step{call: albs, status: 400}, versions, step{call: albs, status: 500})
	c := cluster("vpc")
	status := must(s.Outputs(t.Context(), c))(t)
	assert.Equal(t, []api.IBMALB{{ID: "a1", Type: "public", Enabled: true, Hostname: "lb"}}, status.IBM.ALBs)
	assert.Equal(t, []api.Version{"1.36"}, status.AvailableUpgrades)
	assert.Equal(t, cluster("vpc"), c)
	assert.Empty(t, must(s.Outputs(t.Context(), c))(t).IBM.ALBs)
	assert.Error(t, second(s.Outputs(t.Context(), c)))
}

func TestKubeconfigHasTheCertificateAndPointsAtTheRoute(t *testing.T) {
	t.Parallel()
	served := step{call: getConfig, reply: `{"apiVersion":"v1","kind":"Config","current-context":"",
		"clusters":[{"name":"c","cluster":{"server":"https://elsewhere","certificate-authority-data":"Y2E="}}],
		"users":[{"name":"t","user":{"token":"x"}},{"name":"u","user":{"client-certificate-data":"Y2VydA==","client-key-data":"a2V5"}}],
		"contexts":[{"name":"a","context":{"cluster":"c","user":"t"}},{"name":"b","context":{"cluster":"c","user":"u"}}]}`}
	s, c := play(t, served, served, served), cluster("vpc")
	server := func(route api.Route) string {
		config := must(clientcmd.RESTConfigFromKubeConfig(must(s.Kubeconfig(t.Context(), c, route))(t)))(t)
		assert.Equal(t, "ca cert key", fmt.Sprintf("%s %s %s", config.CAData, config.CertData, config.KeyData))
		return config.Host
	}
	assert.Equal(t, "https://public", server(""))
	c.Status.Endpoints.Public, c.Status.Endpoints.VPEURL = false, "https://vpe"
	assert.Equal(t, "https://private", server(""))
	assert.Equal(t, "https://vpe", server(api.RouteVPE))
	assert.Equal(t, cloud.Refused, cloud.ClassOf(second(s.Kubeconfig(t.Context(), c, api.RoutePublic))))
}

func TestLeftoversComeFromEveryPage(t *testing.T) {
	t.Parallel()
	s := play(t,
		step{call: balancers + "&version=2025-04-08", reply: `{"load_balancers":[{"name":"kube-c1-a"},{"name":"kube-c12-b"}],"next":{"href":"/elsewhere?start=s2"}}`},
		step{call: balancers + "&start=s2&version=2025-04-08", reply: `{"load_balancers":[{"name":"kube-c1-c"},{"name":"mine"}]}`})
	assert.Equal(t, []string{"load balancer kube-c1-a", "load balancer kube-c1-c"}, must(s.Leftovers(t.Context(), "c1", "eu-de"))(t))
	assert.Equal(t, cloud.Refused, cloud.ClassOf(second(s.Leftovers(t.Context(), "c1", "eu de"))))
}
