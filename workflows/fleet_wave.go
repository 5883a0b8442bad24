package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/fleet"
)

// batch is how many clusters one activity reads.
const batch = 25

const pastNotAfter = "the request's notAfter has passed"

// wave is how far one wave is.
type wave struct {
	Approved   bool      `json:"approved,omitzero"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	SoakedAt   time.Time `json:"soakedAt,omitzero"`
	Checked    bool      `json:"checked,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

// reopen makes room for a cluster that joins or is tried again. It gets the whole soak, and a check of its own.
func (w *wave) reopen() { *w = wave{Approved: w.Approved, StartedAt: w.StartedAt} }

// advanceWave takes a wave through its gate, its clusters, its soak and its health check, and reports whether it is over.
func (r *rollout) advanceWave(ctx workflow.Context, w *wave) bool {
	rules := fleet.Waves(r.Request)[r.Wave-1]
	inWave := func(states ...api.ClusterState) []int {
		return r.Members.Where(func(m *fleet.Member) bool { return m.Wave == r.Wave && slices.Contains(states, m.State) })
	}
	remains := len(r.Members.Where(func(m *fleet.Member) bool { return m.State == api.ClusterPending })) > 0
	if r.stop(pastNotAfter, remains && r.passed(ctx, r.notAfter())); r.overBudget(ctx, remains) || r.Stopped != "" {
		return false
	}
	if rules.Approve && !w.Approved && remains && !r.Request.DryRun {
		r.gate = r.Wave
		return false
	}
	if w.StartedAt.IsZero() {
		w.StartedAt = workflow.Now(ctx)
	}

	pending := inWave(api.ClusterPending)
	ready := slices.DeleteFunc(slices.Clone(pending), func(i int) bool { return r.outageOf(r.Members[i].Account) != nil })
	if len(ready) > 0 && !r.Paused && r.windowOpen(ctx) {
		for _, i := range r.Members.Next(ready, fleet.LimitsOf(r.Request)) {
			r.launch(ctx, i)
		}
	}
	if len(pending) > 0 || len(inWave(api.ClusterRunning, api.ClusterPaused, api.ClusterHeld)) > 0 ||
		slices.ContainsFunc(r.Outages, func(o *outage) bool { return o.Unread && fleet.Awaits(rules, o.Account) }) {
		return false
	}

	if soak := rules.Soak.Duration(); soak > 0 && !w.Checked && !r.Request.DryRun {
		if w.SoakedAt.IsZero() {
			// A second run has nothing to soak, but must not take a sick canary for a good one.
			// A cluster that came out unchanged on a second try may have been changed by the first.
			touched := func(m fleet.Member) bool { return m.Wave == r.Wave && (m.State == api.ClusterDone || m.Tries > 1) }
			if w.SoakedAt = workflow.Now(ctx); slices.ContainsFunc(r.Members, touched) {
				w.SoakedAt = w.SoakedAt.Add(soak)
			}
		}
		if r.passed(ctx, w.SoakedAt) {
			r.stage = "checking the wave's health"
			r.checkHealth(ctx, w, inWave(api.ClusterDone, api.ClusterUnchanged, api.ClusterUnhealthy))
		} else {
			r.stage = "soaking until " + w.SoakedAt.UTC().Format(time.RFC3339)
		}
		return false
	}
	w.FinishedAt = workflow.Now(ctx)
	return true
}

// troubled lists the clusters that count against the failure budget.
func (r *rollout) troubled() []int {
	return r.Members.Where(func(m *fleet.Member) bool { return m.Troubled() && r.outageOf(m.Account) == nil })
}

// overBudget reports whether the failure budget keeps the clusters that remain from starting.
func (r *rollout) overBudget(ctx workflow.Context, remains bool) bool {
	if !remains || r.Request.DryRun || len(r.troubled()) <= r.Request.FailureBudget.Of(len(r.Members)) {
		r.OverSince = time.Time{}
		return false
	}
	if r.OverSince.IsZero() {
		r.OverSince = workflow.Now(ctx)
	}
	r.stop("the failure budget is spent", r.Request.OnTrouble == api.OnTroubleFail)
	r.stop("the failure budget held it for a day", r.Stopped == "" && r.passed(ctx, r.OverSince.Add(holdLimit)))
	return true
}

func (r *rollout) checkHealth(ctx workflow.Context, w *wave, members []int) {
	if r.checking {
		return
	}
	r.checking = true
	number, soakedAt := r.Wave, w.SoakedAt
	r.errand(ctx, func(ctx workflow.Context) {
		for len(members) > 0 {
			some := members[:min(len(members), batch)]
			members = members[len(some):]
			check := activities.HealthCheck{Workers: !slices.Contains(r.Request.Waive, api.CheckUnhealthyWorkers)}
			for _, i := range some {
				check.Clusters = append(check.Clusters, api.Target{Account: r.Members[i].Account, ID: r.Members[i].ID})
			}
			ailments := make([]string, len(some))
			err := ask(ctx, activities.CheckHealth, fmt.Sprintf("Check the health of wave %d", number), check).Get(ctx, &ailments)
			for n, i := range some {
				if err != nil {
					ailments[n] = "its health is unknown: " + err.Error()
				}
				r.Members[i].Diagnose(ailments[n])
				r.Members.Trim(i)
			}
		}
		// A resume may meanwhile have opened the wave again, or asked for another look.
		again := r.Members.Where(func(m *fleet.Member) bool { return m.Wave == number && m.Rechecking })
		r.checking, w.Checked = false, w.SoakedAt.Equal(soakedAt) && len(again) == 0
	})
}

// notAfter is the request's own limit, which a dry run ignores.
func (r *rollout) notAfter() time.Time {
	if r.Request.DryRun {
		return time.Time{}
	}
	return r.Request.NotAfter
}

// windowOpen reports whether a cluster may start now, and otherwise has the loop poked when one may.
func (r *rollout) windowOpen(ctx workflow.Context) bool {
	now := workflow.Now(ctx)
	switch {
	case r.Request.Windows == nil || r.Request.DryRun:
		return true
	case now.Before(r.Window.End) && r.passed(ctx, r.Window.Start):
		return true
	case now.Before(r.Window.End):
		r.stage = "waiting for the maintenance window that opens at " + r.Window.Start.Format(time.RFC3339)
	case !r.findingWindow:
		r.findingWindow = true
		r.errand(ctx, func(ctx workflow.Context) {
			query := activities.WindowQuery{Windows: *r.Request.Windows, At: now}
			err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, brief("Find the maintenance window")), activities.FindWindow, query).Get(ctx, &r.Window)
			r.stop(fmt.Sprintf("no maintenance window was found: %v", public(err)), err != nil)
			r.findingWindow = false
		})
	}
	return false
}

// closing is the notAfter of a child that starts now.
func (r *rollout) closing() time.Time {
	if limit := r.notAfter(); r.Window.End.IsZero() || r.Window.Endless || !limit.IsZero() && limit.Before(r.Window.End) {
		return limit
	}
	return r.Window.End
}
