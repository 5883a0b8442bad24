package ibm_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ibm"
	"example.com/slipway/internal/testenv"
)

type sampleCheck func(t *testing.T, reply string)

func TestEveryRecordedReplyIsUnderstood(t *testing.T) {
	t.Parallel()
	files := must(filepath.Glob(filepath.Join(testenv.Need(t, testenv.Shared), "clouds", "samples", "ibm", "*.json")))(t)
	const iks, master = "iksclusterid00000001", "MasterNodeReady"
	checks := map[string]sampleCheck{
		"vpc-getCluster-deploying":          clusterSample(iks, "IBM VPC", "1.36.5", cloud.Busy),
		"vpc-getCluster-pending":            clusterSample(iks, "IBM VPC", "1.36.5", cloud.Ready, master),
		"vpc-getCluster-normal":             clusterSample(iks, "IBM VPC", "1.36.5", cloud.Ready, master, "Normal"),
		"vpc-getCluster-openshift-deployed": clusterSample("roksclusterid0000002", "IBM VPC OpenShift", "4.21.35_openshift", cloud.Ready, master),
		"classic-cluster-flat":              clusterSample("classicclusterid0003", "IBM classic OpenShift", "4.8.46_openshift", cloud.Ready, master, "IngressReady", "Normal"),

		"vpc-getWorkers-normal": workerSample("vpc", "1.36", cloud.Worker{
			Node: "10.243.0.4", PoolID: iks + "-00000a1", Zone: "eu-de-1", Version: "1.36.5", Phase: cloud.Ready, State: "normal: Ready"}),
		"vpc-getWorkers-provisioning": workerSample("vpc", "1.36", cloud.Worker{
			Node: "10.243.0.4", PoolID: iks + "-00000a1", Zone: "eu-de-1", Phase: cloud.Busy, State: "provisioning: Pending endpoint gateway creation"}),
		"vpc-getWorkers-openshift-provision-pending": workerSample("vpc", "4.21_openshift", cloud.Worker{
			PoolID: "roksclusterid0000002-00000b2", Zone: "eu-de-1", Phase: cloud.Busy, State: "provision_pending"}),
		"classic-workers": workerSample("classic", "1.23", cloud.Worker{
			Node: "10.5.0.75", PoolID: "classicclusterid0004-585fd9f", Zone: "dal10", Version: "1.23.9", PatchDue: true,
			Phase: cloud.Ready, State: "normal: Ready", Stamp: "2022-08-22T10:03:16+0000"}),

		"vpc-getWorkerPools": poolSample("vpc", `{"name":"example-test-cluster-pool","flavor":"cx2.2x4","size":1,"autoscale":{"enabled":false},
			"zones":[{"name":"eu-de-1","subnetId":"02b7-00000000-0000-4000-8000-000000000002"}],"labels":{},"taints":[],"ibm":{"operatingSystem":"UBUNTU_24_64"}}`),
		"classic-workerpools": poolSample("classic", `{"name":"testworkerpool","flavor":"b3c.4x16","size":3,"autoscale":{"enabled":false},
			"zones":[{"name":"dal10","privateVlan":"1000002","publicVlan":"1000001"}],"labels":{},"taints":[{"key":"k","value":"v","effect":"NoSchedule"}],
			"ibm":{"operatingSystem":"UBUNTU_18_64","isolation":"shared","diskEncryption":true}}`),

		"error-400-E1437": errorSample(cloud.Refused, "e4"),
		"error-400-P4102": errorSample(cloud.Refused, ""),
		"error-404-G0004": errorSample(cloud.Missing, "f3"),
		"error-409-E0007": errorSample(cloud.Taken, "f1"),
		"error-500-G0002": errorSample(cloud.Transient, "f2"),

		"versions": func(t *testing.T, reply string) {
			assert.Equal(t, []api.Version{"1.34", "1.35", "1.36", "1.37", "4.18_openshift", "4.19_openshift", "4.20_openshift", "4.21_openshift", "4.22_openshift"},
				must(play(t, step{call: "GET /global/v1/versions", reply: reply}).Versions(t.Context()))(t))
		},
		"vpc-createCluster-201": func(t *testing.T, reply string) {
			receipt := must(play(t, step{call: "POST /global/v2/vpc/createCluster", status: 201, reply: reply}).Create(t.Context(), spec(t, fullVPC)))(t)
			assert.Equal(t, iks, receipt.ID)
			assert.Regexp(t, `^E49df Your cluster cannot pull .*e1\)$`, strings.Join(receipt.Warnings, "\n"))
		},
	}
	require.Len(t, files, len(checks))
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		require.Contains(t, checks, name)
		t.Run(name, func(t *testing.T) { checks[name](t, string(must(os.ReadFile(file))(t))) })
	}
}

func clusterSample(id, kind string, version api.Version, phase cloud.Phase, stages ...string) sampleCheck {
	return func(t *testing.T, reply string) {
		c := must(play(t, step{call: strings.Replace(getCluster, "c1", id, 1), reply: reply}).Get(t.Context(), id))(t)
		assert.Equal(t, []any{kind, version, phase, stages}, []any{ibm.Vendor.Dialect.Rules(c.Spec).Kind, c.Version, c.Phase, c.Stages})
		assert.Contains(t, reply, c.Status.CreatedAt.Format("2006-01-02T"+time.TimeOnly))
		assert.NotEmpty(t, c.Stamp)
		assert.True(t, c.Status.Endpoints.Public)
		assert.Equal(t, c.Status.IBM.MasterURL, c.Status.Endpoints.PublicURL)
		passesUnchanged(t, ibm.Vendor.Dialect, c.Spec)
	}
}

func workerSample(infrastructure string, master api.Version, want cloud.Worker) sampleCheck {
	return func(t *testing.T, reply string) {
		c, call := cluster(infrastructure), map[string]string{"vpc": getWorkers, "classic": getClassicWorkers}[infrastructure]
		c.Version = master
		workers := must(play(t, step{call: call, reply: reply}).Workers(t.Context(), c, nil))(t)
		require.NotEmpty(t, workers)
		want.ID = workers[0].ID
		assert.Equal(t, want, workers[0])
	}
}

func poolSample(infrastructure, want string) sampleCheck {
	return func(t *testing.T, reply string) {
		c, steps := cluster(infrastructure), []step{{call: getPools, reply: reply}}
		if infrastructure == "classic" {
			steps = []step{
				{call: "GET /global/v1/clusters/c1/workerpools", reply: reply},
				{call: "GET /global/v2/getWorkerPools?cluster=c1", reply: `[{"id":"classicclusterid0004-36505bb","taints":{"k":"v:NoSchedule"}}]`},
			}
		}
		pools := must(play(t, steps...).Pools(t.Context(), c))(t)
		require.Len(t, pools, 1)
		assert.Equal(t, cloud.Ready, pools[0].Phase)
		assert.JSONEq(t, want, asJSON(t, pools[0].Spec))
		c.Spec.Pools = []api.PoolSpec{pools[0].Spec}
		passesUnchanged(t, ibm.Vendor.Dialect, c.Spec)
	}
}

// errorSample takes the status and the code from the sample's name.
func errorSample(class cloud.Class, incident string) sampleCheck {
	return func(t *testing.T, reply string) {
		parts := strings.Split(t.Name(), "-")
		var failure *cloud.Error
		require.ErrorAs(t, play(t, step{call: refresh, status: must(strconv.Atoi(parts[1]))(t), reply: reply}).Refresh(t.Context(), cluster("vpc")), &failure)
		assert.Equal(t, class, failure.Class)
		assert.Regexp(t, "^"+parts[2]+" [A-Z]", failure.Message)
		assert.Equal(t, incident, strings.TrimPrefix(failure.RequestID, "00000000-0000-4000-8000-0000000000"))
	}
}
