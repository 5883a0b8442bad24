package ibm

import (
	"time"

	"example.com/slipway/internal/sim/world"
)

// How long things take on the real cloud.
const (
	deployKubernetes   = 13 * time.Minute
	deployOpenShift    = 21 * time.Minute
	firstWorkersListed = time.Minute
	healthUnknownFor   = 210 * time.Second
	buildFirstWorkers  = 12 * time.Minute // also any classic worker
	buildVPCWorker     = 242 * time.Second
	ingressAfter       = 2 * time.Minute // from the first ready worker
	lateIngressAfter   = 30 * time.Minute
	updateMinor        = 45 * time.Minute
	updatePatch        = 15 * time.Minute
	updateCancelled    = 2 * time.Minute
	operatorsRollout   = 10 * time.Minute
	refreshTakes       = 5 * time.Minute
	kmsTakes           = 10 * time.Minute
	toggleTakes        = 2 * time.Minute
	reloadTakes        = 15 * time.Minute
	workerStopsAfter   = 60 * time.Second
	workerGoneAfter    = 40 * time.Second // from its stop
	deleteTakes        = 5 * time.Minute
	loadBalancerLinger = 3 * time.Minute
	tagLag             = 20 * time.Second
	rbacLag            = 20 * time.Second
)

// The kinds of event.
const (
	clusterShows    = "cluster-shows"
	masterDeployed  = "master-deployed"
	masterBegins    = "master-begins"
	masterEnds      = "master-ends"
	settingsShow    = "settings-show"
	deletionBegins  = "deletion-begins"
	deletionEnds    = "deletion-ends"
	poolShows       = "pool-shows"
	poolBalances    = "pool-balances"
	actionBegins    = "action-begins"
	workerDeploying = "worker-deploying"
	workerDeployed  = "worker-deployed"
	workerStops     = "worker-stops"
	workerGone      = "worker-gone"
)

// Apply implements [world.Cloud].
func (Cloud) Apply(wc *world.Cluster, e world.Event) {
	c := clusterOf(wc)
	switch {
	case e.Node != "":
		if n := c.Node(e.Node); n != nil {
			c.workerOf(n).apply(e)
		}
	case e.Pool != "":
		if p := c.Pool(e.Pool); p != nil {
			c.poolOf(p).apply(e)
		}
	default:
		c.apply(e)
	}
	c.startQueuedUpdates()
}

func (c cluster) apply(e world.Event) {
	switch e.Kind {
	case clusterShows:
		c.startDeploying()
	case masterDeployed:
		c.finishDeploying()
	case masterBegins:
		c.beginOperation(*world.Get[masterOperation](&e.Data))
	case masterEnds:
		c.endOperation()
	case settingsShow:
		c.show(*world.Get[clusterSettings](&e.Data))
	case deletionBegins:
		c.Cancel(world.Any)
		c.Deleting, c.Hidden, c.Operation, c.Trouble = true, false, nil, nil
		c.MasterDate.advance(c.Now())
		c.Finish(deleteTakes, world.Event{Kind: deletionEnds})
	case deletionEnds:
		c.GoneAt, c.Gone = c.Now(), nil
		c.Remove()
	}
}

func (p pool) apply(e world.Event) {
	switch e.Kind {
	case poolShows:
		p.show(*world.Get[poolChange](&e.Data))
	case poolBalances:
		p.balance()
	}
}

func (w worker) apply(e world.Event) {
	switch e.Kind {
	case actionBegins:
		w.begin(*world.Get[workerAction](&e.Data))
	case workerDeploying:
		w.enter(stateDeploying)
		w.c.Finish(*world.Get[time.Duration](&e.Data), w.event(workerDeployed))
	case workerDeployed:
		w.finishDeploying()
	case workerStops:
		w.stop()
	case workerGone:
		w.vanish()
	}
}
