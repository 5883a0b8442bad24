package activities

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/kube"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// Draining asks to empty a step's worker, or the workers that it picks.
type Draining struct {
	Step    plan.Step       `json:"step"`
	Rollout api.Rollout     `json:"rollout,omitzero"`
	Waive   []api.CheckName `json:"waive,omitzero"`
}

// Drained is a worker that is ready to go down.
type Drained struct {
	// Stale says that it is not as it was when it was chosen.
	Stale bool `json:"stale,omitzero"`
	Departure
	// Sick are the others in its place that are down, none of which is its replacement.
	Sick []plan.Key `json:"sick,omitzero"`
}

// maxDrainPoll keeps a drain from waiting on a cloud's slow poll: its requests go to the cluster.
const maxDrainPoll = 2 * time.Second

// drainer evicts the pods of one node after another.
type drainer struct {
	*session
	Draining
	node    string
	blocked time.Time
}

func (s *session) drainer(ctx context.Context, in Draining) (*drainer, error) {
	s.poll = min(s.poll, maxDrainPoll)
	if !in.Rollout.Drains() {
		return &drainer{session: s, Draining: in}, nil
	}
	_, err := s.keepLocks(ctx)
	return &drainer{session: s, Draining: in}, err
}

// evict is one round on one node. It is done when no pod that must go is left.
func (d *drainer) evict(ctx context.Context, worker plan.Victim) (l look[Drained], err error) {
	if d.node != worker.Node {
		d.node, d.blocked = worker.Node, time.Now()
	}
	var eviction kube.Eviction
	err = d.inCluster(ctx, func(k *kube.Client) (err error) {
		eviction, err = k.Evict(ctx, worker.Node, kube.Waivers{
			UnmanagedPods: slices.Contains(d.Waive, api.CheckUnmanagedPods), LocalVolumes: slices.Contains(d.Waive, api.CheckLocalVolumes),
		})
		return err
	})
	if err != nil {
		return l, err
	}
	if eviction.Left == 0 {
		return done(Drained{})
	}

	limit := d.Rollout.DrainTimeout.Duration()
	if limit == 0 {
		limit = lagFactor * d.grace
	}
	l.waiting = fmt.Sprintf("draining worker %s: %s", worker, eviction)
	advice := "Let the pod move, for example by adding a replica or easing its budget; the run then carries on."
	i := slices.IndexFunc(eviction.Blockers, func(b kube.Blocker) bool { return b.Check != "" })
	if i >= 0 {
		advice = fmt.Sprintf("Move the pod yourself; or cancel and run again with waive: [%q], which loses it or its data.", eviction.Blockers[i].Check)
	}
	if key := "drain " + worker.Node; i >= 0 || d.Known == key || time.Since(d.blocked) > limit {
		l.trouble = trouble(api.Timeout, key, advice, "the drain of worker %s, which the cloud shows as %s, is blocked: %s", worker, worker.State, eviction)
	}
	return l, nil
}

// drainWorker cordons and empties a worker, and returns the evidence by which its reload is judged. It is safe to repeat.
func (s *session) drainWorker(ctx context.Context, in Draining) (Report[Drained], error) {
	d, err := s.drainer(ctx, in)
	if err != nil {
		return Report[Drained]{}, err
	}
	victim, roll := *in.Step.Worker, *in.Step.Roll
	emptied, cordoned := !in.Rollout.Drains() || victim.Node == "", false
	return pollUntil(ctx, s, func() (l look[Drained], err error) {
		if !emptied {
			if !cordoned {
				err := s.inCluster(ctx, func(k *kube.Client) (err error) {
					if victim.Foreign, err = k.Cordon(ctx, victim.Node); err != nil || roll.Way != cloud.InPlace {
						return err
					}
					node, _, err := k.Node(ctx, victim.Node)
					victim.BootID = node.BootID
					return err
				})
				if cordoned = err == nil; !cordoned {
					return l, err
				}
			}
			if l, err = d.evict(ctx, victim); err != nil || l.done == nil {
				return l, err
			}
			emptied, s.poll, s.since = true, s.account.Pace.PollInterval.Duration(), time.Now()
		}

		live, err := s.read(ctx, workerQuery(roll, false))
		worker, present := live.Worker(victim.ID)
		switch {
		case err != nil:
			return look[Drained]{}, err
		case present && worker.Phase == cloud.Busy:
			return waiting[Drained]("worker %s is %s; its reload goes out when it has settled", victim, worker.State)
		}
		drained := Drained{Stale: !present || !roll.Needs(worker), Departure: Departure{Victim: victim, Stamp: worker.Stamp}}
		for _, w := range live.Workers {
			if w.Sick() && plan.VictimOf(w).Place() == victim.Place() && roll.Way != cloud.InPlace {
				drained.Sick = append(drained.Sick, plan.KeyOf(w.ID))
			}
		}
		return done(drained)
	})
}

// drainPool cordons all the workers that are to go, so that no pod moves twice, and then empties them one by one.
func (s *session) drainPool(ctx context.Context, in Draining) (Report[Drained], error) {
	d, err := s.drainer(ctx, in)
	if err != nil {
		return Report[Drained]{}, err
	}
	cordoned, emptied := map[string]bool{}, map[string]bool{}
	var workers []cloud.Worker
	return pollUntil(ctx, s, func() (l look[Drained], err error) {
		for {
			// An autoscaler may add workers meanwhile, so the list is read again until it holds no new one.
			if !slices.ContainsFunc(workers, func(w cloud.Worker) bool { return !emptied[w.Node] }) {
				s.since = time.Now()
				live, err := s.read(ctx, watch.Query{Depth: watch.WithWorkers})
				if err != nil {
					return look[Drained]{}, err
				}
				workers = slices.DeleteFunc(in.Step.Workers(live), func(w cloud.Worker) bool { return w.Node == "" || emptied[w.Node] })
				if len(workers) == 0 {
					return done(Drained{})
				}
			}
			for _, w := range workers {
				if !cordoned[w.Node] {
					if err := s.inCluster(ctx, func(k *kube.Client) error { _, err := k.Cordon(ctx, w.Node); return err }); err != nil {
						return look[Drained]{}, err
					}
					cordoned[w.Node] = true
				}
			}
			for _, w := range workers {
				if !emptied[w.Node] {
					if l, err = d.evict(ctx, plan.VictimOf(w)); err != nil || l.done == nil {
						return l, err
					}
					emptied[w.Node] = true
				}
			}
		}
	})
}

// Uncordoning asks to undo Slipway's cordons.
type Uncordoning struct {
	// Nodes limits it to these. Nil means every node that Slipway has cordoned, in this run or an earlier one.
	Nodes []string `json:"nodes,omitzero"`
}

// LeftCordoned begins the warning of an uncordon that failed.
const LeftCordoned = "nodes may be left cordoned"

// uncordonNodes gives up after a few tries, since it also runs while a run is ending. It returns a warning if it failed.
func (s *session) uncordonNodes(ctx context.Context, in Uncordoning) (Report[string], error) {
	err := s.reach(ctx, func() error {
		s.since = time.Now()
		return s.inCluster(ctx, func(k *kube.Client) (err error) {
			names := in.Nodes
			if names == nil {
				names, err = ourCordons(ctx, k)
			}
			for _, name := range names {
				if err := k.Restore(ctx, name, false); err != nil {
					return err
				}
			}
			return err
		})
	})
	warning := ""
	if err != nil {
		warning = fmt.Sprintf("%s (%v); they carry the annotation slipway/cordoned, and kubectl uncordon frees them", LeftCordoned, err)
	}
	return Report[string]{Done: &warning}, ctx.Err()
}

func ourCordons(ctx context.Context, k *kube.Client) ([]string, error) {
	nodes, err := k.Nodes(ctx)
	var names []string
	for name, node := range nodes {
		if node.Ours {
			names = append(names, name)
		}
	}
	return names, err
}
