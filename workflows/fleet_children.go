package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/fleet"
)

// launch starts a member's child, and records its ending when it comes.
func (r *rollout) launch(ctx workflow.Context, i int) {
	m := &r.Members[i]
	m.Tries++
	m.State, m.Error, m.Detail = api.ClusterRunning, "", ""
	if m.Workflow = m.ChildID(workflow.GetInfo(ctx).FirstRunID); r.Request.Reload != nil && !r.Request.DryRun {
		m.Workflow = r.passID(i)
	}
	notAfter := r.closing()
	r.errand(ctx, func(ctx workflow.Context) {
		child, ended := r.startChild(ctx, i, notAfter)
		if ended != nil {
			r.land(ctx, i, *ended)
			return
		}
		r.flying[i] = true
		r.catchUp(ctx, i)
		workflow.Go(ctx, func(ctx workflow.Context) {
			if child == nil {
				r.land(ctx, i, r.follow(ctx, i))
				return
			}
			var result api.Result
			err := child.Get(ctx, &result)
			r.land(ctx, i, endingOf(&result, err))
		})
	})
}

// passID is the same in every rollout of a reload's pass, so that each can tell what the last one left.
func (r *rollout) passID(i int) string {
	return "reload-" + r.Request.Reload.Pass + "-" + r.Members[i].ID
}

// startChild returns the child, or the ending of one that need not or could not start. With neither, it is running
// already: a reset has brought the rollout here a second time.
func (r *rollout) startChild(ctx workflow.Context, i int, notAfter time.Time) (workflow.Future, *fleet.Ending) {
	m := r.Members[i]
	options := workflow.ChildWorkflowOptions{
		WorkflowID: m.Workflow, StaticSummary: clip(markdown(fmt.Sprintf("Wave %d: %s", m.Wave, m.Label()))),
		Memo:                  map[string]any{memoFleet: true},
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		// Any other policy would strike at continue-as-new too.
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
	}
	var owed activities.Owed
	if r.Request.Reload != nil {
		owing := activities.Owing{Target: api.Target{Account: m.Account, ID: m.ID}, Pools: r.Request.Rollout.Pools, WorkflowID: r.passID(i)}
		if err := ask(ctx, activities.ListOwed, "List the workers still to reload on "+m.Label(), owing).Get(ctx, &owed); err != nil || owed.Finished {
			r.Members[i].Workflow = ""
			return nil, new(endingOf(&api.Result{}, err))
		}
		if options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE; owed.Workers != nil {
			options.Memo[activities.MemoOwed] = owed
		}
	}

	name, request := fleet.Child(r.Request, m, notAfter, owed.Workers)
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), name, request)
	switch err := child.GetChildWorkflowExecution().Get(ctx, nil); {
	case temporal.IsWorkflowExecutionAlreadyStartedError(err) && r.Request.Reload == nil:
		return nil, nil
	case err != nil:
		return nil, new(endingOf(nil, err))
	}
	return child, nil
}

// follow waits for a child that this run did not start.
func (r *rollout) follow(ctx workflow.Context, i int) (end fleet.Ending) {
	if err := ask(ctx, activities.FollowChild, "Wait for "+r.Members[i].Label(), r.Members[i].Workflow).Get(ctx, &end); err != nil {
		return endingOf(nil, err)
	}
	return end
}

func endingOf(result *api.Result, err error) fleet.Ending {
	if err == nil {
		return fleet.Ending{Result: result}
	} else if e, ok := typed(err); ok {
		return fleet.Ending{Error: e}
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		text := "cancelled"
		_ = cancelled.Details(&text) // A child that is cancelled before its first task has none.
		return fleet.Ending{Cancelled: text}
	}
	return fleet.Ending{Error: api.Errorf(api.CloudFailure, "its workflow ended: %v", cmp.Or(errors.Unwrap(err), err))}
}

// land records how a member's child ended. One that its cloud's outage stopped waits for the cloud.
func (r *rollout) land(ctx workflow.Context, i int, end fleet.Ending) {
	delete(r.flying, i)
	delete(r.Notices, r.Members[i].Workflow)
	r.errand(ctx, func(ctx workflow.Context) {
		e := end.Error
		outage := e != nil && (e.Type == api.CloudFailure || e.Type == api.Unauthorized) && !r.cancelled && r.inOutage(ctx, i)
		m := &r.Members[i]
		m.Conclude(r.Request, end)
		if outage && r.outageOf(m.Account) != nil {
			m.Postpone("waiting for its cloud to answer")
		} else if outage {
			m.Excused = true
		}
		r.Members.Trim(i)
		r.Changed = r.Changed || end.Result != nil && end.Result.Changed
	})
}
