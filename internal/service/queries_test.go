package service

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc"

	"example.com/slipway/internal/temporaltest"
)

// counter starts a timer for each signal, and answers how many there were.
func counter(ctx workflow.Context) error {
	count := 0
	err := workflow.SetQueryHandler(ctx, "count", func() (int, error) { return count, nil })
	for ; err == nil; count++ {
		workflow.GetSignalChannel(ctx, "add").Receive(ctx, nil)
		workflow.NewTimer(ctx, time.Hour)
	}
	return err
}

func TestAQueryIsAnsweredWhenAnUncachedRunMovesOnMeanwhile(t *testing.T) {
	const name = "counter"
	server := temporaltest.Start(t, func(worker.Registry) {})
	caller := server.Client()
	count := func() (n int) {
		answer, err := caller.QueryWorkflow(t.Context(), name, "", "count")
		if assert.NoError(t, err) {
			assert.NoError(t, answer.Get(&n))
		}
		return n
	}

	// Once armed, the run moves on just before the worker fetches its history.
	var armed atomic.Bool
	overtake := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if method == workflowservice.WorkflowService_GetWorkflowExecutionHistory_FullMethodName && armed.Swap(false) {
			assert.NoError(t, caller.SignalWorkflow(t.Context(), name, "", "add", nil))
			assert.Equal(t, 1, count())
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
	silent := slog.New(slog.DiscardHandler)
	temporal, err := connect(t.Context(), client.Options{
		HostPort: server.FrontendHostPort(), Namespace: client.DefaultNamespace, Logger: log.NewStructuredLogger(silent),
		ConnectionOptions: client.ConnectionOptions{DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(overtake)}},
	}, silent)
	require.NoError(t, err)
	defer temporal.Close()
	w := worker.New(temporal, name, worker.Options{MaxConcurrentWorkflowTaskPollers: 4})
	w.RegisterWorkflow(counter)
	require.NoError(t, w.Start())
	defer w.Stop()

	_, err = caller.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: name, TaskQueue: name}, counter)
	require.NoError(t, err)
	require.Zero(t, count())
	worker.PurgeStickyWorkflowCache()
	armed.Store(true)

	require.Equal(t, 1, count())
}
