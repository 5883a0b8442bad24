package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

const (
	// mostDetail bounds one finding's text, and findingBytes all findings of a result, as JSON.
	mostDetail   = 600
	findingBytes = 1200 << 10
)

// Findings gathers what an audit finds on one cluster.
type Findings struct {
	Of   api.Target
	List []api.Finding
}

// Add records a finding.
func (f *Findings) Add(kind api.FindingKind, format string, args ...any) {
	f.List = append(f.List, api.Finding{
		Kind: kind, Account: f.Of.Account, ID: f.Of.ID, Name: f.Of.Name, Detail: Clip(fmt.Sprintf(format, args...), mostDetail),
	})
}

// Compare finds how a live cluster differs from its spec, which may be nil.
func (f *Findings) Compare(facts plan.Facts, spec *api.Spec) {
	live := *facts.Live
	exposure, field := exposure(live, spec)
	if exposure != "" {
		f.Add(api.FindingOpenAPIServer, "%s", exposure)
	}
	if spec == nil {
		return
	}

	// The planner refuses a spec whose fixed field has drifted, and that drift must still be shown.
	want, _ := facts.Dialect.Check(*spec, new(live.LiveSpec()))
	if p, err := plan.Make(plan.Wish{Target: spec.Target, Apply: &api.ApplyRequest{Spec: *spec, AllowOpen: true}}, facts); err != nil {
		f.Add(api.FindingInvalidSpec, "the spec can't be applied: %v", err)
	} else if p.Want != nil {
		want = *p.Want
	}
	changes := plan.Drift(live, want, facts.Dialect.Rules(live.LiveSpec()))
	if changes = slices.DeleteFunc(changes, func(c api.Change) bool { return c.Field == field }); len(changes) > 0 {
		f.Add(api.FindingDrift, "%s", plan.Spell(changes))
	}

	var unlisted []string
	for _, pool := range live.Pools {
		if spec.Pools != nil && !slices.ContainsFunc(spec.Pools, func(p api.PoolSpec) bool { return p.Name == pool.Spec.Name }) {
			unlisted = append(unlisted, pool.Spec.Name)
		}
	}
	if len(unlisted) > 0 {
		f.Add(api.FindingUncovered, "the spec does not list these pools: %s", plan.Some(unlisted))
	}

	running := live.Version
	if !spec.Version.HasPatch() {
		running = running.Minor()
	}
	if spec.Version != "" && running.SameLine(spec.Version) && running.Compare(spec.Version) > 0 {
		f.Add(api.FindingVendorUpgrade, "it runs %s and the spec says %s: the vendor upgraded it, or someone did without the spec; update the spec", running, spec.Version)
	}
}

// exposure says how an API server is open when no spec asks for that, and which field of the spec would close it.
func exposure(live cloud.Snapshot, spec *api.Spec) (text, field string) {
	open := func(list []api.CIDR) bool {
		return list != nil && (len(list) == 0 || slices.ContainsFunc(list, func(c api.CIDR) bool { return c.Prefix().Bits() == 0 }))
	}
	want := cmp.Or(spec, &api.Spec{})
	switch {
	case open(live.Spec.AllowList) && want.AllowList == nil:
		return "the API server is open to every address; restrict it, or write allowList: [] in its spec if that is meant", "allowList"
	case open(live.Spec.AllowList) && !open(want.AllowList):
		return fmt.Sprintf("the API server is open to every address, and the spec restricts it to %v", want.AllowList), "allowList"
	case live.Status.Endpoints.Public && want.Endpoints != nil && want.Endpoints.Public != nil && !*want.Endpoints.Public:
		return "the public endpoint is on, and the spec turns it off", "endpoints.public"
	}
	return "", ""
}

// Examine finds failed parts, and workers or patches that lag.
func (f *Findings) Examine(live cloud.Snapshot) {
	if ailments := Ailments(live, true); ailments != "" {
		f.Add(api.FindingUnhealthy, "%s", ailments)
	}
	var lagging []string
	due := 0
	for _, w := range live.Workers {
		if w.Lags(live.Version) {
			lagging = append(lagging, w.ID+" on "+string(w.Version.Minor()))
		} else if w.PatchDue {
			due++
		}
	}
	if len(lagging) > 0 {
		f.Add(api.FindingLaggingWorkers, "%s behind the control plane's %s: %s", plan.Count(len(lagging), "worker"), live.Version.Minor(), plan.Some(lagging))
	}
	switch {
	case live.PatchDue:
		f.Add(api.FindingPatchDue, "a newer patch of %s is out for the control plane", live.Version.Minor())
	case due > 0:
		f.Add(api.FindingPatchDue, "a newer patch of %s is out for %s", live.Version.Minor(), plan.Count(due, "worker"))
	}
}

// Readiness records what the checks before an upgrade found, or could not find out.
func (f *Findings) Readiness(target api.Version, checks []api.Check) {
	var blockers, unknown []string
	for _, check := range checks {
		switch text := string(check.Name) + ": " + check.Detail; {
		case check.Status == api.CheckFinding:
			blockers = append(blockers, text)
		case check.Status == api.CheckUnknown && check.Name != api.CheckVersionPath:
			unknown = append(unknown, text)
		}
	}
	if len(blockers) > 0 {
		f.Add(api.FindingUpgradeBlocked, "an upgrade to %s would hold. %s", target, plan.Some(blockers))
	}
	if len(unknown) > 0 {
		f.Add(api.FindingReadinessUnknown, "%s", plan.Some(unknown))
	}
}

// Ailments says what is wrong with a cluster, or nothing if it is healthy. Work under way is no ailment.
func Ailments(live cloud.Snapshot, workers bool) string {
	var found []string
	if live.Phase == cloud.Failed || live.Phase == cloud.Going {
		found = append(found, "the cluster is "+live.State)
	}
	for _, pool := range live.Pools {
		if pool.Phase == cloud.Failed {
			found = append(found, "pool "+pool.Spec.Name+" is "+pool.State)
		}
	}
	for _, w := range live.Workers {
		if workers && w.Sick() {
			found = append(found, "worker "+w.ID+" is "+w.State)
		}
	}
	return plan.Some(found)
}

// Rank orders findings, the gravest first, and keeps as many as a result has room for.
func Rank(clusters int, findings []api.Finding, ignore []api.FindingKind) api.AuditResult {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f api.Finding) bool { return slices.Contains(ignore, f.Kind) })
	slices.SortStableFunc(findings, func(a, b api.Finding) int {
		return cmp.Or(slices.Index(api.FindingKinds, a.Kind)-slices.Index(api.FindingKinds, b.Kind),
			cmp.Compare(a.Account, b.Account), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	result := api.AuditResult{Clusters: clusters, Counts: map[api.FindingKind]int{}, Findings: []api.Finding{}}
	size := 0
	for _, f := range findings {
		result.Counts[f.Kind]++
		if size += jsonSize(`{kind:,account:,id:,name:,detail:},""""""""""` + string(f.Kind) + f.Account + f.ID + f.Name + f.Detail); size > findingBytes {
			result.Omitted++
		} else {
			result.Findings = append(result.Findings, f)
		}
	}
	return result
}
