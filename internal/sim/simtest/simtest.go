// Package simtest starts a simulator for a test and drives its /_sim API.
// A call that fails ends the test.
package simtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/slipway/internal/sim"
)

// patience bounds every wait. It is long, for the sake of loaded machines.
const patience = 2 * time.Minute

// Client talks to one tenant of a simulator.
type Client struct {
	URL string // the tenant's base, with no trailing slash
	t   testing.TB
}

// Start serves a simulator on loopback until the test ends.
func Start(t testing.TB, options sim.Options) *Client {
	t.Helper()
	simulator, err := sim.New(options)
	if err != nil {
		t.Fatalf("starting the simulator: %v", err)
	}
	server := httptest.NewServer(simulator)
	t.Cleanup(func() {
		if err := simulator.Close(); err != nil {
			t.Errorf("closing the simulator: %v", err)
		}
		server.Close()
	})
	return New(t, server.URL)
}

// New returns a client for a simulator, or one of its tenants, that is already served.
func New(t testing.TB, baseURL string) *Client {
	return &Client{URL: strings.TrimSuffix(baseURL, "/"), t: t}
}

// Tenant returns a client, reporting to t, for a separate world on the same simulator.
func (c *Client) Tenant(t testing.TB, name string) *Client {
	root, _, _ := strings.Cut(c.URL, "/t/")
	return New(t, root+"/t/"+url.PathEscape(name))
}

// OVH is the endpoint of the OVHcloud API.
func (c *Client) OVH() string { return c.URL + "/ovh/1.0" }

// IONOS is the endpoint of the IONOS API.
func (c *Client) IONOS() string { return c.URL + "/ionos/cloudapi/v6" }

// IBM is the base of IBM's APIs: /global, /iam, /tags, /search and /vpc/v1.
func (c *Client) IBM() string { return c.URL + "/ibm" }

// Clusters returns the truth about the clusters that exist.
func (c *Client) Clusters() (clusters []Cluster) {
	c.t.Helper()
	c.Call(http.MethodGet, "/_sim/clusters", nil, &clusters)
	return clusters
}

// AllClusters includes the deleted ones.
func (c *Client) AllClusters() (clusters []Cluster) {
	c.t.Helper()
	c.Call(http.MethodGet, "/_sim/clusters?deleted=true", nil, &clusters)
	return clusters
}

// Named returns the clusters that exist with that name or id.
func (c *Client) Named(nameOrID string) (clusters []Cluster) {
	c.t.Helper()
	c.Call(http.MethodGet, "/_sim/clusters?cluster="+url.QueryEscape(nameOrID), nil, &clusters)
	return clusters
}

// Cluster returns the one cluster with that name or id.
func (c *Client) Cluster(nameOrID string) Cluster {
	c.t.Helper()
	clusters := c.Named(nameOrID)
	if len(clusters) != 1 {
		c.t.Fatalf("the simulator has %d clusters called %q, want 1", len(clusters), nameOrID)
	}
	return clusters[0]
}

// ResetLows restarts a cluster's low points from its ready workers now.
func (c *Client) ResetLows(nameOrID string) {
	c.t.Helper()
	c.Call(http.MethodPost, "/_sim/clusters/"+url.PathEscape(nameOrID)+"/reset-lows", nil, nil)
}

// Log returns the totals, and the logged requests whose Seq is above after.
func (c *Client) Log(after int) (log Log) {
	c.t.Helper()
	c.Call(http.MethodGet, fmt.Sprintf("/_sim/requests?after=%d", after), nil, &log)
	return log
}

// Requests returns the logged requests, oldest first.
func (c *Client) Requests() []Request {
	c.t.Helper()
	return c.Log(0).Entries
}

// Writes returns the logged requests that ask for a change, whether or not they took effect.
func (c *Client) Writes() []Request {
	c.t.Helper()
	return slices.DeleteFunc(c.Requests(), func(r Request) bool { return !r.Write })
}

// Totals returns exact counts, however much the log has forgotten.
func (c *Client) Totals() Totals {
	c.t.Helper()
	return c.Log(math.MaxInt32).Totals
}

// Inject adds a fault and returns its id.
func (c *Client) Inject(f Fault) string {
	c.t.Helper()
	c.Call(http.MethodPost, "/_sim/faults", f, &f)
	return f.ID
}

// Faults lists the faults with their hit counts.
func (c *Client) Faults() (faults []Fault) {
	c.t.Helper()
	c.Call(http.MethodGet, "/_sim/faults", nil, &faults)
	return faults
}

// Hits is how often a fault has struck.
func (c *Client) Hits(id string) int {
	c.t.Helper()
	for _, f := range c.Faults() {
		if f.ID == id {
			return f.Hits
		}
	}
	c.t.Fatalf("the simulator has no fault %q", id)
	return 0
}

// Clear removes the given faults, or all if none is given.
func (c *Client) Clear(ids ...string) {
	c.t.Helper()
	if len(ids) == 0 {
		c.Call(http.MethodDelete, "/_sim/faults", nil, nil)
	}
	for _, id := range ids {
		c.Call(http.MethodDelete, "/_sim/faults/"+url.PathEscape(id), nil, nil)
	}
}

// Settings changes the tenant's settings.
func (c *Client) Settings(s Settings) {
	c.t.Helper()
	c.Call(http.MethodPut, "/_sim/settings", s, nil)
}

// WaitHit waits until a fault has struck.
func (c *Client) WaitHit(id string) {
	c.t.Helper()
	c.Wait("fault "+id+" to strike", func() bool { return c.Hits(id) > 0 })
}

// WaitSettled waits until one cluster has that name or id and is settled.
func (c *Client) WaitSettled(nameOrID string) Cluster {
	c.t.Helper()
	var found []Cluster
	c.Wait(nameOrID+" to settle", func() bool {
		found = c.Named(nameOrID)
		return len(found) == 1 && found[0].Settled
	})
	return found[0]
}

// Wait polls until done reports true.
func (c *Client) Wait(what string, done func() bool) {
	c.t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Call sends in as JSON to a path under the tenant's base and decodes the answer into out.
// Either may be nil.
func (c *Client) Call(method, path string, in, out any) {
	c.t.Helper()
	if err := c.call(method, path, in, out); err != nil {
		c.t.Fatalf("%s %s: %v", method, path, err)
	}
}

func (c *Client) call(method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, c.URL+path, &body)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s: %s", response.Status, answer)
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer, out)
}
