package kubeapi

import (
	"fmt"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"example.com/slipway/internal/sim/world"
)

// kubernetesVersion sees through OpenShift, whose 4.18 runs Kubernetes 1.31.
func kubernetesVersion(v world.Version) world.Version {
	if v.Major == 4 {
		return world.Version{Major: 1, Minor: v.Minor + 13, Patch: v.Patch}
	}
	return v
}

func serverVersion(c *call) world.Reply {
	v := kubernetesVersion(c.Version)
	return world.JSON(http.StatusOK, version.Info{
		Major: strconv.Itoa(v.Major), Minor: strconv.Itoa(v.Minor), GitVersion: "v" + v.String(), Platform: "linux/amd64",
	})
}

func healthy(*call) world.Reply { return world.Raw(http.StatusOK, "text/plain", []byte("ok")) }

// metrics leaves the gauge out until a deprecated API is used, as the real server does.
func metrics(c *call) world.Reply {
	const gauge = "apiserver_requested_deprecated_apis"
	text := fmt.Appendf(nil, "# TYPE process_start_time_seconds gauge\nprocess_start_time_seconds %d\n", c.Created.Unix())
	text = append(text, "# TYPE apiserver_current_inflight_requests gauge\napiserver_current_inflight_requests{request_kind=\"readOnly\"} 1\n"...)
	if len(c.DeprecatedAPIs) > 0 {
		text = fmt.Appendf(text, "# HELP %s [STABLE] Deprecated APIs that have been requested.\n# TYPE %[1]s gauge\n", gauge)
	}
	for _, api := range c.DeprecatedAPIs {
		text = fmt.Appendf(text, "%s{group=%q,removed_release=%q,resource=%q,subresource=\"\",version=%q} 1\n",
			gauge, api.Group, api.RemovedRelease, api.Resource, api.Version)
	}
	return world.Raw(http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", text)
}

func coreVersions(*call) world.Reply {
	return world.JSON(http.StatusOK, metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}})
}

func apiGroups(*call) world.Reply {
	list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	for _, name := range []string{"apps", "policy"} {
		v1 := metav1.GroupVersionForDiscovery{GroupVersion: name + "/v1", Version: "v1"}
		list.Groups = append(list.Groups, metav1.APIGroup{Name: name, Versions: []metav1.GroupVersionForDiscovery{v1}, PreferredVersion: v1})
	}
	return world.JSON(http.StatusOK, list)
}

func (res resource[T]) discovered(namespaced bool, moreVerbs ...string) metav1.APIResource {
	return metav1.APIResource{Name: res.plural, Kind: res.kind, Namespaced: namespaced, Verbs: append([]string{"get", "list"}, moreVerbs...)}
}

func apiResources(groupVersion string) func(*call) world.Reply {
	served := map[string][]metav1.APIResource{
		"v1": {
			nodes.discovered(false, "patch"), pods.discovered(true), claims.discovered(true), volumes.discovered(false),
			{Name: "pods/eviction", Namespaced: true, Group: "policy", Version: "v1", Kind: "Eviction", Verbs: []string{"create"}},
		},
		"apps/v1":   {daemonSets.discovered(true)},
		"policy/v1": {budgets.discovered(true)},
	}
	return func(*call) world.Reply {
		return world.JSON(http.StatusOK, metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion, APIResources: served[groupVersion],
		})
	}
}
