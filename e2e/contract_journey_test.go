package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/sim/simtest"
)

// contractJourney takes one cluster through every call of an adapter.
type contractJourney struct {
	*testing.T
	sim     *simtest.Client
	account cloud.Cloud
	id      string
	live    cloud.Snapshot
}

func (j *contractJourney) run(stages, pools []string) {
	ctx, a := j.Context(), j.account
	_, err := a.Versions(ctx)
	require.NoError(j, err)
	j.change(func() error {
		receipt, err := a.Create(ctx, j.check(stages[0], nil))
		j.id = receipt.ID
		return err
	})
	for _, stage := range stages[1:] {
		live := j.live.LiveSpec()
		want := plan.Overlay(live, j.check(stage, &live))
		for _, group := range a.Rules(live).Groups {
			j.change(func() error { return a.Update(ctx, j.live.Cluster, group.Name, want) })
		}
	}
	for i, stage := range pools {
		live := j.live.LiveSpec()
		want := j.check("{pools: ["+stage+"]}", &live).Pools[0]
		if i == 0 {
			j.change(func() error { return a.CreatePool(ctx, j.live.Cluster, want) })
			continue
		}
		if want = plan.Overlay(live.Pools[0], want); want.Autoscaled() {
			want.Size = nil
		}
		for _, group := range a.Rules(live).PoolGroups {
			j.change(func() error { return a.UpdatePool(ctx, j.live.Cluster, j.live.Pools[0], group.Name, want) })
		}
	}

	next := j.live.Version.Plus(1)
	j.change(func() error { return a.Upgrade(ctx, j.live.Cluster, next) })
	if upgrader, ok := a.(cloud.PoolUpgrader); ok {
		j.change(func() error { return upgrader.UpgradePool(ctx, j.live.Cluster, j.live.Pools[0], next) })
	}
	if reloader, ok := a.(cloud.Reloader); ok {
		j.change(func() error { return reloader.Reload(ctx, j.live.Cluster, j.live.Pools[0], j.live.Workers[0], false) })
	}
	j.sim.Inject(simtest.Fault{Kind: simtest.NewPatch})
	j.change(func() error { return a.Upgrade(ctx, j.live.Cluster, next) })
	failure := j.sim.Inject(simtest.Fault{Kind: simtest.Fail, Cluster: j.id})
	j.read()
	require.Equal(j, cloud.Failed, j.live.Phase)
	j.sim.Clear(failure)
	j.read()
	_, err = a.Outputs(ctx, j.live.Cluster)
	require.NoError(j, err)
	_, err = a.Kubeconfig(ctx, j.live.Cluster, "")
	require.NoError(j, err)
	_, err = a.List(ctx)
	require.NoError(j, err)

	j.change(func() error { return a.DeletePool(ctx, j.live.Cluster, j.live.Pools[0]) })
	j.change(func() error { return a.Delete(ctx, j.live.Cluster, false) })
	require.Empty(j, j.sim.Clusters())
}

func (j *contractJourney) check(text string, live *api.Spec) api.Spec {
	var wish api.Spec
	require.NoError(j, api.DecodeLayers(&wish, api.Layer{Data: []byte("{account: any, id: any}")}, api.Layer{Data: []byte(text)}))
	want, faults := j.account.Check(wish, live)
	require.Empty(j, faults)
	return want
}

// change sends a write and reads the cluster twice: held in mid-operation, so that passing states are seen
// however slow the machine, and once it has settled.
func (j *contractJourney) change(write func() error) {
	j.Helper()
	hold := j.sim.Inject(simtest.Fault{Kind: simtest.Freeze})
	require.NoError(j, write())
	j.read()
	j.sim.Clear(hold)
	j.sim.Wait("the change to end", func() bool {
		found := j.sim.Named(j.id)
		return len(found) == 0 || found[0].Settled
	})
	j.read()
}

func (j *contractJourney) read() {
	ctx := j.Context()
	live, err := cloud.Snapshot{}, error(nil)
	if live.Cluster, err = j.account.Get(ctx, j.id); err == nil {
		live.Cluster, err = j.account.Settings(ctx, live.Cluster)
	}
	if err == nil {
		live.Pools, err = j.account.Pools(ctx, live.Cluster)
	}
	if err == nil {
		live.Workers, err = j.account.Workers(ctx, live.Cluster, live.Pools)
	}
	if cloud.ClassOf(err) != cloud.Missing {
		require.NoError(j, err)
		j.live = live
	}
}
