// Package account reads the worker's configuration and opens the cloud accounts that it names.
package account

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Account is one open entry of the worker's configuration.
type Account struct {
	Name   string
	Vendor api.Cloud
	Cloud  cloud.Cloud
	// Scope is equal for accounts that can see the same clusters. It is part of each lock's name and holds no secret.
	Scope string
	Pace  cloud.Pace
	// Route and Proxy lead to the clusters' API servers. The empty route is public, or private where public is off.
	Route api.Route
	Proxy *url.URL
	// Protect holds the name patterns and ids of clusters that can't be deleted, replaced or renamed.
	Protect  []string
	ReadOnly bool
}

// Protects returns the entry of Protect that covers a cluster, if there is one.
func (a *Account) Protects(id, name string) (string, bool) {
	// path.Match would stop a * at a slash, which a cluster's name may hold.
	flat := strings.NewReplacer("/", "\x00").Replace
	for _, pattern := range a.Protect {
		if matched, _ := path.Match(flat(pattern), flat(name)); matched || pattern == id || pattern == name {
			return pattern, true
		}
	}
	return "", false
}

// Set holds accounts by name.
type Set map[string]*Account

// Names lists the accounts in order.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Get returns an account, or an InvalidRequest error that lists those there are.
func (s Set) Get(name string) (*Account, error) {
	if a, ok := s[name]; ok {
		return a, nil
	}
	var faults api.Faults
	faults.Add("account", "the worker has no account %q; choose one of %s, or add it to the worker's configuration",
		name, strings.Join(s.Names(), ", "))
	return nil, faults.Err()
}
