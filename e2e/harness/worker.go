package harness

import (
	"context"
	"log/slog"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"example.com/slipway/internal/account"
	"example.com/slipway/internal/service"
)

// StartWorker starts a real slipway-worker on the test's configuration and waits until it takes work.
// To restart one that was killed, or to have two, call it again.
func (e *Env) StartWorker(flags ...string) *Process {
	e.t.Helper()
	p := Launch(e.t, e.Dev.Command(e.t, WorkerProgram, append([]string{"--config", e.ConfigFile}, flags...)...))
	p.WaitLog(e.t, "worker started")
	return p
}

// ServeWorker runs the same worker inside the test process, which is cheaper, until stop is called or the test ends.
func (e *Env) ServeWorker() (stop func()) {
	e.t.Helper()
	config, err := account.Load(e.ConfigFile)
	require.NoError(e.t, err)
	e.workerLog.showOnFailure(e.t, "the worker")

	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- service.Run(ctx, service.Options{
			Config: config, Temporal: client.Options{HostPort: e.Dev.Temporal},
			Log:     slog.New(slog.NewTextHandler(&e.workerLog, nil)),
			Started: func() { close(started) },
		})
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(e.t, <-ended)
	})
	e.t.Cleanup(stop)
	select {
	case <-started:
	case err := <-ended:
		ended <- nil
		e.t.Fatalf("the worker did not start: %v", err)
	case <-e.Context().Done():
		e.t.Fatal("gave up waiting for the worker to start")
	}
	return stop
}

// WorkerLog returns all that the workers inside the test process have logged.
func (e *Env) WorkerLog() string { return e.workerLog.String() }
