package engine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestWrongRequestsFailBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	w := withCluster(t, harness.KindClassic, 1, harness.Options{})
	w.Provision(harness.KindOVH.Spec(t, 1))
	w.Provision(harness.KindVPC.Spec(t, 1))
	const (
		classic = `"account": "ibm-sim", "name": "demo-ibm-classic"`
		vpc     = `"account": "ibm-sim", "name": "demo-ibm-vpc"`
		ovh     = `"account": "ovh-sim", "name": "demo-ovh"`
	)
	for _, c := range []struct {
		workflow, input string
		kind            api.ErrorType
		says            string
	}{
		{api.UpgradeCluster, `{` + classic + `, "version": "1.33"}`, api.InvalidRequest, "can't go back from 1.34 to 1.33; choose 1.34 or newer"},
		{api.UpgradeCluster, `{` + ovh + `, "version": 1.30}`, api.InvalidRequest, "to 1.30;"},
		{api.UpgradeCluster, `{` + classic + `, "version": "1.99"}`, api.InvalidRequest, "choose among 1.33, 1.34"},
		{api.UpgradeCluster, `{` + classic + `, "version": "4.20_openshift"}`, api.InvalidRequest, "no upgrade leads"},
		{api.UpgradeCluster, `{` + classic + `, "version": "1.35.2"}`, api.InvalidRequest, `picks the patch itself; write "1.35"`},
		{api.UpgradeCluster, `{` + classic + `, "version": "1.37", "controlPlaneOnly": true}`, api.InvalidRequest, "stop at 1.36"},
		{api.UpgradeCluster, `{` + classic + `, "version": "next", "rollout": {"pools": ["gpu"]}}`, api.InvalidRequest, "choose among general"},
		{api.UpgradeCluster, `{` + ovh + `, "version": "1.36"}`, api.InvalidRequest, "3 minors at most"},
		{api.UpgradeCluster, `{` + ovh + `, "version": "next", "controlPlaneOnly": true}`, api.Unsupported, "together"},
		{api.UpgradeCluster, `{"account": "prod", "name": "x", "version": "next"}`, api.InvalidRequest, "choose one of ibm-sim, ionos-sim, ovh-sim"},
		{api.UpgradeCluster, `{"account": "ovh-sim", "name": "x", "version": "next"}`, api.NotFound, "ListClusters"},
		{api.UpgradeCluster, `{` + classic + `, "version": "next", "dryrun": true}`, api.InvalidRequest, "dryRun"},
		{api.UpgradeCluster, `{` + classic + `, "version": "next", "dryRun": true, "dryRun": false}`, api.InvalidRequest, "dryRun"},
		{api.UpgradeCluster, `{"account": "ibm-sim", "id": "` + w.target.ID + `", "name": "other", "version": "next"}`, api.InvalidRequest, "give only the name or only the id"},
		{api.UpgradeCluster, `["demo-ovh"]`, api.InvalidRequest, "object"},
		{api.UpgradeCluster, `"demo-ovh"`, api.InvalidRequest, "object"},
		{api.UpgradeCluster, `{` + classic + `, "version": "next", "name2": "` + strings.Repeat("x", api.MaxRequestBytes) + `"}`, api.InvalidRequest, "1 MiB"},
		{api.SetEndpoints, `{` + vpc + `, "private": false}`, api.InvalidRequest, "private"},
		{api.SetEndpoints, `{` + classic + `, "public": false}`, api.InvalidRequest, "no endpoint; set private to true"},
		{api.SetEndpoints, `{` + classic + `, "public": false, "private": true, "reloadWorkers": false}`, api.InvalidRequest, "lose their master"},
		{api.SetEndpoints, `{` + ovh + `, "public": false}`, api.Unsupported, "SetAllowList"},
		{api.ApplyCluster, `{` + vpc + `, "endpoints": {"private": false}}`, api.InvalidRequest, "endpoints.private"},
		{api.ApplyCluster, `{` + ovh + `, "ibm": {"tags": ["a"]}}`, api.InvalidRequest, "remove this block"},
		{api.ReloadWorkers, `{` + ovh + `}`, api.Unsupported, "patch"},
		{api.ReloadWorkers, `{` + classic + `, "workers": ["w9"]}`, api.InvalidRequest, "DescribeCluster"},
		{api.DeleteCluster, `{` + classic + `}`, api.InvalidRequest, "confirm"},
		{api.DeleteCluster, `{` + classic + `, "confirm": "demo-ovh"}`, api.InvalidRequest, "confirm"},
		{api.DeleteCluster, `{"account": "ovh-sim", "name": "x", "confirm": "x"}`, api.NotFound, "ListClusters"},
		{api.DeleteCluster, `{` + ovh + `, "confirm": "demo-ovh", "deleteStorage": true}`, api.Unsupported, "deleteStorage"},
		{api.ProvisionCluster, `{` + ovh + `, "region": "GRA11"}`, api.AlreadyExists, "ApplyCluster"},
	} {
		w.withoutWrites(func() {
			assert.Contains(t, w.Failure(w.Start(c.workflow, json.RawMessage(c.input)), c.kind), c.says)
		})
	}

	w.withoutWrites(func() {
		second := w.Start(api.UpgradeCluster, w.upgrade(1), json.RawMessage(`{"dryRun": true}`))
		assert.Contains(t, w.Failure(second, api.InvalidRequest), "several arguments")
		w.Failure(w.Start(api.UpgradeCluster), api.InvalidRequest)
		assert.False(t, w.Change(api.DeleteCluster, json.RawMessage(`{"account": "ovh-sim", "name": "x", "confirm": "x", "ifExists": true}`)).Changed)
	})
}

func TestRejectedCredentialsFailAtOnceAtTheOutset(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		env := harness.New(t, harness.Options{})
		env.Sim.Inject(simtest.Fault{Kind: simtest.BadCredentials})
		require.Contains(t, env.Failure(env.Start(api.ProvisionCluster, kind.Spec(t, 1)), api.Unauthorized), "Renew")
		require.Empty(t, env.Sim.Clusters())
	})
}

func TestCreateThatTheCloudRefusesFailsWithItsReason(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{})
	spec := harness.KindVPC.Spec(t, 1)
	spec.Pools[0].Zones[0].SubnetID = "missing"
	require.Contains(t, env.Failure(env.Start(api.ProvisionCluster, spec), api.InvalidRequest), "P4102")
	require.Empty(t, env.Sim.Clusters())
}
