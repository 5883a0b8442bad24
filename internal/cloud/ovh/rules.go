package ovh

import (
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// The groups of a cluster, then those of a pool.
const (
	groupAllowList    = "allowList"
	groupName         = "name"
	groupUpdatePolicy = "updatePolicy"
	groupPlugins      = "admissionPlugins"
	groupOIDC         = "oidc"
	groupKubeProxy    = "kubeProxy"
	groupRouting      = "privateNetwork"
	groupSubnet       = "loadBalancersSubnet"

	groupTemplate    = "template"
	groupFloatingIPs = "floatingIps"
	groupScale       = "scale"
)

type dialect struct{}

func (dialect) Rules(api.Spec) cloud.Rules {
	return cloud.Rules{
		Kind: "OVHcloud",
		Groups: []cloud.Group{
			{Name: groupAllowList, Title: "the allow-list", Paths: []string{"allowList"}},
			{Name: groupName, Title: "the name", Paths: []string{"name"}, Quiet: true},
			{Name: groupUpdatePolicy, Title: "the update policy", Paths: []string{"ovh.updatePolicy"}, Quiet: true},
			{Name: groupPlugins, Title: "the admission plugins", Paths: []string{"ovh.admissionPlugins"}, Disruptive: true},
			{Name: groupOIDC, Title: "the OIDC provider", Paths: []string{"ovh.oidc"}, Disruptive: true},
			{Name: groupKubeProxy, Title: "the kube-proxy settings", Paths: []string{"ovh.kubeProxy"}, Disruptive: true},
			{Name: groupRouting, Title: "the private network's routing", Paths: []string{"ovh.privateNetwork"}, Disruptive: true},
			{Name: groupSubnet, Title: "the load balancers' subnet", Paths: []string{"ovh.loadBalancersSubnetId"}},
		},
		// Scale is last, so that new nodes are born with the other settings.
		PoolGroups: []cloud.Group{
			{Name: groupTemplate, Title: "the labels, annotations and taints", Paths: []string{"labels", "taints", "ovh.annotations"}},
			{Name: groupFloatingIPs, Title: "the floating IPs", Paths: []string{"ovh.attachFloatingIps"}, Disruptive: true},
			{Name: groupScale, Title: "the size and autoscaling", Paths: []string{
				"size", "autoscale", "ovh.scaleDownUnneededSeconds", "ovh.scaleDownUnreadySeconds", "ovh.scaleDownUtilizationThreshold",
			}},
		},
		Owns: map[string][]string{
			"region":               {"ovh.privateNetworkId", "ovh.nodesSubnetId", "ovh.loadBalancersSubnetId"},
			"ovh.privateNetworkId": {"ovh.nodesSubnetId", "ovh.loadBalancersSubnetId"},
		},
		Upgrades: cloud.WithControlPlane,
		MaxSkew:  1,
		Volumes:  "OVHcloud offers no way to keep persistent volumes: expect them to be deleted with the cluster",
		Lingers:  "private networks, gateways and floating IPs stay in the project",
		Takes: cloud.Durations{
			Create: 20 * time.Minute, Change: 10 * time.Minute, Upgrade: 15 * time.Minute, Delete: 10 * time.Minute,
			Pool: 45 * time.Minute, Worker: 15 * time.Minute,
		},
	}
}

// Born leaves out the pools, which a create could carry, so that the allow-list is on before any node exists.
func (dialect) Born(spec api.Spec) api.Spec {
	spec.AllowList, spec.Pools = nil, nil
	if spec.OVH != nil {
		spec.OVH = new(*spec.OVH)
		spec.OVH.OIDC = nil
	}
	return spec
}

func (dialect) BornPool(_ api.Spec, pool api.PoolSpec) api.PoolSpec { return pool }
