package activities

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"

	"example.com/slipway/api"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/kube"
	"example.com/slipway/internal/watch"
)

var errStopping = errors.New("the worker is stopping")

// session is one attempt of one activity on one account.
type session struct {
	*Activities
	Job
	account *account.Account
	reader  *watch.Reader

	began                time.Time
	poll, grace, timeout time.Duration
	// since is how fresh the present round's reads must be, and seen is when the last one was asked for.
	since, seen time.Time
	kube        *kube.Client
	kubeFailed  time.Time

	acting atomic.Bool
	mu     sync.Mutex
	beat   api.Heartbeat
}

// onAccount runs an activity in a session.
func onAccount[In, Out any](a *Activities, run func(*session, context.Context, In) (Report[Out], error)) func(context.Context, Task[In]) (Report[Out], error) {
	return func(ctx context.Context, task Task[In]) (Report[Out], error) {
		return inSession(ctx, a, task.Job, func(ctx context.Context, s *session) (Report[Out], error) { return run(s, ctx, task.Input) })
	}
}

func inSession[Out any](ctx context.Context, a *Activities, job Job, run func(context.Context, *session) (Out, error)) (out Out, err error) {
	acct, err := a.accounts.Get(job.Account)
	if err != nil {
		return out, err
	}
	now := time.Now()
	s := &session{
		Activities: a, Job: job, account: acct, reader: a.readers[job.Account], began: now, since: now,
		poll: acct.Pace.PollInterval.Duration(), grace: acct.Pace.Grace.Duration(), timeout: acct.Pace.RequestTimeout.Duration(),
	}
	if activity.HasHeartbeatDetails(ctx) {
		_ = activity.GetHeartbeatDetails(ctx, &s.beat) // without them the wait only takes longer
	}
	if job.Known != "" {
		a.held.Add(1)
		defer a.held.Add(-1)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go s.keepAlive(ctx, stop)
	if out, err = run(ctx, s); err != nil && errors.Is(context.Cause(ctx), errStopping) {
		err = again(errStopping.Error())
	}
	return out, err
}

// keepAlive heartbeats even while a request is slow or queued, and ends the attempt when the worker stops.
// Each heartbeat is a write to Temporal's database, so a wait with nothing new to say sends as few as keep it alive.
// An activity that acts sends one each second, since that is how it hears of a pause or a cancel.
func (s *session) keepAlive(ctx context.Context, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	said, due := api.Heartbeat{}, s.began.Add(activity.GetInfo(ctx).HeartbeatTimeout/3)
	for {
		select {
		case now := <-ticker.C:
			if beat := s.heartbeat(); beat != said || s.acting.Load() || now.After(due) {
				activity.RecordHeartbeat(context.WithoutCancel(ctx), beat)
				said, due = beat, now.Add(activity.GetInfo(ctx).HeartbeatTimeout/3)
			}
		case <-activity.GetWorkerStopChannel(ctx):
			stop(errStopping)
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) heartbeat() api.Heartbeat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.beat
}

// say sets what the activity is waiting for.
func (s *session) say(waiting string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beat.Waiting = waiting
}

func (s *session) markStarted() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beat.Started = true
}
