package harness

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Process is one run of a program. It dies with the test binary, however that ends.
type Process struct {
	cmd  *exec.Cmd
	log  logBuffer
	done chan struct{}
}

// Launch starts a command that is killed when the test ends. Its output is shown if the test fails.
func Launch(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := launch(t, cmd)
	t.Cleanup(p.Kill)
	return p
}

func launch(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.log, &p.log
	require.NoError(t, cmd.Start())
	p.log.showOnFailure(t, filepath.Base(cmd.Path))

	// A test binary that panics or times out runs no clean-up, but its end closes the watchdog's input.
	watchdog := exec.Command("sh", "-c", `trap '' INT TERM HUP; read -r _; kill -9 "$0"`, strconv.Itoa(p.PID()))
	_, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		t.Fatalf("starting a watchdog: %v", err)
	}
	go func() {
		_ = cmd.Wait()
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
		close(p.done)
	}()
	return p
}

// Stdout runs a command that must succeed, and returns its standard output.
func Stdout(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, stdout, &stderr)
	return string(stdout)
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns all that the process has printed, on both streams.
func (p *Process) Log() string { return p.log.String() }

// WaitLog waits for output that matches a regular expression, and returns the match and its groups.
func (p *Process) WaitLog(t testing.TB, pattern string) (match []string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	Wait(t, "output that matches "+pattern, func() bool {
		exited := p.exited()
		match = wanted.FindStringSubmatch(p.Log())
		if match == nil && exited {
			t.Fatalf("%s ended without printing %s", filepath.Base(p.cmd.Path), pattern)
		}
		return match != nil
	})
	return match
}

// Wait waits for the process to end and returns its exit code, which is -1 after a signal.
func (p *Process) Wait(t testing.TB) int {
	t.Helper()
	Wait(t, filepath.Base(p.cmd.Path)+" to end", p.exited)
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal to a process that must still be running.
func (p *Process) Signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	require.NoError(t, p.cmd.Process.Signal(signal))
}

// Stop sends SIGTERM and requires a clean exit.
func (p *Process) Stop(t testing.TB) {
	t.Helper()
	p.Signal(t, syscall.SIGTERM)
	require.Zero(t, p.Wait(t), "exit code after SIGTERM")
}

// Kill sends SIGKILL and waits for the end. It does nothing to a process that has ended.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// Freeze sends SIGSTOP.
func (p *Process) Freeze(t testing.TB) {
	t.Helper()
	p.Signal(t, syscall.SIGSTOP)
}

// Thaw sends SIGCONT.
func (p *Process) Thaw(t testing.TB) {
	t.Helper()
	p.Signal(t, syscall.SIGCONT)
}

func (p *Process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
