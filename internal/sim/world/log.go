package world

import (
	"maps"
	"net/http"
	"time"
)

// logSize is how many requests a tenant remembers.
const logSize = 10000

// Entry is one logged request. It holds no header and no body.
type Entry struct {
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Cloud   string    `json:"cloud"`
	Cluster string    `json:"cluster,omitempty"` // its name
	Method  string    `json:"method"`
	Route   string    `json:"route"`
	Path    string    `json:"path"`   // with the query
	Status  int       `json:"status"` // 0 when there was no answer
	Write   bool      `json:"write"`
	Effect  bool      `json:"effect"`
	Fault   FaultKind `json:"fault,omitempty"`
}

// Totals are exact, however much the log has forgotten.
type Totals struct {
	Requests    int `json:"requests"`
	Writes      int `json:"writes"`  // received, refused ones included
	Effects     int `json:"effects"` // writes that took effect
	RateLimited int `json:"rateLimited"`
}

// Log is the answer to GET /_sim/requests.
type Log struct {
	Totals  Totals            `json:"totals"`
	ByCloud map[string]Totals `json:"byCloud"`
	Entries []Entry           `json:"entries"`
}

type requestLog struct {
	totals  Totals
	byCloud map[string]Totals
	ring    []Entry
}

func (t Totals) plus(e Entry) Totals {
	t.Requests++
	if e.Write {
		t.Writes++
	}
	if e.Effect {
		t.Effects++
	}
	if e.Status == http.StatusTooManyRequests {
		t.RateLimited++
	}
	return t
}

func (l *requestLog) add(e Entry) {
	l.totals, l.byCloud[e.Cloud] = l.totals.plus(e), l.byCloud[e.Cloud].plus(e)
	e.Seq = l.totals.Requests
	if len(l.ring) < logSize {
		l.ring = append(l.ring, e)
		return
	}
	l.ring[(e.Seq-1)%logSize] = e
}

// Log returns the totals, and the remembered requests whose Seq is above after.
func (w *World) Log(after int) Log {
	l := &w.log
	out := Log{Totals: l.totals, ByCloud: maps.Clone(l.byCloud), Entries: []Entry{}}
	for i := max(after, l.totals.Requests-len(l.ring)); i < l.totals.Requests; i++ {
		out.Entries = append(out.Entries, l.ring[i%logSize])
	}
	return out
}
