package workflows

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

// sentTurn is what a new run needs to go on waiting for a worker. Its step's worker lacks the elders that the roll keeps.
type sentTurn struct {
	Step     plan.Step          `json:"step"`
	Outcome  activities.Outcome `json:"outcome"`
	ShownBy  time.Time          `json:"shownBy"`
	Deadline time.Time          `json:"deadline,omitzero"`
}

// turn is one worker's time in the window, or what an earlier run has left of it.
func (r *roller) turn(ctx workflow.Context, victim plan.Victim) {
	var err error
	if sent := r.Sent[victim.ID]; sent != nil {
		step := sent.Step
		victim, step.Worker = *step.Worker, &victim
		victim.Elders = slices.Concat(r.Elders[victim.Place()], victim.Elders)
		_, err = r.await(ctx, step, sent.Outcome, sent.ShownBy)
		victim.Elders = nil
	} else {
		number := r.Done + len(r.Passed) + slices.IndexFunc(r.Down, func(v plan.Victim) bool { return v.ID == victim.ID }) + 1
		err = r.rebuild(ctx, &victim, fmt.Sprintf("worker %d of %d, %s", number, r.Total, victim))
	}
	for errors.Is(err, errRetry) {
		delete(r.Sent, victim.ID)
		err = r.rebuild(ctx, &victim, "worker "+victim.String()+" again")
	}
	switch skipped := errors.Is(err, errSkipped); {
	case skipped, errors.Is(err, errWithdrawn):
		delete(r.Sent, victim.ID)
		if err = nil; r.Cordoned {
			err = r.uncordon(ctx, []string{victim.Node})
		}
		if victim.Ordinal > 0 {
			r.Replaced[victim.Place()]--
		}
		if skipped {
			r.Passed = append(r.Passed, victim)
		} else {
			r.Waiting = append(r.Waiting, plan.KeyOf(victim.ID))
		}
	case err == nil:
		r.Proven = true
		if r.Done++; r.Order.Wish.Reload != nil {
			r.Fleet.Reloaded = append(r.Fleet.Reloaded, victim.ID)
		}
	}

	if err != nil && victim.Ordinal > 0 {
		r.Left = append(r.Left, "worker "+victim.String())
	}
	if err != nil && r.leaving {
		return
	}
	r.fail(err)
	delete(r.Sent, victim.ID)
	r.Down = slices.DeleteFunc(r.Down, func(v plan.Victim) bool { return v.ID == victim.ID })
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
	// A drain that is blocked may need this worker back, but a worker that has failed stops all the others.
	if drained.Stale || slices.ContainsFunc(r.holds, func(h *hold) bool { return strings.HasPrefix(h.trouble.Key, activities.KeyFailed) }) {
		return errWithdrawn
	}
	r.record(ctx, drained.Departure)

	victim.Foreign, victim.BootID = victim.Foreign || drained.Foreign, drained.BootID
	step.Stamp, step.Title = drained.Stamp, "Reload "+name
	if step.Roll.Way != cloud.InPlace {
		step.Title = "Replace " + name
	}
	err = r.once(ctx, &step, func(outcome activities.Outcome, shownBy time.Time) {
		place := victim.Place()
		if victim.Ordinal == 0 {
			r.Replaced[place]++
			victim.Ordinal = r.Replaced[place]
		}
		if victim.Elders = drained.Sick; outcome != activities.Unclear {
			sent := &sentTurn{Step: step, Outcome: outcome, ShownBy: shownBy}
			sent.Step.Worker = new(*victim)
			r.Sent[victim.ID] = sent
		}
		victim.Elders = slices.Concat(r.Elders[place], drained.Sick)
	})
	if victim.Elders = nil; victim.Ordinal == 0 {
		r.record(ctx, activities.Departure{Victim: *victim, Void: true})
	}
	return err
}

// record tells a pass's record of a departure, even while the run is ending. Without it a later run would only reload the worker once more.
func (r *roller) record(ctx workflow.Context, departure activities.Departure) {
	if pass := r.step.Roll.Pass; pass != "" {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		_ = workflow.SignalExternalWorkflow(ctx, activities.PassID(pass), "", activities.SignalSending, departure).Get(ctx, nil)
	}
}
