package api

import (
	"fmt"
	"strings"
)

// ClusterState says how far a rollout is with one cluster.
type ClusterState string

// The states of a cluster in a rollout.
const (
	ClusterDone ClusterState = "done"
	// ClusterUnchanged already held what was asked.
	ClusterUnchanged ClusterState = "unchanged"
	// ClusterPlanned would be changed, and ClusterBlocked held by a check. Only a dry run has them.
	ClusterPlanned ClusterState = "planned"
	ClusterBlocked ClusterState = "blocked"
	ClusterRunning ClusterState = "running"
	ClusterPaused  ClusterState = "paused"
	ClusterHeld    ClusterState = "held"
	ClusterFailed  ClusterState = "failed"
	// ClusterUnhealthy failed the health check after its wave's soak.
	ClusterUnhealthy     ClusterState = "unhealthy"
	ClusterNotApplicable ClusterState = "not-applicable"
	// ClusterSkipped was given up on, in whole or in part.
	ClusterSkipped   ClusterState = "skipped"
	ClusterCancelled ClusterState = "cancelled"
	// ClusterPending has yet to start, or to start again.
	ClusterPending ClusterState = "pending"
)

var clusterStates = []ClusterState{
	ClusterDone, ClusterUnchanged, ClusterPlanned, ClusterBlocked, ClusterRunning, ClusterPaused, ClusterHeld,
	ClusterFailed, ClusterUnhealthy, ClusterNotApplicable, ClusterSkipped, ClusterCancelled, ClusterPending,
}

// Counts holds the number of clusters in each state.
type Counts map[ClusterState]int

// String spells the counts as "12 done, 1 held".
func (c Counts) String() string {
	var parts []string
	for _, state := range clusterStates {
		if c[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

// ClusterReport is what a rollout has done with one cluster. Its texts are cut short in a large fleet.
type ClusterReport struct {
	Account string `json:"account"`
	Cloud   Cloud  `json:"cloud"`
	// ID is absent for a cluster that has yet to be created.
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	// Version is the control plane's, as last seen.
	Version Version `json:"version,omitzero"`
	// Wave counts from 1.
	Wave  int          `json:"wave"`
	State ClusterState `json:"state"`
	// Path is the versions or steps that the cluster goes through.
	Path string `json:"path,omitzero"`
	// Detail is the blockers, the cause of a hold or failure, or the warnings.
	Detail string    `json:"detail,omitzero"`
	Error  ErrorType `json:"error,omitzero"`
	// Workflow is the id of the cluster's latest child, which has the whole story.
	Workflow string `json:"workflow,omitzero"`
}

// WaveReport says how far a wave is.
type WaveReport struct {
	Name     string   `json:"name,omitzero"`
	Clusters int      `json:"clusters"`
	Counts   Counts   `json:"counts"`
	Approve  bool     `json:"approve,omitzero"`
	Soak     Duration `json:"soak,omitzero"`
}

// UnreadAccount is an account whose clusters could not be listed, and so are missing from a report.
type UnreadAccount struct {
	Account string `json:"account"`
	Reason  string `json:"reason"`
}

// RolloutResult is the result of RolloutFleet, and the fleet part of its progress.
type RolloutResult struct {
	// Complete says that every account was read and every cluster is done or unchanged or, in a dry run, planned.
	Complete bool `json:"complete"`
	// Changed says whether any cluster's change was carried out or, in a dry run, would be.
	Changed bool `json:"changed"`
	DryRun  bool `json:"dryRun,omitzero"`
	// Stopped says why the rollout left clusters pending.
	Stopped string `json:"stopped,omitzero"`
	// Gate is the wave that waits for an approve signal now.
	Gate   int             `json:"gate,omitzero"`
	Counts Counts          `json:"counts"`
	Waves  []WaveReport    `json:"waves"`
	Unread []UnreadAccount `json:"unread,omitzero"`
	// Clusters lists them all once the rollout has ended, and until then those that are under way or in trouble.
	Clusters []ClusterReport `json:"clusters"`
}

// FindingKind names what an audit found.
type FindingKind string

// The kinds of finding.
const (
	FindingOpenAPIServer    FindingKind = "open-api-server"
	FindingUnreadable       FindingKind = "unreadable"
	FindingMissing          FindingKind = "missing"
	FindingUnhealthy        FindingKind = "unhealthy"
	FindingDrift            FindingKind = "drift"
	FindingInvalidSpec      FindingKind = "invalid-spec"
	FindingUncovered        FindingKind = "uncovered"
	FindingLaggingWorkers   FindingKind = "lagging-workers"
	FindingPatchDue         FindingKind = "patch-due"
	FindingUpgradeBlocked   FindingKind = "upgrade-blocked"
	FindingReadinessUnknown FindingKind = "readiness-unknown"
	FindingVendorUpgrade    FindingKind = "vendor-upgrade"
)

// FindingKinds lists them, the gravest first.
var FindingKinds = []FindingKind{
	FindingOpenAPIServer, FindingUnreadable, FindingMissing, FindingUnhealthy, FindingDrift, FindingInvalidSpec, FindingUncovered,
	FindingLaggingWorkers, FindingPatchDue, FindingUpgradeBlocked, FindingReadinessUnknown, FindingVendorUpgrade,
}

// Finding is one thing that an audit found. It has no name or id if it is about a whole account.
type Finding struct {
	Kind    FindingKind `json:"kind"`
	Account string      `json:"account"`
	ID      string      `json:"id,omitzero"`
	Name    string      `json:"name,omitzero"`
	Detail  string      `json:"detail"`
}

// AuditResult is the result of AuditFleet.
type AuditResult struct {
	// Clusters is how many were audited.
	Clusters int `json:"clusters"`
	// Counts includes the findings that were omitted.
	Counts map[FindingKind]int `json:"counts"`
	// Findings are ranked, the gravest first.
	Findings []Finding `json:"findings"`
	// Omitted counts the least grave findings, for which the result had no room.
	Omitted int `json:"omitted,omitzero"`
}
