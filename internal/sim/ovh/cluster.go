package ovh

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"example.com/slipway/internal/sim/world"
)

// cluster joins the core's record of a cluster with what only OVHcloud knows.
type cluster struct {
	*world.Cluster
	*clusterState
}

type clusterState struct {
	Hidden  bool          `json:"hidden,omitempty"` // accepted, but not yet readable
	Status  string        `json:"status"`
	Shown   world.Version `json:"shown"` // may run ahead of Cluster.Version
	Region  string        `json:"region"`
	Plan    string        `json:"plan"`
	Config  config        `json:"config"`
	OIDC    *oidc         `json:"oidc,omitempty"`
	Updated time.Time     `json:"updated"`
	Queue   []operation   `json:"queue,omitempty"` // the first is running
	Rolling bool          `json:"rolling,omitempty"`
	Removed []nodeReply   `json:"removed,omitempty"`
}

func open(c *world.Cluster) cluster { return cluster{c, world.Get[clusterState](&c.Data)} }

// config is what a create and a reset both take, and a read gives back.
type config struct {
	UpdatePolicy          *string        `json:"updatePolicy"`
	KubeProxyMode         *string        `json:"kubeProxyMode"`
	PrivateNetworkID      *string        `json:"privateNetworkId"`
	NodesSubnetID         *string        `json:"nodesSubnetId"`
	LoadBalancersSubnetID *string        `json:"loadBalancersSubnetId"`
	IPAllocationPolicy    *ipAllocation  `json:"ipAllocationPolicy"`
	Routing               *routing       `json:"privateNetworkConfiguration,omitempty"`
	Customization         *customization `json:"customization"`
}

type ipAllocation struct {
	Pods     *string `json:"podsIpv4Cidr"`
	Services *string `json:"servicesIpv4Cidr"`
}

// complete checks a config and fills in its defaults.
func (f *config) complete(w *world.World, region, plan string) error {
	ips := world.Value(f.IPAllocationPolicy, ipAllocation{})
	asked := world.Value(f.Customization, customization{})
	if err := cmp.Or(
		invalid("updatePolicy", f.UpdatePolicy, updatePolicies...),
		invalid("kubeProxyMode", f.KubeProxyMode, "iptables", "ipvs"),
		f.checkNetwork(region),
		checkIPv4Block("podsIpv4Cidr", ips.Pods),
		checkIPv4Block("servicesIpv4Cidr", ips.Services),
		asked.check(),
	); err != nil {
		return err
	}
	pods := "10.2.0.0/16"
	if plan == "standard" {
		pods = "10.240.0.0/13"
	}
	f.IPAllocationPolicy = &ipAllocation{Pods: cmp.Or(ips.Pods, &pods), Services: cmp.Or(ips.Services, new("10.3.0.0/16"))}
	f.UpdatePolicy = cmp.Or(f.UpdatePolicy, new(updatePolicies[0]))
	f.KubeProxyMode = cmp.Or(f.KubeProxyMode, new("iptables"))
	if w.OptIn(switchForcesIPVS) {
		f.KubeProxyMode = new("ipvs")
	}
	f.Customization = new(defaultCustomization().with(w, asked))
	return nil
}

func checkIPv4Block(field string, text *string) error {
	block, err := netip.ParsePrefix(world.Value(text, "10.0.0.0/8"))
	return world.Require(err == nil && block.Addr().Is4(), "[%s] Given data is not valid for type ipv4Block", field)
}

func createCluster(c call) (any, error) {
	var body struct {
		config
		Name    string       `json:"name"`
		Region  string       `json:"region"`
		Version *string      `json:"version"`
		Plan    *string      `json:"plan"`
		Pool    *poolCreate  `json:"nodepool"`
		Pools   []poolCreate `json:"nodepools"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	if body.Pool != nil {
		body.Pools = append(body.Pools, *body.Pool)
	}
	plan := world.Value(body.Plan, "free")
	version, err := parseVersion(c.World, body.Version)
	err = cmp.Or(err,
		world.Require(body.Region != "", "[region] Property is mandatory"),
		world.Require(slices.Contains(regions, body.Region), "Region %s is not available", body.Region),
		invalid("plan", body.Plan, "free", "standard"),
		world.Require(plan == "standard" || !slices.Contains(multiZoneRegions, body.Region), "Region %s needs the standard plan", body.Region),
		body.complete(c.World, body.Region, plan),
	)
	var poolNames []string
	for _, p := range body.Pools {
		err = cmp.Or(err, p.check(c.World, body.Region, plan, poolNames))
		poolNames = append(poolNames, p.Name)
	}
	if err != nil {
		return nil, err
	}
	k := open(c.World.Create(name, c.World.Random().UUID(), body.Name))
	k.Version = version
	*k.clusterState = clusterState{
		Hidden: true, Status: statusInstalling, Shown: version, Region: body.Region, Plan: plan, Config: body.config, Updated: k.Now(),
	}
	for _, p := range body.Pools {
		poolOf(k.addPool(p)).Hidden = false
	}
	k.accept(operation{Kind: opInstall})
	return k.reply(), nil
}

type clusterReply struct {
	config
	ID                     string    `json:"id"`
	Name                   string    `json:"name"`
	Region                 string    `json:"region"`
	Plan                   string    `json:"plan"`
	Status                 string    `json:"status"`
	URL                    string    `json:"url"`
	NodesURL               string    `json:"nodesUrl"`
	Version                string    `json:"version"`
	NextUpgradeVersions    []string  `json:"nextUpgradeVersions"`
	IsUpToDate             bool      `json:"isUpToDate"`
	ControlPlaneIsUpToDate bool      `json:"controlPlaneIsUpToDate"`
	AuditLogsSubscribed    bool      `json:"auditLogsSubscribed"`
	CreatedAt              time.Time `json:"createdAt"`
	UpdatedAt              time.Time `json:"updatedAt"`
}

func (k cluster) reply() clusterReply {
	domain := ".c1." + strings.ToLower(k.Region) + ".k8s.ovh.net"
	patched := k.Shown == release(k.World(), k.Shown.Minor)
	r := clusterReply{
		config: k.Config, ID: k.ID, Name: k.Name, Region: k.Region, Plan: k.Plan, Status: k.status(),
		URL: k.ID[:6] + domain, NodesURL: k.ID[:6] + ".nodes" + domain, Version: built(k.Shown), NextUpgradeVersions: []string{},
		ControlPlaneIsUpToDate: patched,
		IsUpToDate:             patched && !slices.ContainsFunc(k.Nodes, func(n *world.Node) bool { return n.Version != k.Shown }),
		CreatedAt:              stamp(k.Created), UpdatedAt: stamp(k.Updated),
	}
	if k.Shown.Minor < newestMinor {
		r.NextUpgradeVersions = []string{release(k.Cluster.World(), k.Shown.Minor+1).Short()}
	}
	return r
}

func (k cluster) status() string { return troubled(k.Trouble, k.Status) }

// troubled is the status to show, given a fault.
func troubled(t *world.Trouble, status string) string {
	switch {
	case t == nil:
		return status
	case t.Failed:
		return cmp.Or(t.State, "ERROR")
	}
	return cmp.Or(t.State, "USER_ERROR")
}

func stamp(t time.Time) time.Time { return t.Truncate(time.Second) }

func listClusters(c call) (any, error) {
	ids := []string{}
	for _, k := range c.World.Clusters(name) {
		if !open(k).Hidden {
			ids = append(ids, k.ID)
		}
	}
	return ids, nil
}

func getCluster(c call) (any, error) { return c.reply(), nil }

func editCluster(c call) (any, error) {
	var body struct {
		Name         *string `json:"name"`
		UpdatePolicy *string `json:"updatePolicy"`
	}
	if err := cmp.Or(c.Decode(&body), invalid("updatePolicy", body.UpdatePolicy, updatePolicies...)); err != nil {
		return nil, err
	}
	return nil, c.request(operation{Kind: opEdit, Name: body.Name, Config: config{UpdatePolicy: body.UpdatePolicy}})
}

func putUpdatePolicy(c call) (any, error) {
	var body struct {
		UpdatePolicy string `json:"updatePolicy"`
	}
	if err := cmp.Or(c.Decode(&body), invalid("updatePolicy", &body.UpdatePolicy, updatePolicies...)); err != nil {
		return nil, err
	}
	return nil, c.request(operation{Kind: opEdit, Config: config{UpdatePolicy: &body.UpdatePolicy}})
}

func deleteCluster(c call) (any, error) {
	if c.Status == statusDeleting {
		return nothingToDo(c, "Cannot delete Cluster: Cluster status is DELETING")
	}
	c.Begin(world.Event{Kind: eventDelete})
	return nil, nil
}

func upgradeCluster(c call) (any, error) {
	var body struct {
		Strategy *string `json:"strategy"`
		Force    *bool   `json:"force"`
	}
	if err := cmp.Or(c.decodeOptional(&body), invalid("strategy", body.Strategy, "LATEST_PATCH", "NEXT_MINOR"), c.writable()); err != nil {
		return nil, err
	}
	op := operation{Kind: opPatch}
	if world.Value(body.Strategy, "") == "NEXT_MINOR" {
		op.Kind = opClimb
	}
	switch now := c.reply(); {
	case op.Kind == opClimb && len(now.NextUpgradeVersions) == 0:
		return nil, errors.New("[IntegrityError] 400: Cluster already runs the newest minor version")
	case op.Kind == opPatch && now.IsUpToDate:
		return nothingToDo(c, "Cluster is already up to date")
	}
	c.Record.Upgrades++
	c.accept(op)
	return nil, nil
}

func (c call) decodeOptional(into any) error {
	if len(c.Payload) == 0 {
		return nil
	}
	return c.Decode(into)
}

func resetCluster(c call) (any, error) {
	var body struct {
		config
		Name    *string `json:"name"`
		Version *string `json:"version"`
		Workers *string `json:"workerNodesPolicy"`
	}
	if err := c.decodeOptional(&body); err != nil {
		return nil, err
	}
	version, err := parseVersion(c.World, body.Version)
	if err := cmp.Or(err, invalid("workerNodesPolicy", body.Workers, "delete", "reinstall"), body.complete(c.World, c.Region, c.Plan)); err != nil {
		return nil, err
	}
	return nil, c.request(operation{
		Kind: opReset, Name: body.Name, Version: version, Config: body.config, KeepPools: world.Value(body.Workers, "") == "reinstall",
	})
}

func restartCluster(c call) (any, error) {
	var body struct {
		Force *bool `json:"force"`
	}
	if err := cmp.Or(c.decodeOptional(&body), c.writable()); err != nil {
		return nil, err
	}
	c.Record.Refreshes++
	c.accept(operation{Kind: opRestart})
	return nil, nil
}

func getKubeconfig(c call) (any, error) {
	if c.installing() {
		return nil, busy("read the kubeconfig of", "Cluster", c.status())
	}
	return struct {
		Content string `json:"content"`
	}{string(c.Kubeconfig(world.Public, world.ByCertificate).YAML())}, nil
}

func resetKubeconfig(c call) (any, error) { return nil, c.request(operation{Kind: opNewCA}) }

func etcdUsage(c call) (any, error) {
	return struct {
		Quota int `json:"quota"`
		Usage int `json:"usage"`
	}{400 << 20, 2<<20 + len(c.Nodes)<<16}, nil
}
