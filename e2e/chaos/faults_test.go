package chaos

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"time"

	"example.com/slipway/internal/sim/simtest"
)

var (
	replyFaults = []simtest.FaultKind{
		simtest.LateReply, simtest.RateLimit, simtest.ErrorBefore, simtest.ErrorAfter, simtest.DropReply, simtest.HTMLError,
		simtest.EmptyReply, simtest.NotFound, simtest.ExpiredToken, simtest.Busy, simtest.UnknownStatus,
	}
	// crashes hold a request while its worker is killed.
	crashes = []simtest.FaultKind{simtest.StallBefore, simtest.StallAfter}
)

// aimed is a fault for the next request that has this one's method and route.
func aimed(kind simtest.FaultKind, at simtest.Request) simtest.Fault {
	f := simtest.Fault{Kind: kind, Method: at.Method, Route: at.Route}
	switch kind {
	case simtest.LateReply:
		f.Delay = simtest.For(time.Minute)
	case simtest.LateRequest:
		// After the client has given up, and so soon that the effect still shows within grace.
		f.Delay = simtest.For(timeout + (grace-lag)/2)
	}
	return f
}

// canTake says whether the request has what a fault spoils: a body to lose, a status to garble, a token to expire.
func (x exchange) canTake(kind simtest.FaultKind) bool {
	switch kind {
	case simtest.EmptyReply:
		return x.hasBody
	case simtest.UnknownStatus:
		return x.hasStatus
	case simtest.ExpiredToken:
		return path.Base(x.Route) != "time"
	}
	return true
}

// writes returns the first and the last write of each route. Those between repeat one of them.
func (tr *trial) writes() (writes []exchange) {
	effects := slices.DeleteFunc(slices.Clone(tr.exchanges), func(x exchange) bool { return !x.Effect })
	for i, x := range effects {
		if !slices.ContainsFunc(effects[:i], x.sameRoute) || !slices.ContainsFunc(effects[i+1:], x.sameRoute) {
			writes = append(writes, x)
		}
	}
	return writes
}

// reads returns each route that is read before the first write, and again after each write. Logins count as reads.
func (tr *trial) reads(kind simtest.FaultKind) (reads []exchange) {
	for _, x := range tr.exchanges {
		i := slices.IndexFunc(reads, func(y exchange) bool { return x.sameRoute(y) && (x.phase == y.phase || slices.Contains(crashes, kind)) })
		switch {
		case x.Write || !x.canTake(kind):
		case i < 0:
			reads = append(reads, x)
		case reads[i].phase == 0:
			// A kill takes long to notice, so each route gets one, after the first write if it is read then.
			reads[i] = x
		}
	}
	return reads
}

// derive returns a clean run's trials for some kinds of fault: for each, one with all the reads and one for each write.
func (tr *trial) derive(kinds []simtest.FaultKind) (reads, writes []*trial) {
	for _, kind := range kinds {
		var shots []shot
		for _, x := range tr.reads(kind) {
			shots = append(shots, shot{aimed(kind, x.Request), x.phase})
		}
		reads = append(reads, tr.with(fmt.Sprintf("%s-reads", kind), shots...))
		for _, x := range tr.writes() {
			if x.canTake(kind) {
				name := fmt.Sprintf("%s-write%d-%s-%s", kind, x.phase+1, x.Method, path.Base(x.Route))
				writes = append(writes, tr.with(name, shot{aimed(kind, x.Request), x.phase}))
			}
		}
	}
	return reads, writes
}

// mixed returns a trial with one fault of each kind at random: half on writes, and half on reads deep inside waits.
func (tr *trial) mixed(number int, random *rand.Rand) *trial {
	kinds := append(slices.Clone(replyFaults), simtest.LateRequest)
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	var shots []shot
	for i, kind := range kinds {
		fit := slices.DeleteFunc(slices.Clone(tr.exchanges), func(x exchange) bool { return x.Write != (i%2 == 0) || !x.canTake(kind) })
		if len(fit) == 0 {
			continue
		}
		n := random.IntN(len(fit))
		s := shot{aimed(kind, fit[n].Request), fit[n].phase}
		for _, earlier := range fit[:n] {
			if earlier.phase == s.phase && earlier.sameRoute(fit[n]) {
				s.Skip++
			}
		}
		shots = append(shots, s)
	}
	return tr.with(fmt.Sprintf("mixed%d", number), shots...)
}

func (tr *trial) with(name string, shots ...shot) *trial {
	return &trial{scenario: tr.scenario, profile: tr.profile, name: tr.profile + "-" + name, shots: shots, clean: tr}
}

// missed lists the routes that a fault was aimed at and never struck.
func (tr *trial) missed() (routes []string) {
	for _, s := range tr.shots {
		if !slices.ContainsFunc(tr.exchanges, func(x exchange) bool {
			return x.struck && x.Fault == s.Kind && x.Method == s.Method && x.Route == s.Route
		}) {
			routes = append(routes, s.Method+" "+s.Route)
		}
	}
	return routes
}
