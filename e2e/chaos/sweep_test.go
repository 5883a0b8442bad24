package chaos

import (
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"

	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

const (
	// mixedRuns is the number of runs with mixed faults, for each scenario and profile.
	mixedRuns = 3
	// sliceRuns is the number of runs that a slice takes from each of its scenarios, beside a clean and a mixed one.
	sliceRuns = 4
)

// sweep runs trials side by side, as fast as Temporal takes them.
type sweep struct {
	*rig
	tally
	// door is held from a run's start to its first request. That takes longer the busier Temporal is, so the sweep
	// never runs so much at once that polls would miss the lag.
	door chan struct{}
	// processes bounds the real workers.
	processes chan struct{}
}

func newSweep(t *testing.T) *sweep {
	return &sweep{rig: newRig(t, harness.Shared(t)), door: make(chan struct{}, 1), processes: make(chan struct{}, 12)}
}

func TestSweep(t *testing.T) {
	list, profiles := scenarios(t), []string{kindProfile, harshProfile}
	if !*all {
		t.Parallel()
		list, profiles = onePerKind(list), []string{harshProfile}
	}
	s, began := newSweep(t), time.Now()
	var running sync.WaitGroup
	for i, sc := range list {
		running.Go(func() { t.Run(sc.String(), func(t *testing.T) { s.scenario(t, sc, profiles, *all || i == 0) }) })
	}
	running.Wait()
	if *all {
		s.print(os.Stdout, time.Since(began))
	} else {
		s.print(t.Output(), time.Since(began))
	}
}

// seeded returns random numbers that depend on the seed and on what they are for.
func seeded(purpose string) *rand.Rand {
	hash := fnv.New64()
	_, _ = hash.Write([]byte(purpose))
	return rand.New(rand.NewPCG(*seed, hash.Sum64()))
}

func sample[T any](random *rand.Rand, items []T, n int) []T {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items[:min(n, len(items))]
}

func onePerKind(list []scenario) (chosen []scenario) {
	for _, sc := range sample(seeded("scenarios"), list, len(list)) {
		if !slices.ContainsFunc(chosen, func(c scenario) bool { return c.kind == sc.kind || c.workflow == sc.workflow }) {
			chosen = append(chosen, sc)
		}
	}
	return chosen
}

// cleanRuns runs a scenario without faults. They run whatever -run says, since the other trials derive from them.
func (s *sweep) cleanRuns(t *testing.T, sc scenario, profiles ...string) (clean []*trial) {
	for _, profile := range profiles {
		clean = append(clean, &trial{scenario: sc, profile: profile, name: profile + "-clean"})
	}
	s.newCrew(t, timeout, clean...).serve(t)
	for _, tr := range clean {
		tr.prepare(t)
		s.admit(t, tr)
	}
	for _, tr := range clean {
		tr.finish(t)
		s.add(tr, t.Failed())
	}
	if t.Failed() {
		t.FailNow()
	}
	return clean
}

func (s *sweep) scenario(t *testing.T, sc scenario, profiles []string, withCrashes bool) {
	random := seeded(sc.String())
	var long, short, killed []*trial
	for _, clean := range s.cleanRuns(t, sc, profiles...) {
		reads, writes := clean.derive(replyFaults)
		killedReads, killedWrites := clean.derive(crashes)
		mixed := mixedRuns
		if !*all {
			// Late replies to all the reads of a long run would take minutes.
			reads = slices.DeleteFunc(reads, func(tr *trial) bool { return tr.shots[0].Kind == simtest.LateReply })
			reads, writes, mixed = sample(random, reads, 1), sample(random, writes, sliceRuns-1), 1
			killedReads, killedWrites = nil, []*trial{killedWrites[0], killedWrites[len(killedWrites)-1]}
		}
		for number := range mixed {
			reads = append(reads, clean.mixed(number+1, random))
		}
		long, short, killed = append(long, reads...), append(short, writes...), slices.Concat(killed, killedReads, killedWrites)
	}

	var running errgroup.Group
	running.SetLimit(32)
	if withCrashes {
		running.Go(func() error {
			t.Run("crashes", func(t *testing.T) { s.crash(t, killed) })
			return nil
		})
	}
	trials := slices.Concat(long, short)
	s.newCrew(t, timeout, trials...).serve(t)
	for _, tr := range trials {
		running.Go(func() error {
			t.Run(tr.name, func(t *testing.T) {
				tr.prepare(t)
				s.admit(t, tr)
				s.conclude(t, tr)
			})
			return nil
		})
	}
	_ = running.Wait()
}

func (s *sweep) admit(t *testing.T, tr *trial) {
	s.door <- struct{}{}
	defer func() { <-s.door }()
	tr.start(t)
	select {
	case <-tr.wire.called:
	case <-time.After(harness.Patience):
	}
}

func (s *sweep) conclude(t *testing.T, tr *trial) {
	tr.finish(t)
	s.add(tr, t.Failed())
	// A mixed fault waits for the nth poll, and there may be fewer this time.
	if !strings.Contains(tr.name, "mixed") {
		assert.Empty(t, tr.missed(), "the fault never struck here")
	}
}

// crash runs trials on one real worker, and kills it whenever their requests have stalled. One kill strikes many,
// and is a further crash, at a random moment, for those that are not stalled just then.
func (s *sweep) crash(t *testing.T, trials []*trial) {
	s.processes <- struct{}{}
	defer func() { <-s.processes }()
	c := s.newCrew(t, crashTimeout, trials...)
	for _, tr := range trials {
		tr.prepare(t)
	}
	worker := c.launch(t)

	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var running sync.WaitGroup
		for _, tr := range trials {
			running.Go(func() {
				t.Run(tr.name, func(t *testing.T) {
					tr.start(t)
					s.conclude(t, tr)
				})
			})
		}
		running.Wait()
	}()
	for {
		select {
		case <-ended:
			return
		case <-time.After(poll):
		}
		if slices.ContainsFunc(trials, func(tr *trial) bool { return tr.wire.stalledFor() > crashTimeout/2 }) {
			for _, tr := range trials {
				tr.wire.markKilled()
			}
			worker.Kill()
			s.countKill()
			worker = c.launch(t)
		}
	}
}
