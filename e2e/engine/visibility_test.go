package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestHeldRunsCanBeFoundBySearchAttribute(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindIONOS, 1, harness.Options{})
	w.Sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: w.target.ID})
	run := w.Start(api.UpgradeCluster, w.upgrade(1))
	query := fmt.Sprintf("WorkflowId = '%s' AND SlipwayState = 'held' AND SlipwayCluster = 'demo-ionos' AND SlipwayCloud = 'ionos' AND SlipwayAccount = 'ionos-sim'", run.GetID())
	harness.Wait(t, "the run to be listed as held", func() bool {
		found, err := w.Client.CountWorkflow(w.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		require.NoError(t, err)
		return found.GetCount() == 1
	})
	w.Cancel(run)
}

func TestNamespaceWithoutTheSearchAttributesWorks(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{NoWorker: true})
	_, err := env.Client.WorkflowService().RegisterNamespace(env.Context(), &workflowservice.RegisterNamespaceRequest{
		Namespace: env.TaskQueue, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	require.NoError(t, err)
	env.Client, err = client.NewClientFromExisting(env.Client, client.Options{Namespace: env.TaskQueue})
	require.NoError(t, err)
	defer env.Client.Close()

	worker := env.Dev.Command(t, harness.WorkerProgram, "--config", env.ConfigFile)
	worker.Env = append(worker.Env, "TEMPORAL_NAMESPACE="+env.TaskQueue)
	harness.Launch(t, worker).WaitLog(t, "worker started")
	var run client.WorkflowRun
	harness.Wait(t, "the new namespace to take workflows", func() bool {
		run, err = env.Client.ExecuteWorkflow(env.Context(), client.StartWorkflowOptions{TaskQueue: env.TaskQueue}, api.ProvisionCluster, harness.KindIONOS.Spec(t, 1))
		return err == nil
	})
	require.True(t, env.Result(run).Cluster.Settled)
}
