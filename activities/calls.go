package activities

import (
	"context"

	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// queryFor says what must be read to send a step's write, or to see it through.
func queryFor(step plan.Step, sending bool) watch.Query {
	switch step.Kind {
	case plan.UpdateCluster, plan.RecordOwedWork:
		return watch.Query{Lazy: true, Settings: true}
	case plan.CreatePool, plan.UpdatePool:
		return watch.Query{Lazy: true, Depth: watch.WithPools}
	case plan.RemovePool:
		return watch.Query{Depth: watch.WithPools}
	case plan.UpgradePool:
		return watch.Query{Lazy: true, Depth: watch.WithWorkers, PoolID: step.PoolID}
	case plan.WaitForWorkers:
		return watch.Query{Lazy: true, Depth: watch.WithWorkers}
	case plan.UpgradeControlPlane:
		if step.WithWorkers {
			return watch.Query{Lazy: true, Depth: watch.WithWorkers}
		}
	case plan.ReloadWorker:
		return workerQuery(*step.Roll, sending)
	}
	return watch.Query{Lazy: !step.Destroys}
}

// workerQuery is one shared request a poll, however many workers are down.
func workerQuery(roll plan.Roll, fresh bool) watch.Query {
	q := watch.Query{Depth: watch.WithWorkers, From: watch.WithWorkers}
	if fresh || roll.Way == cloud.Surge {
		q.From = watch.ClusterOnly
	}
	return q
}

// perform makes the adapter's call for a step.
func perform(ctx context.Context, c cloud.Cloud, step plan.Step, live cloud.Snapshot) error {
	pool, _ := step.PoolIn(live)
	switch step.Kind {
	case plan.UpdateCluster:
		return c.Update(ctx, live.Cluster, step.Group, plan.Overlay(live.LiveSpec(), *step.Spec))
	case plan.UpgradeControlPlane:
		return c.Upgrade(ctx, live.Cluster, step.Version)
	case plan.RemoveCluster:
		return c.Delete(ctx, live.Cluster, step.DeleteStorage)
	case plan.CreatePool:
		return c.CreatePool(ctx, live.Cluster, *step.Pool)
	case plan.UpdatePool:
		want := plan.Overlay(pool.Spec, *step.Pool)
		if want.Autoscaled() {
			want.Size = nil
		}
		return c.UpdatePool(ctx, live.Cluster, pool, step.Group, want)
	case plan.UpgradePool:
		return c.(cloud.PoolUpgrader).UpgradePool(ctx, live.Cluster, pool, step.Version)
	case plan.RemovePool:
		return c.DeletePool(ctx, live.Cluster, pool)
	case plan.ToggleEndpoint:
		return c.(cloud.EndpointSwitcher).SetEndpoint(ctx, live.Cluster, step.Endpoint, step.On)
	case plan.RefreshAPIServers:
		return c.(cloud.EndpointSwitcher).Refresh(ctx, live.Cluster)
	case plan.RecordOwedWork:
		return c.(cloud.EndpointSwitcher).SetNotes(ctx, live.Cluster, step.AddNotes, step.RemoveNotes)
	case plan.ReloadWorker:
		worker, _ := live.Worker(step.Worker.ID)
		return c.(cloud.Reloader).Reload(ctx, live.Cluster, pool, worker, step.Roll.Update)
	}
	return &cloud.Error{Class: cloud.Refused, Op: string(step.Kind), Message: "this worker does not know the step; upgrade it"}
}
