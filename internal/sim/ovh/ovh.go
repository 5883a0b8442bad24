// Package ovh simulates OVHcloud's Managed Kubernetes API.
package ovh

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"example.com/slipway/internal/sim/world"
)

const (
	name    = "ovh"
	base    = "/ovh/1.0"
	project = base + "/cloud/project/{serviceName}"
	kube    = project + "/kube/{kubeId}"
)

// The points that OVHcloud leaves unconfirmed. Each name says what the harsh profile does.
const (
	switchBusyRefuses       = "ovh.busyRefuses"      // else a write to a busy cluster is queued
	switchValuesFirst       = "ovh.valuesFirst"      // else new values show when the work ends
	switchOddStatuses       = "ovh.oddStatuses"      // UNKNOWN in a create, INSTALLING after OIDC, READY through an allow-list change
	switchReadyBeforeNodes  = "ovh.readyBeforeNodes" // else an upgrade is UPDATING until the last node
	switchPutReplaces       = "ovh.putReplaces"      // else apiServer, cilium and OIDC are merged
	switchRewords           = "ovh.rewords"          // allow-lists and durations come back in another spelling
	switchRefusesIPv6       = "ovh.refusesIPv6"
	switchRefusesRepeats    = "ovh.refusesRepeats"    // a call with nothing to do is an error
	switchDuplicatePools    = "ovh.duplicatePools"    // else a pool name in use is refused
	switchNodeDeleteShrinks = "ovh.nodeDeleteShrinks" // else the node is replaced
	switchSmallPages        = "ovh.smallPages"
	switchForcesIPVS        = "ovh.forcesIPVS" // opt-in: ipvs is stored whatever was asked
)

// Cloud is OVHcloud.
type Cloud struct{}

// Traits implements world.Cloud.
func (Cloud) Traits() world.Traits {
	return world.Traits{
		Name: name, RequestIDHeader: "X-Ovh-QueryID", StatusKeys: []string{"status"},
		Switches: []string{
			switchBusyRefuses, switchValuesFirst, switchOddStatuses, switchReadyBeforeNodes, switchPutReplaces, switchRewords,
			switchRefusesIPv6, switchRefusesRepeats, switchDuplicatePools, switchNodeDeleteShrinks, switchSmallPages, switchForcesIPVS,
		},
	}
}

// Routes implements world.Cloud.
func (Cloud) Routes() []world.Route {
	read := func(pattern string, h handler) world.Route {
		return world.Route{Method: http.MethodGet, Pattern: pattern, Handle: h.serve}
	}
	write := func(method, pattern string, h handler) world.Route {
		return world.Route{Method: method, Pattern: pattern, Write: true, Handle: h.serve}
	}
	const post, put, del = http.MethodPost, http.MethodPut, http.MethodDelete
	return []world.Route{
		{Method: http.MethodGet, Pattern: base + "/auth/time", Open: true, Handle: serverTime},
		{Method: post, Pattern: "/ovh/auth/oauth2/token", Open: true, Handle: issueToken},
		{Method: http.MethodGet, Pattern: base + "/auth/details", Handle: authDetails},
		read(project+"/capabilities/kube/regions", constant(regions)),
		read(project+"/capabilities/kube/admissionplugins", constant(admissionPlugins)),
		read(project+"/capabilities/kube/flavors", listFlavors),
		read(project+"/kube", listClusters),
		write(post, project+"/kube", createCluster),
		read(kube, getCluster),
		write(put, kube, editCluster),
		write(del, kube, deleteCluster),
		write(put, kube+"/updatePolicy", putUpdatePolicy),
		write(post, kube+"/update", upgradeCluster),
		write(post, kube+"/reset", resetCluster),
		write(post, kube+"/restart", restartCluster),
		{Method: post, Pattern: kube + "/kubeconfig", Handle: handler(getKubeconfig).serve},
		write(post, kube+"/kubeconfig/reset", resetKubeconfig),
		read(kube+"/flavors", listFlavors),
		read(kube+"/metrics/etcdUsage", etcdUsage),
		read(kube+"/customization", getCustomization),
		write(put, kube+"/customization", putCustomization),
		read(kube+"/privateNetworkConfiguration", getRouting),
		write(put, kube+"/privateNetworkConfiguration", putRouting),
		write(put, kube+"/updateLoadBalancersSubnetId", putLoadBalancersSubnet),
		read(kube+"/ipRestrictions", getAllowList),
		write(put, kube+"/ipRestrictions", changeAllowList),
		write(post, kube+"/ipRestrictions", changeAllowList),
		write(del, kube+"/ipRestrictions/{ip}", removeFromAllowList),
		read(kube+"/openIdConnect", getOIDC),
		write(post, kube+"/openIdConnect", setOIDC),
		write(put, kube+"/openIdConnect", setOIDC),
		write(del, kube+"/openIdConnect", deleteOIDC),
		read(kube+"/nodepool", listPools),
		write(post, kube+"/nodepool", createPool),
		read(kube+"/nodepool/{nodePoolId}", getPool),
		write(put, kube+"/nodepool/{nodePoolId}", editPool),
		write(del, kube+"/nodepool/{nodePoolId}", deletePool),
		read(kube+"/nodepool/{nodePoolId}/nodes", listNodes),
		read(kube+"/node", listNodes),
		read(kube+"/node/{nodeId}", getNode),
		write(del, kube+"/node/{nodeId}", deleteNode),
	}
}

// call is a request with whatever its path names.
type call struct {
	*world.Request
	cluster
	pool *world.Pool
	node *world.Node
}

// handler returns the body of a 200, or a whole world.Reply. An error is a 400 unless it is notFound.
type handler func(c call) (any, error)

type notFound string

func (e notFound) Error() string { return string(e) + " not found" }

// nothingToDo is the answer to a write that is accepted and changes nothing.
func nothingToDo(c call, why string) (any, error) {
	if c.World.Harsh(switchRefusesRepeats) {
		return nil, errors.New("[IntegrityError] 400: " + why)
	}
	reply := world.JSON(http.StatusOK, nil)
	reply.NoEffect = true
	return reply, nil
}

func constant(body any) handler { return func(call) (any, error) { return body, nil } }

func (h handler) serve(r *world.Request) world.Reply {
	c, err := resolve(r)
	var body any
	if err == nil {
		body, err = h(c)
	}
	if _, missing := errors.AsType[notFound](err); missing {
		return apiError(http.StatusNotFound, "Client::NotFound", err.Error())
	}
	if err != nil {
		return apiError(http.StatusBadRequest, "Client::BadRequest", err.Error())
	}
	if reply, ok := body.(world.Reply); ok {
		return reply
	}
	return world.JSON(http.StatusOK, body)
}

func resolve(r *world.Request) (call, error) {
	c := call{Request: r}
	if r.PathValue("serviceName") != world.OVHProject {
		return c, notFound("Service")
	}
	if id := r.PathValue("kubeId"); id != "" {
		found := r.World.Cluster(name, id)
		if found == nil || found.Deleted || open(found).Hidden {
			return c, notFound("Cluster " + id)
		}
		c.cluster = open(found)
	}
	if id := r.PathValue("nodePoolId"); id != "" {
		if c.pool = c.Pool(id); c.pool == nil || c.pool.ID != id || poolOf(c.pool).Hidden {
			return c, notFound("NodePool " + id)
		}
	}
	if id := r.PathValue("nodeId"); id != "" {
		if c.node = c.Node(id); c.node == nil || c.node.ID != id {
			return c, notFound("Node " + id)
		}
	}
	return c, nil
}

// Subject implements world.Cloud.
func (Cloud) Subject(r *world.Request) string {
	var body struct{ Name string }
	if r.Route.Pattern == project+"/kube" {
		_ = json.Unmarshal(r.Payload, &body) // the route reports a bad body
	}
	return cmp.Or(r.PathValue("kubeId"), body.Name)
}

// Limit implements world.Cloud. OVHcloud publishes no limit; this is the rate that it has called safe.
func (Cloud) Limit(r *world.Request) world.Limit {
	if r.Route.Open {
		return world.Limit{}
	}
	return world.Limit{PerMinute: 60, Burst: 60}
}

// Refuse implements world.Cloud.
func (Cloud) Refuse(r *world.Request, p world.Problem) world.Reply {
	say := func(message string) string { return cmp.Or(p.Text, message) }
	switch p.Kind {
	case world.ProblemNoRoute:
		return apiError(http.StatusNotFound, "Client::NotFound", "Got an invalid (or empty) URL")
	case world.ProblemNotFound:
		return apiError(http.StatusNotFound, "Client::NotFound", say("Cluster "+r.PathValue("kubeId")+" not found"))
	case world.ProblemRateLimited:
		return apiError(http.StatusTooManyRequests, "Client::TooManyRequests", say("Too many requests"))
	case world.ProblemBusy:
		return apiError(http.StatusBadRequest, "Client::BadRequest", say(busy("update", "Cluster", statusRedeploying).Error()))
	case world.ProblemExpiredToken, world.ProblemBadCredentials:
		return denied(r, p.Text)
	default:
		return apiError(p.Status, "Server::InternalServerError", say(http.StatusText(p.Status)))
	}
}

func busy(verb, what, status string) error {
	return fmt.Errorf("[IntegrityError] 400: Cannot %s %s: %s status is %s", verb, what, what, status)
}

func apiError(status int, class, message string) world.Reply {
	return world.JSON(status, struct {
		Class   string `json:"class"`
		Message string `json:"message"`
	}{class, message})
}
