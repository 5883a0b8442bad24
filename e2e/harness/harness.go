// Package harness runs Slipway's real programs for end-to-end tests.
//
// One slipway-dev, without a worker, serves a whole test binary. Each test takes an [Env] on it, with a simulator
// tenant, a task queue and a worker of its own, so that tests can run side by side. A call that fails ends the test.
//
// The Temporal server runs as a process, because linking it would slow the build of every test binary.
package harness

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// The programs, by their installed names.
const (
	StarterProgram = "slipway"
	WorkerProgram  = "slipway-worker"
	DevProgram     = "slipway-dev"
)

// binVariable names a folder that holds the programs, as `make test` builds them.
const binVariable = "SLIPWAY_TEST_BIN"

// Patience bounds every wait. It is long, for the sake of loaded machines.
const Patience = 3 * time.Minute

var (
	// scratch holds what outlives one test.
	scratch string

	programs = map[string]func() (string, error){
		StarterProgram: builder(StarterProgram, "starter"),
		WorkerProgram:  builder(WorkerProgram, "worker"),
		DevProgram:     builder(DevProgram, "dev"),
	}

	shared struct {
		sync.Mutex
		dev *Dev
	}
)

// Main runs the tests and cleans up after them. Call it from TestMain: os.Exit(harness.Main(m)).
func Main(m *testing.M) int {
	var err error
	if scratch, err = os.MkdirTemp("", "slipway-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	// These tests mostly wait, so many more can run at once than there are cores. A -parallel flag still wins.
	if err = flag.Set("test.parallel", "12"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	code := m.Run()
	if shared.dev != nil {
		if shared.dev.exited() {
			fmt.Fprintf(os.Stderr, "the shared slipway-dev ended early:\n%s", shared.dev.log.tail())
			code = 1
		}
		if folder := os.Getenv(historiesVariable); folder != "" {
			if err := saveHistories(context.Background(), shared.dev.Temporal, folder); err != nil {
				fmt.Fprintln(os.Stderr, "saving histories:", err)
				code = 1
			}
		}
		shared.dev.Kill()
	}
	return code
}

// Shared returns the slipway-dev that tests share, and starts it on first use. To stop one, use [StartDev].
func Shared(t testing.TB) *Dev {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.dev == nil {
		dev := newDev(filepath.Join(scratch, "data"), "--no-worker")
		dev.Start(t)
		shared.dev = dev
	}
	return shared.dev
}

// Program returns the path of a program: in the folder that SLIPWAY_TEST_BIN names, or else freshly built.
func Program(t testing.TB, name string) string {
	t.Helper()
	if scratch == "" {
		t.Fatal("call harness.Main from TestMain")
	}
	path, err := programs[name]()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func builder(name, folder string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		if bin := os.Getenv(binVariable); bin != "" {
			return exec.LookPath(filepath.Join(bin, name))
		}
		path := filepath.Join(scratch, name)
		out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "example.com/slipway/cmd/"+folder).CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
		return path, nil
	})
}

// Command prepares a program with an environment that holds none of the developer's credentials or Temporal
// settings. Run it to its end yourself, or hand it to [Launch].
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Program(t, name), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + scratch, "TMPDIR=" + scratch, "GOGC=" + os.Getenv("GOGC")}
	return cmd
}

// Wait polls until done reports true.
func Wait(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !done(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
