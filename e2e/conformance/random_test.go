package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
)

// dice draws valid specs, each of which could create a cluster unless it is made partial.
type dice struct {
	*rand.Rand
	kind harness.Kind
	// fixed seeds the fields that can't change, so that successive specs mostly agree on them.
	fixed uint64
}

func newDice(kind harness.Kind, seed uint64) *dice {
	d := &dice{Rand: rand.New(rand.NewPCG(seed, uint64(slices.Index(harness.Kinds, kind)))), kind: kind}
	d.fixed = d.Uint64()
	return d
}

// steady returns dice that fall the same way for the same subject, but for one time in sixteen.
func (d *dice) steady(subject int) *dice {
	if d.oneIn(16) {
		return d
	}
	return &dice{Rand: rand.New(rand.NewPCG(d.fixed, uint64(subject)))}
}

func (d *dice) oneIn(n int) bool { return d.IntN(n) == 0 }
func (d *dice) flag() *bool      { return maybe(d, new(d.oneIn(2))) }

func pick[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// maybe omits a value half of the time.
func maybe[T any](d *dice, value T) (omitted T) { return pick(d, value, omitted) }

// some returns a shuffled subset, which may be empty but is not nil.
func some[T any](d *dice, choices ...T) []T {
	choices = slices.Clone(choices)
	d.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices[:d.IntN(len(choices)+1)]
}

func (d *dice) pairs(values ...string) map[string]string {
	pairs := map[string]string{}
	for _, key := range some(d, "tier", "example.com/team") {
		pairs[key] = pick(d, values...)
	}
	return maybe(d, pairs)
}

func (d *dice) window() *api.MaintenanceWindow {
	return maybe(d, &api.MaintenanceWindow{Day: pick(d, "Monday", "Sunday"), Time: pick[api.TimeOfDay](d, "00:00:00", "02:30:00")})
}

func (d *dice) spec(base api.Spec) api.Spec {
	spec := api.Spec{Target: base.Target, Region: base.Region, Version: base.Version.Plus(pick(d, 0, 0, 0, 0, 1))}
	ranges := []api.CIDR{"203.0.113.0/24", "198.51.100.7/32", "192.0.2.128/25"}
	switch d.kind {
	case harness.KindOVH:
		spec.AllowList = maybe(d, some(d, ranges...))
		d.ovh(&spec)
	case harness.KindIONOS:
		spec.AllowList = maybe(d, some(d, append(ranges, "2001:db8::/32")...))
		d.ionos(&spec)
	case harness.KindVPC, harness.KindClassic:
		d.ibm(&spec)
	}
	names := []string{"web", "db", "batch"}
	for _, n := range d.Perm(len(names))[:1+d.IntN(2)] {
		spec.Pools = append(spec.Pools, d.pool(names[n], d.steady(1+n), spec))
	}
	return spec
}

func (d *dice) ovh(spec *api.Spec) {
	fixed := d.steady(0)
	period := func() api.ISODuration { return pick[api.ISODuration](d, "", "PT0S", "PT60S", "PT90S") }
	text := func(values ...string) *string { return maybe(d, new(pick(d, values...))) }
	spec.Region = pick(fixed, "GRA11", "SBG5")
	spec.OVH = &api.OVHSpec{
		Plan: pick(fixed, "free", "standard"), KubeProxyMode: pick(fixed, "iptables", "ipvs"),
		UpdatePolicy: pick(d, "", "ALWAYS_UPDATE", "NEVER_UPDATE"),
		AdmissionPlugins: maybe(d, pick(d,
			&api.OVHAdmissionPlugins{Enabled: []string{"AlwaysPullImages"}},
			&api.OVHAdmissionPlugins{Disabled: some(d, "AlwaysPullImages")},
		)),
		KubeProxy: maybe(d, &api.OVHKubeProxy{
			IPTables: maybe(d, &api.OVHProxySync{MinSyncPeriod: period(), SyncPeriod: period()}),
			IPVS:     maybe(d, &api.OVHIPVS{Scheduler: pick(d, "", "rr", "lc"), TCPTimeout: period(), UDPTimeout: period()}),
		}),
		OIDC: pick(d, nil, &api.OVHOIDC{Enabled: new(false)}, &api.OVHOIDC{
			IssuerURL: pick(d, "https://a.example.com", "https://b.example.com"), ClientID: "kubernetes",
			UsernameClaim: text("", "email"), GroupsPrefix: text("", "oidc:"), GroupsClaims: maybe(d, some(d, "groups", "roles")),
			SigningAlgorithms: maybe(d, some(d, "RS256", "ES256")),
		}),
	}
	if fixed.oneIn(2) {
		spec.OVH.PrivateNetworkID, spec.OVH.NodesSubnetID = uuid(1), uuid(2)
		spec.OVH.LoadBalancersSubnetID = text("", uuid(3), uuid(4))
		spec.OVH.PrivateNetwork = maybe(d, &api.OVHPrivateNetwork{DefaultVrackGateway: text("", "10.0.0.1"), RoutingAsDefault: d.flag()})
	}
}

func (d *dice) ionos(spec *api.Spec) {
	fixed := d.steady(0)
	spec.IONOS = &api.IONOSSpec{
		Public: new(fixed.oneIn(2)), MaintenanceWindow: d.window(),
		AuditBuckets: maybe(d, some(d, pick(d, "audit-a", "audit-b"))),
	}
	if !*spec.IONOS.Public {
		spec.IONOS.NATGatewayIP, spec.IONOS.NodeSubnet = "198.51.100.1", pick[api.CIDR](fixed, "10.20.0.0/16", "10.30.0.0/16")
	}
}

func (d *dice) ibm(spec *api.Spec) {
	fixed := d.steady(0)
	spec.IBM = &api.IBMSpec{
		Infrastructure: "classic", PodSubnet: pick[api.CIDR](fixed, "172.17.0.0/18", "172.18.0.0/18"),
		ImageSecurity: d.flag(), Tags: maybe(d, some(d, "env:prod", "team a", "cost_1.2")),
		KMS: maybe(d, &api.IBMKMS{InstanceID: uuid(1), RootKeyID: uuid(2 + d.IntN(2))}),
	}
	spec.Endpoints = pick(d, nil, nil, &api.Endpoints{Public: new(!d.oneIn(3)), Private: new(true)})
	if d.kind == harness.KindVPC {
		spec.IBM.Infrastructure, spec.IBM.VPCID, spec.IBM.OutboundTrafficProtection = "", "r010-"+uuid(1), d.flag()
		spec.IBM.SecurityGroups = maybe(d, some(d, "cluster", "r010-"+uuid(5)))
	}
}

func (d *dice) pool(name string, fixed *dice, cluster api.Spec) api.PoolSpec {
	pool := api.PoolSpec{Name: name, Size: new(1 + d.IntN(2)), Labels: d.pairs("", "a", "b"), Taints: maybe(d, some(d,
		api.Taint{Key: "dedicated", Value: pick(d, "", "db"), Effect: pick(d, "NoSchedule", "NoExecute")},
		api.Taint{Key: "example.com/spot", Value: "true", Effect: "PreferNoSchedule"},
	))}
	if cluster.IBM == nil {
		bounds := &api.Autoscale{Min: new(1 + d.IntN(*pool.Size)), Max: new(3 + d.IntN(2))}
		if pool.Autoscale = pick(d, nil, &api.Autoscale{Enabled: new(false)}, bounds); pool.Autoscale == bounds {
			pool.Size = maybe(d, pool.Size)
		}
	}
	switch d.kind {
	case harness.KindOVH:
		pool.Flavor = pick(fixed, "b3-8", "c3-4")
		pool.OVH = &api.OVHPool{
			AntiAffinity: new(fixed.oneIn(2)), MonthlyBilled: new(fixed.oneIn(2)), Annotations: d.pairs("", "a b, c"),
			ScaleDownUnneededSeconds: maybe(d, new(pick(d, 0, 300))), ScaleDownUtilizationThreshold: maybe(d, new(pick(d, 0, 0.7))),
		}
		if cluster.OVH.Plan == "standard" {
			pool.OVH.AttachFloatingIPs = d.flag()
		}
	case harness.KindIONOS:
		pool.Zones = []api.Zone{{Name: pick(fixed, "AUTO", "ZONE_1")}}
		route := api.IONOSRoute{Network: "10.1.0.0/16", GatewayIP: pick[api.IP](d, "10.0.0.1", "10.0.0.2")}
		pool.IONOS = &api.IONOSPool{
			DatacenterID: uuid(1), Cores: new(pick(fixed, 2, 4)), RAMMB: new(4096), StorageType: "SSD", StorageGB: new(40),
			ServerType: pick(d, "", "", "DedicatedCore", "VCPU"), MaintenanceWindow: d.window(), Annotations: d.pairs("", "a b, c"),
			LANs:      maybe(d, some(d, api.IONOSLAN{ID: 1, DHCP: d.flag(), Routes: maybe(d, some(d, route))}, api.IONOSLAN{ID: 2})),
			PublicIPs: pick(d, nil, []api.IP{}, []api.IP{"192.0.2.5", "192.0.2.4", "192.0.2.3", "192.0.2.2", "192.0.2.1"}),
		}
	case harness.KindVPC:
		pool.Flavor = pick(fixed, "bx2.4x16", "cx2.8x16")
		pool.IBM = &api.IBMPool{OperatingSystem: maybe(d, "UBUNTU_24_64"), SecondaryStorage: maybe(fixed, "300gb.5iops-tier")}
		for _, n := range d.Perm(3)[:1+d.IntN(2)] {
			pool.Zones = append(pool.Zones, api.Zone{Name: fmt.Sprint("eu-de-", n+1), SubnetID: "02b7-" + uuid(n)})
		}
	case harness.KindClassic:
		pool.Flavor = pick(fixed, "b3c.4x16", "c3c.16x16")
		pool.IBM = &api.IBMPool{Isolation: pick(fixed, "shared", "dedicated"), DiskEncryption: new(fixed.oneIn(2))}
		for _, n := range d.Perm(3)[:1+d.IntN(2)] {
			pool.Zones = append(pool.Zones, api.Zone{Name: fmt.Sprint("fra0", n+2), PrivateVLAN: fmt.Sprint(100 + n), PublicVLAN: fmt.Sprint(200 + n)})
		}
	}
	return pool
}

// change draws a request for a cluster that exists. It may rename, prune, replace, or leave whole parts out.
func (d *dice) change(base api.Spec, id string) api.ApplyRequest {
	r := api.ApplyRequest{Spec: d.spec(base), Prune: d.oneIn(2), AllowOpen: !d.oneIn(4)}
	r.ID, r.Version = id, maybe(d, r.Version)
	if r.IBM == nil && d.oneIn(4) {
		r.Name = "renamed"
	}
	if d.oneIn(5) {
		r.Pools, r.Prune = nil, false
	}
	if d.oneIn(6) {
		r.OVH, r.IONOS, r.IBM, r.Region = nil, nil, nil, ""
	}
	if d.oneIn(4) {
		// Other dice for the cluster's own fixed fields give it a cause.
		other := *d
		other.fixed++
		moved := other.spec(base)
		r.Region, r.OVH, r.IONOS, r.IBM = moved.Region, moved.OVH, moved.IONOS, moved.IBM
		r.AllowReplace, r.Confirm = true, id
	}
	return r
}
