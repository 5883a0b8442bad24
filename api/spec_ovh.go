package api

// OVHSpec holds the settings that only OVHcloud clusters have.
type OVHSpec struct {
	Plan                  string               `json:"plan,omitzero" enum:"free,standard" doc:"The service plan. Default free."`
	UpdatePolicy          string               `json:"updatePolicy,omitzero" enum:"ALWAYS_UPDATE,MINIMAL_DOWNTIME,NEVER_UPDATE" doc:"When OVHcloud applies patches by itself."`
	KubeProxyMode         string               `json:"kubeProxyMode,omitzero" enum:"iptables,ipvs" doc:"The mode of kube-proxy. Default iptables."`
	PrivateNetworkID      string               `json:"privateNetworkId,omitzero" doc:"The OpenStack id of the private network."`
	NodesSubnetID         string               `json:"nodesSubnetId,omitzero" doc:"The nodes' subnet. Needs privateNetworkId."`
	LoadBalancersSubnetID *string              `json:"loadBalancersSubnetId,omitzero" doc:"The load balancers' subnet; empty for none. Needs nodesSubnetId."`
	PrivateNetwork        *OVHPrivateNetwork   `json:"privateNetwork,omitzero" doc:"Routing on the private network."`
	AdmissionPlugins      *OVHAdmissionPlugins `json:"admissionPlugins,omitzero" doc:"The API server's admission plugins."`
	KubeProxy             *OVHKubeProxy        `json:"kubeProxy,omitzero" doc:"The settings of kube-proxy."`
	OIDC                  *OVHOIDC             `json:"oidc,omitzero" doc:"The API server's OpenID Connect provider."`
}

// OVHPrivateNetwork routes the nodes' traffic.
type OVHPrivateNetwork struct {
	DefaultVrackGateway *string `json:"defaultVrackGateway,omitzero" doc:"The address of the gateway for outgoing traffic; empty for none."`
	RoutingAsDefault    *bool   `json:"routingAsDefault,omitzero" doc:"Route outgoing traffic through the private interface."`
}

// OVHAdmissionPlugins turns admission plugins on and off. A plugin in neither list is on, or left alone if disabled is omitted.
type OVHAdmissionPlugins struct {
	Enabled  []string `json:"enabled,omitzero" enum:"AlwaysPullImages,NodeRestriction" doc:"The plugins that are on."`
	Disabled []string `json:"disabled,omitzero" enum:"AlwaysPullImages,NodeRestriction" doc:"All the plugins that are off. NodeRestriction must stay on."`
}

// OVHKubeProxy tunes kube-proxy.
type OVHKubeProxy struct {
	IPTables *OVHProxySync `json:"iptables,omitzero" doc:"Settings for iptables mode."`
	IPVS     *OVHIPVS      `json:"ipvs,omitzero" doc:"Settings for ipvs mode."`
}

// OVHProxySync says how often kube-proxy refreshes its rules.
type OVHProxySync struct {
	MinSyncPeriod ISODuration `json:"minSyncPeriod,omitzero" doc:"The least time between refreshes of the rules."`
	SyncPeriod    ISODuration `json:"syncPeriod,omitzero" doc:"The greatest time between refreshes of the rules."`
}

// OVHIPVS tunes kube-proxy's ipvs mode.
type OVHIPVS struct {
	OVHProxySync
	Scheduler     string      `json:"scheduler,omitzero" enum:"rr,lc,dh,sh,sed,nq" doc:"The balancing algorithm."`
	TCPTimeout    ISODuration `json:"tcpTimeout,omitzero" doc:"The timeout of idle TCP sessions: zero, or at least 5 seconds."`
	TCPFinTimeout ISODuration `json:"tcpFinTimeout,omitzero" doc:"The timeout of TCP sessions after a FIN."`
	UDPTimeout    ISODuration `json:"udpTimeout,omitzero" doc:"The timeout of UDP packets."`
}

// OVHOIDC lets the API server accept an OpenID Connect provider's tokens.
type OVHOIDC struct {
	Enabled           *bool    `json:"enabled,omitzero" doc:"False removes the provider. Giving any other field sets it."`
	IssuerURL         string   `json:"issuerUrl,omitzero" pattern:"^https://\\S+$" hint:"an https URL" doc:"The provider's URL."`
	ClientID          string   `json:"clientId,omitzero" doc:"The client id that tokens are issued for."`
	CAContent         *string  `json:"caContent,omitzero" verbatim:"true" doc:"The provider's CA certificate, in base64."`
	UsernameClaim     *string  `json:"usernameClaim,omitzero" doc:"The claim that holds the user's name."`
	UsernamePrefix    *string  `json:"usernamePrefix,omitzero" verbatim:"true" doc:"A prefix for user names."`
	GroupsClaims      []string `json:"groupsClaims,omitzero" doc:"The claims that hold the user's groups."`
	GroupsPrefix      *string  `json:"groupsPrefix,omitzero" verbatim:"true" doc:"A prefix for group names."`
	RequiredClaims    []string `json:"requiredClaims,omitzero" pattern:"^[^=]+=.*$" hint:"key=value" doc:"Claims that each token must hold."`
	SigningAlgorithms []string `json:"signingAlgorithms,omitzero" enum:"RS256,RS384,RS512,ES256,ES384,ES512,PS256,PS384,PS512" doc:"The accepted signing algorithms."`
}

// OVHPool holds the settings that only OVHcloud pools have.
type OVHPool struct {
	AntiAffinity                  *bool             `json:"antiAffinity,omitzero" doc:"Put each node on its own host. Allows 5 nodes at most."`
	MonthlyBilled                 *bool             `json:"monthlyBilled,omitzero" doc:"Bill the nodes by the month."`
	AttachFloatingIPs             *bool             `json:"attachFloatingIps,omitzero" doc:"Give each node a floating IP. Needs the standard plan."`
	Annotations                   map[string]string `json:"annotations,omitzero" verbatim:"true" doc:"All the annotations of the pool's nodes."`
	ScaleDownUnneededSeconds      *int              `json:"scaleDownUnneededSeconds,omitzero" min:"0" doc:"How long a node must be unneeded before the autoscaler removes it."`
	ScaleDownUnreadySeconds       *int              `json:"scaleDownUnreadySeconds,omitzero" min:"0" doc:"How long a node must be unready before the autoscaler removes it."`
	ScaleDownUtilizationThreshold *float64          `json:"scaleDownUtilizationThreshold,omitzero" min:"0" max:"1" doc:"The share of a node in use below which it counts as unneeded."`
}
