package engine

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

func TestMainJobOnTheHarshSimulator(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, 2, harness.Options{Profile: "harsh"})
		w.requireOn(w.spec.Version)
		workers := w.truth().Workers

		dry := w.upgrade(2)
		dry.DryRun = true
		var planned api.Result
		w.withoutWrites(func() { planned = w.Change(api.UpgradeCluster, dry) })
		result := w.Change(api.UpgradeCluster, w.upgrade(2))
		require.True(t, planned.Changed && result.Changed)
		require.Equal(t, titles(planned.Steps), titles(result.Steps))
		require.Equal(t, w.spec.Version.Plus(2), result.Cluster.Version)
		w.requireOn(w.spec.Version.Plus(2))
		require.Equal(t, 2, w.truth().Upgrades)
		w.withoutWrites(func() { require.False(t, w.Change(api.UpgradeCluster, w.upgrade(2)).Changed) })

		if passes := map[harness.Kind]int{harness.KindVPC: 1, harness.KindClassic: 2}[kind]; passes > 0 {
			w.requireEachReloaded(1)
			status := w.Change(api.SetEndpoints, w.goPrivate()).Cluster.Endpoints
			truth := w.truth()
			require.True(t, truth.Private && !truth.Public && status.Private && !status.Public)
			require.Equal(t, passes, truth.Refreshes)
			require.Equal(t, workers-1, truth.MinReadyWorkers)
			w.requireEachReloaded(1 + passes)
			w.withoutWrites(func() { require.False(t, w.Change(api.SetEndpoints, w.goPrivate()).Changed) })
		}

		remove := api.DeleteRequest{Target: w.target, Confirm: w.spec.Name}
		require.NotEmpty(t, w.Change(api.DeleteCluster, remove).Warnings)
		require.Empty(t, w.Sim.Clusters())
		require.False(t, w.Change(api.DeleteCluster, remove).Changed, "an id that is gone is success")
	})
}

func TestMainJobThroughTheTemporalCLI(t *testing.T) {
	cli := testenv.Need(t, testenv.TemporalCLI)
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		env := harness.New(t, harness.Options{})
		execute := func(workflow, example string) api.Result {
			// One id for every step: a caller may choose and reuse any.
			cmd := exec.CommandContext(env.Context(), cli, "workflow", "execute", "--address", env.Dev.Temporal, "--disable-config-file", "--disable-config-env",
				"--task-queue", env.TaskQueue, "--workflow-id", "my change #1 / "+env.TaskQueue, "--type", workflow, "--input-file", kind.Example(example), "-o", "json")
			var answer struct{ Result api.Result }
			require.NoError(t, json.Unmarshal([]byte(harness.Stdout(t, cmd)), &answer))
			require.True(t, answer.Result.Changed)
			return answer.Result
		}

		cluster := execute(api.ProvisionCluster, "provision").Cluster
		execute(api.UpgradeCluster, "upgrade")
		truth := env.Sim.Cluster(cluster.ID)
		require.Equal(t, string(cluster.Version.Plus(2)), truth.Version)
		if kind == harness.KindClassic {
			require.True(t, truth.Public && !truth.Private)
			execute(api.SetEndpoints, "go-private")
			truth = env.Sim.Cluster(cluster.ID)
			require.True(t, truth.Private && !truth.Public)
			require.Equal(t, []int{27, 8}, []int{truth.WorkerReloads, truth.MinReadyWorkers})
		}
		execute(api.DeleteCluster, "delete")
		require.Empty(t, env.Sim.Clusters())
	})
}
