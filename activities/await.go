package activities

import (
	"context"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// Awaiting asks to see a step through.
type Awaiting struct {
	Step    plan.Step `json:"step"`
	Outcome Outcome   `json:"outcome,omitzero"`
	// Window is how much longer the write may take to show. Until then a "ready" or a "failed" may be stale.
	Window api.Duration `json:"window,omitzero"`
	// Drained says that a worker's node is to be made schedulable again.
	Drained bool `json:"drained,omitzero"`
}

// Awaited is the end of a wait.
type Awaited struct {
	// Lost says that an unclear write has had no effect, so that it is safe to send again.
	Lost bool `json:"lost,omitzero"`
	// ClusterID is set when the wait found the cluster of an unclear create. The step is then still to be awaited.
	ClusterID string `json:"clusterId,omitzero"`
}

// waiter is one attempt to see a step through.
type waiter struct {
	*session
	Awaiting
	// shownBy is when the write must have shown. It moves on for as long as the cloud is working.
	windowEnd, shownBy time.Time
	// busyPolls counts the polls that saw the cloud working. One alone may be a glitch.
	busyPolls, missingPolls int

	// readWell says that the last read succeeded. Listed is the state in the list just before it, and glances the polls since.
	readWell bool
	listed   string
	glances  int
	// readBack says that the last read showed the change, too early to be believed.
	readBack bool
}

// await polls until a step is done. It never takes a "ready" for an answer that could date from before the write.
func (s *session) await(ctx context.Context, in Awaiting) (Report[Awaited], error) {
	w := &waiter{session: s, Awaiting: in, windowEnd: s.began.Add(in.Window.Duration())}
	if w.shownBy = w.windowEnd; s.heartbeat().Started {
		w.busyPolls, w.shownBy = 2, s.began.Add(max(in.Window.Duration(), s.grace))
	}
	// A write that starts work is not done at once, and by waiting one poll it can share another wait's read.
	if in.Outcome == Accepted && !in.Step.Quiet && s.Known == "" {
		if err := cloud.Sleep(ctx, min(s.poll, in.Window.Duration())); err != nil {
			return Report[Awaited]{}, err
		}
	}
	return pollUntil(ctx, s, func() (look[Awaited], error) { return w.round(ctx) })
}

func (w *waiter) round(ctx context.Context) (l look[Awaited], err error) {
	step := w.Step
	if step.Kind == plan.CreateCluster && w.ClusterID == "" {
		born, err := w.newborn(ctx, step)
		if err != nil {
			return l, err
		} else if born != nil {
			return done(Awaited{ClusterID: born.ID})
		}
		return w.noEffect("no cluster of that name is listed", w.since)
	}

	if w.listShowsNoChange(ctx) || w.staysIdle(ctx) {
		return look[Awaited]{waiting: w.heartbeat().Waiting, unsure: true}, nil
	}
	live, err := w.read(ctx, queryFor(step, false))
	w.readWell, w.readBack = err == nil, false
	if step.Destroys && cloud.ClassOf(err) == cloud.Missing {
		return w.gone(ctx)
	}
	if w.missingPolls = 0; err != nil {
		return l, err
	}
	if live.Phase == cloud.Going && !step.Destroys {
		return l, w.vanished("is being deleted")
	}

	v := plan.Judge(step, live, w.rules(live), w.busyPolls >= 2)
	if v.Working {
		if !obscure(step, live) {
			w.busyPolls++
		}
		if w.busyPolls == 2 {
			w.markStarted()
		}
		if later := w.seen.Add(w.grace); later.After(w.shownBy) {
			w.shownBy = later
		}
	}
	current := w.busyPolls >= 2 || w.seen.After(w.windowEnd)
	switch {
	case v.Done && (v.Certain || step.Quiet || current):
		if step.Kind == plan.ReloadWorker && w.Drained {
			return w.restoreNodes(ctx, v.Nodes)
		}
		return done(Awaited{})
	case v.Done:
		w.readBack = true
		return waiting[Awaited]("the change reads back; making sure that the cloud has no work left on it")
	case v.Failed != "" && current && (w.Outcome != Unclear || v.Shows || w.busyPolls > 0):
		return troubled[Awaited](failedState(v.Failed))
	case !v.Shows && !v.Working:
		return w.noEffect(v.Waiting, w.seen)
	}
	return waiting[Awaited]("%s", v.Waiting)
}

// maxGlances bounds how many polls a wait for workers may go by the account's list alone.
const maxGlances = 11

// listShowsNoChange spares a wait for workers its three requests while it is one of many and the shared list shows no change.
func (w *waiter) listShowsNoChange(ctx context.Context) bool {
	if w.Step.Kind != plan.WaitForWorkers {
		return false
	}
	summary, _, ok := w.reader.Glance(ctx, w.ClusterID, w.since)
	if w.glances++; ok && w.readWell && summary.State == w.listed && w.glances <= maxGlances {
		return true
	}
	w.listed, w.glances = summary.State, 0
	return false
}

// staysIdle spares a change that has read back the requests for its settings, until the cloud stirs or the window ends.
func (w *waiter) staysIdle(ctx context.Context) bool {
	if !w.readBack || !queryFor(w.Step, false).Settings || w.seen.After(w.windowEnd) {
		return false
	}
	live, err := w.read(ctx, watch.Query{})
	return err == nil && live.Phase == cloud.Ready
}

// obscure reports whether the step's subject has an unknown status. That is waited out, but can't stand for the write.
func obscure(step plan.Step, live cloud.Snapshot) bool {
	if step.Worker == nil {
		return live.Obscure
	}
	worker, _ := live.Worker(step.Worker.ID)
	return worker.Obscure
}

// noEffect judges an idle cloud that shows no sign of the write in a read that began at the given time.
func (w *waiter) noEffect(state string, read time.Time) (look[Awaited], error) {
	late := read.Sub(w.shownBy)
	switch {
	case w.Outcome == Unclear && late > 0:
		return done(Awaited{Lost: true})
	case w.Outcome == Unclear:
		return waiting[Awaited]("the write's answer was lost; watching for its effect before sending it again (%s)", state)
	case w.Known == KeyIneffective, late > (lagFactor-1)*w.grace:
		// An accepted write is never sent again unasked: if it is merely late, a second one could act twice.
		return troubled[Awaited](trouble(api.CloudFailure, KeyIneffective, "Check the cause at the vendor; resume sends the write again.",
			"the cloud accepted the write and has not carried it out: %s", state))
	}
	return waiting[Awaited]("%s", state)
}

// gone believes that a deleted cluster is gone after two 404s in a row and a list without it.
func (w *waiter) gone(ctx context.Context) (look[Awaited], error) {
	if w.missingPolls++; w.missingPolls >= 2 {
		if gone, err := w.reader.Gone(ctx, w.ClusterID); err != nil {
			return look[Awaited]{}, err
		} else if gone {
			return done(Awaited{})
		}
	}
	return waiting[Awaited]("the cluster answers 404; making sure that it is gone")
}

func (s *session) awaitLeftovers(ctx context.Context, in Awaiting) (Report[Awaited], error) {
	s.ClusterID = ""
	return pollUntil(ctx, s, func() (look[Awaited], error) {
		left, err := s.account.Cloud.(cloud.Sweeper).Leftovers(ctx, in.Step.Former.ID, in.Step.Former.Region)
		switch {
		case err != nil:
			return look[Awaited]{}, err
		case len(left) > 0:
			return waiting[Awaited]("the cloud has yet to remove %s", plan.Some(left))
		}
		return done(Awaited{})
	})
}
