package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/fleet"
)

// maxReason bounds the text of an account's failure, of which a report may hold many.
const maxReason = 400

func checkFleet[R any](ctx workflow.Context, name string, input, extra converter.RawValue) (order activities.FleetOrder[R], err error) {
	request, err := requestOf(ctx, input, extra)
	if err == nil {
		err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, brief("Check the request")), name, request).Get(ctx, &order)
	}
	return order, err
}

// ask starts an activity that reads a cloud.
func ask(ctx workflow.Context, name, summary string, input any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, patient(summary, maxHeartbeat)), name, input)
}

func selectIn(ctx workflow.Context, account string, scope fleet.Scope) workflow.Future {
	return ask(ctx, activities.SelectClusters, "Choose the clusters of "+account, scope.In(account))
}

// selectFleet reads all accounts side by side. One whose cloud fails is unread, and does not stop the others.
func selectFleet(ctx workflow.Context, accounts []string, scope fleet.Scope) (members fleet.Roster, unread []api.UnreadAccount, err error) {
	futures := make([]workflow.Future, len(accounts))
	for i, account := range accounts {
		futures[i] = selectIn(ctx, account, scope)
	}
	for i, future := range futures {
		var found fleet.Roster
		err := future.Get(ctx, &found)
		if e, ok := typed(err); ok && e.Type != api.InvalidRequest {
			unread = append(unread, api.UnreadAccount{Account: accounts[i], Reason: fleet.Clip(e.Message, maxReason)})
			continue
		} else if err != nil {
			return nil, nil, err
		}
		if members, err = members.Join(found); err != nil {
			return nil, nil, err
		}
	}
	if len(members) == 0 && len(unread) == 0 {
		return nil, nil, api.Errorf(api.NotFound, "select: no cluster matches; ListClusters shows an account's names, regions and versions")
	}
	return members, unread, nil
}

// enrol gives each new member its wave. A wave that has ended opens again for them, and goes before the later ones.
func (r *rollout) enrol(members fleet.Roster) {
	known := len(r.Members)
	r.Members = members
	r.Members.Assign(fleet.Waves(r.Request))
	for _, m := range r.Members[known:] {
		r.Waves[m.Wave-1].reopen()
		r.Wave = 0
	}
}

// outage is an account whose cloud does not answer. Its clusters wait, and do not count against the failure budget.
type outage struct {
	api.Hold
	Account string `json:"account"`
	// Unread says that its clusters have yet to be chosen.
	Unread bool `json:"unread,omitzero"`
	stop   workflow.CancelFunc
}

func (r *rollout) outageOf(account string) *outage {
	if i := slices.IndexFunc(r.Outages, func(o *outage) bool { return o.Account == account }); i >= 0 {
		return r.Outages[i]
	}
	return nil
}

// inOutage tells a cluster's own trouble from its cloud's, and notes an outage.
func (r *rollout) inOutage(ctx workflow.Context, i int) bool {
	account := r.Members[i].Account
	if r.outageOf(account) != nil {
		return true
	}
	var reason string
	if err := ask(ctx, activities.ProbeAccount, "See whether "+account+" answers", r.probe(account, false)).Get(ctx, &reason); err != nil || reason == "" {
		return false
	}
	r.noteOutage(ctx, account, fleet.Clip(reason, maxReason), false)
	return true
}

func (r *rollout) probe(account string, wait bool) activities.Probe {
	probe := activities.Probe{Account: account, Wait: wait}
	for _, m := range r.Members {
		if m.Account == account && m.ID != "" && len(probe.IDs) < 3 {
			probe.IDs = append(probe.IDs, m.ID)
		}
	}
	if len(probe.IDs) == 1 {
		probe.IDs = nil // one cluster proves nothing about its cloud
	}
	return probe
}

func (r *rollout) noteOutage(ctx workflow.Context, account, reason string, unread bool) {
	if r.outageOf(account) != nil {
		return
	}
	o := &outage{Account: account, Unread: unread, Hold: api.Hold{
		Type: api.CloudFailure, Since: workflow.Now(ctx), Reason: "account " + account + " does not answer: " + reason,
		Next: fmt.Sprintf("Its clusters carry on when it does. To go on without them: `slipway skip %s %s`.", r.id, shellWord(account)),
	}}
	if r.Request.DryRun || r.Request.OnTrouble == api.OnTroubleFail {
		r.giveUp(o, api.ClusterFailed)
		return
	}
	r.Outages = append(r.Outages, o)
	r.watchOutage(ctx, o)
}

// watchOutage ends an outage when the cloud answers again, or gives the account up after a day.
func (r *rollout) watchOutage(ctx workflow.Context, o *outage) {
	ctx, o.stop = workflow.WithCancel(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		if workflow.Sleep(ctx, o.Since.Add(holdLimit).Sub(workflow.Now(ctx))) == nil {
			r.giveUp(o, api.ClusterFailed)
		}
	})
	workflow.Go(ctx, func(ctx workflow.Context) {
		for ctx.Err() == nil {
			err := ask(ctx, activities.ProbeAccount, "Wait until "+o.Account+" answers", r.probe(o.Account, true)).Get(ctx, nil)
			var found fleet.Roster
			if err == nil && o.Unread {
				err = selectIn(ctx, o.Account, fleet.ScopeOf(r.Request)).Get(ctx, &found)
			}
			if err == nil {
				found, err = r.Members.Join(found)
			}
			switch e, ok := typed(err); {
			case ctx.Err() != nil:
			case err == nil:
				r.enrol(found)
				r.endOutage(o)
			case ok && e.Type == api.InvalidRequest:
				o.Reason = fleet.Clip(e.Message, maxReason)
				r.giveUp(o, api.ClusterFailed)
			}
		}
	})
}

func (r *rollout) endOutage(o *outage) {
	if o.stop != nil {
		o.stop()
	}
	r.Outages = slices.DeleteFunc(r.Outages, func(other *outage) bool { return other == o })
	r.poked = true
}

// giveUp reports the clusters of an account that have yet to start.
func (r *rollout) giveUp(o *outage, as api.ClusterState) {
	if r.endOutage(o); o.Unread {
		r.Unread = append(r.Unread, api.UnreadAccount{Account: o.Account, Reason: o.Reason})
	}
	for i := range r.Members {
		if m := &r.Members[i]; m.Account == o.Account && m.State == api.ClusterPending {
			m.State, m.Error, m.Detail, m.Excused = as, o.Type, o.Reason, true
			r.Members.Trim(i)
		}
	}
}
