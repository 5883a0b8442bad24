package ionos

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

type poolPut = sdk.KubernetesNodePoolPropertiesForPut

// CreatePool names no version, so that the pool gets its cluster's.
func (a *account) CreatePool(ctx context.Context, c cloud.Cluster, pool api.PoolSpec) error {
	own, number := value(pool.IONOS), convert[int, int32]
	body := &sdk.KubernetesNodePoolPropertiesForPost{
		Name:              &pool.Name,
		DatacenterId:      &own.DatacenterID,
		NodeCount:         number(cmp.Or(pool.Size, value(pool.Autoscale).Min)),
		AutoScaling:       wireBounds(pool),
		AvailabilityZone:  new(cmp.Or(zoneOf(pool), defaultZone)),
		CoresCount:        number(own.Cores),
		RamSize:           number(own.RAMMB),
		StorageType:       &own.StorageType,
		StorageSize:       number(own.StorageGB),
		CpuFamily:         optional(own.CPUFamily),
		ServerType:        wireServerType(own.ServerType),
		MaintenanceWindow: wireWindow(own.MaintenanceWindow),
		Labels:            mapFor(pool.Labels, nil),
		Annotations:       mapFor(own.Annotations, nil),
		Taints:            listFor(each(pool.Taints, wireTaint), nil),
		Lans:              wireLANs(own.LANs, nil),
		PublicIps:         listFor(texts(own.PublicIPs), nil),
	}
	return a.write(ctx, "POST "+poolsPath(c.ID), scope{cluster: c.ID}, func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sNodepoolsPost(ctx, c.ID).KubernetesNodePool(sdk.KubernetesNodePoolForPost{Properties: body}).Execute())
	}, new(accepted).read)
}

func (a *account) UpdatePool(ctx context.Context, c cloud.Cluster, p cloud.Pool, group string, want api.PoolSpec) error {
	own := value(want.IONOS)
	return a.putPool(ctx, scope{c.ID, p.ID}, func(op string, body *poolPut, live *poolProperties) error {
		switch group {
		case groupTaints:
			body.Taints = listFor(each(want.Taints, wireTaint), live.Taints)
		case groupLabels:
			body.Labels = mapFor(want.Labels, live.Labels)
		case groupAnnotations:
			body.Annotations = mapFor(own.Annotations, live.Annotations)
		case groupWindow:
			body.MaintenanceWindow = wireWindow(own.MaintenanceWindow)
		case groupLANs:
			body.Lans = wireLANs(own.LANs, live.Lans)
		case groupServerType:
			body.ServerType = wireServerType(own.ServerType)
		case groupSize:
			resize(body, live, want)
		default:
			return unknownGroup(op, group)
		}
		return nil
	})
}

// resize sets the size, the autoscaler and the public addresses, which IONOS checks against each other.
// The count of an autoscaled pool is the one just read, moved only as far as the bounds demand.
func resize(body *poolPut, live *poolProperties, want api.PoolSpec) {
	body.PublicIps = listFor(texts(value(want.IONOS).PublicIPs), live.PublicIps)
	body.AutoScaling = wireBounds(want)
	if body.AutoScaling != nil {
		body.NodeCount = within(*live.NodeCount, body.AutoScaling)
		return
	}
	body.NodeCount = cmp.Or(convert[int, int32](want.Size), live.NodeCount)
	if live.autoscaled() {
		body.AutoScaling = &sdk.KubernetesAutoScaling{} // zeros are refused, and omission changes nothing
	}
}

func within(count int32, bounds *sdk.KubernetesAutoScaling) *int32 {
	return new(min(max(count, value(bounds.MinNodeCount)), value(bounds.MaxNodeCount)))
}

func (a *account) UpgradePool(ctx context.Context, c cloud.Cluster, p cloud.Pool, target api.Version) error {
	// What a pool may run follows the control plane, which has often just moved.
	r, err := a.fetchCluster(ctx, c.ID)
	if err != nil {
		return unsent(err)
	}
	return a.putPool(ctx, scope{c.ID, p.ID}, func(op string, body *poolPut, live *poolProperties) (err error) {
		if err := notNow(op, "cluster", r.Metadata); err != nil {
			return err
		}
		body.K8sVersion, err = choose(op, poolOffers(readCluster(r), live), target, readVersion(live.K8sVersion))
		return err
	})
}

// putPool is putCluster for a pool. The name stays out: the schema lists it, but IONOS refuses it.
func (a *account) putPool(ctx context.Context, s scope, change func(op string, body *poolPut, live *poolProperties) error) error {
	path := poolPath(s.cluster, s.pool)
	op := "PUT " + path
	var r resource[poolProperties]
	err := a.send(ctx, "GET "+path, func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sNodepoolsFindById(ctx, s.cluster, s.pool).Execute())
	}, r.read)
	if err != nil {
		return unsent(err)
	}
	if err := notNow(op, "pool", r.Metadata); err != nil {
		return err
	}
	live := r.Properties
	same := poolPut{
		NodeCount:         live.NodeCount,
		ServerType:        wireServerType(live.ServerType),
		K8sVersion:        live.K8sVersion,
		MaintenanceWindow: live.MaintenanceWindow,
		Labels:            mapFor(value(live.Labels), nil),
		Annotations:       mapFor(value(live.Annotations), nil),
		Taints:            kept(live.Taints),
		Lans:              wireLANs(each(value(live.Lans), readLAN), live.Lans),
		PublicIps:         kept(live.PublicIps),
	}
	if live.autoscaled() {
		same.AutoScaling, same.NodeCount = live.AutoScaling, within(*live.NodeCount, live.AutoScaling)
	}
	body := same
	if err := change(op, &body, live); err != nil || reflect.DeepEqual(body, same) {
		return err
	}
	return a.write(ctx, op, s, func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sNodepoolsPut(ctx, s.cluster, s.pool).KubernetesNodePool(sdk.KubernetesNodePoolForPut{Properties: &body}).Execute())
	}, new(accepted).read)
}

func (a *account) DeletePool(ctx context.Context, c cloud.Cluster, p cloud.Pool) error {
	if p.Phase == cloud.Going {
		return nil
	}
	return a.write(ctx, "DELETE "+poolPath(c.ID, p.ID), scope{c.ID, p.ID}, func(ctx context.Context) (*sdk.APIResponse, error) {
		return a.k8s.K8sNodepoolsDelete(ctx, c.ID, p.ID).Execute()
	}, nil)
}

func zoneOf(pool api.PoolSpec) string {
	if len(pool.Zones) == 0 {
		return ""
	}
	return pool.Zones[0].Name
}

func wireBounds(pool api.PoolSpec) *sdk.KubernetesAutoScaling {
	if !pool.Autoscaled() {
		return nil
	}
	return &sdk.KubernetesAutoScaling{MinNodeCount: convert[int, int32](pool.Autoscale.Min), MaxNodeCount: convert[int, int32](pool.Autoscale.Max)}
}

func wireServerType(name string) *sdk.KubernetesNodePoolServerType {
	return (*sdk.KubernetesNodePoolServerType)(optional(name))
}

func wireTaint(t api.Taint) sdk.KubernetesNodePoolTaint {
	return sdk.KubernetesNodePoolTaint{Key: &t.Key, Value: optional(t.Value), Effect: new(sdk.TaintEffect(t.Effect))}
}

// wireLANs keeps the live value of whatever a wanted LAN leaves out, since the list is replaced whole.
// A LAN's datacenterId is never sent: it needs system privileges.
func wireLANs(want []api.IONOSLAN, live *[]sdk.KubernetesNodePoolLan) *[]sdk.KubernetesNodePoolLan {
	return listFor(each(want, func(lan api.IONOSLAN) sdk.KubernetesNodePoolLan {
		id := int32(lan.ID)
		var was sdk.KubernetesNodePoolLan
		if i := slices.IndexFunc(value(live), func(l sdk.KubernetesNodePoolLan) bool { return value(l.Id) == id }); i >= 0 {
			was = (*live)[i]
		}
		routes := kept(was.Routes)
		if lan.Routes != nil {
			routes = listFor(each(lan.Routes, func(r api.IONOSRoute) sdk.KubernetesNodePoolLanRoutes {
				return sdk.KubernetesNodePoolLanRoutes{Network: optional(r.Network), GatewayIp: optional(r.GatewayIP)}
			}), was.Routes)
		}
		return sdk.KubernetesNodePoolLan{Id: &id, Dhcp: cmp.Or(lan.DHCP, was.Dhcp), Routes: routes}
	}), live)
}
