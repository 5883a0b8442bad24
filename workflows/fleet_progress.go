package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/api"
	"example.com/slipway/internal/fleet"
	"example.com/slipway/internal/plan"
)

// mostShown bounds the holds in the progress, and the clusters in the UI's table.
const mostShown = 30

// report counts the clusters by wave and state. It lists them all only once the rollout has ended.
func (r *rollout) report() api.RolloutResult {
	result := api.RolloutResult{
		Changed: r.Changed, DryRun: r.Request.DryRun, Stopped: r.Stopped, Gate: r.gate, Unread: r.Unread,
		Counts: api.Counts{}, Waves: []api.WaveReport{}, Clusters: []api.ClusterReport{},
	}
	for _, w := range fleet.Waves(r.Request)[:len(r.Waves)] {
		result.Waves = append(result.Waves, api.WaveReport{Name: w.Name, Approve: w.Approve, Soak: *w.Soak, Counts: api.Counts{}})
	}
	for _, m := range r.Members {
		w := &result.Waves[m.Wave-1]
		w.Clusters++
		w.Counts[m.State]++
		result.Counts[m.State]++
		if r.ending != "" || m.Active() || m.Troubled() {
			result.Clusters = append(result.Clusters, m.ClusterReport)
		}
	}
	slices.SortStableFunc(result.Clusters, func(a, b api.ClusterReport) int { return a.Wave - b.Wave })
	if n := len(result.Waves); n > len(r.Request.Waves) && result.Waves[n-1].Clusters == 0 {
		result.Waves = result.Waves[:n-1] // nothing was left for the wave that Slipway adds
	}
	good := result.Counts[api.ClusterDone] + result.Counts[api.ClusterUnchanged] + result.Counts[api.ClusterPlanned]
	result.Complete = r.ending != "" && good > 0 && good == len(r.Members) && len(r.Unread) == 0
	return result
}

func (r *rollout) progress() api.Progress {
	report := r.report()
	p := api.Progress{State: api.StateRunning, Steps: []api.Step{}, Warnings: slices.Clone(r.ignored), Fleet: &report}
	for i, w := range report.Waves {
		step := api.Step{
			Title: fmt.Sprintf("Wave %d, %s", i+1, plan.Count(w.Clusters, "cluster")), State: api.StepPlanned,
			StartedAt: r.Waves[i].StartedAt, FinishedAt: r.Waves[i].FinishedAt,
		}
		if w.Name != "" {
			step.Title += " (" + w.Name + ")"
		}
		switch {
		case !step.FinishedAt.IsZero():
			step.State = api.StepDone
		case step.StartedAt.IsZero():
		case r.ending != "":
			step.State = api.StepStopped
		default:
			step.State = api.StepRunning
		}
		if step.State != api.StepPlanned {
			step.Detail = w.Counts.String()
		}
		p.Steps = append(p.Steps, step)
	}
	for _, unread := range r.Unread {
		p.Warnings = append(p.Warnings, "left out: "+unread.Reason)
	}
	if r.ending != "" {
		p.State, p.Reason = api.StateDone, r.ending
		return p
	}

	why := r.stage
	switch p.Holds = r.holds(); {
	case len(p.Holds) > 0:
		p.State, why = api.StateHeld, strings.TrimSuffix(p.Holds[0].Reason, ".")+". "+p.Holds[0].Next
	case r.Paused && r.Stopped == "":
		p.State, why = api.StatePaused, "a pause signal stops further writes until a resume signal"
	case r.gate > 0:
		p.State = api.StatePaused
	case report.Counts[api.ClusterPaused] > 0 && r.Stopped == "":
		why = "the wave waits for its paused clusters: `slipway resume " + r.id + "`"
	}
	if r.gate > 0 {
		why = strings.TrimSuffix(fmt.Sprintf("the wave waits for approval: `slipway approve %s`; %s", r.id, why), "; ")
	}
	p.Reason = why
	if r.Wave > 0 {
		p.Reason = strings.TrimSuffix(fmt.Sprintf("wave %d of %d; %s; %s", r.Wave, max(len(report.Waves), r.Wave), report.Counts, why), "; ")
	}
	return p
}

func (r *rollout) holds() (holds []api.Hold) {
	troubled := r.troubled()
	if !r.OverSince.IsZero() && r.Stopped == "" {
		var names []string
		for _, i := range troubled {
			m := r.Members[i]
			if names = append(names, m.Label()+" is "+string(m.State)); m.State != api.ClusterHeld {
				names[len(names)-1] += ": " + m.Detail
			}
		}
		holds = append(holds, api.Hold{
			Type: api.CloudFailure, Since: r.OverSince,
			Reason: fmt.Sprintf("the failure budget of %d is spent, so no further cluster starts: %s", r.Request.FailureBudget.Of(len(r.Members)), plan.Some(names)),
			Next:   fmt.Sprintf("To try them again: `slipway resume %[1]s`. To go on without them: `slipway skip %[1]s`. To stop: `slipway cancel %[1]s`.", r.id),
		})
	}
	for _, o := range r.Outages {
		holds = append(holds, o.Hold)
	}
	for _, i := range troubled {
		if m := r.Members[i]; m.State == api.ClusterHeld && len(holds) < mostShown {
			hold := r.Notices[m.Workflow].Hold
			hold.Reason = m.Account + ": " + m.Detail
			hold.Next = fmt.Sprintf("For the whole story: `slipway status %s`. To try again now: `slipway resume %s`. To leave this cluster as it is: `slipway skip %[2]s %s`.",
				shellWord(m.Workflow), r.id, shellWord(cmp.Or(m.ID, m.Label())))
			holds = append(holds, hold)
		}
	}
	return holds
}

// publish shows the waves, the counts and the clusters that need a look in the UI.
func (r *rollout) publish(ctx workflow.Context) {
	p := r.progress()
	workflow.SetCurrentDetails(ctx, fleetDetails(p))
	if !r.Searchable || p.State == r.published {
		return
	}
	r.published = p.State
	if err := workflow.UpsertTypedSearchAttributes(ctx, temporal.NewSearchAttributeKeyKeyword(api.AttributeState).ValueSet(string(p.State))); err != nil {
		workflow.GetLogger(ctx).Warn("Can't set the search attributes", "error", err)
	}
}

// fleetDetails is the progress as Markdown.
//
//workflowcheck:ignore
func fleetDetails(p api.Progress) string {
	var b strings.Builder
	if b.WriteString("**Rollout: " + string(p.State) + "**"); p.Fleet.DryRun {
		b.WriteString(" (dry run)")
	}
	if len(p.Holds) == 0 || p.Fleet.Gate > 0 {
		b.WriteString(". " + markdownWithCode(p.Reason))
	}
	b.WriteString("\n")
	for i, step := range p.Steps {
		fmt.Fprintf(&b, "\n%d. %s %s", i+1, ticks[step.State], markdown(strings.TrimSuffix(step.Title+": "+step.Detail, ": ")))
	}
	for _, h := range p.Holds {
		fmt.Fprintf(&b, "\n\n**Held since %s:** %s\n\n%s", h.Since.UTC().Format(time.RFC3339), markdown(h.Reason), markdownWithCode(h.Next))
	}

	clusters := slices.Clone(p.Fleet.Clusters)
	rank := map[api.ClusterState]int{api.ClusterRunning: 1, api.ClusterPlanned: 1, api.ClusterPending: 2, api.ClusterDone: 3, api.ClusterUnchanged: 3}
	slices.SortStableFunc(clusters, func(a, b api.ClusterReport) int { return rank[a.State] - rank[b.State] })
	if len(clusters) > 0 {
		b.WriteString("\n\n| Wave | Account | Cluster | State | Detail |\n| --- | --- | --- | --- | --- |\n")
	}
	for _, c := range clusters[:min(len(clusters), mostShown)] {
		fmt.Fprintf(&b, "| %d | %s | %s | %s | %s |\n", c.Wave, markdown(c.Account), markdown(c.Name), c.State, markdown(cmp.Or(c.Detail, c.Path)))
	}
	if more := len(clusters) - mostShown; more > 0 {
		fmt.Fprintf(&b, "\nThe progress query and the result list %d more.", more)
	}
	return b.String()
}
