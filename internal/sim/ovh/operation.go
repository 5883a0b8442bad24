package ovh

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/slipway/internal/sim/world"
)

const (
	statusReady       = "READY"
	statusInstalling  = "INSTALLING"
	statusUpdating    = "UPDATING"
	statusRedeploying = "REDEPLOYING"
	statusDeleting    = "DELETING"
)

// How long the real cloud takes.
const (
	installTime      = 200 * time.Second
	controlPlaneTime = 3 * time.Minute
	redeployTime     = time.Minute
	allowListTime    = 6 * time.Second
	deleteTime       = 33 * time.Second
	nodeInstallTime  = 245 * time.Second
	nodeUpgradeTime  = 5 * time.Minute
	nodeDeleteTime   = 62 * time.Second
	poolEditTime     = 10 * time.Second
)

// operation is a change to the control plane. A cluster runs one at a time.
type operation struct {
	Kind      string        `json:"kind"`
	Name      *string       `json:"name,omitempty"`
	Version   world.Version `json:"version,omitzero"`
	Config    config        `json:"config,omitzero"`
	AllowList []string      `json:"allowList,omitempty"`
	OIDC      *oidc         `json:"oidc,omitempty"`
	KeepPools bool          `json:"keepPools,omitempty"`
	Applied   bool          `json:"applied,omitempty"` // its values show
}

const (
	opInstall   = "install"
	opEdit      = "edit"
	opClimb     = "climb"
	opPatch     = "patch"
	opCustomize = "customize"
	opRouting   = "routing"
	opSubnet    = "subnet"
	opAllowList = "allow-list"
	opOIDC      = "oidc"
	opRestart   = "restart"
	opNewCA     = "new-ca"
	opReset     = "reset"
)

const (
	eventAccepted   = "accepted"
	eventStatus     = "status"
	eventDone       = "done"
	eventDelete     = "delete"
	eventGone       = "gone"
	eventPoolChange = "pool-change"
	eventPoolDone   = "pool-done"
	eventPoolDelete = "pool-delete"
	eventPoolGone   = "pool-gone"
	eventNodeUp     = "node-up"
	eventNodeRolled = "node-rolled"
	eventNodeDelete = "node-delete"
	eventNodeGone   = "node-gone"
)

// Apply implements world.Cloud.
func (Cloud) Apply(c *world.Cluster, e world.Event) {
	switch k := open(c); e.Kind {
	case eventAccepted:
		k.enqueue(*world.Get[operation](&e.Data))
	case eventStatus:
		k.Status = *world.Get[string](&e.Data)
	case eventDone:
		k.finish()
	case eventDelete:
		k.startDelete()
	case eventGone:
		k.Remove()
		k.Removed = nil
	case eventPoolChange, eventPoolDone, eventPoolDelete, eventPoolGone:
		if p := k.Pool(e.Pool); p != nil {
			k.applyToPool(p, e)
		}
	default:
		k.applyToNode(e)
	}
}

// Intervene implements world.Cloud.
func (Cloud) Intervene(c *world.Cluster, f world.Fault) error {
	switch k := open(c); f.Kind {
	case world.VendorPatch:
		k.enqueue(operation{Kind: opPatch})
	case world.VendorUpgrade:
		k.enqueue(operation{Kind: opClimb})
	case world.DeleteCluster:
		k.startDelete()
	default:
		p := k.Pool(f.Pool)
		if p == nil {
			return fmt.Errorf("no pool %q", f.Pool)
		}
		spec := poolOf(p).Spec
		if !spec.Autoscale || f.Size < spec.MinNodes || f.Size > spec.MaxNodes {
			return fmt.Errorf("pool %s has no autoscaler that can reach %d", p.Name, f.Size)
		}
		k.changePool(p, poolEdit{DesiredNodes: &f.Size})
	}
	return nil
}

func (k cluster) harsh(point string) bool { return k.Cluster.World().Harsh(point) }

func (k cluster) installing() bool { return len(k.Queue) > 0 && k.Queue[0].Kind == opInstall }

// writable judges by the status that shows, so a write that is still invisible keeps no other out.
func (k cluster) writable() error {
	failed := k.Trouble != nil && k.Trouble.Failed
	if failed || k.installing() || k.Status == statusDeleting || k.Status != statusReady && k.harsh(switchBusyRefuses) {
		return busy("update", "Cluster", k.status())
	}
	return nil
}

func (k cluster) request(op operation) error {
	err := k.writable()
	if err == nil {
		k.accept(op)
	}
	return err
}

func (k cluster) accept(op operation) {
	k.Begin(world.Event{Kind: eventAccepted, Data: world.Pack(op)})
}

func (k cluster) enqueue(op operation) {
	switch k.Hidden, k.Updated = false, k.Now(); {
	case k.Status == statusDeleting:
	case op.Kind == opEdit:
		k.show(&op)
	default:
		if k.Queue = append(k.Queue, op); len(k.Queue) == 1 {
			k.start()
		}
	}
}

func (k cluster) start() {
	op, odd := &k.Queue[0], k.harsh(switchOddStatuses)
	status, took := statusRedeploying, redeployTime
	switch op.Kind {
	case opInstall:
		status, took = statusInstalling, installTime
		if odd {
			k.After(installTime/2, world.Event{Kind: eventStatus, Data: world.Pack("UNKNOWN")})
		}
	case opClimb, opPatch:
		status, took = statusUpdating, controlPlaneTime
		// NEXT_MINOR is relative to the version at this moment, which is why a repeat climbs again.
		minor := k.Version.Minor
		if op.Kind == opClimb {
			minor = min(minor+1, newestMinor)
		}
		op.Version = release(k.World(), minor)
	case opAllowList:
		if took = allowListTime; odd {
			status = statusReady
		}
	case opOIDC:
		if odd {
			status = statusInstalling
		}
	case opCustomize:
		if slices.Contains(multiZoneRegions, k.Region) {
			status = statusUpdating
		}
	case opReset, opNewCA:
		took = installTime
		k.Access = world.Access{}
		for _, n := range k.Nodes {
			k.NodeDown(n)
		}
	}
	k.Status = status
	if k.harsh(switchValuesFirst) || op.Kind == opAllowList {
		k.show(op)
	}
	k.Finish(took, world.Event{Kind: eventDone})
}

// show makes an operation's values readable.
func (k cluster) show(op *operation) {
	if op.Applied {
		return
	}
	op.Applied = true
	k.Name = world.Value(op.Name, k.Name)
	switch op.Kind {
	case opEdit:
		k.Config.UpdatePolicy = cmp.Or(op.Config.UpdatePolicy, k.Config.UpdatePolicy)
	case opClimb, opPatch:
		k.Shown = op.Version
	case opCustomize:
		k.Config.Customization = new(k.Config.Customization.with(k.World(), *op.Config.Customization))
	case opRouting:
		k.Config.Routing = op.Config.Routing
	case opSubnet:
		k.Config.LoadBalancersSubnetID = op.Config.LoadBalancersSubnetID
	case opAllowList:
		k.AllowList = op.AllowList
	case opOIDC:
		k.OIDC = op.OIDC
	case opReset:
		k.Config, k.Shown, k.AllowList, k.OIDC = op.Config, op.Version, nil, nil
	}
}

// finish ends the control plane's part of the running operation.
func (k cluster) finish() {
	op := &k.Queue[0]
	k.show(op)
	k.Cancel(func(e world.Event) bool { return e.Kind == eventStatus })
	switch op.Kind {
	case opInstall:
		for _, p := range k.Pools {
			k.resize(p, statusInstalling)
		}
	case opClimb, opPatch:
		if k.TakeFault(world.UpgradeStays) != nil {
			k.Shown = k.Version
		}
		if k.Version = k.Shown; !k.Rolling {
			k.rollNext()
		}
		if k.Rolling && !k.harsh(switchReadyBeforeNodes) {
			return
		}
	case opReset, opNewCA:
		k.Version = k.Shown
		if op.Kind == opReset && !op.KeepPools {
			for _, p := range slices.Clone(k.Pools) {
				k.RemovePool(p)
			}
		}
		for _, n := range k.Nodes {
			k.install(n)
		}
	}
	k.next()
}

func (k cluster) next() {
	k.Queue, k.Status, k.Updated = k.Queue[1:], statusReady, k.Now()
	if len(k.Queue) > 0 {
		k.start()
	}
}

// awaitsRoll reports whether the running operation has only the nodes left to wait for.
func (k cluster) awaitsRoll() bool {
	return len(k.Queue) > 0 && !k.Pending(func(e world.Event) bool { return e.Kind == eventDone })
}

func (k cluster) startDelete() {
	if k.Status == statusDeleting {
		return
	}
	k.Cancel(world.Any)
	k.Hidden, k.Status, k.Queue, k.Trouble = false, statusDeleting, nil, nil
	k.Finish(deleteTime, world.Event{Kind: eventGone})
}
