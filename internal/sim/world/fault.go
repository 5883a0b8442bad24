package world

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// FaultKind names a fault.
type FaultKind string

// Faults that strike requests.
const (
	ErrorBefore    FaultKind = "error-before"    // Status (500), nothing done
	ErrorAfter     FaultKind = "error-after"     // done, then Status (500)
	DropReply      FaultKind = "drop-reply"      // done, then the connection is cut
	LateReply      FaultKind = "late-reply"      // done, and answered after Delay
	LateRequest    FaultKind = "late-request"    // done after Delay, even if the client has gone
	RateLimit      FaultKind = "rate-limit"      // 429, with Delay (1s) as Retry-After
	HTMLError      FaultKind = "html-error"      // a gateway's page with Status (502), nothing done
	EmptyReply     FaultKind = "empty-reply"     // done, then 200 with no body
	NotFound       FaultKind = "not-found"       // the vendor's 404
	ExpiredToken   FaultKind = "expired-token"   // spares the calls that issue tokens
	BadCredentials FaultKind = "bad-credentials" // until cleared
	Busy           FaultKind = "busy"            // the vendor's "another operation is running"
	UnknownStatus  FaultKind = "unknown-status"  // done, and each status in the reply reads State
	Outage         FaultKind = "outage"          // Status (503) until cleared
	Echo           FaultKind = "echo"            // Status (500), quoting Text or else the request's credentials
	StallBefore    FaultKind = "stall-before"    // waits until cleared; nothing is done if the client goes
	StallAfter     FaultKind = "stall-after"     // done, then waits until cleared
)

// Faults that act on clusters while they last.
const (
	StaleReady   FaultKind = "stale-ready"   // the next change stays invisible for Delay
	Fail         FaultKind = "fail"          // a cluster, Pool or Worker fails: now, or with Next as its next operation ends
	Unhealthy    FaultKind = "unhealthy"     // like Fail, but operations on it still work
	Freeze       FaultKind = "freeze"        // operations start but make no progress
	UpgradeStays FaultKind = "upgrade-stays" // the next upgrade ends on the old version
	Unreachable  FaultKind = "unreachable"   // the Kubernetes API does not answer on Endpoint, or on any
)

// Faults that happen once, on injection.
const (
	VendorPatch   FaultKind = "vendor-patch"   // the vendor moves to the newest patch
	VendorUpgrade FaultKind = "vendor-upgrade" // the vendor climbs a minor
	NewPatch      FaultKind = "new-patch"      // each minor gains a patch release
	Autoscale     FaultKind = "autoscale"      // Pool becomes Size
	DeleteCluster FaultKind = "delete-cluster" // someone deletes the cluster
	RemoveWorker  FaultKind = "remove-worker"  // someone removes Worker by hand (IBM)
)

var (
	requestFaults = []FaultKind{
		ErrorBefore, ErrorAfter, DropReply, LateReply, LateRequest, RateLimit, HTMLError, EmptyReply, NotFound,
		ExpiredToken, BadCredentials, Busy, UnknownStatus, Outage, Echo, StallBefore, StallAfter,
	}
	stateFaults   = []FaultKind{StaleReady, Fail, Unhealthy, Freeze, UpgradeStays, Unreachable}
	interventions = []FaultKind{VendorPatch, VendorUpgrade, NewPatch, Autoscale, DeleteCluster, RemoveWorker}
	lastingFaults = []FaultKind{BadCredentials, Outage, Freeze, Unreachable}
)

// Forever is the Count of a fault that strikes until it is cleared.
const Forever = -1

// Anyone, as a fault's Pool or Worker, is the first that fits.
const Anyone = "*"

// Fault is an injected fault. Empty scope fields match everything.
type Fault struct {
	ID   string    `json:"id,omitempty"` // set by the simulator
	Kind FaultKind `json:"kind"`

	Cloud   string `json:"cloud,omitempty"`
	Cluster string `json:"cluster,omitempty"` // name or id
	Method  string `json:"method,omitempty"`
	Route   string `json:"route,omitempty"`  // a pattern, exactly as the log gives it
	Path    string `json:"path,omitempty"`   // part of the path and query
	Writes  bool   `json:"writes,omitempty"` // only calls that change state
	Pool    string `json:"pool,omitempty"`   // name, id or Anyone
	Worker  string `json:"worker,omitempty"` // name, id or Anyone

	Skip int `json:"skip,omitempty"` // matches to let pass first
	// Count is how often it strikes. The default is once, or Forever for a fault that has a
	// Duration or by nature lasts until cleared.
	Count    int      `json:"count,omitempty"`
	Duration Duration `json:"duration,omitempty"` // wall time from injection until it clears itself

	Status   int      `json:"status,omitempty"`
	Delay    Duration `json:"delay,omitempty"` // wall time
	Text     string   `json:"text,omitempty"`
	State    string   `json:"state,omitempty"` // the vendor's word for the status to show
	Next     bool     `json:"next,omitempty"`
	Size     int      `json:"size,omitempty"`
	Endpoint Endpoint `json:"endpoint,omitempty"`

	Matches int       `json:"matches,omitempty"` // skipped ones included
	Hits    int       `json:"hits"`
	Until   time.Time `json:"until,omitzero"`
	Ended   bool      `json:"ended,omitempty"` // its Duration has passed

	cleared chan struct{}
}

// Inject adds a fault and returns it with its id.
func (w *World) Inject(f Fault) (Fault, error) {
	if err := w.checkFault(f); err != nil {
		return f, err
	}
	w.advanceAll()
	w.Serial++
	f.ID, f.cleared = fmt.Sprintf("f%d", w.Serial), make(chan struct{})
	f.Matches, f.Hits, f.Until, f.Ended = 0, 0, time.Time{}, false
	if f.Duration > 0 {
		f.Until = w.now.Add(time.Duration(f.Duration))
	}
	if f.Count == 0 {
		f.Count = 1
		if slices.Contains(lastingFaults, f.Kind) || f.Duration > 0 && f.Kind != Fail && f.Kind != Unhealthy {
			f.Count = Forever
		}
	}
	if err := w.strikeNow(&f); err != nil {
		return f, err
	}
	w.Faults, w.touched = append(w.Faults, &f), true
	return f, nil
}

func (w *World) checkFault(f Fault) error {
	kinds := slices.Concat(requestFaults, stateFaults, interventions)
	switch {
	case !slices.Contains(kinds, f.Kind):
		return fmt.Errorf("kind: %q is not one of %v", f.Kind, kinds)
	case f.Cloud != "" && w.host.clouds[f.Cloud] == nil:
		return fmt.Errorf("cloud: %q is not simulated", f.Cloud)
	case f.Route != "" && !w.host.patterns[f.Route]:
		return fmt.Errorf("route: %q is no route pattern; copy one from /_sim/requests, or use path", f.Route)
	case f.Skip < 0 || f.Count < Forever || f.Duration < 0 || f.Delay < 0 || f.Size < 0:
		return errors.New("skip, duration, delay and size can't be negative, nor count below -1")
	case f.Status != 0 && (f.Status < 400 || f.Status > 599):
		return errors.New("status: give 400 to 599")
	case f.Delay == 0 && slices.Contains([]FaultKind{LateReply, LateRequest, StaleReady}, f.Kind):
		return fmt.Errorf(`delay: %s needs one, such as "2s"`, f.Kind)
	case f.Kind == Autoscale && f.Pool == "":
		return errors.New("pool: name the pool to resize")
	case f.Kind == DeleteCluster && f.Cluster == "":
		return errors.New("cluster: name the cluster to delete")
	case !slices.Contains([]Endpoint{"", Public, Private, VPE}, f.Endpoint):
		return errors.New("endpoint: give public, private or vpe")
	}
	return nil
}

// Clear removes the fault with that id, or all of them for "", and reports whether there was any.
func (w *World) Clear(id string) bool {
	w.advanceAll()
	before := len(w.Faults)
	w.Faults = slices.DeleteFunc(w.Faults, func(f *Fault) bool {
		if id != "" && f.ID != id {
			return false
		}
		w.end(f)
		return true
	})
	return len(w.Faults) < before
}

// expireFaults ends each fault whose time is up, at that very time.
func (w *World) expireFaults(now time.Time) {
	for {
		var next *Fault
		for _, f := range w.Faults {
			if !f.Ended && !f.Until.IsZero() && !f.Until.After(now) && (next == nil || f.Until.Before(next.Until)) {
				next = f
			}
		}
		if next == nil {
			return
		}
		w.now = later(w.now, next.Until)
		w.advanceAll()
		w.end(next)
	}
}

func (w *World) end(f *Fault) {
	if f.Ended {
		return
	}
	f.Ended, w.touched = true, true
	close(f.cleared)
	for _, c := range w.clusters {
		c.release(f)
	}
}

// take counts a match, and reports whether the fault strikes this time.
func (w *World) take(f *Fault) bool {
	if f.Ended || f.Count != Forever && f.Hits >= f.Count {
		return false
	}
	f.Matches++
	w.touched = true
	if f.Matches <= f.Skip {
		return false
	}
	f.Hits++
	return true
}

func (f *Fault) covers(c *Cluster) bool {
	return (f.Cloud == "" || f.Cloud == c.Cloud) && (f.Cluster == "" || f.Cluster == c.ID || f.Cluster == c.Name)
}

// TakeFault returns a fault of that kind that strikes the cluster now, counting the hit, or nil.
// A cloud asks it about UpgradeStays once for each upgrade.
func (c *Cluster) TakeFault(kind FaultKind) *Fault {
	return first(c.world.Faults, func(f *Fault) bool { return f.Kind == kind && f.covers(c) && c.world.take(f) })
}
