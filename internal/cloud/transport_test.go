package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serve returns a server's URL and the number of requests that have reached it.
func serve(t *testing.T, handler http.HandlerFunc) (string, *atomic.Int32) {
	var received atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, &received
}

func call(ctx context.Context, client *http.Client, method, url string) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return 0, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, err
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, errors.Join(err, resp.Body.Close())
}

func TestWriteIsSentOnceWhateverComesBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		status int
	}{
		"an error":         {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, http.StatusBadGateway},
		"a redirect":       {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/b", http.StatusTemporaryRedirect) }, http.StatusTemporaryRedirect},
		"a cut connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 0},
		"half a body":      {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "10") }, 0},
	} {
		for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			t.Run(method+" and "+name, func(t *testing.T) {
				t.Parallel()
				url, received := serve(t, func(w http.ResponseWriter, r *http.Request) {
					if r.Method != http.MethodGet {
						c.answer(w, r)
					}
				})
				var reported []int
				client := NewHTTPClient(6000, time.Minute, func(e Exchange) { reported = append(reported, e.Status) })
				// Go repeats a request only on a connection that has been used before.
				_, err := call(t.Context(), client, http.MethodGet, url)
				require.NoError(t, err)

				status, err := call(t.Context(), client, method, url)
				assert.Equal(t, c.status, status)
				assert.Equal(t, c.status == 0, ClassOf(err) == Transient, err)
				assert.EqualValues(t, 2, received.Load())
				assert.Equal(t, []int{http.StatusOK, c.status}, reported)
			})
		}
	}
}

func TestTimeoutCoversTheBody(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	_, err := call(t.Context(), NewHTTPClient(6000, 50*time.Millisecond, nil), http.MethodGet, url)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestWriteThatIsStoppedIsKnownToBeUnsent(t *testing.T) {
	t.Parallel()
	refusal := errors.New("no")
	for name, stop := range map[string]func(context.Context) context.Context{
		"by its fence": func(ctx context.Context) context.Context {
			return WithFence(ctx, func(context.Context) error { return refusal })
		},
		"by a freeze after its fence": func(ctx context.Context) context.Context {
			return WithFence(ctx, func(ctx context.Context) error { <-ctx.Done(); return nil })
		},
		"by its signer": func(ctx context.Context) context.Context {
			return WithSigner(ctx, func(*http.Request) error { return refusal })
		},
		"while it is queued": func(ctx context.Context) context.Context {
			ctx, cancel := context.WithCancel(ctx)
			cancel()
			return ctx
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, received := serve(t, func(http.ResponseWriter, *http.Request) {})
			_, err := call(stop(t.Context()), NewHTTPClient(6000, 50*time.Millisecond, nil), http.MethodPost, url)
			assert.Equal(t, Later, ClassOf(err), err)
			assert.Zero(t, received.Load())
		})
	}
}

func TestReadThatPreparesAWriteDoesNotPassItsFence(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, func(http.ResponseWriter, *http.Request) {})
	ctx := WithFence(t.Context(), func(context.Context) error { return errors.New("asked") })
	_, err := call(ctx, NewHTTPClient(6000, time.Minute, nil), http.MethodGet, url)
	require.NoError(t, err)
}

// scripted answers without a network, so that a test can run on synctest's clock.
type scripted func(*http.Request) *http.Response

func (s scripted) RoundTrip(req *http.Request) (*http.Response, error) { return s(req), nil }

func scriptedClient(perMinute int, answer func(*http.Request) (status int, retryAfter string)) *http.Client {
	client := NewHTTPClient(perMinute, time.Second, nil)
	client.Transport.(*transport).base = scripted(func(req *http.Request) *http.Response {
		status, retryAfter := answer(req)
		return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: io.NopCloser(strings.NewReader(""))}
	})
	return client
}

const nowhere = "http://127.0.0.1/"

func TestRateLimitPausesTheWholeAccount(t *testing.T) {
	t.Parallel()
	// The clock of synctest starts at midnight on 1 January 2000.
	for retryAfter, pause := range map[string]time.Duration{
		"7": 7 * time.Second, "Sat, 01 Jan 2000 00:00:30 GMT": 30 * time.Second, "": time.Second, "soon": time.Second,
		"86400": maxBackOff, "9300000000": maxBackOff, "0": 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			client := scriptedClient(6000, func(req *http.Request) (int, string) {
				if req.Method == http.MethodPut {
					return http.StatusTooManyRequests, retryAfter
				}
				assert.Equal(t, pause, time.Since(start), "after Retry-After: %s", retryAfter)
				return http.StatusOK, ""
			})
			_, err := call(t.Context(), client, http.MethodPut, nowhere)
			require.NoError(t, err)
			var callers sync.WaitGroup
			for _, ctx := range []context.Context{t.Context(), WithFence(t.Context(), nil)} {
				callers.Go(func() {
					_, err := call(ctx, client, http.MethodGet, nowhere)
					assert.NoError(t, err, "time in the queue is no part of the timeout")
				})
			}
			callers.Wait()
		})
	}
}
