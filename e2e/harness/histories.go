package harness

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// historiesVariable names a folder into which Main saves a sample of the histories that the tests made.
const historiesVariable = "SLIPWAY_TEST_SAVE_HISTORIES"

// maxSavedEvents keeps the saved histories small.
const maxSavedEvents = 1500

// saveHistories saves each history that shows something which those saved before it do not:
// a workflow type with an activity, a signal or a kind of event.
func saveHistories(ctx context.Context, address, folder string) error {
	c, err := client.DialContext(ctx, client.Options{HostPort: address})
	if err != nil {
		return err
	}
	defer c.Close()
	seen := map[string]bool{}
	for request := (&workflowservice.ListWorkflowExecutionsRequest{}); ; {
		page, err := c.ListWorkflow(ctx, request)
		if err != nil {
			return err
		}
		for _, info := range page.GetExecutions() {
			if info.GetHistoryLength() > maxSavedEvents || info.GetCloseTime() == nil {
				continue
			}
			var h history.History
			run := info.GetExecution()
			for events := c.GetWorkflowHistory(ctx, run.GetWorkflowId(), run.GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
				event, err := events.Next()
				if err != nil {
					return err
				}
				h.Events = append(h.Events, event)
			}
			name, before := info.GetType().GetName(), len(seen)
			maps.Copy(seen, traits(name, &h))
			if len(seen) > before && !strings.HasPrefix(name, "temporal-sys") {
				if err := saveHistory(filepath.Join(folder, fmt.Sprintf("%s-%s.json.gz", name, run.GetRunId()[28:])), &h); err != nil {
					return err
				}
			}
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return nil
		}
	}
}

func traits(workflow string, h *history.History) map[string]bool {
	found := map[string]bool{}
	for _, event := range h.Events {
		found[strings.Join([]string{
			workflow, event.GetEventType().String(),
			event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName(),
			event.GetWorkflowExecutionSignaledEventAttributes().GetSignalName(),
			event.GetWorkflowExecutionStartedEventAttributes().GetInitiator().String(),
		}, " ")] = true
	}
	return found
}

func saveHistory(file string, h *history.History) error {
	data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(h)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(data)
	if err = errors.Join(err, packer.Close(), os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(file, packed.Bytes(), 0o644)
}
