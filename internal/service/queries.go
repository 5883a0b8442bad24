package service

import (
	"context"
	"math"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

// replayForQueries has the SDK treat the whole history as past when it rebuilds a run to answer a query.
//
// A query comes without history when the server expects the run to be cached. If it is not, the SDK fetches the
// history, and takes any events written meanwhile for new work: the query then fails as nondeterministic.
// See https://github.com/temporalio/sdk-go/issues/755.
func replayForQueries(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if task, ok := reply.(*workflowservice.PollWorkflowTaskQueueResponse); ok && task.GetQuery() != nil && len(task.GetHistory().GetEvents()) == 0 {
		task.PreviousStartedEventId = math.MaxInt64
	}
	return err
}
