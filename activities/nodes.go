package activities

import (
	"context"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/kube"
	"example.com/slipway/internal/plan"
)

// readWorkers reads what a roll goes by: the cloud's workers, with their nodes where the roll drains.
func (s *session) readWorkers(ctx context.Context, roll plan.Roll, rollout api.Rollout, fresh bool) (cloud.Snapshot, error) {
	live, err := s.read(ctx, workerQuery(roll, fresh))
	if err != nil || !rollout.Drains() {
		return live, err
	}
	nodes, err := s.nodes(ctx)
	return withNodes(live, nodes), err
}

// withNodes counts a worker whose node is not Ready as unhealthy, whatever the cloud says of it.
func withNodes(live cloud.Snapshot, nodes map[string]kube.Node) cloud.Snapshot {
	live.Workers = slices.Clone(live.Workers)
	for i := range live.Workers {
		w := &live.Workers[i]
		node, known := nodes[w.Node]
		w.Cordoned, w.BootID = node.Cordoned, node.BootID
		if known && !node.Ready && w.Phase == cloud.Ready {
			w.Phase, w.State = cloud.Unhealthy, w.State+" at the cloud, but its node is not Ready"
		}
	}
	return live
}

// rebuilt reports whether a worker has been reloaded since it was as the departure says. A status date also moves for a
// cordon or a change of health, so it serves only where the node's boot is not known.
func (d Departure) rebuilt(w cloud.Worker) bool {
	if d.BootID != "" && w.BootID != "" {
		return w.BootID != d.BootID
	}
	return w.Stamp != d.Stamp
}

// recheck is the last look before a worker's write. It is done if the write is not to go out.
func (w *sender) recheck(ctx context.Context, live cloud.Snapshot, v plan.Verdict) (l look[Sent], err error) {
	step, drains := w.Step, w.Rollout.Drains()
	var nodes map[string]kube.Node
	if drains {
		if nodes, err = w.nodes(ctx); err != nil {
			return l, err
		}
		live = withNodes(live, nodes)
	}
	worker, _ := live.Worker(step.Worker.ID)
	if step.Roll.Way == cloud.InPlace && !step.Roll.Update {
		v.Shows = v.Shows && (Departure{Victim: *step.Worker, Stamp: step.Stamp}).rebuilt(worker)
	}
	node, registered := nodes[step.Worker.Node]
	switch {
	case v.Shows && w.Again:
		return done(Sent{Outcome: Needless})
	case v.Working && !v.Shows, worker.Phase == cloud.Busy:
		return waiting[Sent]("%s; the write goes out when it has settled", v.Waiting)
	case registered && !node.Cordoned, !plan.StillChosen(step, w.Rollout, w.Others, live):
		return done(Sent{Outcome: Withdrawn})
	}
	return l, nil
}

// restoreNodes is the end of a worker's wait: its node, or its replacement's, is ready and takes pods again.
func (w *waiter) restoreNodes(ctx context.Context, names []string) (l look[Awaited], err error) {
	victim := *w.Step.Worker
	if w.Step.Roll.Way == cloud.InPlace {
		err = w.inCluster(ctx, func(k *kube.Client) error {
			node, found, err := k.Node(ctx, names[0])
			switch {
			case err != nil || !found || !node.Ready:
				l.waiting = "node " + names[0] + " is not Ready yet"
			case victim.BootID != "" && node.BootID == victim.BootID:
				l, err = w.noEffect("node "+node.Name+" has not restarted", w.seen)
			default:
				l.done, err = &Awaited{}, k.Restore(ctx, node.Name, victim.Foreign)
			}
			return err
		})
		return l, err
	}
	nodes, err := w.nodes(ctx)
	if err != nil {
		return l, err
	}
	unready := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return nodes[name].Ready })
	if len(unready) > 0 && len(names)-len(unready) < victim.Ordinal {
		return waiting[Awaited]("a new node is not Ready yet: %s", plan.Some(unready))
	}
	return done(Awaited{})
}
