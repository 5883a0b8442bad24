package tfimport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/slipway/api"
)

// Accounts maps selectors to accounts. From weakest to strongest, a selector is empty (all clusters), a cloud,
// CLOUD:PROJECT, or the address of a module or a resource.
type Accounts map[string]string

// ParseAccounts reads entries of the form NAME or SELECTOR=NAME.
func ParseAccounts(entries []string) (Accounts, error) {
	accounts := Accounts{}
	for _, entry := range entries {
		// The last sign, because a key of for_each may hold one.
		at := strings.LastIndex(entry, "=")
		selector, name := strings.TrimSpace(entry[:max(at, 0)]), strings.TrimSpace(entry[at+1:])
		switch first := accounts[selector]; {
		case name == "":
			return nil, fmt.Errorf("--account %q names no account; write NAME, or SELECTOR=NAME such as ovh=ovh-prod", entry)
		case first != "" && first != name:
			return nil, fmt.Errorf("--account gives both %s and %s to the same clusters; tell them apart, as in --account ovh=%s", first, name, first)
		}
		accounts[selector] = name
	}
	return accounts, nil
}

// scope is the narrowest selector of a cluster's account.
func (c *Cluster) scope() string {
	return strings.TrimSuffix(string(c.cloud)+":"+c.project, ":")
}

// strength says how closely a selector fits the cluster, and is 0 if it does not.
func (c *Cluster) strength(selector string) int {
	rest, prefixed := strings.CutPrefix(c.Source, selector)
	switch {
	case selector == "":
		return 1
	case selector == string(c.cloud):
		return 2
	case selector == c.scope():
		return 3
	case prefixed && (rest == "" || rest[0] == '.' || rest[0] == '['):
		return 3 + len(selector)
	}
	return 0
}

// mayShareAccount reports whether one account can hold both clusters. Selected says that a selector chose it.
func (c *Cluster) mayShareAccount(other *Cluster, selected bool) bool {
	switch {
	case c.cloud != other.cloud:
		return false
	case c.project == other.project:
		return true
	case c.cloud == api.IONOS:
		// Two aliases of the provider may well be one account, but a bare name must not assume so.
		return selected
	}
	// A cluster whose creation was cut short may not tell its project.
	return c.project == "" || other.project == ""
}

// assign gives each cluster its account. It refuses a mapping that can't be right.
func (a Accounts) assign(clusters []*Cluster) error {
	if len(clusters) == 0 {
		return nil
	}
	var scopes, problems []string
	fitted, holders := map[string]bool{"": true}, map[string]*Cluster{}
	for _, c := range clusters {
		scopes = append(scopes, "--account "+c.scope()+"=NAME")
		best := 0
		for selector, name := range a {
			strength := c.strength(selector)
			fitted[selector] = fitted[selector] || strength > 0
			if strength > best {
				best, c.Spec.Account = strength, name
			}
		}
		first := cmp.Or(holders[c.Spec.Account], c)
		holders[c.Spec.Account] = first
		switch {
		case best == 0:
			problems = append(problems, c.Source+" has no account")
		case !c.mayShareAccount(first, best > 1):
			problems = append(problems, fmt.Sprintf("the account %s can't hold both %s and %s", c.Spec.Account, first.Source, c.Source))
		}
	}
	for _, selector := range slices.Sorted(maps.Keys(a)) {
		if !fitted[selector] {
			problems = slices.Insert(problems, 0, fmt.Sprintf("the selector %q fits no cluster", selector))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(scopes)
	return fmt.Errorf("%s; this state takes %s", problems[0], strings.Join(slices.Compact(scopes), " "))
}
