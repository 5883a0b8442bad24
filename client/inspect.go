package client

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"example.com/slipway/api"
)

// Info is what Temporal knows of an operation. Reading it needs no worker.
type Info struct {
	ID        string `json:"id"`
	Workflow  string `json:"workflow"`
	TaskQueue string `json:"taskQueue"`
	// Status is Temporal's: Running, Completed, Failed, Canceled, Terminated or TimedOut.
	Status    string    `json:"status"`
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// Waiting holds what the pending activities say that they wait for. Only [Handle.Info] fills it.
	Waiting []string `json:"waiting,omitzero"`
}

// Running reports whether the operation has yet to end.
func (i Info) Running() bool { return i.EndedAt.IsZero() }

func infoOf(execution *workflow.WorkflowExecutionInfo) Info {
	info := Info{
		ID:        execution.GetExecution().GetWorkflowId(),
		Workflow:  execution.GetType().GetName(),
		TaskQueue: execution.GetTaskQueue(),
		Status:    execution.GetStatus().String(),
		StartedAt: execution.GetStartTime().AsTime(),
	}
	if execution.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING && execution.GetCloseTime() != nil {
		info.EndedAt = execution.GetCloseTime().AsTime()
	}
	return info
}

// Info describes the operation, with the heartbeats of its own activities and those of its first few children.
func (h *Handle) Info(ctx context.Context) (Info, error) {
	const maxChildren = 8
	described, err := h.client.temporal.DescribeWorkflowExecution(ctx, h.id, "")
	if err != nil {
		return Info{}, h.failure(err)
	}
	info := infoOf(described.GetWorkflowExecutionInfo())
	if !info.Running() {
		return info, nil
	}
	pending := described.GetPendingActivities()
	children := described.GetPendingChildren()
	for _, child := range children[:min(len(children), maxChildren)] {
		// A child that can't be read costs only detail.
		if described, err := h.client.temporal.DescribeWorkflowExecution(ctx, child.GetWorkflowId(), ""); err == nil {
			pending = append(pending, described.GetPendingActivities()...)
		}
	}
	for _, activity := range pending {
		var beat api.Heartbeat
		if h.client.converter.FromPayloads(activity.GetHeartbeatDetails(), &beat) == nil && beat.Waiting != "" {
			info.Waiting = append(info.Waiting, beat.Waiting)
		}
	}
	slices.Sort(info.Waiting)
	info.Waiting = slices.Compact(info.Waiting)
	return info, nil
}

// Running lists the namespace's running operations. One that has only just started or ended may be listed wrongly.
func (c *Client) Running(ctx context.Context) ([]Info, error) {
	types := make([]string, len(api.Workflows))
	for i, w := range api.Workflows {
		types[i] = "'" + w.Name + "'"
	}
	// Slipway's own search attributes are no help: a namespace may lack them.
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: "ExecutionStatus = 'Running' AND WorkflowType IN (" + strings.Join(types, ", ") + ")",
	}
	var running []Info
	for {
		page, err := c.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, fmt.Errorf("list the running operations: %w", err)
		}
		for _, execution := range page.GetExecutions() {
			running = append(running, infoOf(execution))
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return running, nil
		}
	}
}

// HasWorker reports whether a worker has polled a task queue lately. Temporal remembers a lost one for some minutes.
func (c *Client) HasWorker(ctx context.Context, taskQueue string) (bool, error) {
	queue, err := c.temporal.DescribeTaskQueue(ctx, taskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return false, fmt.Errorf("describe the task queue %q: %w", taskQueue, err)
	}
	return len(queue.GetPollers()) > 0, nil
}
