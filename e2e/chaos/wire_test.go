package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/slipway/internal/sim/simtest"
)

// unknownState is what the unknown-status fault writes.
const unknownState = "RECALIBRATING"

var statusKey = regexp.MustCompile(`"(state|status|masterState|masterStatus|masterHealth|actualState)":"`)

// tap serves the simulator, and lets a wire watch each tenant that has one.
type tap struct {
	sim   http.Handler
	wires sync.Map
}

func (p *tap) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	tenant, rest, _ := strings.Cut(strings.TrimPrefix(in.URL.RequestURI(), "/t/"), "/")
	if w, tapped := p.wires.Load(tenant); tapped && !strings.HasPrefix(rest, "_sim/") {
		w.(*wire).serve(out, in, "/"+rest)
		return
	}
	p.sim.ServeHTTP(out, in)
}

// shot is a fault that is armed once the run has made a number of effective writes.
type shot struct {
	simtest.Fault
	phase int
}

// exchange is an entry of the simulator's log, with what the log does not say.
type exchange struct {
	simtest.Request
	// phase is the number of writes that had taken effect before it.
	phase              int
	began              time.Time
	hasBody, hasStatus bool
	// killed says that the worker was killed while it waited for the reply.
	killed bool
	// struck says that the client met the fault. The simulator also counts hits that change nothing.
	struck bool
}

// wire watches the requests of one run. It changes none: it arms the simulator's faults at the right moment,
// and notes the truth as each reply leaves.
type wire struct {
	sim    http.Handler
	tenant string
	// called is closed by the first request.
	called chan struct{}

	mu         sync.Mutex
	shots      []shot
	phase, seq int
	unclaimed  []simtest.Request
	open       map[*exchange]bool
	done       []exchange
	truth      []byte
}

func (p *tap) attach(tenant string, shots []shot) *wire {
	w := &wire{sim: p.sim, tenant: tenant, shots: shots, called: make(chan struct{}), open: map[*exchange]bool{}}
	w.readLog()
	w.unclaimed = nil
	w.arm()
	p.wires.Store(tenant, w)
	return w
}

func (w *wire) serve(out http.ResponseWriter, in *http.Request, uri string) {
	x := &exchange{began: time.Now()}
	w.mu.Lock()
	if len(w.open)+len(w.done) == 0 {
		close(w.called)
	}
	w.open[x] = true
	w.mu.Unlock()

	reply := httptest.NewRecorder()
	func() {
		defer w.note(x, in, uri, reply) // the simulator cuts a connection by a panic
		w.sim.ServeHTTP(reply, in)
	}()
	maps.Copy(out.Header(), reply.Header())
	out.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(out)
}

func (w *wire) note(x *exchange, in *http.Request, uri string, reply *httptest.ResponseRecorder) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.open, x)
	w.truth = w.control(http.MethodGet, "clusters?deleted=true", nil)
	w.readLog()
	// There is no entry if the client went before the simulator had read its request.
	if i := slices.IndexFunc(w.unclaimed, func(e simtest.Request) bool {
		return e.Method == in.Method && e.Path == uri && !e.Time.Before(x.began)
	}); i >= 0 {
		x.Request = w.unclaimed[i]
		w.unclaimed = slices.Delete(w.unclaimed, i, i+1)
	}

	body := reply.Body.Bytes()
	x.phase, x.hasBody, x.hasStatus = w.phase, len(body) > 0, statusKey.Match(body)
	switch abandoned := in.Context().Err() != nil; x.Fault {
	case simtest.UnknownStatus:
		x.struck = bytes.Contains(body, []byte(unknownState))
	case simtest.LateReply:
		x.struck = abandoned
	case simtest.StallBefore, simtest.StallAfter:
		x.struck = abandoned && x.killed
	default:
		x.struck = x.Fault != ""
	}
	w.done = append(w.done, *x)

	if x.Effect {
		w.phase++
		w.arm()
	} else if !x.struck && slices.ContainsFunc(w.shots, func(s shot) bool { return s.Kind == x.Fault }) {
		// Such as an unknown status on a 404: the next request of the route gets it.
		w.control(http.MethodPost, "faults", aimed(x.Fault, x.Request))
	}
}

func (w *wire) arm() {
	for _, s := range w.shots {
		if s.phase == w.phase {
			w.control(http.MethodPost, "faults", s.Fault)
		}
	}
}

func (w *wire) readLog() {
	var log simtest.Log
	must(json.Unmarshal(w.control(http.MethodGet, fmt.Sprintf("requests?after=%d", w.seq), nil), &log))
	w.seq, w.unclaimed = log.Totals.Requests, append(w.unclaimed, log.Entries...)
}

// control calls the /_sim API within this process, which is cheap enough to do at each request.
func (w *wire) control(method, path string, body any) []byte {
	data, err := json.Marshal(body)
	must(err)
	request, err := http.NewRequest(method, "/t/"+w.tenant+"/_sim/"+path, bytes.NewReader(data))
	must(err)
	reply := httptest.NewRecorder()
	if w.sim.ServeHTTP(reply, request); reply.Code >= http.StatusMultipleChoices {
		panic(reply.Body.String())
	}
	return reply.Body.Bytes()
}

// record returns the exchanges so far, and the truth as it was at the last one.
func (w *wire) record() (exchanges []exchange, truth []simtest.Cluster) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.truth != nil {
		must(json.Unmarshal(w.truth, &truth))
	}
	return slices.Clone(w.done), truth
}

// stalledFor is how long the oldest unanswered request has waited.
func (w *wire) stalledFor() (longest time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for x := range w.open {
		if !x.killed {
			longest = max(longest, time.Since(x.began))
		}
	}
	return longest
}

// markKilled notes the requests that the worker is still waiting for, just before it is killed.
func (w *wire) markKilled() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for x := range w.open {
		x.killed = time.Since(x.began) < crashTimeout-time.Second
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
