package world

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Config describes a Host.
type Config struct {
	Settings  Settings // of the default tenant, and what the others start with
	StateFile string   // "" keeps everything in memory
	Clouds    []Cloud
	Workloads Workloads // nil for clusters without pods
}

// Host holds the tenants and serves the clouds' APIs for them.
type Host struct {
	defaults  Settings
	clouds    map[string]Cloud
	workloads Workloads
	patterns  map[string]bool
	switches  []string
	mux       *http.ServeMux
	journal   *journal
	kube      kubeListener
	started   int64
	requests  atomic.Int64
	closed    chan struct{}
	closeOnce sync.Once

	mu      sync.Mutex
	tenants map[string]*World
}

// NewHost loads the state file, if there is one.
func NewHost(cfg Config) (*Host, error) {
	h := &Host{
		defaults: cfg.Settings, workloads: cfg.Workloads, clouds: map[string]Cloud{}, patterns: map[string]bool{},
		switches: []string{SwitchLag, SwitchNoRetryAfter}, mux: http.NewServeMux(), started: time.Now().UnixNano(),
		closed: make(chan struct{}), tenants: map[string]*World{},
	}
	if h.workloads == nil {
		h.workloads = noWorkloads{}
	}
	for _, cloud := range cfg.Clouds {
		h.register(cloud)
	}
	if err := h.check(cfg.Settings); err != nil {
		return nil, err
	}
	if cfg.StateFile != "" {
		if err := h.load(cfg.StateFile); err != nil {
			return nil, fmt.Errorf("simulator state %s: %w", cfg.StateFile, err)
		}
	}
	return h, nil
}

func (h *Host) register(cloud Cloud) {
	traits := cloud.Traits()
	h.clouds[traits.Name] = cloud
	h.switches = append(h.switches, traits.Switches...)
	for _, route := range cloud.Routes() {
		h.patterns[route.Pattern] = true
		h.mux.Handle(route.Method+" "+route.Pattern, h.serveRoute(cloud, route))
	}
	unknown := Route{Pattern: "/" + traits.Name + "/", Open: true, Handle: func(r *Request) Reply {
		return cloud.Refuse(r, Problem{Kind: ProblemNoRoute})
	}}
	h.mux.Handle(unknown.Pattern, h.serveRoute(cloud, unknown))
}

func (h *Host) check(s Settings) error {
	switch {
	case s.Profile != Kind && s.Profile != Harsh:
		return fmt.Errorf("profile: %q is neither %s nor %s", s.Profile, Kind, Harsh)
	case !(s.Speed >= 0.001) || math.IsInf(s.Speed, 0):
		return errors.New("speed: give a number, 0.001 or more")
	case !(s.Jitter >= 0 && s.Jitter <= 1):
		return errors.New("jitter: give a fraction from 0 to 1")
	}
	for name := range s.Switches {
		if !slices.Contains(h.switches, name) {
			return fmt.Errorf("switches: %q is not one of %v", name, h.switches)
		}
	}
	for name := range s.RequestsPerMinute {
		if h.clouds[name] == nil {
			return fmt.Errorf("requestsPerMinute: %q is not a simulated cloud", name)
		}
	}
	return nil
}

// Handle adds a route of the simulator's own, for every tenant. The handler finds its world with From.
func (h *Host) Handle(pattern string, handler http.HandlerFunc) { h.mux.Handle(pattern, handler) }

// Tenant returns the named world, making it on first use. "" is the default one.
func (h *Host) Tenant(name string) *World {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tenants[name] == nil {
		h.tenants[name] = &World{
			host: h, name: name, meta: meta{Settings: h.defaults.Clone()},
			byID: map[string]*Cluster{}, dirty: map[*Cluster]struct{}{},
			buckets: map[string]*rate.Limiter{}, log: requestLog{byCloud: map[string]Totals{}},
		}
	}
	return h.tenants[name]
}

type worldKey struct{}

// From returns the world that a request was addressed to.
func From(ctx context.Context) *World { return ctx.Value(worldKey{}).(*World) }

var tenantName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,199}$`)

func (w *World) prefix() string {
	if w.name == "" {
		return ""
	}
	return "/t/" + w.name
}

// ServeHTTP serves the default tenant at the root and the others under /t/{tenant}.
func (h *Host) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	name := ""
	if rest, ok := strings.CutPrefix(in.URL.Path, "/t/"); ok {
		if name, _, _ = strings.Cut(rest, "/"); !tenantName.MatchString(name) {
			http.Error(out, "a tenant's name is up to 200 letters, digits, dots, hyphens and underscores", http.StatusBadRequest)
			return
		}
	}
	w := h.Tenant(name)
	http.StripPrefix(w.prefix(), h.mux).ServeHTTP(out, in.WithContext(context.WithValue(in.Context(), worldKey{}, w)))
}

// Close frees stalled requests, stops the Kubernetes listener and closes the state file.
func (h *Host) Close() (err error) {
	h.closeOnce.Do(func() {
		close(h.closed)
		err = errors.Join(h.kube.close(), h.journal.close())
	})
	return err
}
