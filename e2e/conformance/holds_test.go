package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
)

// This file judges whether a cloud holds a spec. It works on the spec's JSON and shares no code with the planner.

// fields maps each path of a spec, such as pools[web].labels, to its value. Lists are sorted and empty values are "".
type fields map[string]string

func fieldsOf(spec api.Spec) fields {
	var tree any
	_ = json.Unmarshal([]byte(asJSON(spec)), &tree)
	f := fields{}
	f.add("", tree)
	return f
}

func asJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// elementKeys names what identifies an element, in the lists whose elements have optional fields.
var elementKeys = map[string]string{"pools": "name", "zones": "name", "lans": "id"}

func (f fields) add(path string, value any) {
	name := path[strings.LastIndex(path, ".")+1:]
	var items []string
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if name == "labels" || name == "annotations" {
				items = append(items, key+"="+asJSON(inner))
			} else {
				f.add(strings.TrimPrefix(path+"."+key, "."), inner)
			}
		}
		if name != "labels" && name != "annotations" {
			return
		}
	case []any:
		for _, element := range value {
			item := asJSON(element)
			if key := elementKeys[name]; key != "" {
				item = fmt.Sprint(element.(map[string]any)[key])
				f.add(path+"["+item+"]", element)
			}
			items = append(items, item)
		}
	default:
		items = []string{fmt.Sprint(value)}
	}
	slices.Sort(items)
	f[path] = strings.Join(slices.Compact(items), ",")
}

var (
	// notReadBack are the fields that no read shows.
	notReadBack = regexp.MustCompile(`^ibm\.(kms\.(instanceId|rootKeyId|privateEndpoint|accountId)|cosInstanceCrn|securityGroups|waitTill)$|\.entitlement$`)
	// judgedApart have rules of their own below.
	judgedApart = regexp.MustCompile(`^(id|version|pools|ovh\.admissionPlugins\..*)$`)
	// switchable finds the block of a field that is turned on by giving it, and off by enabled: false.
	switchable = regexp.MustCompile(`^(ovh\.oidc|ibm\.kms|pools\[.*\]\.autoscale)\.`)
)

// requireHolds requires that the cluster has all that the request gives, and is as before in all that it omits.
// Before is empty for a new cluster.
func (w *world) requireHolds(r api.ApplyRequest, before api.Spec) api.Description {
	w.t.Helper()
	d := w.describe()
	want, was, got := fieldsOf(r.Spec), fieldsOf(before), fieldsOf(d.Spec)
	for _, path := range slices.Collect(maps.Keys(want)) {
		if block := switchable.FindString(path); block != "" && want[block+"enabled"] == "" {
			want[block+"enabled"] = "true"
		}
	}
	autoscaledSize := func(path string) bool {
		pool, isSize := strings.CutSuffix(path, ".size")
		return isSize && got[pool+".autoscale.enabled"] == "true"
	}
	for path, value := range want {
		// IONOS need not report a public cluster's location.
		unreported := path == "region" && got[path] == "" && got["ionos.public"] == "true"
		if !notReadBack.MatchString(path) && !judgedApart.MatchString(path) && !autoscaledSize(path) && !unreported {
			assert.Equal(w.t, value, got[path], "%s was asked for", path)
		}
	}
	for path, value := range was {
		_, given := want[path]
		element := path[:strings.LastIndex(path, "]")+1]
		removed := element != "" && got[element+".name"]+got[element+".id"] == ""
		turnedOff := want[switchable.FindString(path)+"enabled"] == "false"
		if !given && !removed && !turnedOff && !judgedApart.MatchString(path) && !autoscaledSize(path) {
			assert.Equal(w.t, value, got[path], "%s was omitted", path)
		}
	}
	if r.OVH != nil && r.OVH.AdmissionPlugins != nil {
		plugins := r.OVH.AdmissionPlugins
		assert.Subset(w.t, d.Spec.OVH.AdmissionPlugins.Enabled, plugins.Enabled)
		if plugins.Disabled != nil {
			assert.ElementsMatch(w.t, plugins.Disabled, d.Spec.OVH.AdmissionPlugins.Disabled)
		}
	} else if before.OVH != nil {
		assert.Equal(w.t, before.OVH.AdmissionPlugins, d.Spec.OVH.AdmissionPlugins)
	}

	pools := poolNames(r.Pools)
	if !r.Prune {
		pools = append(pools, poolNames(before.Pools)...)
	}
	assert.Equal(w.t, slices.Compact(slices.Sorted(slices.Values(pools))), poolNames(d.Spec.Pools))
	// All minors of one line have the same number of digits here.
	if version := max(r.Version.Minor(), before.Version); version != "" {
		assert.Equal(w.t, version, d.Spec.Version)
	}
	w.assertTruth(d.Spec)
	require.False(w.t, w.t.Failed(), "request: %s\nbefore: %s\nafter: %s", asJSON(r), asJSON(before), asJSON(d.Spec))
	return d
}

// assertTruth checks a described spec against the simulator's own account.
func (w *world) assertTruth(spec api.Spec) {
	w.t.Helper()
	truth := w.truth()
	assert.True(w.t, truth.Settled, "settled")
	assert.Equal(w.t, spec.Name, truth.Name)
	assert.Equal(w.t, strings.TrimSuffix(string(spec.Version), "_openshift"), truth.Version)
	assert.ElementsMatch(w.t, spec.AllowList, cidrs(truth.AllowList...))
	if spec.Endpoints != nil {
		assert.Equal(w.t, *spec.Endpoints, api.Endpoints{Public: &truth.Public, Private: &truth.Private})
	}
	assert.Len(w.t, truth.Pools, len(spec.Pools))
	for _, pool := range spec.Pools {
		if workers := w.workers(pool.Name); pool.Size != nil {
			assert.Equal(w.t, *pool.Size*max(len(pool.Zones), 1), workers, "workers of %s", pool.Name)
		} else if bounds := pool.Autoscale; bounds.Max != nil {
			assert.True(w.t, *bounds.Min <= workers && workers <= *bounds.Max, "%s has %d workers", pool.Name, workers)
		}
	}
	for _, node := range truth.Nodes {
		assert.True(w.t, node.Ready && !node.Unschedulable && node.Version == truth.Version, "%+v", node)
	}
	assert.Empty(w.t, truth.Stranded)
}

func poolNames(pools []api.PoolSpec) (names []string) {
	for _, pool := range pools {
		names = append(names, pool.Name)
	}
	slices.Sort(names)
	return names
}

func cidrs(texts ...string) []api.CIDR {
	list := make([]api.CIDR, len(texts))
	for i, text := range texts {
		list[i] = api.CIDR(text)
	}
	return list
}
