package ovh_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/testenv"
)

func TestEveryRecordedReplyIsUnderstood(t *testing.T) {
	t.Parallel()
	read := func(t *testing.T, cluster answer, pools string) cloud.Snapshot {
		account, _ := play(t, script{
			"GET /k1": {cluster}, "GET /k1/nodepool": {ok(pools)},
			"GET /k1/openIdConnect": {void}, "GET /k1/ipRestrictions": {ok("[]")}, "GET /k1/node": {ok("[]")},
		})
		s, err := snapshot(t, account, "k1")
		require.NoError(t, err)
		requireNoChange(t, s.LiveSpec())
		return s
	}
	readCluster := func(t *testing.T, body string) cloud.Snapshot {
		return read(t, ok(body[:strings.LastIndex(body, "}")]+`,"id":"k1"}`), "[]")
	}
	refusal := func(want cloud.Class) func(*testing.T, string) {
		return func(t *testing.T, body string) {
			account, _ := playAs(t, keys, script{
				clockCall: {ok("1000000000")}, "POST /k1/nodepool": {{status: 400, body: body}}, "GET /k1": {clusterIn("READY")},
			})
			requireClass(t, want, account.CreatePool(t.Context(), k1, api.PoolSpec{}))
		}
	}
	checks := map[string]func(*testing.T, string){
		"cluster-during-reset.json": func(t *testing.T, body string) {
			require.Equal(t, cloud.Busy, readCluster(t, body).Phase)
		},
		"cluster-ready-customised.json": func(t *testing.T, body string) {
			require.Equal(t, []string{"AlwaysPullImages"}, readCluster(t, body).Spec.OVH.AdmissionPlugins.Disabled)
		},
		"cluster-ready-upgradable.json": func(t *testing.T, body string) {
			s := readCluster(t, body)
			require.Equal(t, api.Version("1.24.8"), s.Version)
			require.Equal(t, []api.Version{"1.25"}, s.Status.AvailableUpgrades)
			require.Equal(t, "https://"+s.Status.OVH.URL, s.Status.Endpoints.PublicURL)
			require.False(t, s.PatchDue)
		},
		"nodepool-create-response.json": func(t *testing.T, body string) {
			account, _ := play(t, script{"POST /k1/nodepool": {ok(body)}})
			require.NoError(t, account.CreatePool(t.Context(), k1, api.PoolSpec{}))
			require.Equal(t, cloud.Busy, read(t, clusterIn("READY"), "["+body+"]").Pools[0].Phase)
		},
		"nodepool-list.json": func(t *testing.T, body string) {
			pools := read(t, clusterIn("READY"), body).Pools
			require.Equal(t, cloud.Ready, pools[0].Phase, "upToDateNodes is no sign of readiness")
			require.Equal(t, "b2-7", pools[0].Spec.Flavor)
			require.Equal(t, new(600), pools[0].Spec.OVH.ScaleDownUnneededSeconds)
			require.Equal(t, new(0), pools[1].Spec.Size)
		},
		"error-400-invalid-signature.json": refusal(cloud.Denied),
		"error-400-nodepool-busy.json":     refusal(cloud.Later),
		"error-400-zone-mandatory.json":    refusal(cloud.Refused),
	}
	files, err := filepath.Glob(filepath.Join(testenv.Need(t, testenv.Shared), "clouds", "samples", "ovh", "*.json"))
	require.NoError(t, err)
	require.Len(t, files, len(checks))
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			body, err := os.ReadFile(file)
			require.NoError(t, err)
			require.Contains(t, checks, filepath.Base(file))
			checks[filepath.Base(file)](t, string(body))
		})
	}
}
