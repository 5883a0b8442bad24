package activities

import (
	"context"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/fleet"
	"example.com/slipway/internal/plan"
)

// Auditing asks for the findings on some clusters.
type Auditing struct {
	Clusters []api.Target `json:"clusters"`
	// Specs holds each cluster's spec, or nil.
	Specs   []*api.Spec `json:"specs"`
	Version api.Version `json:"version,omitzero"`
	// Readiness asks for the checks before an upgrade, which need each cluster's API server.
	Readiness bool `json:"readiness,omitzero"`
}

func (a *Activities) auditClusters(ctx context.Context, in Auditing) ([]api.Finding, error) {
	found, err := readEach(ctx, a, in.Clusters, func(ctx context.Context, s *session, i int) ([]api.Finding, error) {
		return s.audit(ctx, in, i)
	}, func(i int, e *api.Error) []api.Finding {
		f := fleet.Findings{Of: in.Clusters[i]}
		f.Add(api.FindingUnreadable, "%s", e.Message)
		return f.List
	})
	return slices.Concat(found...), err
}

// audit observes a cluster once, and makes the same plans and checks of it that dry runs would.
func (s *session) audit(ctx context.Context, in Auditing, i int) ([]api.Finding, error) {
	f := fleet.Findings{Of: in.Clusters[i]}
	wish := plan.Wish{Target: api.Target{Account: s.Account, ID: f.Of.ID}, Options: api.Options{DryRun: true}, Upgrade: &api.UpgradeRequest{}}
	s.ClusterID = f.Of.ID
	facts, err := s.gather(ctx, Planning{Wish: wish, Resolved: true})
	if err != nil {
		return nil, err
	}
	if facts.Live == nil {
		f.Add(api.FindingMissing, "it was deleted during the audit")
		return f.List, nil
	}
	live := *facts.Live
	f.Compare(facts, in.Specs[i])
	f.Examine(live)

	target := in.Version
	if target == "" {
		target = live.Version.Plus(1)
	}
	if !in.Readiness || live.Phase == cloud.Going || !live.Version.SameLine(target) || live.Version.AtLeast(target) {
		return f.List, nil
	}
	wish.Upgrade.Version = api.UpgradeTarget(target)
	switch p, err := plan.Make(wish, facts); {
	case err == nil:
		s.inspect(ctx, &p, live, wish)
		f.Readiness(target, p.Checks)
	case in.Version != "":
		// Without a named version, this is a cluster that is on the newest.
		f.Add(api.FindingUpgradeBlocked, "%v", err)
	}
	return f.List, ctx.Err()
}
