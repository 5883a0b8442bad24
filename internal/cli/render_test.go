package cli

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/client"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// hostile would clear the screen, retitle the window and reverse the text.
const hostile = "a\x1b[2J\u009b\x1b]0;x\a\r\u202eb"

var (
	noon    = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	cluster = api.Cluster{
		Account: "ibm-prod", ID: "c1", Name: "prod", Region: "eu-de", Version: "1.34", FullVersion: "1.34.2_1500",
		Status: "normal", Settled: true, AvailableUpgrades: []api.Version{"1.35"}, AllowList: []api.CIDR{},
		Endpoints: api.EndpointStatus{Private: true, PrivateURL: "https://private.example:6443"},
		Pools:     []api.PoolStatus{{Name: "web", Version: "1.33", Workers: 3, ReadyWorkers: 2, StaleWorkers: 1, Status: hostile}},
	}
	master = api.Step{
		Title: "Upgrade the control plane to 1.34", State: api.StepDone, Irreversible: true,
		Changes:   []api.Change{{Field: "version", Old: "1.33", New: "1.34"}},
		StartedAt: noon.Add(-time.Hour), FinishedAt: noon.Add(-15 * time.Minute),
	}
	roll    = api.Step{Title: "Replace 3 workers", State: api.StepRunning, Disruptive: true, Detail: "1 of 3 done", StartedAt: master.FinishedAt}
	labels  = api.Step{Title: "Set the labels", State: api.StepPlanned, Changes: []api.Change{{Field: "labels.a", New: hostile}, {Field: "labels.b", Old: "x"}}}
	running = snapshot{
		Info:     client.Info{ID: "upgrade-prod-1", Workflow: api.UpgradeCluster, StartedAt: master.StartedAt, Waiting: []string{"worker w2: " + hostile}},
		Progress: &api.Progress{State: api.StateRunning, Account: "ibm-prod", Cluster: "prod", Steps: []api.Step{master, roll, labels}},
	}
	held = snapshot{Info: running.Info, Progress: &api.Progress{
		State: api.StateHeld, Reason: "the drain is blocked", Steps: running.Progress.Steps, Warnings: []string{"one\ntwo"},
		Holds: []api.Hold{{Type: api.Timeout, Worker: "w2", Reason: "the drain is blocked\nby shop/db", Since: noon.Add(-time.Minute), Next: "slipway resume upgrade-prod-1"}},
	}}
)

func story(p *printer, rows func() int) {
	live := newDisplay(p, rows)
	for _, seen := range []snapshot{{Notice: "No worker."}, {Notice: "No worker."}, running, running, held, held, running} {
		live.update(seen, noon)
	}
	live.erase()
}

func TestRendering(t *testing.T) {
	t.Parallel()
	for name, render := range map[string]func(*printer){
		"plan": func(p *printer) {
			renderResult(p, api.Result{
				Changed: true, DryRun: true, PlanDigest: "abc123", Cluster: &cluster, Warnings: []string{hostile},
				Steps: []api.Step{{Title: master.Title, Changes: master.Changes, Irreversible: true}, {Title: roll.Title, Disruptive: true}, labels},
				Checks: []api.Check{
					{Name: api.CheckVersionPath, Status: api.CheckPassed},
					{Name: api.CheckDisruptionBudgets, Status: api.CheckFinding, Detail: "shop/db allows no disruption"},
				},
			})
		},
		"unchanged": func(p *printer) { renderResult(p, api.Result{DryRun: true, Cluster: &cluster}) },
		"done": func(p *printer) {
			renderResult(p, api.Result{Changed: true, Steps: []api.Step{master}, Skipped: []string{"w2"}, Cluster: &cluster})
		},
		"describe": func(p *printer) {
			renderDescription(p, api.Description{
				Cluster: cluster, Unverifiable: []string{"ibm.securityGroups"},
				Workers: []api.WorkerStatus{{ID: "w1", Node: "10.0.0.4", Pool: "web", Zone: "eu-de-1", Version: "1.33.5", Status: "normal", Ready: true}},
			})
		},
		"clusters": func(p *printer) {
			renderClusters(p, api.ClusterList{Clusters: []api.Cluster{cluster, {Name: "a\tb\nc", ID: "c2", Status: "deploying"}}})
		},
		"status": func(p *printer) { renderStatus(p, held, "http://ui.example/1", noon) },
		"list": func(p *printer) {
			renderOperations(p, []snapshot{held, {Info: running.Info, Notice: "No worker."}, running}, noon)
		},
		"error": func(p *printer) {
			renderError(p, &api.Error{Type: api.CloudFailure, Message: "refused\n" + hostile, RequestID: "req-1"})
		},
		"progress-log": func(p *printer) { story(p, nil) },
		"progress-terminal": func(p *printer) {
			var screen strings.Builder
			story(&printer{w: &screen}, func() int { return 6 })
			p.block("", screen.String())
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, path := printed(t, render), filepath.Join("testdata", name+".golden")
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, string(want), got)
		})
	}
}

func printed(t *testing.T, render func(*printer)) string {
	t.Helper()
	var text strings.Builder
	p := &printer{w: &text}
	render(p)
	require.NoError(t, p.err)
	require.False(t, strings.ContainsFunc(text.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), "%q", text.String())
	return text.String()
}

func TestAPrintedSpecReadsBackTheSame(t *testing.T) {
	t.Parallel()
	annotations := map[string]string{}
	for i, text := range []string{hostile, "", "null", "No", "1.30", "007", "~", "a: b # c", " x ", "l1\nl2\n", "*a", `"'\`, "é😀\U000e0001\x7f", "---", "<<"} {
		annotations["k"+strings.Repeat("x", i)] = text
	}
	want := api.Spec{
		Target: api.Target{Account: "a", Name: "true", ID: "12e3"}, Version: "1.30", AllowList: []api.CIDR{},
		Pools: []api.PoolSpec{
			{Name: "p", Size: new(0), Labels: map[string]string{"null": "x", "1e3": "y", "true": "", "007": "z"}, Taints: []api.Taint{}},
			{Name: "q", Labels: map[string]string{}, OVH: &api.OVHPool{Annotations: annotations, ScaleDownUtilizationThreshold: new(0.5)}},
		},
	}
	raw, err := json.Marshal(want)
	require.NoError(t, err)
	for _, format := range []func(*printer, any){(*printer).yaml, (*printer).json} {
		text := printed(t, func(p *printer) { format(p, json.RawMessage(raw)) })
		var got api.Spec
		require.NoError(t, api.Decode("f", []byte(text), &got), text)
		require.Equal(t, want, got, text)
	}
}
