package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

func TestRandomSpecsAreHeldOrRefused(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		runSeed(t, kind, uint64(slices.Index(harness.Kinds, kind)%2), 1)
	})
}

// SLIPWAY_TEST_SEEDS=N tries N seeds on each kind. The subtest's name picks one.
func TestManyRandomSpecsAreHeldOrRefused(t *testing.T) {
	testenv.Need(t, testenv.Long)
	seeds, err := strconv.ParseUint(cmp.Or(os.Getenv("SLIPWAY_TEST_SEEDS"), "6"), 10, 32)
	require.NoError(t, err)
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		for seed := range seeds {
			runSeed(t, kind, 100+seed, 4)
		}
	})
}

// runSeed creates a cluster from one random spec and applies further ones, each over what the last has left.
func runSeed(t *testing.T, kind harness.Kind, seed uint64, changes int) {
	profile := profiles[seed%2]
	t.Run(fmt.Sprintf("%s-%d", profile, seed), func(t *testing.T) {
		t.Parallel()
		w, d, base := newWorld(t, kind, harness.Options{Profile: profile}), newDice(kind, seed), kind.Spec(t, 1)
		first := api.ApplyRequest{Spec: d.spec(base)}
		t.Log(asJSON(first))
		w.apply(first)
		live := w.requireHolds(first, api.Spec{}).Spec
		for range changes {
			live = w.heldOrRefused(d.change(base, w.target.ID), live)
		}
	})
}

func (w *world) heldOrRefused(r api.ApplyRequest, before api.Spec) (after api.Spec) {
	w.t.Log(asJSON(r))
	was := w.truth()
	var result api.Result
	var err error
	writes := w.writesOf(func() { err = w.Run(api.ApplyCluster, impatient(r), &result) })
	if refusal, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		w.t.Log("refused:", refusal.Message())
		require.Contains(w.t, []api.ErrorType{api.InvalidRequest, api.Unsupported}, api.ErrorType(refusal.Type()))
		require.Empty(w.t, writes)
		// A valid spec can be refused only for what the live cluster is.
		require.Regexp(w.t, `is fixed at|set allowOpen|a replacement needs it|ibm\.kms\.|it needs a cluster|of the old |the pool's m(in|ax)imum`, refusal.Message())
		return before
	}
	require.NoError(w.t, err)
	w.t.Log("held:", titles(result))
	require.Equal(w.t, len(writes) > 0, result.Changed)
	require.True(w.t, r.AllowReplace || result.Cluster.ID == was.ID)

	w.target.ID = result.Cluster.ID
	if r.ID = w.target.ID; r.ID != was.ID {
		before = survivors(before, r)
	}
	after = w.requireHolds(r, before).Spec
	for _, pool := range was.Pools {
		at := "pools[" + pool.Name + "].autoscale."
		old, now := fieldsOf(before), fieldsOf(after)
		least, _ := strconv.Atoi(now[at+"min"])
		most, _ := strconv.Atoi(now[at+"max"])
		if old[at+"enabled"] == "true" && now[at+"enabled"] == "true" {
			require.Equal(w.t, min(max(pool.Workers, least), most), w.workers(pool.Name), "the size of autoscaled pool %s", pool.Name)
		}
	}
	w.unchanged(r)
	w.unchanged(api.ApplyRequest{Spec: after, Prune: true})
	return after
}

// survivors drops from a replaced cluster's spec what its successor can't have.
func survivors(before api.Spec, r api.ApplyRequest) api.Spec {
	if before.IONOS != nil && *r.IONOS.Public {
		before.IONOS.NATGatewayIP, before.IONOS.NodeSubnet = "", ""
	}
	return before
}
