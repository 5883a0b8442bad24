package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/lock"
)

// Claim asks for the locks of a cluster.
type Claim struct {
	Target api.Target `json:"target"`
	// Renames says that Target.Name may be a new name for the cluster with Target.ID.
	Renames bool `json:"renames,omitzero"`
	// Creates says that the name is to be free.
	Creates bool `json:"creates,omitzero"`
	// Until is how long to queue behind another change.
	Until time.Time `json:"until,omitzero"`
}

// Locked is what a run has locked. It has no ClusterID if there is no such cluster.
type Locked struct {
	ClusterID string   `json:"clusterId,omitzero"`
	Names     []string `json:"names,omitzero"`
}

// Unlock gives up a run's locks.
type Unlock struct {
	// After keeps them while the run's last write may not have shown yet.
	After api.Duration `json:"after,omitzero"`
	// Wait returns only when they are free, for a run that will take them again.
	Wait bool `json:"wait,omitzero"`
}

// locks returns the locks of this activity's workflow, and when that was last reset, if ever.
func (s *session) locks(ctx context.Context) (lock.Locks, time.Time, error) {
	info := activity.GetInfo(ctx)
	self, err := s.temporal.DescribeWorkflowExecution(ctx, info.WorkflowExecution.ID, info.WorkflowExecution.RunID)
	if err != nil {
		return lock.Locks{}, time.Time{}, err
	}
	var reset time.Time
	if at := self.GetWorkflowExtendedInfo().GetLastResetTime(); at != nil {
		reset = at.AsTime()
	}
	holder := lock.Holder{WorkflowID: info.WorkflowExecution.ID, FirstRunID: self.GetWorkflowExecutionInfo().GetFirstRunId(), Workflow: info.WorkflowType.Name}
	return lock.Locks{
		Client: s.temporal, TaskQueue: info.TaskQueue, Waiting: s.say,
		Lease: lock.Lease{Holder: holder, Linger: api.Duration(s.timeout + s.grace)},
	}, reset, nil
}

// outwaitReset lets a write of the run that a reset cut off arrive and show.
func (s *session) outwaitReset(ctx context.Context, reset time.Time) error {
	left := time.Until(reset.Add(s.timeout + s.grace))
	if left <= 0 {
		return nil
	}
	s.say("the run was reset, and a write from before may still be on its way")
	err := cloud.Sleep(ctx, left)
	s.since = time.Now()
	return err
}

// keys lists the job's locks in the one order in which all runs take them.
func (s *session) keys() []string {
	var keys []string
	for _, name := range s.Names {
		if name != "" {
			keys = append(keys, lock.NameKey(s.account.Scope, name))
		}
	}
	slices.Sort(keys)
	if keys = slices.Compact(keys); s.ClusterID != "" {
		keys = append(keys, lock.IDKey(s.account.Vendor, s.ClusterID))
	}
	return keys
}

// lockCluster locks the name, then the id. A name is locked before it is looked up, so that "there is none" stays true.
func (s *session) lockCluster(ctx context.Context, claim Claim) (report Report[Locked], err error) {
	locks, reset, err := s.locks(ctx)
	if err != nil {
		return report, err
	}
	s.ClusterID, s.Names = "", nil
	defer func() {
		if _, final := errors.AsType[*api.Error](err); final {
			for _, key := range s.keys() {
				_ = locks.Release(ctx, key, 0) // a lock that stays is free to take once the run has ended
			}
		}
	}()
	if err := s.outwaitReset(ctx, reset); err != nil {
		return report, err
	}

	target := claim.Target
	if target.ID == "" {
		s.Names = []string{target.Name}
		if err := locks.Take(ctx, s.keys()[0], claim.Until); err != nil {
			return report, err
		}
		s.since = time.Now()
	}
	found, err := insist(ctx, s, func() (*cloud.Summary, error) { return s.find(ctx, target) })
	if err != nil {
		return report, asNameInUse(err, claim.Creates)
	}
	if found != nil {
		s.ClusterID, s.Names = found.ID, []string{found.Name}
		if claim.Renames && target.Name != "" && target.Name != found.Name {
			s.Names = append(s.Names, target.Name)
		}
		keys := s.keys()
		if target.ID == "" {
			keys = keys[1:]
		}
		for _, key := range keys {
			if err := locks.Take(ctx, key, claim.Until); err != nil {
				return report, err
			}
		}
	}
	return Report[Locked]{Done: &Locked{ClusterID: s.ClusterID, Names: s.Names}}, nil
}

// keepLocks makes sure that the run still has its locks, which a reset can't promise, and takes the id of a new cluster.
// It reports whether the run was ever reset.
func (s *session) keepLocks(ctx context.Context) (wasReset bool, err error) {
	s.acting.Store(true)
	if s.account.ReadOnly {
		return false, readOnly(s.Account)
	}
	locks, reset, err := s.locks(ctx)
	if err != nil {
		return false, err
	}
	for _, key := range s.keys() {
		if err := locks.Keep(ctx, key); err != nil {
			return false, err
		}
	}
	return !reset.IsZero(), s.outwaitReset(ctx, reset)
}

func (s *session) unlockCluster(ctx context.Context, u Unlock) (report Report[Nothing], err error) {
	locks, _, err := s.locks(ctx)
	if err != nil {
		return report, err
	}
	// The id goes first: whoever gets the name next must find the id free.
	for _, key := range slices.Backward(s.keys()) {
		if err = locks.Release(ctx, key, u.After.Duration()); err == nil && u.Wait {
			err = locks.AwaitRelease(ctx, key)
		}
		if err != nil {
			return report, err
		}
	}
	return Report[Nothing]{Done: &Nothing{}}, nil
}

// watchHolder fails, and so is retried without adding history, until a lock's holder has no more use for it.
func (a *Activities) watchHolder(ctx context.Context, lease lock.Lease) (Nothing, error) {
	free, ended, err := lock.FreeAt(ctx, a.temporal, lease)
	if err == nil && (!ended || time.Now().Before(free)) {
		err = again("the holder still needs the lock")
	}
	return Nothing{}, err
}
