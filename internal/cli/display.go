package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/slipway/api"
)

// waitsInterval spaces out the heartbeats in a log, since their text changes as time passes.
const waitsInterval = 10 * time.Second

// display shows an operation's progress. Trouble is printed once and stays. The steps are redrawn below it on a
// terminal, and otherwise get a line whenever they change.
type display struct {
	p    *printer
	rows func() int
	// drawn counts the lines that the next update replaces.
	drawn int

	last    api.Progress
	notice  string
	waits   []string
	waitsAt time.Time
}

func newDisplay(p *printer, rows func() int) *display {
	return &display{p: p, rows: rows, last: api.Progress{State: api.StateRunning}}
}

func (d *display) update(seen snapshot, now time.Time) {
	d.erase()
	if seen.Notice != d.notice && seen.Notice != "" {
		d.p.line("%s", seen.Notice)
	}
	d.notice = seen.Notice
	if seen.Progress != nil {
		if d.rows == nil {
			d.logSteps(seen.Progress.Steps, now)
		}
		d.logTrouble(*seen.Progress, now)
		d.last = *seen.Progress
	}
	if d.rows != nil {
		d.draw(seen.Waiting, now)
	} else if now.Sub(d.waitsAt) >= waitsInterval && !slices.Equal(seen.Waiting, d.waits) {
		for _, line := range waitLines(seen.Waiting) {
			d.p.line("%s", line)
		}
		d.waits, d.waitsAt = seen.Waiting, now
	}
}

// conclude leaves the steps of an operation that did not succeed on the screen.
func (d *display) conclude(seen snapshot, now time.Time) {
	if d.rows != nil {
		d.last.Steps = nil
	}
	d.logSteps(seen.Progress.Steps, now)
}

func (d *display) logSteps(steps []api.Step, now time.Time) {
	for i, step := range steps {
		var before api.Step
		if i < len(d.last.Steps) {
			before = d.last.Steps[i]
		}
		if step.State != api.StepPlanned && (step.Title != before.Title || step.State != before.State || step.Detail != before.Detail) {
			d.p.line("%s", stepLine(steps, i, now))
			d.waitsAt = time.Time{}
		}
	}
}

func (d *display) logTrouble(p api.Progress, now time.Time) {
	for _, warning := range p.Warnings {
		if !slices.Contains(d.last.Warnings, warning) {
			renderWarnings(d.p, []string{warning})
		}
	}
	for _, hold := range p.Holds {
		if !slices.ContainsFunc(d.last.Holds, func(h api.Hold) bool { return h.Worker == hold.Worker && h.Reason == hold.Reason }) {
			renderHold(d.p, hold, now)
		}
	}
	switch {
	case p.State == d.last.State:
	case p.State == api.StatePaused:
		d.p.block("Paused: ", p.Reason)
	case p.State == api.StateHeld && len(p.Holds) == 0:
		d.p.block("Held: ", p.Reason)
	case p.State == api.StateRunning:
		d.p.line("Running again.")
	}
}

func (d *display) draw(waits []string, now time.Time) {
	steps := d.last.Steps
	lines := progressLines(steps, waits, now)
	if d.last.State == api.StateHeld || d.last.State == api.StatePaused {
		lines = slices.Insert(lines, 0, "The operation is "+string(d.last.State)+".")
	}
	// What scrolls off the screen could not be erased, so keep to the part around the present step.
	if room := max(d.rows()-2, 1); len(lines) > room {
		present := slices.IndexFunc(steps, func(s api.Step) bool { return s.State != api.StepDone })
		first := min(max(present-1, 0), len(lines)-room)
		lines = lines[first : first+room]
	}
	var frame strings.Builder
	for _, line := range lines {
		frame.WriteString(clean(line) + "\n")
	}
	// With wrapping off, each line takes one row however wide it is.
	d.p.write("\x1b[?7l" + frame.String() + "\x1b[?7h")
	d.drawn = len(lines)
}

func (d *display) erase() {
	if d.drawn > 0 {
		d.p.write(fmt.Sprintf("\r\x1b[%dA\x1b[J", d.drawn))
		d.drawn = 0
	}
}
