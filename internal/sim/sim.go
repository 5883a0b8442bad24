// Package sim simulates the managed Kubernetes APIs of OVHcloud, IONOS and IBM Cloud.
// See docs/simulator.md.
package sim

import (
	"cmp"
	"errors"
	"net/http"

	"example.com/slipway/internal/sim/ibm"
	"example.com/slipway/internal/sim/ionos"
	"example.com/slipway/internal/sim/kubeapi"
	"example.com/slipway/internal/sim/ovh"
	"example.com/slipway/internal/sim/world"
)

// The credentials that the simulated clouds accept, in every tenant.
const (
	OVHApplicationKey    = world.OVHApplicationKey
	OVHApplicationSecret = world.OVHApplicationSecret
	OVHConsumerKey       = world.OVHConsumerKey
	OVHClientID          = world.OVHClientID
	OVHClientSecret      = world.OVHClientSecret
	OVHAccessToken       = world.OVHAccessToken
	OVHProject           = world.OVHProject
	IONOSToken           = world.IONOSToken
	IONOSUsername        = world.IONOSUsername
	IONOSPassword        = world.IONOSPassword
	IBMAPIKey            = world.IBMAPIKey
)

// Options configure the default tenant, and are what other tenants start with.
type Options struct {
	Speed      float64 // how many times faster than the real clouds; 0 means 1
	Profile    string  // "kind" (the default) or "harsh"
	StateFile  string  // "" keeps everything in memory
	Seed       int64   // of ids, lags and jitter
	Jitter     float64 // each duration varies by up to this fraction, either way
	RateLimits bool    // enforce the vendors' rate limits, scaled by Speed
}

// Server is the simulator.
type Server struct {
	host *world.Host
}

// New makes a simulator, and opens the loopback listener of its clusters' Kubernetes API.
func New(o Options) (*Server, error) {
	host, err := world.NewHost(world.Config{
		Settings: world.Settings{
			Profile: cmp.Or(o.Profile, world.Kind), Speed: cmp.Or(o.Speed, 1),
			Seed: o.Seed, Jitter: o.Jitter, RateLimits: o.RateLimits,
		},
		StateFile: o.StateFile,
		Clouds:    []world.Cloud{ovh.Cloud{}, ionos.Cloud{}, ibm.Cloud{}},
		Workloads: kubeapi.Scheduler{},
	})
	if err != nil {
		return nil, err
	}
	addControlRoutes(host)
	if err := host.ServeKube(kubeapi.Handler(host)); err != nil {
		return nil, errors.Join(err, host.Close())
	}
	return &Server{host: host}, nil
}

// ServeHTTP serves the clouds' APIs and /_sim.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.host.ServeHTTP(w, r) }

// Close frees stalled requests, stops the Kubernetes API and closes the state file.
func (s *Server) Close() error { return s.host.Close() }
