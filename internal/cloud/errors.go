package cloud

import (
	"errors"
	"fmt"
	"net/http"
)

// Class says what to do about a failed request.
type Class string

// The classes of error. After a Transient one a write may or may not have happened; after the others it has not.
const (
	// Transient is a 5xx, a timeout, a broken connection or a reply that makes no sense.
	Transient Class = "transient"
	// Later is a refusal that passes: the resource is busy, the rate limit was hit, or the request was never sent.
	Later Class = "later"
	// Missing is a 404. It can be a passing one.
	Missing Class = "missing"
	// Denied means rejected or unreadable credentials, or missing rights.
	Denied Class = "denied"
	// Taken means that the name is in use.
	Taken Class = "taken"
	// Refused is any other refusal.
	Refused Class = "refused"
)

// Error is a failed request.
type Error struct {
	Class Class
	// Op says what was tried, such as "GET /k8s/{id}".
	Op     string
	Status int
	// Message is the vendor's code and explanation.
	Message   string
	RequestID string
}

func (e *Error) Error() string {
	text := e.Op
	if e.Status != 0 {
		text += fmt.Sprintf(": HTTP %d", e.Status)
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	if e.RequestID != "" {
		text += " (request id " + e.RequestID + ")"
	}
	return text
}

// ClassOf returns an error's class: empty for nil, and Transient for an error that has none.
func ClassOf(err error) Class {
	if err == nil {
		return ""
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return Transient
}

// ClassOfStatus is the class of an HTTP status where the vendor's body says nothing more.
func ClassOfStatus(status int) Class {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Denied
	case status == http.StatusNotFound:
		return Missing
	case status == http.StatusTooManyRequests, status == http.StatusConflict:
		return Later
	case status >= 400 && status < 500 && status != http.StatusRequestTimeout:
		return Refused
	}
	return Transient
}

// Failure classes an error that came with no reply. An [*Error] inside it, such as the transport's, is kept.
func Failure(op string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Class: Transient, Op: op, Message: err.Error()}
}
