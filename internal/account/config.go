package account

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/loopback"
)

// Config is the worker's configuration. It says where secrets are and holds none.
type Config struct {
	TaskQueue string           `json:"taskQueue,omitzero" doc:"The task queue to poll. Default slipway."`
	Accounts  map[string]Entry `json:"accounts" required:"true" doc:"The accounts, by the name that requests use."`
}

// Entry configures one account.
type Entry struct {
	Cloud       api.Cloud   `json:"cloud" required:"true" enum:"ovh,ionos,ibm" doc:"The vendor."`
	Project     string      `json:"project,omitzero" doc:"OVHcloud's project id, IONOS's contract number or IBM's resource group id."`
	Endpoint    string      `json:"endpoint,omitzero" doc:"A base URL, or one of the vendor's own such as ovh-ca or private.eu-de."`
	Credentials Credentials `json:"credentials" required:"true" doc:"Where each secret is."`

	RequestsPerMinute *int          `json:"requestsPerMinute,omitzero" min:"1" doc:"The most requests that each worker process sends in a minute."`
	PollInterval      *api.Duration `json:"pollInterval,omitzero" doc:"The time between reads while waiting."`
	Grace             *api.Duration `json:"grace,omitzero" doc:"The longest that an accepted write may take to show in reads."`
	RequestTimeout    *api.Duration `json:"requestTimeout,omitzero" doc:"The longest that one request may take."`

	Route       api.Route `json:"route,omitzero" enum:"public,private,vpe" doc:"IBM: the way to the clusters' API servers."`
	Proxy       string    `json:"proxy,omitzero" doc:"The URL of a proxy on the way to the clusters' API servers."`
	Protect     []string  `json:"protect,omitzero" doc:"Name patterns and ids of clusters that can't be deleted, replaced or renamed."`
	ReadOnly    bool      `json:"readOnly,omitzero" doc:"Refuse every change."`
	DefaultTags []string  `json:"defaultTags,omitzero" doc:"IBM: tags that every cluster gets."`
}

// Load reads a configuration file. Credential files that it names by a relative path are taken to be beside it.
func Load(file string) (Config, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return Config{}, fmt.Errorf("reading the worker's configuration: %w", err)
	}
	var config Config
	if err := api.Decode(file, data, &config); err != nil {
		return Config{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return Config{}, err
	}
	for _, entry := range config.Accounts {
		for _, secret := range entry.Credentials.given(nil) {
			if source := secret.source; source.File != "" && !filepath.IsAbs(source.File) {
				source.File = filepath.Join(dir, source.File)
			}
		}
	}
	return config, nil
}

// Names lists the accounts in order.
func (c *Config) Names() []string { return slices.Sorted(maps.Keys(c.Accounts)) }

var accountName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// Validate adds what the struct tags can't say. It reads no secret.
func (c *Config) Validate(faults *api.Faults) {
	if c.Accounts != nil && len(c.Accounts) == 0 {
		faults.Add("accounts", "name at least one account")
	}
	for _, name := range c.Names() {
		if !accountName.MatchString(name) {
			faults.Add("accounts", "%q is no account name; use up to 100 letters, digits, dots, hyphens and underscores", name)
			continue
		}
		c.Accounts[name].check("accounts["+name+"].", faults)
	}
}

func (e Entry) check(at string, faults *api.Faults) {
	if _, known := vendors[e.Cloud]; !known {
		return // the field's tags report it
	}
	e.Credentials.check(at+"credentials", e.Cloud, faults)
	e.checkAddresses(at, faults)
	for _, d := range []struct {
		field  string
		length *api.Duration
	}{{"pollInterval", e.PollInterval}, {"grace", e.Grace}, {"requestTimeout", e.RequestTimeout}} {
		if d.length != nil && *d.length <= 0 {
			faults.Add(at+d.field, "must be more than zero; leave it out for the default")
		}
	}
	for _, pattern := range e.Protect {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" || pattern != strings.TrimSpace(pattern) {
			faults.Add(at+"protect", "%q is not a pattern; write a name, an id or a pattern such as prod-* or db-[0-9]", pattern)
		}
	}
	if e.Cloud != api.IBM && e.Route != "" && e.Route != api.RoutePublic {
		faults.Add(at+"route", "only ibm has a choice of route; leave it out, and set proxy if the worker needs one")
	}
	if e.Cloud != api.IBM && len(e.DefaultTags) > 0 {
		faults.Add(at+"defaultTags", "only ibm clusters have tags; leave it out")
	}
}

// checkAddresses never quotes a URL, which may hold a password.
func (e Entry) checkAddresses(at string, faults *api.Faults) {
	// These two have names for their own endpoints, such as ovh-ca, which the adapter resolves or refuses.
	named := (e.Cloud == api.OVH || e.Cloud == api.IBM) && !strings.Contains(e.Endpoint, ":")
	if e.Endpoint != "" && !named {
		switch u, err := url.Parse(e.Endpoint); {
		case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
			faults.Add(at+"endpoint", "write a URL that begins with https://")
		case u.User != nil || u.RawQuery != "" || u.Fragment != "":
			faults.Add(at+"endpoint", "write the URL without a user, password, query or fragment")
		case u.Scheme == "http" && !loopback.Is(u.Hostname()):
			faults.Add(at+"endpoint", "plain http would expose the credentials and is allowed only on loopback; use https://")
		}
	}
	if e.Proxy != "" {
		switch u, err := url.Parse(e.Proxy); {
		case err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5"}, u.Scheme):
			faults.Add(at+"proxy", "write a URL that begins with http://, https:// or socks5://")
		case u.User != nil:
			faults.Add(at+"proxy", "this file holds no secrets; write the URL without a user or password")
		}
	}
}
