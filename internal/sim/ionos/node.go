package ionos

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/slipway/internal/sim/world"
)

const (
	nodeProvisioning = "PROVISIONING"
	nodeReady        = "READY"
	nodeTerminating  = "TERMINATING"
)

type nodeState struct {
	State      string `json:"state"`
	ServerType string `json:"serverType"`
	Doomed     bool   `json:"doomed,omitempty"` // to go once its successor is up
}

func nodeOf(n *world.Node) *nodeState { return world.Get[nodeState](&n.Data) }

type nodeProperties struct {
	Name      string `json:"name"`
	PublicIP  string `json:"publicIP,omitempty"`
	PrivateIP string `json:"privateIP,omitempty"`
	Version   string `json:"k8sVersion"`
}

func (c call) nodeResource(n *world.Node) resource {
	state, created := nodeOf(n).State, n.Created.Truncate(time.Second)
	if n.Trouble != nil && state == nodeReady { // IONOS has no failed state for a node
		state = "BUSY"
	}
	if n.Trouble != nil {
		state = cmp.Or(n.Trouble.State, state)
	}
	props := nodeProperties{Name: n.Name, PublicIP: n.IP, Version: n.Version.String()}
	if c.Private {
		props.PublicIP, props.PrivateIP = "", n.IP
	}
	r := c.link("node", "/k8s/"+c.Cluster.ID+"/nodepools/"+n.Pool+"/nodes/"+n.ID)
	r.Metadata = &metadata{State: state, ETag: etag(n.Created), CreatedDate: created, LastModifiedDate: created, LastSoftwareUpdatedDate: created}
	r.Properties = props
	return r
}

func listNodes(c call) (world.Reply, error) {
	var items []resource
	for _, n := range c.PoolNodes(c.pool.ID) {
		items = append(items, c.nodeResource(n))
	}
	return c.list("/k8s/"+c.Cluster.ID+"/nodepools/"+c.pool.ID+"/nodes", items, func(r resource) string { return r.Properties.(nodeProperties).Name })
}

func getNode(c call) (world.Reply, error) {
	return world.JSON(http.StatusOK, c.nodeResource(c.node)), nil
}

func replaceNode(c call) (world.Reply, error) {
	if !poolOf(c.pool).takesPut(c.World, c.pool.Trouble) {
		return world.Reply{}, errPoolBusy
	}
	c.CountReload(c.node)
	c.Begin(world.Event{Kind: eventNodeReplace, Pool: c.pool.ID, Node: c.node.ID})
	return c.accepted(nil)
}

func deleteNode(c call) (world.Reply, error) {
	s := poolOf(c.pool)
	if s.State != stateActive || failed(c.pool.Trouble) {
		return world.Reply{}, errPoolBusy
	}
	if least, _ := s.Shown.AutoScaling.bounds(); c.pool.Size <= max(least, 1) {
		return world.Reply{}, cannot("1826", "because the nodepool would fall below its minimum node count.")
	}
	c.Begin(world.Event{Kind: eventNodeDelete, Pool: c.pool.ID, Node: c.node.ID})
	return c.accepted(nil)
}

func (k cluster) applyToNode(p *world.Pool, e world.Event) {
	n, s := k.Node(e.Node), poolOf(p)
	if n == nil || s.going() {
		return
	}
	switch e.Kind {
	case eventNodeReplace:
		nodeOf(n).Doomed = true
		k.enqueuePool(p, s.latest())
	case eventNodeDelete:
		wanted := s.latest()
		if least, _ := wanted.AutoScaling.bounds(); least > 0 {
			wanted.NodeCount = new(max(least, p.Size-1))
		}
		k.TakeDown(n)
		k.retire(n)
		k.enqueuePool(p, wanted)
	case eventNodeUp:
		nodeOf(n).State = nodeReady
		k.NodeUp(n)
		k.converge(p)
	case eventNodeGone:
		k.RemoveNode(n)
		k.converge(p)
	}
}

// converge takes the next step of the pool's running operation once its nodes are at rest.
// A stale node is replaced one at a time, its successor first.
func (k cluster) converge(p *world.Pool) {
	s, nodes := poolOf(p), k.PoolNodes(p.ID)
	if len(s.Queue) == 0 || k.Pending(func(e world.Event) bool { return e.Pool == p.ID && e.Phase != world.PhaseBegin }) {
		return
	}
	serverType := *s.Queue[0].ServerType
	stale := func(n *world.Node) bool {
		return nodeOf(n).Doomed || n.Version != p.Version || nodeOf(n).ServerType != serverType
	}
	switch firstStale := slices.IndexFunc(nodes, stale); {
	case len(nodes) < p.Size:
		for range p.Size - len(nodes) {
			k.addNode(p, serverType, nodeInstallTime)
		}
	case len(nodes) > p.Size && firstStale >= 0:
		k.retire(nodes[firstStale])
	case len(nodes) > p.Size:
		for _, n := range nodes[p.Size:] {
			k.retire(n)
		}
	case firstStale >= 0:
		k.addNode(p, serverType, nodeReplaceTime)
	default:
		k.Finish(poolSettleTime, world.Event{Kind: eventUpdated, Pool: p.ID})
	}
}

func (k cluster) addNode(p *world.Pool, serverType string, took time.Duration) {
	r := k.Random()
	n := k.AddNode(&world.Node{
		ID: r.UUID(), Name: p.Name + "-" + r.Hex(10), ProviderID: "ionos://" + r.UUID(), Pool: p.ID, Version: p.Version,
		IP: fmt.Sprintf("198.18.%d.%d", r[30], r[31]), Data: world.Pack(nodeState{State: nodeProvisioning, ServerType: serverType}),
	})
	k.Finish(took, world.Event{Kind: eventNodeUp, Pool: p.ID, Node: n.ID})
}

func (k cluster) retire(n *world.Node) {
	k.NodeDown(n)
	nodeOf(n).State = nodeTerminating
	k.After(nodeRemoveTime, world.Event{Kind: eventNodeGone, Pool: n.Pool, Node: n.ID})
}
