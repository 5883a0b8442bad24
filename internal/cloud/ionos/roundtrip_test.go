package ionos_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

// journey drives one cluster on the simulator.
type journey struct {
	t       *testing.T
	sim     *simtest.Client
	account adapter
	id      string
	live    cloud.Snapshot
}

// send repeats a write for as long as it is told to come back later.
func (j *journey) send(what string, write func() error) {
	j.t.Helper()
	j.sim.Wait(what+" to be accepted", func() bool {
		err := write()
		if cloud.ClassOf(err) != cloud.Later {
			require.NoError(j.t, err, what)
		}
		return err == nil
	})
}

// settle waits until the simulator is at rest, and reads the cluster once it says so too.
func (j *journey) settle() {
	j.t.Helper()
	j.sim.WaitSettled(j.id)
	j.sim.Wait("the cluster to read as settled", func() bool {
		var err error
		if j.live.Cluster, err = j.account.Get(j.t.Context(), j.id); cloud.ClassOf(err) == cloud.Missing {
			return false
		}
		require.NoError(j.t, err)
		j.live.Pools, err = j.account.Pools(j.t.Context(), j.live.Cluster)
		require.NoError(j.t, err)
		j.live.Workers, err = j.account.Workers(j.t.Context(), j.live.Cluster, j.live.Pools)
		require.NoError(j.t, err)
		return j.live.Describe().Settled
	})
}

func (j *journey) change(what string, write func() error) {
	j.t.Helper()
	j.send(what, write)
	j.settle()
}

func (j *journey) setPool(group string, want api.PoolSpec) {
	j.t.Helper()
	j.change(group, func() error { return j.account.UpdatePool(j.t.Context(), j.live.Cluster, j.live.Pools[0], group, want) })
}

func TestRoundTripOnTheSimulator(t *testing.T) {
	t.Parallel()
	for profile, credentials := range map[string]cloud.Credentials{
		"kind":  {Token: sim.IONOSToken},
		"harsh": {Username: sim.IONOSUsername, Password: sim.IONOSPassword},
	} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			s := simtest.Start(t, sim.Options{Speed: 20000, Profile: profile})
			j := &journey{t: t, sim: s, account: open(t, config(s.IONOS(), credentials))}
			j.createAndChangeCluster()
			j.createAndChangePool()
			j.upgradeAndReload()
			j.remove()
		})
	}
}

func (j *journey) createAndChangeCluster() {
	t, ctx := j.t, j.t.Context()
	const network = `"region":"de/fra","ionos":{"public":false,"natGatewayIp":"203.0.113.9","nodeSubnet":"10.20.0.0/16",`
	born := spec(t, `"name":"first","allowList":["2001:db8::/32","203.0.113.7/32"],`+network+
		`"maintenanceWindow":{"day":"Monday","time":"09:00:00"},"auditBuckets":["audit"]}`)
	next := spec(t, `"name":"second","allowList":["198.51.100.0/24"],`+network+
		`"maintenanceWindow":{"day":"Sunday","time":"23:30:00"},"auditBuckets":["other"]}`)

	versions, err := j.account.Versions(ctx)
	require.NoError(t, err)
	wish := born
	wish.Version = versions[len(versions)-1].Plus(-1)
	receipt, err := j.account.Create(ctx, wish)
	require.NoError(t, err)
	j.id = receipt.ID
	j.settle()
	require.Equal(t, born, j.live.Spec)
	require.Equal(t, wish.Version, j.live.Version.Minor())
	assert.False(t, j.live.PatchDue)

	for _, group := range dialect.Rules(born).Groups {
		j.change(group.Name, func() error { return j.account.Update(ctx, j.live.Cluster, group.Name, next) })
	}
	require.Equal(t, next, j.live.Spec)

	status, err := j.account.Outputs(ctx, j.live.Cluster)
	require.NoError(t, err)
	document, err := j.account.Kubeconfig(ctx, j.live.Cluster, "")
	require.NoError(t, err)
	loaded, err := clientcmd.RESTConfigFromKubeConfig(document)
	require.NoError(t, err)
	assert.Equal(t, loaded.Host, status.Endpoints.PublicURL)
}

func (j *journey) createAndChangePool() {
	t := j.t
	const fixed = `"name":"web","zones":[{"name":"ZONE_1"}],"ionos":{"datacenterId":"` + datacenterID + `","cores":2,"ramMb":4096,
		"storageType":"SSD","storageGb":50,"cpuFamily":"INTEL_SKYLAKE",`
	born := poolSpec(t, `"size":2,"autoscale":{"enabled":false},"labels":{"a":"1"},"taints":[{"key":"k","effect":"NoSchedule"}],`+fixed+
		`"serverType":"VCPU","maintenanceWindow":{"day":"Friday","time":"01:00:00"},"annotations":{"n":"1"},
		"lans":[{"id":1,"dhcp":false,"routes":[{"network":"10.1.0.0/16","gatewayIp":"10.0.0.1"}]}],
		"publicIps":["203.0.113.1","203.0.113.2","203.0.113.3"]}`)
	next := poolSpec(t, `"autoscale":{"enabled":true,"min":1,"max":4},"labels":{},"taints":[],`+fixed+
		`"serverType":"DedicatedCore","maintenanceWindow":{"day":"Tuesday","time":"02:00:00"},"annotations":{"m":"2"},
		"lans":[{"id":2,"dhcp":true,"routes":[]}],"publicIps":[]}`)

	j.change("the pool", func() error { return j.account.CreatePool(t.Context(), j.live.Cluster, born) })
	require.Len(t, j.live.Pools, 1)
	require.Equal(t, born, j.live.Pools[0].Spec)
	for _, group := range dialect.Rules(j.live.Spec).PoolGroups {
		j.setPool(group.Name, next)
	}
	require.Equal(t, next, j.live.Pools[0].Spec)
	assert.Len(t, j.live.Workers, 2)

	live := j.live.LiveSpec()
	checked, faults := dialect.Check(live, &live)
	assert.Empty(t, faults)
	assert.Equal(t, live, checked)

	next.Size, next.Autoscale = new(3), &api.Autoscale{Enabled: new(false)}
	j.setPool("size", next)
	require.Equal(t, next, j.live.Pools[0].Spec)
}

func (j *journey) upgradeAndReload() {
	t, ctx := j.t, j.t.Context()
	settings, pool, target := j.live.Spec, j.live.Pools[0].Spec, j.live.Version.Plus(1)
	j.change("the upgrade", func() error { return j.account.Upgrade(ctx, j.live.Cluster, target) })
	j.change("the pool's upgrade", func() error { return j.account.UpgradePool(ctx, j.live.Cluster, j.live.Pools[0], target) })
	assert.Equal(t, target, j.live.Version.Minor())
	assert.Equal(t, j.live.Version, j.live.Pools[0].Version)
	assert.Equal(t, settings, j.live.Spec)
	assert.Equal(t, pool, j.live.Pools[0].Spec)

	old := j.live.Workers[0]
	assert.Equal(t, j.live.Version, old.Version)
	j.change("the replacement", func() error { return j.account.Reload(ctx, j.live.Cluster, j.live.Pools[0], old, false) })
	assert.Len(t, j.live.Workers, 3)
	assert.False(t, slices.ContainsFunc(j.live.Workers, func(w cloud.Worker) bool { return w.ID == old.ID }))
}

func (j *journey) remove() {
	ctx := j.t.Context()
	j.change("the pool's deletion", func() error { return j.account.DeletePool(ctx, j.live.Cluster, j.live.Pools[0]) })
	assert.Empty(j.t, j.live.Pools)
	j.send("the deletion", func() error { return j.account.Delete(ctx, j.live.Cluster, false) })
	j.sim.Wait("the cluster to be gone", func() bool {
		_, err := j.account.Get(ctx, j.id)
		return cloud.ClassOf(err) == cloud.Missing
	})
	assert.Empty(j.t, j.sim.Clusters())
}
