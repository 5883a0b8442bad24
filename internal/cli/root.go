// Package cli is the slipway command: its verbs, its live progress and its rendering of results.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	temporal "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/internal/build"
)

// app holds one command's global flags, streams and connection.
type app struct {
	Streams
	out, err *printer

	address, namespace, profile, taskQueue, uiURL, output string

	temporal temporal.Client
	client   *client.Client
	// link is the start of the address of each operation in the UI.
	link string
}

// The headings of the help.
const (
	groupChange  = "change"
	groupRead    = "read"
	groupFleet   = "fleet"
	groupSteer   = "steer"
	groupOffline = "offline"
)

// Run executes one command line and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	a := &app{Streams: streams, out: &printer{w: streams.Out}, err: &printer{w: streams.Err}}
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if a.temporal != nil {
		a.temporal.Close()
	}
	return a.exit(ctx, err)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Run the life of Kubernetes clusters on OVHcloud, IONOS and IBM Cloud",
		Long: "Slipway provisions, changes, upgrades and deletes managed Kubernetes clusters as Temporal workflows.\n" +
			"Results go to stdout and progress to stderr. Ctrl-C detaches; the operation carries on.\n\n" + exitCodeHelp,
		Example: `  slipway plan -f cluster.yaml
  slipway apply -f cluster.yaml
  slipway upgrade prod --account ovh-sim --version 1.35
  slipway list`,
		Version:       build.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if a.output != "text" && a.output != "json" {
				return invalid("--output must be text or json, not %q", a.output)
			}
			return nil
		},
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return invalid("%v; see %s --help", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.address, "address", "", "Temporal's `HOST:PORT` (default TEMPORAL_ADDRESS, the profile's, or localhost:7233)")
	flags.StringVar(&a.namespace, "namespace", "", "Temporal namespace (default TEMPORAL_NAMESPACE, the profile's, or default)")
	flags.StringVar(&a.profile, "profile", "", "profile of the temporal CLI's configuration (default TEMPORAL_PROFILE)")
	flags.StringVar(&a.taskQueue, "task-queue", api.DefaultTaskQueue, "task queue that the workers poll")
	flags.StringVar(&a.uiURL, "ui-url", "", "`URL` of the Temporal UI, for links (default SLIPWAY_UI_URL, or "+defaultUI+")")
	flags.StringVarP(&a.output, "output", "o", "text", "`FORMAT` of results: text or json")
	complete(root, "output", "text", "json")

	root.AddGroup(
		&cobra.Group{ID: groupChange, Title: "Change a cluster:"},
		&cobra.Group{ID: groupRead, Title: "Read clusters:"},
		&cobra.Group{ID: groupFleet, Title: "Work on many clusters:"},
		&cobra.Group{ID: groupSteer, Title: "Follow and steer operations:"},
		&cobra.Group{ID: groupOffline, Title: "Work offline:"},
	)
	for _, v := range verbs() {
		root.AddCommand(a.verbCommand(v))
	}
	root.AddCommand(a.statusCommand(), a.listCommand(), a.attachCommand(), a.importCommand(), a.validateCommand(), a.schemaCommand())
	root.AddCommand(a.steerCommands()...)
	return root
}

// complete offers the shell a flag's values.
func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// connect finds Temporal as the temporal CLI does. Only the first call does anything.
func (a *app) connect(ctx context.Context) error {
	if a.client != nil {
		return nil
	}
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{ConfigFileProfile: a.profile})
	if err != nil {
		return fmt.Errorf("read Temporal's client configuration: %w", err)
	}
	options.HostPort = cmp.Or(a.address, options.HostPort, temporal.DefaultHostPort)
	options.Namespace = cmp.Or(a.namespace, options.Namespace, temporal.DefaultNamespace)
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	if a.temporal, err = temporal.DialContext(ctx, options); err != nil {
		return fmt.Errorf("can't reach Temporal at %s: %w\nStart slipway-dev, or point --address or TEMPORAL_ADDRESS at your server",
			options.HostPort, err)
	}
	a.client = client.New(a.temporal, client.Options{TaskQueue: a.taskQueue, DataConverter: options.DataConverter})
	a.link = strings.TrimRight(cmp.Or(a.uiURL, os.Getenv("SLIPWAY_UI_URL"), defaultUI), "/") +
		"/namespaces/" + url.PathEscape(options.Namespace) + "/workflows/"
	return nil
}

const defaultUI = "http://localhost:8233"

// linkTo is an operation's page in the Temporal UI.
func (a *app) linkTo(id string) string { return a.link + url.PathEscape(id) }

// commandFor spells a command about an operation, with the flags that led to this Temporal.
func (a *app) commandFor(verb, id string) string {
	words := []string{"slipway", verb, shellWord(id)}
	for _, flag := range [][2]string{{"--address", a.address}, {"--namespace", a.namespace}, {"--profile", a.profile}} {
		if flag[1] != "" {
			words = append(words, flag[0], shellWord(flag[1]))
		}
	}
	return strings.Join(words, " ")
}

func (a *app) wantsJSON() bool { return a.output == "json" }
