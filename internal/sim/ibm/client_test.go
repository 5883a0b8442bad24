package ibm_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

type object = map[string]any

// client calls the simulated IBM Cloud over plain HTTP.
type client struct {
	*simtest.Client
	t     *testing.T
	token string
}

func start(t *testing.T, profile string) *client {
	c := &client{Client: simtest.Start(t, sim.Options{Speed: 100_000, Profile: profile}), t: t}
	status, reply := c.login(sim.IBMAPIKey)
	require.Equal(t, http.StatusOK, status)
	c.token = reply["access_token"].(string)
	return c
}

func (c *client) login(key string) (int, object) {
	response, err := http.PostForm(c.IBM()+"/iam/identity/token", url.Values{"grant_type": {"urn:ibm:params:oauth:grant-type:apikey"}, "apikey": {key}})
	require.NoError(c.t, err)
	defer func() { _ = response.Body.Close() }()
	var reply object
	require.NoError(c.t, json.NewDecoder(response.Body).Decode(&reply))
	return response.StatusCode, reply
}

// send takes a call such as "GET /global/v1/versions".
func (c *client) send(call, body string) (int, string) {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequest(method, c.IBM()+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return response.StatusCode, string(reply)
}

func (c *client) expect(status int, call, body string) string {
	c.t.Helper()
	got, reply := c.send(call, body)
	require.Equal(c.t, status, got, "%s: %s", call, reply)
	return reply
}

// change makes a call that answers 204 and waits for its end.
func (c *client) change(call, body string) simtest.Cluster {
	c.t.Helper()
	c.expect(http.StatusNoContent, call, body)
	return c.WaitSettled("demo")
}

func get[T any](c *client, path string) (reply T) {
	c.t.Helper()
	require.NoError(c.t, json.Unmarshal([]byte(c.expect(http.StatusOK, "GET "+path, "")), &reply))
	return reply
}

func vpcBody(version string) string {
	return fmt.Sprintf(`{"name":"demo","provider":"vpc-gen2","kubeVersion":%q,"cosInstanceCRN":"crn:cos","workerPool":
		{"vpcID":"r010-1","flavor":"bx2.4x16","workerCount":3,"zones":[{"id":"eu-de-1","subnetID":"02b7-1"}]}}`, version)
}

func (c *client) vpcCluster(version string) simtest.Cluster {
	c.expect(http.StatusCreated, "POST /global/v2/vpc/createCluster", vpcBody(version))
	return c.WaitSettled("demo")
}

func (c *client) classicCluster() simtest.Cluster {
	c.expect(http.StatusCreated, "POST /global/v1/clusters", `{"name":"demo","dataCenter":"dal10","machineType":"b3c.4x16",
		"workerNum":3,"privateVlan":"1","publicVlan":"2","masterVersion":"1.34","publicServiceEndpoint":true}`)
	return c.WaitSettled("demo")
}

func eachProfile(t *testing.T, test func(t *testing.T, c *client)) {
	t.Parallel()
	for _, profile := range []string{"kind", "harsh"} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, profile))
		})
	}
}
