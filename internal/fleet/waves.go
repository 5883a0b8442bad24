package fleet

import (
	"cmp"
	"slices"

	"example.com/slipway/api"
)

// Waves returns a request's waves, with a last one for the rest if it has none, and each one's soak filled in.
func Waves(r api.RolloutRequest) []api.Wave {
	waves := slices.Clone(r.Waves)
	if n := len(waves); n == 0 || waves[n-1].Size != "" || waves[n-1].Select != nil {
		waves = append(waves, api.Wave{})
	}
	for i := range waves {
		waves[i].Soak = cmp.Or(waves[i].Soak, &r.Soak)
	}
	return waves
}

// Assign gives a wave to each member that has none. Waves with a selector choose first, so that an early wave of
// a given size never takes a cluster that was named for a later one. Sizes are filled from each account in turn.
func (r Roster) Assign(waves []api.Wave) {
	turn, taken := make([]int, len(r)), map[string]int{}
	free := r.Where(func(m *Member) bool { return m.Wave == 0 })
	for _, i := range free {
		turn[i] = taken[r[i].Account]
		taken[r[i].Account]++
	}
	slices.SortStableFunc(free, func(a, b int) int { return turn[a] - turn[b] })

	for _, selecting := range []bool{true, false} {
		for n, wave := range waves {
			if (wave.Select != nil) != selecting {
				continue
			}
			room := len(r)
			if wave.Size != "" {
				room = wave.Size.Of(len(r)) - len(r.Where(func(m *Member) bool { return m.Wave == n+1 }))
			}
			for _, i := range free {
				if room > 0 && r[i].Wave == 0 && (!selecting || Matches(*wave.Select, r[i])) {
					r[i].Wave = n + 1
					room--
				}
			}
		}
	}
}

// Awaits reports whether a wave's selector could choose clusters of an account. Such a wave can't end unread.
func Awaits(wave api.Wave, account string) bool {
	named := Named(wave.Select)
	return wave.Select != nil && (named == nil || slices.Contains(named, account))
}
