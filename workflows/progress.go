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
)

func (op *operation) clusterName() string {
	target := op.Order.Wish.Target
	if op.Planned.Cluster != nil {
		return op.Planned.Cluster.Name
	} else if len(op.Job.Names) > 0 {
		return op.Job.Names[0]
	}
	return cmp.Or(target.Name, target.ID)
}

func (op *operation) steps() []api.Step {
	steps := make([]api.Step, len(op.Planned.Steps))
	for i, step := range op.Planned.Steps {
		if steps[i] = step.Step; i == op.Next && op.Roll != nil {
			steps[i].Detail = op.Roll.detail()
		}
	}
	return steps
}

func (op *operation) progress() api.Progress {
	p := api.Progress{
		State: api.StateRunning, Reason: op.stage, Account: op.Job.Account, Cluster: op.clusterName(),
		Steps: op.steps(), Warnings: slices.Concat(op.Planned.Warnings, op.ignored),
	}
	for _, h := range op.holds {
		p.Holds = append(p.Holds, h.Hold)
	}
	switch {
	case op.ending != "":
		p.State, p.Reason = api.StateDone, op.ending
	case len(p.Holds) > 0:
		h := p.Holds[0]
		p.State, p.Reason = api.StateHeld, fmt.Sprintf("%s (since %s). %s", strings.TrimSuffix(h.Reason, "."), h.Since.UTC().Format(time.RFC3339), h.Next)
	case op.Paused:
		p.State, p.Reason = api.StatePaused, "a pause signal stops further writes until a resume signal"
	}
	return p
}

// enter names what the run does next, outside any step.
func (op *operation) enter(ctx workflow.Context, stage string) {
	op.stage = stage
	op.publish(ctx)
}

// publish shows the run's progress in the UI.
func (op *operation) publish(ctx workflow.Context) {
	p := op.progress()
	op.tellFleet(ctx, p)
	workflow.SetCurrentDetails(ctx, details(p, op.Order.Wish.Options.DryRun))
	shown := string(p.State) + " " + p.Cluster
	if !op.Order.Searchable || shown == op.published {
		return
	}
	op.published = shown
	keyword := func(name, value string) temporal.SearchAttributeUpdate {
		return temporal.NewSearchAttributeKeyKeyword(name).ValueSet(value)
	}
	if err := workflow.UpsertTypedSearchAttributes(ctx,
		keyword(api.AttributeAccount, p.Account), keyword(api.AttributeCloud, string(op.Order.Vendor)),
		keyword(api.AttributeCluster, p.Cluster), keyword(api.AttributeState, string(p.State)),
	); err != nil {
		workflow.GetLogger(ctx).Warn("Can't set the search attributes", "error", err)
	}
}

var ticks = map[api.StepState]string{api.StepPlanned: "☐", api.StepRunning: "▶", api.StepDone: "✓", api.StepStopped: "✗"}

// details is the plan with ticks, as Markdown. Printing into memory is deterministic.
//
//workflowcheck:ignore
func details(p api.Progress, dryRun bool) string {
	var b strings.Builder
	state := string(p.State)
	if dryRun {
		state += " (dry run)"
	}
	fmt.Fprintf(&b, "**%s** in %s: **%s**", markdown(cmp.Or(p.Cluster, "Cluster")), markdown(cmp.Or(p.Account, "an account")), state)
	if len(p.Holds) == 0 && p.Reason != "" {
		b.WriteString(". " + markdown(p.Reason))
	}
	for _, h := range p.Holds {
		fmt.Fprintf(&b, "\n\n**Held since %s:** %s\n\n%s", h.Since.UTC().Format(time.RFC3339), markdown(h.Reason), markdownWithCode(h.Next))
	}
	b.WriteString("\n")
	for i, step := range p.Steps {
		line := markdown(step.Title)
		if step.State == api.StepRunning {
			line = fmt.Sprintf("**%s**, since %s UTC: %s", line, step.StartedAt.UTC().Format(time.TimeOnly),
				markdown(cmp.Or(step.Detail, "waiting until the cloud has done it and has settled")))
		}
		fmt.Fprintf(&b, "\n%d. %s %s", i+1, ticks[step.State], line)
	}
	return b.String()
}
