package cloud

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxBackOff bounds what a Retry-After can ask for, so that one odd header does not stall an account.
const maxBackOff = 5 * time.Minute

// budget paces the requests of one account.
type budget struct {
	limiter *rate.Limiter
	// Reads queue for this one place, so that a write never waits behind more than one of them.
	readTurn chan struct{}

	mu    sync.Mutex
	until time.Time
}

// newBudget allows a burst of a tenth of the budget and takes it out of the steady rate,
// so that no minute holds more than perMinute requests.
func newBudget(perMinute int) *budget {
	burst := max(perMinute/10, 1)
	steady := max(float64(perMinute-burst), 0.5)
	return &budget{limiter: rate.NewLimiter(rate.Limit(steady/60), burst), readTurn: make(chan struct{}, 1)}
}

func (b *budget) wait(ctx context.Context, urgent bool) error {
	if !urgent {
		select {
		case b.readTurn <- struct{}{}:
			defer func() { <-b.readTurn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for {
		if err := Sleep(ctx, b.pause()); err != nil {
			return err
		}
		if err := b.limiter.Wait(ctx); err != nil || b.pause() <= 0 {
			return err
		}
	}
}

func (b *budget) pause() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Until(b.until)
}

// backOff stops all requests for as long as a 429 asks, or for a second if it does not say.
func (b *budget) backOff(retryAfter string) {
	pause := time.Second
	if seconds, err := strconv.Atoi(retryAfter); err == nil {
		pause = time.Duration(min(seconds, int(maxBackOff/time.Second))) * time.Second
	} else if at, err := http.ParseTime(retryAfter); err == nil {
		pause = time.Until(at)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if until := time.Now().Add(min(pause, maxBackOff)); until.After(b.until) {
		b.until = until
	}
}

// Sleep waits for d, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
