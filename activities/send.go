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
)

// Sent is the outcome of a write. A report without it means that nothing was written.
type Sent struct {
	Outcome   Outcome  `json:"outcome"`
	Reason    string   `json:"reason,omitzero"`
	ClusterID string   `json:"clusterId,omitzero"`
	Warnings  []string `json:"warnings,omitzero"`
}

// sender is one attempt to send a write.
type sender struct {
	*session
	Sending
	refusals int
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
	// A stamp also moves for other reasons, so it stands for our write only if we may have sent one.
	byStamp := step.Unseen || step.Kind == plan.ReloadWorker && step.Roll.Way == cloud.InPlace && !step.Roll.Update
	switch {
	case v.Shows && (w.Again || !byStamp):
		return done(Sent{Outcome: Needless})
	case v.Working:
		return waiting[Sent]("%s; the write goes out when it has settled", v.Waiting)
	case live.Phase == cloud.Failed && !step.Destroys:
		return troubled[Sent](failedState("the cluster is " + live.State))
	case v.Barred != "":
		return w.refuse(trouble(api.CloudFailure, v.Barred, "The run carries on if that changes.", "%s", v.Barred))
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
		return done(Sent{Outcome: Unclear, Reason: err.Error()})
	case class == cloud.Taken && w.Step.Kind == plan.CreateCluster:
		return l, api.Errorf(api.AlreadyExists, "the name is in use (%v); use ApplyCluster to change that cluster, or choose another name", err)
	case class == cloud.Transient, class == cloud.Later:
		return look[Sent]{waiting: "the write has not been taken yet: " + err.Error(), unsure: true}, nil
	}
	t := troubleOf(w.session, err)
	if t.Type != api.Unauthorized {
		t.Message = fmt.Sprintf("the cloud refuses to %s: %v", lowerFirst(w.Step.Title), err)
	}
	return w.refuse(t)
}

// refuse believes a refusal once it has been repeated: clouds also say "busy" and "not found" in ways that pass.
func (w *sender) refuse(t *Trouble) (l look[Sent], err error) {
	switch w.refusals++; {
	case w.refusals < firstTries && w.Known == "":
		return look[Sent]{waiting: t.Message}, nil
	case !w.First || t.Key != string(cloud.Refused) && t.Type != api.Unauthorized:
		return troubled[Sent](t)
	case t.Type != api.Unauthorized:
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

// queryFor says what must be read to send a step's write, or to see it through.
func queryFor(step plan.Step, sending bool) watch.Query {
	switch step.Kind {
	case plan.UpdateCluster, plan.RecordOwedWork:
		return watch.Query{Lazy: true, Settings: true}
	case plan.CreatePool, plan.UpdatePool:
		return watch.Query{Lazy: true, Depth: watch.WithPools}
	case plan.RemovePool:
		return watch.Query{Depth: watch.WithPools}
	case plan.UpgradePool:
		return watch.Query{Lazy: true, Depth: watch.WithWorkers, PoolID: step.PoolID}
	case plan.WaitForWorkers:
		return watch.Query{Lazy: true, Depth: watch.WithWorkers}
	case plan.UpgradeControlPlane:
		if step.WithWorkers {
			return watch.Query{Lazy: true, Depth: watch.WithWorkers}
		}
	case plan.ReloadWorker:
		return workerQuery(*step.Roll, sending)
	}
	return watch.Query{Lazy: !step.Destroys}
}

// workerQuery is one shared request a poll, however many workers are down.
func workerQuery(roll plan.Roll, fresh bool) watch.Query {
	q := watch.Query{Depth: watch.WithWorkers, From: watch.WithWorkers}
	if fresh || roll.Way == cloud.Surge {
		q.From = watch.ClusterOnly
	}
	return q
}

// perform makes the adapter's call for a step.
func perform(ctx context.Context, c cloud.Cloud, step plan.Step, live cloud.Snapshot) error {
	pool, _ := step.PoolIn(live)
	switch step.Kind {
	case plan.UpdateCluster:
		return c.Update(ctx, live.Cluster, step.Group, plan.Overlay(live.LiveSpec(), *step.Spec))
	case plan.UpgradeControlPlane:
		return c.Upgrade(ctx, live.Cluster, step.Version)
	case plan.RemoveCluster:
		return c.Delete(ctx, live.Cluster, step.DeleteStorage)
	case plan.CreatePool:
		return c.CreatePool(ctx, live.Cluster, *step.Pool)
	case plan.UpdatePool:
		want := plan.Overlay(pool.Spec, *step.Pool)
		if want.Autoscaled() {
			want.Size = nil
		}
		return c.UpdatePool(ctx, live.Cluster, pool, step.Group, want)
	case plan.UpgradePool:
		return c.(cloud.PoolUpgrader).UpgradePool(ctx, live.Cluster, pool, step.Version)
	case plan.RemovePool:
		return c.DeletePool(ctx, live.Cluster, pool)
	case plan.ToggleEndpoint:
		return c.(cloud.EndpointSwitcher).SetEndpoint(ctx, live.Cluster, step.Endpoint, step.On)
	case plan.RefreshAPIServers:
		return c.(cloud.EndpointSwitcher).Refresh(ctx, live.Cluster)
	case plan.RecordOwedWork:
		return c.(cloud.EndpointSwitcher).SetNotes(ctx, live.Cluster, step.AddNotes, step.RemoveNotes)
	case plan.ReloadWorker:
		worker, _ := live.Worker(step.Worker.ID)
		return c.(cloud.Reloader).Reload(ctx, live.Cluster, pool, worker, step.Roll.Update)
	}
	return &cloud.Error{Class: cloud.Refused, Op: string(step.Kind), Message: "this worker does not know the step; upgrade it"}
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
