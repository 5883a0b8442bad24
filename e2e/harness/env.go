package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/api"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/devserver/simconfig"
	"example.com/slipway/internal/sim/simtest"
)

// The accounts of every Env.
const (
	OVH   = simconfig.OVH
	IONOS = simconfig.IONOS
	IBM   = simconfig.IBM
)

// DefaultSpeed turns an hour of the real clouds into a second.
const DefaultSpeed = 3600

// Options shape an Env. The zero value gives a fast, kind simulator and a worker inside the test process.
type Options struct {
	// Dev defaults to the shared one.
	Dev *Dev
	// Speed defaults to DefaultSpeed. The accounts' pace and budgets are scaled to it.
	Speed float64
	// Profile is "kind" or "harsh".
	Profile string
	// Account may change each account: protect, readOnly, grace and so on.
	Account func(name string, entry *account.Entry)
	// Config may then change the whole configuration, such as to add an account.
	Config func(*account.Config)
	// NoWorker leaves it to the test to call StartWorker or ServeWorker.
	NoWorker bool
}

// Env is one test's own world.
type Env struct {
	Dev    *Dev
	Client client.Client
	Sim    *simtest.Client
	// TaskQueue is also the name of the simulator's tenant.
	TaskQueue string
	// ConfigFile is the workers' configuration. The credentials are in the folder "credentials" beside it.
	ConfigFile string

	t         testing.TB
	workerLog logBuffer
}

// New makes a world that lasts as long as the test.
func New(t testing.TB, o Options) *Env {
	t.Helper()
	if o.Dev == nil {
		o.Dev = Shared(t)
	}
	name := "test-" + strings.ToLower(rand.Text()[:10])
	e := &Env{Dev: o.Dev, Client: o.Dev.Client(t), Sim: simtest.New(t, o.Dev.Sim).Tenant(t, name), TaskQueue: name, t: t}
	speed := cmp.Or(o.Speed, DefaultSpeed)
	e.Sim.Settings(simtest.Settings{Speed: speed, Profile: o.Profile})

	var err error
	e.ConfigFile, err = simconfig.Write(t.TempDir(), simconfig.Options{URL: e.Sim.URL, Speed: speed, Edit: func(c *account.Config) error {
		c.TaskQueue = name
		if o.Account != nil {
			for name, entry := range c.Accounts {
				o.Account(name, &entry)
				c.Accounts[name] = entry
			}
		}
		if o.Config != nil {
			o.Config(c)
		}
		return nil
	}})
	require.NoError(t, err)
	if !o.NoWorker {
		e.ServeWorker()
	}
	return e
}

// Context ends with the test, or after Patience.
func (e *Env) Context() context.Context {
	ctx, cancel := context.WithTimeout(e.t.Context(), Patience)
	e.t.Cleanup(cancel)
	return ctx
}

// Start starts a workflow on the test's task queue, under a random id.
func (e *Env) Start(workflow string, args ...any) client.WorkflowRun {
	e.t.Helper()
	run, err := e.Client.ExecuteWorkflow(e.Context(), client.StartWorkflowOptions{TaskQueue: e.TaskQueue}, workflow, args...)
	require.NoError(e.t, err)
	return run
}

// Run runs a workflow to its end and returns its error. The result may be nil.
func (e *Env) Run(workflow string, request, result any) error {
	e.t.Helper()
	return e.Start(workflow, request).Get(e.Context(), result)
}

// Progress queries a run.
func (e *Env) Progress(run client.WorkflowRun) (progress api.Progress) {
	e.t.Helper()
	answer, err := e.Client.QueryWorkflow(e.Context(), run.GetID(), "", api.QueryProgress)
	require.NoError(e.t, err)
	require.NoError(e.t, answer.Get(&progress))
	return progress
}
