package ovh

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"example.com/slipway/internal/sim/world"
)

type routing struct {
	Gateway   string `json:"defaultVrackGateway"`
	AsDefault bool   `json:"privateNetworkRoutingAsDefault"`
}

func (f config) checkNetwork(region string) error {
	uuid := func(field string, id *string) error {
		return world.Require(id == nil || world.IsUUID(*id), "[%s] Given data is not valid for type uuid", field)
	}
	private, multiZone := f.PrivateNetworkID != nil, slices.Contains(multiZoneRegions, region)
	route := world.Value(f.Routing, routing{})
	gateway, err := netip.ParseAddr(route.Gateway)
	return cmp.Or(
		uuid("privateNetworkId", f.PrivateNetworkID), uuid("nodesSubnetId", f.NodesSubnetID), uuid("loadBalancersSubnetId", f.LoadBalancersSubnetID),
		world.Require(private || !multiZone, "privateNetworkId is mandatory in region %s", region),
		world.Require(private || f.NodesSubnetID == nil, "nodesSubnetId needs privateNetworkId"),
		world.Require(f.NodesSubnetID != nil || f.LoadBalancersSubnetID == nil, "loadBalancersSubnetId needs nodesSubnetId"),
		world.Require(private || route == routing{}, "privateNetworkConfiguration needs privateNetworkId"),
		world.Require(route.Gateway == "" || err == nil && gateway.Is4(), "[defaultVrackGateway] Given data is not an IPv4 address"),
		world.Require(route.Gateway == "" || !multiZone && region != "RBX-A", "defaultVrackGateway is not supported in region %s", region),
	)
}

func getRouting(c call) (any, error) { return world.Value(c.Config.Routing, routing{}), nil }

func putRouting(c call) (any, error) {
	wanted := c.Config
	wanted.Routing = new(routing)
	if err := cmp.Or(c.Decode(wanted.Routing), wanted.checkNetwork(c.Region)); err != nil {
		return nil, err
	}
	return message{"Private network configuration updated"}, c.request(operation{Kind: opRouting, Config: config{Routing: wanted.Routing}})
}

func putLoadBalancersSubnet(c call) (any, error) {
	var body struct {
		ID *string `json:"loadBalancersSubnetId"`
	}
	err := c.Decode(&body)
	wanted := c.Config
	wanted.LoadBalancersSubnetID = body.ID
	if err := cmp.Or(err, wanted.checkNetwork(c.Region)); err != nil {
		return nil, err
	}
	return nil, c.request(operation{Kind: opSubnet, Config: config{LoadBalancersSubnetID: body.ID}})
}

func getAllowList(c call) (any, error) { return append([]string{}, c.AllowList...), nil }

// changeAllowList replaces the list on PUT and appends to it on POST.
func changeAllowList(c call) (any, error) {
	var body struct {
		IPs []string `json:"ips"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	for _, text := range body.IPs {
		if block, err := world.ParseBlock(text); err != nil || block.Addr().Is6() && c.harsh(switchRefusesIPv6) {
			return nil, fmt.Errorf("[ips] Given data (%s) is not valid for type ipBlock", text)
		}
	}
	if err := world.Require(body.IPs != nil, "[ips] Given data is not valid for type ipBlock[]"); err != nil {
		return nil, err
	}
	if c.Method == http.MethodPost {
		body.IPs = append(append([]string{}, c.AllowList...), body.IPs...)
	}
	if c.harsh(switchRewords) {
		body.IPs = world.Reworded(body.IPs)
	}
	return body.IPs, c.request(operation{Kind: opAllowList, AllowList: body.IPs})
}

func removeFromAllowList(c call) (any, error) {
	ip := c.PathValue("ip")
	if !slices.Contains(c.AllowList, ip) {
		return nil, notFound("IP restriction " + ip)
	}
	rest := slices.DeleteFunc(slices.Clone(c.AllowList), func(text string) bool { return text == ip })
	return nil, c.request(operation{Kind: opAllowList, AllowList: rest})
}
