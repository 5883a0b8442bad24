package ovh

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"example.com/slipway/internal/sim/world"
)

// keptRemovedNodes bounds what ?history=true remembers.
const keptRemovedNodes = 20

type nodeState struct {
	Status   string     `json:"status"`
	Instance string     `json:"instance"`
	Flavor   string     `json:"flavor"`
	Updated  time.Time  `json:"updated"`
	Deployed *time.Time `json:"deployed,omitempty"`
}

func nodeOf(n *world.Node) *nodeState { return world.Get[nodeState](&n.Data) }

type nodeReply struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	NodePoolID string     `json:"nodePoolId"`
	ProjectID  string     `json:"projectId"`
	InstanceID *string    `json:"instanceId"`
	Flavor     string     `json:"flavor"`
	Status     string     `json:"status"`
	Version    string     `json:"version"`
	IsUpToDate bool       `json:"isUpToDate"`
	CreatedAt  time.Time  `json:"createdAt"`
	UpdatedAt  time.Time  `json:"updatedAt"`
	DeployedAt *time.Time `json:"deployedAt"`
	DeletedAt  *time.Time `json:"deletedAt"`
}

func (k cluster) nodeReply(n *world.Node) nodeReply {
	s := nodeOf(n)
	r := nodeReply{
		ID: n.ID, Name: n.Name, NodePoolID: n.Pool, ProjectID: world.OVHProject, Flavor: s.Flavor, Status: troubled(n.Trouble, s.Status),
		Version: built(n.Version), IsUpToDate: n.Version == release(k.World(), k.Shown.Minor),
		CreatedAt: stamp(n.Created), UpdatedAt: stamp(s.Updated), DeployedAt: s.Deployed,
	}
	if n.Joined {
		r.InstanceID = &s.Instance
	}
	return r
}

func listNodes(c call) (any, error) {
	nodes := []nodeReply{}
	for _, n := range c.Nodes {
		nodes = append(nodes, c.nodeReply(n))
	}
	if c.URL.Query().Get("history") == "true" {
		nodes = append(nodes, c.Removed...)
	}
	nodes = slices.DeleteFunc(nodes, func(n nodeReply) bool { return c.pool != nil && n.NodePoolID != c.pool.ID })
	size := 100
	if c.harsh(switchSmallPages) {
		size = 2
	}
	from, err := strconv.Atoi(cmp.Or(c.Header.Get("X-Pagination-Cursor"), "0"))
	if err != nil || from < 0 {
		return nil, errors.New("[X-Pagination-Cursor] Invalid cursor")
	}
	if nodes = nodes[min(from, len(nodes)):]; len(nodes) <= size {
		return nodes, nil
	}
	return world.JSON(http.StatusOK, nodes[:size]).With("X-Pagination-Cursor-Next", strconv.Itoa(from+size)), nil
}

func getNode(c call) (any, error) { return c.nodeReply(c.node), nil }

func deleteNode(c call) (any, error) {
	if err := c.poolIdle("update", c.Pool(c.node.Pool)); err != nil {
		return nil, err
	}
	c.CountReload(c.node)
	c.Begin(world.Event{Kind: eventNodeDelete, Node: c.node.ID})
	return nil, nil
}

func (k cluster) addNode(p *world.Pool) {
	id, instance, spec := k.Random().UUID(), k.Random().UUID(), poolOf(p).Spec
	n := &world.Node{
		ID: id, Name: p.Name + "-node-" + id[:6], ProviderID: "openstack:///" + instance, Pool: p.ID,
		Data: world.Pack(nodeState{Instance: instance, Flavor: spec.Flavor}),
	}
	if len(spec.AvailabilityZones) > 0 {
		n.Zone = spec.AvailabilityZones[0]
	}
	if k.Config.PrivateNetworkID != nil && k.Config.NodesSubnetID == nil {
		k.Config.NodesSubnetID = new(k.Random().UUID())
	}
	k.install(k.AddNode(n))
}

func (k cluster) setStatus(n *world.Node, status string) {
	nodeOf(n).Status, nodeOf(n).Updated = status, k.Now()
}

func (k cluster) install(n *world.Node) {
	n.Version = k.Version
	k.setStatus(n, statusInstalling)
	k.Finish(nodeInstallTime, world.Event{Kind: eventNodeUp, Node: n.ID})
}

func (k cluster) retire(n *world.Node) {
	k.NodeDown(n)
	k.Cancel(func(e world.Event) bool { return e.Node == n.ID && e.Kind == eventNodeUp })
	k.setStatus(n, statusDeleting)
	k.After(nodeDeleteTime, world.Event{Kind: eventNodeGone, Node: n.ID})
}

// rollNext reinstalls the next node that lags the control plane: OVHcloud takes one at a time.
func (k cluster) rollNext() {
	i := slices.IndexFunc(k.Nodes, func(n *world.Node) bool { return n.Version != k.Version && nodeOf(n).Status == statusReady })
	if k.Rolling = i >= 0; !k.Rolling {
		return
	}
	n := k.Nodes[i]
	k.NodeDown(n)
	k.setStatus(n, statusRedeploying)
	k.Finish(nodeUpgradeTime, world.Event{Kind: eventNodeRolled, Node: n.ID})
}

// applyToNode tolerates a node that has gone since the event was scheduled.
func (k cluster) applyToNode(e world.Event) {
	switch n := k.Node(e.Node); {
	case n == nil:
	case e.Kind == eventNodeGone:
		gone := k.nodeReply(n)
		gone.Status, gone.DeletedAt = "DELETED", new(stamp(k.Now()))
		k.Removed = append(k.Removed[max(0, len(k.Removed)+1-keptRemovedNodes):], gone)
		k.RemoveNode(n)
	case nodeOf(n).Status == statusDeleting:
	case e.Kind == eventNodeDelete:
		p, edit := k.Pool(n.Pool), poolEdit{}
		if k.harsh(switchNodeDeleteShrinks) {
			edit.DesiredNodes = new(max(p.Size-1, poolOf(p).Spec.MinNodes))
		}
		k.TakeDown(n)
		k.retire(n)
		k.changePool(p, edit)
	default:
		n.Version = k.Version
		k.setStatus(n, statusReady)
		nodeOf(n).Deployed = new(stamp(k.Now()))
		k.NodeUp(n)
	}
	if e.Kind == eventNodeRolled {
		if k.rollNext(); !k.Rolling && k.awaitsRoll() {
			k.next()
		}
	}
}
