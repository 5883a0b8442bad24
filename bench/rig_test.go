package bench

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

const (
	// jitter is how far each of the cloud's durations may fall from its usual length, either way.
	jitter = 0.25
	// instant is a speed at which the cloud takes no time, unless it is frozen.
	instant = 1e6
	// refill is how long an account takes to get its budget's burst back.
	refill = 8 * time.Second
)

// rig is a simulator tenant with a real worker process of its own.
type rig struct {
	*harness.Env
	worker *harness.Process
}

func newRig(t *testing.T, o harness.Options) rig {
	t.Helper()
	o.NoWorker = true
	e := harness.New(t, o)
	e.Sim.Settings(simtest.Settings{Jitter: jitter, Seed: *seed})
	return rig{e, e.StartWorker()}
}

// realPace gives an account its cloud's defaults whatever the speed. The peers' pauses can't be scaled either.
func realPace(_ string, e *account.Entry) {
	e.PollInterval, e.Grace, e.RequestTimeout, e.RequestsPerMinute = nil, nil, nil, nil
}

// noBudget is realPace for a cloud without a rate limit.
func noBudget(name string, e *account.Entry) {
	realPace(name, e)
	e.RequestsPerMinute = new(10_000_000)
}

// twin names the ith copy of an account. Copies share no budget and no reads.
func twin(name string, i int) string { return fmt.Sprint(name, "-", i) }

// addTwins copies each account n times. With apart, the ith copies get a tenant of their own, named as twin does.
func addTwins(n int, apart bool) func(*account.Config) {
	return func(c *account.Config) {
		for _, name := range c.Names() {
			for i := range n {
				entry := c.Accounts[name]
				if apart {
					entry.Endpoint = strings.Replace(entry.Endpoint, c.TaskQueue, twin(c.TaskQueue, i), 1)
				}
				c.Accounts[twin(name, i)] = entry
			}
		}
	}
}

var cloudNames = map[harness.Kind]string{harness.KindOVH: "OVHcloud", harness.KindIONOS: "IONOS", harness.KindVPC: "IBM VPC", harness.KindClassic: "IBM classic"}

// clusterName is also what the peers' configurations call their ith cluster.
func clusterName(i int) string { return fmt.Sprint("c", i) }

// smallest is the least that a cloud creates: a control plane, and on IBM a worker in each zone.
func smallest(t *testing.T, kind harness.Kind) api.Spec {
	spec := kind.Spec(t, 1)
	if spec.IBM == nil {
		spec = api.Spec{Target: spec.Target, Version: spec.Version, Region: spec.Region}
	}
	return spec
}

// startCreates starts the creates of n clusters.
func (r rig) startCreates(t *testing.T, spec api.Spec, n int) []client.WorkflowRun {
	t.Helper()
	runs := make([]client.WorkflowRun, n)
	var starts errgroup.Group
	starts.SetLimit(16)
	for i := range runs {
		spec.Name = clusterName(i)
		request := spec
		starts.Go(func() (err error) {
			runs[i], err = r.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: r.TaskQueue}, api.ProvisionCluster, request)
			return err
		})
	}
	require.NoError(t, starts.Wait())
	return runs
}

// finish waits for runs that must succeed, for as long as they take.
func finish(t *testing.T, runs ...client.WorkflowRun) {
	t.Helper()
	for _, run := range runs {
		require.NoError(t, run.Get(t.Context(), nil))
	}
}

// awaitCreates waits until the cloud has taken n creates.
func (r rig) awaitCreates(n int) {
	for r.Sim.Totals().Effects < n {
		time.Sleep(100 * time.Millisecond)
	}
}

// history sums up a workflow's chain of runs.
type history struct {
	runs, events, longest, activities, waits int
}

func (r rig) history(t *testing.T, id string) (h history) {
	t.Helper()
	for runID := ""; h.runs == 0 || runID != ""; h.runs++ {
		events, length := r.Client.GetWorkflowHistory(t.Context(), id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT), 0
		for runID = ""; events.HasNext(); length++ {
			event, err := events.Next()
			require.NoError(t, err)
			runID = cmp.Or(runID, event.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId())
			if activity := event.GetActivityTaskScheduledEventAttributes(); activity != nil {
				if h.activities++; strings.HasPrefix(activity.GetActivityType().GetName(), "WaitFor") {
					h.waits++
				}
			}
		}
		h.events, h.longest = h.events+length, max(h.longest, length)
	}
	return h
}

// busyTime runs work, and returns the seconds that it took and those for which the cloud had something under way.
func busyTime(t *testing.T, cloud *simtest.Client, work func()) (took, busy float64) {
	const resolution = 25 * time.Millisecond
	stop, watcher := make(chan struct{}), group{t: t}
	watcher.run("cloud", func(t *testing.T) {
		cloud := simtest.New(t, cloud.URL)
		for last := time.Now(); ; {
			select {
			case <-stop:
				return
			case <-time.After(resolution):
			}
			clusters, now := cloud.Clusters(), time.Now()
			for _, c := range clusters {
				if !c.Settled {
					busy += now.Sub(last).Seconds()
					break
				}
			}
			last = now
		}
	})
	defer watcher.wait()
	defer close(stop)
	took = timed(work)
	return
}

// timed returns the seconds that work takes.
func timed(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}
