package ionos

import (
	"cmp"
	"context"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

const (
	defaultZone       = "AUTO"
	defaultServerType = "DedicatedCore"
)

type poolProperties struct {
	sdk.KubernetesNodePoolProperties
	// ServerType hides the library's field, which takes only the values that it knows.
	ServerType string `json:"serverType"`
}

func (p poolProperties) complete() bool { return p.Name != nil && p.NodeCount != nil }

// autoscaled reads bounds of zero as IONOS means them: no autoscaler.
func (p poolProperties) autoscaled() bool { return value(value(p.AutoScaling).MaxNodeCount) > 0 }

func (a *account) Pools(ctx context.Context, c cloud.Cluster) ([]cloud.Pool, error) {
	var list collection[poolProperties]
	err := a.send(ctx, "GET "+poolsPath(c.ID), func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sNodepoolsGet(ctx, c.ID).Depth(1).Pretty(false).Execute())
	}, list.read)
	if err != nil {
		return nil, err
	}
	return each(list.Items, func(r resource[poolProperties]) cloud.Pool {
		version := readVersion(r.Properties.K8sVersion)
		return cloud.Pool{
			ID:       r.ID,
			Spec:     r.Properties.spec(),
			Phase:    r.Metadata.phase(),
			State:    r.Metadata.state(),
			Desired:  int(*r.Properties.NodeCount),
			Version:  version,
			PatchDue: version.Minor() == c.Version.Minor() && newest(poolOffers(c, r.Properties), version.Minor(), version) != "",
		}
	}), nil
}

func (p poolProperties) spec() api.PoolSpec {
	number := convert[int32, int]
	spec := api.PoolSpec{
		Name:      *p.Name,
		Autoscale: &api.Autoscale{Enabled: new(p.autoscaled())},
		Zones:     []api.Zone{{Name: cmp.Or(value(p.AvailabilityZone), defaultZone)}},
		Labels:    readMap(p.Labels),
		Taints: each(value(p.Taints), func(t sdk.KubernetesNodePoolTaint) api.Taint {
			return api.Taint{Key: value(t.Key), Value: value(t.Value), Effect: string(value(t.Effect))}
		}),
		IONOS: &api.IONOSPool{
			DatacenterID:      value(p.DatacenterId),
			Cores:             number(p.CoresCount),
			RAMMB:             number(p.RamSize),
			StorageType:       value(p.StorageType),
			StorageGB:         number(p.StorageSize),
			CPUFamily:         value(p.CpuFamily),
			ServerType:        cmp.Or(p.ServerType, defaultServerType),
			MaintenanceWindow: readWindow(p.MaintenanceWindow),
			Annotations:       readMap(p.Annotations),
			LANs:              each(value(p.Lans), readLAN),
			PublicIPs:         canonicalSet(p.PublicIps, api.ParseIP),
		},
	}
	if p.autoscaled() {
		spec.Autoscale.Min, spec.Autoscale.Max = number(p.AutoScaling.MinNodeCount), number(p.AutoScaling.MaxNodeCount)
	} else {
		spec.Size = number(p.NodeCount)
	}
	return spec
}

func readLAN(lan sdk.KubernetesNodePoolLan) api.IONOSLAN {
	return api.IONOSLAN{
		ID:   int(value(lan.Id)),
		DHCP: lan.Dhcp,
		Routes: each(value(lan.Routes), func(r sdk.KubernetesNodePoolLanRoutes) api.IONOSRoute {
			return api.IONOSRoute{Network: canonical(value(r.Network), api.ParseCIDR), GatewayIP: canonical(value(r.GatewayIp), api.ParseIP)}
		}),
	}
}
