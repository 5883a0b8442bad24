package workflows_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/workflows"
)

// A day can't pass on a real server, so this one test uses the SDK's clock and stand-ins for the activities.
func TestHoldFailsAfterADay(t *testing.T) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	workflows.Register(env)
	activities.New(nil, nil).Register(env)

	type planning = activities.Task[activities.Planning]
	type planned = activities.Report[activities.Planned]
	trouble := &activities.Trouble{Error: *api.Errorf(api.CloudFailure, "the cluster is ERROR"), Key: "failed"}
	env.OnActivity(activities.CheckRequest, mock.Anything, mock.Anything).Return(activities.Order{}, nil)
	env.OnActivity(activities.LockCluster, mock.Anything, mock.Anything).Return(activities.Report[activities.Locked]{Done: &activities.Locked{}}, nil)
	env.OnActivity(activities.UnlockCluster, mock.Anything, mock.Anything).Return(activities.Report[activities.Nothing]{}, nil)
	env.OnActivity(activities.PlanChange, mock.Anything, mock.MatchedBy(func(p planning) bool { return p.Known == "" })).Return(planned{Trouble: trouble}, nil)
	env.OnActivity(activities.PlanChange, mock.Anything, mock.Anything).After(48 * time.Hour).Return(func(context.Context, planning) (planned, error) { return planned{}, nil })

	began := env.Now()
	env.ExecuteWorkflow(api.UpgradeCluster, struct{}{})
	var failure *temporal.ApplicationError
	require.ErrorAs(t, env.GetWorkflowError(), &failure)
	require.Equal(t, string(api.CloudFailure), failure.Type())
	require.Contains(t, failure.Message(), "held for a day")
	require.Equal(t, 24*time.Hour, env.Now().Sub(began).Round(time.Minute))
}
