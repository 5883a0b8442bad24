package world

import (
	"slices"
	"time"
)

// Cluster is the truth about one cluster. A cloud keeps the common fields current and
// puts the rest in Data.
type Cluster struct {
	Cloud     string    `json:"cloud"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Version   Version   `json:"version"` // what the control plane runs
	Created   time.Time `json:"created"`
	Deleted   bool      `json:"deleted,omitempty"` // set by Remove
	AllowList []string  `json:"allowList,omitempty"`
	Public    bool      `json:"public"` // true on a new cluster
	Private   bool      `json:"private"`
	Pools     []*Pool   `json:"pools,omitempty"`
	Nodes     []*Node   `json:"nodes,omitempty"`
	Trouble   *Trouble  `json:"trouble,omitempty"`
	Record    Record    `json:"record"`
	Data      Ext       `json:"data,omitzero"` // the cloud's
	Kube      Ext       `json:"kube,omitzero"` // the Kubernetes API's

	Access  Access    `json:"access,omitzero"`
	Events  []Event   `json:"events,omitempty"` // by time
	Held    []Event   `json:"held,omitempty"`   // due, but frozen or failed
	Visible time.Time `json:"visible,omitzero"` // when the latest accepted write shows
	Serial  int       `json:"serial"`

	world *World
	now   time.Time
}

// Pool is a group of like workers.
type Pool struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Size    int      `json:"size"` // wanted; per zone on IBM
	Version Version  `json:"version,omitzero"`
	Trouble *Trouble `json:"trouble,omitempty"`
	Data    Ext      `json:"data,omitzero"`
}

// Node is a worker, and the Kubernetes node that it becomes once Joined.
type Node struct {
	ID         string    `json:"id"`
	Name       string    `json:"name"` // in Kubernetes
	ProviderID string    `json:"providerID"`
	Pool       string    `json:"pool"` // the pool's id
	Zone       string    `json:"zone,omitempty"`
	IP         string    `json:"ip,omitempty"`
	Version    Version   `json:"version"`
	Created    time.Time `json:"created"`

	Up     bool `json:"up,omitempty"`     // set by NodeUp and NodeDown; see Ready
	Joined bool `json:"joined,omitempty"` // it has been up, so Kubernetes knows it

	// Cordons counts the patches that changed Unschedulable.
	Cordons       int               `json:"cordons,omitempty"`
	Unschedulable bool              `json:"unschedulable,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	Annotations   map[string]string `json:"annotations,omitempty"`

	Trouble *Trouble `json:"trouble,omitempty"`
	Data    Ext      `json:"data,omitzero"`
	Kube    Ext      `json:"kube,omitzero"`
}

// Trouble is a Fail or Unhealthy fault in force. The cloud shows it in place of the usual status.
type Trouble struct {
	Fault  string `json:"fault"`
	Failed bool   `json:"failed"`          // otherwise merely unhealthy
	State  string `json:"state,omitempty"` // the vendor's word for it; "" leaves the choice to the cloud
}

// Ready reports whether the node can run pods, leaving aside a cordon.
func (n *Node) Ready() bool { return n.Up && n.Trouble == nil }

// World is the tenant that the cluster is in.
func (c *Cluster) World() *World { return c.world }

// Now is the time of the event being applied, or else of the current request.
func (c *Cluster) Now() time.Time { return c.now }

// Touch has the cluster saved before the reply goes out. The core does it for the subject of a
// successful Write route, and when a request schedules an event.
func (c *Cluster) Touch() {
	c.world.dirty[c] = struct{}{}
	c.world.touched = true
}

// Random gives seeded bytes that are the same when events are replayed after a restart.
func (c *Cluster) Random() Random {
	c.Serial++
	return digest(c.world.Settings.Seed, c.ID, c.Serial)
}

// Pool returns the pool with that id, or else that name, or nil.
func (c *Cluster) Pool(idOrName string) *Pool {
	if p := first(c.Pools, func(p *Pool) bool { return p.ID == idOrName }); p != nil {
		return p
	}
	return first(c.Pools, func(p *Pool) bool { return p.Name == idOrName })
}

// Node returns the node with that id or Kubernetes name, or nil.
func (c *Cluster) Node(idOrName string) *Node {
	return first(c.Nodes, func(n *Node) bool { return n.ID == idOrName || n.Name == idOrName })
}

// PoolNodes returns a pool's nodes, oldest first.
func (c *Cluster) PoolNodes(poolID string) []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n.Pool != poolID })
}

// AddPool adds a pool and counts its creation.
func (c *Cluster) AddPool(p *Pool) *Pool {
	c.Pools = append(c.Pools, p)
	count(&c.Record.PoolCreates, p.Name)
	return p
}

// RemovePool removes a pool, with its nodes and their events.
func (c *Cluster) RemovePool(p *Pool) {
	for _, n := range c.PoolNodes(p.ID) {
		c.RemoveNode(n)
	}
	c.Cancel(func(e Event) bool { return e.Pool == p.ID })
	c.Pools = slices.DeleteFunc(c.Pools, func(o *Pool) bool { return o == p })
}

// AddNode adds a worker that is not up yet.
func (c *Cluster) AddNode(n *Node) *Node {
	n.Created = c.now
	c.Nodes = append(c.Nodes, n)
	return n
}

// NodeUp marks a worker as running.
func (c *Cluster) NodeUp(n *Node) {
	c.changeNode(n, func() { n.Up, n.Joined = true, true })
}

// NodeDown marks a worker as not running.
func (c *Cluster) NodeDown(n *Node) {
	c.changeNode(n, func() { n.Up = false })
}

// TakeDown is NodeDown where draining was the client's job: it records the worker if it was not drained.
func (c *Cluster) TakeDown(n *Node) {
	if n.Ready() && !c.world.host.workloads.Drained(c, n) {
		c.Record.Undrained = append(c.Record.Undrained, n.ID)
	}
	c.NodeDown(n)
}

// RemoveNode takes a worker out of the cluster. Events that name it still fall due.
func (c *Cluster) RemoveNode(n *Node) {
	c.NodeDown(n)
	c.Nodes = slices.DeleteFunc(c.Nodes, func(o *Node) bool { return o == n })
	c.world.host.workloads.NodeRemoved(c, n)
}

// Remove ends the cluster's life and drops its events. Its record stays as it was.
func (c *Cluster) Remove() {
	c.Deleted, c.Trouble = true, nil
	c.Pools, c.Nodes, c.Events, c.Held = nil, nil, nil, nil
	c.Kube, c.Access = Ext{}, Access{}
}

func (c *Cluster) changeNode(n *Node, change func()) {
	was := n.Ready()
	change()
	switch {
	case was && !n.Ready():
		c.noteLows()
		c.world.host.workloads.NodeDown(c, n)
	case !was && n.Ready():
		c.world.host.workloads.NodeUp(c, n)
	}
}

func first[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
