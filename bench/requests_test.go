package bench

import (
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/e2e/harness"
)

// request is one workflow's input, with the starter's verb for it.
type request struct {
	workflow, verb string
	input          any
}

// run sends the request through the Go client, and returns the workflow's id and result.
func (q request) run(t *testing.T, r rig) (string, api.Result) {
	t.Helper()
	op, err := client.Start[json.RawMessage](t.Context(), client.New(r.Client, client.Options{TaskQueue: r.TaskQueue}), q.workflow, "", q.input)
	require.NoError(t, err)
	answer, err := op.Wait(t.Context())
	require.NoError(t, err, q.workflow)
	var result api.Result
	require.NoError(t, json.Unmarshal(answer, &result))
	return op.ID(), result
}

// withWorkers is the kind's example cluster with so many workers, in pools that every cloud allows.
func withWorkers(t *testing.T, kind harness.Kind, workers int) api.Spec {
	const largest = 100
	spec := kind.Spec(t, 0)
	pool := spec.Pools[0]
	for spec.Pools = nil; workers > 0; workers -= largest {
		pool.Name, pool.Size = fmt.Sprint("pool-", len(spec.Pools)), new(min(workers, largest)/max(len(pool.Zones), 1))
		spec.Pools = append(spec.Pools, pool)
	}
	return spec
}

// journey is the life of a cluster, through each workflow that its cloud has. Once made, the cluster goes by its id.
// The rollout and the audit take in the whole account, where each lap adds another address.
func (r rig) journey(t *testing.T, kind harness.Kind, workers, lap int) iter.Seq[request] {
	return func(yield func(request) bool) {
		spec := withWorkers(t, kind, workers)
		if !yield(request{api.ProvisionCluster, "provision", api.ProvisionRequest{Spec: spec}}) {
			return
		}
		target, all := api.Target{Account: spec.Account, ID: r.Sim.Cluster(spec.Name).ID}, &api.Selector{Accounts: []string{spec.Account}}
		spec.ID, spec.Pools[0].Labels = target.ID, map[string]string{"tier": "web"}
		key, err := age.GenerateHybridIdentity()
		require.NoError(t, err)

		requests := []request{
			{api.ApplyCluster, "apply", api.ApplyRequest{Spec: spec}},
			{api.DescribeCluster, "describe", api.DescribeRequest{Target: target}},
			{api.ListClusters, "clusters", api.ListRequest{Account: spec.Account}},
			{api.GetKubeconfig, "kubeconfig", api.KubeconfigRequest{Target: target, Recipient: key.Recipient().String()}},
			{api.UpgradeCluster, "upgrade", api.UpgradeRequest{Target: target, Version: "next"}},
		}
		if kind != harness.KindOVH {
			requests = append(requests, request{api.ReloadWorkers, "reload", api.ReloadRequest{Target: target}})
		}
		switch kind {
		case harness.KindClassic:
			requests = append(requests, request{api.SetEndpoints, "endpoints", api.EndpointsRequest{Target: target, Endpoints: api.Endpoints{Private: new(true)}}})
		case harness.KindOVH, harness.KindIONOS:
			office := &api.FleetAllowList{Add: []api.CIDR{api.CIDR(fmt.Sprintf("198.51.100.%d/32", lap))}}
			requests = append(requests,
				request{api.SetAllowList, "allow-list", api.AllowListRequest{Target: target, AllowListChange: api.AllowListChange{Add: []api.CIDR{"192.0.2.0/24"}}}},
				request{api.RolloutFleet, "rollout", api.RolloutRequest{Select: all, AllowList: office, Concurrency: 50, PerAccount: 50}},
			)
		}
		for _, q := range append(requests,
			request{api.AuditFleet, "audit", api.AuditRequest{Select: all, Ignore: []api.FindingKind{api.FindingVendorUpgrade, api.FindingOpenAPIServer}}},
			request{api.DeleteCluster, "delete", api.DeleteRequest{Target: target, Confirm: target.ID}},
		) {
			if !yield(q) {
				return
			}
		}
	}
}

func starter(t *testing.T, r rig, verb string, input any) *exec.Cmd {
	return r.Dev.Command(t, harness.StarterProgram, verb, "-f", saved(t, input), "-o", "json", "--task-queue", r.TaskQueue)
}

func saved(t *testing.T, input any) string {
	data, err := json.Marshal(input)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "request.json")
	require.NoError(t, os.WriteFile(file, data, 0o600))
	return file
}
