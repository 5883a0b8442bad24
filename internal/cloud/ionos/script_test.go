package ionos_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ionos"
)

const (
	clusterID    = "11111111-1111-4111-8111-111111111111"
	poolID       = "22222222-2222-4222-8222-222222222222"
	nodeID       = "33333333-3333-4333-8333-333333333333"
	datacenterID = "44444444-4444-4444-8444-4444444444ab"

	clusterURL = "/k8s/" + clusterID
	poolsURL   = clusterURL + "/nodepools"
	poolURL    = poolsURL + "/" + poolID
)

var (
	theCluster = cloud.Cluster{Summary: cloud.Summary{ID: clusterID, Version: "1.33.4", Phase: cloud.Ready}}
	thePool    = cloud.Pool{ID: poolID, Version: "1.33.4", Phase: cloud.Ready}
	accept     = reply{status: http.StatusAccepted, body: `{"id":"` + clusterID + `"}`}
)

// reply is a scripted answer. The zero status is 200, and a negative one drops the connection.
type reply struct {
	status int
	body   string
	header map[string]string
}

// script maps "METHOD /path" to its answer. Any other request fails the test.
type script map[string]reply

type received struct {
	call, body string
	query      url.Values
	header     http.Header
}

type server struct {
	url  string
	mu   sync.Mutex
	seen []received
}

func serve(t *testing.T, answers script) *server {
	t.Helper()
	s := &server{}
	h := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		path, rooted := strings.CutPrefix(r.URL.Path, "/cloudapi/v6")
		call := r.Method + " " + path
		s.mu.Lock()
		s.seen = append(s.seen, received{call, string(body), r.URL.Query(), r.Header})
		s.mu.Unlock()
		answer, ok := answers[call]
		if !assert.True(t, ok && rooted, "unexpected %s %s", r.Method, r.URL.Path) || answer.status < 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		for name, text := range answer.header {
			w.Header().Set(name, text)
		}
		w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
		_, _ = io.WriteString(w, answer.body)
	}))
	t.Cleanup(h.Close)
	s.url = h.URL
	return s
}

func (s *server) requests() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func (s *server) writes() []received {
	return slices.DeleteFunc(s.requests(), func(r received) bool { return strings.HasPrefix(r.call, "GET") })
}

// wrote asserts that there was one write, with exactly these properties.
func (s *server) wrote(t *testing.T, properties string) {
	t.Helper()
	require.Len(t, s.writes(), 1)
	assert.JSONEq(t, `{"properties":{`+properties+`}}`, s.writes()[0].body)
}

func config(endpoint string, c cloud.Credentials) cloud.Config {
	return cloud.Config{
		Endpoint:    endpoint,
		Credentials: func() (cloud.Credentials, error) { return c, nil },
		HTTP:        cloud.NewHTTPClient(1_000_000, time.Minute, nil),
	}
}

type adapter interface {
	cloud.Cloud
	cloud.PoolUpgrader
	cloud.Reloader
}

func open(t *testing.T, c cloud.Config) adapter {
	t.Helper()
	account, err := ionos.Vendor.Open(c)
	require.NoError(t, err)
	return account.(adapter)
}

func start(t *testing.T, answers script) (adapter, *server) {
	t.Helper()
	s := serve(t, answers)
	return open(t, config(s.url, cloud.Credentials{Token: "test-token"})), s
}

func object(id, state, properties string) reply {
	return reply{body: fmt.Sprintf(`{"id":%q,"metadata":{"state":%q},"properties":{%s}}`, id, state, properties)}
}

func list(items ...reply) reply {
	var bodies []string
	for _, item := range items {
		bodies = append(bodies, item.body)
	}
	return reply{body: `{"type":"collection","items":[` + strings.Join(bodies, ",") + `]}`}
}

func refusal(status int, code, message string) reply {
	return reply{status: status, body: fmt.Sprintf(`{"httpStatus":%d,"messages":[{"errorCode":%q,"message":%q}]}`, status, code, message)}
}

// decode reads the fields of a JSON object, given without its braces.
func decode[T any](t *testing.T, fields string) (v T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader("{" + fields + "}"))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&v))
	return v
}

func spec(t *testing.T, fields string) api.Spec { return decode[api.Spec](t, fields) }

func poolSpec(t *testing.T, fields string) api.PoolSpec { return decode[api.PoolSpec](t, fields) }
