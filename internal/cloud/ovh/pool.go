package ovh

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

const (
	defaultMaxNodes      = 100
	maxAntiAffinityNodes = 5
)

func (a *adapter) Pools(ctx context.Context, c cloud.Cluster) ([]cloud.Pool, error) {
	found, err := list[pool](ctx, a.client, a.path(c.ID, "nodepool"))
	if err != nil {
		return nil, err
	}
	pools := make([]cloud.Pool, len(found))
	for i, p := range found {
		pools[i] = p.observed()
	}
	return pools, nil
}

func (p pool) observed() cloud.Pool {
	t := p.Template.with(api.PoolSpec{})
	spec := api.PoolSpec{
		Name: p.Name, Flavor: strings.ToLower(p.Flavor), Zones: []api.Zone{},
		// The bounds hold for the size even while the autoscaler is off.
		Autoscale: &api.Autoscale{Enabled: new(value(p.Autoscale)), Min: p.MinNodes},
		Labels:    t.Metadata.Labels, Taints: t.Spec.Taints,
		OVH: &api.OVHPool{
			AntiAffinity: &p.AntiAffinity, MonthlyBilled: &p.MonthlyBilled, AttachFloatingIPs: new(value(p.FloatingIPs.Enabled)),
			Annotations:              t.Metadata.Annotations,
			ScaleDownUnneededSeconds: p.ScaleDown.UnneededSeconds, ScaleDownUnreadySeconds: p.ScaleDown.UnreadySeconds,
			ScaleDownUtilizationThreshold: p.ScaleDown.Threshold,
		},
	}
	if *p.MaxNodes > 0 { // a spec can't hold a maximum of zero
		spec.Autoscale.Max = p.MaxNodes
	}
	if !spec.Autoscaled() {
		spec.Size = p.DesiredNodes
	}
	for _, zone := range p.Zones {
		spec.Zones = append(spec.Zones, api.Zone{Name: strings.ToLower(zone)})
	}
	return cloud.Pool{ID: p.ID, Spec: spec, Phase: phase(p.Status), State: p.Status, Desired: *p.DesiredNodes}
}

// with returns a whole template that has what the spec gives, and the rest, such as finalizers, from t.
func (t *template) with(spec api.PoolSpec) *template {
	out := value(t)
	out.Metadata.Labels = givenOr(spec.Labels, out.Metadata.Labels)
	out.Metadata.Annotations = givenOr(value(spec.OVH).Annotations, out.Metadata.Annotations)
	out.Metadata.Finalizers = append([]string{}, out.Metadata.Finalizers...)
	if spec.Taints != nil {
		out.Spec.Taints = spec.Taints
	}
	out.Spec.Taints = append([]api.Taint{}, out.Spec.Taints...)
	return &out
}

func givenOr(given, otherwise map[string]string) map[string]string {
	if given == nil {
		given = otherwise
	}
	out := map[string]string{}
	maps.Copy(out, given)
	return out
}

func (s scaleDown) with(o api.OVHPool) scaleDown {
	return scaleDown{
		UnneededSeconds: cmp.Or(o.ScaleDownUnneededSeconds, s.UnneededSeconds),
		UnreadySeconds:  cmp.Or(o.ScaleDownUnreadySeconds, s.UnreadySeconds),
		Threshold:       cmp.Or(o.ScaleDownUtilizationThreshold, s.Threshold),
	}
}

// Workers reads the nodes of all pools, which one list holds.
func (a *adapter) Workers(ctx context.Context, c cloud.Cluster, pools []cloud.Pool) ([]cloud.Worker, error) {
	nodes, err := list[node](ctx, a.client, a.path(c.ID, "node"))
	if err != nil {
		return nil, err
	}
	zones := map[string]string{}
	for _, p := range pools {
		if len(p.Spec.Zones) > 0 {
			zones[p.ID] = p.Spec.Zones[0].Name
		}
	}
	workers := make([]cloud.Worker, 0, len(nodes))
	for _, n := range nodes {
		if n.Status == "DELETED" {
			continue
		}
		v := version(n.Version)
		workers = append(workers, cloud.Worker{
			ID: n.ID, Node: n.Name, PoolID: n.PoolID, Zone: zones[n.PoolID], Version: v,
			PatchDue: !n.IsUpToDate && v != "" && v.Minor() == c.Version.Minor(),
			Phase:    phase(n.Status), State: n.Status,
		})
	}
	return workers, nil
}

// firstCounts returns the size and the bounds of a new pool. All are always sent: the vendor's defaults are unclear.
func firstCounts(spec api.PoolSpec) (size, least, most int) {
	bounds := value(spec.Autoscale)
	least = value(bounds.Min)
	size = *cmp.Or(spec.Size, new(max(least, 1)))
	most = max(defaultMaxNodes, size)
	if value(value(spec.OVH).AntiAffinity) {
		most = max(maxAntiAffinityNodes, size)
	}
	return size, least, *cmp.Or(bounds.Max, &most)
}

func (a *adapter) CreatePool(ctx context.Context, c cloud.Cluster, spec api.PoolSpec) error {
	o := value(spec.OVH)
	size, least, most := firstCounts(spec)
	body := poolCreation{
		Name: spec.Name, Flavor: spec.Flavor,
		placement: placement{AntiAffinity: value(o.AntiAffinity), MonthlyBilled: value(o.MonthlyBilled)},
		poolSettings: poolSettings{
			DesiredNodes: &size, MinNodes: &least, MaxNodes: &most, Autoscale: new(spec.Autoscaled()),
			ScaleDown: scaleDown{}.with(o), Template: new(template).with(spec),
		},
	}
	if value(o.AttachFloatingIPs) { // the free plan does not know the setting
		body.FloatingIPs.Enabled = o.AttachFloatingIPs
	}
	for _, zone := range spec.Zones {
		body.Zones = append(body.Zones, zone.Name)
	}
	_, err := fetch[created](ctx, a.client, request{method: http.MethodPost, path: a.path(c.ID, "nodepool"), body: body})
	return a.unlessBusy(ctx, err, a.path(c.ID))
}

// UpdatePool reads the pool again, for the parts of its template that no spec holds and for the autoscaler's latest count.
func (a *adapter) UpdatePool(ctx context.Context, c cloud.Cluster, p cloud.Pool, group string, want api.PoolSpec) error {
	live, err := get[pool](ctx, a.client, a.path(c.ID, "nodepool", p.ID))
	if err != nil {
		return unsent(err)
	}
	var body poolSettings
	switch o := value(want.OVH); {
	case group == groupTemplate:
		body.Template = live.Template.with(want)
	case group == groupScale:
		body = live.scaled(want)
	case group == groupFloatingIPs && o.AttachFloatingIPs != nil:
		body.FloatingIPs.Enabled = o.AttachFloatingIPs
	default:
		return refuse("update pool "+p.ID, "there is nothing to set for %q", group)
	}
	return a.writePool(ctx, c, p, http.MethodPut, body)
}

// scaled returns the write that gives the pool the wanted size and autoscaling.
func (p pool) scaled(want api.PoolSpec) poolSettings {
	bounds := value(want.Autoscale)
	body := poolSettings{
		Autoscale: cmp.Or(bounds.Enabled, p.Autoscale),
		MinNodes:  cmp.Or(bounds.Min, p.MinNodes),
		MaxNodes:  cmp.Or(bounds.Max, p.MaxNodes),
		ScaleDown: p.ScaleDown.with(value(want.OVH)),
	}
	if *body.MaxNodes == 0 { // it would silently keep the pool empty
		body.MaxNodes = new(max(value(want.Size), *body.MinNodes, 1))
	}
	// The API refuses bounds that exclude the present size, so that moves to the nearest bound, and only then.
	nearest := max(min(*p.DesiredNodes, *body.MaxNodes), *body.MinNodes)
	switch {
	case want.Size != nil && !value(body.Autoscale):
		body.DesiredNodes = want.Size
	case nearest != *p.DesiredNodes:
		body.DesiredNodes = &nearest
	}
	return body
}

func (a *adapter) DeletePool(ctx context.Context, c cloud.Cluster, p cloud.Pool) error {
	return a.writePool(ctx, c, p, http.MethodDelete, nil)
}

func (a *adapter) writePool(ctx context.Context, c cloud.Cluster, p cloud.Pool, method string, body any) error {
	path := a.path(c.ID, "nodepool", p.ID)
	_, err := a.do(ctx, request{method: method, path: path, body: body})
	return a.unlessBusy(ctx, err, path, a.path(c.ID))
}
