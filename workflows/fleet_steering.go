package workflows

import (
	"encoding/json"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/api"
	"example.com/slipway/internal/fleet"
)

// steer takes the signals of people and of children, and passes people's on.
func (r *rollout) steer(ctx workflow.Context) {
	told := r.Paused
	r.listen(ctx, &r.Paused, func(name string) bool { return r.skip(ctx, name) }, func(ctx workflow.Context) {
		if r.resumes != r.resumesTaken {
			r.resumesTaken, told = r.resumes, false
			r.tell(ctx, r.Members.Where((*fleet.Member).Active), api.SignalResume, nil)
			r.retry()
		}
		if r.Paused && !told {
			told = true
			r.tell(ctx, r.Members.Where((*fleet.Member).Active), api.SignalPause, nil)
		}
		r.poke(ctx)
	})
	r.on(ctx, api.SignalApprove, r.poke, func(json.RawMessage) {
		// An approval that comes early must not open a gate that nobody has looked at.
		if r.gate > 0 {
			r.Waves[r.gate-1].Approved = true
		}
	})
	r.on(ctx, signalNotice, r.poke, func(argument json.RawMessage) {
		var n notice
		err := unmarshal(argument, &n)
		if err == nil {
			r.hear(ctx, n)
		}
	})
}

// tell signals those of the members whose child has started. The others catch up when theirs does.
func (r *rollout) tell(ctx workflow.Context, members []int, signal string, argument any) {
	for _, i := range members {
		if r.flying[i] {
			r.deliver(ctx, workflow.SignalExternalWorkflow(ctx, r.Members[i].Workflow, "", signal, argument))
		}
	}
}

func (r *rollout) cancelChild(ctx workflow.Context, i int) {
	if r.flying[i] {
		r.deliver(ctx, workflow.RequestCancelExternalWorkflow(ctx, r.Members[i].Workflow, ""))
	}
}

// deliver sees a message out. It fails only for a child that has ended, which needs none.
func (r *rollout) deliver(ctx workflow.Context, sent workflow.Future) {
	r.errand(ctx, func(ctx workflow.Context) { _ = sent.Get(ctx, nil) })
}

// catchUp tells a child what was decided while it was starting.
func (r *rollout) catchUp(ctx workflow.Context, i int) {
	if r.cancelled || r.Members[i].Excused {
		r.cancelChild(ctx, i)
	} else if r.Paused {
		r.tell(ctx, []int{i}, api.SignalPause, nil)
	}
}

func (r *rollout) cancel(ctx workflow.Context) {
	r.cancelled, r.Stopped = true, "it was cancelled"
	for _, i := range r.Members.Where((*fleet.Member).Active) {
		r.cancelChild(ctx, i)
	}
}

// retry gives another turn, or another health check, to the clusters for which the failure budget holds the rollout.
func (r *rollout) retry() {
	if r.OverSince.IsZero() || r.Stopped != "" {
		return
	}
	for _, i := range r.troubled() {
		m := &r.Members[i]
		switch w := &r.Waves[m.Wave-1]; {
		case m.State == api.ClusterUnhealthy:
			w.Checked, w.FinishedAt, m.Rechecking = false, time.Time{}, true
		case m.Abandoned() && m.Tries > 0:
			m.Postpone("to be tried again")
			w.reopen()
		}
	}
	r.Wave = 0
}

// skip gives up on an account that does not answer, on a cluster, or on all that are in trouble.
// Any other name may be a held worker's, and goes to the held children.
func (r *rollout) skip(ctx workflow.Context, name string) (found bool) {
	members := r.Members.Called(name)
	found = len(members) > 0
	for _, o := range slices.Clone(r.Outages) {
		if name == "" || name == o.Account {
			found = true
			r.giveUp(o, api.ClusterSkipped)
			members = append(members, r.Members.Where(func(m *fleet.Member) bool { return m.Account == o.Account && m.Active() })...)
		}
	}
	if !found && name != "" {
		held := r.Members.Where(func(m *fleet.Member) bool { return m.State == api.ClusterHeld })
		r.tell(ctx, held, api.SignalSkip, api.Skip{Name: name})
		return slices.ContainsFunc(held, func(i int) bool { return r.Notices[r.Members[i].Workflow].Hold.Worker != "" })
	}
	for _, i := range members {
		switch m := &r.Members[i]; {
		case m.Excused:
		case m.Active():
			m.Excused = true
			r.cancelChild(ctx, i)
		case m.State == api.ClusterPending:
			m.State, m.Excused = api.ClusterSkipped, true
		case m.Troubled():
			m.Excused = true
		}
	}
	return found
}

// hear records that a child is held, paused or running again.
func (r *rollout) hear(ctx workflow.Context, n notice) {
	i := slices.IndexFunc(r.Members, func(m fleet.Member) bool { return m.Workflow == n.Child && m.Active() })
	if i < 0 || n.Number <= r.Notices[n.Child].Number || r.Members[i].Excused {
		return
	}
	m := &r.Members[i]
	wasHeld := m.State == api.ClusterHeld
	m.State, m.Error, m.Detail = api.ClusterState(n.State), n.Hold.Type, n.Hold.Reason
	r.Members.Trim(i)
	n.Hold.Reason = ""
	r.Notices[n.Child] = n
	if m.State == api.ClusterHeld && !wasHeld {
		r.errand(ctx, func(ctx workflow.Context) { r.inOutage(ctx, i) })
	}
}
