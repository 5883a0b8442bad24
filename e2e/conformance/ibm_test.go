package conformance

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim/simtest"
)

func TestAnUnverifiableKeyIsNeverDriftAndIsSentOnlyWithReapply(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindVPC, harness.Options{Profile: "harsh"})
	w.apply(w.request("ibm: {kms: {instanceId: vault, rootKeyId: first}}"))
	require.Contains(t, w.describe().Unverifiable, "ibm.kms.rootKeyId")

	r := w.request("allowReplace: true\nconfirm: %s\nibm: {kms: {instanceId: vault, rootKeyId: second}, securityGroups: [other]}", w.target.ID)
	require.Regexp(t, `unverifiable.*ibm\.kms\.rootKeyId, ibm\.securityGroups.*reapply`, warnings(w.unchanged(r)))

	r.Reapply = []string{"ibm.kms"}
	var result api.Result
	writes := w.writesOf(func() { result = w.apply(r) })
	require.Len(t, writes, 1)
	require.Contains(t, writes[0], "enableKMS")
	require.Contains(t, result.Steps[0].Changes, api.Change{Field: "ibm.kms.rootKeyId", New: "second"})
	require.True(t, w.truth().Settled)

	w.refused(api.ApplyCluster, w.request("ibm: {kms: {enabled: false}}"), api.Unsupported)
	// A replacement would otherwise come up unencrypted.
	replace := w.request("allowReplace: true\nconfirm: %s\nibm: {podSubnet: 172.19.0.0/18}", w.target.ID)
	require.Contains(t, w.refused(api.ApplyCluster, replace, api.InvalidRequest), "ibm.kms.rootKeyId")
}

func TestWaitTillEndsACreationAtItsStageWithTaintsAndTagsOn(t *testing.T) {
	t.Parallel()
	for stage, frozen := range map[string]string{"masternodeready": "general", "OneWorkerNodeReady": "slow", "INGRESSREADY": "", "Normal": ""} {
		t.Run(stage, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, harness.KindVPC, harness.Options{Profile: "harsh"})
			r := api.ApplyRequest{Spec: w.kind.Spec(t, 1)}
			r.IBM.WaitTill, r.IBM.Tags = stage, []string{"a"}
			r.Pools[0].Taints = []api.Taint{{Key: "dedicated", Effect: "NoSchedule"}}
			if frozen == "slow" {
				r.Pools = append(r.Pools, api.PoolSpec{Name: frozen, Flavor: r.Pools[0].Flavor, Zones: r.Pools[0].Zones})
			}
			if frozen != "" {
				w.Sim.Inject(simtest.Fault{Kind: simtest.Freeze, Cluster: r.Name, Pool: frozen})
			}
			var status *api.Cluster
			writes := w.writesOf(func() { status = w.apply(r).Cluster })
			requireOrder(t, writes, "createCluster", "setWorkerPoolTaints", "tags/attach")

			truth := w.truth()
			require.Equal(t, frozen == "", truth.Settled)
			switch stage {
			case "masternodeready":
				require.Zero(t, truth.ReadyWorkers)
			case "OneWorkerNodeReady":
				require.NotZero(t, truth.ReadyWorkers)
			case "INGRESSREADY":
				require.NotEmpty(t, status.IBM.IngressHostname)
			case "Normal":
				require.Equal(t, "normal", status.IBM.State)
			}
		})
	}
}

func TestDefaultTagsAreAttachedAndHiddenAndAFailedTagWriteIsReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t, harness.KindClassic, harness.Options{Account: func(name string, entry *account.Entry) {
		if name == harness.IBM {
			entry.DefaultTags = []string{"Owner:Platform"}
		}
	}})
	r := api.ApplyRequest{Spec: w.kind.Spec(t, 1)}
	refusal := w.Sim.Inject(simtest.Fault{Kind: simtest.ErrorBefore, Path: "tags/attach", Status: http.StatusBadRequest, Count: simtest.Forever})
	require.Contains(t, w.Failure(w.Start(api.ApplyCluster, impatient(r)), api.CloudFailure), "set the tags")
	w.Sim.Clear(refusal)

	requireOrder(t, w.writesOf(func() { w.apply(r) }), "tags/attach")
	require.Len(t, w.Sim.AllClusters(), 1)
	require.Equal(t, []string{}, w.describe().Spec.IBM.Tags)
	for _, tags := range []string{"[]", `["owner:platform"]`} {
		require.Empty(t, w.plan(w.request("ibm: {tags: %s}", tags)).Steps)
	}
}
