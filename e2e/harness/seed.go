package harness

import (
	"errors"
	"slices"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/slipway/api"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

// Seed creates clusters with their first pool and their allow-list, straight through the adapters, which is cheap.
func (e *Env) Seed(specs ...api.Spec) {
	e.t.Helper()
	config, err := account.Load(e.ConfigFile)
	require.NoError(e.t, err)
	for name, entry := range config.Accounts {
		entry.RequestsPerMinute = new(10_000_000)
		config.Accounts[name] = entry
	}
	accounts, err := config.Open(nil)
	require.NoError(e.t, err)

	ctx, ids, specs := e.Context(), make([]string, len(specs)), slices.Clone(specs)
	each := func(do func(i int, acct *account.Account) error) {
		var group errgroup.Group
		group.SetLimit(8)
		for i, spec := range specs {
			group.Go(func() error { return do(i, accounts[spec.Account]) })
		}
		require.NoError(e.t, group.Wait())
		e.Sim.Wait("the clusters to settle", func() bool {
			return !slices.ContainsFunc(e.Sim.Clusters(), func(c simtest.Cluster) bool { return !c.Settled })
		})
	}
	each(func(i int, acct *account.Account) error {
		checked, faults := acct.Cloud.Check(specs[i], nil)
		receipt, err := acct.Cloud.Create(ctx, checked)
		specs[i], ids[i] = checked, receipt.ID
		return errors.Join(faults.Err(), err)
	})
	each(func(i int, acct *account.Account) error {
		spec, born := specs[i], acct.Cloud.Born(specs[i])
		live, err := acct.Cloud.Get(ctx, ids[i])
		if err == nil && len(born.Pools) < len(spec.Pools) {
			err = acct.Cloud.CreatePool(ctx, live, spec.Pools[0])
		}
		for _, group := range acct.Cloud.Rules(spec).Groups {
			if err == nil && len(born.AllowList) < len(spec.AllowList) && slices.Contains(group.Paths, "allowList") {
				err = acct.Cloud.Update(ctx, live, group.Name, spec)
			}
		}
		return err
	})
}
