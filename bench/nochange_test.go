package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

// noChange times whole commands that find nothing to do, and weighs an idle worker.
func noChange(t *testing.T) {
	samples := sized(7, 1)
	r := newRig(t, harness.Options{Speed: instant, Account: realPace, Config: addTwins(2*samples, false)})
	idle := newRig(t, harness.Options{Account: realPace})
	kinds := []harness.Kind{harness.KindOVH, harness.KindIONOS}
	specs, peers, weights := make([]api.Spec, len(kinds)), make([]*peer, len(kinds)), make([]float64, len(kinds))
	setUp := group{t: t}
	for k, kind := range kinds {
		specs[k], peers[k] = smallest(t, kind), newPeer(t, kind, instant, 1)
		specs[k].ID = r.Provision(specs[k]).ID
		for i := range 2 * samples {
			require.NoError(t, r.Run(api.DescribeCluster, api.Target{Account: twin(specs[k].Account, i), ID: specs[k].ID}, nil))
		}
		if peers[k] != nil {
			setUp.run("peer", func(t *testing.T) { weights[k] = peers[k].createWeighed(t) })
		}
	}
	time.Sleep(refill)
	setUp.wait()
	used := usageOf(t, idle.worker)
	results.add(t, figure{
		work: "Memory, idle worker", unit: "MiB", ours: used.resident, peer: weights[0], target: 70,
		note: fmt.Sprintf("%.0f MiB is not backed by the program file; the peer creates one OVHcloud cluster", used.own),
	})

	for k, kind := range kinds {
		for v, verb := range []string{"plan", "apply"} {
			var ours, theirs []float64
			before := r.Sim.Totals()
			for i := range samples {
				spec := specs[k]
				spec.Account = twin(spec.Account, v*samples+i)
				cmd := starter(t, r, verb, spec)
				ours = append(ours, timed(func() { require.Contains(t, output(t, cmd), `"changed": false`) }))
				if p := peers[k]; p != nil {
					cmd := p.Command(t.Context(), p.args(verb, defaultParallelism)...)
					theirs = append(theirs, timed(func() { require.Contains(t, output(t, cmd), `"add":0,"change":0`) }))
				}
			}
			results.add(t, figure{
				work: fmt.Sprintf("No change, %s on %s", verb, cloudNames[kind]), unit: "s", ours: median(ours), peer: median(theirs), target: 0.5,
				note: fmt.Sprintf("median of %d; %d requests", samples, (r.Sim.Totals().Requests-before.Requests)/samples),
			})
		}
	}
}

// callers runs each workflow through each kind of caller, on a cloud that takes no time.
func callers(t *testing.T) {
	temporalCLI := os.Getenv(testenv.TemporalCLI)
	ways := map[string]func(rig, request){
		"Go client": func(r rig, q request) { q.run(t, r) },
		"slipway":   func(r rig, q request) { output(t, starter(t, r, q.verb, q.input)) },
		"temporal": func(r rig, q request) {
			cmd := exec.CommandContext(t.Context(), temporalCLI, "workflow", "execute", "--address", r.Dev.Temporal,
				"--task-queue", r.TaskQueue, "--type", q.workflow, "--input-file", saved(t, q.input))
			cmd.Env = []string{"HOME=" + t.TempDir()}
			output(t, cmd)
		},
	}
	names := []string{"Go client", "slipway", "temporal"}
	if temporalCLI == "" {
		say(t, "set "+testenv.TemporalCLI+" to time the temporal CLI")
		names = names[:2]
	}
	lines := &table{title: "Seconds by caller", columns: append([]string{"Workflow", "Cloud"}, names...)}
	rigs := make([]rig, len(names))
	for i := range rigs {
		rigs[i] = newRig(t, harness.Options{Speed: instant})
	}
	timedAlready := map[string]bool{}
	for _, kind := range []harness.Kind{harness.KindOVH, harness.KindClassic} {
		for _, q := range journey(t, kind) {
			// The second cluster is there for what the first one's cloud lacks.
			if timedAlready[q.workflow] && q.workflow != api.ProvisionCluster {
				continue
			}
			timedAlready[q.workflow] = true
			line := []any{q.workflow, cloudNames[kind]}
			for i, name := range names {
				line = append(line, timed(func() { ways[name](rigs[i], q) }))
			}
			results.addLine(t, lines, line...)
		}
	}
}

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

// journey is the life of a cluster of three workers, through each workflow that its cloud has.
func journey(t *testing.T, kind harness.Kind) []request {
	size := 3
	if kind == harness.KindVPC {
		size = 1
	}
	spec, labelled := kind.Spec(t, size), kind.Spec(t, size)
	labelled.Pools[0].Labels = map[string]string{"tier": "web"}
	target, all := spec.Target, &api.Selector{Accounts: []string{spec.Account}}
	key, err := age.GenerateHybridIdentity()
	require.NoError(t, err)

	requests := []request{
		{api.ProvisionCluster, "provision", api.ProvisionRequest{Spec: spec}},
		{api.ApplyCluster, "apply", api.ApplyRequest{Spec: labelled}},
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
		requests = append(requests,
			request{api.SetAllowList, "allow-list", api.AllowListRequest{Target: target, AllowListChange: api.AllowListChange{Add: []api.CIDR{"192.0.2.0/24"}}}},
			request{api.RolloutFleet, "rollout", api.RolloutRequest{Select: all, AllowList: &api.FleetAllowList{Add: []api.CIDR{"198.51.100.0/24"}}}},
			request{api.AuditFleet, "audit", api.AuditRequest{Select: all, Ignore: []api.FindingKind{"vendor-upgrade"}}},
		)
	}
	return append(requests, request{api.DeleteCluster, "delete", api.DeleteRequest{Target: target, Confirm: target.Name}})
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

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s: %s%s", cmd, out, &stderr)
	return string(out)
}
