package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// An endpoint's flag flips long before the workers know of it. Notes on the cluster record the work that a toggle
// still owes, so that any later run can finish it.
const (
	noteRefresh = "owes-refresh"
	// notePass is followed by the pass's name. A name that begins with refreshedPass is of a pass that follows a refresh.
	notePass      = "owes-pass-"
	refreshedPass = "r"
	// notePrivate is the positive evidence that every worker has been built since the private endpoint came on.
	notePrivate = "workers-use-private"
)

// owed is the work that remains of a toggle.
type owed struct {
	refresh bool
	pass    string
}

func owedBy(notes []string) owed {
	debt := owed{refresh: slices.Contains(notes, noteRefresh)}
	for _, note := range notes {
		if pass, ok := strings.CutPrefix(note, notePass); ok {
			if debt.pass != "" {
				// A run ended between adding one name and removing the other. Neither pass can be trusted.
				return owed{refresh: true}
			}
			debt.pass = pass
		}
	}
	return debt
}

// PassesEnded names the worker passes that are no longer owed once the step is done.
func (s Step) PassesEnded() []string {
	var passes []string
	for _, note := range s.RemoveNotes {
		if pass, ok := strings.CutPrefix(note, notePass); ok {
			passes = append(passes, pass)
		}
	}
	return passes
}

// OwesEndpointWork reports whether an endpoint change was left unfinished.
func OwesEndpointWork(notes []string) bool { return owedBy(notes) != owed{} }

// endpointChange carries the state of the cluster through the stages of a change.
type endpointChange struct {
	*planner
	refresh, reload bool
	private         bool
	notes           []string
	stages          int
}

// endpoints follows the documented order: enable, refresh, pass; and only then disable public, refresh, pass.
func (p *planner) endpoints(r api.EndpointsRequest, prefix string) {
	rules, live := p.rules.Endpoints, p.Live.Status.Endpoints
	if rules == nil {
		p.noEndpoints(strings.TrimSuffix(prefix, "."))
		return
	}
	if p.wish.Endpoints != nil && r.Rollout.Pools != nil {
		p.faults.Add("rollout.pools", "every worker must learn of an endpoint change; omit it")
	}
	public, private := *cmp.Or(r.Public, &live.Public), *cmp.Or(r.Private, &live.Private)
	c := endpointChange{
		planner: p, private: private, notes: p.Live.Notes,
		refresh: *cmp.Or(r.RefreshAPIServers, new(true)), reload: *cmp.Or(r.ReloadWorkers, new(true)),
	}
	enablePrivate, enablePublic, disablePublic := private && !live.Private, public && !live.Public, !public && live.Public
	workersKnow := !rules.WorkersLearnPrivate || live.Private && (r.WorkersUsePrivate || slices.Contains(c.notes, notePrivate))

	switch {
	case live.Private && !private:
		p.faults.Add(prefix+"private", "the private endpoint can't be disabled once it is on; omit it or set it to true")
	case !public && !private:
		p.faults.Add(prefix+"public", "this would leave the cluster with no endpoint; set private to true as well")
	case enablePrivate && !rules.EnablePrivate:
		p.faults.AddUnsupported(prefix+"private", "%s takes a private endpoint only at creation; create a new cluster with it", p.rules.Kind)
	case enablePublic && !rules.EnablePublic, disablePublic && !rules.DisablePublic:
		p.faults.AddUnsupported(prefix+"public", "%s can't switch the public endpoint after creation; create a new cluster as wanted", p.rules.Kind)
	case enablePrivate && disablePublic && r.WorkersUsePrivate:
		p.faults.Add("workersUsePrivate", "the private endpoint is off, so no worker can be using it; omit this field")
	case disablePublic && !workersKnow && (!c.refresh || !c.reload):
		p.faults.Add(prefix+"public", "workers that know only the public endpoint would lose their master; "+
			"leave refreshApiServers and reloadWorkers on, or set workersUsePrivate if they have all been reloaded since private came on")
	case enablePrivate:
		c.stage(api.RoutePrivate, true, disablePublic)
	case enablePublic:
		c.stage(api.RoutePublic, true, false)
	case disablePublic && !workersKnow:
		if !strings.HasPrefix(owedBy(c.notes).pass, refreshedPass) {
			c.owe()
		}
		c.pay(true)
	case !disablePublic:
		if debt := owedBy(c.notes); debt.refresh && debt.pass == "" && len(c.passNotes()) > 0 {
			c.owe()
		}
		c.pay(false)
	}

	if disablePublic && len(p.faults) == 0 {
		if c.reload && p.wish.Rollout.Drains() && !slices.Contains(p.wish.Options.Waive, api.CheckPrivateEndpoint) {
			p.Inspect.Private = live.Private
			p.add(Step{Kind: WaitForPrivateEndpoint}, p.rules.Takes.Change, "Check that the private endpoint answers")
		}
		c.stage(api.RoutePublic, false, false)
	}
	if p.Want == nil {
		p.Want = &api.Spec{Endpoints: &r.Endpoints}
	}
}

func (p *planner) noEndpoints(field string) {
	p.faults.AddUnsupported(field, "%s has no endpoints to toggle; an allow-list (SetAllowList) restricts who may reach the API server", p.rules.Kind)
}

// stage toggles one endpoint. The debt is recorded first, so that no ending can lose it.
func (c *endpointChange) stage(endpoint api.Route, on, vital bool) {
	c.owe()
	verb := "Disable"
	if on {
		verb = "Enable"
	}
	c.add(Step{Kind: ToggleEndpoint, Endpoint: endpoint, On: on, Step: api.Step{
		Changes:    []api.Change{{Field: "endpoints." + string(endpoint), Old: strconv.FormatBool(!on), New: strconv.FormatBool(on)}},
		Disruptive: !on, Irreversible: endpoint == api.RoutePrivate,
	}}, c.rules.Takes.Change, "%s the %s endpoint", verb, endpoint)
	c.pay(vital)
}

func (c *endpointChange) passNotes() []string {
	return slices.DeleteFunc(slices.Clone(c.notes), func(note string) bool { return !strings.HasPrefix(note, notePass) })
}

// owe starts a new debt. An older pass gives way to a new one, since its workers have the old settings.
func (c *endpointChange) owe() {
	var add, what []string
	kind, older := "n", c.passNotes()
	if c.refresh || owedBy(c.notes).refresh {
		add, what, kind = append(add, noteRefresh), append(what, "a refresh"), refreshedPass
	}
	if c.stages++; c.reload || len(older) > 0 {
		add, what = append(add, fmt.Sprintf("%s%s%d%s", notePass, kind, c.stages, c.Token)), append(what, "a worker pass")
	}
	if len(add) > 0 {
		c.note(add, slices.DeleteFunc(older, func(note string) bool { return slices.Contains(add, note) }), "that it is owed "+strings.Join(what, " and "))
	}
}

// pay does the work that is owed, as far as the request allows. A vital pass must reach every worker.
func (c *endpointChange) pay(vital bool) {
	debt := owedBy(c.notes)
	if debt.refresh && c.refresh {
		c.add(Step{Kind: RefreshAPIServers, Unseen: true, Step: api.Step{Disruptive: true}}, c.rules.Takes.Change, "Refresh the API servers")
		c.note(nil, []string{noteRefresh}, "that the refresh is done")
		debt.refresh = false
	}
	if debt.pass != "" && c.reload && !debt.refresh {
		c.roll(Roll{Pass: debt.pass, Vital: vital}, nil, c.Live.Workers, "Reload %s")
		var evidence []string
		if c.private && c.rules.Endpoints.WorkersLearnPrivate && strings.HasPrefix(debt.pass, refreshedPass) {
			evidence = []string{notePrivate}
		}
		c.note(evidence, c.passNotes(), "that the worker pass is done")
		c.Steps[len(c.Steps)-1].AfterWholePass = true
		debt.pass = ""
	}
	if debt != (owed{}) {
		c.warn("an earlier endpoint change is unfinished; run SetEndpoints with refreshApiServers and reloadWorkers on to finish it")
	}
}

func (c *endpointChange) note(add, remove []string, what string) {
	c.record(add, remove, what)
	c.notes = slices.DeleteFunc(slices.Concat(c.notes, add), func(note string) bool { return slices.Contains(remove, note) })
	slices.Sort(c.notes)
	c.notes = slices.Compact(c.notes)
}

func (p *planner) record(add, remove []string, what string) {
	p.add(Step{Kind: RecordOwedWork, AddNotes: add, RemoveNotes: remove, Quiet: true}, p.rules.Takes.Change, "Note on the cluster %s", what)
}

// CheckRoute refuses a route that the cluster does not have.
func CheckRoute(route api.Route, live cloud.Snapshot, rules cloud.Rules) error {
	var faults api.Faults
	switch on := live.Status.Endpoints; {
	case rules.Endpoints == nil && route != "" && route != api.RoutePublic:
		faults.AddUnsupported("endpointType", "%s has one endpoint; omit this field", rules.Kind)
	case rules.Endpoints == nil:
	case route == api.RoutePublic && !on.Public, route == api.RoutePrivate && !on.Private, route == api.RouteVPE && on.VPEURL == "":
		faults.Add("endpointType", "the cluster has no %s endpoint; omit this field to get the one that it has", route)
	}
	return faults.Err()
}
