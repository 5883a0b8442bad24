package tfimport

import (
	"cmp"

	"example.com/slipway/api"
)

type ovhCluster struct {
	Name                string      `json:"name"`
	Version             api.Version `json:"version"`
	Region              string      `json:"region"`
	Plan                string      `json:"plan"`
	UpdatePolicy        string      `json:"update_policy"`
	KubeProxyMode       string      `json:"kube_proxy_mode"`
	Network             string      `json:"private_network_id"`
	NodesSubnet         string      `json:"nodes_subnet_id"`
	LoadBalancersSubnet string      `json:"load_balancers_subnet_id"`
	Routing             block[struct {
		Gateway   string `json:"default_vrack_gateway"`
		AsDefault *bool  `json:"private_network_routing_as_default"`
	}] `json:"private_network_configuration"`
	APIServer block[ovhAPIServer] `json:"customization_apiserver"`
	Older     block[struct {
		APIServer block[ovhAPIServer] `json:"apiserver"`
	}] `json:"customization"`
	KubeProxy block[struct {
		IPTables block[ovhProxySync] `json:"iptables"`
		IPVS     block[ovhIPVS]      `json:"ipvs"`
	}] `json:"customization_kube_proxy"`
}

type ovhAPIServer struct {
	Plugins block[api.OVHAdmissionPlugins] `json:"admissionplugins"`
}

func (s ovhAPIServer) plugins() *api.OVHAdmissionPlugins {
	p := s.Plugins.get()
	return given(api.OVHAdmissionPlugins{Enabled: list(p.Enabled), Disabled: list(p.Disabled)})
}

type ovhProxySync struct {
	MinSyncPeriod api.ISODuration `json:"min_sync_period"`
	SyncPeriod    api.ISODuration `json:"sync_period"`
}

type ovhIPVS struct {
	ovhProxySync
	Scheduler     string          `json:"scheduler"`
	TCPTimeout    api.ISODuration `json:"tcp_timeout"`
	TCPFinTimeout api.ISODuration `json:"tcp_fin_timeout"`
	UDPTimeout    api.ISODuration `json:"udp_timeout"`
}

func (a ovhCluster) apply(c *Cluster, r resource) error {
	c.project = stringOf(r.attributes["service_name"])
	c.Spec.Name, c.Spec.Version, c.Spec.Region = a.Name, a.Version, a.Region
	routing, ipvs := a.Routing.get(), a.KubeProxy.get().IPVS.get()
	c.Spec.OVH = given(api.OVHSpec{
		Plan: a.Plan, UpdatePolicy: a.UpdatePolicy, KubeProxyMode: a.KubeProxyMode,
		PrivateNetworkID: a.Network, NodesSubnetID: a.NodesSubnet, LoadBalancersSubnetID: given(a.LoadBalancersSubnet),
		PrivateNetwork: given(api.OVHPrivateNetwork{DefaultVrackGateway: given(routing.Gateway), RoutingAsDefault: routing.AsDefault}),
		// While the older block is in the state, it is the only one that the provider refreshes.
		AdmissionPlugins: cmp.Or(a.Older.get().APIServer.get().plugins(), a.APIServer.get().plugins()),
		KubeProxy: given(api.OVHKubeProxy{
			IPTables: given(api.OVHProxySync(a.KubeProxy.get().IPTables.get())),
			IPVS: given(api.OVHIPVS{
				OVHProxySync: api.OVHProxySync(ipvs.ovhProxySync), Scheduler: ipvs.Scheduler,
				TCPTimeout: ipvs.TCPTimeout, TCPFinTimeout: ipvs.TCPFinTimeout, UDPTimeout: ipvs.UDPTimeout,
			}),
		}),
	})
	return nil
}

type ovhAllowList struct {
	IPs []api.CIDR `json:"ips"`
}

func (a ovhAllowList) apply(c *Cluster, r resource) error {
	if err := c.claim("allow-list", r); err != nil {
		return err
	}
	c.Spec.AllowList = list(a.IPs)
	return nil
}

type ovhOIDC struct {
	IssuerURL         string   `json:"issuer_url"`
	ClientID          string   `json:"client_id"`
	CAContent         string   `json:"oidc_ca_content"`
	UsernameClaim     string   `json:"oidc_username_claim"`
	UsernamePrefix    string   `json:"oidc_username_prefix"`
	GroupsClaims      []string `json:"oidc_groups_claim"`
	GroupsPrefix      string   `json:"oidc_groups_prefix"`
	RequiredClaims    []string `json:"oidc_required_claim"`
	SigningAlgorithms []string `json:"oidc_signing_algs"`
}

func (a ovhOIDC) apply(c *Cluster, r resource) error {
	if err := c.claim("OIDC provider", r); err != nil {
		return err
	}
	c.Spec.OVH = cmp.Or(c.Spec.OVH, &api.OVHSpec{})
	c.Spec.OVH.OIDC = given(api.OVHOIDC{
		IssuerURL: a.IssuerURL, ClientID: a.ClientID, CAContent: given(a.CAContent),
		UsernameClaim: given(a.UsernameClaim), UsernamePrefix: given(a.UsernamePrefix),
		GroupsClaims: list(a.GroupsClaims), GroupsPrefix: given(a.GroupsPrefix),
		RequiredClaims: list(a.RequiredClaims), SigningAlgorithms: list(a.SigningAlgorithms),
	})
	return nil
}

type ovhPool struct {
	Name          string   `json:"name"`
	Flavor        string   `json:"flavor_name"`
	Zones         []string `json:"availability_zones"`
	Size          *int     `json:"desired_nodes"`
	Autoscale     *bool    `json:"autoscale"`
	Min           *int     `json:"min_nodes"`
	Max           int      `json:"max_nodes"`
	AntiAffinity  bool     `json:"anti_affinity"`
	MonthlyBilled bool     `json:"monthly_billed"`
	Unneeded      *int     `json:"autoscaling_scale_down_unneeded_time_seconds"`
	Unready       *int     `json:"autoscaling_scale_down_unready_time_seconds"`
	Threshold     *float64 `json:"autoscaling_scale_down_utilization_threshold"`
	FloatingIPs   block[struct {
		Enabled bool `json:"enabled"`
	}] `json:"attach_floating_ips"`
	Template block[struct {
		Metadata block[struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		}] `json:"metadata"`
		Spec block[struct {
			Taints []api.Taint `json:"taints"`
		}] `json:"spec"`
	}] `json:"template"`
}

func (a ovhPool) apply(c *Cluster, r resource) error {
	metadata := a.Template.get().Metadata.get()
	pool := api.PoolSpec{
		Name: a.Name, Flavor: a.Flavor, Zones: each(a.Zones, func(name string) api.Zone { return api.Zone{Name: name} }),
		Labels: dictionary(metadata.Labels), Taints: list(a.Template.get().Spec.get().Taints),
	}
	own := api.OVHPool{
		AntiAffinity: given(a.AntiAffinity), MonthlyBilled: given(a.MonthlyBilled),
		AttachFloatingIPs: given(a.FloatingIPs.get().Enabled), Annotations: dictionary(metadata.Annotations),
	}
	// Bounds alone would turn the autoscaler on.
	if a.Autoscale != nil {
		pool.Autoscale = &api.Autoscale{Enabled: a.Autoscale, Min: a.Min, Max: given(a.Max)}
	}
	if pool.Autoscaled() {
		own.ScaleDownUnneededSeconds, own.ScaleDownUnreadySeconds, own.ScaleDownUtilizationThreshold = a.Unneeded, a.Unready, a.Threshold
	} else {
		pool.Size = a.Size
	}
	pool.OVH = given(own)
	return c.setPool(pool, r)
}
