// Package cloud says what a cloud must offer to the engine, and holds what the adapters share: error classes,
// the transport and the request budget.
package cloud

import (
	"context"

	"example.com/slipway/api"
)

// Cloud is one account at one vendor. Its methods are safe for concurrent use and never change their arguments.
//
// An adapter translates and nothing more: it does not wait, poll or retry. A write returns when the vendor has
// answered, and the engine confirms it by reading. Every failed request is an [*Error]. A reply that lacks what
// it must hold, such as an empty 200, is a [Transient] error and never an empty result.
type Cloud interface {
	Dialect

	// List returns every cluster of the account. Only the fields of [Summary] need be right.
	List(ctx context.Context) ([]Summary, error)
	// Get reads a cluster with one request. Settings that need other requests are left to Settings.
	Get(ctx context.Context, id string) (Cluster, error)
	// Settings returns the cluster with the rest of its Spec (all but Pools) and its Notes filled in.
	Settings(ctx context.Context, c Cluster) (Cluster, error)
	// Outputs returns the cluster's Status with what only further requests can tell.
	Outputs(ctx context.Context, c Cluster) (api.Cluster, error)
	Pools(ctx context.Context, c Cluster) ([]Pool, error)
	// Workers lists the workers of the given pools, or more. Deleted workers are left out.
	Workers(ctx context.Context, c Cluster, pools []Pool) ([]Worker, error)
	// Versions lists the versions on offer, or nil if the cloud has no such list.
	Versions(ctx context.Context) ([]api.Version, error)
	// Kubeconfig fetches an administrator's kubeconfig. The empty route is public, or private if public is off.
	Kubeconfig(ctx context.Context, c Cluster, route api.Route) ([]byte, error)

	// Create sends the create request for a checked spec. It carries the part of the spec that Born returns.
	Create(ctx context.Context, spec api.Spec) (Receipt, error)
	// Update sets one of the rules' Groups. Want is the live spec with the changes laid over it.
	// An update may take several requests, and must be safe to repeat.
	Update(ctx context.Context, c Cluster, group string, want api.Spec) error
	// Upgrade moves the control plane to the newest patch of target, which is the next minor or the present one,
	// or to exactly target if it names a patch.
	Upgrade(ctx context.Context, c Cluster, target api.Version) error
	Delete(ctx context.Context, c Cluster, deleteStorage bool) error

	// CreatePool sends the create request for a checked pool. It carries the part that BornPool returns.
	CreatePool(ctx context.Context, c Cluster, pool api.PoolSpec) error
	// UpdatePool sets one of the rules' PoolGroups, as Update does. Want has no Size if the pool is and stays
	// autoscaled, and none is needed when autoscaling is being turned off: the pool then keeps its size.
	UpdatePool(ctx context.Context, c Cluster, p Pool, group string, want api.PoolSpec) error
	DeletePool(ctx context.Context, c Cluster, p Pool) error
}

// Dialect is the part of a cloud that needs no account and makes no request.
type Dialect interface {
	// Rules describes the kind of cluster that a live or a checked spec stands for.
	Rules(spec api.Spec) Rules
	// Check refuses, by name, all that this cloud can't honour in want, and returns want in the form that reads
	// have: implied values filled in, letter case and the like settled. Live is nil when the cluster is to be
	// created, and otherwise has its pools. The engine itself refuses other clouds' blocks, changes to fixed
	// fields, versions that are not on offer and what Rules rule out.
	Check(want api.Spec, live *api.Spec) (api.Spec, api.Faults)
	// Born returns the part of a checked spec that the create request carries, pools included.
	// The engine sets the rest afterwards, through Update, CreatePool and UpdatePool.
	Born(spec api.Spec) api.Spec
	// BornPool is Born for a pool that is added to the cluster.
	BornPool(cluster api.Spec, pool api.PoolSpec) api.PoolSpec
}

// Receipt is the answer to a create request.
type Receipt struct {
	ID       string
	Warnings []string
}

// IDLister is a cloud that lists only ids, so that its List costs a request for each cluster.
type IDLister interface {
	IDs(ctx context.Context) ([]string, error)
}

// PoolUpgrader is a cloud whose rules say [PoolByPool].
type PoolUpgrader interface {
	// UpgradePool moves a pool to the newest patch of target that the cluster allows.
	UpgradePool(ctx context.Context, c Cluster, p Pool, target api.Version) error
}

// Reloader is a cloud whose rules name a way to [Reload] workers.
type Reloader interface {
	// Reload rebuilds one worker: on the control plane's version if update is set, else on its own minor.
	Reload(ctx context.Context, c Cluster, p Pool, w Worker, update bool) error
}

// EndpointSwitcher is a cloud whose rules have [EndpointRules].
type EndpointSwitcher interface {
	SetEndpoint(ctx context.Context, c Cluster, endpoint api.Route, on bool) error
	// Refresh restarts the API servers. A repeat does it again.
	Refresh(ctx context.Context, c Cluster) error
	// SetNotes adds and then removes [Cluster.Notes].
	SetNotes(ctx context.Context, c Cluster, add, remove []string) error
}

// Sweeper is a cloud that goes on removing a cluster's resources after the cluster is gone.
type Sweeper interface {
	// Leftovers names the resources that the cloud has yet to remove.
	Leftovers(ctx context.Context, id, region string) ([]string, error)
}
