package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// Planning asks for a plan.
type Planning struct {
	Wish plan.Wish `json:"wish"`
	// Resolved says that the job's ClusterID, or its absence, was looked up under the lock.
	Resolved bool   `json:"resolved,omitzero"`
	Token    string `json:"token"`
}

// Planned is a plan with the cluster that it was made for.
type Planned struct {
	plan.Plan
	Digest  string       `json:"digest"`
	Cluster *api.Cluster `json:"cluster,omitzero"`
}

// planChange observes and plans. A real run first waits for the cluster to settle, and holds on a finding.
func (s *session) planChange(ctx context.Context, in Planning) (Report[Planned], error) {
	wish := in.Wish
	if s.Known != "" {
		s.poll = max(s.poll, s.grace/2) // each round is many requests, and a hold can last a day
	}
	return pollUntil(ctx, s, func() (look[Planned], error) {
		facts, err := s.observe(ctx, in)
		if err != nil {
			return look[Planned]{}, err
		}
		p, err := plan.Make(wish, facts)
		if err != nil {
			return look[Planned]{}, err
		}
		live, planned := facts.Live, Planned{Plan: p}
		if live != nil && live.Phase != cloud.Ready && wish.Delete == nil {
			state := "the cluster is " + live.State
			switch replaces := slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Destroys }); {
			case wish.Options.DryRun:
				planned.Warnings = append(planned.Warnings, state+"; a real run waits until it is settled and then plans afresh")
			case live.Phase == cloud.Failed && !replaces:
				return troubled[Planned](failedState(state))
			case live.Phase != cloud.Failed:
				return look[Planned]{waiting: state + "; the plan is made when it has settled"}, s.awaitChange(ctx)
			}
		}

		if live != nil {
			s.inspect(ctx, &planned.Plan, *live, wish)
			if planned.Cluster = s.describe(*live); len(planned.Steps) == 0 || wish.Options.DryRun {
				planned.Cluster = s.describeFully(ctx, *live, &planned.Warnings)
			}
		}
		planned.Digest = planned.Plan.Digest(s.ClusterID)
		if expected := wish.Options.ExpectPlan; expected != "" && expected != planned.Digest {
			return look[Planned]{}, api.Errorf(api.InvalidRequest, "expectPlan: the plan has changed since it was shown; look at the new plan and run that")
		}
		if findings := planned.Findings(); len(findings) > 0 && !wish.Options.DryRun {
			return troubled[Planned](troubleOfFindings(findings))
		}
		return done(planned)
	})
}

// awaitChange spares the requests of a whole observation while the cluster is busy.
func (s *session) awaitChange(ctx context.Context) error {
	if s.Known != "" {
		return nil
	}
	_, err := pollUntil(ctx, s, func() (look[Nothing], error) {
		live, err := s.read(ctx, watch.Query{Lazy: true})
		if err == nil && live.Phase == cloud.Busy {
			return waiting[Nothing]("the cluster is %s; the plan is made when it has settled", live.State)
		}
		return done(Nothing{})
	})
	return err
}

// observe gathers the facts. Only a run that has begun can ride out an outage: a dry run gives up on it.
func (s *session) observe(ctx context.Context, in Planning) (plan.Facts, error) {
	if in.Wish.Options.DryRun {
		return insist(ctx, s, func() (plan.Facts, error) { return s.gather(ctx, in) })
	}
	return s.gather(ctx, in)
}

func (s *session) gather(ctx context.Context, in Planning) (facts plan.Facts, err error) {
	wish, target := in.Wish, in.Wish.Target
	facts = plan.Facts{Vendor: s.account.Vendor, Dialect: s.account.Cloud, Token: in.Token}
	if !in.Resolved {
		found, err := s.find(ctx, target)
		if s.ClusterID = ""; err != nil {
			return facts, asNameInUse(err, wish.Provision != nil)
		} else if found != nil {
			s.ClusterID = found.ID
		}
	}
	if wish.Provision != nil || wish.Apply != nil && wish.Apply.Version != "" || wish.Upgrade != nil {
		if facts.Versions, err = s.reader.Versions(ctx); err != nil {
			return facts, err
		}
	}
	if s.ClusterID == "" {
		return facts, nil
	}

	q := watch.Query{Depth: watch.WithWorkers, Settings: true}
	if wish.Delete != nil || wish.Provision != nil {
		q = watch.Query{Depth: watch.WithPools}
	}
	live, err := s.read(ctx, q)
	if cloud.ClassOf(err) == cloud.Missing {
		// It may have been deleted while this run queued for the lock.
		if gone, _ := s.reader.Gone(ctx, s.ClusterID); gone {
			return facts, nil
		}
	}
	if err != nil {
		return facts, err
	}
	facts.Live = &live
	facts.ProtectedBy, _ = s.account.Protects(live.ID, live.Name)
	return facts, s.checkName(ctx, wish, live.Summary)
}

func asNameInUse(err error, creates bool) error {
	if e, ok := errors.AsType[*api.Error](err); ok && e.Type == api.Ambiguous && creates {
		e.Type = api.AlreadyExists
	}
	return err
}

// checkName refuses a name that does not go with the id, unless it is a rename to a name that is free.
func (s *session) checkName(ctx context.Context, wish plan.Wish, live cloud.Summary) error {
	name := wish.Target.Name
	if name == "" || name == live.Name {
		return nil
	}
	if wish.Apply == nil {
		return mismatch(wish.Target, live)
	}
	others, err := s.reader.Named(ctx, name, s.since)
	if len(others) > 0 && others[0].ID != live.ID {
		return plan.NameInUse(others[0])
	}
	return err
}

func mismatch(t api.Target, live cloud.Summary) error {
	return api.Errorf(api.InvalidRequest, "name: cluster %s is named %q, not %q; give only the name or only the id", live.ID, live.Name, t.Name)
}

// describe returns the public status.
func (s *session) describe(live cloud.Snapshot) *api.Cluster {
	status := live.Describe()
	status.Account, status.Cloud = s.Account, s.account.Vendor
	return &status
}

// describeFully adds the outputs that cost further requests. Nothing rests on them, so failing to get them is a warning.
func (s *session) describeFully(ctx context.Context, live cloud.Snapshot, warnings *[]string) *api.Cluster {
	err := s.reach(ctx, func() error {
		status, err := s.account.Cloud.Outputs(ctx, live.Cluster)
		if err == nil {
			live.Status = status
		}
		return err
	})
	if err != nil {
		*warnings = append(*warnings, "some of the cluster's outputs could not be read: "+err.Error())
	}
	return s.describe(live)
}

func troubleOfFindings(findings []api.Check) *Trouble {
	var texts, names, waivable []string
	for _, f := range findings {
		texts, names = append(texts, fmt.Sprintf("check %s: %s", f.Name, f.Detail)), append(names, string(f.Name))
		if f.Name != api.CheckAPIServer {
			waivable = append(waivable, fmt.Sprintf("%q", f.Name))
		}
	}
	advice := "Nothing has been written. Mend it and the run carries on."
	if len(waivable) > 0 {
		advice += " To go ahead regardless, cancel and run again with waive: [" + strings.Join(waivable, ", ") + "]."
	}
	return trouble(api.CloudFailure, strings.Join(names, ","), advice, "%s", strings.Join(texts, "; "))
}

// Confirmation asks for the last look of a run.
type Confirmation struct {
	Want *api.Spec `json:"want,omitzero"`
	// Resent says that a create was sent more than once, so that a twin may have surfaced since.
	Resent bool `json:"resent,omitzero"`
}

// Confirmed is the cluster as a run leaves it.
type Confirmed struct {
	Cluster  *api.Cluster `json:"cluster"`
	Warnings []string     `json:"warnings,omitzero"`
}

// confirmCluster waits until the cluster is settled and reads back the whole wish.
func (s *session) confirmCluster(ctx context.Context, in Confirmation) (Report[Confirmed], error) {
	return pollUntil(ctx, s, func() (l look[Confirmed], err error) {
		live, err := s.read(ctx, watch.Query{Depth: watch.WithWorkers, Settings: true, Lazy: true})
		switch {
		case err != nil:
			return l, err
		case live.Phase == cloud.Going:
			return l, s.vanished("is being deleted")
		case live.Phase == cloud.Failed:
			return troubled[Confirmed](failedState("the cluster is " + live.State))
		case live.Phase != cloud.Ready:
			return waiting[Confirmed]("the cluster is %s", live.State)
		}
		if in.Want != nil {
			if drift := plan.Drift(live, *in.Want, s.rules(live)); len(drift) > 0 {
				l.waiting, l.unsure = "the cloud does not hold what was asked: "+plan.Spell(drift), true
				if time.Since(s.began) > lagFactor*s.grace {
					l.trouble = trouble(api.CloudFailure, "drift", "Cancel the run and plan again to see what differs.", "%s", l.waiting)
				}
				return l, nil
			}
		}

		var confirmed Confirmed
		if confirmed.Warnings, err = s.twins(ctx, live, in.Resent); err != nil {
			return l, err
		}
		confirmed.Cluster = s.describeFully(ctx, live, &confirmed.Warnings)
		return done(confirmed)
	})
}

// twins reports the duplicates that a write which showed later than the grace period has left. None is ever deleted.
func (s *session) twins(ctx context.Context, live cloud.Snapshot, resent bool) (warnings []string, err error) {
	if !resent {
		return nil, nil
	}
	const advice = "a create showed later than the account's grace; delete the spare by its id, and raise grace"
	named, err := s.reader.Named(ctx, live.Name, s.since)
	if len(named) > 1 {
		warnings = append(warnings, fmt.Sprintf("%d clusters are named %q (%s): %s", len(named), live.Name, idsOf(named), advice))
	}
	for _, pool := range live.Pools {
		if first, _ := live.PoolNamed(pool.Spec.Name); first.ID != pool.ID {
			warnings = append(warnings, fmt.Sprintf("pools %s and %s are both named %q: %s", first.ID, pool.ID, pool.Spec.Name, advice))
		}
	}
	return warnings, err
}

func (s *session) rules(live cloud.Snapshot) cloud.Rules {
	return s.account.Cloud.Rules(live.LiveSpec())
}
