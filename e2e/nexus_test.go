package e2e

import (
	"encoding/json"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	nexuspb "go.temporal.io/api/nexus/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/workflowservice/v1"
	temporal "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/durationpb"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/lock"
	"example.com/slipway/internal/sim/simtest"
)

// nexusAnswer is what another team's workflow saw of its call.
type nexusAnswer struct {
	Result api.Result
	Typed  *api.Error
}

func nexusCaller(ctx workflow.Context, endpoint, operation, request string) (answer nexusAnswer, err error) {
	var input any
	if request != "" {
		input = json.RawMessage(request)
	}
	answer.Result, err = client.Call[api.Result](ctx, endpoint, operation, input)
	if errors.As(err, &answer.Typed) {
		return answer, nil
	}
	return answer, err
}

// callerInOtherNamespace makes a namespace with a worker, and an endpoint that leads to env's task queue.
func callerInOtherNamespace(t *testing.T, env *harness.Env) func(operation, request string) (temporal.WorkflowRun, temporal.Client) {
	t.Helper()
	ctx, name := env.Context(), env.TaskQueue
	_, err := env.Client.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: name, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	require.NoError(t, err)
	_, err = env.Client.OperatorService().CreateNexusEndpoint(ctx, &operatorservice.CreateNexusEndpointRequest{Spec: &nexuspb.EndpointSpec{
		Name: name,
		Target: &nexuspb.EndpointTarget{Variant: &nexuspb.EndpointTarget_Worker_{
			Worker: &nexuspb.EndpointTarget_Worker{Namespace: temporal.DefaultNamespace, TaskQueue: env.TaskQueue},
		}},
	}})
	require.NoError(t, err)

	other, err := temporal.NewClientFromExisting(env.Client, temporal.Options{Namespace: name, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	t.Cleanup(other.Close)
	w := worker.New(other, "orders", worker.Options{DeadlockDetectionTimeout: harness.Patience})
	w.RegisterWorkflow(nexusCaller)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)

	return func(operation, request string) (run temporal.WorkflowRun, _ temporal.Client) {
		harness.Wait(t, "the new namespace to take workflows", func() bool {
			run, err = other.ExecuteWorkflow(ctx, temporal.StartWorkflowOptions{TaskQueue: "orders"}, nexusCaller, name, operation, request)
			return err == nil
		})
		return run, other
	}
}

func TestWorkflowInAnotherNamespaceCallsThroughNexus(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{})
	start := callerInOtherNamespace(t, env)
	call := func(operation, request string) (answer nexusAnswer) {
		run, _ := start(operation, request)
		require.NoError(t, run.Get(env.Context(), &answer), request)
		return answer
	}

	const request = `{"account": "ionos-sim", "name": "ordered"}`
	made := call(api.ProvisionCluster, request)
	require.Nil(t, made.Typed)
	assert.Equal(t, env.Sim.Cluster("ordered").ID, made.Result.Cluster.ID)
	writes := len(env.Sim.Writes())

	for _, c := range []struct {
		operation, request string
		want               api.ErrorType
		field, says        string
	}{
		{api.ProvisionCluster, request, api.AlreadyExists, "", api.ApplyCluster},
		{api.DeleteCluster, `{"account": "ionos-sim", "name": "ordered", "confirm": "ordered", "dryrun": true}`, api.InvalidRequest, "dryrun", "dryRun"},
		{api.DeleteCluster, `{"account": "ionos-sim", "name": "ordered", "confirm": "ordered", "dryRun": true, "dryRun": false}`, api.InvalidRequest, "dryRun", ""},
		{api.UpgradeCluster, `{"account": "ionos-sim", "name": "ordered", "version": 1.10}`, api.InvalidRequest, "", "1.10"},
		{api.DescribeCluster, `{"account": "ionos-sim", "name": "absent"}`, api.NotFound, "", "absent"},
		{api.ListClusters, "", api.InvalidRequest, "", ""},
	} {
		failure := call(c.operation, c.request).Typed
		require.NotNil(t, failure, c.request)
		assert.Equal(t, c.want, failure.Type, c.request)
		assert.Contains(t, failure.Message, c.says)
		if c.field != "" {
			require.Len(t, failure.Faults, 1)
			assert.Equal(t, c.field, failure.Faults[0].Field)
		}
	}
	assert.Len(t, env.Sim.Writes(), writes)

	internal, _ := start(lock.Workflow, "{}")
	assert.ErrorContains(t, internal.Get(env.Context(), nil), "not found")

	env.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: "slow"})
	slow, other := start(api.ProvisionCluster, `{"account": "ionos-sim", "name": "slow"}`)
	harness.Wait(t, "the create", func() bool { return len(env.Sim.Named("slow")) == 1 })
	require.NoError(t, other.CancelWorkflow(env.Context(), slow.GetID(), ""))
	err := slow.Get(env.Context(), nil)
	assert.True(t, sdk.IsCanceledError(err), "the caller ends once the frozen operation has: %v", err)
}
