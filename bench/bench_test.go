// Package bench measures Slipway's real programs against the simulator, beside OpenTofu if that is given.
// Run it with `make bench`. docs/performance.md has the method and the figures.
//
// A missed target is a result. Only work that fails, or that breaks a promise, fails the run.
package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/e2e/harness"
)

var (
	selected = flag.String("rows", "", "the rows to measure, separated by commas, or all")
	outDir   = flag.String("out", "", "the folder for results.md and performance.svg")
	quick    = flag.Bool("quick", false, "use small sizes, to try the benchmark itself")
	seed     = flag.Int64("seed", 1, "the seed of the random durations")
	rampTime = flag.Duration("ramp", 20*time.Minute, "how long the postgres row may take to put its operations in flight")
)

type row struct {
	name    string
	measure func(*testing.T)
}

// The stages run one after another. In a stage, each row has the machine to itself until it calls t.Parallel.
var stages = [][]row{
	{{"no-change", noChange}},
	{{"creates", creates}, {"waiting", waiting}, {"notice", notice}, {"rate-limit", rateLimit}, {"ibm-upgrade", ibmUpgrade}, {"operations", operations}, {"short", short}},
	{{"sizes", sizes}, {"workers", manyWorkers}, {"clusters", manyClusters}, {"postgres", postgres}},
}

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestBench(t *testing.T) {
	if *selected == "" {
		t.Skip("run make bench")
	}
	var names []string
	for _, r := range slices.Concat(stages...) {
		names = append(names, r.name)
	}
	wanted := strings.Split(*selected, ",")
	if *selected == "all" {
		wanted = names
	}
	require.Subset(t, names, wanted, "choose the rows from %s", strings.Join(names, ", "))

	began := time.Now()
	loads := []string{loadAverage(t)}
	for i, stage := range stages {
		t.Run(fmt.Sprint("stage ", i+1), func(t *testing.T) {
			for _, r := range stage {
				if slices.Contains(wanted, r.name) {
					t.Run(r.name, r.measure)
				}
			}
		})
		loads = append(loads, loadAverage(t))
	}

	text := results.markdown() + fmt.Sprintf("%d cores, %s, seed %d, %s in all. Load average at the start and after each stage: %s.\n",
		runtime.NumCPU(), runtime.Version(), *seed, time.Since(began).Round(time.Second), strings.Join(loads, ", "))
	if *quick {
		text += "These figures are of small sizes, and say nothing about the targets.\n"
	}
	fmt.Print("\n", text)
	if *outDir != "" {
		require.NoError(t, os.MkdirAll(*outDir, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(*outDir, "results.md"), []byte(text), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(*outDir, "performance.svg"), []byte(chart(results.figures)), 0o644))
	}
}

// sized picks the full size, or the small one of a quick run.
func sized[T any](full, small T) T {
	if *quick {
		return small
	}
	return full
}

// group runs subtests side by side, however many there are.
type group struct {
	t       *testing.T
	running sync.WaitGroup
}

func (g *group) run(name string, f func(*testing.T)) { g.running.Go(func() { g.t.Run(name, f) }) }

// wait ends the test if a subtest failed, so that no figure is made of part of the work.
func (g *group) wait() {
	if g.running.Wait(); g.t.Failed() {
		g.t.FailNow()
	}
}
