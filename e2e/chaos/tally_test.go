package chaos

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"example.com/slipway/internal/sim/simtest"
)

// counts is one row of a report. Only faults that the client met are counted.
type counts struct{ runs, onWrites, onReads, failed, broken int }

// tally counts what a sweep has done.
type tally struct {
	mu                  sync.Mutex
	total               counts
	byWorkflow, byFault map[string]counts
	aimed, kills        int
	// lagged counts the effective writes of harsh runs, and met those that a read followed within the lag.
	lagged, met int
}

func (c counts) plus(o counts) counts {
	return counts{c.runs + o.runs, c.onWrites + o.onWrites, c.onReads + o.onReads, c.failed + o.failed, c.broken + o.broken}
}

func (y *tally) add(tr *trial, failed bool) {
	y.mu.Lock()
	defer y.mu.Unlock()
	run := counts{runs: 1, broken: len(tr.breaches)}
	if failed {
		run.failed = 1
	}
	for i, x := range tr.exchanges {
		if x.struck && x.Write {
			run.onWrites++
		} else if x.struck {
			run.onReads++
		}
		if x.Effect && tr.profile == harshProfile {
			y.lagged++
			if slices.ContainsFunc(tr.exchanges[i+1:], func(next exchange) bool { return !next.Write && next.Time.Sub(x.Time) < lag }) {
				y.met++
			}
		}
	}

	fault := "none"
	if strings.Contains(tr.name, "mixed") {
		fault = "mixed"
	} else if len(tr.shots) > 0 {
		fault = strings.NewReplacer(string(simtest.StallBefore), "crash-before", string(simtest.StallAfter), "crash-after").Replace(string(tr.shots[0].Kind))
	}
	if y.byFault == nil {
		y.byWorkflow, y.byFault = map[string]counts{}, map[string]counts{}
	}
	y.byWorkflow[tr.workflow], y.byFault[fault] = y.byWorkflow[tr.workflow].plus(run), y.byFault[fault].plus(run)
	y.total, y.aimed = y.total.plus(run), y.aimed+len(tr.shots)
}

func (y *tally) countKill() {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.kills++
}

func (y *tally) print(out io.Writer, took time.Duration) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, c counts) {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", name, c.runs, c.onWrites, c.onReads, c.failed, c.broken)
	}
	for _, rows := range []map[string]counts{y.byWorkflow, y.byFault} {
		_, _ = fmt.Fprintln(table, "\truns\tfaults on writes\tfaults on reads\tfailed runs\tbroken promises")
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			row(name, rows[name])
		}
	}
	row("total", y.total)
	_ = table.Flush()
	_, _ = fmt.Fprintf(out, "%d of %d faults struck; %d SIGKILLs; a poll fell within the lag of %d of the %d writes of harsh runs; seed %d; %s\n",
		y.total.onWrites+y.total.onReads, y.aimed, y.kills, y.met, y.lagged, *seed, took.Round(time.Second))
}
