package sim_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

const (
	// fast makes every operation end at once; a test that needs one under way freezes it.
	fast    = 1e9
	ovhKube = "/ovh/1.0/cloud/project/" + sim.OVHProject + "/kube"
	ionosK8 = "/ionos/cloudapi/v6/k8s"
	anyUUID = "11111111-2222-4333-8444-555555555555"
)

// wire sends raw requests, with a valid token, to a simulator of its own.
type wire struct {
	*simtest.Client
	t *testing.T
}

type answer struct {
	status int
	header http.Header
	body   string
}

func start(t *testing.T, profile string) *wire {
	t.Helper()
	return &wire{Client: simtest.Start(t, sim.Options{Speed: fast, Profile: profile}), t: t}
}

func eachProfile(t *testing.T, test func(t *testing.T, w *wire, harsh bool)) {
	t.Helper()
	for _, profile := range []string{"kind", "harsh"} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, profile), profile == "harsh")
		})
	}
}

func (w *wire) try(ctx context.Context, method, path, body string, headers ...string) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, w.URL+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	token := sim.IONOSToken
	if strings.HasPrefix(path, "/ovh") {
		token = sim.OVHAccessToken
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text)}, err
}

func (w *wire) want(status int, method, path, body string, headers ...string) answer {
	w.t.Helper()
	got, err := w.try(w.t.Context(), method, path, body, headers...)
	require.NoError(w.t, err)
	require.Equal(w.t, status, got.status, "%s %s: %s", method, path, got.body)
	return got
}

// get returns the JSON at a dotted path of a 200 reply, or "" if there is none.
func (w *wire) get(path, key string) string {
	w.t.Helper()
	return w.want(http.StatusOK, http.MethodGet, path, "").at(key)
}

func (a answer) at(key string) string {
	value := json.RawMessage(a.body)
	for part := range strings.SplitSeq(key, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			return ""
		}
		value = object[part]
	}
	return strings.Trim(string(value), `"`)
}

// ovhCluster makes a settled cluster on 1.32 with three nodes, and returns its path.
func (w *wire) ovhCluster(name string) string {
	w.t.Helper()
	id := w.want(200, "POST", ovhKube, `{"name":"`+name+`","region":"GRA7","version":"1.32",
		"nodepools":[{"name":"main","flavorName":"b3-8","desiredNodes":3,"autoscale":true}]}`).at("id")
	w.WaitSettled(id)
	return ovhKube + "/" + id
}

// ionosCluster makes a settled cluster on 1.32.4 with three nodes, and returns its path and its pool's.
func (w *wire) ionosCluster(name string) (cluster, pool string) {
	w.t.Helper()
	id := w.want(202, "POST", ionosK8, `{"properties":{"name":"`+name+`","k8sVersion":"1.32.4",
		"apiSubnetAllowList":["192.0.2.0/24"],"s3Buckets":[{"name":"audit"}]}}`).at("id")
	w.WaitSettled(id)
	cluster = ionosK8 + "/" + id
	pool = cluster + "/nodepools/" + w.want(202, "POST", cluster+"/nodepools", ionosPool(`"nodeCount":3,"labels":{"a":"b"}`)).at("id")
	w.WaitSettled(id)
	return cluster, pool
}

func ionosPool(more string) string {
	return `{"properties":{"name":"main","datacenterId":"` + anyUUID + `","coresCount":2,"ramSize":4096,
		"availabilityZone":"AUTO","storageType":"SSD","storageSize":20,` + more + `}}`
}
