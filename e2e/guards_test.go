package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdk "go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
)

// refusalType is the stable type of a workflow's error, or empty without one.
func refusalType(err error) api.ErrorType {
	if failed, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		return api.ErrorType(failed.Type())
	}
	return ""
}

func newAgeRecipient(t *testing.T) string {
	t.Helper()
	identity, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	return identity.Recipient().String()
}

func TestProtectAndReadOnlyHoldByNameAndByID(t *testing.T) {
	t.Parallel()
	for kind, fixedFieldChanged := range map[string]api.Spec{
		"ovh":     {Region: "SBG5"},
		"ionos":   {IONOS: &api.IONOSSpec{Public: new(false), NATGatewayIP: "203.0.113.9"}},
		"ibm-vpc": {IBM: &api.IBMSpec{PodSubnet: "172.20.0.0/16"}, Pools: shippedRequest(t, "ibm-vpc").Pools},
	} {
		t.Run(kind, func(t *testing.T) {
			parallelKind(t, kind)
			env := harness.New(t, harness.Options{NoWorker: true})
			stop, made := env.ServeWorker(), shippedRequest(t, kind)
			require.NoError(t, env.Run(api.ProvisionCluster, made, nil))
			name, id := made.Name, env.Sim.Cluster(made.Name).ID
			stop()

			config, err := account.Load(env.ConfigFile)
			require.NoError(t, err)
			guards := map[string]account.Entry{
				"by-pattern": {Protect: []string{"demo-*"}}, "by-id": {Protect: []string{id}}, "read-only": {ReadOnly: true},
			}
			for guarded, guard := range guards {
				entry := config.Accounts[made.Account]
				entry.Protect, entry.ReadOnly = guard.Protect, guard.ReadOnly
				config.Accounts[guarded] = entry
			}
			writeJSONFile(t, env.ConfigFile, config)
			env.ServeWorker()
			writes := len(env.Sim.Writes())

			replace := func(target api.Target, options api.Options) api.ApplyRequest {
				spec := fixedFieldChanged
				spec.Target, spec.AllowList = target, made.AllowList
				return api.ApplyRequest{Spec: spec, Options: options, AllowReplace: true, Confirm: name}
			}
			var plan api.Result
			require.NoError(t, env.Run(api.ApplyCluster, replace(made.Target, api.Options{DryRun: true}), &plan))
			require.Contains(t, strings.Join(plan.Warnings, "\n"), "deleted and created again", "without a guard")

			refused := func(workflow string, request any) {
				err := env.Run(workflow, request, nil)
				assert.Equal(t, api.Protected, refusalType(err), "%s %+v: %v", workflow, request, err)
			}
			for guarded := range guards {
				for _, target := range []api.Target{{Account: guarded, Name: name}, {Account: guarded, ID: id}} {
					refused(api.DeleteCluster, api.DeleteRequest{Target: target, Confirm: name})
					refused(api.ApplyCluster, replace(target, api.Options{}))
				}
				renamed := api.Target{Account: guarded, ID: id, Name: "unguarded"}
				refused(api.ApplyCluster, replace(renamed, api.Options{}))
				if made.Account != harness.IBM { // which has no rename
					refused(api.ApplyCluster, api.ApplyRequest{Spec: api.Spec{Target: renamed}})
				}
			}

			target := api.Target{Account: "read-only", Name: name}
			made.Target = api.Target{Account: "read-only", Name: "another"}
			refused(api.ProvisionCluster, made)
			refused(api.UpgradeCluster, map[string]string{"account": target.Account, "name": name, "version": "next"})
			refused(api.SetEndpoints, api.EndpointsRequest{Target: target, Endpoints: api.Endpoints{Private: new(true)}})
			refused(api.SetAllowList, api.AllowListRequest{Target: target, AllowListChange: api.AllowListChange{Add: []api.CIDR{"198.51.100.0/24"}}})
			refused(api.ReloadWorkers, api.ReloadRequest{Target: target})
			refused(api.GetKubeconfig, api.KubeconfigRequest{Target: target, Recipient: newAgeRecipient(t)})
			assert.NoError(t, env.Run(api.DescribeCluster, target, nil))
			assert.Len(t, env.Sim.Writes(), writes)
		})
	}
}

func TestRequestsCannotChooseAnEndpointFileOrCredential(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{})
	file := filepath.Join(t.TempDir(), "recipient")
	require.NoError(t, os.WriteFile(file, []byte(newAgeRecipient(t)), 0o600))
	settings := map[string]any{
		"account": harness.IONOS, "endpoint": env.Sim.IONOS(), "proxy": env.Sim.URL, "project": "1", "kubeconfig": file,
		"credentials": account.Credentials{Token: &account.Source{File: file}}, "readOnly": false, "protect": []string{},
	}
	for _, w := range api.Workflows {
		err := env.Run(w.Name, settings, nil)
		require.Equal(t, api.InvalidRequest, refusalType(err), "%s: %v", w.Name, err)
		for key := range settings {
			if key != "account" {
				assert.ErrorContains(t, err, key+": ", w.Name)
			}
		}
	}
	for _, name := range []string{env.Sim.IONOS(), env.ConfigFile, "../" + harness.IONOS} {
		assert.Equal(t, api.InvalidRequest, refusalType(env.Run(api.ListClusters, api.ListRequest{Account: name}, nil)), name)
	}
	err := env.Run(api.GetKubeconfig, api.KubeconfigRequest{Target: api.Target{Account: harness.IONOS, Name: "any"}, Recipient: file}, nil)
	assert.Equal(t, api.InvalidRequest, refusalType(err), "a path as the recipient: %v", err)
	assert.Empty(t, env.Sim.Requests())
}

func TestIDsStayTextInURLs(t *testing.T) {
	t.Parallel()
	for _, kind := range oneKindPerCloud {
		t.Run(kind, func(t *testing.T) {
			parallelKind(t, kind)
			// The simulator's log has paths decoded, so a proxy records them as they were sent.
			simulator, err := url.Parse(harness.Shared(t).Sim)
			require.NoError(t, err)
			var sent sync.Map
			recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				sent.Store(r.RequestURI, r.URL)
				httputil.NewSingleHostReverseProxy(simulator).ServeHTTP(w, r)
			}))
			t.Cleanup(recorder.Close)
			env := harness.New(t, harness.Options{Account: func(_ string, entry *account.Entry) {
				entry.Endpoint = strings.Replace(entry.Endpoint, simulator.String(), recorder.URL, 1)
			}})
			made := shippedRequest(t, kind)
			require.NoError(t, env.Run(api.ProvisionCluster, made, nil))
			id, writes := env.Sim.Cluster(made.Name).ID, len(env.Sim.Writes())
			sent.Clear()

			odd := []string{"../x", "a?b", ".", "..", "%2e%2e", "x/../" + id, id + "/", id + "?extra=1", id + "&extra=1", id + "#x"}
			var all sync.WaitGroup
			for _, text := range odd {
				run := env.Start(api.DeleteCluster, api.DeleteRequest{
					Target: api.Target{Account: made.Account, ID: text}, Confirm: text, Options: api.Options{OnTrouble: api.OnTroubleFail},
				})
				all.Go(func() {
					var result api.Result
					if err := run.Get(env.Context(), &result); err != nil || text == "." || text == ".." {
						assert.Equal(t, api.InvalidRequest, refusalType(err), "id %q: %v", text, err)
					}
					assert.False(t, result.Changed, "id %q", text)
				})
			}
			all.Wait()
			assert.Len(t, env.Sim.Writes(), writes)
			for uri, parsed := range sent.Range {
				u := parsed.(*url.URL)
				assert.NotRegexp(t, `/\.\.?(/|$)|/`+id+`/`, u.EscapedPath())
				assert.False(t, u.Query().Has("extra") || u.Query().Has("b") || u.Query().Get("cluster") == id, uri)
			}
		})
	}
}
