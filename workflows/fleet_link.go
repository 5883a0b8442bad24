package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
)

const (
	// memoFleet marks the child of a rollout, as opposed to the child of a caller's own workflow.
	memoFleet = "slipwayFleet"
	// signalNotice carries a [notice] from a child to its rollout.
	signalNotice = "slipway-notice"
)

// notice is a child's word that it is held, paused or running again.
type notice struct {
	Child string `json:"child,omitzero"`
	// Number orders a child's notices, which may overtake each other.
	Number int       `json:"number,omitzero"`
	State  api.State `json:"state,omitzero"`
	Hold   api.Hold  `json:"hold,omitzero"`
}

// fleetLink is what an operation keeps for the rollout whose child it is.
type fleetLink struct {
	Told notice `json:"told,omitzero"`
	// Reloaded are the workers that a reload has brought back.
	Reloaded []string `json:"reloaded,omitzero"`
}

// tellFleet keeps the operation's rollout, if it has one, up to date. A workflow can't query another.
func (op *operation) tellFleet(ctx workflow.Context, p api.Progress) {
	info := workflow.GetInfo(ctx)
	if info.ParentWorkflowExecution == nil || info.Memo.GetFields()[memoFleet] == nil {
		return
	}
	op.trackReload(ctx)
	told := op.Fleet.Told
	n := notice{Child: info.WorkflowExecution.ID, Number: told.Number + 1, State: p.State}
	if len(p.Holds) > 0 {
		n.Hold = p.Holds[0]
		n.Hold.Next = ""
	}
	if n.State == api.StateDone || n.State == api.StateRunning && told.Number == 0 || n.State == told.State && n.Hold.Reason == told.Hold.Reason {
		return
	}
	op.Fleet.Told = n
	// With no run id it reaches whichever run the rollout has got to.
	workflow.SignalExternalWorkflow(ctx, info.ParentWorkflowExecution.ID, "", signalNotice, n)
}

// trackReload leaves the workers that a reload did not reach in its memo, for the next child of the same pass.
func (op *operation) trackReload(ctx workflow.Context) {
	link, reload := op.Fleet, op.Order.Wish.Reload
	if op.ending == "" || reload == nil || reload.DryRun || reload.Workers == nil {
		return
	}
	owed := slices.DeleteFunc(slices.Clone(reload.Workers), func(id string) bool { return slices.Contains(link.Reloaded, id) })
	if err := workflow.UpsertMemo(ctx, map[string]any{activities.MemoOwed: activities.Owed{Workers: owed, Pools: reload.Rollout.Pools}}); err != nil {
		workflow.GetLogger(ctx).Warn("Can't record which workers remain, so the pass would reload them again", "error", err)
	}
}
