package account_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ionos"
)

// load reads a configuration that has a credential file called token beside it.
func load(t *testing.T, text string) (account.Config, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte("first\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "worker.yaml"), []byte(text), 0o600))
	return account.Load(filepath.Join(dir, "worker.yaml"))
}

func open(t *testing.T, text string) (account.Config, account.Set) {
	t.Helper()
	config, err := load(t, text)
	require.NoError(t, err)
	set, err := config.Open(nil)
	require.NoError(t, err)
	return config, set
}

// emptyIONOS serves an account with no clusters, and passes on the headers of each request.
func emptyIONOS(t *testing.T) (string, <-chan http.Header) {
	seen := make(chan http.Header, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"id":"k8s","type":"collection","items":[]}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, seen
}

// setEnvironment leaves only the given NAME=value pairs of the vendors' variables.
func setEnvironment(t *testing.T, pairs ...string) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if prefix, _, _ := strings.Cut(name, "_"); prefix == "OVH" || prefix == "IONOS" || prefix == "IC" || prefix == "IBMCLOUD" {
			t.Setenv(name, "")
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestSettingsReachTheAccount(t *testing.T) {
	t.Parallel()
	config, set := open(t, `
taskQueue: platform
accounts:
  plain: {cloud: ionos, project: 31700001, credentials: {token: {file: token}}}
  tuned:
    cloud: IBM
    credentials: {apiKey: {file: token}}
    pollInterval: 7s
    grace: 3m
    requestTimeout: 20s
    route: vpe
    proxy: socks5://bastion.example:1080
    protect: [prod-*]
    readOnly: true
`)
	assert.Equal(t, "platform", config.TaskQueue)
	assert.Equal(t, ionos.Vendor.Pace, set["plain"].Pace)
	assert.Equal(t, "ionos:31700001", set["plain"].Scope)
	tuned := set["tuned"]
	assert.Equal(t, cloud.Pace{
		PollInterval: api.Duration(7 * time.Second), Grace: api.Duration(3 * time.Minute), RequestTimeout: api.Duration(20 * time.Second),
	}, tuned.Pace)
	assert.Equal(t, api.RouteVPE, tuned.Route)
	assert.Equal(t, "bastion.example:1080", tuned.Proxy.Host)
	assert.True(t, tuned.ReadOnly)
	_, protected := tuned.Protects("id", "prod-eu")
	assert.True(t, protected)
}

func TestBadEntriesAreRefusedByNameWithoutQuotingSecrets(t *testing.T) {
	t.Parallel()
	const token = "cloud: ionos, credentials: {token: {file: token}}, "
	for entry, want := range map[string]string{
		"cloud: ionos, credentials: {token: hunter2}":                          "{env: VARIABLE}",
		"cloud: ionos, credentials: hunter2":                                   "credentials",
		"cloud: ionos, credentials: {token: {value: hunter2}}":                 "value",
		"cloud: ionos, credentials: {token: {env: hunter2}}":                   "credentials.token: the variable that env names has no value",
		"cloud: ionos, credentials: {token: {env: NEVER_SET_BY_ANYONE}}":       "NEVER_SET_BY_ANYONE has no value",
		"cloud: ionos, credentials: {token: {file: absent}}":                   "no such file",
		"cloud: ionos, credentials: {token: {env: A, file: token}}":            "either",
		"cloud: ionos, credentials: {apiKey: {file: token}}":                   "ionos takes token, or username + password",
		"cloud: ovh, credentials: {applicationKey: {file: token}}":             "this account has applicationKey",
		"cloud: aws, credentials: {token: {file: token}}":                      "ionos",
		token + "readonly: true":                                               "readOnly",
		token + "protect: ['prod-[']":                                          "protect",
		token + "protect: ['a*b[']":                                            "protect",
		token + "endpoint: 'http://api.example'":                               "only on loopback",
		token + "endpoint: 'http://localhost.example'":                         "only on loopback",
		token + "endpoint: 'https://me:hunter2@api.example'":                   "without a user",
		token + "endpoint: api.example":                                        "https://",
		token + "proxy: 'http://me:hunter2@proxy.example'":                     "without a user",
		token + "grace: 0s":                                                    "grace",
		token + "requestsPerMinute: 0":                                         "requestsPerMinute",
		token + "route: vpe":                                                   "route",
		token + "defaultTags: [a]":                                             "defaultTags",
		"cloud: ibm, credentials: {apiKey: {file: token}}, defaultTags: [a/b]": "default tag",
	} {
		config, err := load(t, "accounts:\n  mine: {"+entry+"}")
		if err == nil {
			_, err = config.Open(nil)
		}
		if assert.ErrorContains(t, err, want, entry) {
			assert.Contains(t, err.Error(), "mine", entry)
			assert.NotContains(t, err.Error(), "hunter2", entry)
		}
	}
	for _, text := range []string{"accounts: {}", "taskQueue: a"} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, "accounts", text)
	}
}

func TestRotatedFileIsUsedByTheNextRequest(t *testing.T) {
	t.Parallel()
	url, seen := emptyIONOS(t)
	config, set := open(t, "accounts: {a: {cloud: ionos, endpoint: '"+url+"', credentials: {token: {file: token}}}}")
	rotate := func(text string) error {
		require.NoError(t, os.WriteFile(config.Accounts["a"].Credentials.Token.File, []byte(text), 0o600))
		_, err := set["a"].Cloud.List(t.Context())
		return err
	}
	for text, want := range map[string]string{"second\n": "Bearer second", "\uFEFFthird\r\n": "Bearer third"} {
		require.NoError(t, rotate(text))
		assert.Equal(t, want, (<-seen).Get("Authorization"))
	}
	for _, text := range []string{"\n", "two\nlines"} {
		assert.Equal(t, cloud.Denied, cloud.ClassOf(rotate(text)))
	}
	assert.Empty(t, seen)
}

func TestAccountsUseOnlyWhatTheyName(t *testing.T) {
	url, seen := emptyIONOS(t)
	setEnvironment(t, "IONOS_TOKEN=stray", "IONOS_CONTRACT_NUMBER=1", "IONOS_API_URL="+url+"/stray", "OWN_PASSWORD=own")
	_, set := open(t, `
accounts:
  a: {cloud: ionos, endpoint: '`+url+`', credentials: {token: {file: token}}}
  b: {cloud: ionos, endpoint: '`+url+`', credentials: {username: {file: token}, password: {env: OWN_PASSWORD}}}
`)
	for name, want := range map[string]string{"a": "Bearer first", "b": "Basic Zmlyc3Q6b3du"} {
		_, err := set[name].Cloud.List(t.Context())
		require.NoError(t, err)
		header := <-seen
		assert.Equal(t, []string{want}, header.Values("Authorization"))
		assert.Empty(t, header.Values("X-Contract-Number"))
	}
}

func TestScopeIsEqualForOnePlaceHoweverSpelt(t *testing.T) {
	t.Parallel()
	places := [][]string{
		{"", "endpoint: 'https://api.ionos.com/cloudapi/v6'"},
		{"project: 1", "project: '1', readOnly: true"},
		{"endpoint: 'http://127.0.0.1:8234/ionos'", "endpoint: 'http://localhost:8234/ionos/cloudapi/v6/'"},
		{"endpoint: 'http://127.0.0.1:8234/t/other/ionos'"},
		{"endpoint: 'https://gateway.example'", "endpoint: 'https://Gateway.example:443/'"},
	}
	scopes := map[string]int{}
	for place, spellings := range places {
		for _, spelling := range spellings {
			_, set := open(t, "accounts: {a: {cloud: ionos, credentials: {token: {file: token}}, "+spelling+"}}")
			if known, seen := scopes[set["a"].Scope]; seen {
				assert.Equal(t, place, known, spelling)
			}
			scopes[set["a"].Scope] = place
		}
	}
	assert.Len(t, scopes, len(places))

	_, set := open(t, `
accounts:
  a: {cloud: ibm, credentials: {apiKey: {file: token}}}
  b: {cloud: ibm, credentials: {apiKey: {file: token}}, endpoint: private.eu-de, project: 0123456789abcdef0123456789abcdef}
`)
	assert.Equal(t, set["a"].Scope, set["b"].Scope, "both see every cluster of the IBM account")
}

func TestVendorsVariablesGiveAccounts(t *testing.T) {
	setEnvironment(t,
		"OVH_ENDPOINT=ovh-ca", "OVH_CLOUD_PROJECT_SERVICE=p1", "OVH_CLIENT_ID=id", "OVH_CLIENT_SECRET=secret",
		"IONOS_TOKEN=token", "IONOS_USERNAME=outranked", "IONOS_API_URL=gateway.example", "IONOS_CONTRACT_NUMBER=7",
		"IBMCLOUD_API_KEY=key", "IC_ENV_TAGS=team:web, env:prod,", "IC_VISIBILITY=private", "IC_REGION=eu-de")
	config, err := account.FromEnvironment()
	require.NoError(t, err)
	assert.Equal(t, map[string]account.Entry{
		"ovh": {Cloud: api.OVH, Project: "p1", Endpoint: "ovh-ca", Credentials: account.Credentials{
			ClientID: &account.Source{Env: "OVH_CLIENT_ID"}, ClientSecret: &account.Source{Env: "OVH_CLIENT_SECRET"},
		}},
		"ionos": {Cloud: api.IONOS, Project: "7", Endpoint: "https://gateway.example", Credentials: account.Credentials{
			Token: &account.Source{Env: "IONOS_TOKEN"},
		}},
		"ibm": {Cloud: api.IBM, Endpoint: "private.eu-de", DefaultTags: []string{"team:web", "env:prod"}, Credentials: account.Credentials{
			APIKey: &account.Source{Env: "IBMCLOUD_API_KEY"},
		}},
	}, config.Accounts)
	_, err = config.Open(nil)
	assert.NoError(t, err)
}

func TestVariablesThatCannotBeHonouredAreRefused(t *testing.T) {
	for want, pairs := range map[string][]string{
		"no cloud account":         nil,
		"IBMCLOUD_CS_API_ENDPOINT": {"IC_API_KEY=key", "IBMCLOUD_CS_API_ENDPOINT=https://gateway.example"},
		"IC_VISIBILITY":            {"IC_API_KEY=key", "IC_VISIBILITY=public-and-private"},
		"IONOS_PINNED_CERT":        {"IONOS_TOKEN=token", "IONOS_PINNED_CERT=ab"},
		"only on loopback":         {"IONOS_TOKEN=token", "IONOS_API_URL=http://gateway.example"},
		"has clientId + token":     {"OVH_CLIENT_ID=id", "OVH_ACCESS_TOKEN=token"},
	} {
		setEnvironment(t, pairs...)
		_, err := account.FromEnvironment()
		assert.ErrorContains(t, err, want)
	}
}
