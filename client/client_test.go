package client_test

import (
	"context"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/internal/temporaltest"
)

// upgrade stands in for a real workflow. It continues as new once, and then waits for a skip signal.
func upgrade(ctx workflow.Context, r api.UpgradeRequest) (api.Result, error) {
	if r.Name == "busy" {
		failure := api.Error{Type: api.ClusterBusy, Message: "held by another", RequestID: "req-1"}
		return api.Result{}, temporal.NewApplicationError(failure.Message, string(failure.Type), failure)
	}
	if r.Name == "long" && workflow.GetInfo(ctx).ContinuedExecutionRunID == "" {
		return api.Result{}, workflow.NewContinueAsNewError(ctx, api.UpgradeCluster, r)
	}
	if err := workflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) {
		return api.Progress{State: api.StateHeld, Cluster: r.Name}, nil
	}); err != nil {
		return api.Result{}, err
	}
	skips := workflow.GetSignalChannel(ctx, api.SignalSkip)
	if workflow.Await(ctx, func() bool { return skips.Len() > 0 }) != nil {
		return api.Result{}, temporal.NewCanceledError("Nothing was written.")
	}
	var skip api.Skip
	skips.Receive(ctx, &skip)
	return api.Result{Skipped: []string{skip.Name}}, nil
}

func requireType(t *testing.T, want api.ErrorType, err error) *api.Error {
	t.Helper()
	var failure *api.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, want, failure.Type)
	return failure
}

func TestClient(t *testing.T) {
	t.Parallel()
	server := temporaltest.Start(t, func(r worker.Registry) {
		r.RegisterWorkflowWithOptions(upgrade, workflow.RegisterOptions{Name: api.UpgradeCluster})
	})
	c, ctx := client.New(server.Client(), client.Options{}), t.Context()
	request := func(name string, version api.UpgradeTarget) api.UpgradeRequest {
		return api.UpgradeRequest{Target: api.Target{Account: "a", Name: name}, Version: version}
	}
	start := func(t *testing.T, id, name string) *client.Operation[api.Result] {
		op, err := c.Upgrade(ctx, id, request(name, "1.35"))
		require.NoError(t, err)
		return op
	}

	t.Run("a repeated request is the same operation, running or finished", func(t *testing.T) {
		first := start(t, "once", "long")
		require.False(t, first.Existing)
		// Only the second run answers the query.
		for progress, _ := first.Progress(ctx); progress.State != api.StateHeld; progress, _ = first.Progress(ctx) {
			info, err := first.Info(ctx)
			require.NoError(t, err)
			require.True(t, info.Running())
		}
		require.True(t, start(t, "once", "long").Existing)
		require.NoError(t, first.Skip(ctx, "w1"))
		_, err := first.Wait(ctx)
		require.NoError(t, err)

		again, err := c.Upgrade(ctx, "once", request("long", "v1.35"))
		require.NoError(t, err)
		result, err := again.Wait(ctx)
		require.NoError(t, err)
		require.Equal(t, []string{"w1"}, result.Skipped)
		require.ErrorIs(t, again.Pause(ctx), client.ErrEnded)
		require.ErrorIs(t, again.Cancel(ctx), client.ErrEnded)

		_, err = c.Upgrade(ctx, "once", request("long", "1.36"))
		_ = requireType(t, api.AlreadyExists, err)
	})
	t.Run("the same JSON for another workflow is a different request", func(t *testing.T) {
		target := api.Target{Account: "a", Name: "n"}
		_, err := c.Describe(ctx, "shared", api.DescribeRequest{Target: target})
		require.NoError(t, err)
		_, err = c.ReloadWorkers(ctx, "shared", api.ReloadRequest{Target: target})
		_ = requireType(t, api.AlreadyExists, err)
	})
	t.Run("an invalid request does not use up its id", func(t *testing.T) {
		_, err := c.Upgrade(ctx, "typo", request("n", "latest"))
		_ = requireType(t, api.InvalidRequest, err)
		_, err = client.Attach[api.Result](c, "typo").Wait(ctx)
		_ = requireType(t, api.NotFound, err)
	})
	t.Run("failures keep their type and request id", func(t *testing.T) {
		op := start(t, "", "busy")
		require.Regexp(t, `^upgrade-busy-\w{8}$`, op.ID())
		_, err := op.Wait(ctx)
		require.Equal(t, "req-1", requireType(t, api.ClusterBusy, err).RequestID)
	})
	t.Run("only Cancel cancels", func(t *testing.T) {
		op := start(t, "", "n")
		ended, end := context.WithCancel(ctx)
		end()
		_, err := op.Wait(ended)
		require.ErrorIs(t, err, context.Canceled)
		require.NoError(t, op.Cancel(ctx))
		_, err = op.Wait(ctx)
		require.ErrorIs(t, err, client.ErrCanceled)
		require.ErrorContains(t, err, "Nothing was written.")
	})
	t.Run("terminated", func(t *testing.T) {
		op := start(t, "", "n")
		require.NoError(t, server.Client().TerminateWorkflow(ctx, op.ID(), "", ""))
		_, err := op.Wait(ctx)
		require.ErrorIs(t, err, client.ErrTerminated)
	})
}

func TestClientImportsNoCloudLibraryOrServer(t *testing.T) {
	t.Parallel()
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(imports), "example.com/slipway/api")
	require.NotRegexp(t, `slipway/internal|go\.temporal\.io/server|k8s\.io|github\.com/(ovh|IBM|ionos-cloud)`, string(imports))
}
