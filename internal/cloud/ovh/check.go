package ovh

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/slipway/api"
)

const (
	freePlan     = "free"
	standardPlan = "standard"
	// multiZoneRegion is the one region that is known to have several zones.
	multiZoneRegion = "EU-WEST-PAR"
)

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// checker judges a wish. What the live cluster already has is never a fault.
type checker struct {
	api.Faults
	creating bool
	live     api.Spec
	liveOVH  api.OVHSpec
	// region and plan are those that the cluster will have.
	region, plan string
}

func (dialect) Check(want api.Spec, live *api.Spec) (api.Spec, api.Faults) {
	want.Region = strings.ToUpper(strings.TrimSpace(want.Region))
	o := value(want.OVH)
	c := checker{creating: live == nil, live: value(live), liveOVH: value(value(live).OVH)}
	c.region, c.plan = cmp.Or(want.Region, c.live.Region), cmp.Or(o.Plan, c.liveOVH.Plan, freePlan)

	c.version(want.Version)
	c.allowList(want.AllowList)
	c.network(&o)
	c.place(o)
	o.PrivateNetwork = c.routing(o)
	o.AdmissionPlugins = c.plugins(o.AdmissionPlugins)
	c.kubeProxy(o.KubeProxy)
	o.OIDC = c.oidc(o.OIDC)
	if want.OVH != nil {
		want.OVH = &o
	}
	want.Pools = slices.Clone(want.Pools)
	for i, pool := range want.Pools {
		want.Pools[i] = c.pool(pool)
	}
	return want, c.Faults
}

func (c *checker) version(v api.Version) {
	switch {
	case v == "":
	case !v.SameLine("1.0"):
		c.Add("version", "OVHcloud has no version %s; write a Kubernetes minor such as \"1.34\"", v)
	case v.HasPatch() && !c.live.Version.AtLeast(v):
		c.Add("version", "OVHcloud chooses the patch; write %q", v.Minor())
	}
}

func (c *checker) allowList(ranges []api.CIDR) {
	for _, r := range ranges {
		if r.Prefix().Addr().Is6() && !slices.Contains(c.live.AllowList, r) {
			c.Add("allowList", "OVHcloud documents only IPv4 ranges; remove %s", r)
		}
	}
}

// place checks the region of a new cluster.
func (c *checker) place(o api.OVHSpec) {
	if c.creating && c.region == "" {
		c.Add("region", "a new cluster needs a region; give one such as GRA11")
	}
	if !c.creating || c.region != multiZoneRegion {
		return
	}
	if c.plan != standardPlan {
		c.Add("ovh.plan", "%s has several zones and needs the standard plan; set it to standard", c.region)
	}
	if o.PrivateNetworkID == "" {
		c.Add("ovh.privateNetworkId", "%s has several zones and needs a private network with a gateway; give its id", c.region)
	}
}

func (c *checker) network(o *api.OVHSpec) {
	live := c.liveOVH
	o.PrivateNetworkID = c.openStackID("ovh.privateNetworkId", o.PrivateNetworkID, live.PrivateNetworkID)
	o.NodesSubnetID = c.openStackID("ovh.nodesSubnetId", o.NodesSubnetID, live.NodesSubnetID)
	if o.NodesSubnetID != "" && o.NodesSubnetID != live.NodesSubnetID && cmp.Or(o.PrivateNetworkID, live.PrivateNetworkID) == "" {
		c.Add("ovh.nodesSubnetId", "a subnet needs its network; give ovh.privateNetworkId too")
	}
	if o.LoadBalancersSubnetID == nil {
		return
	}
	const field = "ovh.loadBalancersSubnetId"
	subnet := c.openStackID(field, *o.LoadBalancersSubnetID, value(live.LoadBalancersSubnetID))
	o.LoadBalancersSubnetID = &subnet
	if subnet != "" && subnet != value(live.LoadBalancersSubnetID) && cmp.Or(o.NodesSubnetID, live.NodesSubnetID) == "" {
		c.Add(field, "it needs a cluster that has ovh.privateNetworkId and ovh.nodesSubnetId; give both at creation, or remove it")
	}
}

func (c *checker) openStackID(field, id, live string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	if id != "" && id != live && !uuid.MatchString(id) {
		c.Add(field, "%q is not an OpenStack id; give the UUID that it has in the cluster's region", id)
	}
	return id
}

func (c *checker) routing(o api.OVHSpec) *api.OVHPrivateNetwork {
	if o.PrivateNetwork == nil {
		return nil
	}
	n := *o.PrivateNetwork
	gateway := value(n.DefaultVrackGateway)
	if gateway != "" && gateway != value(value(c.liveOVH.PrivateNetwork).DefaultVrackGateway) {
		const field = "ovh.privateNetwork.defaultVrackGateway"
		ip, err := api.ParseIP(gateway)
		switch {
		case err != nil || strings.Contains(gateway, ":"):
			c.Add(field, "%q is not an IPv4 address; write one such as 10.0.0.1, or \"\" for none", gateway)
		case c.region == multiZoneRegion || c.region == "RBX-A":
			c.AddUnsupported(field, "OVHcloud takes none in %s; remove it and set the gateway on the subnet", c.region)
		default:
			n.DefaultVrackGateway = new(string(ip))
		}
	}
	if (gateway != "" || value(n.RoutingAsDefault)) && cmp.Or(o.PrivateNetworkID, c.liveOVH.PrivateNetworkID) == "" {
		c.Add("ovh.privateNetwork", "it needs a cluster on a private network; give ovh.privateNetworkId at creation, or remove it")
	}
	return &n
}

// plugins completes both lists, because lists are compared whole.
func (c *checker) plugins(want *api.OVHAdmissionPlugins) *api.OVHAdmissionPlugins {
	if want == nil {
		return nil
	}
	const field = "ovh.admissionPlugins.disabled"
	live := plugins(value(c.liveOVH.AdmissionPlugins)).observed()
	for _, name := range want.Disabled {
		switch {
		case slices.Contains(want.Enabled, name):
			c.Add(field, "%s is also in enabled; keep it in one list", name)
		case name == nodeRestriction && !slices.Contains(live.Disabled, name):
			c.Add(field, "OVHcloud needs %s to stay on; remove it from this list", name)
		}
	}
	if want.Disabled != nil { // the whole list, so that [] restores the defaults
		live = &api.OVHAdmissionPlugins{Enabled: slices.Concat(live.Enabled, live.Disabled)}
	}
	return overlayPlugins(*want, *live)
}

func (c *checker) kubeProxy(want *api.OVHKubeProxy) {
	timeout := kubeProxyOf(want).IPVS.TCPTimeout
	if d := timeout.Duration(); d > 0 && d < 5*time.Second && timeout != kubeProxyOf(c.liveOVH.KubeProxy).IPVS.TCPTimeout {
		c.Add("ovh.kubeProxy.ipvs.tcpTimeout", "%s is too short; write PT0S, or PT5S or more", timeout)
	}
}

func (c *checker) oidc(want *api.OVHOIDC) *api.OVHOIDC {
	if want == nil {
		return nil
	}
	o, live := *want, value(c.liveOVH.OIDC)
	given, filled := o.IssuerURL+o.ClientID != "", o.IssuerURL+o.ClientID != ""
	for _, text := range []*string{o.CAContent, o.UsernameClaim, o.UsernamePrefix, o.GroupsPrefix} {
		given, filled = given || text != nil, filled || value(text) != ""
	}
	for _, items := range [][]string{o.GroupsClaims, o.RequiredClaims, o.SigningAlgorithms} {
		given, filled = given || items != nil, filled || len(items) > 0
	}
	if o.Enabled == nil && !given {
		return nil
	}
	o.Enabled = cmp.Or(o.Enabled, new(true))
	if !*o.Enabled {
		if filled {
			c.Add("ovh.oidc.enabled", "false removes the provider with all its settings; remove the other fields, or set it to true")
		}
		return &o
	}
	if cmp.Or(o.IssuerURL, live.IssuerURL) == "" {
		c.Add("ovh.oidc.issuerUrl", "a new provider needs its URL; give one such as https://login.example.com")
	}
	if cmp.Or(o.ClientID, live.ClientID) == "" {
		c.Add("ovh.oidc.clientId", "a new provider needs a client id; give the one that its tokens are issued for")
	}
	if ca := value(o.CAContent); ca != value(live.CAContent) {
		if _, err := base64.StdEncoding.DecodeString(ca); err != nil {
			c.Add("ovh.oidc.caContent", "it is not base64; encode the whole PEM certificate")
		}
	}
	return &o
}
