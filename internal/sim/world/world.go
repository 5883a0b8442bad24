package world

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The profiles. Each settles every point that the vendors leave unconfirmed.
const (
	Kind  = "kind"
	Harsh = "harsh"
)

// SwitchLag hides an accepted write for a while, on every cloud.
const SwitchLag = "lag"

// Settings are a tenant's behaviour.
type Settings struct {
	Profile    string  `json:"profile"`
	Speed      float64 `json:"speed"`
	Seed       int64   `json:"seed"`
	Jitter     float64 `json:"jitter"` // each duration varies by up to this fraction, either way
	RateLimits bool    `json:"rateLimits"`
	// RequestsPerMinute replaces a cloud's own limit, in wall-clock minutes.
	RequestsPerMinute map[string]int `json:"requestsPerMinute,omitempty"`
	// Switches override the profile point by point: true is the harsh way.
	Switches map[string]bool `json:"switches,omitempty"`
}

// World is one tenant: its clusters on every cloud, its faults and its log.
type World struct {
	mu   sync.Mutex
	host *Host
	name string
	now  time.Time
	meta
	clusters []*Cluster // in order of creation, deleted ones included
	byID     map[string]*Cluster
	dirty    map[*Cluster]struct{}
	touched  bool // something changed that replaying events would not bring back
	log      requestLog
	buckets  map[string]*rate.Limiter
}

// meta is what is saved of a world besides its clusters.
type meta struct {
	Settings Settings       `json:"settings"`
	Faults   []*Fault       `json:"faults,omitempty"`
	Patches  map[string]int `json:"patches,omitempty"`
	Serial   int            `json:"serial"`
}

// Do runs fn with the world locked, and saves what it touched before returning.
func (w *World) Do(fn func()) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Wall time only, so that a saved timestamp compares like a live one; and never backwards.
	now := time.Now().UTC()
	w.expireFaults(now)
	w.now = later(w.now, now)
	fn()
	if !w.touched {
		return nil
	}
	return w.save()
}

// Name is the tenant's name, "" for the default one.
func (w *World) Name() string { return w.name }

// Now is the wall-clock time of the current request. In Cloud.Apply use Cluster.Now.
func (w *World) Now() time.Time { return w.now }

// Scale turns a duration on the real cloud into wall-clock time.
func (w *World) Scale(d time.Duration) time.Duration {
	return time.Duration(float64(d) / w.Settings.Speed)
}

// Harsh reports whether the named point is settled the awkward way.
func (w *World) Harsh(name string) bool {
	if on, ok := w.Settings.Switches[name]; ok {
		return on
	}
	return w.Settings.Profile == Harsh
}

// NewPatches counts the NewPatch faults so far: add it to the newest patch of each minor.
func (w *World) NewPatches(cloud string) int { return w.Patches[cloud] }

// Configure replaces the settings. Operations under way keep their timing.
func (w *World) Configure(s Settings) error {
	if err := w.host.check(s); err != nil {
		return err
	}
	w.advanceAll()
	w.Settings, w.touched = s, true
	clear(w.buckets)
	return nil
}

// Clone returns settings that share no map with s.
func (s Settings) Clone() Settings {
	s.Switches, s.RequestsPerMinute = maps.Clone(s.Switches), maps.Clone(s.RequestsPerMinute)
	return s
}

// Random gives bytes that depend only on the seed, the tenant and how often it was called.
// It is for a new cluster's id; within a cluster use Cluster.Random.
func (w *World) Random() Random {
	w.Serial++
	return digest(w.Settings.Seed, w.name, w.Serial)
}

// Random is 32 seeded bytes.
type Random [sha256.Size]byte

func digest(seed int64, scope string, n int) Random {
	return sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", seed, scope, n))
}

// UUID formats the bytes as a version 4 UUID.
func (r Random) UUID() string {
	r[6], r[8] = r[6]&0x0f|0x40, r[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", r[:4], r[4:6], r[6:8], r[8:10], r[10:16])
}

// Hex gives n hexadecimal digits, 64 at most.
func (r Random) Hex(n int) string { return fmt.Sprintf("%x", r[:])[:n] }

// Fraction is in [0, 1).
func (r Random) Fraction() float64 { return float64(binary.BigEndian.Uint64(r[:])>>11) / (1 << 53) }

// Create adds a cluster. The caller fills it in and schedules its first events.
func (w *World) Create(cloud, id, name string) *Cluster {
	c := &Cluster{Cloud: cloud, ID: id, Name: name, Created: w.now, Public: true}
	w.adopt(c)
	c.now = w.now
	c.Touch()
	return c
}

func (w *World) adopt(c *Cluster) {
	c.world = w
	w.clusters = append(w.clusters, c)
	w.byID[c.ID] = c
}

// Cluster returns the cluster with that id, brought up to date, or nil. It may be Deleted.
func (w *World) Cluster(cloud, id string) *Cluster {
	c := w.byID[id]
	if c == nil || cloud != "" && c.Cloud != cloud {
		return nil
	}
	c.advance()
	return c
}

// Clusters returns a cloud's clusters ("" for all), up to date, oldest first, less the deleted.
func (w *World) Clusters(cloud string) []*Cluster {
	return slices.DeleteFunc(w.AllClusters(cloud), func(c *Cluster) bool { return c.Deleted })
}

// AllClusters is Clusters with the deleted ones too.
func (w *World) AllClusters(cloud string) []*Cluster {
	var found []*Cluster
	for _, c := range w.clusters {
		if cloud == "" || c.Cloud == cloud {
			c.advance()
			found = append(found, c)
		}
	}
	return found
}

// Find returns the live cluster with that id, or else the oldest with that name, or nil.
func (w *World) Find(cloud, idOrName string) *Cluster {
	if c := w.Cluster(cloud, idOrName); c != nil && !c.Deleted {
		return c
	}
	for _, c := range w.clusters {
		if c.Name == idOrName && w.Cluster(cloud, c.ID) != nil && !c.Deleted {
			return c
		}
	}
	return nil
}

func (w *World) advanceAll() {
	for _, c := range w.clusters {
		c.advance()
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
