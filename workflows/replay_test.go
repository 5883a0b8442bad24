package workflows_test

import (
	"compress/gzip"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/lock"
	"example.com/slipway/workflows"
)

// A history that no longer replays is a running workflow that an upgrade of the worker would strand.
func TestSavedHistoriesReplay(t *testing.T) {
	files, err := filepath.Glob("testdata/*/*.json.gz")
	require.NoError(t, err)
	replayer := worker.NewWorkflowReplayer()
	workflows.Register(replayer)

	replayed := map[string]bool{}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			packed, err := os.Open(file)
			require.NoError(t, err)
			defer func() { require.NoError(t, packed.Close()) }()
			unpacked, err := gzip.NewReader(packed)
			require.NoError(t, err)
			history, err := client.HistoryFromJSON(unpacked, client.HistoryJSONOptions{})
			require.NoError(t, err)

			started := history.Events[0].GetWorkflowExecutionStartedEventAttributes()
			replayed[started.GetWorkflowType().GetName()] = true
			require.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history,
				worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: started.GetWorkflowId(), RunID: started.GetOriginalExecutionRunId()}}))
		})
	}

	require.True(t, replayed[lock.Workflow] && replayed[activities.PassWorkflow])
	for _, w := range api.Workflows {
		require.True(t, replayed[w.Name], "no saved history of %s", w.Name)
	}
}
