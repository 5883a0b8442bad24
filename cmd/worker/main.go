// Command slipway-worker runs Slipway's workflows. It is the only holder of cloud credentials.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/contrib/envconfig"

	"example.com/slipway/internal/account"
	"example.com/slipway/internal/build"
	"example.com/slipway/internal/service"
)

func main() {
	// A worker mostly waits, so it has more CPU to spare than memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	if err := command().ExecuteContext(service.UntilSignal()); err != nil {
		fmt.Fprintln(os.Stderr, "slipway-worker:", err)
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var (
		file    string
		logs    service.LogFlags
		options service.Options
	)
	configuration := func(cmd *cobra.Command) (account.Config, error) {
		switch {
		case file != "":
			return account.Load(file)
		case cmd.Flags().Changed("config"):
			// An unset shell variable must not turn into whatever credentials the environment holds.
			return account.Config{}, errors.New("--config is empty; name a file, or leave the flag out")
		}
		return account.FromEnvironment()
	}

	root := &cobra.Command{
		Use:   "slipway-worker",
		Short: "Run Slipway's workflows against the configured cloud accounts",
		Long: `Run Slipway's workflows against the configured cloud accounts.

Temporal is found as the temporal CLI finds it: TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE,
TEMPORAL_API_KEY, TEMPORAL_TLS_* or a profile. The worker keeps no state, so run as many as you like.`,
		Example: `  slipway-worker --config worker.yaml --listen :9090 --log-format json
  IONOS_TOKEN=... slipway-worker`,
		Version:       build.Version(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Log, err = logs.Logger(os.Stderr); err != nil {
				return err
			}
			if options.Config, err = configuration(cmd); err != nil {
				return err
			}
			if options.Temporal, err = envconfig.LoadDefaultClientOptions(); err != nil {
				return fmt.Errorf("reading Temporal's settings: %w", err)
			}
			return service.Run(cmd.Context(), options)
		},
	}
	root.PersistentFlags().StringVar(&file, "config", "", "the accounts, as a YAML or JSON `file` (default: the vendors' environment variables)")
	root.Flags().StringVar(&options.Listen, "listen", "", "serve /healthz, /readyz and /metrics on this `address`, such as :9090")
	logs.Add(root.Flags(), slog.LevelInfo)

	root.AddCommand(&cobra.Command{
		Use:     "check",
		Short:   "Try each account read-only and name what is wrong",
		Example: "  slipway-worker check --config worker.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := configuration(cmd)
			if err != nil {
				return err
			}
			return service.Check(cmd.Context(), config, cmd.OutOrStdout())
		},
	})
	return root
}
