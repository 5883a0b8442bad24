package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/api"
	"example.com/slipway/internal/temporaltest"
)

// echo stands in for a changing workflow. Its one step's title is the request, and the cluster "same" needs none.
func echo(_ workflow.Context, input json.RawMessage) (api.Result, error) {
	var r api.ProvisionRequest
	err := json.Unmarshal(input, &r)
	result := api.Result{DryRun: r.DryRun, PlanDigest: "d1", Cluster: &api.Cluster{ID: "c1", Name: r.Name}}
	if r.Name != "same" {
		result.Changed, result.Steps = true, []api.Step{{Title: string(input)}}
	}
	return result, err
}

// reload stands in for a workflow that waits in an activity until it is resumed. The cluster "stuck" is held.
func reload(ctx workflow.Context, r api.ReloadRequest) (api.Result, error) {
	progress := api.Progress{State: api.StateRunning, Cluster: r.Name, Steps: []api.Step{{Title: "Reload", State: api.StepRunning}}}
	if r.Name == "stuck" {
		progress.State, progress.Holds = api.StateHeld, []api.Hold{{Reason: "the drain is blocked"}}
	}
	err := workflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) { return progress, nil })
	workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, time.Hour), waitForWorker)
	workflow.GetSignalChannel(ctx, api.SignalResume).Receive(ctx, nil)
	return api.Result{Changed: true}, err
}

func waitForWorker(ctx context.Context) error {
	activity.RecordHeartbeat(ctx, api.Heartbeat{Waiting: "w1 is provisioning"})
	<-ctx.Done()
	return ctx.Err()
}

func encryptKubeconfig(_ workflow.Context, r api.KubeconfigRequest) (api.Kubeconfig, error) {
	recipient, err := age.ParseHybridRecipient(r.Recipient)
	if err != nil {
		return api.Kubeconfig{}, err
	}
	var text strings.Builder
	armored := armor.NewWriter(&text)
	plain, err := age.Encrypt(armored, recipient)
	if err != nil {
		return api.Kubeconfig{}, err
	}
	_, _ = io.WriteString(plain, "cluster: "+r.Name+"\n")
	_, _ = plain.Close(), armored.Close()
	return api.Kubeconfig{Encrypted: text.String()}, nil
}

func TestCommandsAgainstTemporal(t *testing.T) {
	t.Parallel()
	server := temporaltest.Start(t, func(r worker.Registry) {
		for name, standIn := range map[string]any{
			api.ApplyCluster: echo, api.DeleteCluster: echo, api.UpgradeCluster: echo, api.SetAllowList: echo,
			api.ReloadWorkers: reload, api.GetKubeconfig: encryptKubeconfig,
		} {
			r.RegisterWorkflowWithOptions(standIn, workflow.RegisterOptions{Name: name})
		}
		r.RegisterActivity(waitForWorker)
	})
	args := func(line string, more ...string) []string {
		return append(append(strings.Fields(line), more...), "--address", server.FrontendHostPort(), "--namespace", "default")
	}
	run := func(t *testing.T, code int, line string, more ...string) *command {
		t.Helper()
		cmd := &command{}
		require.Equal(t, code, cmd.run(t.Context(), args(line, more...)...), cmd.err.String())
		return cmd
	}

	for _, c := range []struct {
		line, stdin string
		terminal    bool
		code        int
		out, err    string
	}{
		{"plan same --account a", "", false, 0, "No changes", "/namespaces/default/workflows/plan-same-"},
		{"plan prod --account a", "", false, 2, `"dryRun":true`, ""},
		{"apply prod --account a", "", false, 0, `{"account":"a","name":"prod"}`, ""},
		{"apply prod --account a --yes", "", true, 0, `{"account":"a","name":"prod"}`, ""},
		{"apply prod --account a", "y\n", true, 0, `{"account":"a","name":"prod","expectPlan":"d1"}`, "Apply this plan?"},
		{"apply prod --account a", "\n", true, 1, "", "nothing was changed"},
		{"apply same --account a", "", true, 0, "No changes", ""},
		{"delete prod --account a", "prod\n", true, 0, `"id":"c1","confirm":"prod"}`, "Type the cluster's name"},
		{"delete prod --account a", "y\n", true, 1, "", "nothing was deleted"},
		{"allow-list prod --account a --set= --allow-open", "", false, 0, `"set":[],"allowOpen":true`, ""},
		{
			"upgrade -f - --version 1.30 --drain=false", "{account: a, name: n, version: next, rollout: {maxUnavailable: 2}}", false, 0,
			`"version":"1.30","rollout":{"maxUnavailable":"2","drain":false}`, "",
		},
		{"clusters --account a --detach --task-queue idle --workflow-id lonely", "", false, 0, "lonely\n", `No worker polls the task queue "idle"`},
		{"attach nobody -o json", "", false, 1, `"type": "NotFound"`, ""},
	} {
		t.Run(c.line, func(t *testing.T) {
			cmd := &command{stdin: c.stdin, terminal: c.terminal}
			require.Equal(t, c.code, cmd.run(t.Context(), args(c.line)...), cmd.err.String())
			require.Contains(t, cmd.out.String(), c.out)
			require.Equal(t, c.out == "", cmd.out.String() == "")
			require.Contains(t, cmd.err.String(), c.err)
		})
	}
	require.NoError(t, server.Client().TerminateWorkflow(t.Context(), "lonely", "", ""))

	t.Run("interrupting detaches, and the run can be found, steered and followed", func(t *testing.T) {
		run(t, 0, "reload fine --account a --workflow-id older --detach")
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		cmd, code := &command{}, make(chan int, 1)
		go func() { code <- cmd.run(ctx, args("reload stuck --account a --workflow-id newer")...) }()
		require.Eventually(t, func() bool {
			return strings.Contains(cmd.err.String(), "w1 is provisioning") && strings.Contains(cmd.err.String(), "the drain is blocked")
		}, time.Minute, 20*time.Millisecond)
		interrupt()
		require.Equal(t, 130, <-code)
		require.Contains(t, cmd.err.String(), "slipway attach newer --address "+server.FrontendHostPort())
		require.Empty(t, cmd.out.String())

		require.Eventually(t, func() bool {
			list := &command{}
			list.run(t.Context(), args("list")...)
			rows := strings.Split(list.out.String(), "\n")
			return len(rows) == 4 && strings.HasPrefix(rows[1], "newer") && strings.HasPrefix(rows[2], "older")
		}, time.Minute, 100*time.Millisecond)
		require.Contains(t, run(t, 0, "status newer").out.String(), "the drain is blocked")
		require.Contains(t, run(t, 1, "approve newer").err.String(), "no gate is waiting")
		run(t, 0, "resume newer")
		require.Contains(t, run(t, 0, "attach newer -o json").out.String(), `"changed": true`)
		require.Contains(t, run(t, 1, "cancel newer").err.String(), "already ended")
	})

	t.Run("a kubeconfig is private and replaces nothing unasked", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "config")
		holds := func(want string) {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, want, string(content))
			info, err := os.Stat(path)
			require.NoError(t, err)
			require.Equal(t, os.FileMode(0o600), info.Mode())
			files, err := os.ReadDir(filepath.Dir(path))
			require.NoError(t, err)
			require.Len(t, files, 1)
		}
		run(t, 0, "kubeconfig one --account a --out", path)
		require.Contains(t, run(t, 1, "kubeconfig two --account a --out", path).err.String(), "--force")
		holds("cluster: one\n")
		require.NoError(t, os.Chmod(path, 0o644))
		run(t, 0, "kubeconfig two --account a --force --out", path)
		holds("cluster: two\n")
		require.Equal(t, "cluster: three\n", run(t, 0, "kubeconfig three --account a --out -").out.String())
	})
}
