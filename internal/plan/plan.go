// Package plan decides. From what is wished and what is observed it works out the steps, which workers may go down
// next, and whether a step is done. It makes no request and knows no vendor.
package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Wish is a checked request. Exactly one of its pointers is set.
type Wish struct {
	Target  api.Target  `json:"target"`
	Options api.Options `json:"options,omitzero"`
	Rollout api.Rollout `json:"rollout,omitzero"`

	Provision *api.Spec             `json:"provision,omitzero"`
	Apply     *api.ApplyRequest     `json:"apply,omitzero"`
	Upgrade   *api.UpgradeRequest   `json:"upgrade,omitzero"`
	Endpoints *api.EndpointsRequest `json:"endpoints,omitzero"`
	AllowList *api.AllowListChange  `json:"allowList,omitzero"`
	Reload    *api.ReloadRequest    `json:"reload,omitzero"`
	Delete    *api.DeleteRequest    `json:"delete,omitzero"`
}

// Facts are all that a plan depends on apart from the wish.
type Facts struct {
	Vendor  api.Cloud
	Dialect cloud.Dialect
	// Live is nil if there is no such cluster.
	Live *cloud.Snapshot
	// Versions is nil if the cloud lists none.
	Versions []api.Version
	// ProtectedBy is the account's protect entry that covers the cluster, if any.
	ProtectedBy string
	// Token is unique to this run. It names the worker passes that the run leaves on the cluster.
	Token string
}

// Plan is what remains to be done.
type Plan struct {
	Steps    []Step      `json:"steps,omitzero"`
	Warnings []string    `json:"warnings,omitzero"`
	Checks   []api.Check `json:"checks,omitzero"`
	// Want is what the cluster must read back at the end.
	Want *api.Spec `json:"want,omitzero"`
	// Rerun says how to finish the work if the run stops early.
	Rerun string `json:"rerun,omitzero"`
	// Inspect asks for the checks that need the cluster's API server.
	Inspect Inspection `json:"-"`
}

// Changes reports whether any step writes.
func (p Plan) Changes() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return !s.OnlyWaits() })
}

// Digest identifies the steps as a dry run shows them.
func (p Plan) Digest(clusterID string) string {
	shown := fmt.Appendf(nil, "%q", clusterID)
	for _, s := range p.Steps {
		if !s.OnlyWaits() {
			shown = fmt.Appendf(shown, "%q%q", s.Title, s.Changes)
		}
	}
	sum := sha256.Sum256(shown)
	return hex.EncodeToString(sum[:8])
}

// Make plans a wish. Its error is an [*api.Error] that holds every fault found.
func Make(wish Wish, facts Facts) (Plan, error) {
	p := &planner{Facts: facts, wish: wish, Plan: Plan{Rerun: "Running it again does what remains."}}
	if p.Live != nil {
		p.rules = p.Dialect.Rules(p.Live.LiveSpec())
	}
	if err := p.plan(); err != nil {
		return Plan{}, err
	}
	if err := p.faults.Err(); err != nil {
		return Plan{}, err
	}
	return p.Plan, nil
}

type planner struct {
	Plan
	Facts
	wish   Wish
	rules  cloud.Rules
	faults api.Faults
}

func (p *planner) plan() error {
	w := p.wish
	switch {
	case w.Delete != nil:
		return p.delete(*w.Delete)
	case w.Provision != nil && p.Live != nil:
		return NameInUse(p.Live.Summary)
	case w.Provision != nil:
		p.Rerun = "ApplyCluster with the same spec finishes it."
		p.create(*w.Provision, nil)
	case w.Apply != nil && p.Live == nil && w.Target.ID == "":
		p.create(w.Apply.Spec, nil)
	case p.Live == nil:
		return NoSuchCluster(w.Target)
	case p.Live.Phase == cloud.Going:
		return api.Errorf(api.NotFound, "cluster %q is being deleted (%s); wait until it is gone", p.Live.Name, p.Live.State)
	case w.Apply != nil:
		return p.apply(*w.Apply)
	case w.Upgrade != nil:
		p.upgrade(*w.Upgrade)
	case w.Endpoints != nil:
		p.endpoints(*w.Endpoints, "")
	case w.AllowList != nil:
		p.allowList(*w.AllowList)
	case w.Reload != nil:
		p.Rerun = "Another ReloadWorkers starts over, unless it names the workers."
		p.reload(w.Reload.Workers)
	}
	return nil
}

// patience is how many times its usual length a step may take before the run holds.
const patience = 3

func (p *planner) add(step Step, usual time.Duration, title string, args ...any) {
	step.Title = fmt.Sprintf(title, args...)
	step.State = api.StepPlanned
	step.Limit = api.Duration(patience * usual)
	p.Steps = append(p.Steps, step)
}

func (p *planner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// NoSuchCluster is the error for a target that picks nothing.
func NoSuchCluster(t api.Target) error {
	what := fmt.Sprintf("named %q", t.Name)
	if t.ID != "" {
		what = fmt.Sprintf("with id %q", t.ID)
	}
	return api.Errorf(api.NotFound, "account %q has no cluster %s; ListClusters shows those that it has", t.Account, what)
}

// NameInUse is the error for a new name that another cluster bears.
func NameInUse(other cloud.Summary) error {
	return api.Errorf(api.AlreadyExists,
		"a cluster named %q exists already (id %s, %s); use ApplyCluster to change or finish it, or choose another name",
		other.Name, other.ID, other.State)
}

// Forbidden is the error for an act that the account's protect list rules out.
func Forbidden(act, name, entry string) error {
	return api.Errorf(api.Protected,
		"cluster %q can't be %s: the entry %q in the account's protect list covers it; remove that from the worker's configuration first",
		name, act, entry)
}
