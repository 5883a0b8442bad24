package plan

import (
	"fmt"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Inspection says which checks to make in the cluster before the first write.
type Inspection struct {
	// Upgrade is the version that an upgrade ends on.
	Upgrade api.Version
	// Disturbed are the nodes that may go down, whoever drains them.
	Disturbed []string
	// Drained are the nodes that Slipway drains.
	Drained []string
	// Private asks whether the private endpoint answers.
	Private bool
	// Cordons asks for nodes that an earlier run left cordoned.
	Cordons bool
}

func (i *Inspection) disturbs(workers []cloud.Worker) {
	i.Disturbed = appendNodes(i.Disturbed, workers)
}

func (i *Inspection) drains(workers []cloud.Worker) { i.Drained = appendNodes(i.Drained, workers) }

func appendNodes(nodes []string, workers []cloud.Worker) []string {
	for _, w := range workers {
		nodes = append(nodes, w.Node)
	}
	return nodes
}

// Note records a check's outcome, waived if the request says so. A check that is made twice keeps its finding.
func (p *Plan) Note(check api.Check, waive []api.CheckName) {
	if check.Status == api.CheckFinding && slices.Contains(waive, check.Name) {
		check.Status = api.CheckWaived
	}
	if i := slices.IndexFunc(p.Checks, func(c api.Check) bool { return c.Name == check.Name }); i >= 0 {
		if p.Checks[i].Status == api.CheckPassed {
			p.Checks[i] = check
		}
		return
	}
	p.Checks = append(p.Checks, check)
	if check.Status == api.CheckUnknown {
		p.Warnings = append(p.Warnings, fmt.Sprintf("check %s is unknown: %s", check.Name, check.Detail))
	}
}

// Findings lists the checks that hold the run.
func (p Plan) Findings() []api.Check {
	return slices.DeleteFunc(slices.Clone(p.Checks), func(c api.Check) bool { return c.Status != api.CheckFinding })
}

// checkOf is a check that passes if nothing was found.
func checkOf(name api.CheckName, found []string, format string) api.Check {
	if len(found) == 0 {
		return api.Check{Name: name, Status: api.CheckPassed}
	}
	return api.Check{Name: name, Status: api.CheckFinding, Detail: fmt.Sprintf(format, Some(found))}
}

// CheckHealth looks for workers that are down.
func CheckHealth(workers []cloud.Worker) api.Check {
	var sick []string
	for _, w := range workers {
		if w.Sick() {
			sick = append(sick, w.ID+" is "+w.State)
		}
	}
	return checkOf(api.CheckUnhealthyWorkers, sick, "%s. Repair them first, for example with ReloadWorkers")
}

func (p *planner) checkUpgrade(steps []Step, target api.Version) {
	if !(Plan{Steps: steps}).Changes() {
		return
	}
	present := p.Live.Version.Minor()
	path := api.Check{Name: api.CheckVersionPath, Status: api.CheckPassed, Detail: string(present)}
	for n := range target.MinorsAfter(present) {
		path.Detail += " → " + string(present.Plus(n+1))
	}
	if p.Versions == nil && target.MinorsAfter(present) > 1 {
		path.Status = api.CheckUnknown
		path.Detail += fmt.Sprintf(": %s shows only the next minor, so each later one is checked when it is reached", p.rules.Kind)
	}
	p.Note(path, nil)

	p.Note(CheckHealth(p.Live.Workers), p.wish.Options.Waive)

	p.Inspect.Upgrade = target
}

func (p *planner) checkAutobalance(workers []cloud.Worker) {
	var zones []string
	for _, w := range workers {
		if pool, _ := p.Live.Pool(w.PoolID); slices.Contains(pool.Unbalanced, w.Zone) {
			zones = append(zones, "zone "+w.Zone+" of pool "+pool.Spec.Name)
		}
	}
	slices.Sort(zones)
	p.Note(checkOf(api.CheckAutobalance, slices.Compact(zones), unbalanced), p.wish.Options.Waive)
}

const unbalanced = "autobalance is off in %s, so a replaced worker would not come back. Rebalance or resize the pool"

// sick lists the workers that are down before the run begins.
func (p *planner) sick() []Key {
	if p.Live == nil {
		return nil
	}
	var keys []Key
	for _, w := range p.Live.Workers {
		if w.Sick() {
			keys = append(keys, KeyOf(w.ID))
		}
	}
	return keys
}
