package activities

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/kube"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// maxKubeTimeout keeps an API server that can't be reached from making every dry run slow.
const maxKubeTimeout = 15 * time.Second

// apiServerError is a failed request to a cluster's own API server.
type apiServerError struct{ error }

func (e apiServerError) trouble() *Trouble {
	return trouble(api.CloudFailure, "api-server", unreachableAdvice, "the cluster's API server does not answer: %v", e.error)
}

const unreachableAdvice = "Check the account's route and proxy, and the cluster's allow-list; " +
	"or cancel and run again with rollout.drain false to go on without draining."

// dial connects with a kubeconfig that never leaves the worker.
func (s *session) dial(ctx context.Context, c cloud.Cluster, route api.Route) (*kube.Client, error) {
	kubeconfig, err := s.account.Cloud.Kubeconfig(ctx, c, route)
	if err != nil {
		return nil, err
	}
	client, err := kube.Connect(kubeconfig, s.account.Proxy, min(s.timeout, maxKubeTimeout))
	if err != nil {
		return nil, apiServerError{err}
	}
	return client, nil
}

// route is the account's way to an API server, or the private endpoint where the public one is off.
func (s *session) route() api.Route {
	if s.account.Route == api.RoutePublic {
		return ""
	}
	return s.account.Route
}

// inCluster makes requests to the cluster's API server. After a failure the next call fetches a new kubeconfig.
func (s *session) inCluster(ctx context.Context, requests func(*kube.Client) error) error {
	if s.kube == nil {
		// The endpoints must be as they are now: an older read could lead to one that has been turned off.
		live, _, err := s.reader.Read(ctx, watch.Query{ID: s.ClusterID, Since: s.since.Add(-s.poll)})
		if err != nil {
			return err
		}
		s.kube, err = s.reader.Connection(ctx, live.Cluster, s.kubeFailed, func(ctx context.Context) (*kube.Client, error) {
			return s.dial(ctx, live.Cluster, s.route())
		})
		if err != nil {
			return err
		}
	}
	if err := requests(s.kube); err != nil {
		s.kube, s.kubeFailed = nil, time.Now()
		return apiServerError{err}
	}
	return nil
}

// nodes lists the cluster's nodes, fresh for this round.
func (s *session) nodes(ctx context.Context) (nodes map[string]kube.Node, err error) {
	err = s.inCluster(ctx, func(k *kube.Client) error {
		nodes, err = s.reader.Nodes(ctx, s.ClusterID, k, s.since)
		return err
	})
	return nodes, err
}

// reach tries a request a few times, so that one lost request is no finding and no warning.
func (s *session) reach(ctx context.Context, ping func() error) (err error) {
	for range firstTries {
		began := time.Now()
		if err = ping(); err == nil || time.Since(began) > maxKubeTimeout/2 || cloud.Sleep(ctx, min(s.poll, time.Second)) != nil {
			break
		}
	}
	return err
}

// pingPrivate tries the way that drains will take once the public endpoint is off.
func (s *session) pingPrivate(ctx context.Context, c cloud.Cluster) error {
	route := s.route()
	if route == "" {
		route = api.RoutePrivate
	}
	client, err := s.dial(ctx, c, route)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Ping(ctx)
}

const privateSilent = "the private endpoint does not answer this worker, which must drain through it once the public one is off: %v"

func (s *session) awaitPrivateEndpoint(ctx context.Context, _ Awaiting) (Report[Awaited], error) {
	return pollUntil(ctx, s, func() (l look[Awaited], err error) {
		live, err := s.read(ctx, watch.Query{})
		if err != nil {
			return l, err
		}
		if err = s.pingPrivate(ctx, live.Cluster); err == nil {
			return done(Awaited{})
		}
		if l.waiting = fmt.Sprintf(privateSilent, err); s.Known == "private" || time.Since(s.began) > lagFactor*s.grace {
			l.trouble = trouble(api.CloudFailure, "private", "The public endpoint is still on. "+unreachableAdvice, "%s", l.waiting)
		}
		return l, nil
	})
}

// inspect makes the checks that need the cluster's API server. One that can't run is unknown, never passed.
func (s *session) inspect(ctx context.Context, p *plan.Plan, live cloud.Snapshot, wish plan.Wish) {
	want, waive := p.Inspect, wish.Options.Waive
	if want.Private {
		check := api.Check{Name: api.CheckPrivateEndpoint, Status: api.CheckPassed}
		if err := s.reach(ctx, func() error { return s.pingPrivate(ctx, live.Cluster) }); err != nil {
			check.Status, check.Detail = api.CheckFinding, fmt.Sprintf(privateSilent, err)
		}
		p.Note(check, waive)
	}

	var names []api.CheckName
	if len(want.Disturbed) > 0 {
		names = append(names, api.CheckDisruptionBudgets)
	}
	if want.Upgrade != "" {
		names = append(names, api.CheckRemovedAPIs, api.CheckUnhealthyWorkers)
	}
	if len(want.Drained) > 0 {
		names = append(names, api.CheckUnmanagedPods, api.CheckLocalVolumes)
	}
	if len(names) == 0 && !want.Cordons {
		return
	}

	err := s.reach(ctx, func() error { return s.inCluster(ctx, func(k *kube.Client) error { return k.Ping(ctx) }) })
	if len(want.Drained) > 0 {
		check := api.Check{Name: api.CheckAPIServer, Status: api.CheckPassed}
		if err != nil {
			check.Status, check.Detail = api.CheckFinding, fmt.Sprintf("workers must be drained, and the API server can't be reached (%v). %s", err, unreachableAdvice)
		}
		p.Note(check, nil)
	}
	if err != nil {
		for _, name := range names {
			p.Note(api.Check{Name: name, Status: api.CheckUnknown, Detail: "the API server can't be reached: " + err.Error()}, waive)
		}
		return
	}

	if len(want.Disturbed) > 0 {
		p.Note(s.kube.CheckBudgets(ctx, want.Disturbed), waive)
	}
	if want.Upgrade != "" {
		p.Note(s.kube.CheckRemovedAPIs(ctx, want.Upgrade), waive)
		// A cloud may show a worker as ready whose node is not. IONOS has no word for an unhealthy one at all.
		if nodes, err := s.kube.Nodes(ctx); err != nil {
			p.Note(api.Check{Name: api.CheckUnhealthyWorkers, Status: api.CheckUnknown, Detail: "the nodes can't be listed: " + err.Error()}, waive)
		} else {
			p.Note(plan.CheckHealth(withNodes(live, nodes).Workers), waive)
		}
	}
	if len(want.Drained) > 0 {
		unmanaged, local := s.kube.CheckPods(ctx, want.Drained)
		p.Note(unmanaged, waive)
		p.Note(local, waive)
	} else if want.Cordons {
		// A roll ends by freeing every node that Slipway has cordoned. Without one, that is a step of its own.
		if left, _ := ourCordons(ctx, s.kube); len(left) > 0 {
			title := "Uncordon " + plan.Count(len(left), "node") + " that an earlier run left cordoned"
			p.Steps = slices.Insert(p.Steps, 0, plan.Step{Kind: plan.UncordonNodes, Step: api.Step{Title: title, State: api.StepPlanned}})
		}
	}
}
