package world

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Request is a call to a cloud. Its URL has lost the tenant's prefix; RequestURI has not.
type Request struct {
	*http.Request
	World   *World
	Route   Route
	Payload []byte // the body
	Base    string // scheme, host and tenant prefix, for links
	ID      string // the value of the cloud's request id header
	// Remaining is what is left of the request's rate limit.
	Remaining int
}

// Decode reads the body strictly.
func (r *Request) Decode(into any) error { return Decode(r.Payload, into) }

// Reply is a cloud's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// NoEffect marks a 2xx answer to a Write route that changed nothing.
	NoEffect bool
}

// JSON answers with v, encoded at once.
func JSON(status int, v any) Reply {
	body, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encoding a %T: %v", v, err))
	}
	return Raw(status, "application/json", body)
}

// Raw answers with a body of any type.
func Raw(status int, contentType string, body []byte) Reply {
	return Reply{Status: status, Body: body}.With("Content-Type", contentType)
}

// Empty answers with no body.
func Empty(status int) Reply { return Reply{Status: status} }

// With adds a header.
func (r Reply) With(name, value string) Reply {
	if r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Set(name, value)
	return r
}

// Send writes the reply.
func (r Reply) Send(w http.ResponseWriter) {
	for name, values := range r.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body) // a client that has gone is no concern of ours
}
