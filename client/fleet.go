package client

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/serviceerror"
	temporal "go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
)

// Rollout starts RolloutFleet. It succeeds with a report even if some clusters fail: look at the result's Complete.
func (c *Client) Rollout(ctx context.Context, requestID string, r api.RolloutRequest) (*Operation[api.RolloutResult], error) {
	return Start[api.RolloutResult](ctx, c, api.RolloutFleet, requestID, r)
}

// Audit starts AuditFleet.
func (c *Client) Audit(ctx context.Context, requestID string, r api.AuditRequest) (*Operation[api.AuditResult], error) {
	return Start[api.AuditResult](ctx, c, api.AuditFleet, requestID, r)
}

// ScheduleAudit installs a Temporal Schedule that runs an audit at the times of a cron line. It updates the times
// and the request of an audit's schedule that has the id already, and leaves any other schedule alone.
func (c *Client) ScheduleAudit(ctx context.Context, scheduleID, cron string, r api.AuditRequest) error {
	input, err := canonical(r)
	if err != nil {
		return err
	}
	spec := temporal.ScheduleSpec{CronExpressions: []string{cron}}
	action := &temporal.ScheduleWorkflowAction{ID: scheduleID, Workflow: api.AuditFleet, Args: []any{input}, TaskQueue: c.taskQueue}
	schedules := c.temporal.ScheduleClient()
	_, err = schedules.Create(ctx, temporal.ScheduleOptions{ID: scheduleID, Spec: spec, Action: action})
	if errors.Is(err, sdk.ErrScheduleAlreadyRunning) {
		err = schedules.GetHandle(ctx, scheduleID).Update(ctx, temporal.ScheduleUpdateOptions{
			DoUpdate: func(in temporal.ScheduleUpdateInput) (*temporal.ScheduleUpdate, error) {
				schedule := in.Description.Schedule
				if old, ok := schedule.Action.(*temporal.ScheduleWorkflowAction); !ok || old.Workflow != api.AuditFleet {
					return nil, api.Errorf(api.AlreadyExists, "the schedule %q runs something other than an audit; choose another id", scheduleID)
				}
				schedule.Spec, schedule.Action = &spec, action
				return &temporal.ScheduleUpdate{Schedule: &schedule}, nil
			},
		})
	}
	if refused, ok := errors.AsType[*serviceerror.InvalidArgument](err); ok {
		return api.Errorf(api.InvalidRequest, "schedule: %s; write a cron line such as \"0 6 * * *\"", refused.Message)
	} else if err != nil {
		return fmt.Errorf("install the schedule %q: %w", scheduleID, err)
	}
	return nil
}
