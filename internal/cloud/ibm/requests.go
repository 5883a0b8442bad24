package ibm

import (
	"net/http"
	"net/url"

	"example.com/slipway/internal/cloud"
)

// Version 1 of the API names a cluster in the path. Version 2 names it in the query or the body.

func v1(c cloud.Cluster, method, below string, body any) request {
	return request{method: method, path: "/v1/clusters/{cluster}" + below, params: params{"cluster": c.ID}, group: groupOf(c), body: body}
}

func getV2(c cloud.Cluster, path string) request {
	return request{method: http.MethodGet, path: path, query: url.Values{"cluster": {c.ID}}, group: groupOf(c)}
}

func postV2(c cloud.Cluster, path string, body any) request {
	return request{method: http.MethodPost, path: path, group: groupOf(c), body: body}
}

// on marks a request as being about a pool or a worker, and fills in the path's {part} if it has one.
func (r request) on(id string) request {
	r.part = true
	return r.with("part", id)
}

func (r request) with(name, text string) request {
	if r.params != nil {
		r.params[name] = text
	}
	return r
}

// clusterRef is the whole body of many version 2 requests, and the start of the others.
type clusterRef struct {
	Cluster string `json:"cluster"`
}

// action is the body of a version 1 PUT. It has no "force", which overrides IBM's own safety checks.
type action struct {
	Action  string `json:"action"`
	Version string `json:"version,omitempty"`
}

func groupOf(c cloud.Cluster) string { return value(c.Spec.IBM).ResourceGroupID }

func onVPC(c cloud.Cluster) bool { return infrastructureOf(c.Spec) == vpc }

// value is what p points to, or the zero value.
func value[T any](p *T) T {
	var zero T
	return valueOr(p, zero)
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}
