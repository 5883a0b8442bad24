package harness

import (
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Dev is a slipway-dev on free ports, which can be stopped or killed and then started again.
type Dev struct {
	// Process is the latest run.
	*Process
	Data string
	// Temporal is a host and port. UI and Sim are URLs.
	Temporal, UI, Sim string

	flags []string
}

// StartDev starts a slipway-dev for this test alone. It runs no worker unless given --no-worker=false.
func StartDev(t testing.TB, flags ...string) *Dev {
	t.Helper()
	d := newDev(t.TempDir(), append([]string{"--no-worker"}, flags...)...)
	t.Cleanup(func() {
		if d.Process != nil {
			d.Kill()
		}
	})
	d.Start(t)
	return d
}

func newDev(data string, flags ...string) *Dev {
	return &Dev{Data: data, Temporal: ":0", UI: ":0", Sim: ":0", flags: flags}
}

// Start runs the program on the data and the ports that it last had, and waits until it is ready.
// The flags, which count for this run alone, can override those.
func (d *Dev) Start(t testing.TB, flags ...string) {
	t.Helper()
	port := func(address string) string { return address[strings.LastIndex(address, ":")+1:] }
	place := []string{"--data", d.Data, "--temporal-port", port(d.Temporal), "--ui-port", port(d.UI), "--sim-port", port(d.Sim)}
	d.Process = launch(t, Command(t, DevProgram, slices.Concat(place, d.flags, flags)...))
	ready := d.WaitLog(t, `(?m)^ready temporal=(\S+) ui=(\S+) sim=(\S+)\n`)
	d.Temporal, d.UI, d.Sim = ready[1], ready[2], ready[3]
}

// Client returns a Temporal client that lasts as long as the test.
func (d *Dev) Client(t testing.TB) client.Client {
	t.Helper()
	temporal, err := client.NewLazyClient(client.Options{
		HostPort: d.Temporal, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	return temporal
}

// Command is the package's [Command], pointed at this Temporal.
func (d *Dev) Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := Command(t, name, args...)
	cmd.Env = append(cmd.Env, "TEMPORAL_ADDRESS="+d.Temporal)
	return cmd
}
