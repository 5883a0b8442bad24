package ionos

import (
	"cmp"
	"net/http"

	"example.com/slipway/internal/sim/world"
)

type poolState struct {
	lifecycle
	Shown poolSettings   `json:"shown"` // may run ahead of the work
	Fixed poolFixed      `json:"fixed"`
	Queue []poolSettings `json:"queue,omitempty"` // the first is running
}

func poolOf(p *world.Pool) *poolState { return world.Get[poolState](&p.Data) }

// latest is what the pool will have once its queue has run.
func (s *poolState) latest() poolSettings {
	if len(s.Queue) > 0 {
		return s.Queue[len(s.Queue)-1]
	}
	return s.Shown
}

func (c call) poolResource(k cluster, p *world.Pool, s poolSettings) resource {
	least, most := s.AutoScaling.bounds()
	s.Version, s.AutoScaling = new(s.Release.String()), &autoScaling{&least, &most}
	r := c.link("nodepool", "/k8s/"+k.ID+"/nodepools/"+p.ID)
	r.Metadata = poolOf(p).metadata(p.Trouble)
	r.Properties = poolProperties{poolPost{s.poolPut, poolOf(p).Fixed}, texts(poolUpgrades(c.World, s.Release, k.Version))}
	return r
}

func (c call) poolResources(k cluster) []resource {
	items := []resource{}
	for _, p := range k.Pools {
		if s := poolOf(p); !s.Hidden {
			items = append(items, c.poolResource(k, p, s.Shown))
		}
	}
	return items
}

func listPools(c call) (world.Reply, error) {
	return c.list("/k8s/"+c.Cluster.ID+"/nodepools", c.poolResources(c.cluster), func(r resource) string { return r.Properties.(poolProperties).Name })
}

func getPool(c call) (world.Reply, error) {
	return world.JSON(http.StatusOK, c.poolResource(c.cluster, c.pool, poolOf(c.pool).Shown)), nil
}

func createPool(c call) (world.Reply, error) {
	body, err := properties[poolPost](c)
	if err != nil {
		return world.Reply{}, err
	}
	version, err := choose(c.World, body.Version, c.Version, viable(c.World, c.Version), forPool)
	if err := cmp.Or(body.check(), body.normalize(c.World), body.checkSize(), err); err != nil {
		return world.Reply{}, err
	}
	if c.State != stateActive || failed(c.Trouble) {
		return world.Reply{}, errClusterBusy
	}
	body.Window, body.ServerType = cmp.Or(body.Window, pickWindow(c.Random())), cmp.Or(body.ServerType, new("DedicatedCore"))
	wanted := poolSettings{body.poolPut, version}
	p := c.AddPool(&world.Pool{
		ID: c.Random().UUID(), Name: body.Name, Size: *body.NodeCount, Version: version,
		Data: world.Pack(poolState{lifecycle: newLifecycle(c.Now()), Shown: wanted, Fixed: body.poolFixed, Queue: []poolSettings{wanted}}),
	})
	c.Begin(world.Event{Kind: eventDeploy, Pool: p.ID})

	reply := c.poolResource(c.cluster, p, wanted)
	props := reply.Properties.(poolProperties)
	props.Version, props.Upgrades = body.Version, nil
	reply.Properties = props
	return c.accepted(&reply)
}

func putPool(c call) (world.Reply, error) {
	body, err := properties[poolPut](c)
	if err != nil {
		return world.Reply{}, err
	}
	s := poolOf(c.pool)
	version, err := choose(c.World, body.Version, s.Shown.Release, poolUpgrades(c.World, s.Shown.Release, c.Version), forPool)
	err = cmp.Or(body.normalize(c.World), err)
	body = body.over(c.World, s.Shown.poolPut)
	switch err := cmp.Or(err, body.checkSize()); {
	case err != nil:
		return world.Reply{}, err
	case !s.takesPut(c.World, c.pool.Trouble):
		return world.Reply{}, errPoolBusy
	case !c.takesPut(c.World, c.Trouble):
		return world.Reply{}, errClusterBusy
	}
	body.Window = cmp.Or(body.Window, pickWindow(c.Random()))
	wanted := poolSettings{body, version}
	if c.World.OptIn(switchValuesBeforeState) {
		s.Shown = wanted
	}
	c.Begin(world.Event{Kind: eventUpdate, Pool: c.pool.ID, Data: world.Pack(wanted)})
	return c.accepted(new(c.poolResource(c.cluster, c.pool, wanted)))
}

func deletePool(c call) (world.Reply, error) {
	idle := poolOf(c.pool).State == stateActive
	if failed(c.pool.Trouble) {
		idle = !c.World.Harsh(switchBusyRefuses)
	}
	if !idle {
		return world.Reply{}, errPoolBusy
	}
	c.Begin(world.Event{Kind: eventDestroy, Pool: c.pool.ID})
	return c.accepted(nil)
}

func (k cluster) applyToPool(p *world.Pool, e world.Event) {
	switch s := poolOf(p); e.Kind {
	case eventDeploy:
		s.Hidden = false
		k.converge(p)
	case eventUpdate:
		k.enqueuePool(p, *world.Get[poolSettings](&e.Data))
	case eventUpdated:
		s.Shown, s.Queue, s.State = s.Queue[0], s.Queue[1:], stateActive
		k.nextForPool(p)
	case eventDestroy:
		k.Cancel(func(o world.Event) bool { return o.Pool == p.ID })
		s.State, s.Queue, p.Trouble = stateDestroying, nil, nil
		for _, n := range k.PoolNodes(p.ID) {
			k.TakeDown(n)
			nodeOf(n).State = nodeTerminating
		}
		k.Finish(destroyTime, world.Event{Kind: eventDestroyed, Pool: p.ID})
	case eventDestroyed:
		if !k.lingers(&s.lifecycle, e) {
			k.RemovePool(p)
		}
	}
}

func (k cluster) enqueuePool(p *world.Pool, wanted poolSettings) {
	s := poolOf(p)
	if s.going() {
		return
	}
	if s.Queue, s.Modified = append(s.Queue, wanted), k.Now(); s.State == stateActive {
		k.nextForPool(p)
	}
}

// nextForPool starts the pool's first queued update, if there is one.
func (k cluster) nextForPool(p *world.Pool) {
	s := poolOf(p)
	if len(s.Queue) == 0 {
		return
	}
	wanted := &s.Queue[0]
	if wanted.Release.Compare(p.Version) < 0 { // it was queued behind an upgrade
		wanted.Release = p.Version
	}
	if s.State = k.workingState(); k.harsh(switchValuesFirst) {
		s.Shown = *wanted
	}
	p.Size, p.Version = *wanted.NodeCount, wanted.Release
	k.converge(p)
}
