package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"example.com/slipway/api"
	"example.com/slipway/client"
)

type send func(h *client.Handle, ctx context.Context, args []string) error

func plain(method func(*client.Handle, context.Context) error) send {
	return func(h *client.Handle, ctx context.Context, _ []string) error { return method(h, ctx) }
}

func (a *app) steerCommands() []*cobra.Command {
	skip := func(h *client.Handle, ctx context.Context, worker []string) error {
		return h.Skip(ctx, strings.TrimSpace(strings.Join(worker, "")))
	}
	approve := func(h *client.Handle, ctx context.Context, _ []string) error {
		// The workflow ignores an approval that no gate waits for. If no worker says, it is sent all the same.
		asking, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		if p, err := h.Progress(asking); err == nil && p.State != api.StateDone && (p.Fleet == nil || p.Fleet.Gate == 0) {
			return invalid("no gate is waiting, and an early approval would not count; see %s", a.commandFor("status", h.ID()))
		}
		return h.Approve(ctx)
	}
	return []*cobra.Command{
		a.steer("pause ID", "Stop further writes; workers that are already down finish", plain((*client.Handle).Pause)),
		a.steer("resume ID", "End a pause, or retry a held step", plain((*client.Handle).Resume)),
		a.steer("skip ID [NAME]", "Give up on a held worker, on a rollout's cluster or account, or on all that are held", skip),
		a.steer("approve ID", "Open the gate at which a rollout waits", approve),
		a.steer("cancel ID", "Stop an operation at its next safe point", plain((*client.Handle).Cancel)),
	}
}

func (a *app) steer(use, short string, deliver send) *cobra.Command {
	name, _, _ := strings.Cut(use, " ")
	return a.operationCommand(use, short, "  slipway "+name+" upgrade-prod-k3v7q2xa",
		func(ctx context.Context, op *operation, args []string) error {
			if err := deliver(&op.Handle, ctx, args); err != nil {
				return err
			}
			if a.wantsJSON() {
				a.out.json(struct {
					ID   string `json:"id"`
					Sent string `json:"sent"`
				}{op.ID(), name})
				return nil
			}
			a.out.line("Sent %s to %s. To see the effect: %s", name, op.ID(), a.commandFor("attach", op.ID()))
			return nil
		})
}
