package cloud

import (
	"net/http"

	"example.com/slipway/api"
)

// Config is what an adapter needs to open an account.
type Config struct {
	// Endpoint replaces the vendor's own. Each adapter says what forms it takes.
	Endpoint string
	// Project is OVHcloud's project, IONOS's contract number or IBM's resource group.
	Project string
	// DefaultTags are added to every cluster, on clouds with tags, and are no part of its spec.
	DefaultTags []string
	// Credentials returns the present credentials. They change when a file is rotated, so ask for each request.
	Credentials func() (Credentials, error)
	// HTTP sends every request, token requests included. See [NewHTTPClient].
	HTTP *http.Client
}

// Credentials holds the secrets of one account. Each cloud uses some of them.
type Credentials struct {
	ApplicationKey, ApplicationSecret, ConsumerKey string
	ClientID, ClientSecret                         string
	Token                                          string
	Username, Password                             string
	APIKey                                         string
}

// Vendor is an adapter as the worker's configuration sees it.
type Vendor struct {
	Cloud api.Cloud
	// Pace and RequestsPerMinute are the defaults for its accounts.
	Pace              Pace
	RequestsPerMinute int
	// Open checks the configuration and the choice of credentials, and makes no request.
	Open func(Config) (Cloud, error)
	// Dialect serves where there is no account, such as in offline validation.
	Dialect Dialect
}
