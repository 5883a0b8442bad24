// Package temporaltest runs a real Temporal server for tests that bring their own workflows.
package temporaltest

import (
	"io"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"example.com/slipway/api"
	"example.com/slipway/internal/testenv"
)

// Start runs a server on a free loopback port, and a worker on the default task queue, until the test ends.
func Start(t *testing.T, register func(worker.Registry)) *testsuite.DevServer {
	t.Helper()
	server, err := testsuite.StartDevServer(t.Context(), testsuite.DevServerOptions{
		ExistingPath:  testenv.Need(t, testenv.TemporalCLI),
		ClientOptions: &client.Options{Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))},
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	w := worker.New(server.Client(), api.DefaultTaskQueue, worker.Options{})
	register(w)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return server
}
