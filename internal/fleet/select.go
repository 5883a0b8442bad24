// Package fleet decides for many clusters at once: which are chosen, in which wave each goes, which starts next,
// when windows are open and what an audit finds. It makes no request and knows no vendor.
package fleet

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Scope says which of one account's clusters are wanted.
type Scope struct {
	Account string        `json:"account"`
	Select  *api.Selector `json:"select,omitzero"`
	// Specs are the targets of all the request's specs, in their order.
	Specs []api.Target `json:"specs,omitzero"`
	// SpecsOnly leaves out the clusters that have no spec.
	SpecsOnly bool `json:"specsOnly,omitzero"`
}

// NewScope returns the scope of a request, without its account.
func NewScope(selector *api.Selector, specs []api.Spec, specsOnly bool) Scope {
	scope := Scope{Select: selector, SpecsOnly: specsOnly}
	for _, spec := range specs {
		scope.Specs = append(scope.Specs, spec.Target)
	}
	return scope
}

// ScopeOf returns the scope of a rollout.
func ScopeOf(r api.RolloutRequest) Scope {
	if r.Apply != nil {
		return NewScope(r.Select, r.Apply.Specs, true)
	}
	return NewScope(r.Select, nil, false)
}

// In narrows the scope to an account, and drops what the others need.
func (s Scope) In(account string) Scope {
	s.Account, s.Specs = account, slices.Clone(s.Specs)
	for i, target := range s.Specs {
		if target.Account != account {
			s.Specs[i] = api.Target{}
		}
	}
	if s.Select != nil && s.Select.Clusters != nil {
		s.Select = &api.Selector{Clusters: targetsIn(s.Select.Clusters, account)}
	}
	return s
}

func targetsIn(targets []api.Target, account string) []api.Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t api.Target) bool { return t.Account != account })
}

// Accounts lists the accounts that must be read, given all that the worker has.
func (s Scope) Accounts(all []string) []string {
	accounts := accountsOf(s.Specs)
	if s.Select == nil {
		return accounts
	}
	named := Named(s.Select)
	switch {
	case s.SpecsOnly && named == nil:
		return accounts
	case s.SpecsOnly:
		return slices.DeleteFunc(named, func(name string) bool { return !slices.Contains(accounts, name) })
	case named == nil:
		return all
	}
	return named
}

// Named lists the accounts that a selector names, or nil if it is open to all.
func Named(s *api.Selector) []string {
	if s == nil {
		return nil
	}
	targets := slices.Clone(s.Clusters)
	for _, account := range s.Accounts {
		targets = append(targets, api.Target{Account: account})
	}
	return accountsOf(targets)
}

// accountsOf lists each account once.
func accountsOf(targets []api.Target) []string {
	var accounts []string
	for _, t := range targets {
		if !slices.Contains(accounts, t.Account) {
			accounts = append(accounts, t.Account)
		}
	}
	return accounts
}

// Targets returns the only clusters that the scope can hold, or nil if that takes a list to tell.
func (s Scope) Targets() []api.Target {
	if s.Select != nil && s.Select.Clusters != nil {
		return s.Select.Clusters
	} else if s.SpecsOnly {
		return targetsIn(s.Specs, s.Account)
	}
	return nil
}

// Choose returns the scope's clusters by name. A target that picks none, or several, is a failed member.
// A spec whose name is absent is a member without an id.
func (s Scope) Choose(vendor api.Cloud, live []cloud.Summary) Roster {
	member := func(c cloud.Summary) Member {
		return Member{Region: c.Region, ClusterReport: api.ClusterReport{
			Account: s.Account, Cloud: vendor, ID: c.ID, Name: c.Name, Version: c.Version, State: api.ClusterPending,
		}}
	}
	var all, unresolved Roster
	for _, c := range live {
		all = append(all, member(c))
	}
	// resolve returns the one cluster that a target picks, or else a member that stands for the target.
	resolve := func(t api.Target) (*Member, bool) {
		var found []*Member
		for i := range all {
			if all[i].is(t) {
				found = append(found, &all[i])
			}
		}
		if len(found) == 1 {
			return found[0], true
		}
		m := member(cloud.Summary{ID: t.ID, Name: t.Name})
		if m.fail(api.NotFound, "the account has no such cluster"); len(found) > 1 {
			m.fail(api.Ambiguous, fmt.Sprintf("%d clusters have this name; give the id of the one that is meant", len(found)))
		}
		return &m, false
	}

	var absent Roster
	for i, t := range s.Specs {
		if t.Account != s.Account {
			continue
		}
		m, found := resolve(t)
		if m.Spec != 0 {
			m.fail(api.InvalidRequest, "two specs are for this cluster, by name and by id; keep one")
		}
		if m.Spec = i + 1; found {
			continue
		}
		if m.Error == api.NotFound && t.ID == "" {
			m.State, m.Error, m.Detail = api.ClusterPending, "", ""
		}
		absent = append(absent, *m)
	}
	if s.Select != nil {
		for _, t := range s.Select.Clusters {
			switch m, found := resolve(t); {
			case slices.ContainsFunc(absent, func(a Member) bool { return a.is(t) }):
			case !found:
				unresolved = append(unresolved, *m)
			case t.Name != "" && t.Name != m.Name:
				m.fail(api.InvalidRequest, fmt.Sprintf("it is not named %q; give only the name or only the id", t.Name))
			case s.SpecsOnly && m.Spec == 0:
				m.fail(api.InvalidRequest, "it is listed and no spec is for it")
			}
		}
	}

	chosen := slices.DeleteFunc(append(all, absent...), func(m Member) bool {
		return s.Select != nil && !Matches(*s.Select, m) || s.SpecsOnly && m.Spec == 0 && m.Error == ""
	})
	chosen = append(chosen, unresolved...)
	slices.SortStableFunc(chosen, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return chosen
}

// Matches reports whether a selector chooses a cluster. The empty selector chooses none.
func Matches(s api.Selector, m Member) bool {
	if s.Accounts == nil && s.Names == nil && s.Regions == nil && s.Versions == nil {
		return slices.ContainsFunc(s.Clusters, m.is)
	}
	return anyOf(s.Accounts, func(account string) bool { return account == m.Account }) &&
		anyOf(s.Names, func(pattern string) bool { return glob(pattern, m.Name) }) &&
		anyOf(s.Regions, func(pattern string) bool { return glob(strings.ToLower(pattern), strings.ToLower(m.Region)) }) &&
		anyOf(s.Versions, func(v api.Version) bool { return v == m.Version || v == m.Version.Minor() })
}

func anyOf[T any](entries []T, match func(T) bool) bool {
	return entries == nil || slices.ContainsFunc(entries, match)
}

// Only * and ? are special, and they match a slash too, which names and regions may hold.
var (
	flatPattern = strings.NewReplacer("/", "\x00", "[", `\[`, `\`, `\\`)
	flatText    = strings.NewReplacer("/", "\x00")
)

func glob(pattern, text string) bool {
	matched, _ := path.Match(flatPattern.Replace(pattern), flatText.Replace(text))
	return matched
}
