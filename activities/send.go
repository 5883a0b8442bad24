package activities

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// Sending asks for a step's one write.
type Sending struct {
	Step plan.Step `json:"step"`
	// Again says that an earlier attempt may have arrived.
	Again bool `json:"again,omitzero"`
	// First says that the run has written nothing yet, so that a refusal means that the request was wrong.
	First bool `json:"first,omitzero"`
	// Rollout and Others, the rest of the window, decide whether a worker may still go down.
	Rollout api.Rollout `json:"rollout,omitzero"`
	Others  []plan.Key  `json:"others,omitzero"`
	// PlannedAt is when the run saw that the name of a new cluster was free.
	PlannedAt time.Time `json:"plannedAt,omitzero"`
}

// Outcome says what became of a write.
type Outcome string

// The outcomes.
const (
	Accepted Outcome = "accepted"
	// Unclear may or may not have taken effect.
	Unclear Outcome = "unclear"
	// Needless was not sent, since its effect showed already.
	Needless Outcome = "needless"
	// Withdrawn was not sent, since its worker may not go down after all.
	Withdrawn Outcome = "withdrawn"
)

// Sent is the outcome of a write. A report without it means that nothing was written.
type Sent struct {
	Outcome Outcome `json:"outcome"`
	// Cause is why the outcome is unclear.
	Cause     *api.Error `json:"cause,omitzero"`
	ClusterID string     `json:"clusterId,omitzero"`
	Warnings  []string   `json:"warnings,omitzero"`
}

// sender is one attempt to send a write.
type sender struct {
	*session
	Sending
	refusals  int
	refusedAt time.Time
}

// send looks, and writes once if the effect does not show and the cloud is idle. It tries again only after an answer
// which says that nothing happened. Temporal gives it one attempt: what follows an unclear one is the workflow's choice.
func (s *session) send(ctx context.Context, in Sending) (Report[Sent], error) {
	w := &sender{session: s, Sending: in}
	var report Report[Sent]
	var wasReset bool
	var err error
	if !s.Unlocked {
		wasReset, err = s.keepLocks(ctx)
	}
	if w.Again = w.Again || wasReset; err == nil {
		report, err = pollUntil(ctx, s, func() (look[Sent], error) { return w.round(ctx) })
	}
	if _, final := errors.AsType[*api.Error](err); err != nil && !final {
		// Nothing went out, which is worth more to the workflow than the error.
		activity.GetLogger(ctx).Info("Leaving a write unsent", "cause", err)
		_ = cloud.Sleep(ctx, time.Second)
		return Report[Sent]{}, nil
	}
	return report, err
}

func (w *sender) round(ctx context.Context) (l look[Sent], err error) {
	step := w.Step
	if step.Kind == plan.CreateCluster {
		return w.create(ctx)
	}
	live, err := w.read(ctx, queryFor(step, true))
	if step.Kind == plan.RemoveCluster && cloud.ClassOf(err) == cloud.Missing {
		if gone, _ := w.reader.Gone(ctx, w.ClusterID); gone {
			return done(Sent{Outcome: Needless})
		}
	}
	if err != nil {
		return l, err
	}
	if live.Phase == cloud.Going && !step.Destroys {
		return l, w.vanished("is being deleted")
	}
	if err := w.guard(live); err != nil {
		return l, err
	}

	v := plan.Judge(step, live, w.rules(live), false)
	if step.Worker != nil {
		if l, err := w.recheck(ctx, live, v); err != nil || l.done != nil || l.waiting != "" {
			return l, err
		}
		v.Shows, v.Working = false, false
	}
	switch {
	case v.Shows && (w.Again || !step.Unseen): // a stamp also moves for other reasons than a write of ours
		return done(Sent{Outcome: Needless})
	case v.Working:
		return waiting[Sent]("%s; the write goes out when it has settled", v.Waiting)
	case live.Phase == cloud.Failed && !step.Destroys:
		return troubled[Sent](failedState("the cluster is " + live.State))
	case v.Barred != "":
		return w.refuse(trouble(api.CloudFailure, v.Barred, "The run carries on if that changes.", "%s", v.Barred), false)
	}
	return w.write(ctx, func(ctx context.Context) (cloud.Receipt, error) {
		return cloud.Receipt{}, perform(ctx, w.account.Cloud, step, live)
	})
}

// guard enforces protect at the last moment, whatever planned the step.
func (w *sender) guard(live cloud.Snapshot) error {
	entry, protected := w.account.Protects(live.ID, live.Name)
	switch step := w.Step; {
	case protected && (step.Destroys || step.Kind == plan.RemoveCluster):
		return plan.Forbidden("deleted", live.Name, entry)
	case protected && step.Spec != nil && step.Spec.Name != "" && step.Spec.Name != live.Name:
		return plan.Forbidden("renamed", live.Name, entry)
	}
	return nil
}

// create is safe to repeat because the name was free under our lock: whatever bears it after an attempt is that attempt's.
func (w *sender) create(ctx context.Context) (l look[Sent], err error) {
	if w.Again || time.Since(w.PlannedAt) > w.grace {
		born, err := w.newborn(ctx, w.Step)
		switch {
		case err != nil:
			return l, err
		case born != nil && w.Again:
			return done(Sent{Outcome: Needless, ClusterID: born.ID})
		case born != nil:
			return l, plan.NameInUse(*born)
		}
	}
	return w.write(ctx, func(ctx context.Context) (cloud.Receipt, error) { return w.account.Cloud.Create(ctx, *w.Step.Spec) })
}

// newborn finds the cluster that a create step has made, if it shows.
func (s *session) newborn(ctx context.Context, step plan.Step) (*cloud.Summary, error) {
	named, err := s.reader.Named(ctx, step.Spec.Name, s.since)
	for _, c := range named {
		if step.Former == nil || c.ID != step.Former.ID {
			if c.Region != "" && step.Spec.Region != "" && c.Region != step.Spec.Region {
				return nil, plan.NameInUse(c)
			}
			return &c, nil
		}
	}
	return nil, err
}

// write sends the request behind a fence, and sorts the answer.
func (w *sender) write(ctx context.Context, request func(context.Context) (cloud.Receipt, error)) (l look[Sent], err error) {
	if w.Unlocked {
		return l, nil
	}
	// Cancellation stops a write that has not gone out, but never cuts one off: that would lose its answer.
	var out atomic.Bool
	writeCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if !out.Load() {
			cancel()
		}
	})()
	receipt, err := request(cloud.WithFence(writeCtx, func(fenceCtx context.Context) error {
		if w.tooLate() {
			return errTooLate
		}
		// The server refuses this heartbeat once the attempt has timed out or been cancelled, or its run has ended.
		// So no write starts later than the workflow believes that it can.
		if err := w.temporal.RecordActivityHeartbeat(fenceCtx, activity.GetInfo(ctx).TaskToken, w.heartbeat()); err != nil {
			return err
		}
		out.Store(true)
		return nil
	}))
	w.seen = time.Now()

	switch class := cloud.ClassOf(err); {
	case err == nil:
		return done(Sent{Outcome: Accepted, ClusterID: receipt.ID, Warnings: receipt.Warnings})
	case class == cloud.Transient && out.Load(), class == cloud.Taken && w.Again:
		return done(Sent{Outcome: Unclear, Cause: &troubleOf(w.session, err).Error})
	case class == cloud.Taken && w.Step.Kind == plan.CreateCluster:
		return l, api.Errorf(api.AlreadyExists, "the name is in use (%v); use ApplyCluster to change that cluster, or choose another name", err)
	case class == cloud.Transient, class == cloud.Later:
		return look[Sent]{waiting: "the write has not been taken yet: " + err.Error(), unsure: true}, nil
	}
	t := troubleOf(w.session, err)
	if t.Type != api.Unauthorized {
		t.Message = fmt.Sprintf("the cloud refuses to %s: %v", lowerFirst(w.Step.Title), err)
	}
	return w.refuse(t, w.First)
}

// refuse believes a refusal once it has been repeated, and a 404 once it has lasted: clouds also say "busy" and "not found"
// in ways that pass. If the run's first write is refused, the request was wrong from the outset.
func (w *sender) refuse(t *Trouble, final bool) (l look[Sent], err error) {
	if w.refusals++; w.refusals == 1 {
		w.refusedAt = time.Now()
	}
	switch passing := t.Key == string(cloud.Missing) && time.Since(w.refusedAt) < w.grace; {
	case (w.refusals < firstTries || passing) && w.Known == "":
		return look[Sent]{waiting: t.Message}, nil
	case !final:
		return troubled[Sent](t)
	case t.Key == string(cloud.Refused):
		t.Type = api.InvalidRequest
	}
	return l, &t.Error
}

func lowerFirst(title string) string {
	if title == "" || title[0] < 'A' || title[0] > 'Z' {
		return title
	}
	return string(title[0]+'a'-'A') + title[1:]
}

// lookAtCluster returns the idle control plane's stamp: the evidence, kept in history, by which an unseen write is judged.
func (s *session) lookAtCluster(ctx context.Context, _ Nothing) (Report[string], error) {
	return pollUntil(ctx, s, func() (look[string], error) {
		live, err := s.read(ctx, watch.Query{Lazy: true})
		switch {
		case err != nil:
			return look[string]{}, err
		case live.Phase == cloud.Failed:
			return troubled[string](failedState("the cluster is " + live.State))
		case live.Phase != cloud.Ready:
			return waiting[string]("the cluster is %s", live.State)
		}
		return done(live.Stamp)
	})
}
