// Package contract checks HTTP exchanges against a vendor's OpenAPI document.
//
// It is stricter than the document's letter: a property or query parameter that is not declared is a finding, since
// a cloud would most likely ignore a misspelt one.
package contract

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

// Checker gathers findings. It is safe for concurrent use.
type Checker struct {
	router routers.Router

	mu       sync.Mutex
	findings map[string]bool
	calls    map[string]int
}

// Load reads a document whose API is served under the path base.
func Load(file, base string) (*Checker, error) {
	doc, err := openapi3.NewLoader().LoadFromFile(file)
	if err != nil {
		return nil, err
	}
	doc.Servers = openapi3.Servers{{URL: base}}
	for _, schema := range doc.Components.Schemas {
		if s := schema.Value; len(s.Properties) > 0 && s.AdditionalProperties.Schema == nil {
			s.AdditionalProperties.Has = new(false)
		}
	}
	c := &Checker{findings: map[string]bool{}, calls: map[string]int{}}
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			// The simulator checks credentials.
			operation.Security = nil
			c.calls[method+" "+path] = 0
		}
	}
	c.router, err = gorillamux.NewRouter(doc)
	return c, err
}

// Watch records and checks each exchange with next, and changes none.
func (c *Checker) Watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		body, err := io.ReadAll(in.Body)
		if err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		reply, sent := httptest.NewRecorder(), in.Clone(in.Context())
		in.Body, sent.Body = io.NopCloser(bytes.NewReader(body)), io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(reply, sent)
		c.check(in, reply)
		maps.Copy(out.Header(), reply.Header())
		out.WriteHeader(reply.Code)
		_, _ = out.Write(reply.Body.Bytes())
	})
}

func (c *Checker) check(in *http.Request, reply *httptest.ResponseRecorder) {
	c.mu.Lock()
	defer c.mu.Unlock()
	route, parameters, err := c.router.FindRoute(in)
	if err != nil {
		c.findings[in.Method+" "+in.URL.Path+": no such operation"] = true
		return
	}
	operation := route.Method + " " + route.Path
	c.calls[operation]++
	options := &openapi3filter.Options{MultiError: true, IncludeResponseStatus: true, SkipSettingDefaults: true}
	request := &openapi3filter.RequestValidationInput{Request: in, PathParams: parameters, Route: route, Options: options}
	c.note(operation+" request", openapi3filter.ValidateRequest(in.Context(), request))
	for name := range in.URL.Query() {
		if route.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			c.note(operation+" request", fmt.Errorf("no such parameter: %s", name))
		}
	}
	response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: reply.Code, Header: reply.Header(), Options: options}
	c.note(fmt.Sprintf("%s reply %d", operation, reply.Code), openapi3filter.ValidateResponse(in.Context(), response.SetBodyBytes(reply.Body.Bytes())))
}

var listIndex = regexp.MustCompile(`/\d+`)

// note records each of the faults that an error holds, on a line of its own.
func (c *Checker) note(where string, err error) {
	switch e := err.(type) { //nolint:errorlint // It walks the tree itself: errors.As would find only the first fault.
	case nil:
	case openapi3.MultiError:
		for _, one := range e {
			c.note(where, one)
		}
	case *openapi3.SchemaError:
		where += " " + listIndex.ReplaceAllString("/"+strings.Join(e.JSONPointer(), "/"), "/*")
		switch {
		case e.Origin != nil && e.SchemaField == "allOf":
			c.note(where, e.Origin)
		case e.SchemaField == "enum":
			c.findings[fmt.Sprintf("%s: %v is not a listed value", where, e.Value)] = true
		default:
			c.findings[where+": "+e.Reason] = true
		}
	case interface{ Unwrap() error }:
		if e.Unwrap() != nil {
			c.note(where, e.Unwrap())
			return
		}
		c.findings[where+": "+err.Error()] = true
	default:
		c.findings[where+": "+err.Error()] = true
	}
}

// Findings lists each distinct departure from the document, as "METHOD /path request /field: what is wrong" or
// "METHOD /path reply 200 /field: what is wrong".
func (c *Checker) Findings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.findings))
}

// TakeCalls returns how often each of the document's operations was called, and starts counting afresh.
func (c *Checker) TakeCalls() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	calls := maps.Clone(c.calls)
	for operation := range c.calls {
		c.calls[operation] = 0
	}
	return calls
}
