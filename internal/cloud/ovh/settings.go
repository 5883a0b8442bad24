package ovh

import (
	"context"
	"net/http"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

func (a *adapter) Settings(ctx context.Context, c cloud.Cluster) (cloud.Cluster, error) {
	o := value(c.Spec.OVH)
	provider, err := a.readOIDC(ctx, c.ID)
	if err != nil {
		return cloud.Cluster{}, err
	}
	o.OIDC = provider.observed()

	// Read after the provider, this also proves that a 404 there did not mean that the cluster is gone.
	ranges, err := list[addressRange](ctx, a.client, a.path(c.ID, "ipRestrictions"))
	if err != nil {
		return cloud.Cluster{}, err
	}
	var allowList []api.CIDR
	for _, r := range ranges {
		allowList = append(allowList, r.canonical())
	}

	var routes routing
	if o.PrivateNetworkID != "" {
		if routes, err = get[routing](ctx, a.client, a.path(c.ID, "privateNetworkConfiguration")); err != nil {
			return cloud.Cluster{}, err
		}
	}
	o.PrivateNetwork = &api.OVHPrivateNetwork{DefaultVrackGateway: new(value(routes.Gateway)), RoutingAsDefault: &routes.AsDefault}

	c.Spec.OVH, c.Spec.AllowList = &o, set(allowList)
	return c, nil
}

func routingOf(n *api.OVHPrivateNetwork) *routing {
	return &routing{Gateway: new(value(n.DefaultVrackGateway)), AsDefault: value(n.RoutingAsDefault)}
}

// clusterChange is the body of the writes that set one field.
type clusterChange struct {
	Name         string     `json:"name,omitzero"`
	UpdatePolicy string     `json:"updatePolicy,omitzero"`
	IPs          []api.CIDR `json:"ips,omitzero"`
}

// Update refuses a group that want leaves out, so that an omission never opens or clears anything.
func (a *adapter) Update(ctx context.Context, c cloud.Cluster, group string, want api.Spec) error {
	put := func(body any, below ...string) error { return a.write(ctx, c.ID, http.MethodPut, body, below...) }
	switch o := value(want.OVH); {
	case group == groupAllowList && want.AllowList != nil:
		return put(clusterChange{IPs: set(want.AllowList)}, "ipRestrictions")
	case group == groupName && want.Name != "":
		return put(clusterChange{Name: want.Name})
	case group == groupUpdatePolicy && o.UpdatePolicy != "":
		return put(clusterChange{UpdatePolicy: o.UpdatePolicy}, "updatePolicy")
	case group == groupPlugins && o.AdmissionPlugins != nil:
		return put(customization{APIServer: apiServerOf(o.AdmissionPlugins)}, "customization")
	case group == groupKubeProxy && o.KubeProxy != nil:
		return put(customization{KubeProxy: kubeProxyOf(o.KubeProxy)}, "customization")
	case group == groupRouting && o.PrivateNetwork != nil:
		return put(routingOf(o.PrivateNetwork), "privateNetworkConfiguration")
	case group == groupSubnet && o.LoadBalancersSubnetID != nil:
		var body struct {
			ID *string `json:"loadBalancersSubnetId"` // null for none
		}
		if *o.LoadBalancersSubnetID != "" {
			body.ID = o.LoadBalancersSubnetID
		}
		return put(body, "updateLoadBalancersSubnetId")
	case group == groupOIDC && o.OIDC != nil && o.OIDC.Enabled != nil:
		return a.setOIDC(ctx, c.ID, *o.OIDC)
	}
	return refuse("update "+c.ID, "there is nothing to set for %q", group)
}
