// Package workflows holds Slipway's stories. All that change a cluster are one story, told by [operation.run]:
// check the request, lock, plan, then for each step write once and wait. Nothing here knows a vendor.
package workflows

import (
	"encoding/json"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/lock"
)

// Register adds every workflow to a worker.
func Register(r worker.WorkflowRegistry) {
	named := func(name string) workflow.RegisterOptions { return workflow.RegisterOptions{Name: name} }
	for _, name := range []string{
		api.ProvisionCluster, api.ApplyCluster, api.UpgradeCluster, api.SetEndpoints, api.SetAllowList, api.ReloadWorkers, api.DeleteCluster,
	} {
		r.RegisterWorkflowWithOptions(changeCluster, named(name))
	}
	r.RegisterWorkflowWithOptions(describeCluster, named(api.DescribeCluster))
	r.RegisterWorkflowWithOptions(listClusters, named(api.ListClusters))
	r.RegisterWorkflowWithOptions(getKubeconfig, named(api.GetKubeconfig))
	r.RegisterWorkflowWithOptions(rolloutFleet, named(api.RolloutFleet))
	r.RegisterWorkflowWithOptions(auditFleet, named(api.AuditFleet))
	r.RegisterWorkflowWithOptions(clusterLock, named(lock.Workflow))
	r.RegisterWorkflowWithOptions(workerPassRecord, named(activities.PassWorkflow))
}

func describeCluster(ctx workflow.Context, input, extra converter.RawValue) (api.Description, error) {
	return read[api.Description](ctx, activities.ReadCluster, "Read the cluster", input, extra)
}

func listClusters(ctx workflow.Context, input, extra converter.RawValue) (api.ClusterList, error) {
	return read[api.ClusterList](ctx, activities.ReadClusters, "List the account's clusters", input, extra)
}

func getKubeconfig(ctx workflow.Context, input, extra converter.RawValue) (api.Kubeconfig, error) {
	return read[api.Kubeconfig](ctx, activities.FetchKubeconfig, "Fetch a kubeconfig and encrypt it", input, extra)
}

// read is a workflow of one activity, which takes no lock.
func read[T any](ctx workflow.Context, name, summary string, input, extra converter.RawValue) (result T, err error) {
	progress := api.Progress{State: api.StateRunning, Steps: []api.Step{}}
	if err := workflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) { return progress, nil }); err != nil {
		return result, err
	}
	request, err := requestOf(ctx, input, extra)
	if err == nil {
		err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, patient(summary, maxHeartbeat)), name, request).Get(ctx, &result)
	}
	progress.State = api.StateDone
	count(ctx, err)
	return result, public(err)
}

// requestOf takes a workflow's arguments raw. Decoded by the SDK, a misspelt key or a second argument would vanish.
func requestOf(ctx workflow.Context, input, extra converter.RawValue) (activities.Request, error) {
	var faults api.Faults
	data := input.Payload().GetData()
	if extra.Payload() != nil {
		faults.Add("", "the workflow takes one JSON object and was given several arguments; put all fields in one")
	}
	if len(data) > api.MaxRequestBytes {
		faults.Add("", "the request has %d bytes and the limit is 1 MiB; make it smaller", len(data))
	}
	return activities.Request{Workflow: workflow.GetInfo(ctx).WorkflowType.Name, JSON: data}, faults.Err()
}

// unmarshal is deterministic, whatever the JSON package caches on the way.
//
//workflowcheck:ignore
func unmarshal(data []byte, into any) error { return json.Unmarshal(data, into) }

// A lost worker is noticed after a heartbeat timeout between these bounds.
const (
	minHeartbeat = 8 * time.Second
	maxHeartbeat = 30 * time.Second
	// Each heartbeat is a write to Temporal's database, and nearly all are those of waits for the cloud, which take minutes anyway.
	maxQuietHeartbeat = 2 * time.Minute
)

// patient are the options of an activity that is safe to repeat and lasts as long as the cloud takes.
// Its retries add nothing to the history.
func patient(summary string, heartbeat time.Duration) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		Summary:             clip(markdown(summary)),
		StartToCloseTimeout: 30 * 24 * time.Hour,
		HeartbeatTimeout:    heartbeat,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 10 * time.Second},
	}
}

// brief are the options of an activity that calls no cloud.
func brief(summary string) workflow.ActivityOptions {
	options := patient(summary, 0)
	options.StartToCloseTimeout = 10 * time.Second
	return options
}
