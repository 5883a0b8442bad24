package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/slipway/activities"
	"example.com/slipway/internal/lock"
)

// tidyInterval is how often a lock asks whether its holder has ended. Most holders release it before the first time.
const tidyInterval = time.Hour

// clusterLock is a lock for as long as it runs: until its holder releases it, or is seen to have ended.
func clusterLock(ctx workflow.Context, lease lock.Lease) error {
	workflow.SetCurrentDetails(ctx, "Held by "+markdown(lease.Holder.Workflow+" "+lease.Holder.WorkflowID))
	ended := false
	endAfter := func(wait func(workflow.Context)) {
		workflow.Go(ctx, func(ctx workflow.Context) { wait(ctx); ended = true })
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var release lock.Release
			if workflow.GetSignalChannel(ctx, lock.SignalRelease).Receive(ctx, &release); release.Holder == lease.Holder {
				endAfter(func(ctx workflow.Context) { _ = workflow.Sleep(ctx, release.After.Duration()) })
			}
		}
	})
	// A contender need not wait for this: it asks after the holder itself. This only tidies up after a terminate.
	endAfter(func(ctx workflow.Context) {
		options := brief("Watch for the holder's end")
		options.RetryPolicy = &temporal.RetryPolicy{InitialInterval: tidyInterval, MaximumInterval: tidyInterval}
		if workflow.Sleep(ctx, tidyInterval) == nil {
			_ = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), activities.WatchHolder, lease).Get(ctx, nil)
		}
	})
	return workflow.Await(ctx, func() bool { return ended })
}

// passLifetime is how long an unfinished pass is remembered. After that, the next run reloads every worker.
const passLifetime = 30 * 24 * time.Hour

// workerPassRecord remembers which workers a pass has reached, for the run that finishes it.
func workerPassRecord(ctx workflow.Context, record activities.Pass) error {
	if err := workflow.SetQueryHandler(ctx, activities.QueryPass, func() (activities.Pass, error) { return record, nil }); err != nil {
		return err
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var departure activities.Departure
			workflow.GetSignalChannel(ctx, activities.SignalSending).Receive(ctx, &departure)
			record.Departures = slices.DeleteFunc(record.Departures, func(d activities.Departure) bool { return d.ID == departure.ID })
			if !departure.Void {
				record.Departures = append(record.Departures, departure)
			}
		}
	})
	workflow.GetSignalChannel(ctx, activities.SignalPassDone).ReceiveWithTimeout(ctx, passLifetime, nil)
	return nil
}
