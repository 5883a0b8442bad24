// Package world is the simulator's vendor-neutral core: time, clusters, faults,
// the request log and the state file. A vendor's folder implements [Cloud] on top of it.
//
// Nothing runs in the background. A cluster holds a queue of timestamped events, and
// whoever looks at it first applies those that are due, in order and each at its own time.
// Routes, Cloud methods and Workloads methods are always called with the world locked.
package world

import "time"

// The credentials that the simulated clouds accept.
const (
	OVHApplicationKey    = "sim-ovh-application-key"
	OVHApplicationSecret = "sim-ovh-application-secret"
	OVHConsumerKey       = "sim-ovh-consumer-key"
	OVHClientID          = "sim-ovh-client-id"
	OVHClientSecret      = "sim-ovh-client-secret"
	OVHAccessToken       = "sim-ovh-access-token"
	OVHProject           = "0123456789abcdef0123456789abcdef"
	IONOSToken           = "sim-ionos-token"
	IONOSUsername        = "sim@example.com"
	IONOSPassword        = "sim-ionos-password"
	IBMAPIKey            = "sim-ibm-api-key"
)

// Cloud is one vendor. It keeps no state of its own: that lives in the Data of
// clusters, pools and nodes, so that one value serves every tenant.
type Cloud interface {
	Traits() Traits
	Routes() []Route
	// Subject is the id or name of the cluster that a request concerns, or "". For a
	// create it is the name in the body. Faults are scoped by it.
	Subject(r *Request) string
	// Authenticate returns nil to let the request through.
	Authenticate(r *Request) *Reply
	// Limit is the rate limit that the request counts against; the zero value is none.
	Limit(r *Request) Limit
	// Refuse words a problem as the vendor does.
	Refuse(r *Request, p Problem) Reply
	// Apply carries out an event that has fallen due.
	Apply(c *Cluster, e Event)
	// Intervene does what others do to a cluster: VendorPatch, VendorUpgrade,
	// Autoscale (f.Pool, f.Size) and DeleteCluster.
	Intervene(c *Cluster, f Fault) error
}

// Traits are a cloud's constants.
type Traits struct {
	Name            string   // also the first segment of its URLs
	RequestIDHeader string   // set on every reply
	StatusKeys      []string // JSON keys whose string values the UnknownStatus fault replaces
	Switches        []string // the names that it passes to World.Harsh, such as "ionos.putReplaces"
}

// Route is one call of a vendor's API.
type Route struct {
	Method  string
	Pattern string // an http.ServeMux path from the base, such as "/ionos/cloudapi/v6/k8s/{cluster}"
	Write   bool   // it changes state; a 2xx reply means that it took effect
	Open    bool   // it needs no authentication
	Handle  func(r *Request) Reply
}

// Limit is a token bucket in the real cloud's figures. The world scales it by its speed.
type Limit struct {
	Bucket    string
	PerMinute int
	Burst     int
}

// ProblemKind is a class of error that every vendor has a wording for.
type ProblemKind int

// The problems that the core asks a cloud to word.
const (
	ProblemInternal       ProblemKind = iota // any status, a 5xx unless a fault says otherwise
	ProblemNoRoute                           // no such call
	ProblemNotFound                          // no such cluster
	ProblemRateLimited                       // 429
	ProblemExpiredToken                      // the token has lapsed
	ProblemBadCredentials                    // the credentials are refused
	ProblemBusy                              // another operation is running
)

// Problem is an error to word. Status is set for ProblemInternal, and Text, when
// set, must appear in the body.
type Problem struct {
	Kind   ProblemKind
	Status int
	Text   string
}

// Workloads is the Kubernetes side of every cluster. Its state lives in Cluster.Kube.
type Workloads interface {
	NodeUp(c *Cluster, n *Node)      // it became ready, for the first time or again
	NodeDown(c *Cluster, n *Node)    // it stopped being ready
	NodeRemoved(c *Cluster, n *Node) // it left the cluster, after NodeDown
	// Drained reports whether taking the node down now would hurt no pod.
	Drained(c *Cluster, n *Node) bool
	// Apply carries out an event scheduled with Cluster.Background.
	Apply(c *Cluster, e Event)
}

// noWorkloads stands for clusters that run no pods.
type noWorkloads struct{}

func (noWorkloads) NodeUp(*Cluster, *Node)           {}
func (noWorkloads) NodeDown(*Cluster, *Node)         {}
func (noWorkloads) NodeRemoved(*Cluster, *Node)      {}
func (noWorkloads) Drained(_ *Cluster, n *Node) bool { return n.Unschedulable }
func (noWorkloads) Apply(*Cluster, Event)            {}

// maxLag is how long, on the real cloud's clock, the harsh profile hides an accepted write.
const maxLag = 20 * time.Second
