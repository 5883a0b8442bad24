package workflows

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/fleet"
)

// rolloutState is all that a rollout carries into a new run.
type rolloutState struct {
	activities.FleetOrder[api.RolloutRequest]
	Members fleet.Roster `json:"members"`
	Waves   []wave       `json:"waves"`
	// Wave is the number of the wave that is under way, or 0 between two.
	Wave    int                 `json:"wave,omitzero"`
	Outages []*outage           `json:"outages,omitzero"`
	Unread  []api.UnreadAccount `json:"unread,omitzero"`
	Window  fleet.Span          `json:"window,omitzero"`

	Paused bool `json:"paused,omitzero"`
	// OverSince is when the failure budget began to hold the rollout.
	OverSince time.Time `json:"overSince,omitzero"`
	// Stopped says why no further cluster will start.
	Stopped string `json:"stopped,omitzero"`
	Changed bool   `json:"changed,omitzero"`
	// Notices holds the last word of each child that is at work, by its workflow id.
	Notices map[string]notice `json:"notices"`
}

// rollout is one change to many clusters. Its children make every write; it only decides when each starts.
//
// One loop takes all decisions. The goroutines that wait for children, activities and timers record what happened
// and poke it, so that a new run can pick everything up from the state alone.
type rollout struct {
	rolloutState
	steering
	// id is the workflow id, as a word for the shell.
	id string
	// errands counts what must not be cut off by continue-as-new, such as a child that has yet to start.
	errands int
	// flying marks the members whose child has started.
	flying map[int]bool
	alarms map[int64]bool

	poked, cancelled, checking, findingWindow bool
	resumesTaken                              int
	// gate is the wave that waits for approval, stage what else is waited for, and ending how the rollout ended.
	gate          int
	stage, ending string
	published     api.State
}

func rolloutFleet(ctx workflow.Context, input, extra converter.RawValue) (api.RolloutResult, error) {
	r := &rollout{id: shellWord(workflow.GetInfo(ctx).WorkflowExecution.ID), flying: map[int]bool{}, alarms: map[int64]bool{}}
	if err := workflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) { return r.progress(), nil }); err != nil {
		return api.RolloutResult{}, err
	}
	// A cancel must reach the children as a request, and the rollout must go on to see them out.
	detached, _ := workflow.NewDisconnectedContext(ctx)
	var err error
	if carried(ctx, extra) {
		err = unmarshal(extra.Payload().GetData(), &r.rolloutState)
		r.takeOver(detached)
	} else {
		r.Notices = map[string]notice{}
		r.steer(detached)
		err = r.begin(ctx, input, extra)
	}
	if err == nil {
		err = r.run(ctx, detached)
	}
	if errors.Is(err, errContinue) {
		return api.RolloutResult{}, workflow.NewContinueAsNewError(ctx, api.RolloutFleet, activities.Nothing{}, r.rolloutState)
	}
	return r.end(detached, err)
}

// begin checks the request and chooses the clusters.
func (r *rollout) begin(ctx workflow.Context, input, extra converter.RawValue) (err error) {
	r.stage = "Check the request and choose the clusters"
	if r.FleetOrder, err = checkFleet[api.RolloutRequest](ctx, activities.CheckRollout, input, extra); err != nil {
		return err
	}
	r.publish(ctx)
	members, unread, err := selectFleet(ctx, r.Accounts, fleet.ScopeOf(r.Request))
	if err == nil {
		err = members.Unresolved()
	}
	if err != nil {
		return err
	}
	r.Waves = make([]wave, len(fleet.Waves(r.Request)))
	r.enrol(members)
	detached, _ := workflow.NewDisconnectedContext(ctx)
	for _, account := range unread {
		r.noteOutage(detached, account.Account, account.Reason, true)
	}
	return nil
}

// takeOver picks up what the run before left under way.
func (r *rollout) takeOver(ctx workflow.Context) {
	for _, i := range r.Members.Where((*fleet.Member).Active) {
		r.flying[i] = true
		workflow.Go(ctx, func(ctx workflow.Context) { r.land(ctx, i, r.follow(ctx, i)) })
	}
	for _, o := range r.Outages {
		r.watchOutage(ctx, o)
	}
	r.steer(ctx)
}

func (r *rollout) run(ctx, detached workflow.Context) error {
	mustMove := func() bool {
		return !r.cancelled && workflow.GetInfo(ctx).GetContinueAsNewSuggested()
	}
	for {
		r.poked = false
		if ctx.Err() != nil && !r.cancelled {
			r.cancel(detached)
		}
		switch {
		case mustMove():
			if err := r.awaitSignalsHandled(detached); err != nil || r.errands == 0 && ctx.Err() == nil {
				return errContinue
			}
		case r.advance(detached):
			if r.cancelled {
				return ctx.Err()
			}
			return nil
		}
		r.publish(detached)
		_ = workflow.Await(detached, func() bool { return r.poked || ctx.Err() != nil && !r.cancelled })
	}
}

// advance does all that can be done now, and reports whether the rollout is over.
func (r *rollout) advance(ctx workflow.Context) bool {
	r.stage, r.gate = "", 0
	for r.Stopped == "" {
		if r.Wave == 0 {
			r.Wave = slices.IndexFunc(r.Waves, func(w wave) bool { return w.FinishedAt.IsZero() }) + 1
		}
		if r.Wave == 0 {
			// Only an account that has yet to be read can bring more work.
			if !slices.ContainsFunc(r.Outages, func(o *outage) bool { return o.Unread }) {
				return true
			}
			if r.stop(pastNotAfter, r.passed(ctx, r.notAfter())); r.Stopped == "" {
				return false
			}
		} else if r.advanceWave(ctx, &r.Waves[r.Wave-1]) {
			r.Wave = 0
		} else if r.Stopped == "" {
			return false
		}
	}
	r.stage, r.gate = "stopping, since "+r.Stopped, 0
	return len(r.Members.Where((*fleet.Member).Active)) == 0
}

func (r *rollout) stop(why string, when bool) {
	if when && r.Stopped == "" {
		r.Stopped = why
	}
}

func (r *rollout) end(ctx workflow.Context, err error) (api.RolloutResult, error) {
	for _, o := range slices.Clone(r.Outages) {
		r.endOutage(o)
		if o.Unread {
			r.Unread = append(r.Unread, api.UnreadAccount{Account: o.Account, Reason: o.Reason})
		}
	}
	r.ending = "ended"
	result := r.report()
	switch {
	case temporal.IsCanceledError(err):
		r.ending = "cancelled. " + strings.TrimPrefix(result.Counts.String()+". Running it again does what remains.", ". ")
		err = temporal.NewCanceledError(r.ending)
	case err != nil:
		r.ending = "failed: " + public(err).Error()
	default:
		r.ending = fmt.Sprintf("ended: %s", result.Counts)
	}
	r.publish(ctx)
	count(ctx, err)
	if err != nil {
		return api.RolloutResult{}, public(err)
	}
	return result, nil
}

func (r *rollout) poke(workflow.Context) { r.poked = true }

// errand runs something short in the background.
func (r *rollout) errand(ctx workflow.Context, run func(workflow.Context)) {
	r.errands++
	workflow.Go(ctx, func(ctx workflow.Context) {
		run(ctx)
		r.errands--
		r.poke(ctx)
	})
}

// passed reports whether a time has come, and otherwise has the loop poked when it does. The zero time never comes.
func (r *rollout) passed(ctx workflow.Context, t time.Time) bool {
	left := t.Sub(workflow.Now(ctx))
	if t.IsZero() || left <= 0 {
		return !t.IsZero()
	}
	if key := t.UnixNano(); !r.alarms[key] {
		r.alarms[key] = true
		workflow.Go(ctx, func(ctx workflow.Context) {
			_ = workflow.Sleep(ctx, left)
			delete(r.alarms, key)
			r.poke(ctx)
		})
	}
	return false
}
