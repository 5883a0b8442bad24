package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/plan"
)

var (
	// errReplan ends a hold that began before the first write.
	errReplan = errors.New("plan afresh")
	// errContinue moves a run with a long history on to a new one.
	errContinue = errors.New("continue as new")
)

// settleLimit is how long a cluster may be busy with work that is not ours before the run holds.
const settleLimit = 4 * time.Hour

// state is all that an operation carries into a new run.
type state struct {
	Order   activities.Order   `json:"order"`
	Job     activities.Job     `json:"job"`
	Planned activities.Planned `json:"planned"`
	// Next is the index of the step that is being performed.
	Next      int        `json:"next"`
	Roll      *rollState `json:"roll,omitzero"`
	PlannedAt time.Time  `json:"plannedAt"`
	// Deadline is when the request's timeout passes.
	Deadline time.Time `json:"deadline,omitzero"`

	Paused bool `json:"paused,omitzero"`
	Locked bool `json:"locked,omitzero"`
	// Wrote says that a write may have gone out, and ShownBy when the last one must have shown.
	Wrote   bool      `json:"wrote,omitzero"`
	ShownBy time.Time `json:"shownBy,omitzero"`
	// Cordoned says that nodes may be cordoned by this run.
	Cordoned bool `json:"cordoned,omitzero"`
	// Resent says that a cluster or pool was asked for more than once.
	Resent  bool     `json:"resent,omitzero"`
	Skipped []string `json:"skipped,omitzero"`

	Fleet fleetLink `json:"fleet,omitzero"`
}

// operation is one change to one cluster.
type operation struct {
	state
	steering
	holds []*hold
	// stage says what the run is doing while it is at no step, and ending how it ended.
	stage, ending string
	published     string
}

// changeCluster is every workflow that changes a cluster. They differ only in the request that they take.
func changeCluster(ctx workflow.Context, input, extra converter.RawValue) (api.Result, error) {
	op := &operation{}
	if err := workflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) { return op.progress(), nil }); err != nil {
		return api.Result{}, err
	}
	if carried(ctx, extra) {
		if err := unmarshal(extra.Payload().GetData(), &op.state); err != nil {
			return api.Result{}, err
		}
	}
	op.listen(ctx, &op.Paused, op.skip, op.publish)

	err := op.run(ctx, input, extra)
	if errors.Is(err, errContinue) {
		if err = cmp.Or(op.awaitSignalsHandled(ctx), ctx.Err()); err == nil {
			return api.Result{}, workflow.NewContinueAsNewError(ctx, workflow.GetInfo(ctx).WorkflowType.Name, op.Order.Wish.Target, op.state)
		}
	}
	return op.end(ctx, err)
}

// carried reports whether a workflow's second argument is its own earlier run's state. From a caller it is refused,
// and so it is from a caller's cron schedule or retry policy, which also make one run follow another.
func carried(ctx workflow.Context, extra converter.RawValue) bool {
	info := workflow.GetInfo(ctx)
	return extra.Payload() != nil && info.ContinuedExecutionRunID != "" && info.CronSchedule == "" && info.Attempt == 1
}

func (op *operation) run(ctx workflow.Context, input, extra converter.RawValue) error {
	if !op.Wrote {
		if err := op.check(ctx, input, extra); err != nil {
			return err
		}
	}
	if op.Order.Wish.Options.DryRun {
		return op.plan(ctx)
	}
	for queue := op.Order.Wish.Options.LockTimeout.Duration(); ; queue = holdLimit {
		// Whoever mends the cause of a hold may have the lock just then, so a second attempt queues for it.
		if err := op.attempt(ctx, queue); !errors.Is(err, errReplan) {
			return err
		}
	}
}

func (op *operation) attempt(ctx workflow.Context, queue time.Duration) error {
	if !op.Wrote {
		if err := op.lock(ctx, queue); err != nil {
			return err
		}
		if err := op.plan(ctx); err != nil {
			return err
		}
	}
	for ; op.Next < len(op.Planned.Steps); op.Next++ {
		if err := op.step(ctx, &op.Planned.Steps[op.Next]); err != nil {
			return err
		}
	}
	return op.confirm(ctx)
}

func (op *operation) check(ctx workflow.Context, input, extra converter.RawValue) error {
	op.enter(ctx, "Check the request")
	request, err := requestOf(ctx, input, extra)
	if err != nil {
		return err
	}
	err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, brief(op.stage)), activities.CheckRequest, request).Get(ctx, &op.Order)
	op.Job.Account = op.Order.Wish.Target.Account
	return err
}

func (op *operation) lock(ctx workflow.Context, queue time.Duration) error {
	op.enter(ctx, "Lock the cluster")
	wish := op.Order.Wish
	op.Job.Unlocked = false
	claim := activities.Claim{Target: wish.Target, Renames: wish.Apply != nil, Creates: wish.Provision != nil, Until: workflow.Now(ctx).Add(queue)}
	locked, err := watch[activities.Locked](ctx, op, call{name: activities.LockCluster, summary: op.stage, input: fixed(claim)})
	if err != nil {
		return err
	}
	op.Locked, op.Job.ClusterID, op.Job.Names = true, locked.ClusterID, locked.Names
	if op.Deadline.IsZero() {
		op.restartTimeout(ctx)
	}
	return nil
}

func (op *operation) unlock(ctx workflow.Context, how activities.Unlock) error {
	if !op.Locked {
		return nil
	}
	op.Locked = false
	task := activities.Task[activities.Unlock]{Job: op.Job, Input: how}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, brief("Unlock the cluster")), activities.UnlockCluster, task).Get(ctx, nil)
}

func (op *operation) plan(ctx workflow.Context) (err error) {
	op.Planned, op.Next, op.Roll = activities.Planned{}, 0, nil
	op.enter(ctx, "Observe the cluster and plan")
	token := strings.ReplaceAll(workflow.GetInfo(ctx).FirstRunID, "-", "")
	op.PlannedAt = workflow.Now(ctx)
	op.Planned, err = watch[activities.Planned](ctx, op, call{name: activities.PlanChange, summary: op.stage, limit: settleLimit, input: func() any {
		return activities.Planning{Wish: op.Order.Wish, Resolved: op.Locked, Token: token}
	}})
	return err
}

// confirm reads the cluster one last time: success means that it is settled and holds what was asked.
func (op *operation) confirm(ctx workflow.Context) error {
	if len(op.Planned.Steps) == 0 {
		return nil
	}
	if op.Order.Wish.Delete != nil {
		c := op.Planned.Cluster
		op.Planned.Cluster = &api.Cluster{Account: c.Account, Cloud: c.Cloud, ID: c.ID, Name: c.Name, Region: c.Region, Version: c.Version, Status: "deleted", Settled: true}
		return nil
	}
	op.enter(ctx, "Confirm that the cluster holds what was asked")
	confirmed, err := watch[activities.Confirmed](ctx, op, call{
		name: activities.ConfirmCluster, summary: op.stage, limit: settleLimit,
		input: fixed(activities.Confirmation{Want: op.Planned.Want, Resent: op.Resent}),
	})
	op.Planned.Cluster = confirmed.Cluster
	op.warn(confirmed.Warnings...)
	return err
}

// end cleans up, whatever happened, and words the outcome.
func (op *operation) end(ctx workflow.Context, err error) (api.Result, error) {
	cancelled := ctx.Err() != nil && err != nil
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	var linger time.Duration
	if err != nil {
		op.enter(ctx, "Clean up")
		if op.Cordoned {
			// A node whose reload has yet to show must not take pods again.
			_ = workflow.Sleep(ctx, op.window(ctx))
			_ = op.uncordon(ctx, nil)
		}
		linger = op.window(ctx)
		if steps := op.Planned.Steps; op.Next < len(steps) && steps[op.Next].State == api.StepRunning {
			steps[op.Next].State = api.StepStopped
		}
	}
	// If this fails the lock is free all the same once the run has ended.
	_ = op.unlock(ctx, activities.Unlock{After: api.Duration(linger)})

	e, isTyped := typed(err)
	switch {
	case err == nil:
		op.ending = "succeeded"
	case cancelled:
		op.ending = "cancelled. " + op.aftermath()
		err = temporal.NewCanceledError(op.ending)
	case isTyped:
		if op.Wrote {
			e.Message = strings.TrimSuffix(e.Message, ".") + ". " + op.aftermath()
		}
		op.ending, err = fmt.Sprintf("failed with %s: %s", e.Type, e.Message), e
	default:
		op.ending = "failed: " + err.Error()
	}
	op.publish(ctx)
	count(ctx, err)
	if err != nil {
		return api.Result{}, public(err)
	}
	return op.result(), nil
}

// aftermath says what a run that stops early leaves behind.
func (op *operation) aftermath() string {
	if !op.Wrote {
		return "Nothing was written."
	}
	text := fmt.Sprintf("%d of %d steps are done on cluster %s.", op.Next, len(op.Planned.Steps), op.clusterName())
	if op.Next < len(op.Planned.Steps) {
		step := &op.Planned.Steps[op.Next]
		if op.Roll != nil && len(op.Roll.Left) > 0 {
			text += " The cloud is still rebuilding " + plan.Some(op.Roll.Left) + "."
		} else if op.Roll == nil && (step.OnlyWaits() || op.ShownBy.After(step.StartedAt)) {
			text += fmt.Sprintf(" The cloud may still be working on: %s.", step.Title)
		}
	}
	for _, warning := range op.Planned.Warnings {
		if strings.HasPrefix(warning, activities.LeftCordoned) {
			text += " Warning: " + warning + "."
		}
	}
	return text + " " + op.Planned.Rerun
}

func (op *operation) result() api.Result {
	p := op.Planned
	return api.Result{
		Changed: p.Changes(), DryRun: op.Order.Wish.Options.DryRun, Steps: op.steps(), Warnings: append([]string{}, p.Warnings...),
		Checks: p.Checks, Skipped: op.Skipped, PlanDigest: p.Digest, Cluster: p.Cluster,
	}
}

func (op *operation) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" && !slices.Contains(op.Planned.Warnings, warning) {
			op.Planned.Warnings = append(op.Planned.Warnings, warning)
		}
	}
}

// window is how much longer the run's last write may take to show.
func (op *operation) window(ctx workflow.Context) time.Duration {
	return max(op.ShownBy.Sub(workflow.Now(ctx)), 0)
}
