package fleet_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/fleet"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, api.Decode("", []byte(text), &value))
	return value
}

// roster makes pending members from "cloud/account/name".
func roster(labels ...string) (r fleet.Roster) {
	for _, label := range labels {
		parts := strings.Split(label, "/")
		r = append(r, fleet.Member{ClusterReport: api.ClusterReport{
			Cloud: api.Cloud(parts[0]), Account: parts[1], ID: label, Name: parts[2], State: api.ClusterPending,
		}})
	}
	return r
}

func TestChoose(t *testing.T) {
	t.Parallel()
	live := []cloud.Summary{
		{ID: "1", Name: "prod/eu", Region: "de/fra", Version: "1.33.4"}, {ID: "2", Name: "prod[1]", Region: "GRA11", Version: "1.34.1"},
		{ID: "3", Name: "twin", Version: "1.3"}, {ID: "4", Name: "twin", Version: "1.30.2"},
	}
	for text, want := range map[string]string{
		`names: [prod*]`:                     "1 2",
		`names: ["prod[1]"]`:                 "2",
		`names: [prod]`:                      "",
		`regions: [gra11, "de/*"]`:           "1 2",
		`versions: [1.30, 1.34.1]`:           "2 4",
		`{names: [prod*], versions: [1.33]}`: "1",
		`accounts: [b]`:                      "",
		`clusters: [{account: a, id: "3"}, {account: b, name: twin}]`: "3",
		`clusters: [{account: a, name: twin}]`:                        "Ambiguous 3 4",
		`clusters: [{account: a, id: "9"}]`:                           "9NotFound",
		`clusters: [{account: a, id: "1", name: other}]`:              "1InvalidRequest",
	} {
		var got []string
		for _, m := range fleet.NewScope(new(decode[api.Selector](t, text)), nil, false).In("a").Choose(api.OVH, live) {
			got = append(got, m.ID+string(m.Error))
		}
		require.Equal(t, strings.Fields(want), append([]string{}, got...), text)
	}
	require.Empty(t, fleet.NewScope(&api.Selector{}, nil, false).In("a").Choose(api.OVH, live), "the empty selector")

	specs := []api.Spec{{Target: api.Target{Account: "b", Name: "x"}}, {Target: api.Target{Account: "a", Name: "new"}}, {Target: api.Target{Account: "a", ID: "2"}}}
	chosen := fleet.NewScope(nil, specs, true).In("a").Choose(api.OVH, live)
	require.NoError(t, chosen.Unresolved())
	require.Equal(t, "new 2, prod[1] 3", fmt.Sprintf("%s %d, %s %d", chosen[0].Name, chosen[0].Spec, chosen[1].Name, chosen[1].Spec))
	require.Len(t, chosen, 2)
}

func TestAClusterIsChosenOnceAndKeepsItsSpec(t *testing.T) {
	t.Parallel()
	require.Equal(t, []string{"a", "b"}, fleet.NewScope(&api.Selector{Accounts: []string{"a", "b", "a"}}, nil, false).Accounts(nil))

	bare, covered := roster("ovh/a/x"), roster("ovh/a/x")
	covered[0].Account, covered[0].Spec = "b", 1
	for _, pair := range [][2]fleet.Roster{{bare, covered}, {covered, bare}} {
		joined, err := pair[0].Join(pair[1])
		require.NoError(t, err)
		require.Equal(t, covered, joined)
	}
}

func TestWavesTakeFromEachAccountAndRespectSelectors(t *testing.T) {
	t.Parallel()
	r := roster("ovh/a/prod", "ovh/a/a1", "ovh/a/a2", "ovh/a/a3", "ibm/b/b1", "ibm/b/b2", "ibm/b/b3", "ibm/b/b4")
	waves := fleet.Waves(decode[api.RolloutRequest](t, `{select: {names: ["*"]}, upgrade: {version: patch}, soak: 1h,
  waves: [{size: 2, soak: 0s}, {size: 30%}, {select: {names: [prod]}}]}`))
	numbers := func() (numbers []int) {
		for _, m := range r {
			numbers = append(numbers, m.Wave)
		}
		return numbers
	}
	r.Assign(waves)
	require.Equal(t, []int{3, 1, 2, 4, 1, 2, 4, 4}, numbers())
	require.Equal(t, []time.Duration{0, time.Hour}, []time.Duration{waves[0].Soak.Duration(), waves[3].Soak.Duration()})

	r = append(r, roster("ionos/c/prod", "ionos/c/c1", "ionos/c/c2")...)
	r.Assign(waves)
	require.Equal(t, []int{3, 1, 2, 4, 1, 2, 4, 4, 3, 2, 4}, numbers(), "latecomers move nobody")
}

func TestAStuckCloudNeverTakesEveryPlace(t *testing.T) {
	t.Parallel()
	r := roster("ovh/a/1", "ovh/a/2", "ovh/b/3", "ovh/b/4", "ibm/c/5", "ibm/c/6", "ibm/c/7")
	for range 3 {
		pending := r.Where(func(m *fleet.Member) bool { return m.State == api.ClusterPending })
		for _, i := range r.Next(pending, fleet.Limits{Overall: 2, PerAccount: 2}) {
			if r[i].State = api.ClusterRunning; r[i].Cloud == api.IBM {
				r[i].State = api.ClusterDone
			}
		}
	}
	require.Equal(t, []int{4, 5, 6}, r.Where(func(m *fleet.Member) bool { return m.State == api.ClusterDone }))
	require.Equal(t, []int{2}, r.Next([]int{1, 2, 3}, fleet.Limits{Overall: 9, PerAccount: 1}))
}

func TestWindowsFollowTheClocksAcrossDaylightSaving(t *testing.T) {
	t.Parallel()
	// Berlin skips 02:00 to 03:00 on 28 March 2027, and repeats it on 31 October. All times here are in UTC.
	for _, c := range []struct{ name, zone, open, now, start, end string }{
		{"winter", "Europe/Berlin", `{days: [sat], from: "22:00", to: "04:00"}`, "03-20 12:00", "03-20 21:00", "03-21 03:00"},
		{"an hour shorter", "Europe/Berlin", `{days: [Sat], from: "22:00", to: "04:00"}`, "03-27 12:00", "03-27 21:00", "03-28 02:00"},
		{"an hour longer", "Europe/Berlin", `{days: [Sat], from: "22:00", to: "04:00"}`, "10-30 12:00", "10-30 20:00", "10-31 03:00"},
		{"inside, past midnight", "Europe/Berlin", `{days: [Sat], from: "22:00", to: "04:00"}`, "04-04 01:00", "04-04 01:00", "04-04 02:00"},
		{"at its end", "Europe/Berlin", `{days: [Sat], from: "22:00", to: "04:00"}`, "04-04 02:00", "04-10 20:00", "04-11 02:00"},
		{"opens in the gap", "Europe/Berlin", `{from: "02:30", to: "04:00"}`, "03-27 12:00", "03-28 01:00", "03-28 02:00"},
		{"all in the gap", "Europe/Berlin", `{days: [Sun], from: "02:00", to: "03:00"}`, "03-21 12:00", "04-04 00:00", "04-04 01:00"},
		{"the repeated hour", "Europe/Berlin", `{from: "2:00", to: "3:00"}`, "10-30 12:00", "10-31 00:00", "10-31 02:00"},
		{"touching", "Australia/Lord_Howe", `{days: [Sat], from: "00:00", to: "24:00"}, {days: [Sun], from: "00:00", to: "06:00"}`, "04-01 00:00", "04-02 13:00", "04-03 19:30"},
	} {
		now, err := time.Parse("2006-01-02 15:04", "2027-"+c.now)
		require.NoError(t, err)
		span, err := fleet.NextSpan(decode[api.Windows](t, `{timeZone: `+c.zone+`, open: [`+c.open+`]}`), now)
		require.NoError(t, err)
		require.Equal(t, []string{c.start, c.end}, []string{span.Start.UTC().Format("01-02 15:04"), span.End.UTC().Format("01-02 15:04")}, c.name)
	}
	span, err := fleet.NextSpan(decode[api.Windows](t, `{timeZone: UTC, open: [{from: "00:00", to: "24:00"}]}`), time.Now())
	require.NoError(t, err)
	require.True(t, span.Endless)
}

func TestRequestsAreRefusedByName(t *testing.T) {
	t.Parallel()
	const all, patch = `select: {names: ["*"]}, `, `upgrade: {version: patch}, `
	for text, want := range map[string]string{
		all + `upgrade: {version: next}`:                                              "would climb again",
		all + `soak: 1h`:                                                              "exactly one of",
		all + patch + `reload: {pass: a}`:                                             "exactly one of",
		patch + `select: {names: []}`:                                                 "select.names",
		patch + `select: {names: [a], clusters: [{account: a, name: b}]}`:             "one or the other",
		all + patch + `waves: [{}, {size: 1}]`:                                        "must come last",
		all + patch + `waves: [{select: {}}]`:                                         "never means all",
		all + patch + `concurrency: 0`:                                                "concurrency",
		all + patch + `failureBudget: -1`:                                             "failureBudget",
		all + patch + `expectPlan: abc`:                                               "expectPlan",
		all + patch + `windows: {timeZone: Local, open: [{from: 1:00, to: 2:00}]}`:    "is not a time zone",
		all + patch + `windows: {timeZone: UTC, open: [{from: "1:00", to: "01:00"}]}`: "equals from",
		all + `allowList: {set: []}`:                                                  "unknown key",
		`apply: {specs: [{account: a, name: b}, {account: a, name: b}]}`:              "two specs",
	} {
		require.ErrorContains(t, api.Decode("", []byte("{"+text+"}"), new(api.RolloutRequest)), want, text)
	}
	require.Equal(t, []int{0, 0, 2}, []int{api.Allowance("").Of(9), api.Allowance("10%").Of(9), api.Allowance("2").Of(1)})
}

func TestTheLargestFleetFitsOnePayload(t *testing.T) {
	t.Parallel()
	var members fleet.Roster
	for i := range api.MaxFleetClusters {
		m := fleet.Member{Region: "eu-west-par", Spec: 500, Tries: 100, Excused: true, WasDone: true, ClusterReport: api.ClusterReport{
			Account: strings.Repeat("a", 40), Cloud: api.IONOS, ID: fmt.Sprintf("%036d", i), Name: strings.Repeat("n", 66),
			Version: "4.20.10_openshift", Wave: 50, State: api.ClusterNotApplicable, Error: api.InvalidRequest,
			Workflow: strings.Repeat("w", 84), Path: strings.Repeat("→", 900), Detail: strings.Repeat(`<"`, 900),
		}}
		members = append(members, m)
	}
	joined, err := fleet.Roster{}.Join(members)
	require.NoError(t, err)
	data, err := json.Marshal(joined)
	require.NoError(t, err)
	const restOfState = 96 << 10
	require.Less(t, len(data)+api.MaxFleetRequestBytes+restOfState, 2<<20)

	same, err := joined.Join(members[:1])
	require.NoError(t, err)
	require.Len(t, same, api.MaxFleetClusters, "a cluster that two accounts can see counts once")
	_, err = joined.Join(roster("ovh/a/more"))
	require.ErrorContains(t, err, "the limit is 2000")

	var findings fleet.Findings
	for _, m := range members {
		findings.Of = m.Target()
		findings.Add(api.FindingVendorUpgrade, "%s", m.Detail)
		findings.Add(api.FindingOpenAPIServer, "open")
	}
	result := fleet.Rank(len(members), findings.List, nil)
	data, err = json.Marshal(result)
	require.NoError(t, err)
	require.Less(t, len(data), 3<<19)
	require.Equal(t, api.FindingOpenAPIServer, result.Findings[api.MaxFleetClusters-1].Kind, "the gravest are kept")
	require.Equal(t, 2*api.MaxFleetClusters, len(result.Findings)+result.Omitted)
}

func TestOnlyACompletedChangeIsDone(t *testing.T) {
	t.Parallel()
	upgrade := api.RolloutRequest{Upgrade: &api.FleetUpgrade{}}
	fault := func(field string) *api.Error {
		return &api.Error{Type: api.InvalidRequest, Faults: api.Faults{{Field: field}}}
	}
	for want, end := range map[api.ClusterState]fleet.Ending{
		api.ClusterDone:          {Result: &api.Result{Changed: true}},
		api.ClusterUnchanged:     {Result: &api.Result{}},
		api.ClusterSkipped:       {Result: &api.Result{Changed: true, Skipped: []string{"w1"}}},
		api.ClusterPending:       {Error: api.Errorf(api.Timeout, api.NotAfterPrefix+" passed")},
		api.ClusterNotApplicable: {Error: fault("version")},
		api.ClusterFailed:        {Error: fault("rollout.pools")},
		api.ClusterCancelled:     {Cancelled: "cancelled"},
	} {
		var m fleet.Member
		m.Conclude(upgrade, end)
		require.Equal(t, want, m.State)
	}
}
