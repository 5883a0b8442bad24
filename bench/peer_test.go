package bench

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/slipway/e2e/harness"
	"example.com/slipway/e2e/tofu"
	"example.com/slipway/internal/sim/simtest"
)

// defaultParallelism is OpenTofu's own.
const defaultParallelism = 10

// peer is OpenTofu with a vendor's provider, on a simulator tenant of its own.
type peer struct {
	*tofu.Workspace
	sim      *simtest.Client
	clusters int
}

// newPeer returns nil if OpenTofu is not given, and for IBM, whose provider is not run.
func newPeer(t *testing.T, kind harness.Kind, speed float64, clusters int) *peer {
	t.Helper()
	programs, err := tofu.FromEnvironment()
	if err != nil {
		say(t, "no peer: "+err.Error())
	}
	if err != nil || kind != harness.KindOVH && kind != harness.KindIONOS {
		return nil
	}
	p := &peer{sim: simtest.New(t, harness.Shared(t).Sim).Tenant(t, "peer-"+strings.ToLower(rand.Text()[:10])), clusters: clusters}
	p.sim.Settings(simtest.Settings{Speed: speed, Jitter: jitter, Seed: *seed})
	p.Workspace, err = programs.New(t.Context(), t.TempDir(), p.sim.URL, os.DirFS(filepath.Join("testdata", string(kind))))
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return p
}

func (p *peer) args(verb string, parallelism int) []string {
	args := []string{verb, "-json", fmt.Sprint("-parallelism=", parallelism), fmt.Sprint("-var=clusters=", p.clusters)}
	if verb == "apply" {
		args = append(args, "-auto-approve")
	}
	return args
}

// apply returns when each cluster that it created was reported done, by name.
func (p *peer) apply(t *testing.T, parallelism int) (map[string]time.Time, error) {
	t.Helper()
	out, err := p.Run(t.Context(), p.args("apply", parallelism)...)
	done := map[string]time.Time{}
	for lines := json.NewDecoder(bytes.NewReader(out)); lines.More(); {
		var line struct {
			Type string    `json:"type"`
			Time time.Time `json:"@timestamp"`
			Hook struct {
				Resource struct {
					Key int `json:"resource_key"`
				} `json:"resource"`
			} `json:"hook"`
		}
		require.NoError(t, lines.Decode(&line))
		if line.Type == "apply_complete" {
			done[clusterName(line.Hook.Resource.Key)] = line.Time
		}
	}
	return done, err
}

// create is an apply that must create every cluster.
func (p *peer) create(t *testing.T, parallelism int) map[string]time.Time {
	t.Helper()
	done, err := p.apply(t, parallelism)
	require.NoError(t, err)
	require.Len(t, done, p.clusters)
	return done
}

// createWeighed creates the clusters, and returns the most MiB that OpenTofu and its provider took together.
func (p *peer) createWeighed(t *testing.T) (peak float64) {
	t.Helper()
	cmd := p.Command(t.Context(), p.args("apply", defaultParallelism)...)
	require.NoError(t, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			require.NoError(t, err)
			return peak
		case <-time.After(100 * time.Millisecond):
			peak = max(peak, familyMemory(cmd.Process.Pid))
		}
	}
}
