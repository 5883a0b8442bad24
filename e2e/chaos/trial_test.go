package chaos

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

const (
	kindProfile  = "kind"
	harshProfile = "harsh"
	// setUpSpeed builds a cluster in a few milliseconds.
	setUpSpeed = 1e6
)

// trial is one run of a scenario, on a tenant of its own.
type trial struct {
	scenario
	profile, name string
	shots         []shot
	// clean is the same run without faults, if there was one.
	clean *trial
	// credentials, if any are set, replace the account's usual ones.
	credentials account.Credentials

	crew *crew
	// tenant is also the name of its account.
	tenant       string
	sim          *simtest.Client
	byID, byName api.Target
	before       facts
	setUpEffects int
	wire         *wire
	run          client.WorkflowRun

	exchanges []exchange
	breaches  []breach
}

// prepare builds the cluster and arms the faults.
func (tr *trial) prepare(t *testing.T) {
	tr.sim = tr.crew.sim.Tenant(t, tr.tenant)
	tr.byID, tr.byName = api.Target{Account: tr.tenant}, api.Target{Account: tr.tenant, Name: tr.spec.Name}
	if tr.workflow != api.ProvisionCluster {
		tr.sim.Settings(simtest.Settings{Speed: setUpSpeed})
		opened, err := tr.crew.config.Accounts[tr.tenant].Open(tr.tenant, nil)
		require.NoError(t, err)
		tr.byID.ID = tr.build(t, opened.Cloud, tr.sim)
	}
	tr.before, tr.setUpEffects = factsOf(tr.sim.Clusters()), tr.sim.Totals().Effects
	tr.sim.Settings(simtest.Settings{Speed: speed, Profile: tr.profile})
	if tr.profile == harshProfile {
		tr.sim.Inject(simtest.Fault{Kind: simtest.StaleReady, Delay: simtest.For(lag), Count: simtest.Forever})
	}
	tr.wire = tr.crew.tap.attach(tr.tenant, tr.shots)
}

func (tr *trial) start(t *testing.T) {
	tr.run = tr.execute(t, tr.workflow, tr.request(tr.byID, tr.byName))
}

func (tr *trial) execute(t *testing.T, workflow string, request any) client.WorkflowRun {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	run, err := tr.crew.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: tr.crew.queue}, workflow, request)
	require.NoError(t, err)
	return run
}

// outcome waits for a run's end. It gives up on a run that has changed nothing for too long, and says where it stands.
func (tr *trial) outcome(t *testing.T, run client.WorkflowRun) (result api.Result, err error) {
	for last := -1; ; {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
		err = run.Get(ctx, &result)
		deadline, _ := ctx.Deadline()
		if cancel(); err == nil || time.Until(deadline) > time.Second {
			return result, err
		}
		events := 0
		for _, entry := range tr.sim.Requests() {
			if entry.Effect || entry.Fault != "" {
				events++
			}
		}
		if events == last {
			return result, tr.abandon(t, run)
		}
		last = events
	}
}

func (tr *trial) abandon(t *testing.T, run client.WorkflowRun) error {
	var progress api.Progress
	answer, err := tr.crew.temporal.QueryWorkflow(t.Context(), run.GetID(), "", api.QueryProgress)
	require.NoError(t, err)
	require.NoError(t, answer.Get(&progress))
	require.NoError(t, tr.crew.temporal.TerminateWorkflow(t.Context(), run.GetID(), "", "stuck"))
	return fmt.Errorf("the run is stuck: %+v", progress)
}

// finish waits for the run, which must succeed and keep every promise.
func (tr *trial) finish(t *testing.T) {
	if err := tr.judge(t); err != nil {
		t.Errorf("the run did not succeed: %v", err)
	}
	for _, b := range tr.breaches {
		t.Errorf("promise %d is broken: %s", b.promise, b.text)
	}
	if t.Failed() {
		for _, x := range tr.exchanges {
			if x.Write || x.Fault != "" {
				t.Logf("%s %s %s: %d effect=%t %s", x.Time.Format("04:05.000"), x.Method, x.Route, x.Status, x.Effect, x.Fault)
			}
		}
	}
}
