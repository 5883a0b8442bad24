// Package testenv finds the outside data and programs that some tests need.
package testenv

import (
	"os"
	"testing"
)

// The environment variables that name outside data and programs.
const (
	// Shared is a folder holding clouds/specs and clouds/samples: the vendors' API documents and recorded replies.
	Shared = "SLIPWAY_TEST_SHARED"
	// TemporalCLI is the path of the temporal program.
	TemporalCLI = "SLIPWAY_TEST_TEMPORAL"
	// KubeAPIServer is the path of the kube-apiserver program.
	KubeAPIServer = "SLIPWAY_TEST_KUBE_APISERVER"
	// Etcd is the path of the etcd program.
	Etcd = "SLIPWAY_TEST_ETCD"
	// Postgres is the path of the postgres program, with initdb beside it.
	Postgres = "SLIPWAY_TEST_POSTGRES"
	// Compose is the path of the docker-compose program. No container engine is needed.
	Compose = "SLIPWAY_TEST_COMPOSE"
	// NPM is the path of the npm program.
	NPM = "SLIPWAY_TEST_NPM"
	// Long, set to 1, turns on the tests that take much time.
	Long = "SLIPWAY_TEST_LONG"
)

// Need returns the variable's value. Without one it skips the test, or fails it in CI.
func Need(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	switch {
	case value != "":
	case os.Getenv("CI") != "":
		t.Fatalf("%s must be set in CI", variable)
	default:
		t.Skipf("set %s to run this test", variable)
	}
	return value
}
