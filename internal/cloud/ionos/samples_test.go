package ionos_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/testenv"
)

// wireKeys undoes the key spelling of the Python client that recorded the samples.
func wireKeys(body string) string {
	return regexp.MustCompile(`"\w+"\s*:`).ReplaceAllStringFunc(body, func(key string) string {
		words := strings.Split(key, "_")
		for i := 1; i < len(words); i++ {
			words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
		}
		return strings.Join(words, "")
	})
}

func TestEveryRecordedReplyDecodes(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(testenv.Need(t, testenv.Shared), "clouds", "samples", "ionos", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			body := wireKeys(string(data))
			if strings.Contains(name, "-list-items") { // each holds one item
				body = strings.Trim(body, "[] \r\n")
			}
			switch kind, _, _ := strings.Cut(name, "-"); kind {
			case "cluster":
				checkClusterSample(t, reply{body: body})
			case "nodepool":
				checkPoolSample(t, reply{body: body})
			case "error":
				account, _ := start(t, script{"DELETE " + poolURL: {status: 422, body: body}})
				err := account.DeletePool(t.Context(), theCluster, thePool)
				want := cloud.Refused
				if strings.Contains(name, "not-active") {
					want = cloud.Later
				}
				assert.Equal(t, want, cloud.ClassOf(err))
				assert.Regexp(t, `HTTP 422: code \d+: \[`, err.Error())
			default:
				t.Fatal("no test reads this kind of sample")
			}
		})
	}
}

func checkClusterSample(t *testing.T, sample reply) {
	account, _ := start(t, script{"GET " + clusterURL: sample, "GET /k8s": list(sample)})
	c, err := account.Get(t.Context(), clusterID)
	require.NoError(t, err)
	all, err := account.List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []cloud.Summary{c.Summary}, all)
	assert.Equal(t, "my-cluster-4", c.Name)
	assert.Equal(t, 2023, c.Status.CreatedAt.Year())
	assert.Equal(t, []api.CIDR{}, c.Spec.AllowList)
	assert.Regexp(t, `^\d\d:\d\d:\d\d$`, c.Spec.IONOS.MaintenanceWindow.Time)
	assert.False(t, c.PatchDue)
	if c.Phase == cloud.Ready {
		assert.Equal(t, []api.Version{"1.26.4", "1.26.5", "1.26.6"}, c.Status.AvailableUpgrades)
		assert.Equal(t, c.Version, c.Status.IONOS.ViableNodePoolVersions[11])
	} else {
		assert.Empty(t, c.Version)
	}
}

func checkPoolSample(t *testing.T, sample reply) {
	account, _ := start(t, script{"GET " + poolsURL: list(sample)})
	pools, err := account.Pools(t.Context(), theCluster)
	require.NoError(t, err)
	require.Len(t, pools, 1)
	p := pools[0]
	assert.Equal(t, cloud.Busy, p.Phase)
	assert.Equal(t, 2, p.Desired)
	assert.Nil(t, p.Spec.Size)
	assert.Equal(t, &api.Autoscale{Enabled: new(true), Min: new(1), Max: new(3)}, p.Spec.Autoscale)
	assert.Equal(t, []api.IONOSLAN{{ID: 1, DHCP: new(false), Routes: []api.IONOSRoute{}}}, p.Spec.IONOS.LANs)
	assert.Equal(t, "red", p.Spec.Labels["color"])
	assert.Equal(t, new(2048), p.Spec.IONOS.RAMMB)
	assert.Len(t, p.Spec.IONOS.PublicIPs, 4)
}
