package cli

import (
	"context"
	"errors"

	"example.com/slipway/api"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitChanges     = 2
	exitInterrupted = 130
)

const exitCodeHelp = `Exit codes:
  0    success; for plan, nothing to change
  1    any error, or an operation that failed or was cancelled
  2    plan found changes, audit has findings, or a rollout's change can't apply to some clusters
  130  interrupted; an operation that had started carries on`

// errChanges is how plan says that it found changes.
var errChanges = errors.New("the plan has changes")

// errReported is a failure that the printed result has already explained.
var errReported = errors.New("the result shows a failure")

func invalid(format string, args ...any) error {
	return api.Errorf(api.InvalidRequest, format, args...)
}

// exit reports a command's outcome and maps it to its exit code.
func (a *app) exit(ctx context.Context, err error) int {
	if a.out.err != nil && (err == nil || errors.Is(err, errChanges)) {
		err = a.out.err
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errChanges):
		return exitChanges
	case errors.Is(err, errReported):
		return exitFailed
	case ctx.Err() != nil:
		return exitInterrupted
	}
	failure, typed := errors.AsType[*api.Error](err)
	if !typed {
		failure = &api.Error{Message: err.Error()}
	}
	renderError(a.err, failure)
	if a.wantsJSON() {
		a.out.json(struct {
			Error *api.Error `json:"error"`
		}{failure})
	}
	return exitFailed
}
