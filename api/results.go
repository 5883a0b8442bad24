package api

import "time"

// Result is what every changing workflow returns.
type Result struct {
	// Changed says whether anything was written or, in a dry run, would be.
	Changed  bool     `json:"changed"`
	DryRun   bool     `json:"dryRun,omitzero"`
	Steps    []Step   `json:"steps"`
	Warnings []string `json:"warnings"`
	Checks   []Check  `json:"checks,omitzero"`
	// Skipped lists the workers that a skip signal left as they were.
	Skipped []string `json:"skipped,omitzero"`
	// PlanDigest identifies the steps. Pass it as expectPlan to run exactly these.
	PlanDigest string `json:"planDigest,omitzero"`
	// Cluster is absent when there is none yet, or was none to delete.
	Cluster *Cluster `json:"cluster,omitzero"`
}

// Step is one thing that a run does and then waits for.
type Step struct {
	Title        string    `json:"title"`
	State        StepState `json:"state"`
	Changes      []Change  `json:"changes,omitzero"`
	Disruptive   bool      `json:"disruptive,omitzero"`
	Irreversible bool      `json:"irreversible,omitzero"`
	// Detail says how far a running step is.
	Detail     string    `json:"detail,omitzero"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

// StepState says how far a step is.
type StepState string

// The states of a step.
const (
	StepPlanned StepState = "planned"
	StepRunning StepState = "running"
	StepDone    StepState = "done"
	// StepStopped is a step that a failure or a cancellation interrupted.
	StepStopped StepState = "stopped"
)

// Change is one field's old and new value, as text for people. Old is empty for a value that was not set.
type Change struct {
	Field string `json:"field"`
	Old   string `json:"old"`
	New   string `json:"new"`
}

// Check is the outcome of one check made before the first write.
type Check struct {
	Name   CheckName   `json:"name"`
	Status CheckStatus `json:"status"`
	Detail string      `json:"detail,omitzero"`
}

// CheckName names a check.
type CheckName string

// The checks. All but the version path and the API server can be waived.
const (
	CheckVersionPath       CheckName = "version-path"
	CheckAPIServer         CheckName = "api-server"
	CheckPrivateEndpoint   CheckName = "private-endpoint"
	CheckUnhealthyWorkers  CheckName = "unhealthy-workers"
	CheckDisruptionBudgets CheckName = "disruption-budgets"
	CheckRemovedAPIs       CheckName = "removed-apis"
	CheckAutobalance       CheckName = "autobalance"
	CheckUnmanagedPods     CheckName = "unmanaged-pods"
	CheckLocalVolumes      CheckName = "local-volumes"
)

// CheckStatus is what a check found.
type CheckStatus string

// The outcomes of a check. A finding holds the run; an unknown is a warning.
const (
	CheckPassed  CheckStatus = "passed"
	CheckFinding CheckStatus = "finding"
	CheckWaived  CheckStatus = "waived"
	CheckUnknown CheckStatus = "unknown"
)

// Description is the result of DescribeCluster.
type Description struct {
	Cluster Cluster `json:"cluster"`
	// Spec applies as no change.
	Spec    Spec           `json:"spec"`
	Workers []WorkerStatus `json:"workers"`
	// Unverifiable lists the fields that this cloud does not read back.
	Unverifiable []string `json:"unverifiable,omitzero"`
	Warnings     []string `json:"warnings"`
}

// ClusterList is the result of ListClusters. Its clusters carry no pools or endpoints.
type ClusterList struct {
	Clusters []Cluster `json:"clusters"`
}

// Kubeconfig is the result of GetKubeconfig.
type Kubeconfig struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Host is the API server's URL.
	Host string `json:"host"`
	// Encrypted is the kubeconfig as an armored age file.
	Encrypted string `json:"kubeconfig"`
}
