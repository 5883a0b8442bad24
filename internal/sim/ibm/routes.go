package ibm

import (
	"cmp"
	"net/http"
	"strings"

	"example.com/slipway/internal/sim/world"
)

type handler func(r *world.Request) (world.Reply, error)

// Routes implements [world.Cloud].
func (Cloud) Routes() []world.Route {
	const (
		api       = containersBase
		v1Cluster = api + "/v1/clusters/{cluster}"
		v1Pool    = v1Cluster + "/workerpools/{pool}"
		v1Worker  = v1Cluster + "/workers/{worker}"
	)
	token := read("POST "+iamBase+"/identity/token", issueToken)
	token.Open = true
	return []world.Route{
		token,
		read("GET "+api+"/v1/versions", listVersions),

		write("POST "+api+"/v2/vpc/createCluster", createVPCCluster),
		write("POST "+api+"/v1/clusters", createClassicCluster),
		write("DELETE "+v1Cluster, byURL(anyKind, deleteCluster)),
		read("GET "+api+"/v2/vpc/getCluster", byURL(onVPC, getCluster)),
		read("GET "+api+"/v2/getCluster", byURL(anyKind, getCluster)),
		read("GET "+v1Cluster, byURL(anyKind, getFlatCluster)),
		read("GET "+api+"/v2/vpc/getClusters", listClusters(onVPC, cluster.item)),
		read("GET "+api+"/v2/classic/getClusters", listClusters(onClassic, cluster.item)),
		read("GET "+api+"/v1/clusters", listClusters(onClassic, cluster.flat)),
		read("GET "+api+"/v2/alb/getClusterAlbs", byURL(anyKind, listALBs)),

		write("PUT "+v1Cluster, byURL(anyKind, withBody(actOnCluster))),
		write("PUT "+v1Cluster+"/masters", byURL(anyKind, withBody(actOnMasters))),
		write("POST "+api+"/v2/updateMaster", byBody(anyKind, updateMaster)),
		write("POST "+api+"/v2/refreshMaster", byBody(anyKind, refreshMaster)),
		write("POST "+api+"/v2/enablePublicServiceEndpoint", byBody(anyKind, endpointCall(enablePublic))),
		write("POST "+api+"/v2/disablePublicServiceEndpoint", byBody(anyKind, endpointCall(disablePublic))),
		write("POST "+api+"/v2/enablePrivateServiceEndpoint", byBody(anyKind, endpointCall(enablePrivate))),
		write("POST "+api+"/v2/disablePrivateServiceEndpoint", byBody(anyKind, endpointCall(disablePrivate))),
		write("POST "+api+"/v2/enableKMS", byBody(anyKind, enableKMS)),
		write("POST "+api+"/v2/enableImageSecurity", byBody(anyKind, setImageSecurity(true))),
		write("POST "+api+"/v2/disableImageSecurity", byBody(anyKind, setImageSecurity(false))),
		write("POST "+api+"/v2/autoUpdateMaster", byBody(anyKind, setAutoUpdate)),
		write("POST "+api+"/network/v2/outbound-traffic-protection", byBody(onVPC, setOutboundProtection)),
		write("POST "+api+"/network/v2/secure-by-default/enable", byBody(onVPC, enableSecureByDefault)),

		read("GET "+api+"/v2/getKubeconfig", byURL(anyKind, getKubeconfig)),
		read("POST "+api+"/v2/applyRBACAndGetKubeconfig", byBody(anyKind, applyRBACAndGetKubeconfig)),
		read("GET "+api+"/v2/getRBACStatus", byURL(anyKind, getRBACStatus)),

		read("GET "+api+"/v2/getWorkers", byURL(anyKind, listWorkers(worker.vpcReply))),
		read("GET "+api+"/v2/vpc/getWorkers", byURL(onVPC, listWorkers(worker.vpcReply))),
		read("GET "+api+"/v2/vpc/getWorker", byURL(onVPC, getWorker(worker.vpcReply))),
		read("GET "+v1Cluster+"/workers", byURL(onClassic, listWorkers(worker.classicReply))),
		read("GET "+v1Worker, byURL(onClassic, getWorker(worker.classicReply))),
		write("POST "+api+"/v2/vpc/replaceWorker", byBody(onVPC, replaceWorker)),
		write("PUT "+v1Worker, byURL(onClassic, withBody(actOnWorker))),
		write("DELETE "+v1Worker, byURL(anyKind, removeWorker)),
		write("POST /ibm/graphql", reinitializeNode),

		read("GET "+api+"/v2/getWorkerPools", byURL(anyKind, listPools(pool.vpcReply))),
		read("GET "+api+"/v2/vpc/getWorkerPools", byURL(onVPC, listPools(pool.vpcReply))),
		read("GET "+api+"/v2/vpc/getWorkerPool", byURL(onVPC, getPool(pool.vpcReply))),
		read("GET "+v1Cluster+"/workerpools", byURL(onClassic, listPools(pool.classicReply))),
		read("GET "+v1Pool, byURL(onClassic, getPool(pool.classicReply))),
		write("POST "+api+"/v2/vpc/createWorkerPool", byBody(onVPC, createVPCPool)),
		write("POST "+v1Cluster+"/workerpools", byURL(onClassic, withBody(createClassicPool))),
		write("POST "+api+"/v2/resizeWorkerPool", byBody(anyKind, resizePool)),
		write("PATCH "+v1Pool, byURL(anyKind, withBody(patchPool))),
		write("POST "+api+"/v2/rebalanceWorkerPool", byBody(anyKind, rebalancePool)),
		write("POST "+api+"/v2/vpc/createWorkerPoolZone", byBody(onVPC, addVPCZone)),
		write("POST "+v1Pool+"/zones", byURL(onClassic, withBody(addClassicZone))),
		write("POST "+api+"/v2/removeWorkerPoolZone", byBody(anyKind, removeZone)),
		write("DELETE "+v1Pool+"/zones/{zone}", byURL(anyKind, deleteZone)),
		write("POST "+api+"/v2/removeWorkerPool", byBody(anyKind, removePool)),
		write("DELETE "+v1Pool, byURL(anyKind, deletePool)),
		write("POST "+api+"/v2/setWorkerPoolLabels", byBody(anyKind, setLabels)),
		write("POST "+api+"/v2/setWorkerPoolTaints", byBody(anyKind, setTaints)),
		write("POST "+api+"/v2/setWorkerPoolOperatingSystem", byBody(anyKind, setOperatingSystem)),

		write("POST "+tagsBase+"/v3/tags/attach", changeTags(true)),
		write("POST "+tagsBase+"/v3/tags/detach", changeTags(false)),
		read("GET "+tagsBase+"/v3/tags", listTags),
		read("POST "+searchBase+"/v3/resources/search", searchResources),
		read("GET "+vpcBase+"/load_balancers", listLoadBalancers),
		read("GET "+vpcBase+"/load_balancers/{id}", getLoadBalancer),
	}
}

func read(call string, handle handler) world.Route {
	method, pattern, _ := strings.Cut(call, " ")
	return world.Route{Method: method, Pattern: pattern, Handle: func(r *world.Request) world.Reply {
		reply, err := handle(r)
		if err != nil {
			return failure(r, err)
		}
		return reply
	}}
}

func write(call string, handle handler) world.Route {
	route := read(call, handle)
	route.Write = true
	return route
}

// none goes with an error.
var none world.Reply

func found[T any](body T) (world.Reply, error) { return world.JSON(http.StatusOK, body), nil }

// answer gives an empty reply with that status, unless the call failed.
func answer(status int, err error) (world.Reply, error) { return world.Empty(status), err }

// infrastructure is the kind of cluster that a call serves.
type infrastructure string

const (
	anyKind   infrastructure = ""
	onVPC     infrastructure = "vpc-gen2"
	onClassic infrastructure = "classic"
)

type clusterHandler func(r *world.Request, c cluster) (world.Reply, error)

// param is a value that v1 puts in the path and v2 in the query.
func param(r *world.Request, inPath, inQuery string) string {
	return cmp.Or(r.PathValue(inPath), r.URL.Query().Get(inQuery))
}

func byURL(kind infrastructure, handle clusterHandler) handler {
	return func(r *world.Request) (world.Reply, error) {
		c, err := findCluster(r, kind, param(r, "cluster", "cluster"))
		if err != nil {
			return none, err
		}
		return handle(r, c)
	}
}

func withBody[T any](handle func(r *world.Request, c cluster, body T) (world.Reply, error)) clusterHandler {
	return func(r *world.Request, c cluster) (world.Reply, error) {
		var body T
		if err := r.Decode(&body); err != nil {
			return none, err
		}
		return handle(r, c, body)
	}
}

func byBody[T interface{ clusterName() string }](kind infrastructure, handle func(c cluster, body T) (world.Reply, error)) handler {
	return func(r *world.Request) (world.Reply, error) {
		var body T
		if err := r.Decode(&body); err != nil {
			return none, err
		}
		c, err := findCluster(r, kind, body.clusterName())
		if err != nil {
			return none, err
		}
		return handle(c, body)
	}
}

func resourceGroup(r *world.Request) string { return r.Header.Get("X-Auth-Resource-Group") }

// clustersIn returns the clusters of a resource group, or of the account for "".
func clustersIn(w *world.World, group string) (clusters []cluster) {
	for _, wc := range w.Clusters(cloudName) {
		if c := clusterOf(wc); group == "" || c.Group == group {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

func lookUp(w *world.World, group, idOrName string) (cluster, bool) {
	if wc := w.Cluster(cloudName, idOrName); wc != nil {
		return clusterOf(wc), !wc.Deleted
	}
	for _, c := range clustersIn(w, group) {
		if c.Name == idOrName {
			return c, true
		}
	}
	return cluster{}, false
}

// findCluster resolves a call's cluster. One whose creation does not show yet takes writes, but can't be read.
func findCluster(r *world.Request, kind infrastructure, idOrName string) (cluster, error) {
	c, ok := lookUp(r.World, resourceGroup(r), idOrName)
	switch {
	case idOrName == "":
		return c, badRequest("The 'cluster' parameter is required.")
	case !ok || c.Hidden && !r.Route.Write:
		return c, clusterNotFound()
	case kind != anyKind && kind != c.Provider:
		return c, badRequest("This call is not supported for %s clusters.", c.Provider)
	case c.Doomed && r.Route.Write && r.Route.Method+r.Route.Pattern != "DELETE"+containersBase+"/v1/clusters/{cluster}":
		return c, c.busy("The cluster is being deleted.")
	}
	return c, nil
}
