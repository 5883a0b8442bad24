// Package ovh drives OVHcloud Managed Kubernetes.
package ovh

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"time"

	sdk "github.com/ovh/go-ovh/ovh"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Vendor opens OVHcloud accounts. An account's endpoint is ovh-eu (the default), ovh-ca, ovh-us or a base URL.
var Vendor = cloud.Vendor{
	Cloud: api.OVH,
	Pace: cloud.Pace{
		PollInterval:   api.Duration(4 * time.Second),
		Grace:          api.Duration(time.Minute),
		RequestTimeout: api.Duration(30 * time.Second),
	},
	RequestsPerMinute: 60,
	Open:              open,
	Dialect:           dialect{},
}

// adapter is one Public Cloud project.
type adapter struct {
	dialect
	*client
	project string
}

var _ cloud.IDLister = (*adapter)(nil)

func open(config cloud.Config) (cloud.Cloud, error) {
	base, tokenURL, err := resolve(config.Endpoint)
	if err != nil {
		return nil, err
	}
	if config.Project == "" {
		return nil, errors.New("project is missing; give the id of the Public Cloud project")
	}
	auth := newAuthenticator(config, base, tokenURL)
	if _, err := auth.credentials(); err != nil {
		return nil, err
	}
	return &adapter{client: &client{http: config.HTTP, auth: auth}, project: config.Project}, nil
}

// resolve returns an endpoint's base URL and the URL that issues its OAuth2 tokens.
func resolve(endpoint string) (base, tokenURL string, err error) {
	endpoint = cmp.Or(strings.TrimRight(endpoint, "/"), "ovh-eu")
	for _, area := range []string{"eu", "ca", "us"} {
		if alias := "ovh-" + area; strings.EqualFold(endpoint, alias) || endpoint == sdk.Endpoints[alias] {
			return sdk.Endpoints[alias], "https://auth." + area + ".ovhcloud.com/oauth2/token", nil
		}
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || strings.ContainsAny(endpoint, "?#") {
		return "", "", errors.New("endpoint is not valid; write ovh-eu, ovh-ca, ovh-us or a base URL such as " + sdk.OvhEU)
	}
	return u.String(), strings.TrimSuffix(u.String(), "/1.0") + "/auth/oauth2/token", nil
}

// path returns the path of the project's clusters, or of something below it.
func (a *adapter) path(segments ...string) string {
	path := "/cloud/project/" + url.PathEscape(a.project) + "/kube"
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}
