package ibm

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"slices"

	"example.com/slipway/internal/sim/world"
)

const (
	defaultGroup = "0123456789abcdef0123456789abcdef"
	defaultPool  = "default"
)

var clusterName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]{0,34}$`)

func createVPCCluster(r *world.Request) (world.Reply, error) {
	var body createVPCClusterRequest
	if err := r.Decode(&body); err != nil {
		return none, err
	}
	v, err := parseVersion(body.KubeVersion)
	switch {
	case err != nil:
		return none, err
	case body.Provider != string(onVPC):
		return none, badRequest("The provider must be '%s'.", onVPC)
	case body.WorkerPool.VPCID == "":
		return none, badRequest("The worker pool needs a 'vpcID'.")
	case v.openShift() && body.COSInstanceCRN == "":
		return none, missingCOS()
	case !slices.Contains([]string{"", "Calico", "OVNKubernetes"}, body.NetworkPlugin):
		return none, badRequest("The network plugin '%s' is not supported.", body.NetworkPlugin)
	case body.Offering != "" && body.Offering != v.product() && (body.Offering != "openshift-vs" || !v.openShift()):
		return none, badRequest("The offering '%s' does not go with version %s.", body.Offering, v.Short())
	}
	c, err := create(r, body.Name, clusterData{
		Provider: onVPC, Master: v, VPC: body.WorkerPool.VPCID, Entitlement: body.Entitlement,
		PodSubnet: cmp.Or(body.PodSubnet, "172.17.0.0/18"), ServiceSubnet: body.ServiceSubnet,
		NetworkPlugin: cmp.Or(body.NetworkPlugin, "Calico"), Offering: cmp.Or(body.Offering, v.product()),
		Wanted: clusterSettings{
			Public: !body.DisablePublicServiceEndpoint, Private: true,
			OutboundProtection: !body.DisableOutboundTrafficProtection, AutoUpdate: true,
		},
	}, body.WorkerPool.Name, body.WorkerPool.data(body.WorkerPool.HostPoolID))
	if err != nil {
		return none, err
	}
	return created(r, createdReply{ClusterID: c.ID})
}

func createClassicCluster(r *world.Request) (world.Reply, error) {
	var body createClassicClusterRequest
	if err := r.Decode(&body); err != nil {
		return none, err
	}
	v, err := parseVersion(body.MasterVersion)
	if err != nil {
		return none, err
	}
	public := body.PublicServiceEndpoint || !body.PrivateServiceEndpoint
	if v.openShift() && !public {
		return none, badRequest("A classic OpenShift cluster needs the public service endpoint.")
	}
	first := createClassicPoolRequest{
		MachineType: body.MachineType, SizePerZone: body.WorkerNum, Isolation: body.Isolation,
		DiskEncryption: body.DiskEncryption, OperatingSystem: body.OperatingSystem,
		Zones: []classicZoneFields{{ID: body.DataCenter, PrivateVLAN: body.PrivateVLAN, PublicVLAN: body.PublicVLAN}},
	}
	c, err := create(r, body.Name, clusterData{
		Provider: onClassic, Master: v, Entitlement: body.Entitlement,
		PodSubnet: cmp.Or(body.PodSubnet, "172.30.0.0/16"), ServiceSubnet: body.ServiceSubnet,
		NetworkPlugin: "Calico", Offering: v.product(),
		Wanted: clusterSettings{Public: public, Private: body.PrivateServiceEndpoint, AutoUpdate: !body.DisableAutoUpdate},
	}, body.PoolName, first.data())
	if err != nil {
		return none, err
	}
	return created(r, createdReply{ID: c.ID})
}

func created(r *world.Request, reply createdReply) (world.Reply, error) {
	if r.World.Harsh(switchRoughCreate) {
		reply.Warnings = &warningReply{IncidentID: r.ID, Items: []apiError{pullSecretWarning()}}
	}
	return world.JSON(http.StatusCreated, reply), nil
}

func create(r *world.Request, name string, data clusterData, poolName string, first poolData) (cluster, error) {
	data.Group = cmp.Or(resourceGroup(r), defaultGroup)
	data.ServiceSubnet = cmp.Or(data.ServiceSubnet, "172.21.0.0/16")
	data.Master = masterBuild(data.Master, r.World.NewPatches(cloudName))
	data.Hidden, data.TellsPrivate = true, data.Wanted.Private
	poolName = cmp.Or(poolName, defaultPool)
	if len(first.Wanted.Zones) > 0 {
		data.HomeZone = first.Wanted.Zones[0].Name
	}
	draft := cluster{clusterData: &data}
	if err := draft.checkNew(name, poolName, first); err != nil {
		return cluster{}, err
	}
	if _, taken := lookUp(r.World, choose(r.World.Harsh(switchNamesPerGroup), data.Group, ""), name); taken {
		return cluster{}, clusterNameTaken()
	}

	wc := r.World.Create(cloudName, "c"+r.World.Random().Hex(19), name)
	wc.Data, wc.Version = world.Pack(data), data.Master.Version
	c := clusterOf(wc)
	c.show(c.Wanted)
	c.addPool(poolName, first)
	c.Begin(world.Event{Kind: clusterShows})
	return c, nil
}

// checkNew works on a cluster that the core does not have yet.
func (c cluster) checkNew(name, poolName string, first poolData) error {
	if !clusterName.MatchString(name) {
		return badRequest("A cluster's name starts with a letter, and holds up to 35 letters, digits, dots and hyphens.")
	}
	for _, subnet := range []string{c.PodSubnet, c.ServiceSubnet} {
		if _, err := netip.ParsePrefix(subnet); err != nil {
			return badRequest("The subnet '%s' is not in CIDR notation.", subnet)
		}
	}
	if err := c.checkPool(poolName, first); err != nil {
		return err
	}
	if first.Wanted.workers() < c.minimumWorkers() {
		return belowMinimum(c.minimumWorkers())
	}
	return nil
}

func (c cluster) startDeploying() {
	c.Hidden = false
	c.MasterDate.advance(c.Now())
	c.After(firstWorkersListed, world.Event{Kind: poolBalances, Pool: c.Pools[0].ID})
	c.Finish(choose(c.Master.openShift(), deployOpenShift, deployKubernetes), world.Event{Kind: masterDeployed})
}

func (c cluster) finishDeploying() {
	c.MasterReady = c.Now()
	c.MasterDate.advance(c.Now())
	for _, w := range c.workersWhere(func(w worker) bool { return w.State == stateProvisionPending }) {
		w.provision(buildFirstWorkers)
	}
}

func deleteCluster(r *world.Request, c cluster) (world.Reply, error) {
	if !slices.Contains([]string{"", "true", "false"}, r.URL.Query().Get("deleteResources")) {
		return none, badRequest("'deleteResources' must be true or false.")
	}
	return c.delete()
}

func (c cluster) delete() (world.Reply, error) {
	if c.Doomed {
		return c.repeated("The cluster is already being deleted.")
	}
	c.Doomed = true
	c.Begin(world.Event{Kind: deletionBegins})
	return answer(http.StatusNoContent, nil)
}
