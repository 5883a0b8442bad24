package plan

import (
	"example.com/slipway/api"
)

// Kind says what a step does. A kind that writes is also the name of the activity that sends the write.
type Kind string

// The kinds of step that are one write followed by one wait.
const (
	CreateCluster       Kind = "CreateCluster"
	UpdateCluster       Kind = "UpdateCluster"
	UpgradeControlPlane Kind = "UpgradeControlPlane"
	RemoveCluster       Kind = "RemoveCluster"
	CreatePool          Kind = "CreatePool"
	UpdatePool          Kind = "UpdatePool"
	UpgradePool         Kind = "UpgradePool"
	RemovePool          Kind = "RemovePool"
	ToggleEndpoint      Kind = "ToggleEndpoint"
	RefreshAPIServers   Kind = "RefreshAPIServers"
	RecordOwedWork      Kind = "RecordOwedWork"
	// ReloadWorker is never in a plan: a roll makes one for each worker.
	ReloadWorker Kind = "ReloadWorker"
)

// Writes lists those kinds.
var Writes = []Kind{
	CreateCluster, UpdateCluster, UpgradeControlPlane, RemoveCluster, CreatePool, UpdatePool, UpgradePool,
	RemovePool, ToggleEndpoint, RefreshAPIServers, RecordOwedWork, ReloadWorker,
}

// The kinds of step that only wait.
const (
	WaitForWorkers         Kind = "WaitForWorkers"
	WaitForLeftovers       Kind = "WaitForLeftovers"
	WaitForPrivateEndpoint Kind = "WaitForPrivateEndpoint"
)

// The kinds of step that act on nodes.
const (
	RollWorkers   Kind = "RollWorkers"
	DrainPool     Kind = "DrainPool"
	UncordonNodes Kind = "UncordonNodes"
)

// Step is a public step with all that is needed to perform it and to tell that it is done.
type Step struct {
	api.Step
	Kind Kind `json:"kind"`
	// Limit is how long the step, or one worker of a roll, may take unless the request has a timeout.
	Limit api.Duration `json:"limit,omitzero"`

	// Spec is the whole of a new cluster, or the fields of Group. Pool is the same for a pool.
	Spec  *api.Spec     `json:"spec,omitzero"`
	Pool  *api.PoolSpec `json:"pool,omitzero"`
	Group string        `json:"group,omitzero"`
	// PoolID is set for a pool that exists already.
	PoolID string `json:"poolId,omitzero"`
	// Quiet marks a write that is done as soon as it reads back.
	Quiet bool `json:"quiet,omitzero"`
	// Unseen marks a write whose effect can't be read. It is judged by Stamp, taken just before.
	Unseen bool   `json:"unseen,omitzero"`
	Stamp  string `json:"stamp,omitzero"`

	// Version is an upgrade's target. For a patch, PatchFrom is the vendor's version before it.
	Version   api.Version `json:"version,omitzero"`
	PatchFrom string      `json:"patchFrom,omitzero"`
	// WithWorkers says that the cloud rolls the workers as part of the control plane's upgrade.
	WithWorkers bool `json:"withWorkers,omitzero"`

	Endpoint    api.Route `json:"endpoint,omitzero"`
	On          bool      `json:"on,omitzero"`
	AddNotes    []string  `json:"addNotes,omitzero"`
	RemoveNotes []string  `json:"removeNotes,omitzero"`
	// AfterWholePass marks a step that is left out if the pass before it skipped a worker.
	AfterWholePass bool `json:"afterWholePass,omitzero"`

	// Destroys marks the steps that delete the cluster, which protect forbids.
	Destroys      bool `json:"destroys,omitzero"`
	DeleteStorage bool `json:"deleteStorage,omitzero"`
	// Former is the cluster that has been deleted, for the steps that come after.
	Former *Former `json:"former,omitzero"`

	// Pools and Zones pick workers. Nil means all.
	Pools []string `json:"pools,omitzero"`
	Zones []string `json:"zones,omitzero"`
	// Stage is a stage of creation to wait for, and StageOnly says to wait for no more.
	Stage     string `json:"stage,omitzero"`
	StageOnly bool   `json:"stageOnly,omitzero"`
	// Sick are the workers that were down before the run. It does not wait for them.
	Sick []Key `json:"sick,omitzero"`

	Roll   *Roll   `json:"roll,omitzero"`
	Worker *Victim `json:"worker,omitzero"`
}

// Former identifies a deleted cluster.
type Former struct {
	ID     string `json:"id"`
	Region string `json:"region"`
}

// OnlyWaits reports whether the step changes nothing.
func (s Step) OnlyWaits() bool {
	return s.Kind == WaitForWorkers || s.Kind == WaitForLeftovers || s.Kind == WaitForPrivateEndpoint
}

// Waiter is the name of the activity that waits for the step.
func (k Kind) Waiter() string {
	switch k {
	case WaitForWorkers, WaitForLeftovers, WaitForPrivateEndpoint:
		return string(k)
	case CreatePool, UpdatePool, UpgradePool, RemovePool:
		return "WaitForPool"
	case ReloadWorker:
		return "WaitForWorker"
	}
	return "WaitForCluster"
}
