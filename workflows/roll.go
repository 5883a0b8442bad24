package workflows

import (
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

// rollState is where a roll stands.
type rollState struct {
	plan.Window
	Total int `json:"total"`
	Done  int `json:"done"`
	// Passed are the workers that a skip signal has passed over.
	Passed []plan.Victim         `json:"passed,omitzero"`
	Elders map[string][]plan.Key `json:"elders,omitzero"`
	// Replaced counts the replacements asked for in each place.
	Replaced map[string]int `json:"replaced"`
	// Left are the workers whose write went out and whose return was not seen.
	Left []string `json:"-"`
}

// roller is a roll in progress.
type roller struct {
	*operation
	*rollState
	step *plan.Step
	// returns counts the workers whose turn has ended, and failure is the first error among them.
	returns int
	failure error
}

// roll takes workers down in a sliding window: one first, then as many as the budget allows.
func (op *operation) roll(ctx workflow.Context, step *plan.Step) error {
	if op.Roll == nil {
		if err := op.gate(ctx, true); err != nil {
			return err
		}
		c := stepCall(activities.BeginRoll, "List the workers to roll", *step)
		c.input = fixed(activities.Rolling{Step: bare(*step)})
		pass, err := watch[activities.Pass](ctx, op, c)
		if err != nil {
			return err
		}
		op.Roll = &rollState{Window: plan.Window{Waiting: pass.Workers}, Total: len(pass.Workers), Elders: pass.Elders, Replaced: map[string]int{}}
	}
	r := &roller{operation: op, rollState: op.Roll, step: step}
	for {
		if err := r.slide(ctx); err != nil {
			return err
		}
		if len(r.Passed) == 0 || !step.Roll.Vital {
			return r.finish(ctx)
		}
		if err := r.insistOnSkipped(ctx); err != nil {
			return err
		}
	}
}

// slide admits workers until none is waiting, and returns when none is down.
func (r *roller) slide(ctx workflow.Context) error {
	turns, stopTurns := workflow.WithCancel(ctx)
	defer stopTurns()
	for len(r.Waiting) > 0 && r.failure == nil {
		// The server suggests a new run at a tenth of its limits. The window empties first.
		if r.Wrote && workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			break
		}
		if err := r.admit(ctx, turns); err != nil && r.failure == nil {
			r.failure = err
		}
	}

	detached, _ := workflow.NewDisconnectedContext(ctx)
	_ = workflow.Await(detached, func() bool { return len(r.Down) == 0 || r.failure != nil && !errors.As(r.failure, &tooLate{}) })
	stopTurns()
	_ = workflow.Await(detached, func() bool { return len(r.Down) == 0 })
	if r.failure == nil && len(r.Waiting) > 0 {
		return errContinue
	}
	return r.failure
}

// admit starts the turn of each worker that may go down now, and waits until the answer may have changed.
func (r *roller) admit(ctx, turns workflow.Context) error {
	if err := workflow.Await(ctx, func() bool { return len(r.holds) == 0 && !r.Paused || r.failure != nil }); err != nil || r.failure != nil {
		return err
	}
	if err := r.gate(ctx, true); err != nil {
		return err
	}
	returns := r.returns
	c := stepCall(activities.ChooseWorkers, "Choose the workers that may go down", *r.step)
	c.input = func() any {
		return activities.Rolling{Step: r.template(), Rollout: r.Order.Wish.Rollout, Window: r.Window}
	}
	choice, err := watch[plan.Choice](ctx, r.operation, c)
	if err != nil || len(r.holds) > 0 || r.Paused || r.failure != nil {
		return err
	}

	leaving := choice.Spared
	for _, victim := range choice.Take {
		leaving = append(leaving, plan.KeyOf(victim.ID))
		r.Down = append(r.Down, victim)
		workflow.Go(turns, func(ctx workflow.Context) { r.turn(ctx, victim) })
	}
	r.Waiting = slices.DeleteFunc(r.Waiting, func(key plan.Key) bool { return slices.Contains(leaving, key) })
	r.Total -= len(choice.Spared)
	r.publish(ctx)
	return workflow.Await(ctx, func() bool { return r.returns != returns || len(r.Down) == 0 })
}

// template is the roll's step without its list of workers, which BeginRoll has turned into those waiting.
func (r *roller) template() plan.Step {
	step, roll := bare(*r.step), *r.step.Roll
	roll.Only = nil
	step.Roll, step.Sick = &roll, nil
	return step
}

// turn is one worker's time in the window.
func (r *roller) turn(ctx workflow.Context, victim plan.Victim) {
	number := r.Done + len(r.Passed) + slices.IndexFunc(r.Down, func(v plan.Victim) bool { return v.ID == victim.ID }) + 1
	err := r.rebuild(ctx, &victim, fmt.Sprintf("worker %d of %d, %s", number, r.Total, victim))
	for errors.Is(err, errRetry) {
		err = r.rebuild(ctx, &victim, "worker "+victim.String()+" again")
	}
	if errors.Is(err, errSkipped) {
		if err = nil; r.Cordoned {
			err = r.uncordon(ctx, []string{victim.Node})
		}
		if victim.Ordinal > 0 {
			r.Replaced[victim.Place()]--
		}
		r.Passed = append(r.Passed, victim)
	} else if err == nil {
		if r.Done++; r.Order.Wish.Reload != nil {
			r.Fleet.Reloaded = append(r.Fleet.Reloaded, victim.ID)
		}
	}

	if err != nil && victim.Ordinal > 0 {
		r.Left = append(r.Left, "worker "+victim.String())
	}
	if r.failure == nil {
		r.failure = err
	}
	r.Down = slices.DeleteFunc(r.Down, func(v plan.Victim) bool { return v.ID == victim.ID })
	r.returns++
	r.publish(ctx)
}

// rebuild drains a worker, reloads it once and waits until it, or its replacement, takes pods.
func (r *roller) rebuild(ctx workflow.Context, victim *plan.Victim, name string) error {
	step := r.template()
	step.Kind, step.Worker, step.Title = plan.ReloadWorker, victim, "Drain "+name
	if !r.Order.Wish.Rollout.Drains() {
		step.Title = "Look at " + name
	}
	drained, err := r.drain(ctx, activities.DrainWorker, step)
	if err != nil {
		return err
	}
	if drained.Spared {
		if !r.Cordoned {
			return nil
		}
		return r.uncordon(ctx, []string{victim.Node})
	}
	if pass := step.Roll.Pass; pass != "" {
		// Without its record a later run would only reload this worker once more.
		_ = workflow.SignalExternalWorkflow(ctx, activities.PassID(pass), "", activities.SignalSending, drained.Departure).Get(ctx, nil)
	}

	victim.Foreign = victim.Foreign || drained.Foreign
	step.Stamp, step.Title = drained.Stamp, "Reload "+name
	if step.Roll.Way != cloud.InPlace {
		step.Title = "Replace " + name
	}
	err = r.once(ctx, &step, func() {
		place := victim.Place()
		if victim.Ordinal == 0 {
			r.Replaced[place]++
			victim.Ordinal = r.Replaced[place]
		}
		victim.Elders = slices.Concat(r.Elders[place], drained.Sick)
	})
	victim.Elders = nil
	r.Proven = r.Proven || err == nil
	return err
}

// insistOnSkipped holds before a step that would strand the skipped workers. A resume gives them another turn.
func (r *roller) insistOnSkipped(ctx workflow.Context) error {
	var names []string
	for _, victim := range r.Passed {
		names, r.Waiting = append(names, victim.String()), append(r.Waiting, plan.KeyOf(victim.ID))
	}
	err := r.holdUntilResumed(ctx, activities.Trouble{
		Error:  *api.Errorf(api.CloudFailure, "the public endpoint stays on, since skipped workers may know no other and would lose their master: %s", plan.Some(names)),
		Advice: "Resume gives them another turn. To go on without them, cancel and run again with workersUsePrivate.",
	})
	r.Passed = nil
	return err
}

func (r *roller) finish(ctx workflow.Context) error {
	for _, victim := range r.Passed {
		r.Skipped = append(r.Skipped, victim.ID)
		r.warn("worker " + victim.String() + " was skipped and is as it was left")
	}
	if r.step.Roll.Pass != "" && len(r.Passed) == 0 {
		// An earlier run of this pass may have left workers on their way back.
		wait := plan.Step{Kind: plan.WaitForWorkers, Limit: r.step.Limit, Step: api.Step{Title: "Wait until every worker is ready"}}
		if _, err := r.await(ctx, wait, "", r.ShownBy); err != nil {
			return err
		}
	}
	if r.Order.Wish.Rollout.Drains() {
		if err := r.uncordon(ctx, nil); err != nil {
			return err
		}
	}
	r.step.Detail = r.detail()
	r.Roll, r.Cordoned = nil, false
	return nil
}

// detail says how far the roll is.
func (r *rollState) detail() string {
	text := fmt.Sprintf("%d of %d workers done", r.Done, r.Total)
	if len(r.Passed) > 0 {
		text += fmt.Sprintf(", %d skipped", len(r.Passed))
	}
	if len(r.Down) > 0 {
		names := make([]string, len(r.Down))
		for i, victim := range r.Down {
			names[i] = victim.String()
		}
		text += "; waiting for " + plan.Some(names)
	}
	return text
}
