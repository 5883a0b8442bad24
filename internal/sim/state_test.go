package sim_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

func TestStateSurvivesAKillInMidOperation(t *testing.T) {
	t.Parallel()
	open := func(file string) *wire {
		return &wire{Client: simtest.Start(t, sim.Options{Speed: fast, StateFile: file}).Tenant(t, "kept"), t: t}
	}
	live, copied := filepath.Join(t.TempDir(), "state"), filepath.Join(t.TempDir(), "state")
	w := open(live)
	k := w.ovhCluster("a")
	cluster, pool := w.ionosCluster("b")
	w.Inject(simtest.Fault{Kind: simtest.Freeze})
	w.want(200, "POST", k+"/update", `{"strategy":"NEXT_MINOR"}`)
	w.want(202, "PUT", pool, `{"properties":{"nodeCount":4}}`)

	// What a kill leaves: the file of a simulator that was never closed, ending in half a line.
	saved, err := os.ReadFile(live)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(copied, append(saved, `{"tenant":"ke`...), 0o600))
	restarted := open(copied)
	require.Equal(t, w.Clusters(), restarted.Clusters())
	require.Equal(t, w.get(cluster, "properties"), restarted.get(cluster, "properties"))
	restarted.Clear()
	require.Equal(t, "1.33", restarted.WaitSettled("a").Version)
	require.Equal(t, 4, restarted.WaitSettled("b").ReadyWorkers)
	restarted.ovhCluster("c")
	require.Len(t, restarted.Clusters(), 3, "a new id repeats no old one")
}

func TestAStateFileOfAnotherFormatIsRefused(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "state")
	require.NoError(t, os.WriteFile(file, []byte(`{"format":999}`+"\n"), 0o600))
	_, err := sim.New(sim.Options{StateFile: file})
	require.ErrorContains(t, err, "remove it to start afresh")
}
