package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/slipway/api"
)

func stepLine(steps []api.Step, i int, now time.Time) string {
	step, total := steps[i], strconv.Itoa(len(steps))
	line := fmt.Sprintf("[%*d/%s] %-7s  %s", len(total), i+1, total, step.State, step.Title)
	if step.Detail != "" && step.State != api.StepDone {
		line += ": " + step.Detail
	}
	end := step.FinishedAt
	if step.State == api.StepRunning {
		end = now
	}
	if !step.StartedAt.IsZero() && !end.IsZero() {
		line += " (" + elapsed(step.StartedAt, end) + ")"
	}
	return line
}

func waitLines(waits []string) []string {
	const most = 8
	var lines []string
	for _, wait := range waits[:min(len(waits), most)] {
		lines = append(lines, "      ... "+wait)
	}
	if len(waits) > most {
		lines = append(lines, fmt.Sprintf("      ... and %d more", len(waits)-most))
	}
	return lines
}

// progressLines lists the steps, with the heartbeats under the last one that has begun.
func progressLines(steps []api.Step, waits []string, now time.Time) []string {
	var lines []string
	begun := 0
	for i, step := range steps {
		lines = append(lines, stepLine(steps, i, now))
		if step.State != api.StepPlanned {
			begun = i + 1
		}
	}
	return slices.Insert(lines, begun, waitLines(waits)...)
}

func elapsed(from, to time.Time) string { return max(to.Sub(from), 0).Round(time.Second).String() }

func renderHold(p *printer, hold api.Hold, now time.Time) {
	about := []string{string(hold.Type)}
	if hold.Worker != "" {
		about = append(about, "worker "+hold.Worker)
	}
	p.line("Held for %s (%s):", elapsed(hold.Since, now), strings.Join(about, ", "))
	p.block("  ", hold.Reason)
	if hold.Next != "" {
		p.block("  Next: ", hold.Next)
	}
}

// state is the operation's own word while it runs, and Temporal's once it has ended.
func (s snapshot) state() string {
	switch {
	case !s.Running():
		return strings.ToLower(s.Status)
	case s.Progress == nil:
		return "unknown"
	}
	return string(s.Progress.State)
}

func (s snapshot) progress() api.Progress {
	if s.Progress == nil {
		return api.Progress{}
	}
	return *s.Progress
}

func renderStatus(p *printer, s snapshot, link string, now time.Time) {
	progress := s.progress()
	p.table(filled([][]string{
		{"Operation:", s.ID},
		{"Workflow:", s.Workflow},
		{"Account:", progress.Account},
		{"Cluster:", progress.Cluster},
		{"State:", s.state()},
		{"Started:", s.StartedAt.UTC().Format(time.RFC3339) + " (ran " + elapsed(s.StartedAt, cmp.Or(s.EndedAt, now)) + ")"},
		{"UI:", link},
	}))
	if lines := progressLines(progress.Steps, s.Waiting, cmp.Or(s.EndedAt, now)); len(lines) > 0 {
		p.line("")
		for _, line := range lines {
			p.line("%s", line)
		}
	}
	if progress.Fleet != nil {
		renderFleetStatus(p, *progress.Fleet, s.Running() && len(progress.Holds) > 0, s.ID)
	}
	if s.Running() && len(progress.Holds) > 0 {
		for _, hold := range progress.Holds {
			p.line("")
			renderHold(p, hold, now)
		}
	} else if reason := cmp.Or(s.Notice, progress.Reason); reason != "" {
		p.line("")
		p.block("", reason)
	}
	renderWarnings(p, progress.Warnings)
}

func renderOperations(p *printer, operations []snapshot, now time.Time) {
	rows := [][]string{{"ID", "WORKFLOW", "ACCOUNT", "CLUSTER", "STATE", "AGE", "DETAIL"}}
	for _, s := range operations {
		progress := s.progress()
		detail := cmp.Or(s.Notice, progress.Reason)
		if i := slices.IndexFunc(progress.Steps, func(s api.Step) bool { return s.State == api.StepRunning }); i >= 0 && progress.State == api.StateRunning {
			detail = fmt.Sprintf("%d/%d %s", i+1, len(progress.Steps), progress.Steps[i].Title)
		}
		detail, _, _ = strings.Cut(detail, "\n")
		rows = append(rows, []string{
			s.ID, s.Workflow, cmp.Or(progress.Account, "-"), cmp.Or(progress.Cluster, "-"), s.state(),
			elapsed(s.StartedAt, now), fmt.Sprintf("%.100s", detail),
		})
	}
	p.table(rows)
}
