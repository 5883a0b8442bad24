package cli

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/slipway/api"
)

// renderResult prints a plan, or the record of a run.
func renderResult(p *printer, r api.Result) {
	subject := ""
	if r.Cluster != nil {
		subject = fmt.Sprintf(" for %s (%s)", r.Cluster.Name, r.Cluster.ID)
	}
	switch {
	case !r.Changed:
		p.line("No changes%s.", subject)
	case r.DryRun:
		p.line("Plan%s: %s.", subject, count(len(r.Steps), "step"))
	default:
		p.line("Done%s: %s.", subject, count(len(r.Steps), "step"))
	}
	if len(r.Steps) > 0 {
		p.line("")
	}
	for i, step := range r.Steps {
		p.line("%3d. %s%s", i+1, step.Title, marks(step))
		for _, change := range step.Changes {
			p.line("       %s", changeLine(change))
		}
		if r.DryRun && step.Detail != "" {
			p.block("       ", step.Detail)
		}
	}
	renderChecks(p, r)
	if len(r.Warnings) > 0 || len(r.Skipped) > 0 {
		p.line("")
	}
	if len(r.Skipped) > 0 {
		p.line("Skipped, and left as they were: %s", strings.Join(r.Skipped, ", "))
	}
	renderWarnings(p, r.Warnings)
	switch {
	case r.DryRun && r.Changed && r.PlanDigest != "":
		p.line("")
		p.line("Nothing was changed. To run exactly these steps, give --expect-plan %s", r.PlanDigest)
	case !r.DryRun && r.Changed && r.Cluster != nil:
		p.line("")
		p.table(clusterRows(*r.Cluster))
	}
}

func marks(step api.Step) string {
	text := ""
	if step.Disruptive {
		text += " [disruptive]"
	}
	if step.Irreversible {
		text += " [irreversible]"
	}
	if !step.StartedAt.IsZero() && !step.FinishedAt.IsZero() {
		text += " (" + elapsed(step.StartedAt, step.FinishedAt) + ")"
	}
	return text
}

func changeLine(c api.Change) string {
	switch {
	case c.Old == "":
		return fmt.Sprintf("+ %s: %s", c.Field, cmp.Or(c.New, `""`))
	case c.New == "":
		return fmt.Sprintf("- %s: %s", c.Field, c.Old)
	}
	return fmt.Sprintf("~ %s: %s -> %s", c.Field, c.Old, c.New)
}

func renderChecks(p *printer, r api.Result) {
	if len(r.Checks) == 0 {
		return
	}
	p.line("")
	p.line("Checks:")
	holds := false
	for _, check := range r.Checks {
		p.line("  %-7s  %s", check.Status, check.Name)
		if check.Detail != "" {
			p.block("             ", check.Detail)
		}
		holds = holds || check.Status == api.CheckFinding
	}
	if holds && r.DryRun {
		p.line("A finding holds the run before its first write.")
	}
}

func renderWarnings(p *printer, warnings []string) {
	for _, warning := range warnings {
		p.block("Warning: ", warning)
	}
}

func renderError(p *printer, e *api.Error) {
	label := "Error:"
	if e.Type != "" {
		label = fmt.Sprintf("Error (%s):", e.Type)
	}
	if strings.Contains(e.Message, "\n") {
		p.line("%s", label)
		p.block("  ", e.Message)
	} else {
		p.line("%s %s", label, e.Message)
	}
	if e.RequestID != "" && !strings.Contains(e.Message, e.RequestID) {
		p.line("The vendor's request id is %s", e.RequestID)
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
