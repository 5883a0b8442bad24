package workflows

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/plan"
)

// holdLimit is how long a run may be held before it fails.
const holdLimit = 24 * time.Hour

// errSkipped ends the work on a held worker.
var errSkipped = errors.New("skipped")

// hold is one cause for which the run makes no further change.
type hold struct {
	api.Hold
	trouble activities.Trouble
	worker  *plan.Victim
	skipped bool
}

// hold begins a hold, or changes its cause. Before the first write it frees the lock, so that others can mend the cause.
func (op *operation) hold(ctx workflow.Context, h *hold, t activities.Trouble, worker *plan.Victim) (*hold, error) {
	t.Message = "cluster " + op.clusterName() + ": " + t.Message
	if op.Order.Wish.Options.OnTrouble == api.OnTroubleFail {
		return h, &t.Error
	}
	if !op.Wrote && op.Locked {
		op.Job.Unlocked = true
		if err := op.unlock(ctx, activities.Unlock{Wait: true}); err != nil {
			return h, err
		}
	}
	if h == nil {
		h = &hold{Hold: api.Hold{Since: workflow.Now(ctx)}, worker: worker}
		op.holds = append(op.holds, h)
		workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"type": string(t.Type)}).Counter("slipway_holds").Inc(1)
	}
	h.trouble, h.Type, h.Reason, h.Next = t, t.Type, t.Message, op.nextCommands(ctx, t.Advice, worker)
	if worker != nil {
		h.Worker = worker.ID
	}
	workflow.GetLogger(ctx).Warn("Holding", "reason", h.Reason)
	op.publish(ctx)
	return h, nil
}

func (op *operation) nextCommands(ctx workflow.Context, advice string, worker *plan.Victim) string {
	id := shellWord(workflow.GetInfo(ctx).WorkflowExecution.ID)
	text := fmt.Sprintf("%s To try again now: `slipway resume %s`.", advice, id)
	if worker != nil {
		text += fmt.Sprintf(" To leave this worker as it is: `slipway skip %s %s`.", id, shellWord(worker.ID))
	}
	text += fmt.Sprintf(" To stop: `slipway cancel %s`.", id)
	if op.Wrote {
		text += " The run keeps the cluster's lock, so to mend it with Slipway: cancel, mend, and run again."
	}
	return strings.TrimSpace(text)
}

func (op *operation) release(ctx workflow.Context, h *hold) {
	if h != nil {
		op.holds = slices.DeleteFunc(op.holds, func(other *hold) bool { return other == h })
		op.publish(ctx)
	}
}

// skip marks the held worker of that name, or all that are held.
func (op *operation) skip(name string) (found bool) {
	for _, h := range op.holds {
		if h.worker != nil && (name == "" || name == h.worker.ID || name == h.worker.Node) {
			h.skipped, found = true, true
		}
	}
	return found
}

// sit waits for a condition. A held run also wakes for a resume, and fails on a skip or after a day.
func (op *operation) sit(ctx workflow.Context, h *hold, until func() bool) error {
	if h == nil {
		return workflow.Await(ctx, until)
	}
	resumes := op.resumes
	timerCtx, stopTimer := workflow.WithCancel(ctx)
	defer stopTimer()
	day := workflow.NewTimerWithOptions(timerCtx, max(h.Since.Add(holdLimit).Sub(workflow.Now(ctx)), time.Second),
		workflow.TimerOptions{Summary: "Fail if still held"})
	err := workflow.Await(ctx, func() bool { return until() || op.resumes != resumes || h.skipped || day.IsReady() })
	switch {
	case err != nil || ctx.Err() != nil:
		return ctx.Err()
	case h.skipped:
		return errSkipped
	case day.IsReady():
		failure := h.trouble.Error
		failure.Message = "held for a day: " + failure.Message
		return &failure
	case op.resumes != resumes && workflow.Now(ctx).After(op.Deadline):
		op.restartTimeout(ctx)
	}
	return nil
}

// holdUntilResumed is a hold whose cause only a person can clear.
func (op *operation) holdUntilResumed(ctx workflow.Context, t activities.Trouble) error {
	h, err := op.hold(ctx, nil, t, nil)
	defer op.release(ctx, h)
	if err == nil {
		err = op.sit(ctx, h, func() bool { return false })
	}
	if err == nil && op.Job.Unlocked {
		return errReplan
	}
	return err
}

// gate is passed before anything is changed.
func (op *operation) gate(ctx workflow.Context, disruptive bool) error {
	options := op.Order.Wish.Options
	for {
		if err := workflow.Await(ctx, func() bool { return !op.Paused }); err != nil || ctx.Err() != nil {
			return ctx.Err()
		}
		now := workflow.Now(ctx)
		if disruptive && !options.NotAfter.IsZero() && now.After(options.NotAfter) {
			return tooLate{api.Errorf(api.Timeout, "%s %s has passed, so no further disruptive step starts; give a later one",
				api.NotAfterPrefix, options.NotAfter.Format(time.RFC3339))}
		}
		if op.Deadline.IsZero() || !now.After(op.Deadline) {
			return nil
		}
		if err := op.holdUntilResumed(ctx, activities.Trouble{
			Error:  *api.Errorf(api.Timeout, "the timeout of %s has passed, so no further change is made", options.Timeout.Duration()),
			Advice: "Resume to allow it the same time again.",
		}); err != nil {
			return err
		}
	}
}

// tooLate is the error of a passed notAfter. Unlike other failures it lets the workers that are down finish.
type tooLate struct{ cause *api.Error }

func (e tooLate) Error() string { return e.cause.Error() }
func (e tooLate) Unwrap() error { return e.cause }

func (op *operation) restartTimeout(ctx workflow.Context) {
	if timeout := op.Order.Wish.Options.Timeout.Duration(); timeout > 0 {
		op.Deadline = workflow.Now(ctx).Add(timeout)
	}
}

// deadline is when an activity that starts now has taken too long.
func (op *operation) deadline(ctx workflow.Context, limit time.Duration) time.Time {
	switch {
	case limit == 0 || op.Order.Wish.Options.DryRun:
		return time.Time{}
	case !op.Deadline.IsZero():
		return op.Deadline
	}
	return workflow.Now(ctx).Add(limit)
}
