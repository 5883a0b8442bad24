// Package chaos tries to break the promises of docs/promises.md, and judges by the simulator's own record.
package chaos

import (
	"flag"
	"os"
	"testing"

	"example.com/slipway/e2e/harness"
)

var (
	all  = flag.Bool("all", false, "run the whole sweep and not a slice of it")
	seed = flag.Uint64("seed", 1, "picks the slice and the mixed faults")
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
