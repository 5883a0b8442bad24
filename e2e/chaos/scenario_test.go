package chaos

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/sim/simtest"
)

// scenario is one changing workflow on one kind of cluster, with all that it must do.
type scenario struct {
	workflow string
	kind     harness.Kind
	// spec is the cluster that is there before the run, or that ProvisionCluster makes.
	spec    api.Spec
	request func(byID, byName api.Target) any
	// asks holds the facts that the request sets. All others must stay as they were.
	asks facts
	// upgrades and refreshes count the control plane's operations, and passes the rebuilds of each worker.
	upgrades, refreshes, passes int
}

func (s scenario) String() string { return s.workflow + "-" + string(s.kind) }

// workflows lists the kinds that each changing workflow supports, the longest runs first.
var workflows = []struct {
	name  string
	kinds []harness.Kind
}{
	{api.SetEndpoints, []harness.Kind{harness.KindClassic, harness.KindVPC}},
	{api.UpgradeCluster, harness.Kinds},
	{api.ApplyCluster, harness.Kinds},
	{api.ReloadWorkers, []harness.Kind{harness.KindIONOS, harness.KindVPC, harness.KindClassic}},
	{api.ProvisionCluster, harness.Kinds},
	{api.DeleteCluster, harness.Kinds},
	{api.SetAllowList, []harness.Kind{harness.KindOVH, harness.KindIONOS}},
}

func scenarios(t *testing.T) (list []scenario) {
	for _, workflow := range workflows {
		for _, kind := range workflow.kinds {
			list = append(list, newScenario(t, workflow.name, kind))
		}
	}
	return list
}

func newScenario(t *testing.T, workflow string, kind harness.Kind) scenario {
	spec := kind.Spec(t, 2)
	if zones := spec.Pools[0].Zones; len(zones) > 1 {
		spec.Pools[0].Zones = zones[:1]
	}
	s := scenario{workflow: workflow, kind: kind, spec: spec}
	onIBM := spec.IBM != nil

	switch workflow {
	case api.ProvisionCluster:
		s.request = func(_, byName api.Target) any { return at(spec, byName) }
		s.asks = facts{
			"name": spec.Name, "version": string(spec.Version), "workers' version": string(spec.Version), "pools": "general:2",
			"allowList": sorted(spec.AllowList), "public": "true", "private": "false",
		}
		if kind == harness.KindVPC {
			s.asks["private"] = "true"
		}
	case api.ApplyCluster:
		s.spec.Pools = []api.PoolSpec{spec.Pools[0], poolLike(spec, "old", 1)}
		want := api.Spec{Pools: []api.PoolSpec{{Name: "general", Size: new(3)}, poolLike(spec, "new", 1)}}
		s.asks = facts{"pools": "general:3 new:1"}
		if onIBM {
			want.IBM = &api.IBMSpec{Tags: []string{"team:a"}}
		}
		s.request = func(_, byName api.Target) any { return api.ApplyRequest{Spec: at(want, byName), Prune: true} }
	case api.UpgradeCluster:
		// OVHcloud's request says "the next minor", so a repeat would climb again. Elsewhere it names the version.
		s.upgrades = 1
		if kind == harness.KindOVH {
			s.upgrades = 2
		} else if onIBM {
			s.passes = 1
		}
		version := string(spec.Version.Plus(s.upgrades))
		s.asks = facts{"version": version, "workers' version": version}
		s.request = func(byID, _ api.Target) any {
			return api.UpgradeRequest{Target: byID, Version: api.UpgradeTarget(version)}
		}
	case api.SetEndpoints:
		if s.passes = 1; kind == harness.KindClassic {
			s.passes = 2
		}
		s.refreshes, s.asks = s.passes, facts{"public": "false", "private": "true"}
		s.request = func(byID, _ api.Target) any {
			return api.EndpointsRequest{Target: byID, Endpoints: api.Endpoints{Public: new(false), Private: new(true)}}
		}
	case api.SetAllowList:
		add := []api.CIDR{"198.51.100.0/24"}
		s.asks = facts{"allowList": sorted(slices.Concat(spec.AllowList, add))}
		s.request = func(_, byName api.Target) any {
			return api.AllowListRequest{Target: byName, AllowListChange: api.AllowListChange{Add: add}}
		}
	case api.ReloadWorkers:
		s.passes = 1
		s.request = func(byID, _ api.Target) any { return api.ReloadRequest{Target: byID} }
	case api.DeleteCluster:
		s.asks = facts{}
		for fact := range factsOf([]simtest.Cluster{{}}) {
			s.asks[fact] = ""
		}
		s.request = func(_, byName api.Target) any {
			return api.DeleteRequest{Target: byName, Confirm: spec.Name, IfExists: true}
		}
	}
	return s
}

func at(spec api.Spec, target api.Target) api.Spec {
	spec.Target = target
	return spec
}

func poolLike(spec api.Spec, name string, size int) api.PoolSpec {
	pool := spec.Pools[0]
	pool.Name, pool.Size = name, &size
	return pool
}

func sorted[S ~string](items []S) string {
	var words []string
	for _, item := range items {
		words = append(words, string(item))
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

// build makes the scenario's cluster through the adapter alone, which costs Temporal nothing, and returns its id.
func (s scenario) build(t *testing.T, c cloud.Cloud, sim *simtest.Client) string {
	ctx := t.Context()
	want, faults := c.Check(s.spec, nil)
	require.NoError(t, faults.Err())
	receipt, err := c.Create(ctx, want)
	require.NoError(t, err)
	sim.WaitSettled(receipt.ID)
	cluster, err := c.Get(ctx, receipt.ID)
	require.NoError(t, err)

	born := c.Born(want)
	for _, group := range c.Rules(want).Groups {
		if slices.Contains(group.Paths, "allowList") && len(born.AllowList) < len(want.AllowList) {
			require.NoError(t, c.Update(ctx, cluster, group.Name, want))
			sim.WaitSettled(receipt.ID)
		}
	}
	for _, pool := range want.Pools[len(born.Pools):] {
		require.NoError(t, c.CreatePool(ctx, cluster, pool))
		sim.WaitSettled(receipt.ID)
	}
	sim.ResetLows(receipt.ID)
	return receipt.ID
}
