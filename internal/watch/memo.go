package watch

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A reading is one request's answer, shared by everyone for whom it is fresh enough.
type reading[T any] struct {
	// began is when the read was asked for. The answer reflects every write that showed before then.
	began time.Time
	done  chan struct{}
	value T
	err   error
}

// memo runs at most one read at a time for each key, and keeps the answer for a while.
type memo[T any] struct {
	keep time.Duration

	mu     sync.Mutex
	latest map[string]*reading[T]
}

func newMemo[T any](keep time.Duration) *memo[T] {
	return &memo[T]{keep: keep, latest: map[string]*reading[T]{}}
}

// get returns the answer of a read that began at since or later, and when it began.
func (m *memo[T]) get(ctx context.Context, key string, since time.Time, read func(context.Context) (T, error)) (T, time.Time, error) {
	for {
		r := m.join(ctx, key, since, read)
		select {
		case <-r.done:
			if !r.began.Before(since) {
				return r.value, r.began, r.err
			}
		case <-ctx.Done():
			var none T
			return none, time.Time{}, ctx.Err()
		}
	}
}

// join returns the reading that is fresh enough or still under way, or else starts one.
func (m *memo[T]) join(ctx context.Context, key string, since time.Time, read func(context.Context) (T, error)) *reading[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.latest[key]; r != nil && (!r.finished() || r.err == nil && !r.began.Before(since)) {
		return r
	}
	r := &reading[T]{began: time.Now(), done: make(chan struct{})}
	m.latest[key] = r
	go func() {
		// The read outlives a caller that leaves, since others may have joined it.
		r.value, r.err = safely(context.WithoutCancel(ctx), read)
		close(r.done)
		// The timer must not refer to the reading, or each superseded answer would stay in memory until it fires.
		began := r.began
		time.AfterFunc(m.keep, func() { m.forget(key, began) })
	}()
	return r
}

func (m *memo[T]) forget(key string, began time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.latest[key]; r != nil && r.began.Equal(began) {
		delete(m.latest, key)
	}
}

// last returns the newest good answer that is still kept.
func (m *memo[T]) last(key string) (value T, began time.Time, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.latest[key]; r != nil && r.finished() && r.err == nil {
		return r.value, r.began, true
	}
	return value, began, false
}

func (m *memo[T]) size() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.latest)
}

func (r *reading[T]) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// safely turns an adapter's panic into an error: outside an activity's goroutine it would end the whole worker.
func safely[T any](ctx context.Context, read func(context.Context) (T, error)) (value T, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("reading the cloud's reply failed: %v", r)
		}
	}()
	return read(ctx)
}
