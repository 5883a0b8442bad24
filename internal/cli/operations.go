package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"example.com/slipway/api"
	"example.com/slipway/client"
)

// operationCommand makes a command whose first argument is a workflow id. Each word of use is an argument.
func (a *app) operationCommand(use, short, example string, run func(context.Context, *operation, []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: example, GroupID: groupSteer,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) error {
			blank := slices.ContainsFunc(args, func(arg string) bool { return strings.TrimSpace(arg) == "" })
			if len(args) == 0 || len(args) >= len(strings.Fields(use)) || blank {
				return invalid("write slipway %s, with no argument empty; slipway list shows the ids", use)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.connect(cmd.Context()); err != nil {
				return err
			}
			return run(cmd.Context(), client.Attach[json.RawMessage](a.client, args[0]), args[1:])
		},
	}
}

func (a *app) statusCommand() *cobra.Command {
	return a.operationCommand("status ID", "Show an operation's steps, what it waits for and why it is held",
		"  slipway status upgrade-prod-k3v7q2xa",
		func(ctx context.Context, op *operation, _ []string) error {
			seen, err := a.look(ctx, op)
			switch {
			case err != nil:
				return err
			case a.wantsJSON():
				a.out.json(seen)
			default:
				renderStatus(a.out, seen, a.linkTo(op.ID()), time.Now())
			}
			return nil
		})
}

func (a *app) attachCommand() *cobra.Command {
	return a.operationCommand("attach ID", "Follow an operation and print its result",
		"  slipway attach upgrade-prod-k3v7q2xa",
		func(ctx context.Context, op *operation, _ []string) error {
			info, err := op.Info(ctx)
			if err != nil {
				return err
			}
			a.announce(op.ID())
			raw, err := a.follow(ctx, op)
			if err != nil {
				return err
			}
			return a.show(info.Workflow, raw)
		})
}

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the running operations, held ones first", GroupID: groupSteer,
		Example: "  slipway list\n  slipway list -o json", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			operations, err := a.running(cmd.Context())
			switch {
			case err != nil:
				return err
			case a.wantsJSON():
				a.out.json(operations)
			case len(operations) == 0:
				a.err.line("No operation is running.")
			default:
				renderOperations(a.out, operations, time.Now())
			}
			return nil
		},
	}
}

// running asks all running operations for their progress, and orders them by their need of attention.
func (a *app) running(ctx context.Context) ([]snapshot, error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	infos, err := a.client.Running(ctx)
	if err != nil {
		return nil, err
	}
	all, cancel := context.WithTimeout(ctx, 4*queryTimeout)
	defer cancel()
	operations := make([]snapshot, len(infos))
	var group errgroup.Group
	group.SetLimit(32)
	for i, info := range infos {
		group.Go(func() error {
			one, cancel := context.WithTimeout(all, queryTimeout)
			defer cancel()
			operations[i] = snapshot{Info: info}
			operations[i].ask(one, client.Attach[json.RawMessage](a.client, info.ID))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// Temporal's list lags behind the runs' ends.
	operations = slices.DeleteFunc(operations, func(s snapshot) bool { return s.progress().State == api.StateDone })
	urgency := map[api.State]int{api.StateHeld: 3, api.StatePaused: 2, "": 1}
	slices.SortFunc(operations, func(x, y snapshot) int {
		return cmp.Or(urgency[y.progress().State]-urgency[x.progress().State], x.StartedAt.Compare(y.StartedAt))
	})
	return operations, nil
}
