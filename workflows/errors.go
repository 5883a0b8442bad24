package workflows

import (
	"errors"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
)

// typed finds Slipway's own error in an error of a workflow, an activity or a child.
func typed(err error) (*api.Error, bool) {
	if e, ok := errors.AsType[*api.Error](err); ok {
		return e, true
	}
	var e api.Error
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return &e, ok && failure.HasDetails() && failure.Details(&e) == nil && e.Type != ""
}

// public puts the typed error at the top, where every SDK and the CLI show it.
func public(err error) error {
	if e, ok := typed(err); ok {
		return activities.Fail(e)
	}
	return err
}

// count records how a workflow ended.
func count(ctx workflow.Context, err error) {
	outcome := "succeeded"
	if e, ok := typed(err); ok {
		outcome = string(e.Type)
	} else if temporal.IsCanceledError(err) {
		outcome = "cancelled"
	} else if err != nil {
		outcome = "failed"
	}
	tags := map[string]string{"workflow": workflow.GetInfo(ctx).WorkflowType.Name, "outcome": outcome}
	workflow.GetMetricsHandler(ctx).WithTags(tags).Counter("slipway_operations").Inc(1)
}
