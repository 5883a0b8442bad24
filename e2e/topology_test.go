package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	temporal "go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

// The parts of docker-compose.yml as plain processes.
func TestTwoWorkersOnPostgresSurviveTheLossOfOne(t *testing.T) {
	t.Parallel()
	cli := testenv.Need(t, testenv.TemporalCLI)
	server := harness.StartDevOnPostgres(t)
	assert.NoFileExists(t, filepath.Join(server.Data, "temporal.db"))
	const namespace = "clusters"
	reach := []string{"TEMPORAL_ADDRESS=" + server.Temporal, "TEMPORAL_NAMESPACE=" + namespace}
	for range 2 {
		path := "PATH=" + filepath.Dir(cli) + ":" + os.Getenv("PATH")
		harness.Stdout(t, outside(t, t.TempDir(), append([]string{path}, reach...), "sh", inCheckout(t, "deploy/namespace.sh")))
	}

	data := t.TempDir()
	simulator := harness.Launch(t, harness.Command(t, harness.DevProgram, "--sim-only", "--data", data, "--sim-port=0", "--speed=3600"))
	clouds := simtest.New(t, simulator.WaitLog(t, `(?m)^ready sim=(\S+)\n`)[1])
	var workers []*harness.Process
	for range 2 {
		cmd := harness.Command(t, harness.WorkerProgram, "--config", filepath.Join(data, "worker.yaml"))
		cmd.Env = append(cmd.Env, reach...)
		workers = append(workers, harness.Launch(t, cmd))
		workers[len(workers)-1].WaitLog(t, "worker started")
	}
	connection, err := temporal.NewClientFromExisting(server.Client(t), temporal.Options{Namespace: namespace})
	require.NoError(t, err)
	defer connection.Close()
	slipway, ctx := client.New(connection, client.Options{}), patiently(t)

	frozen := clouds.Inject(simtest.Fault{Kind: simtest.Freeze})
	var operations []*client.Operation[api.Result]
	for _, kind := range oneKindPerCloud {
		operation, err := slipway.Provision(ctx, kind, shippedRequest(t, kind))
		require.NoError(t, err)
		operations = append(operations, operation)
	}
	lost := -1
	harness.Wait(t, "a worker to be in the middle of a wait", func() bool {
		described, err := connection.DescribeWorkflowExecution(ctx, operations[0].ID(), "")
		require.NoError(t, err)
		for _, wait := range described.GetPendingActivities() {
			if len(clouds.Clusters()) == len(operations) && wait.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
				lost = slices.IndexFunc(workers, func(w *harness.Process) bool {
					return strings.HasPrefix(wait.GetLastWorkerIdentity(), fmt.Sprint(w.PID(), "@"))
				})
			}
		}
		return lost >= 0
	})
	workers[lost].Kill()
	clouds.Clear(frozen)

	for _, operation := range operations {
		result, err := operation.Wait(ctx)
		require.NoError(t, err)
		assert.True(t, clouds.Cluster(result.Cluster.ID).Settled)
	}
	assert.Len(t, clouds.AllClusters(), len(operations), "no cluster is made twice")
	harness.Wait(t, "the attributes that namespace.sh made to find a run", func() bool {
		found, err := connection.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: fmt.Sprintf(
			"%s = 'ovh-sim' AND %s = 'ovh' AND %s = 'demo-ovh' AND %s IS NOT NULL",
			api.AttributeAccount, api.AttributeCloud, api.AttributeCluster, api.AttributeState)})
		require.NoError(t, err)
		return found.GetCount() == 1
	})

	server.Kill()
	server.Start(t)
	again, err := client.Attach[api.Result](slipway, operations[0].ID()).Wait(ctx)
	require.NoError(t, err, "the result after a restart of Temporal")
	assert.Equal(t, "demo-ovh", again.Cluster.Name)
}
