package service

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/nexus-rpc/sdk-go/nexus"
	"go.temporal.io/api/enums/v1"
	temporal "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporalnexus"

	"example.com/slipway/api"
	"example.com/slipway/client"
)

// nexusService offers the public workflows, and no others, to callers in other namespaces.
func nexusService() *nexus.Service {
	service := nexus.NewService(client.NexusService)
	for _, w := range api.Workflows {
		service.MustRegister(nexusOperation(w.Name))
	}
	return service
}

// nexusOperation passes the request on unread, so that the workflow checks it as strictly as any other.
func nexusOperation(workflow string) nexus.RegisterableOperation {
	type raw = converter.RawValue
	return temporalnexus.MustNewWorkflowRunOperationWithOptions(temporalnexus.WorkflowRunOperationOptions[raw, raw]{
		Name: workflow,
		Handler: func(ctx context.Context, request raw, call nexus.StartOperationOptions) (temporalnexus.WorkflowHandle[raw], error) {
			// Each delivery of one call has the same request id, and so leads to the same run.
			return temporalnexus.ExecuteUntypedWorkflow[raw](ctx, call, temporal.StartWorkflowOptions{
				ID:                    "nexus-" + workflow + "-" + cmp.Or(call.RequestID, rand.Text()),
				WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
			}, workflow, request)
		},
	})
}
