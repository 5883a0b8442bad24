package chaos

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/devserver/simconfig"
	"example.com/slipway/internal/service"
	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

const (
	speed = 900
	// At that speed the harsh profile's lag of 20 cloud seconds would be over before any poll. So it is stretched
	// to half of grace, where several polls fall inside it.
	lag   = time.Second
	grace = 2 * time.Second
	poll  = 150 * time.Millisecond
	// timeout is the accounts' requestTimeout. Where workers are killed it is longer, so that stalled requests can gather.
	timeout      = 2 * time.Second
	crashTimeout = 8 * time.Second
)

// rig is a Temporal server, and a simulator inside the test process.
type rig struct {
	dev      *harness.Dev
	temporal client.Client
	tap      *tap
	sim      *simtest.Client
}

func newRig(t *testing.T, dev *harness.Dev) *rig {
	simulator, err := sim.New(sim.Options{})
	require.NoError(t, err)
	r := &rig{dev: dev, temporal: dev.Client(t), tap: &tap{sim: simulator}}
	server := httptest.NewServer(r.tap)
	t.Cleanup(func() {
		assert.NoError(t, simulator.Close())
		server.Close()
	})
	r.sim = simtest.New(t, server.URL)
	return r
}

// crew is a task queue whose workers have an account for each of some trials.
type crew struct {
	*rig
	queue, file string
	config      account.Config
	// log is all that its workers have logged, searched for secrets as it is written.
	log *leakWriter
}

func (r *rig) newCrew(t *testing.T, requestTimeout time.Duration, trials ...*trial) *crew {
	c := &crew{rig: r, queue: unique("queue"), log: &leakWriter{}}
	var err error
	c.file, err = simconfig.Write(t.TempDir(), simconfig.Options{URL: r.sim.URL, Speed: speed, Edit: func(config *account.Config) error {
		accounts := map[string]account.Entry{}
		for _, tr := range trials {
			tr.crew, tr.tenant = c, unique("trial")
			entry := config.Accounts[tr.spec.Account]
			entry.Endpoint = strings.Replace(entry.Endpoint, r.sim.URL, r.sim.URL+"/t/"+tr.tenant, 1)
			entry.PollInterval, entry.Grace, entry.RequestTimeout = new(api.Duration(poll)), new(api.Duration(grace)), new(api.Duration(requestTimeout))
			entry.Credentials = cmp.Or(tr.credentials, entry.Credentials)
			accounts[tr.tenant] = entry
		}
		config.TaskQueue, config.Accounts = c.queue, accounts
		return nil
	}})
	require.NoError(t, err)
	c.config, err = account.Load(c.file)
	require.NoError(t, err)
	t.Cleanup(func() { assert.Empty(t, c.log.leaks(), "promise 6: secrets in a worker's log") })
	return c
}

func unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:12]) }

// serve runs a worker inside the test process until the test ends.
func (c *crew) serve(t *testing.T, interceptors ...interceptor.ClientInterceptor) {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- service.Run(ctx, service.Options{
			Config: c.config, Log: slog.New(slog.NewTextHandler(c.log, nil)),
			Temporal: client.Options{
				HostPort: c.dev.Temporal, Interceptors: interceptors,
				ConnectionOptions: client.ConnectionOptions{GrpcCompression: &client.GrpcCompressionNone{}},
			},
		})
	}()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
	})
}

// launch starts a real slipway-worker.
func (c *crew) launch(t *testing.T) *harness.Process {
	p := harness.Launch(t, c.dev.Command(t, harness.WorkerProgram, "--config", c.file))
	t.Cleanup(func() { _, _ = c.log.Write([]byte(p.Log())) })
	p.WaitLog(t, "worker started")
	return p
}
