package ionos

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/internal/sim/world"
)

// cluster joins the core's record of a cluster with what only IONOS knows.
type cluster struct {
	*world.Cluster
	*clusterState
}

type clusterState struct {
	lifecycle
	Shown    clusterSettings   `json:"shown"` // may run ahead of the work
	Fixed    clusterFixed      `json:"fixed"`
	Queue    []clusterSettings `json:"queue,omitempty"` // the first is running
	Requests []string          `json:"requests,omitempty"`
}

func open(c *world.Cluster) cluster { return cluster{c, world.Get[clusterState](&c.Data)} }

type (
	// clusterPut is the properties that can change, as the wire has them.
	clusterPut struct {
		Name      string   `json:"name"`
		Version   *string  `json:"k8sVersion,omitempty"`
		Window    *window  `json:"maintenanceWindow,omitempty"`
		AllowList []string `json:"apiSubnetAllowList,omitempty"`
		Buckets   []bucket `json:"s3Buckets,omitempty"`
	}
	clusterFixed struct {
		Public       *bool  `json:"public,omitempty"`
		Location     string `json:"location,omitempty"`
		NATGatewayIP string `json:"natGatewayIp,omitempty"`
		NodeSubnet   string `json:"nodeSubnet,omitempty"`
	}
	clusterPost struct {
		clusterPut
		clusterFixed
	}
	clusterProperties struct {
		clusterPost
		Upgrades []string `json:"availableUpgradeVersions,omitzero"`
		Viable   []string `json:"viableNodePoolVersions,omitzero"`
	}
	// clusterSettings is a whole clusterPut with its version resolved.
	clusterSettings struct {
		clusterPut
		Release world.Version `json:"release"`
	}
	bucket struct {
		Name string `json:"name"`
	}
)

func (p *clusterPut) normalize(w *world.World) error {
	if p.AllowList != nil && w.OptIn(switchNoAllowList) {
		return apiError{http.StatusUnprocessableEntity, "439",
			"[(root).properties.apiSubnetAllowList] The usage of 'apiSubnetAllowList' is not supported in your contract."}
	}
	err := cmp.Or(
		checkName(p.Name), p.Window.normalize(),
		field(len(p.Buckets) <= 1, "s3Buckets", "takes one bucket at most"),
		field(!slices.Contains(p.Buckets, bucket{}), "s3Buckets.name", "is required"),
	)
	for _, text := range p.AllowList {
		_, bad := world.ParseBlock(text)
		err = cmp.Or(err, field(bad == nil, "apiSubnetAllowList", "holds an invalid address: "+text))
	}
	if err == nil && len(p.AllowList) > 0 && w.Harsh(switchRewords) {
		p.AllowList = world.Reworded(p.AllowList)
	}
	return err
}

var location = regexp.MustCompile(`^[a-z]{2}/[a-z]{3}(/[0-9])?$`)

func (f clusterFixed) check() error {
	public := world.Value(f.Public, true)
	subnet, err := netip.ParsePrefix(f.NodeSubnet)
	return cmp.Or(
		field(public || f.Location != "", "location", "is required for a private cluster"),
		field(public || f.NATGatewayIP != "", "natGatewayIp", "is required for a private cluster"),
		field(f.Location == "" || location.MatchString(f.Location), "location", "is not a known location"),
		field(f.NATGatewayIP == "" || isAddress(f.NATGatewayIP), "natGatewayIp", "must be an IP address"),
		field(f.NodeSubnet == "" || err == nil && subnet.Addr().Is4() && subnet.Bits() == 16, "nodeSubnet", "must be an IPv4 /16"),
	)
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func createCluster(c call) (world.Reply, error) {
	body, err := properties[clusterPost](c)
	if err != nil {
		return world.Reply{}, err
	}
	version, err := choose(c.World, body.Version, newestPatch(c.World, defaultMinor), allReleases(c.World), forCluster)
	if err := cmp.Or(body.normalize(c.World), body.check(), err); err != nil {
		return world.Reply{}, err
	}
	c.cluster = open(c.World.Create(name, c.World.Random().UUID(), body.Name))
	c.lifecycle, c.Fixed, c.Version = newLifecycle(c.Now()), body.clusterFixed, version
	c.Public = world.Value(body.Public, true)
	c.Private, c.Fixed.Public = !c.Public, new(c.Public)
	if c.Private {
		c.Fixed.NodeSubnet = cmp.Or(c.Fixed.NodeSubnet, "10.0.0.0/16")
	}
	if c.World.Harsh(switchFillsLocation) {
		c.Fixed.Location = cmp.Or(c.Fixed.Location, "de/fra")
	}
	body.Window = cmp.Or(body.Window, pickWindow(c.Random()))
	c.show(clusterSettings{body.clusterPut, version})
	c.Begin(world.Event{Kind: eventDeploy})

	reply := c.clusterResource(c.cluster, c.Shown, 0)
	reply.Properties, reply.Entities = clusterPost{body.clusterPut, c.Fixed}, nil
	return c.accepted(&reply)
}

// clusterResource embeds the pools from depth 2 on.
func (c call) clusterResource(k cluster, s clusterSettings, depth int) resource {
	s.Version = new(s.Release.String())
	r := c.link("k8s", "/k8s/"+k.ID)
	r.Metadata = k.metadata(k.Trouble)
	r.Properties = clusterProperties{
		clusterPost: clusterPost{s.clusterPut, k.Fixed},
		Upgrades:    texts(upgrades(c.World, s.Release)), Viable: texts(viable(c.World, s.Release)),
	}
	r.Entities = &entities{NodePools: c.collection("/k8s/" + k.ID + "/nodepools")}
	if depth >= 2 {
		r.Entities.NodePools.Items = c.poolResources(k)
	}
	return r
}

func listClusters(c call) (world.Reply, error) {
	var items []resource
	for _, found := range c.World.Clusters(name) {
		if k := open(found); !k.Hidden {
			items = append(items, c.clusterResource(k, k.Shown, c.depth-1))
		}
	}
	return c.list("/k8s", items, func(r resource) string { return r.Properties.(clusterProperties).Name })
}

func getCluster(c call) (world.Reply, error) {
	return world.JSON(http.StatusOK, c.clusterResource(c.cluster, c.Shown, c.depth)), nil
}

func putCluster(c call) (world.Reply, error) {
	body, err := properties[clusterPut](c)
	if err != nil {
		return world.Reply{}, err
	}
	version, err := choose(c.World, body.Version, c.Shown.Release, upgrades(c.World, c.Shown.Release), forCluster)
	switch err := cmp.Or(body.normalize(c.World), err); {
	case err != nil:
		return world.Reply{}, err
	case !c.takesPut(c.World, c.Trouble):
		return world.Reply{}, errClusterBusy
	case version.Minor > c.Version.Minor && c.World.Harsh(switchPoolsBlock) &&
		slices.ContainsFunc(c.Pools, func(p *world.Pool) bool { return p.Version.Minor < c.Version.Minor }):
		return world.Reply{}, cannot("1829", "because the K8s version %s is not viable for cluster: upgrade its nodepools first", version)
	}
	if !c.World.Harsh(switchPutReplaces) {
		body.Window = cmp.Or(body.Window, c.Shown.Window)
		body.AllowList, body.Buckets = kept(body.AllowList, c.Shown.AllowList), kept(body.Buckets, c.Shown.Buckets)
	}
	body.Window = cmp.Or(body.Window, pickWindow(c.Random()))
	if version != c.Shown.Release {
		c.Record.Upgrades++
	}
	wanted := clusterSettings{body, version}
	if c.World.OptIn(switchValuesBeforeState) {
		c.show(wanted)
	}
	c.Begin(world.Event{Kind: eventUpdate, Data: world.Pack(wanted)})
	return c.accepted(new(c.clusterResource(c.cluster, wanted, 0)))
}

// kept is the list that was sent, or the old one if none was.
func kept[T any](sent, old []T) []T {
	if sent == nil {
		return old
	}
	return sent
}

func deleteCluster(c call) (world.Reply, error) {
	switch {
	case c.State != stateActive && !failed(c.Trouble) && c.World.Harsh(switchBusyRefuses):
		return world.Reply{}, errClusterBusy
	case c.going():
		return world.Reply{Status: http.StatusAccepted, NoEffect: true}, nil
	case len(c.Pools) > 0 && c.World.Harsh(switchPoolsBlock):
		return world.Reply{}, cannot("1898", "because the cluster still has nodepools.")
	}
	c.Begin(world.Event{Kind: eventDestroy})
	return c.accepted(nil)
}

func getKubeconfig(c call) (world.Reply, error) {
	if c.State == stateDeploying && c.World.Harsh(switchSparseReplies) {
		return world.Reply{}, errNotFound
	}
	via := world.Public
	if c.Private {
		via = world.Private
	}
	config := c.Kubeconfig(via, world.ByToken)
	if strings.Contains(c.Header.Get("Accept"), "application/json") {
		return world.JSON(http.StatusOK, config), nil
	}
	return world.Raw(http.StatusOK, "application/yaml", config.YAML()), nil
}
