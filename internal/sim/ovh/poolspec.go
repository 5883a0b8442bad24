package ovh

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/internal/sim/world"
)

type (
	// poolSpec is a pool's settings as a read gives them.
	poolSpec struct {
		Flavor            string       `json:"flavor"`
		DesiredNodes      int          `json:"desiredNodes"`
		MinNodes          int          `json:"minNodes"`
		MaxNodes          int          `json:"maxNodes"`
		Autoscale         bool         `json:"autoscale"`
		AntiAffinity      bool         `json:"antiAffinity"`
		MonthlyBilled     bool         `json:"monthlyBilled"`
		AvailabilityZones []string     `json:"availabilityZones,omitempty"`
		FloatingIPs       *floatingIPs `json:"attachFloatingIps,omitempty"`
		Autoscaling       autoscaling  `json:"autoscaling"`
		Template          template     `json:"template"`
	}
	// poolEdit is the settings that can change.
	poolEdit struct {
		DesiredNodes *int         `json:"desiredNodes"`
		MinNodes     *int         `json:"minNodes"`
		MaxNodes     *int         `json:"maxNodes"`
		Autoscale    *bool        `json:"autoscale"`
		FloatingIPs  *floatingIPs `json:"attachFloatingIps"`
		Autoscaling  autoscaling  `json:"autoscaling"`
		Template     *template    `json:"template"`
	}
	poolUpdate struct {
		poolEdit
		NodesToRemove []string `json:"nodesToRemove"`
	}
	poolCreate struct {
		poolEdit
		Name              string   `json:"name"`
		FlavorName        string   `json:"flavorName"`
		AntiAffinity      bool     `json:"antiAffinity"`
		MonthlyBilled     bool     `json:"monthlyBilled"`
		AvailabilityZones []string `json:"availabilityZones"`
	}
	floatingIPs struct {
		Enabled bool `json:"enabled"`
	}
	autoscaling struct {
		Unneeded  *int     `json:"scaleDownUnneededTimeSeconds"`
		Unready   *int     `json:"scaleDownUnreadyTimeSeconds"`
		Threshold *float64 `json:"scaleDownUtilizationThreshold"`
	}
	template struct {
		Metadata struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
			Finalizers  []string          `json:"finalizers"`
		} `json:"metadata"`
		Spec struct {
			Taints        []taint `json:"taints"`
			Unschedulable *bool   `json:"unschedulable"`
		} `json:"spec"`
	}
	taint struct {
		Key    string  `json:"key"`
		Value  *string `json:"value"`
		Effect string  `json:"effect"`
	}
)

var poolName = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]*[a-z0-9])?)?$`)

func (p poolCreate) spec() poolSpec {
	s := poolSpec{
		Flavor: p.FlavorName, AntiAffinity: p.AntiAffinity, MonthlyBilled: p.MonthlyBilled, AvailabilityZones: p.AvailabilityZones,
		DesiredNodes: max(1, world.Value(p.MinNodes, 0)), MaxNodes: 100, Autoscaling: autoscaling{new(600), new(1200), new(0.5)},
	}
	if p.AntiAffinity {
		s.MaxNodes = 5
	}
	meta := &s.Template.Metadata
	meta.Labels, meta.Annotations, meta.Finalizers = map[string]string{}, map[string]string{}, []string{}
	s.Template.Spec.Taints, s.Template.Spec.Unschedulable = []taint{}, new(false)
	if s = s.with(p.poolEdit); s.MaxNodes == 0 {
		s.DesiredNodes = 0 // the real cloud gives an empty pool without a word
	}
	return s
}

func (p poolCreate) check(w *world.World, region, plan string, taken []string) error {
	zones := p.AvailabilityZones
	multiZone := slices.Contains(multiZoneRegions, region)
	return cmp.Or(
		world.Require(p.FlavorName != "", "[flavorName] Property is mandatory"),
		world.Require(slices.ContainsFunc(flavors, func(f flavor) bool { return f.Name == p.FlavorName }), "Flavor %s not found", p.FlavorName),
		world.Require(poolName.MatchString(p.Name), "[name] Only lower-case letters, digits and - are allowed"),
		world.Require(p.Name == "" || !slices.Contains(taken, p.Name) || w.Harsh(switchDuplicatePools), "NodePool %s already exists", p.Name),
		world.Require(len(zones) > 0 || !multiZone, "availabilityZones is mandatory"),
		world.Require(len(zones) <= 1, "availabilityZones takes one zone"),
		world.Require(len(zones) == 0 || multiZone && strings.HasPrefix(zones[0], strings.ToLower(region)+"-"),
			"availabilityZones: region %s has no zone %v", region, zones),
		p.spec().check(plan),
	)
}

func (s poolSpec) with(e poolEdit) poolSpec {
	s.DesiredNodes = world.Value(e.DesiredNodes, s.DesiredNodes)
	s.MinNodes, s.MaxNodes = world.Value(e.MinNodes, s.MinNodes), world.Value(e.MaxNodes, s.MaxNodes)
	s.Autoscale, s.Template = world.Value(e.Autoscale, s.Autoscale), world.Value(e.Template, s.Template)
	s.FloatingIPs = cmp.Or(e.FloatingIPs, s.FloatingIPs)
	was, now := s.Autoscaling, e.Autoscaling
	s.Autoscaling = autoscaling{cmp.Or(now.Unneeded, was.Unneeded), cmp.Or(now.Unready, was.Unready), cmp.Or(now.Threshold, was.Threshold)}
	return s
}

func (s poolSpec) check(plan string) error {
	most := 100
	switch {
	case s.AntiAffinity:
		most = 5
	case plan == "standard":
		most = 500
	}
	meta, spec, scaling := s.Template.Metadata, s.Template.Spec, s.Autoscaling
	err := cmp.Or(
		world.Require(0 <= s.MinNodes && s.MinNodes <= s.DesiredNodes && s.DesiredNodes <= s.MaxNodes,
			"desiredNodes (%d) must be between minNodes (%d) and maxNodes (%d)", s.DesiredNodes, s.MinNodes, s.MaxNodes),
		world.Require(s.DesiredNodes <= most, "desiredNodes cannot exceed %d for this pool", most),
		world.Require(plan == "standard" || !world.Value(s.FloatingIPs, floatingIPs{}).Enabled, "attachFloatingIps needs the standard plan"),
		world.Require(*scaling.Unneeded >= 0 && *scaling.Unready >= 0 && *scaling.Threshold >= 0 && *scaling.Threshold <= 1, "[autoscaling] Value out of range"),
		world.Require(meta.Labels != nil && meta.Annotations != nil && meta.Finalizers != nil && spec.Taints != nil && spec.Unschedulable != nil,
			"[template] metadata.labels, metadata.annotations, metadata.finalizers, spec.taints and spec.unschedulable are mandatory"),
	)
	for _, t := range spec.Taints {
		err = cmp.Or(err,
			world.Require(t.Key != "" && t.Value != nil, "[taints] key and value are mandatory"),
			invalid("effect", &t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute"),
		)
	}
	return err
}
