package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/internal/plan"
)

// errUnanswered is a write's activity that ended without saying what it did.
var errUnanswered = errors.New("the activity did not answer")

// call is one activity of an operation.
type call struct {
	name, summary string
	// input is asked for at each start of the activity.
	input func() any
	// limit is how long it may take unless the request has a timeout. Zero is for ever.
	limit time.Duration
	// deadline, if given, is where the end of that time is kept, for a call that outlasts its run.
	deadline *time.Time
	// worker makes its holds skippable.
	worker *plan.Victim

	// acts marks an activity that changes something: it starts only through the gate, and a pause interrupts it.
	acts, disruptive, cordons bool
	// once marks a write to the cloud, which Temporal must never repeat by itself.
	once bool
	// quiet marks a wait that only reads, which nothing needs to reach while it lasts.
	quiet bool
	// troubled is told of each trouble.
	troubled func(activities.Trouble)
	// retries says for which trouble a resume means that the step's write is to be sent anew.
	retries func(activities.Trouble) bool
}

func fixed[T any](input T) func() any { return func() any { return input } }

// watch runs an activity to its end. While the activity reports trouble the run is held, and the activity is started
// again to watch that trouble, so a hold ends by itself when its cause clears.
func watch[T any](ctx workflow.Context, op *operation, c call) (result T, err error) {
	var held *hold
	defer func() { op.release(ctx, held) }()
	deadline := cmp.Or(c.deadline, new(time.Time))
	if deadline.IsZero() {
		*deadline = op.deadline(ctx, c.limit)
	}
	for {
		if c.acts {
			paused := op.Paused
			if err := op.gate(ctx, c.disruptive); err != nil {
				return result, err
			}
			if paused || !op.Deadline.IsZero() {
				*deadline = op.deadline(ctx, c.limit)
			}
		}

		resumes := op.resumes
		var report activities.Report[T]
		future, interrupt := op.start(ctx, c, *deadline, held)
		err := op.sit(ctx, held, func() bool { return future.IsReady() || c.acts && op.Paused })
		finished := future.IsReady()
		if interrupt(); finished || c.acts {
			// What an activity that acts has done must be known before anything else is.
			detached, _ := workflow.NewDisconnectedContext(ctx)
			failure := future.Get(detached, &report)
			if _, final := typed(failure); failure != nil && c.once && !final {
				return result, errUnanswered
			} else if finished && failure != nil {
				return result, failure
			}
		}

		resumed := held != nil && op.resumes != resumes
		switch {
		case report.Done != nil && !op.Job.Unlocked:
			return *report.Done, nil
		case err != nil:
			return result, err
		case report.Trouble != nil && !resumed:
			if c.troubled != nil {
				c.troubled(*report.Trouble)
			}
			if held, err = op.hold(ctx, held, *report.Trouble, c.worker); err != nil {
				return result, err
			}
			continue
		case op.Job.Unlocked:
			return result, errReplan
		case resumed && c.retries != nil && c.retries(held.trouble):
			return result, errRetry
		case resumed:
			*deadline = op.deadline(ctx, c.limit)
		}
		op.release(ctx, held)
		held = nil
	}
}

// start schedules the activity, and returns the function that asks it to stop.
func (op *operation) start(ctx workflow.Context, c call, deadline time.Time, held *hold) (workflow.Future, workflow.CancelFunc) {
	if op.Next < len(op.Planned.Steps) {
		c.summary = fmt.Sprintf("Step %d of %d. %s", op.Next+1, len(op.Planned.Steps), c.summary)
	}
	heartbeat := min(max(op.Order.Pace.RequestTimeout.Duration(), minHeartbeat), maxHeartbeat)
	if c.quiet && held == nil {
		heartbeat = min(max(2*op.Order.Pace.Grace.Duration(), heartbeat), maxQuietHeartbeat)
	}
	options := patient(c.summary, heartbeat)
	options.WaitForCancellation = c.acts
	if c.once {
		options.RetryPolicy.MaximumAttempts = 1
	}
	if c.cordons {
		op.Wrote, op.Cordoned = true, true
	}
	task := activities.Task[any]{Job: op.Job, Input: c.input()}
	if c.acts && c.disruptive {
		task.NotAfter = op.Order.Wish.Options.NotAfter
	}
	if task.Deadline = deadline; held != nil {
		task.Known = held.trouble.Key
	}
	ctx, interrupt := workflow.WithCancel(workflow.WithActivityOptions(ctx, options))
	return workflow.ExecuteActivity(ctx, c.name, task), interrupt
}
