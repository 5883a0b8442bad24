package client

import (
	"errors"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/api"
)

// NexusService is the service that every worker offers. It has an operation for each of [api.Workflows], with that
// workflow's name, request and result.
const NexusService = "slipway"

// Call runs one of [api.Workflows] from a workflow in any namespace, through a Nexus endpoint that targets Slipway's
// task queue. R is the type of its result. Cancelling ctx cancels the operation and waits until it has stopped.
func Call[R any](ctx workflow.Context, endpoint, operation string, request any) (result R, err error) {
	err = workflow.NewNexusClient(endpoint, NexusService).
		ExecuteOperation(ctx, operation, request, workflow.NexusOperationOptions{}).Get(ctx, &result)
	if failed, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		if typed, ok := detailOf(failed); ok {
			return result, typed
		}
	}
	return result, err
}

// detailOf finds Slipway's own error in an application error.
func detailOf(failed *sdk.ApplicationError) (*api.Error, bool) {
	var typed api.Error
	return &typed, failed.HasDetails() && failed.Details(&typed) == nil && typed.Type != ""
}
