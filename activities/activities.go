// Package activities does all of Slipway's I/O. Each activity resolves the account, calls the cloud or the cluster,
// asks package plan what that means, and says in its heartbeat what it is waiting for.
package activities

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"example.com/slipway/api"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// The names of the activities. Those that send and await a step's write are named by its [plan.Kind].
const (
	CheckRequest   = "CheckRequest"
	LockCluster    = "LockCluster"
	PlanChange     = "PlanChange"
	LookAtCluster  = "LookAtCluster"
	ConfirmCluster = "ConfirmCluster"
	UnlockCluster  = "UnlockCluster"
	WatchHolder    = "WatchHolder"

	BeginRoll     = "BeginRoll"
	ChooseWorkers = "ChooseWorkers"
	DrainWorker   = "DrainWorker"
	DrainPool     = "DrainPool"
	UncordonNodes = "UncordonNodes"

	ReadCluster     = "ReadCluster"
	ReadClusters    = "ReadClusters"
	FetchKubeconfig = "FetchKubeconfig"
)

// Activities holds what the activities of one worker process share.
type Activities struct {
	accounts account.Set
	readers  map[string]*watch.Reader
	temporal client.Client

	attributes attributeProbe
	held       atomic.Int64
}

// New returns the activities for the given accounts.
func New(accounts account.Set, temporal client.Client) *Activities {
	a := &Activities{accounts: accounts, readers: map[string]*watch.Reader{}, temporal: temporal}
	for name, acct := range accounts {
		a.readers[name] = watch.NewReader(acct.Cloud, acct.Pace.PollInterval.Duration())
	}
	return a
}

// Register adds every activity to a worker.
func (a *Activities) Register(r worker.ActivityRegistry) {
	register(r, CheckRequest, a.checkRequest)
	register(r, LockCluster, onAccount(a, (*session).lockCluster))
	register(r, PlanChange, onAccount(a, (*session).planChange))
	register(r, LookAtCluster, onAccount(a, (*session).lookAtCluster))
	register(r, ConfirmCluster, onAccount(a, (*session).confirmCluster))
	register(r, UnlockCluster, onAccount(a, (*session).unlockCluster))
	register(r, WatchHolder, a.watchHolder)

	waiters := map[string]bool{}
	for _, kind := range plan.Writes {
		register(r, string(kind), onAccount(a, (*session).send))
		waiters[kind.Waiter()] = true
	}
	waiters[plan.WaitForWorkers.Waiter()] = true
	for name := range waiters {
		register(r, name, onAccount(a, (*session).await))
	}
	register(r, plan.WaitForLeftovers.Waiter(), onAccount(a, (*session).awaitLeftovers))
	register(r, plan.WaitForPrivateEndpoint.Waiter(), onAccount(a, (*session).awaitPrivateEndpoint))

	register(r, BeginRoll, onAccount(a, (*session).beginRoll))
	register(r, ChooseWorkers, onAccount(a, (*session).chooseWorkers))
	register(r, DrainWorker, onAccount(a, (*session).drainWorker))
	register(r, DrainPool, onAccount(a, (*session).drainPool))
	register(r, UncordonNodes, onAccount(a, (*session).uncordonNodes))

	register(r, ReadCluster, a.readCluster)
	register(r, ReadClusters, a.readClusters)
	register(r, FetchKubeconfig, a.fetchKubeconfig)
	a.registerFleets(r)
}

// Held counts the holds whose cause this process is watching.
func (a *Activities) Held() int { return int(a.held.Load()) }

// register makes an [*api.Error] final. Any other error is retried.
func register[In, Out any](r worker.ActivityRegistry, name string, run func(context.Context, In) (Out, error)) {
	r.RegisterActivityWithOptions(func(ctx context.Context, in In) (Out, error) {
		out, err := run(ctx, in)
		if err == nil {
			err = checkSize(out)
		}
		if final, ok := errors.AsType[*api.Error](err); ok {
			err = Fail(final)
		}
		return out, err
	}, activity.RegisterOptions{Name: name})
}

// maxOutput leaves room under Temporal's limit of 2 MB for a request and its plan in one payload.
const maxOutput = 900 << 10

// checkSize fails a run clearly, where the server would reject the output at every retry.
func checkSize[Out any](out Out) error {
	encoded, err := json.Marshal(out)
	if len(encoded) > maxOutput {
		return api.Errorf(api.InvalidRequest, "the request or its plan takes %d KiB and the limit is %d KiB; make the change in smaller parts", len(encoded)>>10, maxOutput>>10)
	}
	return err
}

// Fail turns an error into the application error that callers see.
func Fail(e *api.Error) error {
	return temporal.NewNonRetryableApplicationError(e.Message, string(e.Type), nil, e)
}

// again is the error of an activity that is only to be run again, here or on another worker.
func again(why string) error {
	return temporal.NewApplicationErrorWithOptions(why, "", temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
}
