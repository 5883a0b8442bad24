package cloud

import "example.com/slipway/api"

// Phase is the meaning of a vendor's status. A status that the adapter does not know is Busy.
type Phase string

// The phases of clusters, pools and workers.
const (
	// Ready is settled and able to take a write. A cluster is judged by its control plane alone.
	Ready Phase = "ready"
	Busy  Phase = "busy"
	// Unhealthy is a worker that is deployed and idle but not serving. A cordon alone does not make it so.
	Unhealthy Phase = "unhealthy"
	// Failed needs someone to act. It includes suspended.
	Failed Phase = "failed"
	// Going is being deleted.
	Going Phase = "going"
)

// Summary is what a list tells of a cluster.
type Summary struct {
	ID     string
	Name   string
	Region string
	// Version is the running control plane's, with its patch. It is empty if the cloud has not chosen one yet.
	Version api.Version
	Phase   Phase
	// State is the vendor's own words for the status, with its reason if there is one.
	State string
}

// Cluster is a cluster as it was read.
type Cluster struct {
	Summary
	// Spec holds the live value of every field that the cloud reads back, in canonical form, with an empty list
	// or map (not nil) for none. The engine fills in Target, Version, Region and Pools.
	Spec api.Spec
	// Status holds FullVersion, CreatedAt, AvailableUpgrades, Endpoints and the vendor's block.
	// The engine fills in the rest.
	Status api.Cluster
	// PatchDue says that upgrading the control plane to its present minor would install something newer.
	PatchDue bool
	// Stamp changes whenever the control plane starts or ends an operation. It is empty if the cloud has none.
	Stamp string
	// Obscure says that the adapter does not know the status, so that Busy is no evidence of work.
	// It is needed where there is a Stamp.
	Obscure bool
	// Stages lists the stages of creation that the cluster has reached, among those that [Rules.Stage] can name.
	Stages []string
	// Notes are short lower-case texts that Slipway keeps on the cluster itself. They are no part of Spec.
	Notes []string
}

// Pool is a worker pool as it was read.
type Pool struct {
	ID string
	// Spec is to the pool what [Cluster.Spec] is to the cluster. It has no Size while the pool is autoscaled.
	Spec api.PoolSpec
	// Phase is the vendor's status of the pool itself. Where there is none it is Ready: the engine counts workers.
	Phase Phase
	State string
	// Desired is the number of workers that the pool should have now, over all its zones.
	Desired int
	// Version and PatchDue are set where pools are upgraded [PoolByPool].
	Version  api.Version
	PatchDue bool
	// Unbalanced lists the zones in which the cloud would not make up for a replaced worker.
	Unbalanced []string
}

// Worker is a worker as it was read.
type Worker struct {
	ID string
	// Node is its name in Kubernetes.
	Node   string
	PoolID string
	// Zone is the name of one of its pool's Spec.Zones, or empty if the pool has none.
	Zone string
	// Version is what it runs, with its patch. It is empty while that is unknown.
	Version api.Version
	// PatchDue says that it is on the control plane's minor and that an update would install something newer.
	PatchDue bool
	// Phase is Busy from the moment that an operation on it is pending.
	Phase Phase
	State string
	// Stamp changes whenever the worker's status does. It is needed where workers are reloaded [InPlace].
	Stamp string
	// Cordoned and BootID are its node's. The engine fills them in.
	Cordoned bool
	BootID   string
	// Obscure is as [Cluster.Obscure].
	Obscure bool
}
