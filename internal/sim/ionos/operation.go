package ionos

import (
	"fmt"
	"time"

	"example.com/slipway/internal/sim/world"
)

// How long the real cloud takes. Only the first two have been measured.
const (
	deployTime      = 5 * time.Minute
	nodeInstallTime = 9 * time.Minute
	upgradeTime     = 10 * time.Minute
	updateTime      = time.Minute
	destroyTime     = 2 * time.Minute
	terminatedTime  = 20 * time.Second
	nodeReplaceTime = 5 * time.Minute
	poolSettleTime  = 15 * time.Second
	nodeRemoveTime  = time.Minute
)

// These are about the pool if the event names one, and else about the cluster.
const (
	eventDeploy    = "deploy"
	eventDeployed  = "deployed"
	eventUpdate    = "update"
	eventUpdated   = "updated"
	eventDestroy   = "destroy"
	eventDestroyed = "destroyed"
)

const (
	eventNodeReplace = "node-replace"
	eventNodeDelete  = "node-delete"
	eventNodeUp      = "node-up"
	eventNodeGone    = "node-gone"
)

// Apply implements world.Cloud.
func (Cloud) Apply(c *world.Cluster, e world.Event) {
	switch k, p := open(c), c.Pool(e.Pool); {
	case e.Pool == "":
		k.apply(e)
	case p == nil:
	case e.Node == "":
		k.applyToPool(p, e)
	default:
		k.applyToNode(p, e)
	}
}

// Intervene implements world.Cloud.
func (Cloud) Intervene(c *world.Cluster, f world.Fault) error {
	switch k := open(c); f.Kind {
	case world.VendorPatch, world.VendorUpgrade:
		wanted := k.Shown
		if f.Kind == world.VendorUpgrade {
			wanted.Release.Minor = min(wanted.Release.Minor+1, newestMinor)
		}
		wanted.Release = newestPatch(c.World(), wanted.Release.Minor)
		k.enqueue(wanted)
	case world.DeleteCluster:
		k.apply(world.Event{Kind: eventDestroy})
	default:
		p := k.Pool(f.Pool)
		if p == nil {
			return fmt.Errorf("no pool %q", f.Pool)
		}
		wanted := poolOf(p).latest()
		if least, most := wanted.AutoScaling.bounds(); least == 0 || f.Size < least || f.Size > most {
			return fmt.Errorf("pool %s has no autoscaler that can reach %d", p.Name, f.Size)
		}
		wanted.NodeCount = &f.Size
		k.enqueuePool(p, wanted)
	}
	return nil
}

func (k cluster) harsh(point string) bool { return k.Cluster.World().Harsh(point) }

func (k cluster) workingState() string {
	if k.harsh(switchOddStates) {
		return "BUSY"
	}
	return stateUpdating
}

func (k cluster) apply(e world.Event) {
	switch e.Kind {
	case eventDeploy:
		k.Hidden = false
		k.Finish(deployTime, world.Event{Kind: eventDeployed})
	case eventDeployed:
		k.next()
	case eventUpdate:
		k.enqueue(*world.Get[clusterSettings](&e.Data))
	case eventUpdated:
		done := k.Queue[0]
		if done.Release != k.Version && k.TakeFault(world.UpgradeStays) != nil {
			done.Release = k.Version
		}
		k.show(done)
		k.Version, k.Queue = done.Release, k.Queue[1:]
		k.next()
	case eventDestroy:
		if k.going() {
			return
		}
		k.Cancel(world.Any)
		k.Hidden, k.State, k.Queue, k.Trouble = false, stateDestroying, nil, nil
		for _, p := range k.Pools {
			poolOf(p).State = stateDestroying
		}
		k.Finish(destroyTime, world.Event{Kind: eventDestroyed})
	case eventDestroyed:
		if !k.lingers(&k.lifecycle, e) {
			k.Remove()
		}
	}
}

// lingers keeps a destroyed resource readable as TERMINATED for a while, in the harsh profile.
func (k cluster) lingers(l *lifecycle, destroyed world.Event) bool {
	if l.State == stateTerminated || !k.harsh(switchOddStates) {
		return false
	}
	l.State = stateTerminated
	k.After(terminatedTime, destroyed)
	return true
}

func (k cluster) enqueue(wanted clusterSettings) {
	if k.going() {
		return
	}
	if k.Queue, k.Modified = append(k.Queue, wanted), k.Now(); k.State == stateActive {
		k.next()
	}
}

// next starts the first queued update, if there is one.
func (k cluster) next() {
	if k.State = stateActive; len(k.Queue) == 0 {
		return
	}
	wanted, took := &k.Queue[0], updateTime
	if wanted.Release.Compare(k.Version) > 0 {
		took = upgradeTime
	} else {
		wanted.Release = k.Version // it was queued behind an upgrade
	}
	if k.State = k.workingState(); k.harsh(switchValuesFirst) {
		k.show(*wanted)
	}
	k.Finish(took, world.Event{Kind: eventUpdated})
}

func (k cluster) show(s clusterSettings) { k.Shown, k.Name, k.AllowList = s, s.Name, s.AllowList }
