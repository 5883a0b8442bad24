// Package ionos drives IONOS Cloud Managed Kubernetes through Cloud API v6.
package ionos

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Vendor is IONOS Cloud. An account's endpoint is empty or a base URL, with or without /cloudapi/v6.
var Vendor = cloud.Vendor{
	Cloud: api.IONOS,
	Pace: cloud.Pace{
		PollInterval:   api.Duration(2 * time.Second),
		Grace:          api.Duration(60 * time.Second),
		RequestTimeout: api.Duration(30 * time.Second),
	},
	RequestsPerMinute: 120,
	Open:              open,
	Dialect:           dialect{},
}

type account struct {
	dialect
	k8s         *sdk.KubernetesApiService
	credentials func() (cloud.Credentials, error)
}

var (
	_ cloud.PoolUpgrader = (*account)(nil)
	_ cloud.Reloader     = (*account)(nil)
)

func open(config cloud.Config) (cloud.Cloud, error) {
	base, err := baseURL(config.Endpoint)
	if err != nil {
		return nil, err
	}
	if _, err := strconv.ParseUint(config.Project, 10, 31); config.Project != "" && err != nil {
		return nil, fmt.Errorf("%q is not a contract number; write its digits, such as 31721234", config.Project)
	}
	a := &account{credentials: config.Credentials}
	if _, err := a.login(); err != nil {
		return nil, err
	}

	// The library's own constructor would read IONOS_LOG_LEVEL, which dumps kubeconfigs to stderr.
	settings := &sdk.Configuration{
		Servers:    sdk.ServerConfigurations{{URL: base}},
		UserAgent:  "slipway ionos-cloud-sdk-go/v" + sdk.Version,
		MaxRetries: 1, // attempts, in fact
		LogLevel:   sdk.Off,
		HTTPClient: &http.Client{}, // a decoy, whose transport IONOS_PINNED_CERT may overwrite
	}
	a.k8s = sdk.NewAPIClient(settings).KubernetesApi
	client := *config.HTTP
	client.Transport = contractTransport{config.Project, cmp.Or(client.Transport, http.DefaultTransport)}
	settings.HTTPClient = &client
	return a, nil
}

func baseURL(endpoint string) (string, error) {
	endpoint = cmp.Or(endpoint, sdk.DefaultIonosServerUrl)
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || strings.ContainsAny(endpoint, "?#") {
		// The text is not repeated, since it may hold a password.
		return "", errors.New("the endpoint is not a base URL; leave it out, or write one such as " + sdk.DefaultIonosServerUrl)
	}
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), sdk.DefaultIonosBasePath) + sdk.DefaultIonosBasePath, nil
}

// login returns the present credentials, if they are complete.
func (a *account) login() (cloud.Credentials, error) {
	c, err := a.credentials()
	if err == nil && c.Token == "" && (c.Username == "" || c.Password == "") {
		err = errors.New("IONOS needs a token, or a username and a password")
	}
	return c, err
}

// contractTransport names the account's contract, or none. The library fills the header from
// IONOS_CONTRACT_NUMBER, and some of its calls have no way to say otherwise.
type contractTransport struct {
	contract string
	next     http.RoundTripper
}

func (t contractTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	const header = "X-Contract-Number"
	req = req.Clone(req.Context())
	req.Header.Del(header)
	if t.contract != "" {
		req.Header.Set(header, t.contract)
	}
	return t.next.RoundTrip(req)
}
