// Package client starts, follows and steers Slipway's workflows from Go.
//
// Each start method takes a request id, which becomes the workflow id. A repeated call with the same id and request
// returns the same operation, running or finished, for as long as the namespace retains it. A different request under
// that id is an AlreadyExists error. An empty id gets a fresh one, and so gives no such protection.
//
// Failures that Slipway classifies are [*api.Error] values. Those of the connection to Temporal are the SDK's own.
package client

import (
	"cmp"
	"context"

	temporal "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"example.com/slipway/api"
)

// Options configure a [Client].
type Options struct {
	// TaskQueue is the queue that the workers poll. Default [api.DefaultTaskQueue].
	TaskQueue string
	// DataConverter must be the Temporal client's own, if it has one.
	DataConverter converter.DataConverter
}

// Client talks to Slipway through Temporal. It is safe for concurrent use.
type Client struct {
	temporal  temporal.Client
	taskQueue string
	converter converter.DataConverter
}

// New wraps a Temporal client, which stays the caller's to close.
func New(c temporal.Client, options Options) *Client {
	if options.DataConverter == nil {
		options.DataConverter = converter.GetDefaultDataConverter()
	}
	return &Client{c, cmp.Or(options.TaskQueue, api.DefaultTaskQueue), options.DataConverter}
}

// Provision starts ProvisionCluster.
func (c *Client) Provision(ctx context.Context, requestID string, r api.ProvisionRequest) (*Operation[api.Result], error) {
	return Start[api.Result](ctx, c, api.ProvisionCluster, requestID, r)
}

// Apply starts ApplyCluster.
func (c *Client) Apply(ctx context.Context, requestID string, r api.ApplyRequest) (*Operation[api.Result], error) {
	return Start[api.Result](ctx, c, api.ApplyCluster, requestID, r)
}

// Upgrade starts UpgradeCluster.
func (c *Client) Upgrade(ctx context.Context, requestID string, r api.UpgradeRequest) (*Operation[api.Result], error) {
	return Start[api.Result](ctx, c, api.UpgradeCluster, requestID, r)
}

// SetEndpoints starts SetEndpoints.
func (c *Client) SetEndpoints(ctx context.Context, requestID string, r api.EndpointsRequest) (*Operation[api.Result], error) {
	return Start[api.Result](ctx, c, api.SetEndpoints, requestID, r)
}

// SetAllowList starts SetAllowList.
func (c *Client) SetAllowList(ctx context.Context, requestID string, r api.AllowListRequest) (*Operation[api.Result], error) {
	return Start[api.Result](ctx, c, api.SetAllowList, requestID, r)
}

// ReloadWorkers starts ReloadWorkers.
func (c *Client) ReloadWorkers(ctx context.Context, requestID string, r api.ReloadRequest) (*Operation[api.Result], error) {
	return Start[api.Result](ctx, c, api.ReloadWorkers, requestID, r)
}

// Delete starts DeleteCluster.
func (c *Client) Delete(ctx context.Context, requestID string, r api.DeleteRequest) (*Operation[api.Result], error) {
	return Start[api.Result](ctx, c, api.DeleteCluster, requestID, r)
}

// Describe starts DescribeCluster.
func (c *Client) Describe(ctx context.Context, requestID string, r api.DescribeRequest) (*Operation[api.Description], error) {
	return Start[api.Description](ctx, c, api.DescribeCluster, requestID, r)
}

// ListClusters starts ListClusters.
func (c *Client) ListClusters(ctx context.Context, requestID string, r api.ListRequest) (*Operation[api.ClusterList], error) {
	return Start[api.ClusterList](ctx, c, api.ListClusters, requestID, r)
}

// GetKubeconfig starts GetKubeconfig.
func (c *Client) GetKubeconfig(ctx context.Context, requestID string, r api.KubeconfigRequest) (*Operation[api.Kubeconfig], error) {
	return Start[api.Kubeconfig](ctx, c, api.GetKubeconfig, requestID, r)
}
