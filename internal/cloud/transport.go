package cloud

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// maxReply bounds a reply. The longest real one is a list of a few thousand clusters.
const maxReply = 64 << 20

// Fence decides, at the last moment, whether a write may still go out.
type Fence func(context.Context) error

type fenceKey struct{}

// WithFence marks the context's requests as writes. They go ahead of reads in the account's budget, and each
// must pass the fence. Once it has, the request ends within the account's request timeout.
func WithFence(ctx context.Context, fence Fence) context.Context {
	return context.WithValue(ctx, fenceKey{}, fence)
}

// Exchange is one request, as reported to a monitor.
type Exchange struct {
	Method string
	// Status is zero when no reply came.
	Status int
	// Queued is the time spent waiting for the budget, and Took the time after that.
	Queued, Took time.Duration
}

// NewHTTPClient returns the client of one account. It keeps within the budget, obeys Retry-After, bounds each
// request by the timeout and follows no redirect. It never repeats a request. The monitor may be nil.
func NewHTTPClient(requestsPerMinute int, timeout time.Duration, monitor func(Exchange)) *http.Client {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = 64
	return &http.Client{
		Transport:     &transport{base: base, budget: newBudget(requestsPerMinute), timeout: timeout, monitor: monitor},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Signer completes a request once the budget has let it through, so that a signed timestamp is fresh.
type Signer func(*http.Request) error

type signerKey struct{}

// WithSigner has the context's requests signed just before they go out.
func WithSigner(ctx context.Context, sign Signer) context.Context {
	return context.WithValue(ctx, signerKey{}, sign)
}

type transport struct {
	base    http.RoundTripper
	budget  *budget
	timeout time.Duration
	monitor func(Exchange)
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	fence, urgent := req.Context().Value(fenceKey{}).(Fence)
	queued := time.Now()
	if err := t.budget.wait(req.Context(), urgent); err != nil {
		return nil, notSent(req, err)
	}

	// The clock starts before the fence is asked: a process that is frozen after passing it must not send late.
	start := time.Now()
	ctx, cancel := context.WithTimeout(req.Context(), t.timeout)
	defer cancel()
	req = req.Clone(ctx)
	req.Close = false // the IONOS library would otherwise pay a TLS handshake for each poll
	if sign, ok := ctx.Value(signerKey{}).(Signer); ok {
		if err := sign(req); err != nil {
			return nil, notSent(req, err)
		}
	}
	if urgent && req.Method != http.MethodGet {
		if err := fence(ctx); err != nil {
			return nil, notSent(req, err)
		}
		if time.Since(start) >= t.timeout {
			return nil, notSent(req, context.DeadlineExceeded)
		}
	}

	resp, err := t.exchange(req)
	report := Exchange{Method: req.Method, Queued: start.Sub(queued), Took: time.Since(start)}
	if err == nil {
		report.Status = resp.StatusCode
		if resp.StatusCode == http.StatusTooManyRequests {
			t.budget.backOff(resp.Header.Get("Retry-After"))
		}
	}
	if t.monitor != nil {
		t.monitor(report)
	}
	return resp, err
}

// exchange reads the whole reply, so that the timeout covers its body.
func (t *transport) exchange(req *http.Request) (*http.Response, error) {
	resp, err := t.base.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReply))
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func notSent(req *http.Request, cause error) error {
	return &Error{Class: Later, Op: req.Method + " " + req.URL.Path, Message: "not sent: " + cause.Error()}
}
