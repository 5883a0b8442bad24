package ibm_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ibm"
)

const (
	apiKey      = "MARKED-key+1"
	tokenPrefix = "MARKED-token-"
)

// adapter is all that an opened account is.
type adapter interface {
	cloud.Cloud
	cloud.Reloader
	cloud.EndpointSwitcher
	cloud.Sweeper
}

// step is a request that must come, and its answer.
type step struct {
	// call is "METHOD /path?query", and body the exact JSON if it matters.
	call, body string
	// status is 200 unless set. Drop closes the connection instead.
	status int
	reply  string
	drop   bool
}

// script is IBM as a list of steps. It issues numbered tokens unless the next step is IAM's.
type script struct {
	adapter
	mu      sync.Mutex
	steps   []step
	key     string
	logins  []string
	headers []http.Header
}

const login = "POST /iam/identity/token"

func play(t *testing.T, steps ...step) *script { return playWith(t, cloud.Config{}, steps...) }

func playWith(t *testing.T, config cloud.Config, steps ...step) *script {
	t.Helper()
	s := &script{steps: steps, key: apiKey}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(t, w, r) }))
	t.Cleanup(func() {
		server.Close()
		assert.Empty(t, s.steps, "requests that never came")
	})
	config.Endpoint = server.URL
	config.Credentials = func() (cloud.Credentials, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return cloud.Credentials{APIKey: s.key}, nil
	}
	s.adapter = open(t, config)
	return s
}

func open(t *testing.T, config cloud.Config) adapter {
	t.Helper()
	config.HTTP = cloud.NewHTTPClient(1_000_000, time.Minute, nil)
	account, err := ibm.Vendor.Open(config)
	require.NoError(t, err)
	return account.(adapter)
}

func (s *script) serve(t *testing.T, w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := r.Method + " " + r.RequestURI
	w.Header().Set("Content-Type", "application/json")
	if call == login && (len(s.steps) == 0 || s.steps[0].call != login) {
		s.logins = append(s.logins, r.FormValue("apikey"))
		_, _ = fmt.Fprintf(w, `{"access_token":"%s%d","expires_in":3600}`, tokenPrefix, len(s.logins))
		return
	}
	if !assert.NotEmpty(t, s.steps, "unexpected %s", call) {
		w.WriteHeader(http.StatusTeapot)
		return
	}
	next := s.steps[0]
	s.steps, s.headers = s.steps[1:], append(s.headers, r.Header)
	assert.Equal(t, next.call, call)
	assert.Empty(t, r.Header.Get("X-Auth-Refresh-Token"))
	if body, _ := io.ReadAll(r.Body); next.body != "" {
		assert.JSONEq(t, next.body, string(body), call)
	}
	if next.drop {
		panic(http.ErrAbortHandler)
	}
	if strings.HasPrefix(next.reply, "<") {
		w.Header().Set("Content-Type", "text/html")
	}
	w.WriteHeader(max(next.status, http.StatusOK))
	_, _ = io.WriteString(w, next.reply)
}

// header returns one header of each scripted request so far.
func (s *script) header(name string) (values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, header := range s.headers {
		values = append(values, header.Get(name))
	}
	return values
}

const (
	getCluster = "GET /global/v2/getCluster?cluster=c1&v1-compatible"
	getTags    = "GET /tags/v3/tags?attached_to=crn1&limit=1000&offset=0&tag_type=user"
	getPools   = "GET /global/v2/vpc/getWorkerPools?cluster=c1"
	tagged     = `{"results":[{"resource_id":"crn1","is_error":false}]}`
)

func cluster(infrastructure string) cloud.Cluster {
	return cloud.Cluster{
		Summary: cloud.Summary{ID: "c1", Name: "demo", Version: "1.35.2"},
		Spec:    api.Spec{IBM: &api.IBMSpec{Infrastructure: infrastructure, ResourceGroupID: "g1"}},
		Status: api.Cluster{
			Endpoints: api.EndpointStatus{Public: true, Private: true, PublicURL: "https://public", PrivateURL: "https://private"},
			IBM:       &api.IBMStatus{CRN: "crn1", MasterURL: "https://public"},
		},
	}
}

func parse[T any](t *testing.T, text string) (v T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&v))
	return v
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

// described is the spec that a describe gives.
func described(t *testing.T, a adapter, id string) api.Spec {
	t.Helper()
	c := must(a.Settings(t.Context(), must(a.Get(t.Context(), id))(t)))(t)
	for _, pool := range must(a.Pools(t.Context(), c))(t) {
		c.Spec.Pools = append(c.Spec.Pools, pool.Spec)
	}
	return c.Spec
}

func passesUnchanged(t *testing.T, d cloud.Dialect, live api.Spec) {
	t.Helper()
	checked, faults := d.Check(live, &live)
	assert.Empty(t, faults)
	assert.Equal(t, live, checked)
}
