package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

const (
	// lagFactor is how many grace periods pass before something that should have shown within one counts as trouble.
	lagFactor = 5
	// firstTries is how often a first read is tried before its failure is believed.
	firstTries = 3
)

// look is the outcome of one round of a wait.
type look[T any] struct {
	done    *T
	trouble *Trouble
	waiting string
	// unsure says that it is too early to tell whether known trouble has cleared.
	unsure bool
}

func done[T any](value T) (look[T], error) { return look[T]{done: &value}, nil }

func waiting[T any](format string, args ...any) (look[T], error) {
	return look[T]{waiting: fmt.Sprintf(format, args...)}, nil
}

func troubled[T any](t *Trouble) (look[T], error) {
	return look[T]{trouble: t, waiting: t.Message}, nil
}

func trouble(kind api.ErrorType, key, advice, format string, args ...any) *Trouble {
	return &Trouble{Error: *api.Errorf(kind, format, args...), Key: key, Advice: advice}
}

func failedState(state string) *Trouble {
	return trouble(api.CloudFailure, KeyFailed+state, "Mend it at the vendor; the run carries on when the state clears.", "%s", state)
}

// pollUntil runs rounds until one is done or the trouble is no longer the known one. It rides out failed requests;
// an [*api.Error] from a round ends it.
func pollUntil[T any](ctx context.Context, s *session, round func() (look[T], error)) (Report[T], error) {
	var failures streak
	for {
		if s.tooLate() {
			return Report[T]{}, cloud.Sleep(ctx, time.Second) // the workflow's clock may be a little behind
		}
		s.seen = time.Now()
		l, err := round()
		if err != nil {
			l = look[T]{} // a round that failed has found nothing out
		}
		if ctx.Err() != nil && l.done == nil {
			return Report[T]{}, ctx.Err()
		}
		if err == nil {
			failures = streak{}
		} else {
			if l.trouble, err = failures.add(ctx, s, err); err != nil {
				return Report[T]{}, err
			}
			l.waiting, l.unsure = "retrying after "+failures.last.Error(), true
		}
		if l.done != nil {
			return Report[T]{Done: l.done}, nil
		}

		if l.trouble == nil && !s.Deadline.IsZero() && time.Now().After(s.Deadline) && (!l.unsure || s.Known == "") {
			l.trouble = trouble(api.Timeout, "timeout", "Resume to allow it the same time again.", "the time allowed has passed, and %s", l.waiting)
		}
		switch {
		case l.trouble != nil && l.trouble.Key != s.Known:
			return Report[T]{Trouble: l.trouble}, nil
		case l.trouble == nil && s.Known != "" && !l.unsure:
			return Report[T]{}, nil
		}
		s.say(l.waiting)
		if err := s.rest(ctx, failures); err != nil {
			return Report[T]{}, err
		}
	}
}

var errTooLate = errors.New("notAfter has passed")

func (s *session) tooLate() bool { return !s.NotAfter.IsZero() && time.Now().After(s.NotAfter) }

// rest waits for the next round. It counts from the last read, so that waits which shared it wake together.
func (s *session) rest(ctx context.Context, failures streak) error {
	pause := s.poll
	switch {
	case failures.count > 0 && failures.count < firstTries:
		pause = min(pause, time.Second)
	case s.Known != "":
		pause = max(pause, s.grace/4)
	}
	s.since = s.seen.Add(pause / 2)
	return cloud.Sleep(ctx, time.Until(s.seen.Add(pause)))
}

// read takes a snapshot of the job's cluster that is fresh for this round.
func (s *session) read(ctx context.Context, q watch.Query) (cloud.Snapshot, error) {
	q.ID, q.Since = s.ClusterID, s.since
	live, at, err := s.reader.Read(ctx, q)
	if err == nil && at.Before(s.seen) {
		s.seen = at
	}
	return live, err
}

// streak is a run of failed rounds.
type streak struct {
	count int
	last  error
	// since is when errors of the last one's class began.
	since time.Time
}

// add decides whether a failure has lasted long enough to be trouble, or to end the run.
func (f *streak) add(ctx context.Context, s *session, err error) (*Trouble, error) {
	if _, final := errors.AsType[*api.Error](err); final {
		return nil, err
	}
	class := cloud.ClassOf(err)
	if f.count++; class != cloud.ClassOf(f.last) {
		f.since = time.Now()
	}
	f.last = err
	if f.count < firstTries {
		return nil, nil
	}

	lasted := time.Since(f.since)
	if unreachable, ok := errors.AsType[apiServerError](err); ok && lasted > lagFactor*s.grace {
		return unreachable.trouble(), nil
	}
	switch {
	case class == cloud.Denied, class == cloud.Refused && lasted > s.grace:
		return troubleOf(s, err), nil
	case class == cloud.Missing && lasted > lagFactor*s.grace && s.ClusterID != "":
		if gone, _ := s.reader.Gone(ctx, s.ClusterID); gone {
			return nil, s.vanished("is gone")
		}
	}
	return nil, nil
}

func (s *session) vanished(how string) error {
	return api.Errorf(api.NotFound, "cluster %s %s: something other than this run deleted it", s.ClusterID, how)
}

// troubleOf describes a request that keeps failing.
func troubleOf(s *session, err error) *Trouble {
	t := trouble(api.CloudFailure, string(cloud.ClassOf(err)), "The run tries again by itself.", "the cloud answers %v", err)
	if cloud.ClassOf(err) == cloud.Denied {
		t.Type, t.Message = api.Unauthorized, fmt.Sprintf("the credentials of account %q are rejected: %v", s.Account, err)
		t.Advice = "Renew them, or grant the missing rights; the worker reads credential files afresh."
	}
	if e, ok := errors.AsType[*cloud.Error](err); ok {
		t.RequestID = e.RequestID
	}
	return t
}

// insist makes the first reads of a run, for which there is no hold to fall back on.
// It gives up only when it gets no further: a request that fails for the first time starts its patience afresh.
func insist[T any](ctx context.Context, s *session, read func() (T, error)) (T, error) {
	failed, stuck := map[string]bool{}, time.Now()
	for try := 1; ; try++ {
		began := time.Now()
		value, err := read()
		if e, ok := errors.AsType[*cloud.Error](err); ok && !failed[e.Op] {
			failed[e.Op], try, stuck = true, 1, began
		}
		_, final := errors.AsType[*api.Error](err)
		switch {
		case err == nil || final || ctx.Err() != nil:
			return value, err
		case try >= firstTries && (cloud.ClassOf(err) == cloud.Denied || time.Since(stuck) > s.grace+s.timeout):
			t := troubleOf(s, err)
			if t.Type == api.Unauthorized {
				t.Message += ". " + t.Advice
			}
			return value, &t.Error
		}
		s.say("retrying after " + err.Error())
		if err := cloud.Sleep(ctx, min(s.poll, time.Duration(try)*time.Second/2)); err != nil {
			return value, err
		}
		s.since = time.Now()
	}
}

// find returns the cluster that a target picks, or nil if there is none.
func (s *session) find(ctx context.Context, t api.Target) (*cloud.Summary, error) {
	if t.ID == "" {
		named, err := s.reader.Named(ctx, t.Name, s.since)
		switch {
		case err != nil || len(named) == 0:
			return nil, err
		case len(named) > 1:
			return nil, api.Errorf(api.Ambiguous, "%d clusters are named %q: %s; give the id of the one that is meant", len(named), t.Name, idsOf(named))
		}
		return &named[0], nil
	}
	live, _, err := s.reader.Read(ctx, watch.Query{ID: t.ID, Since: s.since})
	if cloud.ClassOf(err) == cloud.Missing {
		if gone, listErr := s.reader.Gone(ctx, t.ID); gone || listErr != nil {
			return nil, listErr
		}
	}
	if err == nil && live.ID != t.ID {
		// Some clouds take a name where an id belongs. Going on would lock the wrong key.
		return nil, api.Errorf(api.InvalidRequest, "id: %q is not the id of cluster %q; write %q, or give it as name", t.ID, live.Name, live.ID)
	}
	return &live.Summary, err
}

func idsOf(clusters []cloud.Summary) string {
	ids := make([]string, len(clusters))
	for i, c := range clusters {
		ids[i] = c.ID + " (" + c.State + ")"
	}
	return plan.Some(ids)
}
