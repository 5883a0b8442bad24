package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ibm"
	"example.com/slipway/internal/cloud/ionos"
	"example.com/slipway/internal/cloud/ovh"
	"example.com/slipway/internal/plan"
)

// A subject is a settled cluster, as the YAML of the spec that its adapter would read.
type subject struct {
	vendor cloud.Vendor
	spec   string
}

const (
	someID  = "00000000-0000-4000-8000-000000000001"
	otherID = "00000000-0000-4000-8000-000000000002"
)

var (
	onOVH = subject{ovh.Vendor, `
region: GRA11
allowList: [203.0.113.0/24, 198.51.100.7]
ovh:
  plan: free
  kubeProxyMode: iptables
  updatePolicy: ALWAYS_UPDATE
  privateNetworkId: ` + someID + `
  admissionPlugins: {enabled: [NodeRestriction], disabled: [AlwaysPullImages]}
  kubeProxy: {iptables: {syncPeriod: PT60S}}
  oidc: {enabled: true, issuerUrl: "https://a", clientId: c}
pools:
  - {name: web, flavor: b3-8, size: 3, autoscale: {enabled: false, min: 0, max: 100}, labels: {a: b}, taints: [{key: k, effect: NoSchedule}]}
  - {name: auto, flavor: b3-8, autoscale: {enabled: true, min: 1, max: 9}}`}
	onIONOS = subject{ionos.Vendor, `
region: de/fra
allowList: []
ionos: {public: false, natGatewayIp: 198.51.100.1, nodeSubnet: 10.20.0.0/16, auditBuckets: [audit], maintenanceWindow: {day: Sunday, time: 02:00}}
pools:
  - name: auto
    autoscale: {enabled: true, min: 1, max: 9}
    zones: [{name: AUTO}]
    ionos: {datacenterId: ` + someID + `, cores: 2, ramMb: 4096, storageType: SSD, storageGb: 40, lans: [{id: 1, dhcp: false}]}`}
	onVPC = subject{ibm.Vendor, `
region: eu-de
endpoints: {public: false, private: true}
ibm: {infrastructure: vpc, vpcId: v1, podSubnet: 172.17.0.0/18, kms: {enabled: false}, outboundTrafficProtection: true, tags: [a]}
pools:
  - {name: web, flavor: bx2.4x16, size: 2, autoscale: {enabled: false}, zones: [{name: eu-de-1, subnetId: s1}, {name: eu-de-2, subnetId: s2}]}`}
)

// autoscaledTo is the size of each autoscaled pool of a subject.
const autoscaledTo = 5

func fromYAML[T any](t *testing.T, text string) (v T) {
	t.Helper()
	require.NoError(t, api.Decode("", []byte("account: a\n"+text), &v))
	return v
}

func (s subject) facts(t *testing.T) plan.Facts {
	facts := plan.Facts{Vendor: s.vendor.Cloud, Dialect: s.vendor.Dialect}
	if s.spec == "" {
		return facts
	}
	spec := fromYAML[api.Spec](t, "name: prod"+s.spec)
	live := &cloud.Snapshot{Cluster: cloud.Cluster{
		Summary: cloud.Summary{ID: "id-1", Name: spec.Name, Region: spec.Region, Version: "1.34.2", Phase: cloud.Ready},
		Spec:    spec, Status: api.Cluster{AvailableUpgrades: []api.Version{"1.35"}},
	}}
	if e := spec.Endpoints; e != nil {
		live.Status.Endpoints = api.EndpointStatus{Public: *e.Public, Private: *e.Private}
	}
	for _, p := range spec.Pools {
		pool, size := cloud.Pool{ID: "id-" + p.Name, Spec: p, Phase: cloud.Ready}, autoscaledTo
		if p.Size != nil {
			size = *p.Size
		}
		for pool.Desired < size*max(len(p.Zones), 1) {
			name := fmt.Sprint(p.Name, pool.Desired)
			worker := cloud.Worker{ID: name, Node: name, PoolID: pool.ID, Version: live.Version, Phase: cloud.Ready}
			if len(p.Zones) > 0 {
				worker.Zone = p.Zones[pool.Desired/size].Name
			}
			live.Workers, pool.Desired = append(live.Workers, worker), pool.Desired+1
		}
		live.Pools = append(live.Pools, pool)
	}
	facts.Live = live
	return facts
}

func planApply(t *testing.T, facts plan.Facts, text string) (plan.Plan, error) {
	if facts.Live != nil {
		text = "id: id-1\n" + text
	}
	r := fromYAML[api.ApplyRequest](t, text)
	return plan.Make(plan.Wish{Target: r.Target, Options: r.Options, Rollout: r.Rollout, Apply: &r}, facts)
}

// outcome is the whole list of titles, with parts of what the steps change and warn of; or parts of a refusal.
type outcome struct {
	steps, says, refusal []string
}

func stepsOf(titles ...string) outcome  { return outcome{steps: titles} }
func refusalOf(parts ...string) outcome { return outcome{refusal: parts} }

func (o outcome) saying(parts ...string) outcome {
	o.says = parts
	return o
}

func (o outcome) require(t *testing.T, p plan.Plan, err error) {
	t.Helper()
	for _, part := range o.refusal {
		require.ErrorContains(t, err, part)
	}
	if o.refusal != nil {
		return
	}
	require.NoError(t, err)
	var titles []string
	said := slices.Clone(p.Warnings)
	for _, step := range p.Steps {
		titles = append(titles, step.Title)
		for _, c := range step.Changes {
			said = append(said, fmt.Sprintf("%s: %s > %s", c.Field, c.Old, c.New))
		}
	}
	require.Equal(t, o.steps, titles)
	for _, part := range o.says {
		require.Contains(t, strings.Join(said, "\n"), part)
	}
}

type applyCase struct {
	name    string
	on      subject
	request string
	want    outcome
}

func runApplyCases(t *testing.T, cases []applyCase) {
	t.Parallel()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			facts := c.on.facts(t)
			p, err := planApply(t, facts, c.request)
			c.want.require(t, p, err)
			require.Equal(t, c.on.facts(t).Live, facts.Live, "planning changed what was observed")
		})
	}
}
