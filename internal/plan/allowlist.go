package plan

import (
	"slices"

	"example.com/slipway/api"
)

func (p *planner) allowList(change api.AllowListChange) {
	if !changeable(p.rules.Groups, "allowList") {
		p.faults.AddUnsupported("", "Slipway drives no allow-list on %s; SetEndpoints can turn the public endpoint off instead", p.rules.Kind)
		return
	}
	live := p.Live.Spec.AllowList
	list, field := change.Set, "set"
	if list == nil {
		if len(live) == 0 {
			p.warn("the API server is open to all, so add and remove change nothing; only set restricts it")
			return
		}
		list, field = p.edit(live, change), "remove"
		if isOpen(change.Add) && len(change.Add) > 0 {
			field = "add"
		}
	}
	p.guardOpening(field, list, change.AllowOpen)
	want := p.check(api.Spec{AllowList: list}, p.Live)
	p.Want = new(only(want, "allowList"))
	p.settings(p.Live.LiveSpec(), *p.Want, nil)
}

func (p *planner) edit(live []api.CIDR, change api.AllowListChange) []api.CIDR {
	list := slices.DeleteFunc(slices.Concat(live, change.Add), func(c api.CIDR) bool { return slices.Contains(change.Remove, c) })
	slices.Sort(list)
	list = slices.Compact(list)
	for _, removed := range change.Remove {
		if !slices.Contains(live, removed) {
			p.warn("%s is no entry of the allow-list, so removing it changes nothing", removed)
		}
		for _, kept := range list {
			if kept.Prefix().Overlaps(removed.Prefix()) {
				p.warn("%s stays on the allow-list and overlaps %s; remove it too to shut those addresses out", kept, removed)
			}
		}
	}
	return list
}

// isOpen reports whether an allow-list lets every address in.
func isOpen(list []api.CIDR) bool {
	return len(list) == 0 || slices.ContainsFunc(list, func(c api.CIDR) bool { return c.Prefix().Bits() == 0 })
}

func (p *planner) guardOpening(field string, list []api.CIDR, allowOpen bool) {
	if list != nil && isOpen(list) && !isOpen(p.Live.Spec.AllowList) && !allowOpen {
		p.faults.Add(field, "this would open the API server to every address; set allowOpen if that is meant")
	}
}
