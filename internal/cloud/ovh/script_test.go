package ovh_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ovh"
)

var (
	keys  = cloud.Credentials{ApplicationKey: "MARK-key", ApplicationSecret: "MARK-secret", ConsumerKey: "MARK-consumer"}
	oauth = cloud.Credentials{ClientID: "client", ClientSecret: "MARK-client/secret"}
	fixed = cloud.Credentials{Token: "MARK-token"}

	k1 = cloud.Cluster{Summary: cloud.Summary{ID: "k1", Version: "1.32.4"}}
	p1 = cloud.Pool{ID: "p1"}
)

const (
	network = "aaaaaaaa-0000-4000-8000-000000000001"
	subnet  = "aaaaaaaa-0000-4000-8000-000000000002"
	subnet2 = "aaaaaaaa-0000-4000-8000-000000000003"
)

type answer struct {
	status int
	body   string
	header http.Header
}

func ok(body string) answer { return answer{status: http.StatusOK, body: body} }

var (
	void     = ok("null")
	notFound = answer{status: http.StatusNotFound, body: `{"class":"Client::NotFound","message":"not found"}`}
	broken   = answer{status: http.StatusBadGateway, body: "<html>Bad gateway</html>"}
)

func badRequest(message string) answer {
	return answer{status: http.StatusBadRequest, body: fmt.Sprintf(`{"class":"Client::BadRequest","message":%q}`, message)}
}

// clusterIn is cluster k1, with fields that replace the usual ones.
func clusterIn(status string, fields ...string) answer {
	return ok(`{"id":"k1","name":"prod","region":"GRA11","version":"1.32.4-2","nextUpgradeVersions":["1.33"],` +
		strings.Join(append(fields, `"status":"`+status+`"}`), ","))
}

func poolWith(fields ...string) answer {
	return ok(`{"id":"p1","name":"web","flavor":"b3-8","desiredNodes":7,"minNodes":2,"maxNodes":9,"status":"READY",` +
		strings.Join(append(fields, `"projectId":"p"}`), ","))
}

// script maps "METHOD path" to the answers to give in turn. The last one repeats. Paths start below /kube.
type script map[string][]answer

type received struct {
	call, url, body string
	header          http.Header
}

// stage is a scripted API. A request that is not in the script fails the test.
type stage struct {
	url  string
	mu   sync.Mutex
	seen []received
}

func serve(t *testing.T, answers script) *stage {
	s := &stage{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		path := strings.TrimPrefix(strings.TrimPrefix(r.RequestURI, "/1.0"), "/cloud/project/p/kube")
		call := r.Method + " " + cmp.Or(path, "/")
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen = append(s.seen, received{call, "http://" + r.Host + r.RequestURI, string(body), r.Header})
		queue := answers[call]
		if len(queue) == 0 {
			t.Errorf("unexpected request %s", call)
			w.WriteHeader(http.StatusTeapot)
			return
		}
		if len(queue) > 1 {
			answers[call] = queue[1:]
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Ovh-QueryID", "EU.query-1")
		maps.Copy(w.Header(), queue[0].header)
		w.WriteHeader(queue[0].status)
		_, _ = io.WriteString(w, queue[0].body)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL + "/1.0"
	return s
}

func (s *stage) got(call string) (requests []received) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.seen {
		if r.call == call {
			requests = append(requests, r)
		}
	}
	return requests
}

// sent requires exactly one such call, with this body.
func (s *stage) sent(t *testing.T, call, body string) {
	t.Helper()
	requests := s.got(call)
	require.Len(t, requests, 1, call)
	require.JSONEq(t, body, requests[0].body)
}

func config(endpoint string, credentials cloud.Credentials) cloud.Config {
	return cloud.Config{
		Endpoint: endpoint, Project: "p", HTTP: cloud.NewHTTPClient(6_000_000, time.Minute, nil),
		Credentials: func() (cloud.Credentials, error) { return credentials, nil },
	}
}

func open(t *testing.T, c cloud.Config) cloud.Cloud {
	account, err := ovh.Vendor.Open(c)
	require.NoError(t, err)
	return account
}

func play(t *testing.T, answers script) (cloud.Cloud, *stage) { return playAs(t, fixed, answers) }

func playAs(t *testing.T, credentials cloud.Credentials, answers script) (cloud.Cloud, *stage) {
	s := serve(t, answers)
	return open(t, config(s.url, credentials)), s
}

func requireClass(t *testing.T, want cloud.Class, err error) {
	t.Helper()
	require.ErrorAs(t, err, new(*cloud.Error))
	require.Equal(t, want, cloud.ClassOf(err), err.Error())
}

func parse[T any](t *testing.T, text string) (v T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&v))
	return v
}

// snapshot reads all that there is to read of a cluster.
func snapshot(t *testing.T, account cloud.Cloud, id string) (s cloud.Snapshot, err error) {
	if s.Cluster, err = account.Get(t.Context(), id); err != nil {
		return s, err
	}
	if s.Cluster, err = account.Settings(t.Context(), s.Cluster); err != nil {
		return s, err
	}
	if s.Pools, err = account.Pools(t.Context(), s.Cluster); err != nil {
		return s, err
	}
	s.Workers, err = account.Workers(t.Context(), s.Cluster, s.Pools)
	return s, err
}

func requireNoChange(t *testing.T, live api.Spec) {
	t.Helper()
	checked, faults := ovh.Vendor.Dialect.Check(live, &live)
	require.Empty(t, faults)
	require.Equal(t, live, checked)
}
