// Package ibm simulates IBM Cloud Kubernetes Service, on VPC and classic infrastructure,
// with the parts of IAM, tagging, search and VPC that its clients need.
package ibm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"example.com/slipway/internal/sim/world"
)

const cloudName = "ibm"

// The base path of each service.
const (
	containersBase = "/ibm/global"
	iamBase        = "/ibm/iam"
	tagsBase       = "/ibm/tags"
	searchBase     = "/ibm/search"
	vpcBase        = "/ibm/vpc/v1"
)

// The points that IBM leaves unconfirmed. Each comment gives the harsh way.
const (
	switchBusyIs400        = "ibm.busyIs400"        // an overlapping operation gets 400, not 409
	switchOverlapDropped   = "ibm.overlapDropped"   // an overlapping master update is accepted, and never runs
	switchRepeatRefused    = "ibm.repeatRefused"    // asking for what is done or under way is an error
	switchNoPendingMarker  = "ibm.noPendingMarker"  // an updating master's version has the arrow but no "(pending)"
	switchTargetNextMinor  = "ibm.targetNextMinor"  // an idle cluster's targetVersion names the next minor
	switchOperatorsLag     = "ibm.operatorsLag"     // an OpenShift update soon after another is cancelled
	switchTogglesBusy      = "ibm.togglesBusy"      // endpoint and image security changes occupy the master
	switchKMSFlagEarly     = "ibm.kmsFlagEarly"     // keyProtectEnabled is true from the start
	switchStrictEndpoints  = "ibm.strictEndpoints"  // VPC refuses the v1 endpoint calls, and enabling public on OpenShift
	switchWorkersUnknown   = "ibm.workersUnknown"   // workers read "unknown" during a master update
	switchDeletedWorker404 = "ibm.deletedWorker404" // a deleted worker can't be read
	switchReplaceMinimum   = "ibm.replaceMinimum"   // a replace may not dip below the cluster's minimum
	switchFreshNode        = "ibm.freshNode"        // a reloaded worker registers afresh, without its cordon or annotations
	switchCordonShows      = "ibm.cordonShows"      // a cordon changes a classic worker's status, and so its date
	switchNamesPerGroup    = "ibm.namesPerGroup"    // a cluster's name is unique only in its resource group
	switchRoughCreate      = "ibm.roughCreate"      // a create warns, passes through "warning", and gets its ingress late
	switchALBRefused       = "ibm.albRefused"       // OpenShift refuses the ALB list
	switchBareKubeconfig   = "ibm.bareKubeconfig"   // no current-context, certificates beside it in the zip, slow RBAC
	switchTagLag           = "ibm.tagLag"           // tagging learns late of clusters and of changes
	switchTagLowerCase     = "ibm.tagLowerCase"     // tags are stored in lower case
	switchTagLimit         = "ibm.tagLimit"         // tagging has a low rate limit
	switchShortPages       = "ibm.shortPages"       // a page of load balancers holds one
)

// Cloud implements [world.Cloud].
type Cloud struct{}

// Traits implements [world.Cloud].
func (Cloud) Traits() world.Traits {
	return world.Traits{
		Name: cloudName, RequestIDHeader: "X-Request-Id",
		StatusKeys: []string{"state", "status", "masterState", "masterStatus", "masterHealth", "actualState"},
		Switches: []string{
			switchBusyIs400, switchOverlapDropped, switchRepeatRefused, switchNoPendingMarker, switchTargetNextMinor,
			switchOperatorsLag, switchTogglesBusy, switchKMSFlagEarly, switchStrictEndpoints, switchWorkersUnknown,
			switchDeletedWorker404, switchReplaceMinimum, switchFreshNode, switchNamesPerGroup, switchRoughCreate,
			switchALBRefused, switchBareKubeconfig, switchTagLag, switchTagLowerCase, switchTagLimit, switchShortPages,
			switchCordonShows,
		},
	}
}

// embeddedID finds a cluster's id in a CRN or in a worker's id.
var embeddedID = regexp.MustCompile(`(?:` + accountID + `:|kube-)([0-9a-z]{20})[:-]`)

// Subject implements [world.Cloud].
func (Cloud) Subject(r *world.Request) string {
	var body struct{ Cluster, Name string }
	_ = json.Unmarshal(r.Payload, &body) // the route reports a bad body
	if subject := cmp.Or(r.PathValue("cluster"), r.URL.Query().Get("cluster"), body.Cluster, body.Name); subject != "" {
		return subject
	}
	if m := embeddedID.FindStringSubmatch(r.URL.Query().Get("attached_to") + string(r.Payload)); m != nil {
		return m[1]
	}
	return ""
}

func under(r *world.Request, base string) bool { return strings.HasPrefix(r.URL.Path, base+"/") }

// Limit implements [world.Cloud].
func (Cloud) Limit(r *world.Request) world.Limit {
	switch {
	case under(r, containersBase):
		return world.Limit{Bucket: "containers", PerMinute: 1200, Burst: 200}
	case under(r, tagsBase) && r.World.Harsh(switchTagLimit):
		return world.Limit{Bucket: "tags", PerMinute: 120, Burst: 20}
	}
	return world.Limit{}
}

// Refuse implements [world.Cloud].
func (Cloud) Refuse(r *world.Request, p world.Problem) world.Reply {
	e := internalError()
	switch p.Kind {
	case world.ProblemInternal:
		e.Status = cmp.Or(p.Status, e.Status)
	case world.ProblemNoRoute:
		e = refuse(http.StatusNotFound, "S0405", "General", "There is no call %s %s.", r.Method, r.URL.Path)
	case world.ProblemNotFound:
		e = clusterNotFound()
	case world.ProblemRateLimited:
		e = refuse(http.StatusTooManyRequests, "S0429", "General", "Too many requests. Wait and try again.")
	case world.ProblemExpiredToken:
		e = unauthorized("The IAM token has expired.")
	case world.ProblemBadCredentials:
		e = choose(under(r, iamBase), unknownAPIKey(), unauthorized("The IAM token is not valid."))
	case world.ProblemBusy:
		e = busy("Another operation is in progress on the cluster.")
	}
	e.Description = strings.TrimSpace(e.Description + " " + p.Text)
	return failure(r, e)
}

// failure words an error as the service that was called does.
func failure(r *world.Request, err error) world.Reply {
	var e *apiError
	if !errors.As(err, &e) {
		e = refuse(http.StatusBadRequest, "S0400", "BadRequest", "The request is not valid: %v.", err)
	}
	switch {
	case under(r, iamBase):
		return world.JSON(e.Status, iamError{Code: e.Code, Message: e.Description})
	case under(r, tagsBase), under(r, searchBase), under(r, vpcBase):
		return world.JSON(e.Status, platformError{Trace: r.ID, Errors: []platformErrorItem{{Code: e.Code, Message: e.Description}}})
	case e.Type != "":
		e.IncidentID = r.ID
	}
	return world.JSON(e.Status, e)
}

// Intervene implements [world.Cloud].
func (Cloud) Intervene(wc *world.Cluster, f world.Fault) (err error) {
	c := clusterOf(wc)
	switch f.Kind {
	case world.VendorPatch:
		return c.vendorUpdate(c.Master)
	case world.VendorUpgrade:
		next, ok := nextMinor(c.Master)
		if !ok {
			return errors.New("it runs the newest minor")
		}
		return c.vendorUpdate(next)
	case world.Autoscale:
		return c.autoscale(f.Pool, f.Size)
	case world.RemoveWorker:
		id := f.Worker
		if live := c.liveWorkers(); (id == "" || id == world.Anyone) && len(live) > 0 {
			id = live[0].ID
		}
		return c.removeByHand(id)
	case world.DeleteCluster:
		_, err = c.delete()
		return err
	}
	return fmt.Errorf("IBM Cloud has no %s", f.Kind)
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
