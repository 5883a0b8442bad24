package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

// postgres adds creates that never end until 10,000 are in flight or the time is up, and shows where the CPU goes.
// They are spread over accounts with the default pace and budget, since no one account could carry so many.
func postgres(t *testing.T) {
	const (
		accounts = 50
		backlog  = 100 // the most creates that are started and have not reached the cloud
	)
	if os.Getenv(testenv.Postgres) == "" {
		say(t, "not run: set "+testenv.Postgres)
		t.SkipNow()
	}
	goal, stride := sized(10_000, 100), sized(2000, 50)
	r := newRig(t, harness.Options{Dev: harness.StartDevOnPostgres(t), Account: realPace, Config: addTwins(accounts, true)})
	clouds := make([]*simtest.Client, accounts)
	for i := range clouds {
		clouds[i] = r.Sim.Tenant(t, twin(r.TaskQueue, i))
		clouds[i].Inject(simtest.Fault{Kind: simtest.Freeze})
	}
	inFlight := func() (n int) {
		for _, cloud := range clouds {
			n += cloud.Totals().Effects
		}
		return n
	}
	lines := &table{
		title: fmt.Sprintf("Towards %d IBM VPC creates in flight in %d accounts, on Temporal with PostgreSQL, within %s", goal, accounts, *rampTime),
		columns: []string{
			"In flight", "Seconds", "Added a second", "Worker MiB", "Server MiB",
			"Worker cores", "Server cores", "PostgreSQL and other cores", "Waits restarted, of 100", "Query ms",
		},
	}
	type moment struct {
		at             time.Time
		inFlight       int
		worker, server usage
		machine        float64
	}
	now := func() moment {
		return moment{time.Now(), inFlight(), usageOf(t, r.worker), usageOf(t, r.Dev.Process), machineCPU(t)}
	}
	var runs []client.WorkflowRun
	first := now()
	last := first
	note := func() {
		m := now()
		span := m.at.Sub(last.at).Seconds()
		worker, server := (m.worker.cpu-last.worker.cpu)/span, (m.server.cpu-last.server.cpu)/span
		results.addLine(t, lines, m.inFlight, m.at.Sub(first.at).Seconds(), float64(m.inFlight-last.inFlight)/span, m.worker.resident, m.server.resident,
			worker, server, (m.machine-last.machine)/span-worker-server, r.restarted(t, runs[:100]), 1000*timed(func() { r.Progress(runs[0]) }))
		last = m
	}

	spec := smallest(t, harness.KindVPC)
	for sent := 0; sent < goal && time.Since(first.at) < *rampTime; sent = inFlight() {
		for len(runs) < min(sent+backlog, goal) {
			spec.Account, spec.Name = twin(harness.IBM, len(runs)%accounts), clusterName(len(runs))
			runs = append(runs, r.Start(api.ProvisionCluster, spec))
		}
		if sent/stride > last.inFlight/stride {
			note()
		}
		time.Sleep(sized(2*time.Second, 250*time.Millisecond))
	}
	note()
	// The last line is the cost of waiting alone, once the backlog is in.
	time.Sleep(sized(30*time.Second, time.Second))
	last = now()
	time.Sleep(sized(time.Minute, time.Second))
	note()

	made := 0
	names := map[string]bool{}
	for _, cloud := range clouds {
		for _, c := range cloud.Clusters() {
			made, names[c.Name] = made+1, true
		}
	}
	require.Len(t, names, made, "a cluster was made twice")
	require.GreaterOrEqual(t, made, last.inFlight, "each write that was counted is a create")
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
