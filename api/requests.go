package api

import "time"

// Target picks one cluster.
type Target struct {
	Account string `json:"account" required:"true" doc:"An account of the worker's configuration. It decides the cloud."`
	Name    string `json:"name,omitzero" min:"1" max:"255" doc:"The cluster's name."`
	ID      string `json:"id,omitzero" min:"1" max:"255" doc:"The cluster's id. It picks the cluster when both are given."`
}

// Options are the fields that every changing workflow takes.
type Options struct {
	DryRun      bool        `json:"dryRun,omitzero" doc:"Return the steps without performing them."`
	Timeout     Duration    `json:"timeout,omitzero" doc:"How long the run may take before it holds. By default each step has a deadline that grows with the number of workers."`
	LockTimeout Duration    `json:"lockTimeout,omitzero" doc:"How long to wait for another change to the cluster to end. By default the run fails at once with ClusterBusy."`
	OnTrouble   OnTrouble   `json:"onTrouble,omitzero" enum:"hold,fail" doc:"Whether trouble holds the run (the default) or fails it."`
	Waive       []CheckName `json:"waive,omitzero" enum:"unhealthy-workers,disruption-budgets,removed-apis,autobalance,unmanaged-pods,local-volumes,private-endpoint" doc:"Checks whose findings do not hold the run."`
	NotAfter    time.Time   `json:"notAfter,omitzero" doc:"No disruptive step starts after this time (RFC 3339)."`
	ExpectPlan  string      `json:"expectPlan,omitzero" min:"1" doc:"The planDigest of a dry run. The run is refused if its plan differs."`
}

// OnTrouble says what a run does when it meets trouble.
type OnTrouble string

// The answers to trouble.
const (
	OnTroubleHold OnTrouble = "hold"
	OnTroubleFail OnTrouble = "fail"
)

// Rollout says how workers are taken down.
type Rollout struct {
	MaxUnavailable Budget   `json:"maxUnavailable,omitzero" doc:"How many workers may be down at once: a number, or a percentage that is rounded down to at least 1. Default 20%."`
	Drain          *bool    `json:"drain,omitzero" doc:"Cordon and drain each worker before it goes down. Default true."`
	DrainTimeout   Duration `json:"drainTimeout,omitzero" doc:"How long one drain may be blocked before the run holds. Default five times the account's grace."`
	Pools          []string `json:"pools,omitzero" min:"1" doc:"Roll only these pools."`
}

// Drains reports whether workers are drained before they go down.
func (r Rollout) Drains() bool { return r.Drain == nil || *r.Drain }

// ProvisionRequest is the input of ProvisionCluster.
type ProvisionRequest struct {
	Spec
	Options
}

// ApplyRequest is the input of ApplyCluster.
type ApplyRequest struct {
	Spec
	Options
	Rollout           Rollout  `json:"rollout,omitzero" doc:"How workers are taken down."`
	Prune             bool     `json:"prune,omitzero" doc:"Remove the pools that the spec does not list."`
	AllowReplace      bool     `json:"allowReplace,omitzero" doc:"Delete the cluster and create it again if one of its fixed fields differs. Needs confirm."`
	Confirm           string   `json:"confirm,omitzero" doc:"The cluster's name or id, to confirm a replacement."`
	AllowOpen         bool     `json:"allowOpen,omitzero" doc:"Let the allow-list of a restricted cluster be opened to all."`
	WorkersUsePrivate bool     `json:"workersUsePrivate,omitzero" doc:"Vouch that every worker already uses the private endpoint."`
	Reapply           []string `json:"reapply,omitzero" enum:"ibm.kms" doc:"Settings that the cloud does not read back, to be sent although no difference can be seen."`
}

// UpgradeRequest is the input of UpgradeCluster.
type UpgradeRequest struct {
	Target
	Options
	Version          UpgradeTarget `json:"version" required:"true" doc:"A version such as 1.34; next, which finishes lagging workers or else climbs one minor; or patch."`
	ControlPlaneOnly bool          `json:"controlPlaneOnly,omitzero" doc:"Leave pools and workers on their version."`
	Rollout          Rollout       `json:"rollout,omitzero" doc:"How workers are taken down."`
}

// EndpointsRequest is the input of SetEndpoints.
type EndpointsRequest struct {
	Target
	Options
	Endpoints
	RefreshAPIServers *bool   `json:"refreshApiServers,omitzero" doc:"Refresh the API servers after each toggle. Default true."`
	ReloadWorkers     *bool   `json:"reloadWorkers,omitzero" doc:"Reload the workers after each toggle. Default true."`
	WorkersUsePrivate bool    `json:"workersUsePrivate,omitzero" doc:"Vouch that every worker already uses the private endpoint."`
	Rollout           Rollout `json:"rollout,omitzero" doc:"How workers are taken down."`
}

// AllowListChange is an edit of who may reach an API server.
type AllowListChange struct {
	Set       []CIDR `json:"set,omitzero" doc:"The whole list."`
	Add       []CIDR `json:"add,omitzero" doc:"Addresses to add. An open cluster stays open."`
	Remove    []CIDR `json:"remove,omitzero" doc:"Addresses to remove."`
	AllowOpen bool   `json:"allowOpen,omitzero" doc:"Let the allow-list of a restricted cluster be opened to all."`
}

// AllowListRequest is the input of SetAllowList.
type AllowListRequest struct {
	Target
	Options
	AllowListChange
}

// ReloadRequest is the input of ReloadWorkers.
type ReloadRequest struct {
	Target
	Options
	Workers []string `json:"workers,omitzero" min:"1" doc:"The workers to reload, by id or node name. Default all."`
	Rollout Rollout  `json:"rollout,omitzero" doc:"How workers are taken down."`
}

// DeleteRequest is the input of DeleteCluster.
type DeleteRequest struct {
	Target
	Options
	Confirm       string `json:"confirm,omitzero" doc:"The cluster's name or id. Needed unless this is a dry run."`
	DeleteStorage bool   `json:"deleteStorage,omitzero" doc:"IBM: also destroy the cluster's persistent storage."`
	IfExists      bool   `json:"ifExists,omitzero" doc:"Succeed if no cluster has the name."`
}

// DescribeRequest is the input of DescribeCluster.
type DescribeRequest struct {
	Target
}

// ListRequest is the input of ListClusters.
type ListRequest struct {
	Account string `json:"account" required:"true" doc:"An account of the worker's configuration."`
}

// KubeconfigRequest is the input of GetKubeconfig.
type KubeconfigRequest struct {
	Target
	Recipient    string `json:"recipient" required:"true" doc:"The age public key (age1...) to encrypt the kubeconfig to."`
	EndpointType Route  `json:"endpointType,omitzero" enum:"public,private,vpe" doc:"IBM: the endpoint that the kubeconfig points to. Default public, or private if public is off."`
}

// Route is a way to reach a cluster's API server.
type Route string

// The routes. Only IBM has more than the public one.
const (
	RoutePublic  Route = "public"
	RoutePrivate Route = "private"
	RouteVPE     Route = "vpe"
)
