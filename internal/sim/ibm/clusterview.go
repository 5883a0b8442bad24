package ibm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/slipway/internal/sim/world"
)

func getCluster(r *world.Request, c cluster) (world.Reply, error) {
	if c.classic() && r.URL.Query().Has("v1-compatible") {
		return found(c.flat())
	}
	return found(c.nested())
}

func getFlatCluster(r *world.Request, c cluster) (world.Reply, error) {
	reply := c.flat()
	if r.URL.Query().Get("showResources") == "true" {
		for _, z := range c.zones() {
			for _, id := range []string{z.PrivateVLAN, z.PublicVLAN} {
				if vlan := (vlanReply{ID: id, Zone: z.Name, Region: reply.Region}); id != "" && !slices.Contains(reply.VLANs, vlan) {
					reply.VLANs = append(reply.VLANs, vlan)
				}
			}
		}
	}
	return found(reply)
}

func listClusters[T any](kind infrastructure, shape func(cluster) T) handler {
	return func(r *world.Request) (world.Reply, error) {
		items := []T{}
		for _, c := range clustersIn(r.World, resourceGroup(r)) {
			if c.Provider == kind && !c.Hidden {
				items = append(items, shape(c))
			}
		}
		return found(items)
	}
}

func (c cluster) zones() (zones []zone) {
	for _, p := range c.pools() {
		if !p.Hidden {
			zones = append(zones, p.Shown.Zones...)
		}
	}
	return zones
}

func (c cluster) zoneNames() []string {
	names := []string{}
	for _, z := range c.zones() {
		names = append(names, z.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c cluster) updating() bool { return c.Operation != nil && c.Operation.Kind == opUpdate }

func (c cluster) common() clusterCommon {
	at := c.place()
	reply := clusterCommon{
		ID: c.ID, Name: c.Name, Region: at.region, Location: at.city, ResourceGroup: c.Group,
		PodSubnet: c.PodSubnet, ServiceSubnet: c.ServiceSubnet, CreatedDate: stamp(c.Created.Unix()).String(),
		MasterKubeVersion: c.Master.String(), VersionEOS: endOfService(c.Master), Type: c.Master.product(),
		WorkerCount: len(c.Nodes), WorkerZones: c.zoneNames(), MultiAZCapable: true, IsPaid: true,
		ImageSecurityEnabled: c.Shown.ImageSecurity, DisableAutoUpdate: !c.Shown.AutoUpdate,
	}
	reply.State, reply.Status = c.state()
	if c.masterUp() {
		reply.ResourceGroupName = choose(c.Group == defaultGroup, "Default", "group-"+c.Group)
	}
	target := c.Master
	if next, ok := nextMinor(target); ok && c.harsh(switchTargetNextMinor) {
		target = next
	}
	if c.updating() {
		target = c.Operation.To
		reply.MasterKubeVersion = pendingText(c.Master, target)
		if c.harsh(switchNoPendingMarker) {
			reply.MasterKubeVersion = strings.TrimSuffix(reply.MasterKubeVersion, " (pending)")
		}
	}
	reply.TargetVersion = masterBuild(target, c.patches()).String()
	return reply
}

// failure is the word for a failure in the cluster's present phase.
func (c cluster) failure() string {
	switch {
	case c.Deleting:
		return "delete_failed"
	case !c.masterUp():
		return "deploy_failed"
	}
	return "update_failed"
}

func (c cluster) healthKnown() bool {
	return c.masterUp() && c.reached(c.MasterReady.Add(c.World().Scale(healthUnknownFor)))
}

// state stays "normal" through a refresh or a KMS change, which only the master's fields show.
func (c cluster) state() (state, status string) {
	well := len(c.workersWhere(func(w worker) bool { return w.Ready() && w.State == stateDeployed }))
	switch t := c.Trouble; {
	case t != nil && t.Failed && (c.Deleting || !c.masterUp()):
		return cmp.Or(t.State, c.failure()), "The operation failed."
	case t != nil:
		return cmp.Or(t.State, "critical"), "The master cannot be reached."
	case c.Deleting:
		return choose(c.masterUp(), "deleting", "aborted"), ""
	case !c.masterUp():
		return "deploying", ""
	case c.updating():
		return "updating", ""
	case well > 0 && well == len(c.Nodes):
		return "normal", "All Workers Normal"
	case c.IngressAt.IsZero() && !c.healthKnown():
		return "deployed", ""
	case c.IngressAt.IsZero():
		return choose(c.harsh(switchRoughCreate), "warning", "pending"), "The worker nodes are being provisioned and are not available in the cluster"
	case well == 0:
		return "critical", "All workers are down."
	}
	return "warning", fmt.Sprintf("%d of %d workers are not available.", len(c.Nodes)-well, len(c.Nodes))
}

func (c cluster) master() masterReply {
	reply := masterReply{
		MasterState: "deployed", MasterStatus: "Ready", MasterHealth: choose(c.healthKnown(), "normal", ""),
		MasterStatusModifiedDate: c.MasterDate.String(), ModifiedDate: stamp(c.Created.Unix()).String(),
	}
	switch {
	case c.Trouble != nil && c.Trouble.Failed:
		reply.MasterState, reply.MasterStatus = cmp.Or(c.Trouble.State, c.failure()), "The operation failed. IBM Support has been notified."
	case c.Deleting:
		reply.MasterState, reply.MasterStatus = "deleting", "Delete in progress."
	case !c.masterUp():
		reply.MasterState, reply.MasterStatus = "deploying", "Deploy in progress."
	case c.Operation != nil:
		reply.MasterState, reply.MasterStatus = "updating", c.Operation.Kind+" in progress."
	case c.Cancellation != nil:
		reply.MasterState, reply.MasterStatus = c.Cancellation.State, c.Cancellation.Status
	}
	if c.Trouble != nil {
		reply.MasterHealth = "error"
	}
	return reply
}

// url is empty until the master is up, though the endpoint's flag is true from the start.
func (c cluster) url(via world.Endpoint) string {
	return choose(c.masterUp() && c.offers(via), c.KubeURL(via), "")
}

func (c cluster) offers(via world.Endpoint) bool {
	return via == world.Public && c.Public || via == world.Private && c.Private || via == world.VPE && !c.classic()
}

func (c cluster) defaultEndpoint() world.Endpoint {
	return choose(c.Public, world.Public, world.Private)
}

func (c cluster) endpoints() endpointsReply {
	return endpointsReply{
		PrivateEnabled: c.Private, PrivateURL: c.url(world.Private),
		PublicEnabled: c.Public, PublicURL: c.url(world.Public),
	}
}

func (c cluster) features() featuresReply {
	return featuresReply{KeyProtectEnabled: c.KeyProtect, PullSecretApplied: !c.harsh(switchRoughCreate)}
}

func (c cluster) ingress() ingressReply {
	switch {
	case c.reached(c.IngressAt):
		secret := strings.ToLower(c.Name) + "-" + accountID + "-0000"
		return ingressReply{
			Hostname: secret + "." + c.place().region + ".containers.appdomain.example", SecretName: secret,
			Status: "healthy", Message: "All Ingress components are healthy.",
		}
	case !c.IngressAt.IsZero():
		return ingressReply{Status: "warning", Message: "Some Ingress components are in a warning state."}
	case c.healthKnown():
		return ingressReply{Status: "unknown", Message: "The Ingress status is unknown."}
	}
	return ingressReply{}
}

func (c cluster) item() clusterItem {
	return clusterItem{
		clusterCommon: c.common(), Datacenter: choose(c.classic(), c.HomeZone, c.place().metro+"02"),
		Provider: string(c.Provider), Entitlement: c.Entitlement, MasterURL: c.url(c.defaultEndpoint()), Ingress: c.ingress(),
	}
}

func (c cluster) nested() nestedCluster {
	reply := nestedCluster{
		clusterItem: c.item(), CRN: c.crn(), Lifecycle: c.master(), ServiceEndpoints: c.endpoints(), Features: c.features(),
		Offering: c.Offering, SupportedOperatingSystems: c.Master.operatingSystems(), NetworkPlugin: c.NetworkPlugin,
		KonnectivityServerURL: c.url(world.VPE), VirtualPrivateEndpointURL: c.url(world.VPE),
	}
	if c.Master.openShift() {
		reply.IgnitionServerURL = reply.MasterURL
	}
	if !c.classic() {
		reply.VPCs, reply.SecureByDefault = []string{c.VPC}, "enabled"
		reply.OutboundTrafficProtection = choose(c.Shown.OutboundProtection, "enabled", "disabled")
	}
	return reply
}

func (c cluster) flat() flatCluster {
	item := c.item()
	item.Addons = []string{}
	return flatCluster{
		clusterCommon: item.clusterCommon, masterReply: c.master(), endpointsReply: c.endpoints(), featuresReply: c.features(),
		CRN: c.crn(), DataCenter: item.Datacenter, ServerURL: item.MasterURL, VLANs: []vlanReply{}, WorkerVLANs: []vlanReply{},
		IngressHostname: item.Ingress.Hostname, IngressSecretName: item.Ingress.SecretName,
		IngressStatus: item.Ingress.Status, IngressMessage: item.Ingress.Message,
	}
}

func listALBs(_ *world.Request, c cluster) (world.Reply, error) {
	if c.Master.openShift() && c.harsh(switchALBRefused) {
		return none, badRequest("This operation is not supported for your cluster's version.")
	}
	reply := struct {
		ID   string     `json:"id"`
		ALBs []albReply `json:"alb"`
	}{ID: c.ID}
	if c.Master.openShift() || !c.reached(c.IngressAt) {
		return found(reply)
	}
	for i, name := range c.zoneNames() {
		for _, kind := range []string{"public", "private"} {
			on := (kind == "public") == c.Public
			reply.ALBs = append(reply.ALBs, albReply{
				ID: fmt.Sprintf("%s-cr%s-alb%d", kind, c.ID, i+1), Type: kind, Zone: name, Enable: on, NumOfInstances: "2",
				State: choose(on, "enabled", "disabled"), Status: choose(on, "healthy", ""),
				LoadBalancerHostname: choose(on && !c.classic(), c.ID[:8]+"-"+c.place().region+".lb.appdomain.example", ""),
			})
		}
	}
	return found(reply)
}
