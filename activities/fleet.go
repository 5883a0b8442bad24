package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/worker"
	"golang.org/x/sync/errgroup"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/fleet"
	"example.com/slipway/internal/watch"
)

// The names of the activities of fleets. None writes to a cloud.
const (
	CheckRollout   = "CheckRollout"
	CheckAudit     = "CheckAudit"
	SelectClusters = "SelectClusters"
	ProbeAccount   = "ProbeAccount"
	FindWindow     = "FindWindow"
	CheckHealth    = "CheckHealth"
	AuditClusters  = "AuditClusters"
	FollowChild    = "FollowChild"
	ListOwed       = "ListOwedWorkers"
)

func (a *Activities) registerFleets(r worker.ActivityRegistry) {
	register(r, CheckRollout, a.checkRollout)
	register(r, CheckAudit, a.checkAudit)
	register(r, SelectClusters, a.selectClusters)
	register(r, ProbeAccount, a.probeAccount)
	register(r, FindWindow, findWindow)
	register(r, CheckHealth, a.checkHealth)
	register(r, AuditClusters, a.auditClusters)
	register(r, FollowChild, a.followChild)
	register(r, ListOwed, a.listOwed)
}

// FleetOrder is a checked request, with the accounts that it reads.
type FleetOrder[R any] struct {
	Request    R        `json:"request"`
	Accounts   []string `json:"accounts"`
	Searchable bool     `json:"searchable,omitzero"`
}

func (a *Activities) checkRollout(ctx context.Context, r Request) (order FleetOrder[api.RolloutRequest], err error) {
	q, err := decode[api.RolloutRequest](r)
	if err != nil {
		return order, err
	}
	var inWaves []string
	for _, wave := range q.Waves {
		inWaves = append(inWaves, fleet.Named(wave.Select)...)
	}
	order.Request, order.Searchable = *q, a.searchable(ctx)
	order.Accounts, err = a.accountsOf(fleet.ScopeOf(*q), inWaves)
	return order, err
}

func (a *Activities) checkAudit(_ context.Context, r Request) (order FleetOrder[api.AuditRequest], err error) {
	q, err := decode[api.AuditRequest](r)
	if err != nil {
		return order, err
	}
	order.Request = *q
	order.Accounts, err = a.accountsOf(fleet.NewScope(q.Select, q.Specs, false), nil)
	return order, err
}

// accountsOf lists the accounts to read, and refuses any name that the worker does not have.
func (a *Activities) accountsOf(scope fleet.Scope, others []string) ([]string, error) {
	accounts := scope.Accounts(a.accounts.Names())
	for _, spec := range scope.Specs {
		others = append(others, spec.Account)
	}
	for _, name := range slices.Concat(accounts, fleet.Named(scope.Select), others) {
		if _, err := a.accounts.Get(name); err != nil {
			return nil, err
		}
	}
	// A cluster that two accounts can see goes to the first, which should be one that may change it.
	readOnly := func(name string) bool { return a.accounts[name].ReadOnly }
	writable := slices.DeleteFunc(slices.Clone(accounts), readOnly)
	return append(writable, slices.DeleteFunc(accounts, func(name string) bool { return !readOnly(name) })...), nil
}

// fewTargets is the most clusters that are read one by one in place of a list, which on OVHcloud reads every cluster.
const fewTargets = 20

func (a *Activities) selectClusters(ctx context.Context, scope fleet.Scope) (fleet.Roster, error) {
	return onRead(ctx, a, scope.Account, func(ctx context.Context, s *session) (fleet.Roster, error) {
		live, err := s.candidates(ctx, scope.Targets())
		if err != nil {
			return nil, err
		}
		return fleet.Roster{}.Join(scope.Choose(s.account.Vendor, live))
	})
}

func (s *session) candidates(ctx context.Context, targets []api.Target) (live []cloud.Summary, err error) {
	if targets == nil || len(targets) > fewTargets || slices.ContainsFunc(targets, func(t api.Target) bool { return t.ID == "" }) {
		return s.reader.List(ctx, s.since)
	}
	for _, target := range targets {
		found, err := s.find(ctx, target)
		if err != nil {
			return nil, err
		}
		if found != nil && !slices.ContainsFunc(live, func(c cloud.Summary) bool { return c.ID == found.ID }) {
			live = append(live, *found)
		}
	}
	return live, nil
}

// Probe asks whether an account's cloud answers.
type Probe struct {
	Account string `json:"account"`
	// IDs are clusters to try, so that one broken cluster is not taken for an outage. Without any, all are listed.
	IDs []string `json:"ids,omitzero"`
	// Wait makes the activity fail, and so be retried without adding history, until the cloud answers.
	Wait bool `json:"wait,omitzero"`
}

// probeAccount returns why the cloud does not answer, or nothing if it does.
func (a *Activities) probeAccount(ctx context.Context, p Probe) (string, error) {
	return inSession(ctx, a, Job{Account: p.Account}, func(ctx context.Context, s *session) (_ string, err error) {
		if len(p.IDs) == 0 {
			_, err = s.reader.List(ctx, s.since)
		}
		for _, id := range p.IDs {
			if _, _, err = s.reader.Read(ctx, watch.Query{ID: id, Since: s.since}); err == nil || cloud.ClassOf(err) == cloud.Missing {
				return "", nil
			}
		}
		switch {
		case err == nil || ctx.Err() != nil:
			return "", ctx.Err()
		case p.Wait:
			return "", again(troubleOf(s, err).Message)
		}
		return troubleOf(s, err).Message, nil
	})
}

// WindowQuery asks for the maintenance window that is open at a time, or else the next one.
type WindowQuery struct {
	Windows api.Windows `json:"windows"`
	At      time.Time   `json:"at"`
}

func findWindow(_ context.Context, q WindowQuery) (fleet.Span, error) {
	return fleet.NextSpan(q.Windows, q.At)
}

// HealthCheck asks what ails some clusters.
type HealthCheck struct {
	Clusters []api.Target `json:"clusters"`
	// Workers says that an unhealthy worker counts.
	Workers bool `json:"workers,omitzero"`
}

// checkHealth returns each cluster's ailments. A cluster that can't be read is not known to be healthy.
func (a *Activities) checkHealth(ctx context.Context, check HealthCheck) ([]string, error) {
	return readEach(ctx, a, check.Clusters, func(ctx context.Context, s *session, i int) (string, error) {
		live, err := s.lookUp(ctx, check.Clusters[i], watch.Query{Depth: watch.WithWorkers})
		return fleet.Ailments(live, check.Workers), err
	}, func(_ int, e *api.Error) string { return "its health is unknown: " + e.Message })
}

// readEach reads clusters a few at a time. One that can't be read gets its own answer, and does not stop the others.
func readEach[Out any](ctx context.Context, a *Activities, clusters []api.Target,
	read func(context.Context, *session, int) (Out, error), unreadable func(int, *api.Error) Out,
) ([]Out, error) {
	out := make([]Out, len(clusters))
	var group errgroup.Group
	group.SetLimit(5)
	// A session heartbeats only after its first second, and a run of quick ones may take longer than the timeout.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go new(session).keepAlive(ctx, stop)
	for i, target := range clusters {
		group.Go(func() (err error) {
			out[i], err = onRead(ctx, a, target.Account, func(ctx context.Context, s *session) (Out, error) { return read(ctx, s, i) })
			if e, final := errors.AsType[*api.Error](err); final {
				out[i], err = unreadable(i, e), nil
			}
			return err
		})
	}
	err := group.Wait()
	return out, err
}
