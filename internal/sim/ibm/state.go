package ibm

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/slipway/internal/sim/world"
)

// cluster, pool and worker join the core's record of a thing to what only IBM knows of it.
type (
	cluster struct {
		*world.Cluster
		*clusterData
	}
	pool struct {
		*world.Pool
		*poolData
		c cluster
	}
	worker struct {
		*world.Node
		*workerData
		c cluster
	}
)

type clusterData struct {
	Provider                 infrastructure
	Group, HomeZone, VPC     string
	PodSubnet, ServiceSubnet string
	NetworkPlugin, Offering  string
	Entitlement              string

	Hidden   bool // its creation does not show yet
	Doomed   bool // its deletion was accepted
	Deleting bool // and shows

	Master       version
	MasterReady  time.Time // when it first was
	MasterDate   stamp
	Operation    *masterOperation // the one that shows
	Cancellation *cancellation    // how the last one ended, if badly
	OperatorsEnd time.Time        // until when OpenShift rolls out the last update

	Wanted, Shown clusterSettings // as accepted, and as read back
	Keys          []string        // the KMS keys accepted so far
	KeyProtect    bool
	// TellsPrivate is whether a worker built now learns the private endpoint. A refresh sets it.
	TellsPrivate bool

	IngressAt, RBACAt, GoneAt time.Time
	Tags                      []tag
	Workers                   int           // how many were ever made
	Gone                      []*world.Node // the last few deleted
}

type clusterSettings struct {
	Public, Private, ImageSecurity, OutboundProtection, AutoUpdate bool
}

type poolData struct {
	Flavor, Isolation, HostPool, SecondaryStorage string
	Encryption                                    *volumeEncryption
	Hidden, Autoscaled                            bool
	Wanted, Shown                                 poolSettings
	// Unbalanced are the zones where a worker was removed by hand. IBM builds none there until a resize or rebalance.
	Unbalanced []string
}

// poolSettings is copied by value, so its slices and maps are replaced and never edited.
type poolSettings struct {
	PerZone        int
	Zones          []zone
	Labels, Taints map[string]string
	OS             string
	Removed        bool
}

type zone struct {
	Name, Subnet, PrivateVLAN, PublicVLAN string
}

type workerData struct {
	Number           int
	PoolName         string
	Flavor           string
	Network          zone
	State            string // IBM's lifecycle state
	Date             stamp
	Running, Desired version
	OS, DesiredOS    string `json:",omitempty"`
	Action           string `json:",omitempty"` // the reload, update or replace under way
	Replacing        bool   `json:",omitempty"` // a replace was accepted, though it may not show yet
	KnowsPrivate     bool   `json:",omitempty"`
}

func clusterOf(c *world.Cluster) cluster { return cluster{c, world.Get[clusterData](&c.Data)} }

func (c cluster) poolOf(p *world.Pool) pool { return pool{p, world.Get[poolData](&p.Data), c} }

func (c cluster) workerOf(n *world.Node) worker { return worker{n, world.Get[workerData](&n.Data), c} }

func (c cluster) pools() (pools []pool) {
	for _, p := range c.Pools {
		pools = append(pools, c.poolOf(p))
	}
	return pools
}

func (c cluster) workersWhere(match func(worker) bool) (workers []worker) {
	for _, n := range c.Nodes {
		if w := c.workerOf(n); match(w) {
			workers = append(workers, w)
		}
	}
	return workers
}

func (c cluster) liveWorkers() []worker {
	return c.workersWhere(func(w worker) bool { return w.State != stateDeleting })
}

func (c cluster) harsh(point string) bool { return c.World().Harsh(point) }

func (c cluster) classic() bool { return c.Provider == onClassic }

func (c cluster) masterUp() bool { return !c.MasterReady.IsZero() }

func (c cluster) minimumWorkers() int { return choose(c.Master.openShift(), 2, 1) }

func (c cluster) patches() int { return c.World().NewPatches(cloudName) }

func (c cluster) place() place {
	p, _ := locate(c.HomeZone, c.classic()) // checked on creation
	return p
}

func (c cluster) crn() string {
	return fmt.Sprintf("crn:v1:bluemix:public:containers-kubernetes:%s:a/%s:%s::", c.place().region, accountID, c.ID)
}

// in is the moment that lies d from now on the real cloud's clock.
func (c cluster) in(d time.Duration) time.Time { return c.Now().Add(c.World().Scale(d)) }

func (c cluster) reached(t time.Time) bool { return !t.IsZero() && !c.Now().Before(t) }

func (c cluster) busy(reason string) error {
	e := busy("%s", reason)
	if c.harsh(switchBusyIs400) {
		e.Status, e.Type = http.StatusBadRequest, "BadRequest"
	}
	return e
}

// repeated answers a request for what is already done or under way.
func (c cluster) repeated(reason string) (world.Reply, error) {
	if c.harsh(switchRepeatRefused) {
		return none, c.busy(reason)
	}
	return world.Reply{Status: http.StatusNoContent, NoEffect: true}, nil
}

func (s poolSettings) zoneIndex(name string) int {
	return slices.IndexFunc(s.Zones, func(z zone) bool { return z.Name == name })
}

// stamp is a status date, in Unix seconds.
type stamp int64

// advance dates a change. At speed many changes fall in one second, yet each gets a later date, as on the real cloud.
func (s *stamp) advance(now time.Time) { *s = max(*s+1, stamp(now.Unix())) }

func (s stamp) String() string {
	return time.Unix(int64(s), 0).UTC().Format("2006-01-02T15:04:05-0700")
}
