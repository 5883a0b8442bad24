package api_test

import (
	"encoding/json"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
)

func TestRulesThatSpanFields(t *testing.T) {
	t.Parallel()
	key, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	pool := func(fields string) string { return "name: n, pools: [{name: p, " + fields + "}]" }
	for _, c := range []struct {
		into         any
		keys, faults string
	}{
		{new(api.DescribeRequest), "id: i", ""},
		{new(api.DescribeRequest), "id: null", "name"},
		{new(api.ProvisionRequest), "id: i", "name id"},
		{new(api.ProvisionRequest), "name: n, pools: [{name: p}, {name: ' p'}]", "pools[p].name"},
		{new(api.ProvisionRequest), "name: n, ovh: {}, ibm: {}", "ibm"},
		{new(api.ProvisionRequest), "ovh: {}, " + pool("ionos: {}"), "pools[p].ionos"},
		{new(api.ProvisionRequest), "name: n, endpoints: {public: false, private: false}", "endpoints.private"},
		{new(api.ProvisionRequest), "name: n, ovh: {admissionPlugins: {enabled: [alwayspullimages], disabled: [AlwaysPullImages]}}", "ovh.admissionPlugins.disabled"},
		{new(api.ApplyRequest), pool("size: 9, autoscale: {min: 2, max: 2}, labels: {example.com/a: b}"), ""},
		{new(api.ApplyRequest), pool("labels: {a/b/c: x, ok: -x}"), "pools[p].labels[a/b/c] pools[p].labels[ok]"},
		{new(api.ApplyRequest), pool("ovh: {annotations: {Example.com/a: any text, _b: x}}"), "pools[p].ovh.annotations[_b]"},
		{new(api.ApplyRequest), pool("taints: [{key: a=b, effect: noschedule}]"), "pools[p].taints[0].key"},
		{new(api.ApplyRequest), pool("taints: [{key: a, effect: NoExecute}, {key: a, value: b, effect: NoExecute}]"), "pools[p].taints"},
		{new(api.ApplyRequest), pool("zones: [{name: z}, {name: z}]"), "pools[p].zones[z].name"},
		{new(api.ApplyRequest), pool("ionos: {lans: [{id: 1}, {id: 1}]}"), "pools[p].ionos.lans"},
		{new(api.ApplyRequest), "name: n, allowReplace: true", "confirm"},
		{new(api.ApplyRequest), "name: n, allowReplace: true, dryRun: true", ""},
		{new(api.UpgradeRequest), "name: n, version: NEXT, controlPlaneOnly: true, rollout: {pools: [p]}", "rollout.pools"},
		{new(api.EndpointsRequest), "name: n", "public"},
		{new(api.EndpointsRequest), "name: n, public: false", ""},
		{new(api.EndpointsRequest), "name: n, private: false", "private"},
		{new(api.EndpointsRequest), "name: n, private: false, public: false", "private"},
		{new(api.AllowListRequest), "name: n", "set"},
		{new(api.AllowListRequest), "name: n, set: []", ""},
		{new(api.AllowListRequest), "name: n, set: [], add: [10.0.0.1]", "set"},
		{new(api.AllowListRequest), "name: n, add: [10.0.0.1], remove: [10.0.0.1/32]", "remove"},
		{new(api.ReloadRequest), "name: n, workers: []", "workers"},
		{new(api.DeleteRequest), "name: n", "confirm"},
		{new(api.DeleteRequest), "name: n, dryRun: true", ""},
		{new(api.KubeconfigRequest), "name: n, recipient: " + key.Recipient().String(), ""},
		{new(api.KubeconfigRequest), "name: n, recipient: age1nope", "recipient"},
		{new(api.KubeconfigRequest), "name: n, recipient: " + key.String(), "recipient"},
	} {
		err := api.Decode("", []byte("{account: a, "+c.keys+"}"), c.into)
		require.Equal(t, c.faults, strings.Join(faultsOf(t, err), " "), "%T {%s}: %v", c.into, c.keys, err)
		if err != nil {
			require.NotContains(t, err.Error(), key.String()[16:40])
		}
	}
}

func TestSchemaAcceptsWhatDecodeWritesAndRefusesUnknownKeys(t *testing.T) {
	t.Parallel()
	for _, workflow := range api.Workflows {
		_, err := api.Schema(workflow.New()).Resolve(nil)
		require.NoError(t, err, workflow.Name)
	}
	schema, err := api.Schema(api.ApplyRequest{}).Resolve(nil)
	require.NoError(t, err)
	check := func(keys string) error {
		var value any
		require.NoError(t, json.Unmarshal([]byte(`{"account":"a","name":"n",`+keys+`}`), &value))
		return schema.Validate(value)
	}
	for name, c := range accepted(t) {
		require.NoError(t, check(c[1]), name)
	}
	for _, keys := range []string{`"dryrun":true`, `"onTrouble":"x"`, `"pools":[{}]`, `"pools":[{"name":"p","size":-1}]`, `"id":""`} {
		require.Error(t, check(keys), keys)
	}
}
