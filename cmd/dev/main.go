// Command slipway-dev runs Temporal, its web UI, the simulated clouds and a worker in one process on loopback.
package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"example.com/slipway/internal/build"
	"example.com/slipway/internal/service"
	"example.com/slipway/internal/sim"
)

type options struct {
	data, config, postgres        string
	temporalPort, uiPort, simPort uint16
	sim                           sim.Options
	noWorker, simOnly             bool
	logs                          service.LogFlags
}

func main() {
	var o options
	cmd := &cobra.Command{
		Use:   "slipway-dev",
		Short: "Run Temporal, its web UI, the simulated clouds and a worker on this machine",
		Long: `Run Temporal, its web UI, the simulated clouds and a worker on this machine.

The accounts ovh-sim, ionos-sim and ibm-sim need no credentials of yours. A line that begins with
"ready" says when workflows are taken. There is no authentication, so all ports are on loopback.`,
		Example: `  slipway-dev
  slipway-dev --speed 600 --profile harsh --rate-limits
  slipway-dev --config real-accounts.yaml`,
		Version:       build.Version(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.data, "data", ".dev", "the `folder` for Temporal's and the simulator's state")
	flags.StringVar(&o.config, "config", "", "a worker configuration `file` with further, real accounts")
	flags.Uint16Var(&o.temporalPort, "temporal-port", 7233, "Temporal's `port`; 0 picks a free one")
	flags.Uint16Var(&o.uiPort, "ui-port", 8233, "the web UI's `port`; 0 picks a free one")
	flags.Uint16Var(&o.simPort, "sim-port", 8234, "the simulator's `port`; 0 picks a free one")
	flags.Float64Var(&o.sim.Speed, "speed", 60, "simulated operations run `N` times faster than real ones")
	flags.StringVar(&o.sim.Profile, "profile", "kind", "how the simulator plays what vendors leave unsaid: kind or harsh")
	flags.Float64Var(&o.sim.Jitter, "jitter", 0, "vary each simulated duration by up to this `fraction`, from 0 to 1")
	flags.BoolVar(&o.sim.RateLimits, "rate-limits", false, "enforce the vendors' rate limits, scaled by --speed")
	flags.BoolVar(&o.noWorker, "no-worker", false, "run no worker; start your own on the folder's worker.yaml")
	flags.BoolVar(&o.simOnly, "sim-only", false, "run only the simulator, for workers that use another Temporal")
	flags.StringVar(&o.postgres, "postgres", "", "keep Temporal's state in a PostgreSQL on loopback, at this `URL`: postgres://USER:PASSWORD@HOST:PORT/NAME")
	cmd.MarkFlagsMutuallyExclusive("sim-only", "postgres")
	o.logs.Add(flags, slog.LevelInfo)

	if err := cmd.ExecuteContext(service.UntilSignal()); err != nil {
		fmt.Fprintln(os.Stderr, "slipway-dev:", err)
		os.Exit(1)
	}
}
