package world

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// MaxBody is the largest request body that the simulator reads.
const MaxBody = 4 << 20

// exchange is one request on its way through faults, limits, authentication and the cloud.
type exchange struct {
	*Request
	cloud   Cloud
	subject string
	fault   Fault // the zero value when none strikes
}

func (h *Host) serveRoute(cloud Cloud, route Route) http.HandlerFunc {
	return func(out http.ResponseWriter, in *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(out, in.Body, MaxBody))
		if err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		w := From(in.Context())
		x := &exchange{cloud: cloud, Request: &Request{
			Request: in, World: w, Route: route, Payload: body, Base: "http://" + in.Host + w.prefix(),
			ID: digest(h.started, "request", int(h.requests.Add(1))).UUID(),
		}}
		reply, err := x.run()
		if err != nil {
			http.Error(out, "saving the simulator's state: "+err.Error(), http.StatusInternalServerError)
			return
		}
		if reply.Status == 0 {
			panic(http.ErrAbortHandler) // net/http's way to cut the connection
		}
		reply.With(cloud.Traits().RequestIDHeader, x.ID).Send(out)
	}
}

// run returns a reply with no status when there is to be none.
func (x *exchange) run() (reply Reply, err error) {
	w := x.World
	waitFirst := false
	err = w.Do(func() {
		x.subject = x.cloud.Subject(x.Request)
		x.pickFault()
		if waitFirst = x.fault.Kind == StallBefore || x.fault.Kind == LateRequest; !waitFirst {
			reply = x.answer()
		}
	})
	switch {
	case err != nil:
	case waitFirst:
		ctx := x.Context()
		if x.fault.Kind == LateRequest {
			ctx = context.WithoutCancel(ctx)
		}
		proceed := x.wait(ctx)
		err = w.Do(func() {
			if proceed {
				reply = x.answer()
			} else {
				x.record(0, false)
			}
		})
	case x.fault.Kind == StallAfter || x.fault.Kind == LateReply:
		if !x.wait(x.Context()) {
			reply = Reply{}
		}
	}
	return reply, err
}

// wait blocks for the fault's delay, or until it ends. It is false if the client or the server went first.
func (x *exchange) wait(ctx context.Context) bool {
	var timeout <-chan time.Time
	switch f := x.fault; {
	case f.Kind == LateReply || f.Kind == LateRequest:
		timeout = time.After(time.Duration(f.Delay))
	case !f.Until.IsZero():
		timeout = time.After(time.Until(f.Until))
	}
	select {
	case <-timeout:
	case <-x.fault.cleared:
	case <-ctx.Done():
	case <-x.World.host.closed:
		return false
	}
	return ctx.Err() == nil
}

func (x *exchange) pickFault() {
	name := x.cloud.Traits().Name
	for _, f := range x.World.Faults {
		if slices.Contains(requestFaults, f.Kind) &&
			(f.Cloud == "" || f.Cloud == name) &&
			(f.Method == "" || strings.EqualFold(f.Method, x.Method)) &&
			(f.Route == "" || f.Route == x.Route.Pattern) &&
			(!f.Writes || x.Route.Write) &&
			(f.Kind != ExpiredToken || !x.Route.Open || f.Route != "") &&
			strings.Contains(x.URL.RequestURI(), f.Path) &&
			x.concerns(f) && x.World.take(f) {
			x.fault = *f
			return
		}
	}
}

func (x *exchange) concerns(f *Fault) bool {
	if f.Cluster == "" || f.Cluster == x.subject {
		return true
	}
	c := x.cluster()
	return c != nil && f.covers(c)
}

func (x *exchange) cluster() *Cluster {
	if x.subject == "" {
		return nil
	}
	name := x.cloud.Traits().Name
	if c := x.World.Cluster(name, x.subject); c != nil {
		return c
	}
	return x.World.Find(name, x.subject)
}

func (x *exchange) answer() Reply {
	reply, refused := x.refusal()
	effect := false
	if !refused {
		reply = x.Route.Handle(x.Request)
		if effect = x.Route.Write && reply.Status < http.StatusMultipleChoices && !reply.NoEffect; effect {
			if c := x.cluster(); c != nil {
				c.Touch()
			}
		}
		reply = x.spoil(reply)
	}
	x.record(reply.Status, effect)
	return reply
}

// refusal is the answer to a request that does not get as far as its route.
func (x *exchange) refusal() (Reply, bool) {
	f := x.fault
	switch f.Kind {
	case ErrorBefore:
		return x.failure(http.StatusInternalServerError, f.Text), true
	case Outage:
		return x.failure(http.StatusServiceUnavailable, f.Text), true
	case Echo:
		return x.failure(http.StatusInternalServerError, cmp.Or(f.Text, x.credentials())), true
	case HTMLError:
		status := cmp.Or(f.Status, http.StatusBadGateway)
		page := fmt.Appendf(nil, "<html><body><h1>%d %s</h1>%s</body></html>\n", status, http.StatusText(status), f.Text)
		return Raw(status, "text/html", page), true
	case RateLimit:
		return retryAfter(x.refuse(ProblemRateLimited), time.Duration(f.Delay)), true
	case NotFound:
		return x.refuse(ProblemNotFound), true
	case ExpiredToken:
		return x.refuse(ProblemExpiredToken), true
	case BadCredentials:
		return x.refuse(ProblemBadCredentials), true
	case Busy:
		return x.refuse(ProblemBusy), true
	}
	if wait := x.throttle(); wait > 0 {
		if x.World.Harsh(SwitchNoRetryAfter) {
			return x.refuse(ProblemRateLimited), true
		}
		return retryAfter(x.refuse(ProblemRateLimited), wait), true
	}
	if !x.Route.Open {
		if denied := x.cloud.Authenticate(x.Request); denied != nil {
			return *denied, true
		}
	}
	return Reply{}, false
}

// spoil applies the faults that strike after the effect.
func (x *exchange) spoil(reply Reply) Reply {
	switch x.fault.Kind {
	case ErrorAfter:
		return x.failure(http.StatusInternalServerError, x.fault.Text)
	case DropReply:
		return Reply{}
	case EmptyReply:
		return Raw(http.StatusOK, "application/json", nil)
	case UnknownStatus:
		keys := regexp.MustCompile(`"(` + strings.Join(x.cloud.Traits().StatusKeys, "|") + `)":"(?:[^"\\]|\\.)*"`)
		state := strconv.Quote(cmp.Or(x.fault.State, "RECALIBRATING"))
		reply.Body = keys.ReplaceAll(reply.Body, []byte(`"$1":`+strings.ReplaceAll(state, "$", "$$")))
	}
	return reply
}

func (x *exchange) refuse(kind ProblemKind) Reply {
	return x.cloud.Refuse(x.Request, Problem{Kind: kind, Text: x.fault.Text})
}

func (x *exchange) failure(status int, text string) Reply {
	return x.cloud.Refuse(x.Request, Problem{Kind: ProblemInternal, Status: cmp.Or(x.fault.Status, status), Text: text})
}

// credentials is what a careless server might quote from the request.
func (x *exchange) credentials() string {
	quoted := []string{"request rejected:"}
	for _, name := range []string{"Authorization", "X-Ovh-Application", "X-Ovh-Consumer", "X-Ovh-Signature"} {
		if value := x.Header.Get(name); value != "" {
			quoted = append(quoted, name+": "+value)
		}
	}
	if x.Route.Open {
		quoted = append(quoted, string(x.Payload))
	}
	return strings.Join(quoted, " ")
}

// SwitchNoRetryAfter leaves Retry-After out of the 429s that a rate limit causes.
const SwitchNoRetryAfter = "noRetryAfter"

// throttle spends one request of the rate limit, or says how long until there is one.
func (x *exchange) throttle() time.Duration {
	w, name := x.World, x.cloud.Traits().Name
	limit := x.cloud.Limit(x.Request)
	x.Remaining = limit.Burst
	if !w.Settings.RateLimits || limit.PerMinute == 0 {
		return 0
	}
	perMinute := float64(limit.PerMinute) * w.Settings.Speed
	if own := w.Settings.RequestsPerMinute[name]; own > 0 {
		perMinute, limit.Bucket, limit.Burst = float64(own), "", min(limit.Burst, own)
	}
	key := name + "/" + limit.Bucket
	if w.buckets[key] == nil {
		w.buckets[key] = rate.NewLimiter(rate.Limit(perMinute/60), limit.Burst)
	}
	ticket := w.buckets[key].ReserveN(w.now, 1)
	wait := ticket.DelayFrom(w.now)
	if wait > 0 {
		ticket.CancelAt(w.now)
	}
	x.Remaining = int(w.buckets[key].TokensAt(w.now))
	return wait
}

func retryAfter(reply Reply, wait time.Duration) Reply {
	return reply.With("Retry-After", strconv.Itoa(max(1, int(math.Ceil(wait.Seconds())))))
}

func (x *exchange) record(status int, effect bool) {
	name := x.subject
	if c := x.cluster(); c != nil {
		name = c.Name
	}
	x.World.log.add(Entry{
		Time: x.World.now, Cloud: x.cloud.Traits().Name, Cluster: name, Method: x.Method, Route: x.Route.Pattern,
		Path: x.URL.RequestURI(), Status: status, Write: x.Route.Write, Effect: effect, Fault: x.fault.Kind,
	})
}
