package bench

import (
	"fmt"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"example.com/slipway/e2e/harness"
)

const mebibyte = 1 << 20

// usage is what a process has taken: resident MiB, of which own is not backed by a file, and CPU seconds.
type usage struct{ resident, own, peak, cpu float64 }

func usageOf(t *testing.T, p *harness.Process) usage {
	t.Helper()
	process, err := procfs.NewProc(p.PID())
	require.NoError(t, err, "the benchmark needs Linux's /proc")
	status, err := process.NewStatus()
	require.NoError(t, err)
	stat, err := process.Stat()
	require.NoError(t, err)
	return usage{float64(status.VmRSS) / mebibyte, float64(status.RssAnon) / mebibyte, float64(status.VmHWM) / mebibyte, stat.CPUTime()}
}

// familyMemory is the resident MiB of a process and its children.
func familyMemory(pid int) (total float64) {
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		// A process may have ended since it was listed.
		if stat, err := process.Stat(); err == nil && (stat.PID == pid || stat.PPID == pid) {
			total += float64(stat.ResidentMemory()) / mebibyte
		}
	}
	return total
}

func machine(t *testing.T) procfs.FS {
	t.Helper()
	fs, err := procfs.NewDefaultFS()
	require.NoError(t, err, "the benchmark needs Linux's /proc")
	return fs
}

// machineCPU is the CPU seconds that all processes have taken.
func machineCPU(t *testing.T) float64 {
	t.Helper()
	stat, err := machine(t).Stat()
	require.NoError(t, err)
	cpu := stat.CPUTotal
	return cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ
}

func loadAverage(t *testing.T) string {
	t.Helper()
	load, err := machine(t).LoadAvg()
	require.NoError(t, err)
	return fmt.Sprintf("%.2f", load.Load1)
}
