package fleet

import (
	"fmt"
	"slices"
	"time"

	"example.com/slipway/api"
)

// Span is one opening of the maintenance windows.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Endless says that the windows never close, so that End is only when to look again.
	Endless bool `json:"endless,omitzero"`
}

// horizon is over two weeks, since a weekly window may fall in the hour that the clocks skip.
const horizon = 15 * 24 * time.Hour

// NextSpan returns the opening that now lies in, or else the next one.
//
// It reads the zone's clock minute by minute, which needs no rule for daylight saving: a skipped hour is never read,
// and a repeated one is read twice. Zone data changes over the years, so a workflow must ask through an activity.
func NextSpan(w api.Windows, now time.Time) (Span, error) {
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil {
		return Span{}, api.Errorf(api.InvalidRequest, "windows.timeZone: %v", err)
	}
	from, to := make([]int, len(w.Open)), make([]int, len(w.Open))
	for i, window := range w.Open {
		from[i], to[i] = minuteOf(window.From), minuteOf(window.To)
	}
	open := func(t time.Time) bool {
		local := t.In(zone)
		minute, today := local.Hour()*60+local.Minute(), local.Weekday()
		for i, window := range w.Open {
			on := func(day time.Weekday) bool {
				return window.Days == nil || slices.Contains(window.Days, day.String()[:3])
			}
			overnight := to[i] <= from[i]
			if on(today) && minute >= from[i] && (overnight || minute < to[i]) || overnight && on((today+6)%7) && minute < to[i] {
				return true
			}
		}
		return false
	}
	first := func(t time.Time, wanted bool) (time.Time, bool) {
		for limit := t.Add(horizon); t.Before(limit); t = t.Add(time.Minute) {
			if open(t) == wanted {
				return t, true
			}
		}
		return t, false
	}
	start, opens := first(now.UTC().Truncate(time.Minute), true)
	if !opens {
		return Span{}, api.Errorf(api.InvalidRequest, "windows: none opens in the next 15 days; widen them")
	}
	end, closes := first(start, false)
	return Span{Start: start.In(zone), End: end.In(zone), Endless: !closes}, nil
}

func minuteOf(clock string) int {
	var hour, minute int
	_, _ = fmt.Sscanf(clock, "%d:%d", &hour, &minute) // The request's pattern has vouched for it.
	return hour*60 + minute
}
