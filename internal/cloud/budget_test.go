package cloud

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// admit sends many requests through a budget at once, every third a write, and returns when each was let through.
func admit(t *testing.T, b *budget, requests int) []time.Time {
	times := make([]time.Time, requests)
	var callers sync.WaitGroup
	for i := range times {
		callers.Go(func() {
			assert.NoError(t, b.wait(t.Context(), i%3 == 0))
			times[i] = time.Now()
		})
	}
	callers.Wait()
	slices.SortFunc(times, time.Time.Compare)
	return times
}

func TestNoMinuteHoldsMoreThanTheBudget(t *testing.T) {
	t.Parallel()
	for _, perMinute := range []int{1, 2, 9, 60, 600} {
		for _, paused := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				b := newBudget(perMinute)
				if paused {
					time.AfterFunc(10*time.Second, func() { b.backOff("90") })
				}
				times := admit(t, b, 4*perMinute)
				for i, at := range times[perMinute:] {
					require.GreaterOrEqual(t, at.Sub(times[i]), time.Minute, "%d a minute, paused: %t", perMinute, paused)
				}
			})
		}
	}
}

func TestMostOfTheBudgetIsUsed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		assert.WithinDuration(t, start, admit(t, newBudget(60), 540)[539], 10*time.Minute)
	})
}

func TestWriteOvertakesQueuedReads(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(60)
		ctx, leave := context.WithCancel(t.Context())
		var passed, left atomic.Int32
		for range 100 {
			go func() {
				if b.wait(ctx, false) == nil {
					passed.Add(1)
				} else {
					left.Add(1)
				}
			}()
		}
		synctest.Wait()
		burst := passed.Load()
		require.NoError(t, b.wait(t.Context(), true))
		assert.LessOrEqual(t, passed.Load(), burst+1)

		leave()
		synctest.Wait()
		assert.Equal(t, 100-passed.Load(), left.Load())
		require.NoError(t, b.wait(t.Context(), false), "those that left must free their turn")
	})
}

func TestShorterPauseDoesNotEndALongerOne(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(60)
		b.backOff("30")
		b.backOff("1")
		assert.Equal(t, 30*time.Second, b.pause())
	})
}
