// Package ionos simulates the Managed Kubernetes part of IONOS Cloud API v6.
package ionos

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strconv"

	"example.com/slipway/internal/sim/world"
)

const (
	name        = "ionos"
	base        = "/ionos/cloudapi/v6"
	clusterPath = base + "/k8s/{k8sClusterId}"
	poolPath    = clusterPath + "/nodepools/{nodepoolId}"
	nodePath    = poolPath + "/nodes/{nodeId}"
)

// The points that IONOS leaves unconfirmed. Each name says what the harsh profile does.
const (
	switchPutReplaces   = "ionos.putReplaces"   // else properties left out of a PUT are kept
	switchBusyRefuses   = "ionos.busyRefuses"   // else a PUT to a busy resource is queued
	switchValuesFirst   = "ionos.valuesFirst"   // else new values show when the work ends
	switchRewords       = "ionos.rewords"       // the allow-list comes back in another spelling
	switchStrictInput   = "ionos.strictInput"   // refuses x.y versions, equal autoscaling bounds and a pool PUT without nodeCount
	switchPoolsBlock    = "ionos.poolsBlock"    // pools block a delete, and lagging ones an upgrade
	switchSparseReplies = "ionos.sparseReplies" // bare references at depth 0, no Location, no early kubeconfig
	switchOddStates     = "ionos.oddStates"     // BUSY for UPDATING, and TERMINATED before the 404
	switchFillsLocation = "ionos.fillsLocation" // a location that was left out reads as de/fra

	switchValuesBeforeState = "ionos.valuesBeforeState" // opt-in: new values show while the old ACTIVE lingers
	switchNoAllowList       = "ionos.noAllowList"       // opt-in: the contract lacks the allow-list feature
)

// Cloud is IONOS.
type Cloud struct{}

// Traits implements world.Cloud.
func (Cloud) Traits() world.Traits {
	return world.Traits{
		Name: name, RequestIDHeader: "X-Request-Id", StatusKeys: []string{"state"},
		Switches: []string{
			switchPutReplaces, switchBusyRefuses, switchValuesFirst, switchRewords, switchStrictInput, switchPoolsBlock,
			switchSparseReplies, switchOddStates, switchFillsLocation, switchValuesBeforeState, switchNoAllowList,
		},
	}
}

// Routes implements world.Cloud.
func (Cloud) Routes() []world.Route {
	route := func(method, pattern string, h handler) world.Route {
		return world.Route{Method: method, Pattern: pattern, Write: method != http.MethodGet, Handle: h.serve}
	}
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return []world.Route{
		route(get, base+"/k8s/versions", listVersions),
		route(get, base+"/k8s/versions/default", getDefaultVersion),
		route(get, base+"/requests/{requestId}/status", getRequestStatus),
		route(get, base+"/k8s", listClusters),
		route(post, base+"/k8s", createCluster),
		route(get, clusterPath, getCluster),
		route(put, clusterPath, putCluster),
		route(del, clusterPath, deleteCluster),
		route(get, clusterPath+"/kubeconfig", getKubeconfig),
		route(get, clusterPath+"/nodepools", listPools),
		route(post, clusterPath+"/nodepools", createPool),
		route(get, poolPath, getPool),
		route(put, poolPath, putPool),
		route(del, poolPath, deletePool),
		route(get, poolPath+"/nodes", listNodes),
		route(get, nodePath, getNode),
		route(del, nodePath, deleteNode),
		route(post, nodePath+"/replace", replaceNode),
	}
}

// call is a request with whatever its path names.
type call struct {
	*world.Request
	cluster
	pool  *world.Pool
	node  *world.Node
	depth int
}

// handler returns an apiError to refuse.
type handler func(c call) (world.Reply, error)

func (h handler) serve(r *world.Request) world.Reply {
	c, err := resolve(r)
	var reply world.Reply
	if err == nil {
		reply, err = h(c)
	}
	if err != nil {
		refusal, ok := errors.AsType[apiError](err)
		if !ok {
			refusal = apiError{http.StatusUnprocessableEntity, "200", err.Error()}
		}
		return refusal.reply()
	}
	limit := Cloud{}.Limit(r)
	return reply.With("X-RateLimit-Limit", strconv.Itoa(limit.PerMinute)).
		With("X-RateLimit-Burst", strconv.Itoa(limit.Burst)).With("X-RateLimit-Remaining", strconv.Itoa(r.Remaining))
}

func resolve(r *world.Request) (c call, err error) {
	c.Request = r
	if c.depth, err = strconv.Atoi(cmp.Or(r.URL.Query().Get("depth"), "0")); err != nil || c.depth < 0 || c.depth > 10 {
		return c, apiError{http.StatusBadRequest, "123", "depth must be from 0 to 10"}
	}
	if id := r.PathValue("k8sClusterId"); id != "" {
		found := r.World.Cluster(name, id)
		if found == nil || found.Deleted || open(found).Hidden {
			return c, errNotFound
		}
		c.cluster = open(found)
	}
	if id := r.PathValue("nodepoolId"); id != "" {
		if c.pool = c.Pool(id); c.pool == nil || c.pool.ID != id || poolOf(c.pool).Hidden {
			return c, errNotFound
		}
	}
	if id := r.PathValue("nodeId"); id != "" {
		if c.node = c.Node(id); c.node == nil || c.node.ID != id || c.node.Pool != c.pool.ID {
			return c, errNotFound
		}
	}
	return c, nil
}

// properties reads the properties of a write's body.
func properties[T any](c call) (props T, err error) {
	if media, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type")); media != "application/json" {
		return props, apiError{http.StatusUnsupportedMediaType, "316", "The content type must be application/json"}
	}
	if !json.Valid(c.Payload) {
		return props, apiError{http.StatusBadRequest, "123", "The body is not valid JSON"}
	}
	var body struct {
		Properties *T `json:"properties"`
		// Read-only, and ignored when sent back.
		ID       string          `json:"id"`
		Type     string          `json:"type"`
		Href     string          `json:"href"`
		Metadata json.RawMessage `json:"metadata"`
		Entities json.RawMessage `json:"entities"`
	}
	if err := c.Decode(&body); err != nil {
		return props, apiError{http.StatusUnprocessableEntity, "122", "[(root)] " + err.Error()}
	}
	if body.Properties == nil {
		return props, apiError{http.StatusUnprocessableEntity, "100", "[(root).properties] Attribute is required"}
	}
	return *body.Properties, nil
}

// Subject implements world.Cloud.
func (Cloud) Subject(r *world.Request) string {
	var body struct{ Properties struct{ Name string } }
	if r.Route.Pattern == base+"/k8s" {
		_ = json.Unmarshal(r.Payload, &body) // the route reports a bad body
	}
	return cmp.Or(r.PathValue("k8sClusterId"), body.Properties.Name)
}

// Authenticate implements world.Cloud.
func (Cloud) Authenticate(r *world.Request) *world.Reply {
	user, password, _ := r.BasicAuth()
	if r.Header.Get("Authorization") != "Bearer "+world.IONOSToken && (user != world.IONOSUsername || password != world.IONOSPassword) {
		return new(errUnauthorized.reply())
	}
	if contracts := r.Header.Values("X-Contract-Number"); len(contracts) > 0 {
		if _, err := strconv.ParseInt(contracts[0], 10, 32); err != nil || len(contracts) > 1 {
			return new(apiError{http.StatusBadRequest, "123", "X-Contract-Number must be one number"}.reply())
		}
	}
	return nil
}

// Limit implements world.Cloud.
func (Cloud) Limit(r *world.Request) world.Limit {
	if r.Route.Write {
		return world.Limit{Bucket: "write", PerMinute: 120, Burst: 50}
	}
	return world.Limit{Bucket: "read", PerMinute: 600, Burst: 300}
}

// Refuse implements world.Cloud.
func (Cloud) Refuse(r *world.Request, p world.Problem) world.Reply {
	e := apiError{p.Status, "300", http.StatusText(p.Status)}
	switch p.Kind {
	case world.ProblemNoRoute, world.ProblemNotFound:
		e = errNotFound
	case world.ProblemRateLimited:
		e = apiError{http.StatusTooManyRequests, "429", "Rate limit exceeded"}
	case world.ProblemExpiredToken, world.ProblemBadCredentials:
		e = errUnauthorized
	case world.ProblemBusy:
		if e = errClusterBusy; r.PathValue("nodepoolId") != "" {
			e = errPoolBusy
		}
	}
	e.message = cmp.Or(p.Text, e.message)
	return e.reply()
}

type apiError struct {
	status        int
	code, message string
}

var (
	errNotFound     = apiError{http.StatusNotFound, "309", "Resource does not exist"}
	errUnauthorized = apiError{http.StatusUnauthorized, "315", "Unauthorized"}
	errPoolBusy     = cannot("1832", "until Nodepool state is ACTIVE.")
	// The real marker for a busy cluster is not known, so no client may rely on this one.
	errClusterBusy = cannot("1899", "until Cluster state is ACTIVE.")
)

func cannot(marker, format string, args ...any) apiError {
	return apiError{http.StatusUnprocessableEntity, "200", "[VDC-14-" + marker + "] Operation cannot be executed " + fmt.Sprintf(format, args...)}
}

// field refuses a property unless ok holds.
func field(ok bool, path, problem string) error {
	if ok {
		return nil
	}
	return apiError{http.StatusUnprocessableEntity, "110", "[(root).properties." + path + "] Attribute " + problem}
}

func (e apiError) Error() string { return e.message }

func (e apiError) reply() world.Reply {
	type message struct {
		ErrorCode string `json:"errorCode"`
		Message   string `json:"message"`
	}
	return world.JSON(e.status, struct {
		HTTPStatus int       `json:"httpStatus"`
		Messages   []message `json:"messages"`
	}{e.status, []message{{e.code, e.message}}})
}
