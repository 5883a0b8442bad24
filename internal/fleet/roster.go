package fleet

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"example.com/slipway/api"
	"example.com/slipway/internal/plan"
)

// Member is one cluster of a fleet.
type Member struct {
	api.ClusterReport
	Region string `json:"region,omitzero"`
	// Spec is the place of its spec in the request, from 1.
	Spec int `json:"spec,omitzero"`
	// Tries counts the children that were started for it.
	Tries int `json:"tries,omitzero"`
	// Excused says that it was skipped, so that its trouble no longer counts against the failure budget.
	Excused bool `json:"excused,omitzero"`
	// WasDone says that an unhealthy cluster had been changed, and Rechecking that a resume asked for another look at it.
	WasDone    bool `json:"wasDone,omitzero"`
	Rechecking bool `json:"rechecking,omitzero"`
}

// Target picks the cluster.
func (m Member) Target() api.Target { return api.Target{Account: m.Account, ID: m.ID, Name: m.Name} }

// Label names the cluster for people, and for the skip signal.
func (m Member) Label() string { return m.Account + "/" + cmp.Or(m.Name, m.ID) }

// Active reports whether a child is at work on it.
func (m Member) Active() bool {
	return m.State == api.ClusterRunning || m.State == api.ClusterPaused || m.State == api.ClusterHeld
}

// Abandoned reports whether its child ended without finishing: it failed, or someone cancelled it.
func (m Member) Abandoned() bool {
	return m.State == api.ClusterFailed || m.State == api.ClusterCancelled
}

// Troubled reports whether it counts against the failure budget.
func (m Member) Troubled() bool {
	return !m.Excused && !m.Rechecking && (m.Abandoned() || m.State == api.ClusterHeld || m.State == api.ClusterUnhealthy)
}

func (m Member) is(t api.Target) bool {
	return t.Account == m.Account && (t.ID != "" && t.ID == m.ID || t.ID == "" && t.Name == m.Name)
}

func (m *Member) fail(kind api.ErrorType, detail string) {
	m.State, m.Error, m.Detail = api.ClusterFailed, kind, detail
}

// Roster is the clusters of a fleet. Each keeps its index.
type Roster []Member

// What all members together may take as JSON. With the request and the keys, that stays under Temporal's 2 MB.
const (
	identityBytes = 300 << 10
	textBytes     = 480 << 10
	// mostText is the room for one member's text in a small fleet.
	mostText = 2000
)

// Join adds clusters, and refuses a fleet past the limits. One that two accounts can see stays with the first,
// unless only the second has its spec.
func (r Roster) Join(more Roster) (Roster, error) {
	seen := map[string]int{}
	var joined Roster
	size := 0
	for _, m := range slices.Concat(r, more) {
		key := string(m.Cloud) + " " + m.ID
		if i, twice := seen[key]; m.ID == "" || !twice {
			seen[key], joined = len(joined), append(joined, m)
			size += jsonSize(m.Account + m.ID + m.Name + m.Region)
		} else if joined[i].Spec == 0 && m.Spec > 0 {
			joined[i] = m
		}
	}
	switch {
	case len(joined) > api.MaxFleetClusters:
		return r, api.Errorf(api.InvalidRequest, "select: chooses at least %d clusters and the limit is %d; narrow it, such as by account or region",
			len(joined), api.MaxFleetClusters)
	case size > identityBytes:
		return r, api.Errorf(api.InvalidRequest, "select: the chosen clusters' accounts, ids, names and regions take %d KiB and the limit is %d KiB; narrow it",
			size>>10, identityBytes>>10)
	}
	for i := range joined {
		joined.Trim(i)
	}
	return joined, nil
}

// Unresolved is the error for the targets that picked no cluster, or several.
func (r Roster) Unresolved() error {
	var kind api.ErrorType
	var texts []string
	for _, m := range r {
		if m.Error != "" {
			kind, texts = cmp.Or(kind, m.Error), append(texts, m.Label()+": "+m.Detail)
		}
	}
	if kind == "" {
		return nil
	}
	return api.Errorf(kind, "%s. No cluster was changed", plan.Some(texts))
}

// Trim cuts a member's texts to its share of the report.
func (r Roster) Trim(i int) {
	m, room := &r[i], min(textBytes/len(r), mostText)
	m.Path = Clip(m.Path, max(room/3, room-jsonSize(m.Detail)))
	m.Detail = Clip(m.Detail, room-jsonSize(m.Path))
}

// Clip cuts text so that its JSON form takes no more than the given bytes.
func Clip(text string, bytes int) string {
	if jsonSize(text) <= bytes {
		return text
	}
	size := len("…")
	for i, r := range text {
		if size += runeSize(r); size > bytes {
			return text[:i] + "…"
		}
	}
	return text
}

func jsonSize(text string) (size int) {
	for _, r := range text {
		size += runeSize(r)
	}
	return size
}

func runeSize(r rune) int {
	switch {
	case r == '"', r == '\\':
		return 2
	case r < ' ', r == '<', r == '>', r == '&', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}

// Where lists the indices of the members that match.
func (r Roster) Where(match func(*Member) bool) []int {
	var found []int
	for i := range r {
		if match(&r[i]) {
			found = append(found, i)
		}
	}
	return found
}

// Called lists the members that a skip signal's name means: an id, account/name or a name. A name that several
// clusters bear means only those of them that are in trouble, and so does no name.
func (r Roster) Called(name string) []int {
	found := r.Where(func(m *Member) bool { return name == "" || name == m.ID || name == m.Name || name == m.Label() })
	if len(found) == 1 && name != "" {
		return found
	}
	return slices.DeleteFunc(found, func(i int) bool { return !r[i].Troubled() })
}

// Limits bound how many clusters are changed at once.
type Limits struct{ Overall, PerAccount int }

// LimitsOf fills in a request's defaults.
func LimitsOf(r api.RolloutRequest) Limits {
	return Limits{cmp.Or(r.Concurrency, 10), cmp.Or(r.PerAccount, 5)}
}

// Next picks the candidates that may start now. Each free place goes to the cloud, then the account, that has the
// fewest clusters under way, so that one whose clusters are stuck can't come to hold every place.
func (r Roster) Next(candidates []int, limits Limits) []int {
	byCloud, byAccount, active := map[api.Cloud]int{}, map[string]int{}, 0
	take := func(i int) {
		byCloud[r[i].Cloud]++
		byAccount[r[i].Account]++
		active++
	}
	for _, i := range r.Where((*Member).Active) {
		take(i)
	}
	var picked []int
	for candidates = slices.Clone(candidates); active < limits.Overall; {
		candidates = slices.DeleteFunc(candidates, func(i int) bool {
			return byAccount[r[i].Account] >= limits.PerAccount || len(picked) > 0 && i == picked[len(picked)-1]
		})
		if len(candidates) == 0 {
			break
		}
		best := slices.MinFunc(candidates, func(a, b int) int {
			return cmp.Or(byCloud[r[a].Cloud]-byCloud[r[b].Cloud], byAccount[r[a].Account]-byAccount[r[b].Account])
		})
		take(best)
		picked = append(picked, best)
	}
	return picked
}
