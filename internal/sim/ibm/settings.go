package ibm

import (
	"net/http"

	"example.com/slipway/internal/sim/world"
)

// The changes to the service endpoints, as the v1 call names them.
const (
	enablePublic   = "enablePublicServiceEndpoint"
	disablePublic  = "disablePublicServiceEndpoint"
	enablePrivate  = "enablePrivateServiceEndpoint"
	disablePrivate = "disablePrivateServiceEndpoint"
)

func endpointCall(action string) func(cluster, clusterRef) (world.Reply, error) {
	return func(c cluster, _ clusterRef) (world.Reply, error) { return c.changeEndpoint(action) }
}

// changeEndpoint lets public go while workers still depend on it, as IBM does.
func (c cluster) changeEndpoint(action string) (world.Reply, error) {
	next, openShift := c.Wanted, c.Master.openShift()
	switch action {
	case enablePublic:
		if !next.Public && openShift && c.harsh(switchStrictEndpoints) {
			return none, badRequest("The public service endpoint of an OpenShift cluster cannot be enabled after creation.")
		}
		next.Public = true
	case disablePublic:
		if next.Public && openShift {
			return none, badRequest("The public service endpoint of an OpenShift cluster cannot be disabled.")
		}
		if !next.Private {
			return none, badRequest("Enable the private service endpoint before you disable the public one.")
		}
		next.Public = false
	case enablePrivate:
		if !next.Private && openShift {
			return none, badRequest("The private service endpoint of an OpenShift cluster cannot be enabled after creation.")
		}
		next.Private = true
	default:
		return none, badRequest("The private service endpoint cannot be disabled.")
	}
	return c.toggle(next)
}

func setImageSecurity(on bool) func(cluster, clusterRef) (world.Reply, error) {
	return func(c cluster, _ clusterRef) (world.Reply, error) {
		next := c.Wanted
		next.ImageSecurity = on
		return c.toggle(next)
	}
}

// toggle changes a setting that lives on the master.
func (c cluster) toggle(next clusterSettings) (world.Reply, error) {
	if next == c.Wanted {
		return c.repeated("The cluster already has this setting.")
	}
	if err := c.checkIdle(); err != nil {
		return none, err
	}
	c.Wanted = next
	change := world.Event{Kind: settingsShow, Data: world.Pack(next)}
	if c.harsh(switchTogglesBusy) {
		change = world.Event{Kind: masterBegins, Data: world.Pack(masterOperation{Kind: opToggle, Takes: toggleTakes, Settings: &next})}
	}
	c.Begin(change)
	return answer(http.StatusNoContent, nil)
}

func setAutoUpdate(c cluster, body autoUpdateRequest) (world.Reply, error) {
	c.Wanted.AutoUpdate = body.AutoUpdate
	return c.publishSettings()
}

func setOutboundProtection(c cluster, body outboundProtectionRequest) (world.Reply, error) {
	const enable, disable = "enable-outbound-protection", "disable-outbound-protection"
	if body.Operation != enable && body.Operation != disable {
		return none, unknownAction(body.Operation)
	}
	c.Wanted.OutboundProtection = body.Operation == enable
	return c.publishSettings()
}

func enableSecureByDefault(c cluster, body secureByDefaultRequest) (world.Reply, error) {
	c.Wanted.OutboundProtection = !body.DisableOutboundTrafficProtection
	return c.publishSettings()
}

func (c cluster) publishSettings() (world.Reply, error) {
	c.Begin(world.Event{Kind: settingsShow, Data: world.Pack(c.Wanted)})
	return answer(http.StatusNoContent, nil)
}

func (c cluster) show(s clusterSettings) {
	c.Shown, c.Public, c.Private = s, s.Public, s.Private
	for _, w := range c.workersWhere(func(w worker) bool { return w.State == stateDeployed || w.State == stateReloadPending }) {
		w.connect()
	}
}
