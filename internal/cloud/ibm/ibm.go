// Package ibm drives IBM Cloud Kubernetes Service: Kubernetes and OpenShift, on VPC and classic infrastructure.
package ibm

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Vendor opens IBM Cloud accounts. An account's endpoint is empty for IBM's public hosts, private.REGION for its
// private ones, or a URL that has the services under /global, /iam, /tags and /vpc/v1.
var Vendor = cloud.Vendor{
	Cloud: api.IBM,
	Pace: cloud.Pace{
		PollInterval:   api.Duration(15 * time.Second),
		Grace:          api.Duration(2 * time.Minute),
		RequestTimeout: api.Duration(time.Minute),
	},
	RequestsPerMinute: 600,
	Open:              open,
	Dialect:           dialect{},
}

type account struct {
	dialect
	*client
	// group is the resource group of new clusters whose spec names none.
	group string
}

var (
	_ cloud.Reloader         = (*account)(nil)
	_ cloud.EndpointSwitcher = (*account)(nil)
	_ cloud.Sweeper          = (*account)(nil)
)

func open(config cloud.Config) (cloud.Cloud, error) {
	hosts, err := hostsFor(config.Endpoint)
	if err != nil {
		return nil, err
	}
	if config.Project != "" && !groupPattern.MatchString(config.Project) {
		return nil, fmt.Errorf("resource group %q is not an id; find the id with `ibmcloud resource groups`", config.Project)
	}
	defaults := tagSet(config.DefaultTags)
	for _, tag := range defaults {
		if !tagPattern.MatchString(tag) || strings.HasPrefix(tag, notePrefix) {
			return nil, fmt.Errorf("default tag %q: write 1 to 128 letters, digits, spaces and : _ . - that do not begin with %q", tag, notePrefix)
		}
	}
	credentials, err := config.Credentials()
	if err != nil {
		return nil, err
	}
	if credentials.APIKey == "" {
		return nil, errors.New("an IBM Cloud account needs an API key")
	}
	client, err := newClient(config, hosts)
	if err != nil {
		return nil, err
	}
	return &account{dialect: dialect{defaultTags: defaults}, client: client, group: config.Project}, nil
}

var (
	regionPattern = regexp.MustCompile(`^[a-z]+-[a-z]+\d*$`)
	groupPattern  = regexp.MustCompile(`^[\w-]+$`)
)

// hosts are the base URLs of IBM's services.
type hosts struct {
	containers, iam, tagging string
	vpc                      func(region string) string
}

func hostsFor(endpoint string) (hosts, error) {
	if endpoint == "" {
		return hosts{
			containers: "https://containers.cloud.ibm.com/global",
			iam:        "https://iam.cloud.ibm.com",
			tagging:    "https://tags.global-search-tagging.cloud.ibm.com",
			vpc:        func(region string) string { return "https://" + region + ".iaas.cloud.ibm.com/v1" },
		}, nil
	}
	if home, ok := strings.CutPrefix(endpoint, "private."); ok && regionPattern.MatchString(home) {
		return hosts{
			containers: "https://private." + home + ".containers.cloud.ibm.com/global",
			iam:        "https://private.iam.cloud.ibm.com",
			tagging:    "https://tags.private.global-search-tagging.cloud.ibm.com",
			vpc:        func(region string) string { return "https://" + region + ".private.iaas.cloud.ibm.com/v1" },
		}, nil
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || strings.ContainsAny(endpoint, "?#") {
		// The text is not repeated, as it may hold a password.
		return hosts{}, errors.New("endpoint: omit it for IBM's public hosts, write private.REGION for the private ones, or give a plain http(s) URL")
	}
	base := strings.TrimRight(endpoint, "/")
	return hosts{
		containers: base + "/global",
		iam:        base + "/iam",
		tagging:    base + "/tags",
		vpc:        func(string) string { return base + "/vpc/v1" },
	}, nil
}
