package client

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"

	"example.com/slipway/api"
)

// Handle follows and steers a workflow by its id, across any continue-as-new.
type Handle struct {
	client *Client
	id     string
}

// Operation is a workflow whose result is an R.
type Operation[R any] struct {
	Handle
	// Existing says that an earlier call with the same request id had already started it.
	Existing bool
}

// Attach returns the operation with the given id. It makes no request: an unknown id shows as NotFound on first use.
func Attach[R any](c *Client, id string) *Operation[R] {
	return &Operation[R]{Handle: Handle{c, id}}
}

// ID is the workflow id.
func (h *Handle) ID() string { return h.id }

// Wait returns the result when the operation ends, and rides out outages of Temporal until then.
// Ending ctx stops the wait and leaves the operation running.
func (o *Operation[R]) Wait(ctx context.Context) (R, error) {
	for {
		var result R
		err := o.client.temporal.GetWorkflow(ctx, o.id, "").Get(ctx, &result)
		if err == nil || ctx.Err() == nil && !unreachable(err) {
			return result, o.failure(err)
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// Progress asks a worker for the operation's state and steps.
func (h *Handle) Progress(ctx context.Context) (api.Progress, error) {
	var progress api.Progress
	answer, err := h.client.temporal.QueryWorkflow(ctx, h.id, "", api.QueryProgress)
	if err == nil {
		err = answer.Get(&progress)
	}
	return progress, h.failure(err)
}

// Pause stops further writes. Workers that are already down finish.
func (h *Handle) Pause(ctx context.Context) error { return h.signal(ctx, api.SignalPause, nil) }

// Resume ends a pause and retries a held step.
func (h *Handle) Resume(ctx context.Context) error { return h.signal(ctx, api.SignalResume, nil) }

// Skip gives up on the named held worker or cluster or, with an empty name, on all that are held.
func (h *Handle) Skip(ctx context.Context, name string) error {
	return h.signal(ctx, api.SignalSkip, api.Skip{Name: name})
}

// Approve opens the gate at which a rollout waits.
func (h *Handle) Approve(ctx context.Context) error { return h.signal(ctx, api.SignalApprove, nil) }

// Cancel asks the operation to stop at its next safe point. Like the signals, it returns [ErrEnded] if it is too late.
func (h *Handle) Cancel(ctx context.Context) error {
	// Temporal accepts the cancellation of a closed workflow without a word.
	if err := h.mustBeOpen(ctx); err != nil {
		return err
	}
	return h.failure(h.client.temporal.CancelWorkflow(ctx, h.id, ""))
}

func (h *Handle) signal(ctx context.Context, name string, argument any) error {
	err := h.client.temporal.SignalWorkflow(ctx, h.id, "", name, argument)
	if err != nil && errors.Is(h.mustBeOpen(ctx), ErrEnded) {
		return ErrEnded
	}
	return h.failure(err)
}

func (h *Handle) mustBeOpen(ctx context.Context) error {
	described, err := h.client.temporal.DescribeWorkflowExecution(ctx, h.id, "")
	if err != nil {
		return h.failure(err)
	}
	if described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return ErrEnded
	}
	return nil
}
