package ionos

import (
	"context"
	"reflect"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

type clusterPut = sdk.KubernetesClusterPropertiesForPut

func (a *account) Create(ctx context.Context, spec api.Spec) (cloud.Receipt, error) {
	const op = "POST /k8s"
	own := value(spec.IONOS)
	body := &sdk.KubernetesClusterPropertiesForPost{
		Name:               &spec.Name,
		K8sVersion:         optional(spec.Version),
		Location:           optional(spec.Region),
		Public:             own.Public,
		NatGatewayIp:       optional(own.NATGatewayIP),
		NodeSubnet:         optional(own.NodeSubnet),
		MaintenanceWindow:  wireWindow(own.MaintenanceWindow),
		ApiSubnetAllowList: listFor(texts(spec.AllowList), nil),
		S3Buckets:          listFor(wireBuckets(own.AuditBuckets), nil),
	}
	if spec.Version != "" && !spec.Version.HasPatch() {
		offers, err := a.Versions(ctx)
		if err != nil {
			return cloud.Receipt{}, unsent(err)
		}
		if body.K8sVersion, err = choose(op, offers, spec.Version, ""); err != nil {
			return cloud.Receipt{}, err
		}
	}
	var reply accepted
	err := a.send(ctx, op, func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sPost(ctx).KubernetesCluster(sdk.KubernetesClusterForPost{Properties: body}).Execute())
	}, reply.read)
	return cloud.Receipt{ID: reply.ID}, err
}

func (a *account) Update(ctx context.Context, c cloud.Cluster, group string, want api.Spec) error {
	own := value(want.IONOS)
	return a.putCluster(ctx, c.ID, func(op string, body *clusterPut, live *clusterProperties) error {
		switch group {
		case groupAllowList:
			body.ApiSubnetAllowList = listFor(texts(want.AllowList), live.ApiSubnetAllowList)
		case groupAudit:
			body.S3Buckets = listFor(wireBuckets(own.AuditBuckets), live.S3Buckets)
		case groupWindow:
			body.MaintenanceWindow = wireWindow(own.MaintenanceWindow)
		case groupName:
			body.Name = &want.Name
		default:
			return unknownGroup(op, group)
		}
		return nil
	})
}

func (a *account) Upgrade(ctx context.Context, c cloud.Cluster, target api.Version) error {
	return a.putCluster(ctx, c.ID, func(op string, body *clusterPut, live *clusterProperties) (err error) {
		body.K8sVersion, err = choose(op, readVersions(live.AvailableUpgradeVersions), target, readVersion(live.K8sVersion))
		return err
	})
}

// putCluster sends every changeable field as it reads now, but for one change. That is right whether PUT merges
// or replaces, on which IONOS's own clients disagree. If nothing would change, nothing is sent.
func (a *account) putCluster(ctx context.Context, id string, change func(op string, body *clusterPut, live *clusterProperties) error) error {
	op := "PUT " + clusterPath(id)
	r, err := a.fetchCluster(ctx, id)
	if err != nil {
		return unsent(err)
	}
	if err := notNow(op, "cluster", r.Metadata); err != nil {
		return err
	}
	live := r.Properties
	same := clusterPut{
		Name:               live.Name,
		K8sVersion:         live.K8sVersion,
		MaintenanceWindow:  live.MaintenanceWindow,
		ApiSubnetAllowList: kept(live.ApiSubnetAllowList),
		S3Buckets:          kept(live.S3Buckets),
	}
	body := same
	if err := change(op, &body, live); err != nil || reflect.DeepEqual(body, same) {
		return err
	}
	return a.write(ctx, op, scope{cluster: id}, func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sPut(ctx, id).KubernetesCluster(sdk.KubernetesClusterForPut{Properties: &body}).Execute())
	}, new(accepted).read)
}

// Delete does not ask twice: what IONOS makes of a repeat is not known.
func (a *account) Delete(ctx context.Context, c cloud.Cluster, _ bool) error {
	if c.Phase == cloud.Going {
		return nil
	}
	return a.write(ctx, "DELETE "+clusterPath(c.ID), scope{cluster: c.ID}, func(ctx context.Context) (*sdk.APIResponse, error) {
		return a.k8s.K8sDelete(ctx, c.ID).Execute()
	}, nil)
}

func wireBuckets(names []string) []sdk.S3Bucket {
	return each(names, func(name string) sdk.S3Bucket { return sdk.S3Bucket{Name: &name} })
}

func unknownGroup(op, group string) error {
	return &cloud.Error{Class: cloud.Refused, Op: op, Message: "not sent: IONOS has no group of settings called " + group}
}
