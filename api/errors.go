package api

import (
	"fmt"
	"strings"
)

// ErrorType is the stable type of a workflow's application error.
type ErrorType string

// The error types.
const (
	InvalidRequest ErrorType = "InvalidRequest"
	NotFound       ErrorType = "NotFound"
	AlreadyExists  ErrorType = "AlreadyExists"
	Ambiguous      ErrorType = "Ambiguous"
	Unsupported    ErrorType = "Unsupported"
	ClusterBusy    ErrorType = "ClusterBusy"
	Protected      ErrorType = "Protected"
	Unauthorized   ErrorType = "Unauthorized"
	CloudFailure   ErrorType = "CloudFailure"
	Timeout        ErrorType = "Timeout"
)

// NotAfterPrefix begins the message of the Timeout error with which a run stops when its notAfter has passed.
const NotAfterPrefix = "notAfter:"

// Error is a failure of a stable type. It is also the first detail of a workflow's application error.
type Error struct {
	Type    ErrorType `json:"type"`
	Message string    `json:"message"`
	// RequestID is the vendor's id of the request that failed.
	RequestID string `json:"requestId,omitzero"`
	Faults    Faults `json:"faults,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an error of the given type.
func Errorf(kind ErrorType, format string, args ...any) *Error {
	return &Error{Type: kind, Message: fmt.Sprintf(format, args...)}
}

// Fault is one thing wrong with a request.
type Fault struct {
	// Field is a path such as pools[web].size.
	Field   string `json:"field,omitzero"`
	Message string `json:"message"`
	// Position is "file:line" when the request came from a file.
	Position string `json:"position,omitzero"`
	// Unsupported marks a well-formed wish that the cloud can't grant.
	Unsupported bool `json:"unsupported,omitzero"`
}

func (f Fault) String() string {
	text := f.Message
	for _, prefix := range []string{f.Field, f.Position} {
		if prefix != "" {
			text = prefix + ": " + text
		}
	}
	return text
}

// Faults collects all that is wrong with a request, so that it is reported together.
type Faults []Fault

// Add records an invalid field.
func (f *Faults) Add(field, format string, args ...any) {
	*f = append(*f, Fault{Field: field, Message: fmt.Sprintf(format, args...)})
}

// AddUnsupported records a field that the cloud has no feature for. The message names the nearest thing that works.
func (f *Faults) AddUnsupported(field, format string, args ...any) {
	*f = append(*f, Fault{Field: field, Message: fmt.Sprintf(format, args...), Unsupported: true})
}

// Err is nil without faults, an Unsupported [*Error] if all are unsupported, and otherwise an InvalidRequest one.
func (f Faults) Err() error {
	if len(f) == 0 {
		return nil
	}
	kind := Unsupported
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fault.String()
		if !fault.Unsupported {
			kind = InvalidRequest
		}
	}
	return &Error{Type: kind, Message: strings.Join(lines, "\n"), Faults: f}
}
