package world

import (
	"slices"
	"sort"
	"time"
)

// Event is something that will happen to a cluster. Kind and Data mean what the cloud
// wants. Pool and Node are ids, and say what the event is about: the node if set, else the
// pool if set, else the cluster.
type Event struct {
	Kind string `json:"kind"`
	Pool string `json:"pool,omitempty"`
	Node string `json:"node,omitempty"`
	Data Ext    `json:"data,omitzero"`

	At    time.Time `json:"at"`
	Phase Phase     `json:"phase"`
}

// Phase says which method scheduled an event.
type Phase string

// The phases.
const (
	PhaseBegin      Phase = "begin"
	PhaseStep       Phase = "step"
	PhaseFinish     Phase = "finish"
	PhaseBackground Phase = "background"
)

// Begin schedules the moment when an accepted write starts to show: before the next request,
// or after the lag of the harsh profile or a StaleReady fault. Writes show in the order accepted.
func (c *Cluster) Begin(e Event) {
	var lag time.Duration
	if c.world.Harsh(SwitchLag) {
		lag = c.world.Scale(time.Duration((0.5 + c.Random().Fraction()/2) * float64(maxLag)))
	}
	if f := c.TakeFault(StaleReady); f != nil {
		lag = time.Duration(f.Delay)
	}
	c.Visible = later(c.Visible, c.now.Add(lag))
	c.schedule(c.Visible, PhaseBegin, e)
	c.Touch()
}

// After schedules a step of an operation, d later on the real cloud's clock. Freeze holds it.
func (c *Cluster) After(d time.Duration, e Event) { c.schedule(c.due(d), PhaseStep, e) }

// Finish schedules the successful end of an operation. Freeze holds it, and so does a Fail
// fault on what the event is about; a Fail fault with Next strikes here.
func (c *Cluster) Finish(d time.Duration, e Event) { c.schedule(c.due(d), PhaseFinish, e) }

// Background schedules an event for Workloads.Apply. It does not unsettle the cluster.
func (c *Cluster) Background(d time.Duration, e Event) { c.schedule(c.due(d), PhaseBackground, e) }

// Pending reports whether any event of the cloud's that is still to come matches.
func (c *Cluster) Pending(match func(Event) bool) bool {
	ours := func(e Event) bool { return e.Phase != PhaseBackground && match(e) }
	return slices.ContainsFunc(c.Events, ours) || slices.ContainsFunc(c.Held, ours)
}

// Cancel drops the cloud's events that match.
func (c *Cluster) Cancel(match func(Event) bool) {
	ours := func(e Event) bool { return e.Phase != PhaseBackground && match(e) }
	c.Events, c.Held = slices.DeleteFunc(c.Events, ours), slices.DeleteFunc(c.Held, ours)
}

// Any matches every event.
func Any(Event) bool { return true }

// Settled reports whether the cluster exists with nothing under way and nothing failed.
func (c *Cluster) Settled() bool {
	failed := func(t *Trouble) bool { return t != nil && t.Failed }
	return !c.Deleted && !c.Pending(Any) && !failed(c.Trouble) &&
		!slices.ContainsFunc(c.Pools, func(p *Pool) bool { return failed(p.Trouble) }) &&
		!slices.ContainsFunc(c.Nodes, func(n *Node) bool { return failed(n.Trouble) })
}

func (c *Cluster) due(d time.Duration) time.Time {
	if j := c.world.Settings.Jitter; j > 0 {
		d = time.Duration(float64(d) * (1 + j*(2*c.Random().Fraction()-1)))
	}
	return c.now.Add(c.world.Scale(d))
}

func (c *Cluster) schedule(at time.Time, phase Phase, e Event) {
	e.At, e.Phase = at, phase
	i := sort.Search(len(c.Events), func(i int) bool { return c.Events[i].At.After(at) })
	c.Events = slices.Insert(c.Events, i, e)
	if c.now.Equal(c.world.now) {
		c.Touch()
	}
}

// advance applies the events that are due. Their outcome follows from the saved state, so
// it need not reach the disk before the next write does.
func (c *Cluster) advance() {
	w := c.world
	for len(c.Events) > 0 && !c.Events[0].At.After(w.now) {
		e := c.Events[0]
		c.Events, c.now = c.Events[1:], e.At
		w.dirty[c] = struct{}{}
		switch {
		case e.Phase == PhaseBackground:
			w.host.workloads.Apply(c, e)
		case c.holds(e):
			c.Held = append(c.Held, e)
		default:
			w.host.clouds[c.Cloud].Apply(c, e)
			if c.Record.Lows == nil && len(c.Nodes) > 0 && c.Settled() {
				c.ResetLows()
			}
		}
	}
	c.now = w.now
}
