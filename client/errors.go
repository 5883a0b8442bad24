package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/serviceerror"
	sdk "go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"example.com/slipway/api"
)

// The endings that are not failures of a stable type. Test for them with [errors.Is].
var (
	ErrCanceled   = errors.New("the operation was cancelled")
	ErrTerminated = errors.New("the operation was terminated or reset; the cloud may still be working on its last step")
	// ErrEnded answers an attempt to steer an operation that is over.
	ErrEnded = errors.New("the operation has already ended")
)

// failure turns the SDK's errors into Slipway's.
func (h *Handle) failure(err error) error {
	if _, ok := errors.AsType[*serviceerror.NotFound](err); ok {
		return api.Errorf(api.NotFound, "no operation has the id %q in this namespace", h.id)
	}
	ended, ok := errors.AsType[*sdk.WorkflowExecutionError](err)
	if !ok {
		return err
	}
	cause := ended.Unwrap()
	if failed, ok := errors.AsType[*sdk.ApplicationError](cause); ok {
		if typed, ok := detailOf(failed); ok {
			return typed
		}
		return &api.Error{Type: api.ErrorType(failed.Type()), Message: failed.Message()}
	}
	if canceled, ok := errors.AsType[*sdk.CanceledError](cause); ok {
		var state string
		if canceled.HasDetails() && canceled.Details(&state) == nil && state != "" {
			return fmt.Errorf("%w. %s", ErrCanceled, strings.TrimPrefix(state, "cancelled. "))
		}
		return ErrCanceled
	}
	switch {
	case sdk.IsTerminatedError(cause):
		return ErrTerminated
	case sdk.IsTimeoutError(cause):
		return api.Errorf(api.Timeout, "Temporal ended %q at a timeout; the cloud may still be working on its last step", h.id)
	}
	return err
}

// unreachable reports whether a call failed for want of a server, rather than with the operation's own outcome.
func unreachable(err error) bool {
	if _, ended := errors.AsType[*sdk.WorkflowExecutionError](err); ended {
		return false
	}
	code := serviceerror.ToStatus(err).Code()
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.ResourceExhausted ||
		errors.Is(err, context.DeadlineExceeded)
}
