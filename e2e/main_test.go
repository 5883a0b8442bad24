// Package e2e tests Slipway as its users run it: real programs, a real Temporal server and the simulated clouds.
package e2e

import (
	"os"
	"testing"

	"example.com/slipway/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
