package kubeapi

import (
	"cmp"
	"slices"
	"time"

	"example.com/slipway/internal/sim/world"
)

const (
	defaultNamespace = "default"
	maxReplicas      = 5000

	podStarts      = 20 * time.Second
	podStops       = 10 * time.Second // with the lag switch; otherwise at once
	nodeToleration = 5 * time.Minute  // how long pods stay on a node that is not ready

	eventSchedule = "schedule"
	eventNodeLost = "node-lost"
)

// cluster joins the core's record of a cluster to what runs on it.
type cluster struct {
	*world.Cluster
	*state
}

type state struct {
	Seeded              bool
	Deployments         []Deployment
	Pods                []*pod
	DeprecatedAPIs      []DeprecatedAPI
	Unreachable         []world.Endpoint
	Evictions, Refusals int
}

type pod struct {
	Name, Namespace, UID string
	Owner                string // its deployment
	Node                 string // the node's name
	Volume               Volume
	Claim                string // the name of its claim and of that claim's volume
	TiedTo               string // the node that holds its local volume
	Created, ReadyAt     time.Time
	GoneAt               time.Time // set once it is terminating
}

// registration is what Kubernetes keeps of a node besides the core's fields.
type registration struct {
	UID, BootID    string
	Since, Changed time.Time
	Revision       int
}

func kubelet(n *world.Node) *registration { return world.Get[registration](&n.Kube) }

// open returns the cluster without the pods that have finished terminating.
func open(wc *world.Cluster) cluster {
	c := cluster{wc, world.Get[state](&wc.Kube)}
	if !c.Seeded {
		c.Seeded = true
		c.deploy(Deployment{Name: "web", Replicas: 3})
		c.Touch()
	}
	c.drop(func(p *pod) bool { return p.terminating() && !c.Now().Before(p.GoneAt) })
	return c
}

func (p *pod) terminating() bool { return !p.GoneAt.IsZero() }

func (d Deployment) owns(p *pod) bool { return p.Owner == d.Name && p.Namespace == d.Namespace }

func (c cluster) deployment(namespace, name string) *Deployment {
	for i, d := range c.Deployments {
		if d.Namespace == namespace && d.Name == name {
			return &c.Deployments[i]
		}
	}
	return nil
}

func (c cluster) registered() []*world.Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *world.Node) bool { return !n.Joined })
}

func (c cluster) ready(p *pod) bool {
	if p.Node == "" || p.terminating() || c.Now().Before(p.ReadyAt) {
		return false
	}
	n := c.Node(p.Node)
	return n != nil && n.Ready()
}

func (c cluster) drop(match func(*pod) bool) { c.Pods = slices.DeleteFunc(c.Pods, match) }

func (c cluster) replica(d Deployment) *pod {
	return &pod{Name: d.Name + "-" + c.Random().Hex(8), Namespace: d.Namespace, Owner: d.Name, Volume: d.Volume}
}

// add puts a pod on a node, or leaves it pending for "".
func (c cluster) add(p *pod, node string) {
	p.UID, p.Created = c.Random().UUID(), c.Now()
	if p.Volume == LocalVolume || p.Volume == NetworkVolume {
		p.Claim = cmp.Or(p.Claim, "data-"+p.Name)
	}
	c.Pods = append(c.Pods, p)
	if node != "" {
		c.bind(p, c.Node(node), 0)
	}
}

func (c cluster) bind(p *pod, n *world.Node, starts time.Duration) {
	p.Node, p.ReadyAt = n.Name, c.Now().Add(c.World().Scale(starts))
	if p.Volume == LocalVolume {
		p.TiedTo = n.Name
	}
}

// schedule binds each pending pod to the emptiest node that can take it. Taints are ignored.
func (c cluster) schedule(starts time.Duration) {
	load := map[string]int{}
	for _, p := range c.Pods {
		load[p.Node]++
	}
	for _, p := range c.Pods {
		if p.Node != "" {
			continue
		}
		var best *world.Node
		for _, n := range c.Nodes {
			fits := n.Ready() && !n.Unschedulable && (p.TiedTo == "" || p.TiedTo == n.Name)
			if fits && (best == nil || load[n.Name] < load[best.Name]) {
				best = n
			}
		}
		if best != nil {
			c.bind(p, best, starts)
			load[best.Name]++
		}
	}
}

// terminate ends a pod after the given time, and has its deployment replace it now.
func (c cluster) terminate(p *pod, after time.Duration) {
	if p.terminating() {
		return
	}
	p.GoneAt = c.Now().Add(c.World().Scale(after))
	if d := c.deployment(p.Namespace, p.Owner); d != nil {
		next := c.replica(*d)
		next.Claim, next.TiedTo = p.Claim, p.TiedTo
		c.add(next, "")
		c.schedule(podStarts)
	}
}

func (c cluster) vacate(n *world.Node) {
	for _, p := range c.Pods {
		if p.Node == n.Name {
			c.terminate(p, 0)
		}
	}
}

// Scheduler implements [world.Workloads].
type Scheduler struct{}

// NodeUp implements [world.Workloads].
func (Scheduler) NodeUp(c *world.Cluster, n *world.Node) {
	k := kubelet(n)
	if k.UID == "" {
		k.UID, k.Since = c.Random().UUID(), c.Now()
	}
	k.BootID, k.Changed = c.Random().UUID(), c.Now()
	k.Revision++
	// By an event, so that pods spread over all the nodes that come up at this moment.
	if slices.ContainsFunc(open(c).Pods, func(p *pod) bool { return p.Node == "" }) {
		c.Background(0, world.Event{Kind: eventSchedule})
	}
}

// NodeDown implements [world.Workloads].
func (s Scheduler) NodeDown(c *world.Cluster, n *world.Node) {
	k := kubelet(n)
	k.Changed = c.Now()
	k.Revision++
	if !s.Drained(c, n) {
		c.Background(nodeToleration, world.Event{Kind: eventNodeLost, Node: n.ID})
	}
}

// NodeRemoved implements [world.Workloads].
func (Scheduler) NodeRemoved(c *world.Cluster, n *world.Node) { open(c).vacate(n) }

// Drained implements [world.Workloads]. A pod that is still terminating counts against it.
func (Scheduler) Drained(c *world.Cluster, n *world.Node) bool {
	return !slices.ContainsFunc(open(c).Pods, func(p *pod) bool { return p.Node == n.Name })
}

// Apply implements [world.Workloads].
func (Scheduler) Apply(wc *world.Cluster, e world.Event) {
	c := open(wc)
	if e.Kind == eventSchedule {
		c.schedule(0)
	} else if n := c.Node(e.Node); n != nil && !n.Ready() {
		c.vacate(n)
	}
}
