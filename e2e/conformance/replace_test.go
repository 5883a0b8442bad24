package conformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
)

// changeAFixedField edits a kind's example, and names the field.
func changeAFixedField(spec *api.Spec) (field string) {
	switch {
	case spec.OVH != nil:
		spec.OVH.KubeProxyMode = "ipvs"
		return "ovh.kubeProxyMode"
	case spec.IONOS != nil:
		spec.IONOS.Public, spec.IONOS.NATGatewayIP = new(false), "198.51.100.1"
		return "ionos.public"
	}
	spec.IBM.PodSubnet = "172.19.0.0/18"
	return "ibm.podSubnet"
}

// fixedFields changes every fixed field of a kind's example, and a changeable one that must not go out either.
var fixedFields = map[harness.Kind]struct{ cluster, clusterFields, pool, poolFields string }{
	harness.KindOVH: {
		"name: other\nregion: SBG5\novh: {plan: standard, kubeProxyMode: ipvs, privateNetworkId: " + uuid(1) + ", nodesSubnetId: " + uuid(2) + "}",
		"region ovh.plan ovh.kubeProxyMode ovh.privateNetworkId ovh.nodesSubnetId",
		"flavor: c3-4, zones: [{name: a}], ovh: {antiAffinity: true, monthlyBilled: true}",
		"flavor zones ovh.antiAffinity ovh.monthlyBilled",
	},
	harness.KindIONOS: {
		"name: other\nregion: de/txl\nionos: {public: false, natGatewayIp: 198.51.100.1, nodeSubnet: 10.20.0.0/16}",
		"region ionos.public ionos.natGatewayIp ionos.nodeSubnet",
		"zones: [{name: ZONE_2}], ionos: {datacenterId: " + uuid(2) + ", cores: 4, ramMb: 8192, storageType: HDD, storageGb: 50, cpuFamily: OTHER}",
		"zones ionos.datacenterId ionos.cores ionos.ramMb ionos.storageType ionos.storageGb ionos.cpuFamily",
	},
	harness.KindVPC: {
		"name: other\nregion: us-south\nibm: {vpcId: other, resourceGroupId: other, podSubnet: 172.19.0.0/18, serviceSubnet: 172.23.0.0/16, tags: [a]}",
		"name region ibm.vpcId ibm.resourceGroupId ibm.podSubnet ibm.serviceSubnet",
		"flavor: cx2.8x16, zones: [{name: eu-de-1, subnetId: other}], ibm: {secondaryStorage: a, hostPoolId: b, bootVolumeKey: {instanceId: c, rootKeyId: d}}",
		"flavor zones[eu-de-1].subnetId ibm.secondaryStorage ibm.hostPoolId ibm.bootVolumeKey.rootKeyId",
	},
	harness.KindClassic: {
		"name: other\nibm: {infrastructure: vpc, tags: [a]}",
		"name ibm.infrastructure",
		"flavor: c3c.16x16, zones: [{name: fra02, privateVlan: 1, publicVlan: 2}], ibm: {isolation: dedicated, diskEncryption: false}",
		"flavor zones[fra02].privateVlan zones[fra02].publicVlan ibm.isolation ibm.diskEncryption",
	},
}

func TestFixedFieldsAreRefusedByNameUnlessAReplacementIsConfirmed(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, harness.Options{Profile: "harsh"})
		old, fixed := w.describe().Spec, fixedFields[kind]
		requireNamed := func(r api.ApplyRequest, prefix, fields string) {
			message := w.refused(api.ApplyCluster, r, api.InvalidRequest)
			for _, field := range strings.Fields(fields) {
				assert.Contains(t, strings.ReplaceAll("\n"+message, "it is fixed", "is fixed"), "\n"+prefix+field+": is fixed at")
			}
		}
		requireNamed(w.request("%s", fixed.cluster), "", fixed.clusterFields)
		requireNamed(w.request("allowReplace: true\nconfirm: %s\npools: [{name: general, size: 2, %s}]", old.Name, fixed.pool), "pools[general].", fixed.poolFields)

		example := kind.Spec(t, 1)
		field := changeAFixedField(&example)
		r := api.ApplyRequest{Spec: api.Spec{Target: example.Target, OVH: example.OVH, IONOS: example.IONOS, IBM: example.IBM}, AllowReplace: true}
		for _, r.Confirm = range []string{"", "another"} {
			require.Contains(t, w.refused(api.ApplyCluster, r, api.InvalidRequest), "confirm: ")
		}

		r.Confirm = old.Name
		if len(old.AllowList) > 0 {
			require.Contains(t, w.refused(api.ApplyCluster, r, api.InvalidRequest), "allowList: a replacement needs it")
			r.AllowList = old.AllowList
		}
		result := w.apply(r)
		require.Contains(t, warnings(result), "with all its workloads lost, because "+field)
		require.NotEqual(t, old.ID, w.target.ID)
		require.Len(t, w.Sim.Clusters(), 1)
		// The pools and the version were omitted, so they carry over.
		w.requireHolds(r, old)
		require.Empty(t, w.plan(r).Steps)
	})
}

func TestAProtectedClusterIsNeitherReplacedNorRenamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, harness.KindOVH, harness.Options{Account: func(_ string, entry *account.Entry) { entry.Protect = []string{"prod-*"} }})
	w.apply(w.request("name: prod-eu\nregion: GRA11"))
	for _, text := range []string{"name: free", "region: SBG5\nallowReplace: true\nconfirm: prod-eu", "name: free\nregion: SBG5\nallowReplace: true\ndryRun: true"} {
		require.Contains(t, w.refused(api.ApplyCluster, w.request("%s", text), api.Protected), `"prod-*"`)
	}
	require.True(t, w.apply(w.request("ovh: {updatePolicy: NEVER_UPDATE}")).Changed)
}

func TestARenameNeedsTheIDAndAFreeName(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := newWorld(t, kind, harness.Options{})
		region := kind.Spec(t, 1).Region
		taken := w.Provision(w.request("name: taken\nregion: %s", region).Spec)
		w.apply(w.request("name: old\nregion: %s", region))
		require.Contains(t, w.refused(api.ApplyCluster, w.request("name: taken"), api.AlreadyExists), taken.ID)

		w.apply(w.request("name: new"))
		require.Equal(t, "new", w.truth().Name)
		require.Len(t, w.Sim.AllClusters(), 2)

		// An id that picks nothing never creates a cluster.
		w.target.ID = uuid(9)
		w.refused(api.ApplyCluster, w.request("name: newer\nregion: %s", region), api.NotFound)
	}, harness.KindOVH, harness.KindIONOS)
}

func TestARunIsRefusedIfItsPlanHasChangedSinceItWasShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, harness.KindOVH, harness.Options{})
	w.apply(w.request("name: prod\nregion: GRA11\nallowList: [203.0.113.0/24]"))
	r := w.request("allowList: [192.0.2.0/24]")
	shown := w.plan(r)
	require.Equal(t, []api.Change{{Field: "allowList", Old: "[203.0.113.0/24]", New: "[192.0.2.0/24]"}}, shown.Steps[0].Changes)

	w.apply(w.request("allowList: [203.0.113.0/24, 198.51.100.7]"))
	r.ExpectPlan = shown.PlanDigest
	require.Contains(t, w.refused(api.ApplyCluster, r, api.InvalidRequest), "the plan has changed")
}
