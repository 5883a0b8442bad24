package ovh

import (
	"cmp"
	"slices"
	"time"

	"example.com/slipway/internal/sim/world"
)

type poolState struct {
	Hidden  bool      `json:"hidden,omitempty"`
	Status  string    `json:"status"`
	Spec    poolSpec  `json:"spec"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

func poolOf(p *world.Pool) *poolState { return world.Get[poolState](&p.Data) }

type poolReply struct {
	poolSpec
	ID             string    `json:"id"`
	ProjectID      string    `json:"projectId"`
	Name           string    `json:"name"`
	Status         string    `json:"status"`
	SizeStatus     string    `json:"sizeStatus"`
	CurrentNodes   int       `json:"currentNodes"`
	AvailableNodes int       `json:"availableNodes"`
	UpToDateNodes  int       `json:"upToDateNodes"`
	CreatedAt      time.Time `json:"createdAt"`
	UpdatedAt      time.Time `json:"updatedAt"`
}

func (k cluster) poolReply(p *world.Pool) poolReply {
	s := poolOf(p)
	r := poolReply{
		poolSpec: s.Spec, ID: p.ID, ProjectID: world.OVHProject, Name: p.Name, Status: s.Status, SizeStatus: "CAPACITY_OK",
		CreatedAt: stamp(s.Created), UpdatedAt: stamp(s.Updated),
	}
	for _, n := range k.PoolNodes(p.ID) {
		r.CurrentNodes++
		if n.Ready() {
			r.AvailableNodes++
		}
		if n.Version == k.Shown && !k.harsh(switchOddStatuses) {
			r.UpToDateNodes++
		}
		if r.Status == statusReady && nodeOf(n).Status != statusReady {
			r.Status = statusRedeploying
		}
	}
	switch r.Status = troubled(p.Trouble, r.Status); {
	case r.CurrentNodes > p.Size:
		r.SizeStatus = "OVER_CAPACITY"
	case r.AvailableNodes < p.Size:
		r.SizeStatus = "UNDER_CAPACITY"
	}
	return r
}

func listPools(c call) (any, error) {
	pools := []poolReply{}
	for _, p := range c.Pools {
		if !poolOf(p).Hidden {
			pools = append(pools, c.poolReply(p))
		}
	}
	return pools, nil
}

func getPool(c call) (any, error) { return c.poolReply(c.pool), nil }

func createPool(c call) (any, error) {
	var body poolCreate
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	var taken []string
	for _, p := range c.Pools {
		taken = append(taken, p.Name)
	}
	if err := cmp.Or(body.check(c.World, c.Region, c.Plan, taken), c.writable()); err != nil {
		return nil, err
	}
	p := c.addPool(body)
	c.Begin(world.Event{Kind: eventPoolChange, Pool: p.ID})
	reply := c.poolReply(p)
	reply.ProjectID = ""
	return reply, nil
}

func (k cluster) addPool(body poolCreate) *world.Pool {
	id, spec := k.Random().UUID(), body.spec()
	return k.AddPool(&world.Pool{
		ID: id, Name: cmp.Or(body.Name, "nodepool-"+id), Size: spec.DesiredNodes,
		Data: world.Pack(poolState{Hidden: true, Status: statusInstalling, Spec: spec, Created: k.Now(), Updated: k.Now()}),
	})
}

// poolIdle refuses a call on a pool that is at work. One in trouble can still be mended or deleted.
func (k cluster) poolIdle(verb string, p *world.Pool) error {
	if status := poolOf(p).Status; status != statusReady && p.Trouble == nil {
		return busy(verb, "NodePool", status)
	}
	return k.writable()
}

func editPool(c call) (any, error) {
	var body poolUpdate
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	for _, id := range body.NodesToRemove {
		if n := c.Node(id); n == nil || n.Pool != c.pool.ID {
			return nil, notFound("Node " + id)
		}
	}
	if len(body.NodesToRemove) > 0 && body.DesiredNodes == nil {
		body.DesiredNodes = new(c.pool.Size - len(body.NodesToRemove))
	}
	if err := cmp.Or(poolOf(c.pool).Spec.with(body.poolEdit).check(c.Plan), c.poolIdle("update", c.pool)); err != nil {
		return nil, err
	}
	c.Begin(world.Event{Kind: eventPoolChange, Pool: c.pool.ID, Data: world.Pack(body)})
	return nil, nil
}

func deletePool(c call) (any, error) {
	err := c.poolIdle("delete", c.pool)
	if err == nil {
		c.Begin(world.Event{Kind: eventPoolDelete, Pool: c.pool.ID})
	}
	return nil, err
}

func (k cluster) applyToPool(p *world.Pool, e world.Event) {
	s := poolOf(p)
	if s.Status == statusDeleting && e.Kind != eventPoolGone {
		return
	}
	switch s.Updated = k.Now(); e.Kind {
	case eventPoolChange:
		update := world.Get[poolUpdate](&e.Data)
		for _, id := range update.NodesToRemove {
			if n := k.Node(id); n != nil {
				k.retire(n)
			}
		}
		k.changePool(p, update.poolEdit)
	case eventPoolDone:
		s.Status = statusReady
	case eventPoolDelete:
		k.Cancel(func(o world.Event) bool { return o.Pool == p.ID })
		s.Status, p.Trouble = statusDeleting, nil
		for _, n := range k.PoolNodes(p.ID) {
			k.TakeDown(n)
			k.retire(n)
		}
		k.Finish(nodeDeleteTime, world.Event{Kind: eventPoolGone, Pool: p.ID})
	case eventPoolGone:
		k.RemovePool(p)
	}
}

func (k cluster) changePool(p *world.Pool, edit poolEdit) {
	s, status := poolOf(p), statusUpdating
	switch s.Spec = s.Spec.with(edit); {
	case s.Hidden:
		s.Hidden, status = false, statusInstalling
	case s.Spec.DesiredNodes > p.Size:
		status = "UPSCALING"
	case s.Spec.DesiredNodes < p.Size:
		status = "DOWNSCALING"
	}
	p.Size = s.Spec.DesiredNodes
	k.resize(p, status)
}

// resize brings a pool to its size, giving up its newest nodes first.
func (k cluster) resize(p *world.Pool, status string) {
	nodes := slices.DeleteFunc(k.PoolNodes(p.ID), func(n *world.Node) bool { return nodeOf(n).Status == statusDeleting })
	took := poolEditTime
	for _, n := range nodes[min(p.Size, len(nodes)):] {
		took = nodeDeleteTime
		k.retire(n)
	}
	for range p.Size - len(nodes) {
		took = nodeInstallTime
		k.addNode(p)
	}
	poolOf(p).Status = status
	k.Cancel(func(e world.Event) bool { return e.Kind == eventPoolDone && e.Pool == p.ID })
	k.Finish(took, world.Event{Kind: eventPoolDone, Pool: p.ID})
}
