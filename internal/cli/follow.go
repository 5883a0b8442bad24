package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"

	"example.com/slipway/api"
	"example.com/slipway/client"
)

const (
	// firstLook lets a quick operation end before any query is spent on it.
	firstLook    = 400 * time.Millisecond
	lookInterval = time.Second
	// queryTimeout bounds a progress query, which only a worker can answer.
	queryTimeout = 5 * time.Second
)

// snapshot is what is known of an operation at one moment.
type snapshot struct {
	client.Info
	// Progress is absent if no worker answered.
	Progress *api.Progress `json:"progress,omitzero"`
	// Notice says why progress is absent.
	Notice string `json:"notice,omitzero"`
}

// look reads an operation's heartbeats from Temporal and its progress from a worker.
func (a *app) look(ctx context.Context, op *operation) (snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	info, err := op.Info(ctx)
	if err != nil {
		return snapshot{}, err
	}
	seen := snapshot{Info: info}
	if warning := a.workerWarning(ctx, info.TaskQueue); warning != "" {
		if info.Running() {
			seen.Notice = warning
		}
		return seen, nil
	}
	seen.ask(ctx, op)
	return seen, nil
}

// ask fills in the progress, or the notice of why there is none.
func (s *snapshot) ask(ctx context.Context, op *operation) {
	progress, err := op.Progress(ctx)
	// A workflow that only reads has no progress to give, and says so at once.
	if _, refused := errors.AsType[*serviceerror.QueryFailed](err); err == nil {
		s.Progress = &progress
	} else if s.Running() && !refused {
		s.Notice = "No worker has answered the progress query; the operation waits if none is running."
	}
}

// workerWarning says so if Temporal knows of no worker on a task queue.
func (a *app) workerWarning(ctx context.Context, taskQueue string) string {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if polled, err := a.client.HasWorker(ctx, taskQueue); err != nil || polled {
		return ""
	}
	return fmt.Sprintf("No worker polls the task queue %q, so the operation waits. Start slipway-worker, or check --task-queue and --namespace.", taskQueue)
}

// follow shows an operation's progress until it ends or ctx does. The result comes by long poll, not from the looks.
func (a *app) follow(ctx context.Context, op *operation) (json.RawMessage, error) {
	live := newDisplay(a.err, a.Rows)
	watching, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		a.watch(watching, op, live)
	}()
	result, err := op.Wait(ctx)
	stop()
	<-stopped
	live.erase()
	failure, typed := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		a.err.line("")
		a.err.line("Detached. The operation carries on.")
		a.err.line("  Follow it:  %s", a.commandFor("attach", op.ID()))
		a.err.line("  Stop it:    %s", a.commandFor("cancel", op.ID()))
	case !typed || failure.Type != api.InvalidRequest:
		// Say how far it got, if a worker can tell.
		if seen, _ := a.look(ctx, op); seen.Progress != nil {
			live.conclude(seen, time.Now())
		}
	}
	return nil, err
}

func (a *app) watch(ctx context.Context, op *operation, live *display) {
	for delay := firstLook; ; delay = lookInterval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		seen, err := a.look(ctx, op)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			seen.Notice = "Temporal does not answer; still trying."
		}
		live.update(seen, time.Now())
	}
}
