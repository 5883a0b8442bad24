package activities

import (
	"time"

	"example.com/slipway/api"
)

// Job is what every activity of a change is told of its run.
type Job struct {
	Account   string `json:"account"`
	ClusterID string `json:"clusterId,omitzero"`
	// Names are the names that the run has locked: the cluster's own first, then the one that it is to get.
	Names []string `json:"names,omitzero"`
	// Deadline is when waiting becomes trouble. The zero time is never.
	Deadline time.Time `json:"deadline,omitzero"`
	// NotAfter is when an activity that disrupts must give up.
	NotAfter time.Time `json:"notAfter,omitzero"`
	// Known is the key of the trouble for which the run is held. The activity returns when that is no longer the trouble.
	Known string `json:"known,omitzero"`
	// Unlocked says that the run has given up its lock, so that the activity may only look.
	Unlocked bool `json:"unlocked,omitzero"`
}

// Task is the input of an activity of a change.
type Task[T any] struct {
	Job
	Input T `json:"input"`
}

// Report is the output of an activity of a change. A workflow can't read heartbeats, so an activity also returns
// when trouble starts, changes or clears. With neither field set, it is to be started again.
type Report[T any] struct {
	Done    *T       `json:"done,omitzero"`
	Trouble *Trouble `json:"trouble,omitzero"`
}

// Trouble is a cause for a hold.
type Trouble struct {
	api.Error
	// Key stays the same for as long as the trouble does, whatever details change.
	Key string `json:"key"`
	// Advice says how to mend it.
	Advice string `json:"advice,omitzero"`
}

// The keys of trouble that the workflow tells apart.
const (
	// KeyIneffective is a write that the cloud took and then did not carry out.
	KeyIneffective = "ineffective"
	// KeyFailed begins the key of a failed state.
	KeyFailed = "failed: "
)

// Nothing is the input or output of an activity that has none.
type Nothing struct{}
