package cloud

import (
	"time"

	"example.com/slipway/api"
)

// Rules tell the engine how one kind of cluster behaves, so that no vendor's name steers it.
//
// Fields are named by their JSON path, such as "ovh.kubeProxy", and a path covers all below it.
// A pool's paths start at the pool: "labels", "ibm.operatingSystem".
type Rules struct {
	// Kind names the kind of cluster for people, such as "IBM classic".
	Kind string

	// Groups are the changeable cluster fields, in the order in which they are set: what protects comes first.
	// A field in no group is fixed. Version, endpoints and pools have their own steps and are in no group.
	Groups []Group
	// PoolGroups are the same for a pool.
	PoolGroups []Group
	// Unverifiable are the paths that the cloud does not read back. A pool's begin with "pools.".
	Unverifiable []string
	// Owns maps a fixed field to the paths that name resources inside it, such as a region's networks.
	// A replacement that changes the field can't carry them over. A pool's begin with "pools.".
	Owns map[string][]string

	Upgrades UpgradeStyle
	// MaxSkew is how many minors workers may lag behind the control plane.
	MaxSkew int
	// ExactPatch says that a request can choose the patch.
	ExactPatch bool
	// Reload is empty where single workers can't be rebuilt.
	Reload Reload
	// Endpoints is nil where there are none to toggle.
	Endpoints *EndpointRules

	// MinWorkers is the least number of workers that a cluster must keep.
	MinWorkers int

	// Stage is what a new cluster must show in [Cluster.Stages] before its creation is done, if anything.
	Stage string
	// StageOnly says that the spec asked for no more than Stage, so that creation does not wait for all workers.
	StageOnly bool

	// DeletePoolsFirst says that a cluster with pools can't be deleted.
	DeletePoolsFirst bool
	// Volumes says what a delete does to persistent volumes, and DeletedVolumes what it does with deleteStorage.
	// DeletedVolumes is empty where there is no such choice.
	Volumes, DeletedVolumes string
	// Lingers says what may outlive a deleted cluster.
	Lingers string
	// Sweeps says that a delete ends by waiting until [Sweeper.Leftovers] is empty.
	Sweeps bool

	Takes Durations
}

// StageOneWorker is the one stage that the engine judges itself: some worker is ready.
const StageOneWorker = "OneWorkerNodeReady"

// Group is a set of fields that one write sets.
type Group struct {
	Name string
	// Title completes "Set ...", such as "the allow-list".
	Title string
	Paths []string
	// Quiet writes start no work in the cloud: they are done as soon as they read back.
	Quiet        bool
	Disruptive   bool
	Irreversible bool
}

// UpgradeStyle says how workers get to the control plane's version.
type UpgradeStyle string

// The styles of upgrade.
const (
	// WithControlPlane means that the cloud rolls all workers as part of each upgrade.
	WithControlPlane UpgradeStyle = "with-control-plane"
	// PoolByPool means that the cloud rolls a pool's workers when the pool is upgraded, one minor at a time.
	PoolByPool UpgradeStyle = "pool-by-pool"
	// WorkerByWorker means that Slipway rolls the workers.
	WorkerByWorker UpgradeStyle = "worker-by-worker"
)

// Reload says what becomes of a worker that is rebuilt.
type Reload string

// The ways to rebuild a worker.
const (
	// InPlace keeps the worker's id.
	InPlace Reload = "in-place"
	// Replace deletes the worker and then makes another in its pool and zone.
	Replace Reload = "replace"
	// Surge makes the other first. A pool takes one at a time.
	Surge Reload = "surge"
)

// EndpointRules say which toggles a kind of cluster allows. The private endpoint can never be disabled.
type EndpointRules struct {
	EnablePrivate, EnablePublic, DisablePublic bool
	// WorkersLearnPrivate says that workers know the private endpoint only if they were built after it came on.
	WorkersLearnPrivate bool
}

// Durations are the longest that operations usually take on the real cloud. Deadlines are a multiple of them.
type Durations struct {
	Create, Change, Upgrade, Delete time.Duration
	// Pool is the time to create or resize a pool, and Worker the time to rebuild one worker.
	Pool, Worker time.Duration
}

// Pace is how an account is polled and how long it is given to answer.
type Pace struct {
	PollInterval api.Duration `json:"pollInterval"`
	// Grace is the longest that an accepted write may take to show in reads.
	Grace          api.Duration `json:"grace"`
	RequestTimeout api.Duration `json:"requestTimeout"`
}
