package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/plan"
)

// maxCarried bounds the waits that a new run takes up, since its first task must hold the inputs of them all.
const maxCarried = 150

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
	// Sent holds, by id, the workers that are down with their write taken, for which there is only waiting left.
	Sent map[string]*sentTurn `json:"sent"`
	// Left are the workers whose write went out and whose return was not seen.
	Left []string `json:"-"`
}

// roller is a roll in progress.
type roller struct {
	*operation
	*rollState
	step *plan.Step
	// begun and returns count this run's turns, and failure is the first error among them.
	begun, returns int
	failure        error
	// leaving says that the waits are being stopped, for the next run to take them up.
	leaving bool
}

// roll takes workers down in a sliding window: one first, then as many as the budget allows.
func (op *operation) roll(ctx workflow.Context, step *plan.Step) error {
	if op.Roll == nil {
		if err := op.gate(ctx, true); err != nil {
			return err
		}
		c := stepCall(activities.BeginRoll, "List the workers to roll", *step)
		c.input = fixed(activities.Rolling{Step: bare(*step), Rollout: op.Order.Wish.Rollout})
		pass, err := watch[activities.Pass](ctx, op, c)
		if err != nil {
			return err
		}
		op.Roll = &rollState{
			Window: plan.Window{Waiting: pass.Workers}, Total: len(pass.Workers), Elders: pass.Elders,
			Replaced: map[string]int{}, Sent: map[string]*sentTurn{},
		}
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

// slide admits workers until none is waiting, and returns when none is down or the next run is to wait for them.
func (r *roller) slide(ctx workflow.Context) error {
	turns, stopTurns := workflow.WithCancel(ctx)
	defer stopTurns()
	for _, victim := range r.Down {
		r.begin(turns, victim)
	}
	for len(r.Waiting)+len(r.Down) > 0 && r.failure == nil {
		if len(r.Waiting) == 0 { // one that is down may yet be put back
			r.fail(workflow.Await(ctx, func() bool { return len(r.Down) == 0 || len(r.Waiting) > 0 || r.failure != nil }))
			continue
		}
		// The server suggests a new run at a tenth of its limits. Only plain waits can move to it.
		if r.Wrote && workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			r.fail(workflow.Await(ctx, func() bool {
				return len(r.Sent) == len(r.Down) && len(r.Down) <= maxCarried && len(r.holds) == 0 || r.failure != nil
			}))
			r.leaving = r.failure == nil
			break
		}
		r.fail(r.admit(ctx, turns))
	}

	detached, _ := workflow.NewDisconnectedContext(ctx)
	_ = workflow.Await(detached, func() bool {
		return len(r.Down) == 0 || r.leaving || r.failure != nil && !errors.As(r.failure, &tooLate{})
	})
	stopTurns()
	_ = workflow.Await(detached, func() bool { return r.returns == r.begun })
	if r.leaving {
		return errContinue
	}
	return r.failure
}

func (r *roller) begin(turns workflow.Context, victim plan.Victim) {
	r.begun++
	workflow.Go(turns, func(ctx workflow.Context) {
		r.turn(ctx, victim)
		r.returns++
	})
}

func (r *roller) fail(err error) { r.failure = cmp.Or(r.failure, err) }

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

	settled := choice.Spared
	for _, victim := range choice.Take {
		settled = append(settled, plan.KeyOf(victim.ID))
		r.Down = append(r.Down, victim)
		r.begin(turns, victim)
	}
	r.Waiting = slices.DeleteFunc(r.Waiting, func(key plan.Key) bool { return slices.Contains(settled, key) })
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

func (r *rollState) downBeside(victim plan.Victim) (others []plan.Key) {
	for _, v := range r.Down {
		if v.ID != victim.ID {
			others = append(others, plan.KeyOf(v.ID))
		}
	}
	return others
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
