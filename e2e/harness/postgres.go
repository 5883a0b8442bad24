package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/loopback"
	"example.com/slipway/internal/testenv"
)

// nobody is the user that runs PostgreSQL in place of root, which it refuses.
const nobody = 65534

// StartDevOnPostgres is [StartDev] with Temporal's state in a PostgreSQL of its own. Give it to [New] as Options.Dev.
func StartDevOnPostgres(t testing.TB, flags ...string) *Dev {
	t.Helper()
	return StartDev(t, append([]string{"--postgres", StartPostgres(t)}, flags...)...)
}

// StartPostgres runs an empty PostgreSQL server until the test ends, and returns a URL for slipway-dev's --postgres.
// Each setting is NAME=VALUE. Without any, the server is as durable as a production one.
func StartPostgres(t testing.TB, settings ...string) string {
	t.Helper()
	server, err := filepath.EvalSymlinks(testenv.Need(t, testenv.Postgres))
	require.NoError(t, err)
	// No other user can reach t.TempDir.
	data, err := os.MkdirTemp("", "slipway-postgres-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(data) })
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(t, os.Chown(data, nobody, nobody))
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = data, []string{"PGDATA=" + data, "LC_ALL=C"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
		return cmd
	}

	out, err := command(filepath.Join(filepath.Dir(server), "initdb"), "--username=temporal", "--auth=trust", "--encoding=UTF8", "--no-sync").CombinedOutput()
	require.NoError(t, err, "initdb, which must be in a folder that all users can reach:\n%s", out)

	free, err := loopback.Listen(0)
	require.NoError(t, err)
	port := free.Addr().(*net.TCPAddr).Port
	require.NoError(t, free.Close())
	args := []string{"-h", loopback.IP, "-p", strconv.Itoa(port), "-k", ""}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	p := Launch(t, command(server, args...))
	t.Cleanup(func() {
		// Unlike SIGKILL, this ends the server's children and frees its shared memory.
		_ = p.cmd.Process.Signal(syscall.SIGQUIT)
		<-p.done
	})
	p.WaitLog(t, "ready to accept connections")
	return fmt.Sprintf("postgres://temporal@%s/temporal", loopback.Address(port))
}
