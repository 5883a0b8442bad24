package ionos

import (
	"context"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/internal/cloud"
)

type nodeProperties sdk.KubernetesNodeProperties

// complete asks for nothing, since a node that is being made may have neither name nor version yet.
func (nodeProperties) complete() bool { return true }

func (a *account) Workers(ctx context.Context, c cloud.Cluster, pools []cloud.Pool) ([]cloud.Worker, error) {
	var workers []cloud.Worker
	for _, p := range pools {
		var list collection[nodeProperties]
		err := a.send(ctx, "GET "+poolPath(c.ID, p.ID)+"/nodes", func(ctx context.Context) (*sdk.APIResponse, error) {
			return raw(a.k8s.K8sNodepoolsNodesGet(ctx, c.ID, p.ID).Depth(1).Pretty(false).Execute())
		}, list.read)
		if p.Phase == cloud.Going && cloud.ClassOf(err) == cloud.Missing {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, node := range list.Items {
			version := readVersion(node.Properties.K8sVersion)
			phase := node.Metadata.phase()
			// A node has no failed state. One that is BUSY in an idle pool, with no successor beside it, is down.
			if node.Metadata.state() == "BUSY" && p.Phase == cloud.Ready && len(list.Items) <= p.Desired {
				phase = cloud.Unhealthy
			}
			workers = append(workers, cloud.Worker{
				ID:       node.ID,
				Node:     value(node.Properties.Name),
				PoolID:   p.ID,
				Zone:     zoneOf(p.Spec),
				Version:  version,
				PatchDue: version != "" && version.Minor() == c.Version.Minor() && (p.PatchDue || !version.AtLeast(p.Version)),
				Phase:    phase,
				State:    node.Metadata.state(),
			})
		}
	}
	return workers, nil
}

// Reload replaces a node with one of its pool's version. A repeat would replace it again.
func (a *account) Reload(ctx context.Context, c cloud.Cluster, p cloud.Pool, w cloud.Worker, update bool) error {
	op := "POST " + poolPath(c.ID, p.ID) + "/nodes/" + w.ID + "/replace"
	if update && (p.PatchDue || p.Version.Minor() != c.Version.Minor()) {
		return &cloud.Error{Class: cloud.Refused, Op: op, Message: "not sent: a new node runs its pool's version; upgrade the pool"}
	}
	return a.write(ctx, op, scope{c.ID, p.ID}, func(ctx context.Context) (*sdk.APIResponse, error) {
		return a.k8s.K8sNodepoolsNodesReplacePost(ctx, c.ID, p.ID, w.ID).Execute()
	}, nil)
}
