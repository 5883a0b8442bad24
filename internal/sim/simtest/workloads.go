package simtest

import (
	"net/http"
	"net/url"

	"example.com/slipway/internal/sim/kubeapi"
	"example.com/slipway/internal/sim/world"
)

// The shapes of /_sim/clusters/{cluster}/workloads, which package kubeapi describes.
type (
	Workloads     = kubeapi.Workloads
	Deployment    = kubeapi.Deployment
	Budget        = kubeapi.Budget
	BarePod       = kubeapi.BarePod
	DeprecatedAPI = kubeapi.DeprecatedAPI
	WorkloadView  = kubeapi.View
	Endpoint      = world.Endpoint
)

// The volumes that a pod can mount, and the routes to an API server.
const (
	EmptyDir      = kubeapi.EmptyDir
	HostPath      = kubeapi.HostPath
	LocalVolume   = kubeapi.LocalVolume
	NetworkVolume = kubeapi.NetworkVolume

	Public  = world.Public
	Private = world.Private
	VPE     = world.VPE
)

// Allowing is a budget that lets n pods be down at once. Allowing(0) blocks every eviction.
func Allowing(n int) *Budget { return &Budget{MaxUnavailable: &n} }

// SetWorkloads adds to or replaces what runs on a cluster, and returns the outcome.
func (c *Client) SetWorkloads(nameOrID string, w Workloads) (view WorkloadView) {
	c.t.Helper()
	c.Call(http.MethodPut, workloadsPath(nameOrID), w, &view)
	return view
}

// Workloads returns a cluster's nodes and pods.
func (c *Client) Workloads(nameOrID string) (view WorkloadView) {
	c.t.Helper()
	c.Call(http.MethodGet, workloadsPath(nameOrID), nil, &view)
	return view
}

func workloadsPath(nameOrID string) string {
	return "/_sim/clusters/" + url.PathEscape(nameOrID) + "/workloads"
}
