package workflows

import (
	"errors"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

var (
	// errRetry is a resume that asks for a step's write to be sent anew.
	errRetry = errors.New("retry the step")
	// errWithdrawn puts a worker back among those waiting.
	errWithdrawn = errors.New("the worker may not go down now")
)

// patientSends is how often a write may be lost before that is trouble.
const patientSends = 4

// step performs one step of the plan.
func (op *operation) step(ctx workflow.Context, step *plan.Step) error {
	if step.AfterWholePass && len(op.Skipped) > 0 {
		step.State = api.StepStopped
		op.warn("the worker pass stays owed, since workers were skipped; SetEndpoints reloads them when it is run again")
		return nil
	}
	if step.State == api.StepPlanned {
		step.State, step.StartedAt = api.StepRunning, workflow.Now(ctx)
	}
	op.enter(ctx, "")
	if err := op.perform(ctx, step); err != nil {
		return err
	}
	step.State, step.FinishedAt = api.StepDone, workflow.Now(ctx)
	for _, pass := range step.PassesEnded() {
		// A record that is not there, or has ended, needs no ending.
		_ = workflow.SignalExternalWorkflow(ctx, activities.PassID(pass), "", activities.SignalPassDone, nil).Get(ctx, nil)
	}
	return nil
}

func (op *operation) perform(ctx workflow.Context, step *plan.Step) error {
	switch {
	case step.OnlyWaits():
		_, err := op.await(ctx, bare(*step), "", time.Time{})
		return err
	case step.Kind == plan.RollWorkers:
		return op.roll(ctx, step)
	case step.Kind == plan.DrainPool:
		_, err := op.drain(ctx, activities.DrainPool, bare(*step))
		return err
	case step.Kind == plan.UncordonNodes:
		return op.uncordon(ctx, nil)
	case step.Kind == plan.CreateCluster:
		op.Job.ClusterID = ""
	}
	for {
		one := bare(*step)
		if one.Unseen {
			var err error
			look := call{name: activities.LookAtCluster, summary: "Note the state before: " + step.Title, limit: step.Limit.Duration(), input: fixed(activities.Nothing{})}
			if err = op.gate(ctx, false); err == nil {
				one.Stamp, err = watch[string](ctx, op, look)
			}
			if err != nil {
				return err
			}
		}
		if err := op.once(ctx, &one, nil); !errors.Is(err, errRetry) {
			return err
		}
	}
}

// bare drops what only people need, since a step goes into the history with each activity.
func bare(step plan.Step) plan.Step {
	step.Step = api.Step{Title: step.Title, Disruptive: step.Disruptive}
	return step
}

// once makes a step's write take effect exactly once. The evidence is in the history before the write goes out, and
// after an unclear answer it is sent again only if it has had no effect by the end of the grace period.
func (op *operation) once(ctx workflow.Context, step *plan.Step, afterSend func(activities.Outcome, time.Time)) error {
	var held *hold
	defer func() { op.release(ctx, held) }()
	for lost := 0; ; lost++ {
		sent, shownBy, err := op.send(ctx, *step, lost > 0)
		if err != nil {
			return err
		}
		if sent.Outcome != activities.Unclear {
			op.release(ctx, held)
			held = nil
		}
		if afterSend != nil {
			afterSend(sent.Outcome, shownBy)
		}
		op.warn(sent.Warnings...)
		awaited := activities.Awaited{ClusterID: sent.ClusterID}
		if awaited.ClusterID == "" {
			awaited, err = op.await(ctx, *step, sent.Outcome, shownBy)
		}
		if awaited.ClusterID != "" {
			op.Job.ClusterID = awaited.ClusterID
			awaited, err = op.await(ctx, *step, activities.Accepted, shownBy)
		}
		if !awaited.Lost {
			return err
		}
		op.Resent = op.Resent || step.Kind == plan.CreateCluster || step.Kind == plan.CreatePool
		if lost+1 >= patientSends && sent.Cause != nil {
			if held, err = op.holdForLostWrites(ctx, held, *step, *sent.Cause); err != nil {
				return err
			}
		}
	}
}

// holdForLostWrites holds until the next attempt at a write that keeps failing. Attempts grow rarer, to keep the history short.
func (op *operation) holdForLostWrites(ctx workflow.Context, held *hold, step plan.Step, cause api.Error) (*hold, error) {
	cause.Message = "the write for the step \"" + step.Title + "\" keeps failing, with no effect: " + cause.Message
	held, err := op.hold(ctx, held, activities.Trouble{Error: cause, Advice: "The run tries again by itself."}, step.Worker)
	if err != nil {
		return held, err
	}
	ctx, stop := workflow.WithCancel(ctx)
	defer stop()
	pause := workflow.NewTimer(ctx, min(max(workflow.Now(ctx).Sub(held.Since), op.Order.Pace.Grace.Duration()), 30*time.Minute))
	return held, op.sit(ctx, held, pause.IsReady)
}

// send returns the outcome of one attempt, and the time by which its effect must show.
func (op *operation) send(ctx workflow.Context, step plan.Step, again bool) (activities.Sent, time.Time, error) {
	c := stepCall(string(step.Kind), step.Title, step)
	c.acts, c.once = true, true
	c.input = func() any {
		sending := activities.Sending{Step: step, Again: again, First: !op.Wrote, PlannedAt: op.PlannedAt}
		if step.Worker != nil {
			sending.Rollout, sending.Others = op.Order.Wish.Rollout, op.Roll.downBeside(*step.Worker)
		}
		return sending
	}
	sent, err := watch[activities.Sent](ctx, op, c)
	if sent.Outcome == activities.Withdrawn {
		err = errWithdrawn
	}

	pace := op.Order.Pace
	shownBy := workflow.Now(ctx).Add(pace.Grace.Duration())
	if errors.Is(err, errUnanswered) {
		// The worker was lost, and its request may be on its way still.
		sent, err = activities.Sent{Outcome: activities.Unclear}, nil
		shownBy = shownBy.Add(pace.RequestTimeout.Duration())
	}
	if err == nil {
		if op.Wrote = true; shownBy.After(op.ShownBy) {
			op.ShownBy = shownBy
		}
	}
	return sent, shownBy, err
}

func (op *operation) await(ctx workflow.Context, step plan.Step, outcome activities.Outcome, shownBy time.Time) (activities.Awaited, error) {
	summary := step.Title
	if !step.OnlyWaits() {
		summary = "Wait until done: " + step.Title
	}
	c := stepCall(step.Kind.Waiter(), summary, step)
	if step.Worker == nil {
		c.quiet = true
	} else if sent := op.Roll.Sent[step.Worker.ID]; sent != nil {
		c.deadline = &sent.Deadline
	}
	c.input = func() any {
		window := api.Duration(max(shownBy.Sub(workflow.Now(ctx)), 0))
		return activities.Awaiting{Step: step, Outcome: outcome, Window: window, Drained: step.Worker != nil && op.Order.Wish.Rollout.Drains()}
	}
	// A failed state is the cloud's answer to the write. However unclear its reply was, it did arrive.
	c.troubled = func(t activities.Trouble) {
		if strings.HasPrefix(t.Key, activities.KeyFailed) && outcome == activities.Unclear {
			outcome = activities.Accepted
		}
	}
	c.retries = func(t activities.Trouble) bool {
		repeatable := step.Kind == plan.RemoveCluster || step.Kind == plan.RemovePool || step.Worker != nil && step.Roll.Way == cloud.InPlace
		return t.Key == activities.KeyIneffective || repeatable && strings.HasPrefix(t.Key, activities.KeyFailed)
	}
	return watch[activities.Awaited](ctx, op, c)
}

func (op *operation) drain(ctx workflow.Context, name string, step plan.Step) (activities.Drained, error) {
	wish := op.Order.Wish
	c := stepCall(name, step.Title, step)
	c.acts, c.cordons = true, wish.Rollout.Drains()
	c.limit += wish.Rollout.DrainTimeout.Duration()
	c.input = fixed(activities.Draining{Step: step, Rollout: wish.Rollout, Waive: wish.Options.Waive})
	return watch[activities.Drained](ctx, op, c)
}

// uncordon frees the given nodes, or all that Slipway has cordoned.
func (op *operation) uncordon(ctx workflow.Context, nodes []string) error {
	warning, err := watch[string](ctx, op, call{name: activities.UncordonNodes, summary: "Uncordon the nodes that Slipway cordoned", input: fixed(activities.Uncordoning{Nodes: nodes})})
	op.warn(warning)
	return err
}

func stepCall(name, summary string, step plan.Step) call {
	return call{name: name, summary: summary, limit: step.Limit.Duration(), worker: step.Worker, disruptive: step.Disruptive}
}
