package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

// stages returns a kind's three requests: all its settings, each one changed, and each one cleared.
func stages(t *testing.T, kind harness.Kind) []string {
	data, err := os.ReadFile(filepath.Join("testdata", string(kind)+".yaml"))
	require.NoError(t, err)
	return strings.Split(string(data), "\n---\n")
}

// firstWrites is what a new cluster with all settings is sent: its protections before its workers, where that can be.
var firstWrites = map[harness.Kind][]string{
	harness.KindOVH:     {"/kube", "ipRestrictions", "openIdConnect", "nodepool"},
	harness.KindIONOS:   {"/k8s", "nodepools"},
	harness.KindVPC:     {"createCluster", "setWorkerPoolTaints", "enableKMS", "enableImageSecurity", "tags/attach"},
	harness.KindClassic: {"/v1/clusters", "setWorkerPoolTaints", "setWorkerPoolLabels", "zones", "tags/attach", "tags/attach"},
}

var outputs = map[harness.Kind]string{
	harness.KindOVH:   "ovh.url ovh.nodesUrl ovh.isUpToDate ovh.controlPlaneIsUpToDate allowList",
	harness.KindIONOS: "ionos.viableNodePoolVersions allowList",
	harness.KindVPC:   ibmOutputs + " endpoints.vpeUrl",
	// OpenShift, which the VPC cluster runs, has no ALBs.
	harness.KindClassic: ibmOutputs + " ibm.albs",
}

const (
	commonOutputs = "account cloud id name region version fullVersion status settled createdAt availableUpgrades endpoints.public endpoints.publicUrl " +
		"pools[web].id pools[web].status pools[web].version pools[web].workers pools[web].readyWorkers "
	ibmOutputs = "endpoints.private endpoints.privateUrl ibm.infrastructure ibm.state ibm.masterStatus ibm.masterUrl ibm.crn ibm.resourceGroupId " +
		"ibm.resourceGroupName ibm.consoleUrl ibm.ingressHostname ibm.ingressSecretName"
)

func TestEverySettingIsCreatedReadBackChangedAndCleared(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := newWorld(t, kind, harness.Options{Profile: "harsh"})
		var live api.Spec
		for i, stage := range stages(t, kind) {
			r := w.request("%s", stage)
			preview := w.plan(r)
			r.ExpectPlan = preview.PlanDigest
			var result api.Result
			writes := w.writesOf(func() { result = w.apply(r) })
			require.Equal(t, titles(preview), titles(result))
			d := w.requireHolds(r, live)
			if i == 0 {
				requireOrder(t, writes, firstWrites[kind]...)
				requireOutputs(t, kind, d)
			}
			r.ExpectPlan, live = "", d.Spec
			require.Empty(t, w.plan(r).Steps)
			require.Empty(t, w.plan(api.ApplyRequest{Spec: live, Prune: true}).Steps)
		}
	})
}

func requireOutputs(t *testing.T, kind harness.Kind, d api.Description) {
	var tree any
	require.NoError(t, json.Unmarshal([]byte(asJSON(d.Cluster)), &tree))
	status := fields{}
	status.add("", tree)
	for _, path := range strings.Fields(commonOutputs + outputs[kind]) {
		assert.NotContains(t, []string{"", "0", "false"}, status[path], path)
	}
	if kind == harness.KindClassic {
		alb := d.Cluster.IBM.ALBs[0]
		assert.NotContains(t, []string{alb.ID, alb.Type, alb.State}, "", "%+v", alb)
	}
	require.Len(t, d.Workers, d.Cluster.Pools[0].Workers)
	for _, worker := range d.Workers {
		assert.True(t, worker.Ready && worker.Node != "" && worker.Pool == "web" && worker.Version != "", "%+v", worker)
	}
}

func TestTheSuiteGivesEveryFieldOfASpec(t *testing.T) {
	t.Parallel()
	var given []string
	for _, kind := range harness.Kinds {
		w := world{t: t, target: api.Target{Account: "a", ID: "1"}}
		spec := w.request("%s", stages(t, kind)[0]).Spec
		for path := range fieldsOf(spec) {
			given = append(given, regexp.MustCompile(`\[.*?\]`).ReplaceAllString(path, ""))
		}
	}
	var walk func(prefix string, of reflect.Type)
	walk = func(prefix string, of reflect.Type) {
		for _, field := range reflect.VisibleFields(of) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch inner := field.Type; {
			case field.Anonymous:
			case inner.Kind() == reflect.Pointer && inner.Elem().Kind() == reflect.Struct, elementKeys[name] != "":
				walk(prefix+name+".", inner.Elem())
			default:
				assert.Contains(t, given, prefix+name)
			}
		}
	}
	walk("", reflect.TypeFor[api.Spec]())
}

func TestValuesAreComparedByMeaning(t *testing.T) {
	testenv.Need(t, testenv.Long)
	const ranges = `"allowList": [" 198.51.100.7 ", "203.0.113.0/24", "198.51.100.7/32"]`
	const pool = `{"name": "general", "flavor": "BX2.4x16", "labels": {}, "zones": [{"name": "EU-DE-3"}, {"name": "eu-de-1"}, {"name": "eu-de-2"}]}`
	spellings := map[harness.Kind][2]string{
		harness.KindOVH: {
			`"allowList": ["203.0.113.0/24", "198.51.100.7/32"], "ovh": {"kubeProxy": {"iptables": {"syncPeriod": "PT60S", "minSyncPeriod": "PT0S"}}}`,
			ranges + `, "region": "gra11", "ovh": {"updatePolicy": "minimal_downtime", "kubeProxy": {"iptables": {"syncPeriod": "1m", "minSyncPeriod": "P0D"}}}`,
		},
		harness.KindIONOS: {
			`"allowList": ["203.0.113.0/24", "198.51.100.7/32"]`,
			ranges + `, "version": 1.32, "ionos": {"maintenanceWindow": {"day": "SUNDAY", "time": "02:00:00Z"}}`,
		},
		harness.KindVPC: {`"ibm": {"tags": ["Env:Prod", "b"]}`, `"ibm": {"tags": ["B", "env:prod", "b"]}, "pools": [` + pool + `]`},
	}
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, harness.Options{Profile: "harsh"})
		for i, text := range spellings[kind] {
			raw := fmt.Sprintf(`{"account": %q, "id": %q, %s}`, w.target.Account, w.target.ID, text)
			require.Equal(t, i == 0, w.Change(api.ApplyCluster, json.RawMessage(raw)).Changed, text)
		}
	}, harness.KindOVH, harness.KindIONOS, harness.KindVPC)
}

func TestAVersionThatTheCloudRaisedSatisfiesTheSpec(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, harness.Options{})
		r := api.ApplyRequest{Spec: kind.Spec(t, 1)}
		for _, fault := range []simtest.FaultKind{simtest.NewPatch, simtest.VendorPatch, simtest.VendorUpgrade} {
			w.Sim.Inject(simtest.Fault{Kind: fault, Cloud: w.truth().Cloud, Cluster: w.target.ID})
			w.Sim.WaitSettled(w.target.ID)
			if fault == simtest.VendorPatch {
				require.Empty(t, w.plan(r).Steps)
			}
		}
		require.Equal(t, string(r.Version.Plus(1)), w.truth().Version)
		require.Contains(t, warnings(w.unchanged(r)), "newer than the spec's "+string(r.Version))

		// Workers that the cloud left behind are a difference for the new version, but not for a described spec.
		require.Empty(t, w.plan(api.ApplyRequest{Spec: w.describe().Spec}).Steps)
		r.Version = r.Version.Plus(1)
		require.Equal(t, w.truth().Nodes[0].Version != string(r.Version), w.plan(r).Changed)
	})
}

func TestARenameKeepsTheAllowListAndAuditBucketWhetherPutMergesOrReplaces(t *testing.T) {
	t.Parallel()
	for _, replaces := range []bool{false, true} {
		t.Run(fmt.Sprint("replaces=", replaces), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, harness.KindIONOS, harness.Options{})
			w.Sim.Settings(simtest.Settings{Switches: map[string]bool{"ionos.putReplaces": replaces}})
			w.apply(w.request("name: old\nallowList: [203.0.113.0/24]\nionos: {auditBuckets: [audit], maintenanceWindow: {day: Friday, time: 01:00}}"))
			require.Len(t, w.writesOf(func() { w.apply(w.request("name: new")) }), 1)

			truth, own := w.truth(), w.describe().Spec.IONOS
			require.Equal(t, "new", truth.Name)
			require.Equal(t, []string{"203.0.113.0/24"}, truth.AllowList)
			require.Equal(t, []string{"audit"}, own.AuditBuckets)
			require.Equal(t, &api.MaintenanceWindow{Day: "Friday", Time: "01:00:00"}, own.MaintenanceWindow)
		})
	}
}

func TestAProxyModeThatTheCloudChangedNeverCausesAReplacementUnasked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, harness.KindOVH, harness.Options{})
	w.Sim.Settings(simtest.Settings{Switches: map[string]bool{"ovh.forcesIPVS": true}})
	r := w.request("name: prod\nregion: GRA11\novh: {kubeProxyMode: iptables}")
	require.Contains(t, w.Failure(w.Start(api.ApplyCluster, impatient(r)), api.CloudFailure), "ovh.kubeProxyMode is ipvs")
	require.Contains(t, w.refused(api.ApplyCluster, r, api.InvalidRequest), "ovh.kubeProxyMode: is fixed at ipvs")
	require.Len(t, w.Sim.AllClusters(), 1)
}

func TestALocationThatTheCloudFilledInIsNoDifference(t *testing.T) {
	t.Parallel()
	w := newWorld(t, harness.KindIONOS, harness.Options{Profile: "harsh"})
	r := w.request("name: prod\nallowReplace: true\nconfirm: prod")
	require.Equal(t, "de/fra", w.apply(r).Cluster.Region)
	w.unchanged(r)
}
