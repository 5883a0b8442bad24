package activities

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
)

// Request is a workflow's input as the caller wrote it. It travels unparsed, so that 1.30 stays 1.30
// and a repeated key stays visible.
type Request struct {
	Workflow string `json:"workflow"`
	JSON     []byte `json:"json"`
}

// Order is a checked request, with what the workflow needs to know of its account.
type Order struct {
	Wish   plan.Wish  `json:"wish"`
	Vendor api.Cloud  `json:"cloud"`
	Pace   cloud.Pace `json:"pace"`
	// Searchable says that the namespace has Slipway's search attributes. Setting a missing one would stall the run.
	Searchable bool `json:"searchable,omitzero"`
}

func (a *Activities) checkRequest(ctx context.Context, r Request) (Order, error) {
	wish, err := wishOf(r)
	if err != nil {
		return Order{}, err
	}
	acct, err := a.accounts.Get(wish.Target.Account)
	if err != nil {
		return Order{}, err
	}
	if acct.ReadOnly && !wish.Options.DryRun {
		return Order{}, readOnly(acct.Name)
	}
	return Order{Wish: wish, Vendor: acct.Vendor, Pace: acct.Pace, Searchable: a.searchable(ctx)}, nil
}

func readOnly(account string) error {
	return api.Errorf(api.Protected, "account %q is readOnly; use dryRun, or an account that may write", account)
}

func decode[T any](r Request) (*T, error) {
	request := new(T)
	return request, api.Decode("", r.JSON, request)
}

func wishOf(r Request) (plan.Wish, error) {
	switch r.Workflow {
	case api.ProvisionCluster:
		q, err := decode[api.ProvisionRequest](r)
		return plan.Wish{Target: q.Target, Options: q.Options, Provision: &q.Spec}, err
	case api.ApplyCluster:
		q, err := decode[api.ApplyRequest](r)
		return plan.Wish{Target: q.Target, Options: q.Options, Rollout: q.Rollout, Apply: q}, err
	case api.UpgradeCluster:
		q, err := decode[api.UpgradeRequest](r)
		return plan.Wish{Target: q.Target, Options: q.Options, Rollout: q.Rollout, Upgrade: q}, err
	case api.SetEndpoints:
		q, err := decode[api.EndpointsRequest](r)
		return plan.Wish{Target: q.Target, Options: q.Options, Rollout: q.Rollout, Endpoints: q}, err
	case api.SetAllowList:
		q, err := decode[api.AllowListRequest](r)
		return plan.Wish{Target: q.Target, Options: q.Options, AllowList: &q.AllowListChange}, err
	case api.ReloadWorkers:
		q, err := decode[api.ReloadRequest](r)
		return plan.Wish{Target: q.Target, Options: q.Options, Rollout: q.Rollout, Reload: q}, err
	case api.DeleteCluster:
		q, err := decode[api.DeleteRequest](r)
		return plan.Wish{Target: q.Target, Options: q.Options, Delete: q}, err
	}
	return plan.Wish{}, api.Errorf(api.InvalidRequest, "%q is not a workflow that changes a cluster", r.Workflow)
}

// attributeProbe remembers for a minute whether the namespace has the search attributes.
type attributeProbe struct {
	mu      sync.Mutex
	present bool
	expires time.Time
}

// searchable probes with a query, which unlike the operator API is open to workers on Temporal Cloud.
func (a *Activities) searchable(ctx context.Context) bool {
	p := &a.attributes
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.expires) {
		return p.present
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	// STARTS_WITH is for keywords only, so an attribute of another type fails the query too.
	_, err := a.temporal.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
		Query: fmt.Sprintf("%s STARTS_WITH '?' AND %s STARTS_WITH '?' AND %s STARTS_WITH '?' AND %s STARTS_WITH '?'",
			api.AttributeAccount, api.AttributeCloud, api.AttributeCluster, api.AttributeState),
	})
	if _, missing := errors.AsType[*serviceerror.InvalidArgument](err); err != nil && !missing {
		activity.GetLogger(ctx).Warn("Can't tell whether the namespace has Slipway's search attributes", "error", err)
	}
	p.present, p.expires = err == nil, time.Now().Add(time.Minute)
	return p.present
}
