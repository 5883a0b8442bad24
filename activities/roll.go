package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

// A pass that outlives its run has a workflow as its record. No field in the cloud shows which settings a worker has.
const (
	PassWorkflow = "WorkerPassRecord"
	// SignalSending notes a [Departure] just before a worker's write, and SignalPassDone ends the record.
	SignalSending  = "sending"
	SignalPassDone = "done"
	QueryPass      = "record"
)

// PassID is the workflow id of a pass's record.
func PassID(pass string) string { return "slipway-pass/" + pass }

// Pass is the list of work for one roll.
type Pass struct {
	Workers []plan.Key `json:"workers"`
	// Elders holds, by place, the workers that were there before any was replaced.
	Elders map[string][]plan.Key `json:"elders,omitzero"`
	// Departures, in a record, are the workers whose write may have been sent.
	Departures []Departure `json:"departures,omitzero"`
}

// Departure is a worker as it was just before its write.
type Departure struct {
	plan.Victim
	Stamp string `json:"stamp,omitzero"`
	// Void takes a departure back, for a write that is known not to have gone out.
	Void bool `json:"void,omitzero"`
}

// Rolling is a roll with its limits.
type Rolling struct {
	Step    plan.Step   `json:"step"`
	Rollout api.Rollout `json:"rollout,omitzero"`
	Window  plan.Window `json:"window,omitzero"`
}

// beginRoll lists the workers that a pass is to take. A pass that an earlier run began goes on from its record.
func (s *session) beginRoll(ctx context.Context, in Rolling) (Report[Pass], error) {
	roll := *in.Step.Roll
	return pollUntil(ctx, s, func() (l look[Pass], err error) {
		live, err := s.readWorkers(ctx, roll, in.Rollout, true)
		if err != nil {
			return l, err
		}
		pass := Pass{Elders: map[string][]plan.Key{}}
		workers := in.Step.Workers(live)
		for _, w := range workers {
			// A worker that is being built may come up with the old version; the choice is made once it is up.
			if roll.Needs(w) || roll.Update && w.Phase == cloud.Busy {
				pass.Workers = append(pass.Workers, plan.KeyOf(w.ID))
			}
			if place := plan.VictimOf(w).Place(); roll.Way != cloud.InPlace {
				pass.Elders[place] = append(pass.Elders[place], plan.KeyOf(w.ID))
			}
		}
		for _, pool := range live.PoolsNamed(in.Step.Pools) {
			// A worker that is missing now would be missing from the pass. One that a replace is bringing back is soon there.
			if listed := len(live.WorkersOf(pool)); listed < pool.Desired && (listed == 0 || time.Since(s.began) < s.grace) {
				return waiting[Pass]("pool %s lists %d of its %d workers", pool.Spec.Name, listed, pool.Desired)
			}
		}
		if roll.Pass == "" {
			return done(pass)
		}

		record, err := s.openRecord(ctx, roll.Pass, pass.Workers)
		if err != nil {
			return l, err
		}
		pass.Workers = record.Workers
		for _, d := range record.Departures {
			// Otherwise its write never arrived, or did not bring it back.
			if w, _ := live.Worker(d.ID); w.Moving() || w.Phase == cloud.Ready && d.rebuilt(w) {
				pass.Workers = slices.DeleteFunc(pass.Workers, func(key plan.Key) bool { return key == plan.KeyOf(d.ID) })
			}
		}
		return done(pass)
	})
}

// openRecord starts the pass's record unless there is one, and returns what it holds.
func (s *session) openRecord(ctx context.Context, name string, workers []plan.Key) (record Pass, err error) {
	record = Pass{Workers: workers}
	_, err = s.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: PassID(name), TaskQueue: activity.GetInfo(ctx).TaskQueue, StaticSummary: "Records which workers an endpoint change has reached",
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, PassWorkflow, record)
	if _, exists := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !exists {
		return record, err
	}
	answer, err := s.temporal.QueryWorkflow(ctx, PassID(name), "", QueryPass)
	if err != nil {
		return record, err
	}
	return record, answer.Get(&record)
}

// chooseWorkers says which workers may go down now. It waits only if none is down, since a return changes the answer.
func (s *session) chooseWorkers(ctx context.Context, in Rolling) (Report[plan.Choice], error) {
	return pollUntil(ctx, s, func() (l look[plan.Choice], err error) {
		live, err := s.readWorkers(ctx, *in.Step.Roll, in.Rollout, len(in.Window.Down) == 0)
		if err != nil {
			return l, err
		}
		if live.Phase == cloud.Going {
			return l, s.vanished("is being deleted")
		}
		choice := plan.Choose(in.Step, in.Rollout, in.Window, live)
		if len(choice.Take)+len(choice.Spared)+len(in.Window.Down) > 0 {
			return done(choice)
		}
		l.waiting = choice.Blocked
		if choice.Stuck && (s.Known == "budget" || time.Since(s.began) > lagFactor*s.grace) {
			l.trouble = trouble(api.CloudFailure, "budget",
				"Repair or uncordon those workers, or cancel and run again with a larger rollout.maxUnavailable.", "%s", choice.Blocked)
		}
		return l, nil
	})
}
