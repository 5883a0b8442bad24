package kubeapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/slipway/internal/sim/world"
)

// Workloads is the body of PUT /_sim/clusters/{cluster}/workloads. What it leaves out stays as it is.
// A node is named by its Kubernetes name or its worker's id.
type Workloads struct {
	Deployments []Deployment `json:"deployments,omitempty"` // each adds, or replaces its namesake
	Pods        []BarePod    `json:"pods,omitempty"`        // likewise
	Remove      []string     `json:"remove,omitempty"`      // names of deployments and bare pods
	Cordon      []string     `json:"cordon,omitempty"`      // as someone else would
	Uncordon    []string     `json:"uncordon,omitempty"`

	// These two replace the whole list, so an empty one clears it.
	DeprecatedAPIs []DeprecatedAPI  `json:"deprecatedApis,omitzero"`
	Unreachable    []world.Endpoint `json:"unreachable,omitzero"`
}

// Deployment is a set of pods that are replaced when evicted.
type Deployment struct {
	Name      string   `json:"name"`
	Namespace string   `json:"namespace,omitempty"` // "default"
	Replicas  int      `json:"replicas,omitempty"`  // one for each of Nodes, or else 1
	Nodes     []string `json:"nodes,omitempty"`     // where the first pods start; the rest spread out
	Volume    Volume   `json:"volume,omitempty"`
	Budget    *Budget  `json:"budget,omitempty"` // a PodDisruptionBudget of the same name
}

// Budget sets one of its fields. MaxUnavailable 0 blocks every eviction.
type Budget struct {
	MinAvailable   *int `json:"minAvailable,omitempty"`
	MaxUnavailable *int `json:"maxUnavailable,omitempty"`
}

// BarePod is a pod with no controller.
type BarePod struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"` // "default"
	Node      string `json:"node,omitempty"`      // the emptiest
	Volume    Volume `json:"volume,omitempty"`
}

// Volume is the storage that a pod mounts.
type Volume string

// The volumes.
const (
	EmptyDir      Volume = "emptyDir"
	HostPath      Volume = "hostPath"
	LocalVolume   Volume = "local"   // a claim on a volume that ties the pod to its node
	NetworkVolume Volume = "network" // a claim on a volume that any node can mount
)

// DeprecatedAPI is an API that the cluster's clients have been calling.
type DeprecatedAPI struct {
	Group          string `json:"group,omitempty"`
	Version        string `json:"version"`
	Resource       string `json:"resource"`
	RemovedRelease string `json:"removedRelease,omitempty"` // such as "1.35"
}

// View is the answer to GET /_sim/clusters/{cluster}/workloads.
type View struct {
	Nodes            []NodeView `json:"nodes"`
	Pods             []PodView  `json:"pods"` // without the DaemonSet's
	Evictions        int        `json:"evictions"`
	RefusedEvictions int        `json:"refusedEvictions"`
}

// NodeView is a node in a View.
type NodeView struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Ready       bool              `json:"ready"`
	Cordoned    bool              `json:"cordoned"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PodView is a pod in a View.
type PodView struct {
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	Deployment string `json:"deployment,omitempty"`
	Node       string `json:"node,omitempty"` // its name; "" while the pod is pending
	Ready      bool   `json:"ready"`
}

// Describe shows the cluster's nodes and pods.
func Describe(wc *world.Cluster) View {
	c := open(wc)
	view := View{Nodes: []NodeView{}, Pods: []PodView{}, Evictions: c.Evictions, RefusedEvictions: c.Refusals}
	for _, n := range c.registered() {
		view.Nodes = append(view.Nodes, NodeView{ID: n.ID, Name: n.Name, Ready: n.Ready(), Cordoned: n.Unschedulable, Annotations: n.Annotations})
	}
	for _, p := range c.Pods {
		view.Pods = append(view.Pods, PodView{Name: p.Name, Namespace: p.Namespace, Deployment: p.Owner, Node: p.Node, Ready: c.ready(p)})
	}
	return view
}

// Configure applies w, or none of it. New pods are ready at once.
func Configure(wc *world.Cluster, w Workloads) error {
	c := open(wc)
	if err := c.check(w); err != nil {
		return err
	}
	for _, name := range w.Remove {
		c.Deployments = slices.DeleteFunc(c.Deployments, func(d Deployment) bool { return d.Name == name })
		c.drop(func(p *pod) bool { return cmp.Or(p.Owner, p.Name) == name })
	}
	for _, name := range slices.Concat(w.Cordon, w.Uncordon) {
		n := c.Node(name)
		n.Unschedulable = slices.Contains(w.Cordon, name)
		kubelet(n).Revision++
	}
	for _, d := range w.Deployments {
		c.deploy(d)
	}
	for _, bare := range w.Pods {
		p := &pod{Name: bare.Name, Namespace: cmp.Or(bare.Namespace, defaultNamespace), Volume: bare.Volume}
		c.drop(func(old *pod) bool { return old.Name == p.Name && old.Namespace == p.Namespace })
		c.add(p, bare.Node)
	}
	if w.DeprecatedAPIs != nil {
		c.DeprecatedAPIs = w.DeprecatedAPIs
	}
	if w.Unreachable != nil {
		c.Unreachable = w.Unreachable
	}
	c.schedule(0)
	c.Touch()
	return nil
}

func (c cluster) check(w Workloads) error {
	var faults []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	checkPod := func(name string, v Volume) {
		require(name != "", "name: each deployment and pod needs one")
		require(slices.Contains([]Volume{"", EmptyDir, HostPath, LocalVolume, NetworkVolume}, v),
			"volume: %q is not emptyDir, hostPath, local or network", v)
	}
	nodes := slices.Concat(w.Cordon, w.Uncordon)
	for _, d := range w.Deployments {
		checkPod(d.Name, d.Volume)
		require(d.Replicas >= 0 && d.Replicas <= maxReplicas, "replicas: give up to %d", maxReplicas)
		require(d.Budget == nil || (d.Budget.MinAvailable == nil) != (d.Budget.MaxUnavailable == nil),
			"budget: give one of minAvailable and maxUnavailable")
		nodes = append(nodes, d.Nodes...)
	}
	for _, p := range w.Pods {
		checkPod(p.Name, p.Volume)
		if p.Node != "" {
			nodes = append(nodes, p.Node)
		}
	}
	for _, name := range nodes {
		n := c.Node(name)
		require(n != nil && n.Joined, "the cluster has no node %q", name)
	}
	for _, name := range w.Remove {
		require(slices.ContainsFunc(c.Pods, func(p *pod) bool { return cmp.Or(p.Owner, p.Name) == name }), "remove: nothing is called %q", name)
	}
	for _, via := range w.Unreachable {
		require(via == world.Public || via == world.Private || via == world.VPE, "unreachable: %q is not public, private or vpe", via)
	}
	return errors.Join(faults...)
}

// deploy leaves a deployment's pods where they are when only its budget changes.
func (c cluster) deploy(d Deployment) {
	d.Namespace, d.Replicas = cmp.Or(d.Namespace, defaultNamespace), cmp.Or(d.Replicas, len(d.Nodes), 1)
	old := c.deployment(d.Namespace, d.Name)
	if old == nil {
		c.Deployments = append(c.Deployments, d)
	} else {
		same := old.Replicas == d.Replicas && old.Volume == d.Volume && slices.Equal(old.Nodes, d.Nodes)
		if *old = d; same {
			return
		}
	}
	c.drop(d.owns)
	for i := range d.Replicas {
		node := ""
		if i < len(d.Nodes) {
			node = d.Nodes[i]
		}
		c.add(c.replica(d), node)
	}
}
