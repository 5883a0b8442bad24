package ovh

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// readers is how many clusters List reads at once.
const readers = 4

func (a *adapter) IDs(ctx context.Context) ([]string, error) {
	listed, err := list[clusterID](ctx, a.client, a.path())
	ids := make([]string, len(listed))
	for i, id := range listed {
		ids[i] = string(id)
	}
	return ids, err
}

func (a *adapter) List(ctx context.Context) ([]cloud.Summary, error) {
	ids, err := a.IDs(ctx)
	if err != nil {
		return nil, err
	}
	summaries := make([]cloud.Summary, len(ids))
	missing := make([]error, len(ids))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, id := range ids {
		group.Go(func() error {
			c, err := a.getListed(groupCtx, id)
			if cloud.ClassOf(err) == cloud.Missing {
				missing[i], err = err, nil
			}
			summaries[i] = c.Summary
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if cmp.Or(missing...) == nil {
		return summaries, nil
	}

	// A new cluster answers 404 for a while. Leaving it out would invite the creation of a second one.
	remaining, err := a.IDs(ctx)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if missing[i] != nil && slices.Contains(remaining, id) {
			return nil, reclass(missing[i], cloud.Missing, cloud.Transient)
		}
	}
	return slices.DeleteFunc(summaries, func(s cloud.Summary) bool { return s.ID == "" }), nil
}

// getListed tries one cluster a few times. A long list that started over at each 429 or 5xx might never end.
func (a *adapter) getListed(ctx context.Context, id string) (cloud.Cluster, error) {
	var last error
	c, _ := backoff.Retry(ctx, func() (c cloud.Cluster, _ error) {
		c, last = a.Get(ctx, id)
		if class := cloud.ClassOf(last); class == cloud.Later || class == cloud.Transient {
			return c, last
		}
		return c, nil
	}, backoff.WithMaxTries(4), backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)))
	return c, last
}

func (a *adapter) Get(ctx context.Context, id string) (cloud.Cluster, error) {
	c, err := get[cluster](ctx, a.client, a.path(id))
	if err != nil {
		return cloud.Cluster{}, err
	}
	return c.observed(), nil
}

func (c cluster) observed() cloud.Cluster {
	status := api.Cluster{
		FullVersion: c.Version,
		CreatedAt:   c.CreatedAt,
		Endpoints:   api.EndpointStatus{Public: true},
		OVH: &api.OVHStatus{
			URL: c.URL, NodesURL: c.NodesURL, IsUpToDate: c.IsUpToDate, ControlPlaneIsUpToDate: c.ControlPlaneIsUpToDate,
		},
	}
	if c.URL != "" {
		status.Endpoints.PublicURL = "https://" + c.URL
	}
	for _, text := range c.NextUpgradeVersions {
		if v := version(text); v != "" {
			status.AvailableUpgrades = append(status.AvailableUpgrades, v.Minor())
		}
	}
	slices.SortFunc(status.AvailableUpgrades, api.Version.Compare)
	return cloud.Cluster{
		Summary: cloud.Summary{
			ID: c.ID, Name: c.Name, Region: strings.ToUpper(c.Region), Version: version(c.Version),
			Phase: phase(c.Status), State: c.Status,
		},
		Spec: api.Spec{OVH: &api.OVHSpec{
			// Clusters that are older than these two settings lack them.
			Plan:                  cmp.Or(strings.ToLower(c.Plan), freePlan),
			KubeProxyMode:         cmp.Or(c.KubeProxyMode, "iptables"),
			UpdatePolicy:          c.UpdatePolicy,
			PrivateNetworkID:      strings.ToLower(c.PrivateNetworkID),
			NodesSubnetID:         strings.ToLower(c.NodesSubnetID),
			LoadBalancersSubnetID: new(strings.ToLower(c.LoadBalancersSubnetID)),
			AdmissionPlugins:      c.Customization.APIServer.Plugins.observed(),
			KubeProxy:             c.Customization.KubeProxy.observed(),
		}},
		Status:   status,
		PatchDue: !c.ControlPlaneIsUpToDate,
	}
}

// Outputs makes no request: the cluster's own reply holds them all.
func (a *adapter) Outputs(_ context.Context, c cloud.Cluster) (api.Cluster, error) {
	return c.Status, nil
}

// Versions is nil: no call lists them.
func (a *adapter) Versions(context.Context) ([]api.Version, error) { return nil, nil }

func (a *adapter) Create(ctx context.Context, spec api.Spec) (cloud.Receipt, error) {
	o := value(spec.OVH)
	body := clusterCreation{Name: spec.Name, clusterSettings: clusterSettings{
		Region: spec.Region, Version: string(spec.Version.Minor()),
		Plan: o.Plan, UpdatePolicy: o.UpdatePolicy, KubeProxyMode: o.KubeProxyMode,
		PrivateNetworkID: o.PrivateNetworkID, NodesSubnetID: o.NodesSubnetID,
		LoadBalancersSubnetID: value(o.LoadBalancersSubnetID),
		Customization:         customization{APIServer: apiServerOf(o.AdmissionPlugins), KubeProxy: kubeProxyOf(o.KubeProxy)},
	}}
	if o.PrivateNetworkID != "" && o.PrivateNetwork != nil {
		body.Routing = routingOf(o.PrivateNetwork)
	}
	made, err := fetch[created](ctx, a.client, request{method: http.MethodPost, path: a.path(), body: body})
	if err != nil {
		return cloud.Receipt{}, err
	}
	receipt := cloud.Receipt{ID: made.ID}
	if o.KubeProxyMode != "" && made.KubeProxyMode != "" && made.KubeProxyMode != o.KubeProxyMode {
		receipt.Warnings = []string{fmt.Sprintf("OVHcloud did not keep ovh.kubeProxyMode %s, and it can't be changed", o.KubeProxyMode)}
	}
	return receipt, nil
}

// created is the little that is needed of a create's reply, so that nothing else in it can lose the id.
type created struct {
	ID            string `json:"id"`
	KubeProxyMode string `json:"kubeProxyMode"`
}

func (c created) whole() bool { return c.ID != "" }

func (a *adapter) Upgrade(ctx context.Context, c cloud.Cluster, target api.Version) error {
	var body struct {
		Strategy string `json:"strategy"`
	}
	op := "POST " + a.path(c.ID, "update")
	switch {
	case c.Version != "" && target == c.Version.Minor():
		body.Strategy = "LATEST_PATCH"
	case c.Version != "" && target == c.Version.Plus(1):
		body.Strategy = "NEXT_MINOR"
		// The request names no version and can't be undone, and OVHcloud upgrades clusters by itself: look once more.
		now, err := a.Get(ctx, c.ID)
		switch {
		case err != nil:
			return unsent(err)
		case now.Version.AtLeast(target):
			return nil
		case now.Phase == cloud.Busy, now.Version.Plus(1) != target:
			return &cloud.Error{Class: cloud.Later, Op: op, Message: fmt.Sprintf("not sent: the cluster is busy or not yet on %s", c.Version.Minor())}
		case !slices.Contains(now.Status.AvailableUpgrades, target):
			return refuse(op, "OVHcloud does not offer %s to this cluster", target)
		}
	default:
		return refuse(op, "OVHcloud can't go from %s to %s, only to the newest patch of this minor or the next", c.Version, target)
	}
	return a.write(ctx, c.ID, http.MethodPost, body, "update")
}

func (a *adapter) Delete(ctx context.Context, c cloud.Cluster, _ bool) error {
	return a.write(ctx, c.ID, http.MethodDelete, nil)
}

// write sends a request, whose answer tells nothing, to a cluster or to something below it.
func (a *adapter) write(ctx context.Context, id, method string, body any, below ...string) error {
	_, err := a.do(ctx, request{method: method, path: a.path(append([]string{id}, below...)...), body: body})
	return a.unlessBusy(ctx, err, a.path(id))
}
