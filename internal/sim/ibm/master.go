package ibm

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/slipway/internal/sim/world"
)

// masterOperation occupies the master. No two overlap.
type masterOperation struct {
	Kind         string
	Takes        time.Duration
	To           version          // of an update
	Settings     *clusterSettings // of a toggle
	Cancellation *cancellation    // set if it is going to end that way
}

// The kinds of operation, as masterStatus words them.
const (
	opUpdate  = "Version update"
	opRefresh = "Master refresh"
	opKMS     = "Key management service enablement"
	opToggle  = "Master configuration change"
)

type cancellation struct{ State, Status string }

func operationEvent(e world.Event) bool {
	return e.Kind == masterDeployed || e.Kind == masterBegins || e.Kind == masterEnds
}

// checkIdle counts an accepted operation that does not show yet.
func (c cluster) checkIdle() error {
	if !c.masterUp() || c.Pending(operationEvent) || c.Trouble != nil && c.Trouble.Failed {
		return c.busy("Another operation is in progress on the cluster's master. Wait for it to complete.")
	}
	return nil
}

func (c cluster) startOperation(op masterOperation) {
	c.Begin(world.Event{Kind: masterBegins, Data: world.Pack(op)})
}

func (c cluster) beginOperation(op masterOperation) {
	c.Operation, c.Cancellation = &op, nil
	if op.Settings != nil {
		c.show(*op.Settings)
	}
	c.KeyProtect = c.KeyProtect || op.Kind == opKMS && c.harsh(switchKMSFlagEarly)
	c.MasterDate.advance(c.Now())
	c.Finish(op.Takes, world.Event{Kind: masterEnds})
}

func (c cluster) endOperation() {
	op := c.Operation
	c.Operation, c.Cancellation = nil, op.Cancellation
	c.MasterDate.advance(c.Now())
	switch {
	case op.Cancellation != nil:
	case op.Kind == opUpdate:
		c.Master, c.Version = op.To, op.To.Version
		c.OperatorsEnd = c.in(operatorsRollout)
	case op.Kind == opRefresh:
		c.TellsPrivate = c.Private
	case op.Kind == opKMS:
		c.KeyProtect = true
	}
}

func actOnCluster(_ *world.Request, c cluster, body actionRequest) (world.Reply, error) {
	switch {
	case body.Action == "update":
		return updateMaster(c, updateMasterRequest{Version: body.Version, Force: body.Force})
	case !slices.Contains([]string{enablePublic, disablePublic, enablePrivate, disablePrivate}, body.Action):
		return none, unknownAction(body.Action)
	case !c.classic() && c.harsh(switchStrictEndpoints):
		return none, badRequest("This call is not supported for %s clusters.", c.Provider)
	}
	return c.changeEndpoint(body.Action)
}

func actOnMasters(_ *world.Request, c cluster, body actionRequest) (world.Reply, error) {
	if body.Action != "refresh" {
		return none, unknownAction(body.Action)
	}
	return refreshMaster(c, clusterRef{})
}

func unknownAction(action string) error {
	return badRequest("The action '%s' is not supported.", action)
}

func refreshMaster(c cluster, _ clusterRef) (world.Reply, error) {
	if err := c.checkIdle(); err != nil {
		return none, err
	}
	c.Record.Refreshes++
	c.startOperation(masterOperation{Kind: opRefresh, Takes: refreshTakes})
	return answer(http.StatusNoContent, nil)
}

func updateMaster(c cluster, body updateMasterRequest) (world.Reply, error) {
	to, err := parseVersion(body.Version)
	if err != nil {
		return none, err
	}
	if err := c.checkIdle(); err != nil {
		if c.harsh(switchOverlapDropped) {
			return world.Reply{Status: http.StatusNoContent, NoEffect: true}, nil
		}
		return none, err
	}
	if err := c.checkUpdate(to, body.Force); err != nil {
		return none, err
	}
	op := c.updateTo(to)
	if op.To == c.Master {
		return c.repeated("The master already runs the latest version.")
	}
	if c.TakeFault(world.UpgradeStays) != nil {
		op.Cancellation = &cancellation{"deployed", "Version update canceled. CAE009: The master could not be updated, and keeps its version."}
	} else if to.openShift() && c.harsh(switchOperatorsLag) && c.Now().Before(c.OperatorsEnd) {
		op.Takes = updateCancelled
		op.Cancellation = &cancellation{"update_cancelled", "Version update canceled. CAE012: The previous OpenShift update is still rolling out."}
	}
	c.Record.Upgrades++
	c.startOperation(op)
	return answer(http.StatusNoContent, nil)
}

func (c cluster) checkUpdate(to version, force bool) error {
	switch {
	case to.Major != c.Master.Major || to.Minor < c.Master.Minor:
		return badRequest("The master cannot go from %s back or across to %s.", c.Master.Short(), to.Short())
	case to.Minor > c.Master.Minor+1:
		return badRequest("The master can be updated by only one minor version at a time, not from %s to %s.", c.Master.Short(), to.Short())
	}
	for _, w := range c.liveWorkers() {
		if !force && to.Minor-w.Version.Minor > to.maxLag() {
			return badRequest("Worker %s runs %s, more than %d minor versions behind %s. Update the workers first.",
				w.ID, w.Version.Short(), to.maxLag(), to.Short())
		}
	}
	return nil
}

func (c cluster) updateTo(to version) masterOperation {
	return masterOperation{Kind: opUpdate, To: masterBuild(to, c.patches()), Takes: choose(to.Minor == c.Master.Minor, updatePatch, updateMinor)}
}

// vendorUpdate is IBM updating the master on its own schedule.
func (c cluster) vendorUpdate(to version) error {
	op := c.updateTo(to)
	if op.To == c.Master {
		return fmt.Errorf("it runs the newest patch; inject %s first", world.NewPatch)
	}
	if err := c.checkIdle(); err != nil {
		return err
	}
	c.beginOperation(op)
	return nil
}

func enableKMS(c cluster, body enableKMSRequest) (world.Reply, error) {
	key := body.InstanceID + "/" + body.KeyID
	switch i := slices.Index(c.Keys, key); {
	case body.InstanceID == "" || body.KeyID == "":
		return none, badRequest("'instance_id' and 'crk_id' are required.")
	case i >= 0 && i == len(c.Keys)-1:
		return c.repeated("The cluster already uses this root key.")
	case i >= 0:
		return none, badRequest("A root key that the cluster used before cannot be used again.")
	}
	if err := c.checkIdle(); err != nil {
		return none, err
	}
	c.Keys = append(c.Keys, key)
	c.startOperation(masterOperation{Kind: opKMS, Takes: kmsTakes})
	return found(struct{}{})
}
