package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/fleet"
)

// audit is a read-only look at many clusters. It takes no lock and starts no child.
type audit struct {
	request  api.AuditRequest
	findings []api.Finding
	read     int
	total    int
	done     bool
}

func auditFleet(ctx workflow.Context, input, extra converter.RawValue) (api.AuditResult, error) {
	a := &audit{}
	if err := workflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) { return a.progress(), nil }); err != nil {
		return api.AuditResult{}, err
	}
	err := a.run(ctx, input, extra)
	a.done = true
	if count(ctx, err); err != nil {
		return api.AuditResult{}, public(err)
	}
	return fleet.Rank(a.total, a.findings, a.request.Ignore), nil
}

func (a *audit) run(ctx workflow.Context, input, extra converter.RawValue) error {
	order, err := checkFleet[api.AuditRequest](ctx, activities.CheckAudit, input, extra)
	if err != nil {
		return err
	}
	a.request = order.Request
	members, unread, err := selectFleet(ctx, order.Accounts, fleet.NewScope(a.request.Select, a.request.Specs, false))
	if err != nil {
		return err
	}
	for _, account := range unread {
		a.note(api.Target{Account: account.Account}, api.FindingUnreadable, "its clusters could not be listed: "+account.Reason)
	}
	byAccount := map[string]fleet.Roster{}
	for _, m := range members {
		if a.sortOut(m) {
			byAccount[m.Account] = append(byAccount[m.Account], m)
			a.total++
		}
	}

	accounts := workflow.NewWaitGroup(ctx)
	for _, account := range order.Accounts {
		accounts.Add(1)
		workflow.Go(ctx, func(ctx workflow.Context) {
			defer accounts.Done()
			if failure := a.readAccount(ctx, account, byAccount[account]); failure != nil {
				err = failure
			}
		})
	}
	accounts.Wait(ctx)
	return err
}

// sortOut notes what the lists alone show, and reports whether the member is a cluster to read.
func (a *audit) sortOut(m fleet.Member) bool {
	switch {
	case m.Error == api.NotFound, m.Error == "" && m.ID == "":
		a.note(m.Target(), api.FindingMissing, "the account has no such cluster")
		return false
	case m.Error != "":
		a.note(m.Target(), api.FindingInvalidSpec, m.Detail)
	case m.Spec == 0 && a.request.Specs != nil:
		a.note(m.Target(), api.FindingUncovered, "no spec covers this cluster")
	}
	return m.ID != ""
}

func (a *audit) note(about api.Target, kind api.FindingKind, detail string) {
	f := fleet.Findings{Of: about, List: a.findings}
	f.Add(kind, "%s", detail)
	a.findings = f.List
}

func (a *audit) readAccount(ctx workflow.Context, account string, members fleet.Roster) error {
	for len(members) > 0 {
		some := members[:min(len(members), batch)]
		members = members[len(some):]
		in := activities.Auditing{
			Version:   a.request.Version,
			Readiness: !slices.Contains(a.request.Ignore, api.FindingUpgradeBlocked) || !slices.Contains(a.request.Ignore, api.FindingReadinessUnknown),
			Specs:     make([]*api.Spec, len(some)),
		}
		for i, m := range some {
			if in.Clusters = append(in.Clusters, m.Target()); m.Spec > 0 {
				in.Specs[i] = &a.request.Specs[m.Spec-1]
			}
		}
		var found []api.Finding
		if err := ask(ctx, activities.AuditClusters, fmt.Sprintf("Audit %d clusters of %s", len(some), account), in).Get(ctx, &found); err != nil {
			return err
		}
		a.findings, a.read = append(a.findings, found...), a.read+len(some)
		workflow.SetCurrentDetails(ctx, a.progress().Reason)

		if len(found) == len(some) && !slices.ContainsFunc(found, func(f api.Finding) bool { return f.Kind != api.FindingUnreadable }) {
			// The cloud is down, and each further cluster would take its own timeouts to say so.
			for _, m := range members {
				a.note(m.Target(), api.FindingUnreadable, "not tried, since the account has stopped answering")
			}
			return nil
		}
	}
	return nil
}

func (a *audit) progress() api.Progress {
	text := fmt.Sprintf("%d of %d clusters read", a.read, a.total)
	p := api.Progress{State: api.StateRunning, Reason: text, Steps: []api.Step{{Title: "Audit the clusters", State: api.StepRunning, Detail: text}}}
	if a.done {
		p.State, p.Steps[0].State = api.StateDone, api.StepDone
	}
	return p
}
