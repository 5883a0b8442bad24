package ibm_test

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

func TestRoundTripOnTheSimulator(t *testing.T) {
	t.Parallel()
	const (
		vpcPools = `[{"name":"web","flavor":"bx2.4x16","size":3,"zones":[{"name":"eu-de-1","subnetId":"02b7-s1"}]},
			{"name":"db","flavor":"bx2.4x16","zones":[{"name":"eu-de-2","subnetId":"02c7-s2"}],"labels":{"a":"b"},
			 "ibm":{"secondaryStorage":"900gb.5iops-tier","hostPoolId":"dh-1","bootVolumeKey":{"instanceId":"i","rootKeyId":"k","accountId":"a"}}}]`
		classicPools = `[{"name":"web","flavor":"b3c.4x16","size":2,"zones":[{"name":"fra02","privateVlan":"1","publicVlan":"2"}],"ibm":{"diskEncryption":true}},
			{"name":"db","flavor":"b3c.4x16","zones":[{"name":"fra04","privateVlan":"3","publicVlan":"4"}],"labels":{"a":"b"},
			 "ibm":{"isolation":"dedicated","diskEncryption":false}}]`
		settings = `"kms":{"instanceId":"i","rootKeyId":"k"},"imageSecurity":true,"tags":["Env:Test"]`
		vpc      = `"vpcId":"r010-v1","outboundTrafficProtection":false,`
	)
	for kind, text := range map[string]string{
		"VPC":               `{"version":"1.35","ibm":{` + vpc + settings + `},"pools":` + vpcPools + `}`,
		"VPC OpenShift":     `{"version":"4.20_openshift","ibm":{"cosInstanceCrn":"crn:v1:cos",` + vpc + settings + `},"pools":` + vpcPools + `}`,
		"classic":           `{"version":"1.35","ibm":{` + settings + `},"pools":` + classicPools + `}`,
		"classic OpenShift": `{"version":"4.20_openshift","ibm":{` + settings + `},"pools":` + classicPools + `}`,
	} {
		for _, profile := range []string{"kind", "harsh"} {
			t.Run(kind+"/"+profile, func(t *testing.T) {
				t.Parallel()
				world := simtest.Start(t, sim.Options{Speed: 50_000, Profile: profile})
				trip := &trip{t: t, world: world, adapter: open(t, cloud.Config{
					Endpoint: world.IBM(), DefaultTags: []string{"org:acme"},
					Credentials: func() (cloud.Credentials, error) { return cloud.Credentials{APIKey: sim.IBMAPIKey}, nil },
				})}
				wish := spec(t, text)
				wish.Name = "demo"
				want, faults := trip.Check(wish, nil)
				require.Empty(t, faults)
				trip.create(want)
				trip.changePools(want)
				trip.upgrade(want.Version.Plus(1))
				trip.goPrivate()
				trip.delete()
			})
		}
	}
}

// trip takes one cluster through its life.
type trip struct {
	adapter
	t     *testing.T
	world *simtest.Client
	c     cloud.Cluster
	pools map[string]cloud.Pool
}

// do sends a write until it is taken, and waits for a settled cluster of which done holds.
func (r *trip) do(what string, write func() error, done func(live api.Spec, workers []cloud.Worker) bool) {
	r.t.Helper()
	ctx := r.t.Context()
	passes := func(err error) bool {
		require.Contains(r.t, []cloud.Class{"", cloud.Later}, cloud.ClassOf(err), "%s: %v", what, err)
		return err != nil
	}
	r.world.Wait(what+" to be taken", func() bool { return !passes(write()) })
	r.world.Wait(what+" to read back", func() bool {
		r.world.WaitSettled(r.c.ID)
		c, err := r.Get(ctx, r.c.ID)
		if cloud.ClassOf(err) == cloud.Missing || passes(err) {
			return false
		}
		if c, err = r.Settings(ctx, c); passes(err) {
			return false
		}
		r.c, r.pools = c, map[string]cloud.Pool{}
		pools, desired := must(r.Pools(ctx, c))(r.t), 0
		for _, p := range pools {
			r.pools[p.Spec.Name], desired = p, desired+p.Desired
		}
		workers := must(r.Workers(ctx, c, pools))(r.t)
		return c.Phase == cloud.Ready && len(workers) == desired &&
			!slices.ContainsFunc(workers, func(w cloud.Worker) bool { return w.Phase != cloud.Ready }) && done(c.Spec, workers)
	})
}

func (r *trip) create(want api.Spec) {
	t, ctx := r.t, r.t.Context()
	r.do("the creation", func() error {
		receipt, err := r.Create(ctx, want)
		r.c.ID = receipt.ID
		return err
	}, func(api.Spec, []cloud.Worker) bool { return slices.Contains(r.c.Stages, "IngressReady") })
	for _, group := range r.Rules(want).Groups {
		r.do(group.Name, func() error { return r.Update(ctx, r.c, group.Name, want) }, func(live api.Spec, _ []cloud.Worker) bool {
			return map[string]bool{
				"kms":                       *live.IBM.KMS.Enabled,
				"imageSecurity":             *live.IBM.ImageSecurity,
				"outboundTrafficProtection": assert.ObjectsAreEqual(want.IBM.OutboundTrafficProtection, live.IBM.OutboundTrafficProtection),
				"tags":                      slices.Equal(live.IBM.Tags, []string{"env:test"}),
			}[group.Name]
		})
	}
	r.do("a pool", func() error { return r.CreatePool(ctx, r.c, want.Pools[1]) }, func(api.Spec, []cloud.Worker) bool { return len(r.pools) == 2 })
	for _, pool := range want.Pools {
		live := r.pools[pool.Name].Spec
		assert.Equal(t, []any{pool.Flavor, pool.Size, pool.Zones, len(pool.Labels)}, []any{live.Flavor, live.Size, live.Zones, len(live.Labels)})
		if pool.IBM != nil {
			assert.Subset(t, parse[map[string]any](t, asJSON(t, live.IBM)), parse[map[string]any](t, asJSON(t, pool.IBM)))
		}
	}
	passesUnchanged(t, r, described(t, r, r.c.ID))
	listed := must(r.List(ctx))(t)
	require.Len(t, listed, 1)
	assert.Equal(t, r.c.Summary, listed[0])
	assert.Equal(t, []api.Version{want.Version.Plus(1)}, must(r.Outputs(ctx, r.c))(t).AvailableUpgrades)
	config := must(clientcmd.RESTConfigFromKubeConfig(must(r.Kubeconfig(ctx, r.c, ""))(t)))(t)
	assert.Equal(t, r.c.Status.Endpoints.PublicURL, config.Host)
}

func (r *trip) changePools(want api.Spec) {
	ctx := r.t.Context()
	db := api.PoolSpec{
		Size: new(2), Zones: want.Pools[0].Zones, Labels: map[string]string{"c": "d"},
		Taints: []api.Taint{{Key: "k", Value: "v", Effect: "NoSchedule"}}, IBM: r.pools["db"].Spec.IBM,
	}
	field := func(pool api.PoolSpec, group string) any { return parse[map[string]any](r.t, asJSON(r.t, pool))[group] }
	for _, group := range r.Rules(want).PoolGroups {
		r.do(group.Name, func() error { return r.UpdatePool(ctx, r.c, r.pools["db"], group.Name, db) }, func(api.Spec, []cloud.Worker) bool {
			return assert.ObjectsAreEqual(field(db, group.Name), field(r.pools["db"].Spec, group.Name))
		})
	}
	r.do("a pool's removal", func() error { return r.DeletePool(ctx, r.c, r.pools["db"]) }, func(api.Spec, []cloud.Worker) bool { return len(r.pools) == 1 })
}

func (r *trip) upgrade(target api.Version) {
	ctx := r.t.Context()
	var first cloud.Worker
	r.do("the upgrade", func() error { return r.Upgrade(ctx, r.c, target) }, func(live api.Spec, workers []cloud.Worker) bool {
		first = workers[0]
		return live.Version == target
	})
	r.do("a worker's update", func() error { return r.Reload(ctx, r.c, r.pools["web"], first, true) }, func(_ api.Spec, workers []cloud.Worker) bool {
		return slices.ContainsFunc(workers, func(w cloud.Worker) bool { return w.Version.Minor() == target && !w.PatchDue })
	})
}

func (r *trip) goPrivate() {
	ctx, allowed, stamp := r.t.Context(), r.Rules(r.c.Spec).Endpoints, r.c.Stamp
	r.do("a note", func() error { return r.SetNotes(ctx, r.c, []string{"owed"}, nil) }, func(api.Spec, []cloud.Worker) bool { return slices.Contains(r.c.Notes, "owed") })
	if allowed.EnablePrivate {
		r.do("private on", func() error { return r.SetEndpoint(ctx, r.c, api.RoutePrivate, true) }, func(live api.Spec, _ []cloud.Worker) bool { return *live.Endpoints.Private })
	} else if allowed.DisablePublic {
		r.do("public off", func() error { return r.SetEndpoint(ctx, r.c, api.RoutePublic, false) }, func(live api.Spec, _ []cloud.Worker) bool { return !*live.Endpoints.Public })
	}
	r.do("a refresh", func() error { return r.Refresh(ctx, r.c) }, func(api.Spec, []cloud.Worker) bool { return r.c.Stamp != stamp })
}

func (r *trip) delete() {
	ctx := r.t.Context()
	require.NoError(r.t, r.Delete(ctx, r.c, false))
	r.world.Wait("the cluster and its load balancers to go", func() bool {
		return cloud.ClassOf(second(r.Get(ctx, r.c.ID))) == cloud.Missing && len(must(r.Leftovers(ctx, r.c.ID, r.c.Region))(r.t)) == 0
	})
}
