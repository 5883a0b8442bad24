// Package api is Slipway's public contract: the names of its workflows, queries and signals, their requests and
// results, and the validation of requests. It imports no cloud library and no Temporal package.
//
// Struct tags are the one source of the validation, the JSON Schema and the field reference:
//
//	doc       what the field means
//	required  "true" if the field may not be omitted
//	enum      the allowed values, separated by commas and accepted in any letter case
//	min, max  bounds of a number, or of the length of a list or text
//	pattern   a regular expression that text must match, with `hint` saying it in words
//	verbatim  "true" if text keeps its outer spaces and may hold line breaks
//
// A nil pointer, list or map, or an empty string, is an omitted field. An omitted field means "leave alone".
// Text that picks something has a `min` of 1, so that an empty string there is a fault.
package api

// DefaultTaskQueue is the task queue that workers poll unless told otherwise.
const DefaultTaskQueue = "slipway"

// The workflow types.
const (
	ProvisionCluster = "ProvisionCluster"
	ApplyCluster     = "ApplyCluster"
	UpgradeCluster   = "UpgradeCluster"
	SetEndpoints     = "SetEndpoints"
	SetAllowList     = "SetAllowList"
	ReloadWorkers    = "ReloadWorkers"
	DeleteCluster    = "DeleteCluster"
	DescribeCluster  = "DescribeCluster"
	ListClusters     = "ListClusters"
	GetKubeconfig    = "GetKubeconfig"
)

// QueryProgress is the query that answers with a [Progress].
const QueryProgress = "progress"

// The signals that steer a run. None needs an argument.
const (
	// SignalPause stops further writes. Workers that are already down finish.
	SignalPause = "pause"
	// SignalResume ends a pause and retries a held step.
	SignalResume = "resume"
	// SignalSkip gives up on what is held. It takes an optional [Skip].
	SignalSkip = "skip"
	// SignalApprove opens the gate at which a fleet rollout waits.
	SignalApprove = "approve"
)

// Skip names the held worker or cluster to give up on. Without a name, all that are held are skipped.
type Skip struct {
	Name string `json:"name,omitzero" min:"1" doc:"The held worker or cluster, by name or id."`
}

// The keyword search attributes that runs set when the namespace has them.
const (
	AttributeAccount = "SlipwayAccount"
	AttributeCloud   = "SlipwayCloud"
	AttributeCluster = "SlipwayCluster"
	AttributeState   = "SlipwayState"
)

// Cloud names a vendor.
type Cloud string

// The clouds that Slipway drives.
const (
	OVH   Cloud = "ovh"
	IONOS Cloud = "ionos"
	IBM   Cloud = "ibm"
)

// Clouds lists them all. Each name is also the key of that cloud's block in a spec.
var Clouds = []Cloud{OVH, IONOS, IBM}
