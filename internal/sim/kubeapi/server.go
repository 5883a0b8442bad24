// Package kubeapi simulates as much of the Kubernetes API as drains and upgrade checks use,
// for the clusters of every cloud. It answers in JSON only, and has no watches.
package kubeapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/slipway/internal/sim/world"
)

// call is one request to one cluster, made with its world locked.
type call struct {
	cluster
	r     *http.Request
	body  []byte
	reply world.Reply
}

type callKey struct{}

func routes() *http.ServeMux {
	const core, policy = "/api/v1/", "/apis/policy/v1/"
	const namespaced = "namespaces/{namespace}/"
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*call) world.Reply{
		"GET /version":        serverVersion,
		"GET /readyz":         healthy,
		"GET /livez":          healthy,
		"GET /healthz":        healthy,
		"GET /metrics":        metrics,
		"GET /api":            coreVersions,
		"GET /apis":           apiGroups,
		"GET /api/v1":         apiResources("v1"),
		"GET /apis/apps/v1":   apiResources("apps/v1"),
		"GET /apis/policy/v1": apiResources("policy/v1"),

		"GET " + core + "nodes":          nodes.list,
		"GET " + core + "nodes/{name}":   nodes.get,
		"PATCH " + core + "nodes/{name}": patchNode,

		"GET " + core + "pods":                               pods.list,
		"GET " + core + namespaced + "pods":                  pods.list,
		"GET " + core + namespaced + "pods/{name}":           pods.get,
		"POST " + core + namespaced + "pods/{name}/eviction": evict,

		"GET " + policy + "poddisruptionbudgets":                     budgets.list,
		"GET " + policy + namespaced + "poddisruptionbudgets":        budgets.list,
		"GET " + policy + namespaced + "poddisruptionbudgets/{name}": budgets.get,
		"GET /apis/apps/v1/daemonsets":                               daemonSets.list,
		"GET /apis/apps/v1/" + namespaced + "daemonsets/{name}":      daemonSets.get,

		"GET " + core + "persistentvolumeclaims":                     claims.list,
		"GET " + core + namespaced + "persistentvolumeclaims":        claims.list,
		"GET " + core + namespaced + "persistentvolumeclaims/{name}": claims.get,
		"GET " + core + "persistentvolumes":                          volumes.list,
		"GET " + core + "persistentvolumes/{name}":                   volumes.get,

		"/": func(*call) world.Reply {
			return refuse(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
		},
	} {
		mux.HandleFunc(pattern, func(_ http.ResponseWriter, r *http.Request) {
			c := r.Context().Value(callKey{}).(*call)
			c.r = r
			c.reply = handle(c)
		})
	}
	return mux
}

// Handler serves the API of every cluster of host, for [world.Host.ServeKube].
func Handler(host *world.Host) http.Handler {
	mux := routes()
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(out, in.Body, world.MaxBody))
		if err != nil {
			badRequest(err).Send(out)
			return
		}
		c, silent := &call{body: body}, false
		err = host.Kube(in, func(wc *world.Cluster, via world.Endpoint, path string) {
			c.cluster = open(wc)
			if silent = slices.Contains(c.Unreachable, via); !silent {
				r := in.Clone(context.WithValue(in.Context(), callKey{}, c))
				r.URL.Path, r.URL.RawPath = path, ""
				mux.ServeHTTP(out, r)
			}
		})
		switch {
		case silent || errors.Is(err, world.ErrKubeUnreachable):
			panic(http.ErrAbortHandler) // net/http's way to cut the connection
		case errors.Is(err, world.ErrKubeUnauthorized):
			refuse(http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "Unauthorized").Send(out)
		case err != nil:
			refuse(http.StatusInternalServerError, metav1.StatusReasonInternalError, "%v", err).Send(out)
		case c.reply.Status != 0: // otherwise the mux has redirected an unclean path
			c.reply.Send(out)
		}
	})
}

func (c *call) dryRun() bool { return c.r.URL.Query().Has("dryRun") }

func status(code int, reason metav1.StatusReason, message string) metav1.Status {
	return metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	}
}

func refuse(code int, reason metav1.StatusReason, format string, args ...any) world.Reply {
	return world.JSON(code, status(code, reason, fmt.Sprintf(format, args...)))
}

func badRequest(err error) world.Reply {
	return refuse(http.StatusBadRequest, metav1.StatusReasonBadRequest, "%v", err)
}

// resource is a kind of object that can be listed and read.
type resource[T metav1.Object] struct {
	apiVersion, kind, plural string
	all                      func(cluster) []T
	fields                   func(T) fields.Set // selectable ones, besides the name and namespace
}

func (res resource[T]) notFound(name string) world.Reply {
	return refuse(http.StatusNotFound, metav1.StatusReasonNotFound, "%s %q not found", res.plural, name)
}

func (res resource[T]) get(c *call) world.Reply {
	for _, item := range res.all(c.cluster) {
		if item.GetName() == c.r.PathValue("name") && item.GetNamespace() == c.r.PathValue("namespace") {
			return world.JSON(http.StatusOK, item)
		}
	}
	return res.notFound(c.r.PathValue("name"))
}

func (res resource[T]) list(c *call) world.Reply {
	query, namespace := c.r.URL.Query(), c.r.PathValue("namespace")
	if query.Get("watch") == "true" {
		return refuse(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "watches are not simulated")
	}
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return badRequest(err)
	}
	items := slices.DeleteFunc(res.all(c.cluster), func(item T) bool {
		set := fields.Set{}
		if res.fields != nil {
			set = res.fields(item)
		}
		set["metadata.name"], set["metadata.namespace"] = item.GetName(), item.GetNamespace()
		return namespace != "" && item.GetNamespace() != namespace || !byField.Matches(set) || !byLabel.Matches(labels.Set(item.GetLabels()))
	})
	return world.JSON(http.StatusOK, struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []T             `json:"items"`
	}{TypeMeta: metav1.TypeMeta{APIVersion: res.apiVersion, Kind: res.kind + "List"}, Items: append([]T{}, items...)})
}
