package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/e2e/tofu"
	"example.com/slipway/internal/sim/simtest"
)

// The vendors' own providers are clients that we did not write: a second opinion on the simulator, and the real
// authors of the state that import reads.
func TestTheVendorsProvidersAgreeWithSlipway(t *testing.T) {
	t.Parallel()
	programs, err := tofu.FromEnvironment()
	if err != nil {
		t.Skip(err)
	}
	for cloud, account := range map[string]string{"ovh": harness.OVH, "ionos": harness.IONOS} {
		for _, profile := range []string{"kind", "harsh"} {
			t.Run(cloud+" "+profile, func(t *testing.T) {
				t.Parallel()
				e := harness.New(t, harness.Options{Profile: profile})
				if cloud == "ionos" {
					e.Sim.Settings(simtest.Settings{Switches: map[string]bool{
						"lag":                 false, // the provider gives up on a new cluster at its first 404,
						"ionos.fillsLocation": false, // can't plan one whose omitted location reads back,
						"ionos.putReplaces":   false, // leaves unchanged labels out of a PUT,
						"ionos.rewords":       false, // and takes a reordered allow-list for a change
					}})
				}
				w, err := programs.New(t.Context(), t.TempDir(), e.Sim.URL, os.DirFS(filepath.Join("testdata", "terraform", cloud)))
				require.NoError(t, err)
				t.Cleanup(w.Close)
				run := func(args ...string) []byte {
					out, err := w.Run(t.Context(), args...)
					require.NoError(t, err)
					return out
				}

				for _, stage := range []struct {
					changed, name string
					version       api.Version
					allowList     []api.CIDR
					workers, most int
				}{
					{"changed=false", "full", "1.32", []api.CIDR{"192.0.2.0/24"}, 2, 4},
					{"changed=true", "full-renamed", "1.33", []api.CIDR{"192.0.2.0/24", "198.51.100.7/32"}, 3, 5},
				} {
					run("apply", "-auto-approve", "-var", stage.changed)
					require.Len(t, e.Sim.Clusters(), 2)
					for _, c := range e.Sim.Clusters() {
						e.Sim.WaitSettled(c.ID)
					}
					// The provider itself must find nothing left to change.
					run("plan", "-detailed-exitcode", "-var", stage.changed)

					var d api.Description
					require.NoError(t, e.Run(api.DescribeCluster, api.DescribeRequest{Target: api.Target{Account: account, Name: stage.name}}, &d))
					pools := map[string]api.PoolSpec{}
					for _, pool := range d.Spec.Pools {
						pools[pool.Name] = pool
					}
					require.Len(t, pools, 2)
					assert.True(t, d.Cluster.Settled)
					assert.Equal(t, stage.version, d.Cluster.Version)
					assert.ElementsMatch(t, stage.allowList, d.Spec.AllowList)
					assert.Equal(t, &stage.workers, pools["web"].Size)
					assert.Equal(t, map[string]string{"tier": "web"}, pools["web"].Labels)
					assert.Equal(t, &api.Autoscale{Enabled: new(true), Min: new(1), Max: &stage.most}, pools["batch"].Autoscale)

					shown := filepath.Join(t.TempDir(), "shown.json")
					require.NoError(t, os.WriteFile(shown, run("show", "-json"), 0o600))
					specs := importSpecs(t, e, "-f", w.StateFile(), "--account", account)
					require.Len(t, specs, 2)
					assert.Equal(t, specs, importSpecs(t, e, "-f", shown, "--account", account))
					full := specs[stage.name+".yaml"]
					for _, kept := range []string{"192.0.2.0/24", "name: web", "tier: batch"} {
						assert.Contains(t, full, kept)
					}
					assert.NotContains(t, full, "planted-secret")
					requireEmptyPlans(t, e, specs)
				}

				run("destroy", "-auto-approve", "-var", "changed=true")
				e.Sim.Wait("the clusters to be gone", func() bool { return len(e.Sim.Clusters()) == 0 })
				for _, r := range e.Sim.Requests() {
					assert.NotEqual(t, "/"+cloud+"/", r.Route, "the simulator does not serve %s %s", r.Method, r.Path)
				}
			})
		}
	}
}
