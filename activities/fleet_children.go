package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/internal/fleet"
	"example.com/slipway/internal/watch"
)

// followChild waits for a child that an earlier run of the rollout started.
func (a *Activities) followChild(ctx context.Context, workflowID string) (fleet.Ending, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go new(session).keepAlive(ctx, stop)

	result, err := client.Attach[api.Result](client.New(a.temporal, client.Options{}), workflowID).Wait(ctx)
	e, typed := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		return fleet.Ending{Result: &result}, nil
	case typed:
		return fleet.Ending{Error: e}, nil
	case errors.Is(err, client.ErrCanceled):
		return fleet.Ending{Cancelled: err.Error()}, nil
	case errors.Is(err, client.ErrTerminated):
		return fleet.Ending{Error: api.Errorf(api.CloudFailure, "%v", err)}, nil
	}
	return fleet.Ending{}, again(err.Error())
}

// MemoOwed is the memo field in which the child of a fleet's reload keeps what is [Owed].
// A bare list would not do: Temporal drops a field that is set to an empty one.
const MemoOwed = "slipwayOwedWorkers"

// Owing asks which of a cluster's workers a fleet's reload has yet to reach.
type Owing struct {
	Target api.Target `json:"target"`
	Pools  []string   `json:"pools,omitzero"`
	// WorkflowID is that of every child of this pass on this cluster.
	WorkflowID string `json:"workflowId"`
}

// Owed is the answer. Workers is empty when the pass is Finished, and on a cluster that has none.
type Owed struct {
	Workers  []string `json:"workers,omitzero"`
	Finished bool     `json:"finished,omitzero"`
	// Pools are those to which the pass was narrowed. It knows nothing of the others' workers.
	Pools []string `json:"pools,omitzero"`
}

// listOwed is what makes a reload safe to run again: a cloud does not show which workers a pass has reloaded.
func (a *Activities) listOwed(ctx context.Context, in Owing) (Owed, error) {
	var left Owed
	earlier, err := a.temporal.DescribeWorkflowExecution(ctx, in.WorkflowID, "")
	if _, none := errors.AsType[*serviceerror.NotFound](err); err != nil && !none {
		return Owed{}, err
	}
	info := earlier.GetWorkflowExecutionInfo()
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return Owed{}, api.Errorf(api.ClusterBusy, "%s is still making this pass; let it end, or cancel it", in.WorkflowID)
	}
	memo := info.GetMemo().GetFields()[MemoOwed]
	if memo != nil {
		if err := converter.GetDefaultDataConverter().FromPayload(memo, &left); err != nil {
			return Owed{}, fmt.Errorf("read the memo of %s: %w", in.WorkflowID, err)
		}
		if !slices.Equal(slices.Sorted(slices.Values(left.Pools)), slices.Sorted(slices.Values(in.Pools))) {
			return Owed{}, api.Errorf(api.InvalidRequest, "rollout.pools: this pass began on %s; give the same pools, or name another pass",
				cmp.Or(strings.Join(left.Pools, ", "), "all pools"))
		}
		if len(left.Workers) == 0 {
			return Owed{Finished: true}, nil
		}
	}
	return onRead(ctx, a, in.Target.Account, func(ctx context.Context, s *session) (owed Owed, err error) {
		live, err := s.lookUp(ctx, in.Target, watch.Query{Depth: watch.WithWorkers})
		for _, w := range live.WorkersOf(live.PoolsNamed(in.Pools)...) {
			if memo == nil || slices.Contains(left.Workers, w.ID) {
				owed.Workers = append(owed.Workers, w.ID)
			}
		}
		owed.Finished, owed.Pools = memo != nil && len(owed.Workers) == 0, in.Pools
		return owed, err
	})
}
