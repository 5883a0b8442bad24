package simtest

import (
	"time"

	"example.com/slipway/internal/sim/world"
)

// The shapes of the /_sim API.
type (
	Cluster   = world.Truth
	Fault     = world.Fault
	FaultKind = world.FaultKind
	Request   = world.Entry
	Totals    = world.Totals
	Log       = world.Log
)

// Settings changes a tenant's behaviour. Fields left zero stay as they are.
type Settings struct {
	Profile           string          `json:"profile,omitempty"`
	Speed             float64         `json:"speed,omitempty"`
	Seed              int64           `json:"seed,omitempty"`
	Jitter            float64         `json:"jitter,omitempty"`
	RateLimits        *bool           `json:"rateLimits,omitempty"`
	RequestsPerMinute map[string]int  `json:"requestsPerMinute,omitempty"`
	Switches          map[string]bool `json:"switches,omitempty"`
}

// For converts a wall-clock time for a Fault's Delay or Duration.
func For(d time.Duration) world.Duration { return world.Duration(d) }

// The kinds of fault, which package world describes.
const (
	ErrorBefore    = world.ErrorBefore
	ErrorAfter     = world.ErrorAfter
	DropReply      = world.DropReply
	LateReply      = world.LateReply
	LateRequest    = world.LateRequest
	RateLimit      = world.RateLimit
	HTMLError      = world.HTMLError
	EmptyReply     = world.EmptyReply
	NotFound       = world.NotFound
	ExpiredToken   = world.ExpiredToken
	BadCredentials = world.BadCredentials
	Busy           = world.Busy
	UnknownStatus  = world.UnknownStatus
	Outage         = world.Outage
	Echo           = world.Echo
	StallBefore    = world.StallBefore
	StallAfter     = world.StallAfter
	StaleReady     = world.StaleReady
	Fail           = world.Fail
	Unhealthy      = world.Unhealthy
	Freeze         = world.Freeze
	UpgradeStays   = world.UpgradeStays
	Unreachable    = world.Unreachable
	VendorPatch    = world.VendorPatch
	VendorUpgrade  = world.VendorUpgrade
	NewPatch       = world.NewPatch
	Autoscale      = world.Autoscale
	DeleteCluster  = world.DeleteCluster
	RemoveWorker   = world.RemoveWorker
)

// Special values of a Fault's Count, and of its Pool and Worker.
const (
	Forever = world.Forever
	Anyone  = world.Anyone
)
