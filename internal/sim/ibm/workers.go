package ibm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/slipway/internal/sim/world"
)

// A worker's lifecycle states.
const (
	stateProvisionPending = "provision_pending"
	stateProvisioning     = "provisioning"
	stateDeploying        = "deploying"
	stateDeployed         = "deployed"
	stateReloadPending    = "reload_pending"
	stateReloading        = "reloading"
	stateDeleting         = "deleting"
	stateDeleted          = "deleted"
)

// What can be done to a worker.
const (
	actionReload  = "reload"
	actionUpdate  = "update"
	actionReplace = "replace"
	actionRemove  = "remove" // with its pool or zone, or by hand
	actionShrink  = "shrink" // IBM picked it, so no client could have drained it
)

// goneKept is how many deleted workers stay readable.
const goneKept = 50

// workerAction is an accepted call on its way to showing.
type workerAction struct {
	Action string
	Update bool // to the master's minor and the pool's operating system
}

func (w worker) event(kind string) world.Event {
	return world.Event{Kind: kind, Pool: w.Pool, Node: w.ID}
}

func (w worker) pool() pool { return w.c.poolOf(w.c.Pool(w.Pool)) }

func (w worker) failed() bool { return w.Trouble != nil && w.Trouble.Failed }

func (w worker) enter(state string) {
	w.State = state
	w.Date.advance(w.c.Now())
}

// build adds a worker on the newest patch of a minor.
func (p pool) build(z zone, minor version, os string) {
	c := p.c
	c.Workers++
	short := func(name string, n int) string {
		name = strings.ToLower(strings.NewReplacer("-", "", ".", "", "_", "").Replace(name))
		return name[:min(n, len(name))]
	}
	id := fmt.Sprintf("kube-%s-%s-%s-%06x%s", c.ID, short(c.Name, 11), short(p.Name, 7), c.Workers, c.Random().Hex(2))
	ip := fmt.Sprintf("10.%d.%d.%d", choose(c.classic(), 5, 243), c.Workers/250%256, c.Workers%250+3)
	v := workerBuild(minor, c.patches())
	w := c.workerOf(c.AddNode(&world.Node{
		ID: id, Name: ip, IP: ip, Pool: p.ID, Zone: z.Name, Version: v.Version,
		ProviderID: fmt.Sprintf("ibm://%s///%s/%s", accountID, c.ID, id),
		Data:       world.Pack(workerData{Number: c.Workers, PoolName: p.Name, Flavor: p.Flavor, Network: z, Desired: v, DesiredOS: os}),
	}))
	w.label(p)
	w.enter(stateProvisionPending)
	if c.masterUp() {
		w.provision(choose(c.classic(), buildFirstWorkers, buildVPCWorker))
	}
}

func (w worker) label(p pool) {
	w.Labels = p.labels()
	maps.Copy(w.Labels, map[string]string{
		"ibm-cloud.kubernetes.io/worker-id":        w.ID,
		"ibm-cloud.kubernetes.io/worker-pool-name": p.Name,
	})
}

func (w worker) provision(takes time.Duration) {
	w.enter(stateProvisioning)
	w.install(takes)
}

// install puts the image on the machine. This is the only time that it learns the master's addresses.
func (w worker) install(takes time.Duration) {
	w.OS, w.KnowsPrivate = w.DesiredOS, w.c.TellsPrivate
	w.c.After(takes*2/3, world.Event{Kind: workerDeploying, Pool: w.Pool, Node: w.ID, Data: world.Pack(takes / 3)})
}

func (w worker) finishDeploying() {
	w.Running, w.Version, w.Action = w.Desired, w.Desired.Version, ""
	w.enter(stateDeployed)
	if w.c.IngressAt.IsZero() {
		w.c.IngressAt = w.c.in(choose(w.c.harsh(switchRoughCreate), lateIngressAfter, ingressAfter))
	}
	w.connect()
}

// connect brings a running worker up, or strands it if it knows no address where the master answers.
func (w worker) connect() {
	switch reaches := w.c.Public || w.KnowsPrivate; {
	case reaches && !w.Up:
		w.c.NodeUp(w.Node)
		w.Date.advance(w.c.Now())
	case !reaches:
		if w.Up {
			w.c.NodeDown(w.Node)
			w.Date.advance(w.c.Now())
		}
		if !slices.Contains(w.c.Record.Stranded, w.ID) {
			w.c.Record.Stranded = append(w.c.Record.Stranded, w.ID)
		}
	}
}

// interrupt drops what the worker was doing, and mends it. A troubled one stays down meanwhile.
func (w worker) interrupt() {
	w.c.Cancel(func(e world.Event) bool { return e.Node == w.ID && e.Kind != actionBegins })
	if w.Trouble != nil {
		w.c.NodeDown(w.Node)
		w.c.Repair(w.Node)
	}
}

func (w worker) begin(a workerAction) {
	if w.State == stateDeleting {
		return
	}
	w.Desired = workerBuild(choose(a.Update, w.c.Master, w.Desired), w.c.patches())
	if a.Update {
		w.DesiredOS = w.pool().Shown.OS
	}
	switch a.Action {
	case actionReload:
		w.interrupt()
		w.Action = actionReload
		w.reload()
	case actionUpdate:
		w.interrupt()
		w.Action = actionUpdate
		w.enter(stateReloadPending)
	default:
		w.retire(a.Action)
	}
}

// startQueuedUpdates keeps to IBM's own limit for classic updates: a fifth of the workers at a time.
func (c cluster) startQueuedUpdates() {
	if !c.classic() || c.Deleting {
		return
	}
	updating := c.workersWhere(func(w worker) bool { return w.Action == actionUpdate })
	queued := slices.DeleteFunc(slices.Clone(updating), func(w worker) bool { return w.State != stateReloadPending })
	room := max(1, len(c.Nodes)/5) - (len(updating) - len(queued))
	for _, w := range queued[:max(0, min(room, len(queued)))] {
		w.reload()
	}
}

func (w worker) reload() {
	w.c.TakeDown(w.Node)
	if w.c.harsh(switchFreshNode) {
		w.Joined, w.Unschedulable, w.Annotations, w.Kube = false, false, nil, world.Ext{}
	}
	w.enter(stateReloading)
	w.install(reloadTakes)
}

// retire starts deleting the worker. IBM cordons it, and stops it a minute later whatever it still runs.
func (w worker) retire(action string) {
	w.interrupt()
	w.Action, w.Unschedulable = action, true
	w.enter(stateDeleting)
	w.c.After(workerStopsAfter, w.event(workerStops))
}

func (w worker) stop() {
	if w.Action == actionShrink {
		w.c.NodeDown(w.Node)
	} else {
		w.c.TakeDown(w.Node)
	}
	w.c.After(workerGoneAfter, w.event(workerGone))
}

func (w worker) vanish() {
	c, p := w.c, w.pool()
	c.RemoveNode(w.Node)
	w.enter(stateDeleted)
	w.Trouble, w.Labels, w.Annotations = nil, nil, nil
	if !c.harsh(switchDeletedWorker404) {
		c.Gone = append(c.Gone[max(0, len(c.Gone)+1-goneKept):], w.Node)
	}
	if w.Action == actionReplace && p.vacancies(w.Zone) > 0 {
		p.build(p.Shown.Zones[p.Shown.zoneIndex(w.Zone)], w.Desired, w.DesiredOS)
	}
	p.removeIfEmpty()
}
