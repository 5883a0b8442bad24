package watch

import (
	"context"
	"fmt"
	"time"

	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/kube"
)

// Connection returns a client for a cluster's API server that was dialled at since or later, so that the drains of
// a roll share one kubeconfig and one TLS session. One that is dropped closes its connections once they are idle.
func (r *Reader) Connection(ctx context.Context, c cloud.Cluster, since time.Time, dial func(context.Context) (*kube.Client, error)) (*kube.Client, error) {
	// Turning the public endpoint off changes the way there.
	client, _, err := r.connections.get(ctx, fmt.Sprint(c.ID, c.Status.Endpoints.Public), since, dial)
	return client, err
}

// Nodes returns a cluster's nodes as they were at since or later. The map is shared: don't change it.
func (r *Reader) Nodes(ctx context.Context, id string, client *kube.Client, since time.Time) (map[string]kube.Node, error) {
	nodes, _, err := r.nodes.get(ctx, id, since, client.Nodes)
	return nodes, err
}
