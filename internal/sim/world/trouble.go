package world

import (
	"fmt"
	"slices"
)

// strikeNow carries out the part of a fault that happens on injection.
func (w *World) strikeNow(f *Fault) error {
	troubles := (f.Kind == Fail || f.Kind == Unhealthy) && !f.Next
	if !troubles && !slices.Contains(interventions, f.Kind) {
		return nil
	}
	if f.Kind == NewPatch {
		for name := range w.host.clouds {
			if f.Cloud == "" || f.Cloud == name {
				count(&w.Patches, name)
			}
		}
		f.Hits++
		return nil
	}
	for _, c := range w.Clusters(f.Cloud) {
		if !f.covers(c) {
			continue
		}
		c.Touch()
		if troubles {
			f.Hits += c.troubleNow(f)
			continue
		}
		if err := w.host.clouds[c.Cloud].Intervene(c, *f); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		f.Hits++
	}
	if f.Hits == 0 {
		return fmt.Errorf("%s: no cluster, pool or worker matches", f.Kind)
	}
	return nil
}

// troubleNow puts up to Count of the cluster's workers or pools in trouble, or else the cluster.
func (c *Cluster) troubleNow(f *Fault) (hits int) {
	var targets []Event
	for _, n := range c.Nodes {
		targets = append(targets, Event{Pool: n.Pool, Node: n.ID})
	}
	for _, p := range c.Pools {
		targets = append(targets, Event{Pool: p.ID})
	}
	for _, e := range append(targets, Event{}) {
		if hits != f.Count && c.aims(f, e) && c.troubleOf(e) == nil {
			c.setTrouble(e, f)
			hits++
		}
	}
	return hits
}

// aims reports whether the fault's Pool and Worker name just what the event is about.
func (c *Cluster) aims(f *Fault, e Event) bool {
	is := func(want, id, name string) bool { return want == Anyone || want == id || want == name }
	inPool := func(id string) bool {
		p := c.Pool(id)
		return p != nil && is(f.Pool, p.ID, p.Name)
	}
	switch {
	case e.Node != "":
		n := c.Node(e.Node)
		return n != nil && f.Worker != "" && is(f.Worker, n.ID, n.Name) && (f.Pool == "" || inPool(n.Pool))
	case e.Pool != "":
		return f.Worker == "" && f.Pool != "" && inPool(e.Pool)
	}
	return f.Worker == "" && f.Pool == ""
}

func (c *Cluster) troubleOf(e Event) *Trouble {
	switch {
	case e.Node != "":
		if n := c.Node(e.Node); n != nil {
			return n.Trouble
		}
	case e.Pool != "":
		if p := c.Pool(e.Pool); p != nil {
			return p.Trouble
		}
	default:
		return c.Trouble
	}
	return nil
}

func (c *Cluster) setTrouble(e Event, f *Fault) {
	t := &Trouble{Fault: f.ID, Failed: f.Kind == Fail, State: f.State}
	switch {
	case e.Node != "":
		n := c.Node(e.Node)
		c.changeNode(n, func() { n.Trouble = t })
	case e.Pool != "":
		c.Pool(e.Pool).Trouble = t
	default:
		c.Trouble = t
	}
}

// Repair ends a worker's trouble, as a reload does, and drops the events that it held.
func (c *Cluster) Repair(n *Node) {
	if n.Trouble != nil && n.Trouble.Failed {
		c.Held = slices.DeleteFunc(c.Held, func(e Event) bool { return e.Node == n.ID })
	}
	c.changeNode(n, func() { n.Trouble = nil })
}

// holds reports whether a fault keeps a due event from happening.
func (c *Cluster) holds(e Event) bool {
	if e.Phase == PhaseBegin {
		return false
	}
	w := c.world
	for _, f := range w.Faults {
		wholeCluster := f.Pool == "" && f.Worker == ""
		if f.Kind == Freeze && f.covers(c) && (wholeCluster || c.aims(f, e)) && w.take(f) {
			return true
		}
	}
	if e.Phase != PhaseFinish {
		return false
	}
	for _, f := range w.Faults {
		if f.Next && (f.Kind == Fail || f.Kind == Unhealthy) && f.covers(c) && c.aims(f, e) && c.troubleOf(e) == nil && w.take(f) {
			c.setTrouble(e, f)
		}
	}
	t := c.troubleOf(e)
	return t != nil && t.Failed
}

// release ends the trouble that a fault caused, and makes the held events due again.
func (c *Cluster) release(f *Fault) {
	if !slices.Contains([]FaultKind{Freeze, Fail, Unhealthy}, f.Kind) {
		return
	}
	mend := func(t **Trouble) {
		if *t != nil && (*t).Fault == f.ID {
			*t = nil
			c.Touch()
		}
	}
	mend(&c.Trouble)
	for _, p := range c.Pools {
		mend(&p.Trouble)
	}
	for _, n := range c.Nodes {
		c.changeNode(n, func() { mend(&n.Trouble) })
	}
	held := c.Held
	c.Held = nil
	for _, e := range held {
		c.schedule(c.now, e.Phase, e)
	}
}
