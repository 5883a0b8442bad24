package ionos_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ionos"
)

func TestEndpointTakesEachFormOfBaseURL(t *testing.T) {
	t.Parallel()
	s := serve(t, script{"GET /k8s": list()})
	for _, suffix := range []string{"", "/", "/cloudapi/v6", "/cloudapi/v6/"} {
		clusters, err := open(t, config(s.url+suffix, cloud.Credentials{Token: "test-token"})).List(t.Context())
		require.NoError(t, err, suffix)
		assert.Empty(t, clusters)
	}
	assert.Equal(t, "1", s.requests()[0].query.Get("depth"))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestEndpointDefaultsToTheVendorsAndToHTTPS(t *testing.T) {
	t.Parallel()
	for endpoint, want := range map[string]string{"": "https://api.ionos.com", "gateway.example": "https://gateway.example"} {
		c, asked := config(endpoint, cloud.Credentials{Token: "test-token"}), ""
		c.HTTP = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			asked = r.URL.Scheme + "://" + r.URL.Host + r.URL.Path
			return nil, errors.New("this client has no network")
		})}
		_, err := open(t, c).List(t.Context())
		assert.Equal(t, cloud.Transient, cloud.ClassOf(err))
		assert.Equal(t, want+"/cloudapi/v6/k8s", asked)
	}
}

func TestOpenRefusesABadConfiguration(t *testing.T) {
	t.Parallel()
	s, token := serve(t, nil), cloud.Credentials{Token: "test-token"}
	contract := config(s.url, token)
	contract.Project = "my-contract"
	for want, c := range map[string]cloud.Config{
		"not a contract number": contract,
		"needs a token":         config(s.url, cloud.Credentials{Username: "someone"}),
		"not a base URL":        config("http://someone:MARKED@127.0.0.1", token),
	} {
		_, err := ionos.Vendor.Open(c)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "MARKED")
	}
}

func TestEachRequestUsesThePresentCredentials(t *testing.T) {
	t.Parallel()
	s := serve(t, script{"GET /k8s": list()})
	c, present := config(s.url, cloud.Credentials{}), cloud.Credentials{Username: "someone", Password: "first"}
	var unreadable error
	c.Credentials = func() (cloud.Credentials, error) { return present, unreadable }
	account := open(t, c)

	_, err := account.List(t.Context())
	require.NoError(t, err)
	present.Token = "second"
	_, err = account.List(t.Context())
	require.NoError(t, err)
	unreadable = errors.New("the file is gone")
	_, err = account.List(t.Context())
	assert.Equal(t, cloud.Denied, cloud.ClassOf(err))

	require.Len(t, s.requests(), 2)
	assert.Equal(t, []string{"Basic c29tZW9uZTpmaXJzdA=="}, s.requests()[0].header["Authorization"])
	assert.Equal(t, []string{"Bearer second"}, s.requests()[1].header["Authorization"])
}

func TestStrayVariablesDoNotReachAnAccount(t *testing.T) {
	for name, text := range map[string]string{
		"IONOS_CONTRACT_NUMBER": "999", "IONOS_TOKEN": "stray", "IONOS_API_URL": serve(t, nil).url, "IONOS_PINNED_CERT": "00",
	} {
		t.Setenv(name, text)
	}
	for contract, want := range map[string][]string{"": nil, "31721234": {"31721234"}} {
		s := serve(t, script{"GET /k8s": list(), "GET /k8s/versions": {body: `["1.33.4"]`}})
		c := config(s.url, cloud.Credentials{Token: "own"})
		c.Project = contract
		transport := c.HTTP.Transport
		account := open(t, c)
		assert.Same(t, transport, c.HTTP.Transport)

		_, err := account.List(t.Context())
		require.NoError(t, err)
		_, err = account.Versions(t.Context())
		require.NoError(t, err)
		require.Len(t, s.requests(), 2)
		for _, r := range s.requests() {
			assert.Equal(t, want, r.header["X-Contract-Number"], r.call)
			assert.Equal(t, []string{"Bearer own"}, r.header["Authorization"], r.call)
		}
	}
}

func TestSecretsStayOutOfErrorsAndStderr(t *testing.T) {
	t.Setenv("IONOS_LOG_LEVEL", "trace")
	capture, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	stderr := os.Stderr
	os.Stderr = capture
	log.SetOutput(capture)
	t.Cleanup(func() {
		os.Stderr = stderr
		log.SetOutput(stderr)
		assert.NoError(t, capture.Close())
	})

	basic := base64.StdEncoding.EncodeToString([]byte("someone:MARKED-password"))
	for echo, credentials := range map[string]cloud.Credentials{
		"MARKED-token":             {Token: "MARKED-token"},
		"MARKED-password " + basic: {Username: "someone", Password: "MARKED-password"},
	} {
		for _, answer := range []reply{
			refusal(401, "315", "rejected "+echo),
			{status: 502, body: "<html>" + echo + "</html>"},
			{status: 500, header: map[string]string{"X-Request-Id": echo}},
			{body: `{"users":[{"user":{"token":"MARKED-kube"`},
			{body: `{"users":"MARKED-kube"}`},
			{body: `{"users":[{"name":"admin","user":{"token":"MARKED-kube"}}]}`},
		} {
			s := serve(t, script{"GET " + clusterURL + "/kubeconfig": answer})
			_, err := open(t, config(s.url, credentials)).Kubeconfig(t.Context(), theCluster, "")
			require.Error(t, err)
			assert.NotContains(t, fmt.Sprintf("%v %#v", err, err), "MARKED")
			assert.NotContains(t, fmt.Sprintf("%v %#v", err, err), basic)
		}
	}
	printed, err := os.ReadFile(capture.Name())
	require.NoError(t, err)
	assert.Empty(t, string(printed))
}

func TestCreateIsSentOnceWhateverTheAnswer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer reply
		want   cloud.Class
	}{
		"rate limit":           {reply{status: 429, header: map[string]string{"Retry-After": "30"}}, cloud.Later},
		"rate limit by date":   {reply{status: 429, header: map[string]string{"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}}, cloud.Later},
		"proxy's page":         {reply{status: 502, body: "<html>"}, cloud.Transient},
		"maintenance":          {refusal(503, "1", "maintenance"), cloud.Transient},
		"dropped reply":        {reply{status: -1}, cloud.Transient},
		"empty reply":          {reply{}, cloud.Transient},
		"reply without an id":  {reply{status: 202, body: "{}"}, cloud.Transient},
		"rejected credentials": {refusal(401, "315", "Unauthorized"), cloud.Denied},
		"trial account":        {refusal(402, "1", "trial"), cloud.Refused},
		"invalid":              {refusal(422, "200", "[VDC-14-1] no"), cloud.Refused},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			account, s := start(t, script{"POST /k8s": c.answer})
			_, err := account.Create(t.Context(), api.Spec{Target: api.Target{Name: "prod"}})
			assert.Equal(t, c.want, cloud.ClassOf(err))
			assert.Len(t, s.requests(), 1)
		})
	}
}

func TestAFailedReadIsNotRepeatedAndKeepsItsRequestID(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"X-Request-Id": "abc-1", "Location": "/cloudapi/v6/requests/abc-1/status"} {
		answer := refusal(500, "300", "Something\nbroke")
		answer.header = map[string]string{name: text}
		account, s := start(t, script{"GET /k8s": answer})
		_, err := account.List(t.Context())
		require.EqualError(t, err, "GET /k8s: HTTP 500: code 300: Something broke (request id abc-1)")
		assert.Len(t, s.requests(), 1)
	}
}

func TestBusyIsToldFromInvalid(t *testing.T) {
	t.Parallel()
	unknown := refusal(422, "200", "[VDC-14-9999] Operation cannot be executed.")
	for name, c := range map[string]struct {
		answer        reply
		cluster, pool string
		want          cloud.Class
	}{
		"busy marker":                  {refusal(422, "200", "[VDC-14-1832] Not now."), "ACTIVE", "ACTIVE", cloud.Later},
		"invalid marker while busy":    {refusal(422, "200", "[VDC-14-1826] Too few."), "UPDATING", "UPDATING", cloud.Refused},
		"unknown marker, cluster busy": {unknown, "MAINTENANCE", "ACTIVE", cloud.Later},
		"unknown marker, pool busy":    {unknown, "ACTIVE", "DEPLOYING", cloud.Later},
		"unknown marker, all idle":     {unknown, "ACTIVE", "ACTIVE", cloud.Refused},
		"unknown marker, pool failed":  {unknown, "ACTIVE", "FAILED", cloud.Refused},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			account, _ := start(t, script{
				"DELETE " + poolURL: c.answer, "DELETE " + clusterURL: c.answer,
				"GET " + clusterURL: object(clusterID, c.cluster, `"name":"prod"`),
				"GET " + poolsURL:   list(object(poolID, c.pool, `"name":"web","nodeCount":1`)),
			})
			assert.Equal(t, c.want, cloud.ClassOf(account.DeletePool(t.Context(), theCluster, thePool)))
			assert.Equal(t, c.want, cloud.ClassOf(account.Delete(t.Context(), theCluster, false)))
		})
	}
}
