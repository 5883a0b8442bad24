package ibm

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

type poolRef struct {
	Cluster string `json:"cluster"`
	Pool    string `json:"workerpool"`
}

func (a *account) UpdatePool(ctx context.Context, c cloud.Cluster, p cloud.Pool, group string, want api.PoolSpec) error {
	ref := poolRef{c.ID, p.ID}
	var r request
	switch {
	case group == groupZones && len(want.Zones) > 0:
		return a.setZones(ctx, c, p, want.Zones)
	case group == groupTaints:
		taints := map[string]string{}
		for _, taint := range want.Taints {
			taints[taint.Key] = taint.Value + ":" + taint.Effect
		}
		r = postV2(c, "/v2/setWorkerPoolTaints", struct {
			poolRef
			Taints map[string]string `json:"taints"`
		}{ref, taints})
	case group == groupLabels:
		labels := map[string]string{} // never null
		maps.Copy(labels, want.Labels)
		r = postV2(c, "/v2/setWorkerPoolLabels", struct {
			poolRef
			Labels map[string]string `json:"labels"`
		}{ref, labels})
	case group == groupOS && value(want.IBM).OperatingSystem != "":
		r = postV2(c, "/v2/setWorkerPoolOperatingSystem", struct {
			clusterRef
			Pool            string `json:"workerPool"` // the only call with a capital P
			OperatingSystem string `json:"operatingSystem"`
		}{clusterRef{c.ID}, p.ID, want.IBM.OperatingSystem})
	case group == groupSize && p.Spec.Autoscaled():
		return refused("resize a pool", "%s belongs to the autoscaler", p.Spec.Name)
	case group == groupSize && want.Size != nil && onVPC(c):
		r = postV2(c, "/v2/resizeWorkerPool", struct {
			poolRef
			Size int `json:"size"`
		}{ref, *want.Size})
	case group == groupSize && want.Size != nil:
		r = v1(c, http.MethodPatch, "/workerpools/{part}", struct {
			State string `json:"state"`
			Size  int    `json:"sizePerZone"`
		}{"resizing", *want.Size})
	default:
		return refused("update a pool", "nothing to set for %q", group)
	}
	return a.send(ctx, r.on(p.ID))
}

// setZones adds before it removes. It reads the pool again, so that a repeat sends only what is left.
func (a *account) setZones(ctx context.Context, c cloud.Cluster, p cloud.Pool, want []api.Zone) error {
	pools, err := a.Pools(ctx, c)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(pools, func(other cloud.Pool) bool { return other.ID == p.ID })
	if i < 0 {
		return &cloud.Error{Class: cloud.Missing, Op: "set a pool's zones", Message: "the cluster has no pool " + p.ID}
	}
	live := pools[i].Spec.Zones
	var requests []request
	for _, zone := range want {
		if findZone(live, zone.Name) == nil {
			requests = append(requests, addZone(c, p, zone))
		}
	}
	// A zone that came after p was read has been neither planned for nor drained, so it stays.
	for _, zone := range p.Spec.Zones {
		if findZone(live, zone.Name) != nil && findZone(want, zone.Name) == nil {
			requests = append(requests, removeZone(c, p, zone.Name))
		}
	}
	for _, r := range requests {
		if err := a.send(ctx, r.on(p.ID)); err != nil {
			return err
		}
	}
	return nil
}

func findZone(zones []api.Zone, name string) *api.Zone {
	if i := slices.IndexFunc(zones, func(zone api.Zone) bool { return zone.Name == name }); i >= 0 {
		return &zones[i]
	}
	return nil
}

func addZone(c cloud.Cluster, p cloud.Pool, zone api.Zone) request {
	if onVPC(c) {
		return postV2(c, "/v2/vpc/createWorkerPoolZone", struct {
			clusterRef
			zoneBody
			Pool string `json:"workerPoolID"`
		}{clusterRef{c.ID}, zoneBody(zone), p.ID})
	}
	return v1(c, http.MethodPost, "/workerpools/{part}/zones", zoneBody(zone))
}

func removeZone(c cloud.Cluster, p cloud.Pool, zone string) request {
	if onVPC(c) {
		return postV2(c, "/v2/removeWorkerPoolZone", struct {
			poolRef
			Zone string `json:"zone"`
		}{poolRef{c.ID, p.ID}, zone})
	}
	return v1(c, http.MethodDelete, "/workerpools/{part}/zones/{zone}", nil).with("zone", zone)
}

func (a *account) DeletePool(ctx context.Context, c cloud.Cluster, p cloud.Pool) error {
	if onVPC(c) {
		return a.send(ctx, postV2(c, "/v2/removeWorkerPool", poolRef{c.ID, p.ID}).on(p.ID))
	}
	return a.send(ctx, v1(c, http.MethodDelete, "/workerpools/{part}", nil).on(p.ID))
}
