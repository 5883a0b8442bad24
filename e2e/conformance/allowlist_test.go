package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

func TestSetAllowListEditsTheListAndOpensItOnlyWhenAllowed(t *testing.T) {
	const office, vpn, ci = "203.0.113.0/24", "198.51.100.7/32", "192.0.2.0/24"
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := newWorld(t, kind, harness.Options{Profile: "harsh"})
		w.apply(w.request("name: prod\nregion: %s", kind.Spec(t, 1).Region))
		for _, c := range []struct {
			change  api.AllowListChange
			want    []string
			writes  int
			warning string
			refusal string
		}{
			{change: api.AllowListChange{Add: cidrs(vpn)}, warning: "only set restricts it"},
			{change: api.AllowListChange{Set: cidrs(office, "198.51.100.7")}, want: []string{office, vpn}, writes: 1},
			{change: api.AllowListChange{Add: cidrs(ci), Remove: cidrs(vpn)}, want: []string{office, ci}, writes: 1},
			{change: api.AllowListChange{Add: cidrs(ci), Remove: cidrs("203.0.113.9")}, want: []string{office, ci}, warning: office + " stays"},
			{change: api.AllowListChange{Remove: cidrs(office, ci)}, refusal: "remove: this would open"},
			{change: api.AllowListChange{Set: cidrs(), AllowOpen: true}, writes: 1},
		} {
			request := api.AllowListRequest{Target: w.target, AllowListChange: c.change}
			if c.refusal != "" {
				require.Contains(t, w.refused(api.SetAllowList, request, api.InvalidRequest), c.refusal)
				continue
			}
			var result api.Result
			require.Len(t, w.writesOf(func() { result = w.Change(api.SetAllowList, request) }), c.writes, "%+v", c.change)
			require.Equal(t, c.writes > 0, result.Changed)
			require.Contains(t, warnings(result), c.warning)
			require.ElementsMatch(t, c.want, w.truth().AllowList)
			require.ElementsMatch(t, cidrs(c.want...), result.Cluster.AllowList)
		}
		// Whoever emptied it, an open API server is a difference.
		require.True(t, w.plan(w.request("allowList: [%s]", office)).Changed)
	}, harness.KindOVH, harness.KindIONOS)
}

func TestSettingsAreNotPolledWhileAChangeIsBeingConfirmed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, harness.KindOVH, harness.Options{Account: func(_ string, e *account.Entry) {
		e.Grace = new(20 * *e.PollInterval)
	}})
	w.apply(w.request("name: prod\nregion: GRA11"))
	before := len(w.Sim.Requests())
	w.Change(api.SetAllowList, api.AllowListRequest{Target: w.target, AllowListChange: api.AllowListChange{Set: cidrs("192.0.2.0/24")}})
	reads := slices.DeleteFunc(w.Sim.Requests()[before:], func(r simtest.Request) bool { return r.Write || !strings.HasSuffix(r.Path, "/ipRestrictions") })
	require.NotEmpty(t, reads)
	require.LessOrEqual(t, len(reads), 8, "the grace period holds 20 polls")
}
