package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Verdict is what one read says of a step. The same verdict decides whether to send its write and whether it is done.
type Verdict struct {
	// Shows says that the write's effect can be seen, so it must not be sent.
	Shows bool
	// Working says that the cloud is busy with the step's subject, for whatever reason.
	Working bool
	// Done says that the effect shows and all is settled. Unless it is Certain, that may be a stale "ready".
	Done, Certain bool
	// Failed is a state that someone must mend, and Barred a reason why the write can't be sent.
	Failed, Barred string
	Waiting        string
	// Nodes must be ready in Kubernetes before a worker counts as back.
	Nodes []string
}

// Judge reads a step's state from a snapshot. Started says that the cloud has been seen working since the write.
// When the cluster or the step's pool is not ready, the snapshot need hold nothing below it.
func Judge(s Step, live cloud.Snapshot, rules cloud.Rules, started bool) Verdict {
	switch s.Kind {
	case ReloadWorker:
		return judgeWorker(s, live, started)
	case RemoveCluster:
		// A cluster can be deleted in any state. Whether it is gone is not for a snapshot to say.
		v := byPhase("the cluster", live.Phase, live.State)
		return Verdict{Shows: live.Phase == cloud.Going, Failed: v.Failed, Waiting: v.Waiting}
	case RemovePool:
		pool, ok := live.Pool(s.PoolID)
		if !ok {
			return Verdict{Shows: true, Done: true, Certain: true}
		}
		v := byPhase("pool "+s.Pool.Name, pool.Phase, pool.State)
		return Verdict{Shows: pool.Phase == cloud.Going, Failed: v.Failed, Waiting: v.Waiting}
	}
	if live.Phase != cloud.Ready {
		v := byPhase("the cluster", live.Phase, live.State)
		v.Shows = s.Kind == CreateCluster
		return v
	}

	switch s.Kind {
	case CreateCluster:
		return Verdict{Shows: true, Done: true, Certain: true}
	case UpdateCluster:
		if s.Unseen {
			return judgeUnseen(s, live, started)
		}
		return unless(settingChanges(live.LiveSpec(), *s.Spec, rules))
	case RefreshAPIServers:
		return judgeUnseen(s, live, started)
	case ToggleEndpoint:
		on := live.Status.Endpoints.Public
		if s.Endpoint == api.RoutePrivate {
			on = live.Status.Endpoints.Private
		}
		return shown(on == s.On, "the endpoint has not changed yet")
	case RecordOwedWork:
		has := func(note string) bool { return slices.Contains(live.Notes, note) }
		lacks := func(note string) bool { return !has(note) }
		return shown(!slices.ContainsFunc(s.AddNotes, lacks) && !slices.ContainsFunc(s.RemoveNotes, has), "the cluster's tags have not changed yet")
	case UpgradeControlPlane:
		return judgeUpgrade(s, live)
	case WaitForWorkers:
		return judgeReadiness(s, live)
	}
	return judgePool(s, live, rules)
}

func byPhase(subject string, phase cloud.Phase, state string) Verdict {
	v := Verdict{Waiting: subject + " is " + cmp.Or(state, string(phase)), Working: phase == cloud.Busy || phase == cloud.Going}
	if phase == cloud.Failed {
		v.Failed = v.Waiting
	}
	return v
}

func shown(shows bool, otherwise string) Verdict {
	if shows {
		return Verdict{Shows: true, Done: true}
	}
	return Verdict{Waiting: otherwise}
}

func unless(changes []api.Change) Verdict { return shown(len(changes) == 0, Spell(changes)) }

func judgeUnseen(s Step, live cloud.Snapshot, started bool) Verdict {
	return shown(started || live.Stamp != s.Stamp, "the control plane has not begun yet")
}

func judgeUpgrade(s Step, live cloud.Snapshot) Verdict {
	full := live.Describe().FullVersion
	v := shown(live.Version.AtLeast(s.Version), fmt.Sprintf("the control plane still runs %s (%s)", full, live.State))
	if s.PatchFrom != "" {
		v = shown(!live.PatchDue || full != s.PatchFrom, "the newest patch is not installed yet")
	} else if offered := live.Status.AvailableUpgrades; !v.Shows && offered != nil && !Offers(offered, s.Version) {
		v.Barred = fmt.Sprintf("the cloud does not offer this cluster %s after %s", s.Version, full)
	}
	if !s.WithWorkers {
		return v
	}
	return withWorkers(v, s, live, live.Pools)
}

// withWorkers holds a verdict back until the workers that the cloud rolls are ready on the step's version.
func withWorkers(v Verdict, s Step, live cloud.Snapshot, pools []cloud.Pool) Verdict {
	workers := judgePools(s, live, pools)
	v.Working, v.Failed = workers.Working, workers.Failed
	if (v.Shows || v.Working) && !workers.Done {
		v.Done, v.Waiting = false, workers.Waiting
	}
	return v
}

func judgePool(s Step, live cloud.Snapshot, rules cloud.Rules) Verdict {
	name := s.Pool.Name
	pool, ok := s.PoolIn(live)
	switch {
	case s.Kind == CreatePool:
		return shown(ok, "pool "+name+" is not listed yet")
	case !ok:
		return Verdict{Waiting: "pool " + name + " is not listed", Failed: "pool " + name + " is gone", Barred: "pool " + name + " is gone"}
	case pool.Phase == cloud.Busy, pool.Phase == cloud.Going:
		return byPhase("pool "+name, pool.Phase, pool.State)
	}

	var v Verdict
	switch {
	case s.Kind == UpdatePool:
		v = unless(inPool(name, poolChanges(pool.Spec, *s.Pool, rules)))
	case s.PatchFrom != "":
		v = shown(pool.Version.AtLeast(live.Version) || string(pool.Version) != s.PatchFrom, "pool "+name+" still runs "+s.PatchFrom)
	default:
		v = shown(pool.Version.AtLeast(s.Version), fmt.Sprintf("pool %s still runs %s", name, pool.Version))
	}
	if s.Kind == UpgradePool {
		return withWorkers(v, s, live, []cloud.Pool{pool})
	}
	// A change may be what mends a failed pool, so that state bars no write.
	if pool.Phase == cloud.Failed {
		v.Done, v.Failed = false, byPhase("pool "+name, pool.Phase, pool.State).Failed
	}
	return v
}

// PoolIn finds the step's pool.
func (s Step) PoolIn(live cloud.Snapshot) (cloud.Pool, bool) {
	switch {
	case s.Worker != nil:
		return live.Pool(s.Worker.PoolID)
	case s.PoolID != "":
		return live.Pool(s.PoolID)
	case s.Pool != nil:
		return live.PoolNamed(s.Pool.Name)
	}
	return cloud.Pool{}, false
}

func judgeReadiness(s Step, live cloud.Snapshot) Verdict {
	reached := s.Stage == "" || slices.Contains(live.Stages, s.Stage)
	if s.Stage == cloud.StageOneWorker {
		reached = slices.ContainsFunc(live.Workers, func(w cloud.Worker) bool { return w.Phase == cloud.Ready })
	}
	v := judgePools(s, live, live.PoolsNamed(s.Pools))
	if v.Done || s.StageOnly && reached {
		v = Verdict{Done: reached, Waiting: "the cluster has not reached the stage " + s.Stage}
	}
	v.Shows, v.Certain = true, true
	return v
}

// judgePools is done when each pool is settled with just the workers that it should have, all ready.
func judgePools(s Step, live cloud.Snapshot, pools []cloud.Pool) Verdict {
	var v Verdict
	var waiting, failed []string
	for _, pool := range pools {
		name := "pool " + pool.Spec.Name
		if pool.Phase != cloud.Ready {
			state := byPhase(name, pool.Phase, pool.State)
			v.Working, waiting = v.Working || state.Working, append(waiting, state.Waiting)
			if state.Failed != "" {
				failed = append(failed, state.Failed)
			}
		}
		workers, good := live.WorkersOf(pool), 0
		for _, w := range workers {
			v.Working = v.Working || w.Moving()
			switch {
			case w.Sick() && slices.Contains(s.Sick, KeyOf(w.ID)):
				good++
			case w.Phase == cloud.Failed:
				failed = append(failed, "worker "+w.ID+" is "+w.State)
			case w.Phase == cloud.Ready && !w.Lags(s.Version) && (s.PatchFrom == "" || !w.PatchDue):
				good++
			}
		}
		// An autoscaler may run ahead of the count that the pool shows.
		full := good == pool.Desired || good > pool.Desired && pool.Spec.Autoscaled()
		if pool.Phase == cloud.Ready && (!full || good < len(workers)) {
			count := fmt.Sprintf("%s has %d of %d workers ready", name, good, pool.Desired)
			if s.Version != "" {
				count += " on " + string(s.Version)
			}
			waiting = append(waiting, count)
		}
	}
	v.Done, v.Waiting, v.Failed = len(waiting) == 0, Some(waiting), Some(failed)
	return v
}

func judgeWorker(s Step, live cloud.Snapshot, started bool) Verdict {
	victim, roll := *s.Worker, *s.Roll
	pool, _ := live.Pool(victim.PoolID)
	old, present := live.Worker(victim.ID)
	if roll.Way != cloud.InPlace && (!present || old.Phase == cloud.Going) {
		return judgeReplacement(s, live, present)
	}
	if !present {
		gone := "worker " + victim.ID + " is no longer listed"
		return Verdict{Shows: true, Waiting: gone, Failed: gone}
	}

	v := byPhase("worker "+victim.String(), old.Phase, old.State)
	switch roll.Way {
	case cloud.InPlace:
		if v.Shows = started || old.Stamp != s.Stamp; roll.Update {
			v.Shows, v.Certain = old.Version != "" && !roll.Needs(old) || old.Phase == cloud.Failed && v.Shows, true
		}
		v.Done, v.Nodes = v.Shows && old.Phase == cloud.Ready, []string{old.Node}
	case cloud.Replace:
		if slices.Contains(pool.Unbalanced, victim.Zone) {
			v.Barred = fmt.Sprintf(unbalanced, "zone "+victim.Zone+" of pool "+pool.Spec.Name)
		}
	case cloud.Surge:
		if workers := live.WorkersOf(pool); pool.Phase == cloud.Busy || len(workers) > pool.Desired || slices.ContainsFunc(workers, cloud.Worker.Moving) {
			v.Working, v.Waiting = true, "pool "+pool.Spec.Name+" is bringing up a worker"
		}
	}
	return v
}

// judgeReplacement counts the new workers in the victim's place.
func judgeReplacement(s Step, live cloud.Snapshot, oldPresent bool) Verdict {
	victim := *s.Worker
	pool, _ := live.Pool(victim.PoolID)
	v := Verdict{Shows: true, Working: true, Certain: true}
	var pending, failed []string
	inPlace := 0
	for _, w := range live.WorkersOf(pool) {
		if VictimOf(w).Place() != victim.Place() {
			continue
		}
		inPlace++
		switch state := w.ID + " is " + w.State; {
		case slices.Contains(victim.Elders, KeyOf(w.ID)):
			if w.Moving() {
				pending = append(pending, state)
			}
		case w.Phase == cloud.Ready && (!s.Roll.Update || w.Version != "" && !w.Lags(s.Roll.Version)):
			v.Nodes = append(v.Nodes, w.Node)
		case w.Phase == cloud.Ready:
			failed = append(failed, fmt.Sprintf("%s runs %s, not %s", w.ID, orUnset(string(w.Version)), s.Roll.Version))
		case w.Phase == cloud.Failed:
			failed = append(failed, state)
		default:
			pending = append(pending, state)
		}
	}
	// The count falls short for good if the pool was shrunk meanwhile; a place with all its workers is done too.
	whole := len(pending)+len(failed) == 0 && inPlace >= pool.Desired/max(len(pool.Spec.Zones), 1)
	v.Done = !oldPresent && (len(v.Nodes) >= victim.Ordinal || whole) && (s.Roll.Way != cloud.Surge || pool.Phase == cloud.Ready)
	v.Waiting = strings.TrimSuffix("the replacement of worker "+victim.String()+": "+Some(pending), ": ")
	if !v.Done && len(failed) > 0 && len(v.Nodes)+len(failed) >= victim.Ordinal {
		v.Failed = "the replacement of worker " + victim.String() + " is not usable: " + Some(failed)
	}
	return v
}
