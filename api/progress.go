package api

import "time"

// Progress answers the progress query.
type Progress struct {
	State State `json:"state"`
	// Reason says why a run is paused or held, or how it ended.
	Reason   string   `json:"reason"`
	Account  string   `json:"account,omitzero"`
	Cluster  string   `json:"cluster,omitzero"`
	Steps    []Step   `json:"steps"`
	Holds    []Hold   `json:"holds,omitzero"`
	Warnings []string `json:"warnings,omitzero"`
	// Fleet is a rollout's report so far. Its waves are also its steps.
	Fleet *RolloutResult `json:"fleet,omitzero"`
}

// State says whether a run is moving.
type State string

// The states of a run.
const (
	StateRunning State = "running"
	StatePaused  State = "paused"
	StateHeld    State = "held"
	StateDone    State = "done"
)

// Hold is one cause for which a run has stopped making changes.
type Hold struct {
	// Type is the error that the run fails with if the hold lasts a day.
	Type ErrorType `json:"type"`
	// Worker is set when the skip signal applies.
	Worker string    `json:"worker,omitzero"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Next says what to type.
	Next string `json:"next"`
}

// Heartbeat is what a pending activity says of itself. A workflow can't read it; the UI and the starter do.
type Heartbeat struct {
	Waiting string `json:"waiting"`
	// Started records that the cloud was seen working on the step.
	Started bool `json:"started,omitzero"`
}
