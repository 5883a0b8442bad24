package account

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ibm"
	"example.com/slipway/internal/cloud/ionos"
	"example.com/slipway/internal/cloud/ovh"
	"example.com/slipway/internal/loopback"
)

var vendors = map[api.Cloud]cloud.Vendor{api.OVH: ovh.Vendor, api.IONOS: ionos.Vendor, api.IBM: ibm.Vendor}

// Monitor hears of each request that an account sends.
type Monitor func(account string, exchange cloud.Exchange)

// Open opens every account of a validated configuration, and makes no request. The monitor may be nil.
func (c *Config) Open(monitor Monitor) (Set, error) {
	set := Set{}
	var failures []error
	for _, name := range c.Names() {
		var err error
		if set[name], err = c.Accounts[name].Open(name, monitor); err != nil {
			failures = append(failures, fmt.Errorf("account %s: %w", name, err))
		}
	}
	if len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	return set, nil
}

// Limits returns the entry's pace and requests a minute, with its vendor's defaults for what it leaves out.
func (e Entry) Limits() (cloud.Pace, int) {
	vendor := vendors[e.Cloud]
	return cloud.Pace{
		PollInterval:   *cmp.Or(e.PollInterval, &vendor.Pace.PollInterval),
		Grace:          *cmp.Or(e.Grace, &vendor.Pace.Grace),
		RequestTimeout: *cmp.Or(e.RequestTimeout, &vendor.Pace.RequestTimeout),
	}, *cmp.Or(e.RequestsPerMinute, &vendor.RequestsPerMinute)
}

// Open opens one validated entry, with a connection pool and a request budget of its own.
func (e Entry) Open(name string, monitor Monitor) (*Account, error) {
	if _, err := e.Credentials.read(); err != nil {
		return nil, err
	}
	pace, requestsPerMinute := e.Limits()
	a := &Account{
		Name: name, Vendor: e.Cloud, Scope: e.scope(), Pace: pace,
		Route: e.Route, Protect: e.Protect, ReadOnly: e.ReadOnly,
	}
	var err error
	if e.Proxy != "" {
		if a.Proxy, err = url.Parse(e.Proxy); err != nil {
			return nil, err
		}
	}
	a.Cloud, err = vendors[e.Cloud].Open(cloud.Config{
		Endpoint: e.Endpoint, Project: e.Project, DefaultTags: e.DefaultTags, Credentials: e.Credentials.read,
		HTTP: cloud.NewHTTPClient(requestsPerMinute, time.Duration(pace.RequestTimeout), func(exchange cloud.Exchange) {
			if monitor != nil {
				monitor(name, exchange)
			}
		}),
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

var vendorHost = regexp.MustCompile(`\.(ovh\.com|ovhcloud\.com|ionos\.com|cloud\.ibm\.com)$`)

// scope must come out equal for each spelling of one place, or two accounts would lock one cluster apart.
// So a vendor's own host, however it is written, counts as no endpoint.
func (e Entry) scope() string {
	scope := string(e.Cloud)
	// IBM's resource group only says where new clusters go: the account sees those of every group.
	if e.Project != "" && e.Cloud != api.IBM {
		scope += ":" + strings.ToLower(e.Project)
	}
	endpoint, err := url.Parse(e.Endpoint)
	if err != nil || endpoint.Host == "" {
		return scope
	}
	host := strings.ToLower(endpoint.Hostname())
	if vendorHost.MatchString(host) {
		return scope
	}
	if loopback.Is(host) {
		host = loopback.IP
	}
	port := cmp.Or(endpoint.Port(), map[string]string{"http": "80", "https": "443"}[endpoint.Scheme])
	base := strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), "/cloudapi/v6")
	sum := sha256.Sum256([]byte(host + ":" + port + base))
	return fmt.Sprintf("%s@%x", scope, sum[:4])
}
