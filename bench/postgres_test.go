package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

// postgres adds creates that never end until 10,000 are in flight or the time is up, and shows where the CPU goes.
func postgres(t *testing.T) {
	const backlog = 100 // the most creates that are started and have not reached the cloud
	if os.Getenv(testenv.Postgres) == "" {
		say(t, "not run: set "+testenv.Postgres)
		t.SkipNow()
	}
	goal, stride := sized(10_000, 100), sized(500, 50)
	r := newRig(t, harness.Options{Dev: harness.StartDevOnPostgres(t), Speed: instant, Account: noBudget})
	r.Sim.Inject(simtest.Fault{Kind: simtest.Freeze})
	lines := &table{
		title: fmt.Sprintf("Towards %d IONOS creates in flight, on Temporal with PostgreSQL, within %s", goal, *rampTime),
		columns: []string{
			"In flight", "Seconds", "Added a second", "Worker MiB", "Server MiB",
			"Worker cores", "Server cores", "PostgreSQL and other cores", "Waits restarted, of 20", "Query ms",
		},
	}
	type moment struct {
		at             time.Time
		inFlight       int
		worker, server usage
		machine        float64
	}
	now := func() moment {
		return moment{time.Now(), r.Sim.Totals().Effects, usageOf(t, r.worker), usageOf(t, r.Dev.Process), machineCPU(t)}
	}
	var runs []client.WorkflowRun
	first := now()
	last := first
	note := func() {
		m := now()
		span := m.at.Sub(last.at).Seconds()
		worker, server := (m.worker.cpu-last.worker.cpu)/span, (m.server.cpu-last.server.cpu)/span
		results.addLine(t, lines, m.inFlight, m.at.Sub(first.at).Seconds(), float64(m.inFlight-last.inFlight)/span, m.worker.resident, m.server.resident,
			worker, server, (m.machine-last.machine)/span-worker-server, r.restarted(t, runs[:20]), 1000*timed(func() { r.Progress(runs[0]) }))
		last = m
	}

	spec := smallest(t, harness.KindIONOS)
	for inFlight := 0; inFlight < goal && time.Since(first.at) < *rampTime; inFlight = r.Sim.Totals().Effects {
		runs = append(runs, r.startCreates(t, spec, len(runs), max(min(inFlight+backlog, goal), len(runs)))...)
		if inFlight/stride > last.inFlight/stride {
			note()
		}
		time.Sleep(250 * time.Millisecond)
	}
	note()
	// The last line is the cost of waiting alone, once the backlog is in.
	time.Sleep(sized(15*time.Second, time.Second))
	last = now()
	time.Sleep(sized(20*time.Second, time.Second))
	note()

	names := map[string]bool{}
	for _, c := range r.Sim.Clusters() {
		require.False(t, names[c.Name], "%s was made twice", c.Name)
		names[c.Name] = true
	}
}

// restarted counts the runs whose activity has been tried again, as a wait is when its heartbeat comes too late.
func (r rig) restarted(t *testing.T, runs []client.WorkflowRun) (count int) {
	for _, run := range runs {
		described, err := r.Client.DescribeWorkflowExecution(t.Context(), run.GetID(), "")
		require.NoError(t, err)
		require.Nil(t, described.GetWorkflowExecutionInfo().GetCloseTime(), "a run has ended")
		for _, activity := range described.GetPendingActivities() {
			if activity.GetAttempt() > 1 {
				count++
			}
		}
	}
	return count
}
