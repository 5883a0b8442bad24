package ibm

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// dateLayout is nearly RFC 3339, but the offset has no colon.
const dateLayout = "2006-01-02T15:04:05Z0700"

type master struct {
	Status   string `json:"masterStatus"`
	State    string `json:"masterState"`
	Health   string `json:"masterHealth"`
	Modified string `json:"masterStatusModifiedDate"`
}

type serviceEndpoints struct {
	Public     bool   `json:"publicServiceEndpointEnabled"`
	Private    bool   `json:"privateServiceEndpointEnabled"`
	PublicURL  string `json:"publicServiceEndpointURL"`
	PrivateURL string `json:"privateServiceEndpointURL"`
}

type features struct {
	KMS bool `json:"keyProtectEnabled"`
}

// clusterReply is a cluster in either shape: what VPC nests, classic has at the top.
type clusterReply struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	CRN           string   `json:"crn"`
	Region        string   `json:"region"`
	Provider      string   `json:"provider"`
	Type          string   `json:"type"`
	Group         string   `json:"resourceGroup"`
	GroupName     string   `json:"resourceGroupName"`
	State         string   `json:"state"`
	Created       string   `json:"createdDate"`
	Version       string   `json:"masterKubeVersion"`
	TargetVersion string   `json:"targetVersion"`
	PodSubnet     string   `json:"podSubnet"`
	ServiceSubnet string   `json:"serviceSubnet"`
	ImageSecurity bool     `json:"imageSecurityEnabled"`
	VPCs          []string `json:"vpcs"`
	VPEURL        string   `json:"virtualPrivateEndpointURL"`
	Outbound      string   `json:"outboundTrafficProtection"`

	Lifecycle master           `json:"lifecycle"`
	Endpoints serviceEndpoints `json:"serviceEndpoints"`
	Features  features         `json:"features"`
	MasterURL string           `json:"masterURL"`
	Ingress   struct {
		Hostname   string `json:"hostname"`
		SecretName string `json:"secretName"`
		Status     string `json:"status"`
	} `json:"ingress"`

	master
	serviceEndpoints
	features
	ServerURL         string `json:"serverURL"`
	IngressHostname   string `json:"ingressHostname"`
	IngressSecretName string `json:"ingressSecretName"`
	IngressStatus     string `json:"ingressStatus"`
}

func (r clusterReply) id() string           { return r.ID }
func (r clusterReply) controlPlane() master { return cmp.Or(r.Lifecycle, r.master) }
func (r clusterReply) url() string          { return cmp.Or(r.MasterURL, r.ServerURL) }
func (r clusterReply) parse(v string) build { return parseBuild(v, r.Type == "openshift") }

// A master that gave up on something goes back to "deployed", and says so only in its status text.
var (
	gaveUp      = regexp.MustCompile(`(?i)cancel|fail|\bCAE\d+`)
	aboutUpdate = regexp.MustCompile(`(?i)update|upgrade|\bCAE\d+`)
)

// phase judges the cluster by its master.
func (r clusterReply) phase() cloud.Phase {
	if phase, ok := r.ending(); ok {
		return phase
	}
	m, running := r.controlPlane(), r.parse(r.Version)
	serving := r.url() != "" && running.version != "" && m.Health != "error" && m.Health != "unavailable"
	switch {
	case strings.HasSuffix(m.State, "failed"):
		return cloud.Failed
	case m.State == "deleting":
		return cloud.Going
	case m.State == "update_cancelled", m.State == "update_canceled":
		// Only the next update clears this state, so waiting for it to pass would never end.
		if serving {
			return cloud.Ready
		}
		return cloud.Failed
	case m.State != "deployed", running.pending, !serving:
		return cloud.Busy
	case m.Status == "Ready", gaveUp.MatchString(m.Status) && aboutUpdate.MatchString(m.Status):
		return cloud.Ready
	case gaveUp.MatchString(m.Status):
		return cloud.Failed
	}
	return cloud.Busy
}

// ending is the phase of a cluster whose own state overrules its master's.
func (r clusterReply) ending() (cloud.Phase, bool) {
	if strings.HasSuffix(r.State, "failed") {
		return cloud.Failed, true
	}
	return cloud.Going, slices.Contains([]string{"deleting", "deleted", "aborted"}, r.State)
}

// listedPhase judges a list's item, which may say nothing of its master.
func (r clusterReply) listedPhase() cloud.Phase {
	if phase, ok := r.ending(); ok {
		return phase
	}
	phase := cloud.Ready
	if r.controlPlane().State != "" {
		phase = r.phase()
	}
	idle := slices.Contains([]string{"deployed", "pending", "normal", "warning", "critical", "unsupported"}, r.State)
	if phase == cloud.Ready && (!idle || r.parse(r.Version).pending) {
		return cloud.Busy
	}
	return phase
}

func (a *account) summary(r clusterReply, phase cloud.Phase) cloud.Summary {
	state := []string{r.State}
	if m := r.controlPlane(); m.State != "" && (phase != cloud.Ready || m.State != "deployed" || m.Status != "Ready") {
		state = append(state, "master "+m.State, m.Status)
		if m.Health != "" && m.Health != "normal" {
			state = append(state, "health "+m.Health)
		}
	}
	return cloud.Summary{ID: r.ID, Name: r.Name, Region: r.Region, Version: r.parse(r.Version).version, Phase: phase, State: a.words(state...)}
}

// List names no resource group, as that would hide the clusters of the others and names are unique across them.
func (a *account) List(ctx context.Context) ([]cloud.Summary, error) {
	summaries, seen := []cloud.Summary{}, map[string]bool{}
	for _, r := range []request{
		{method: http.MethodGet, path: "/v2/vpc/getClusters", query: url.Values{"provider": {providerVPC}}},
		{method: http.MethodGet, path: "/v1/clusters"},
	} {
		items, err := list[clusterReply](ctx, a.client, r)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if !seen[item.ID] {
				seen[item.ID] = true
				summaries = append(summaries, a.summary(item, item.listedPhase()))
			}
		}
	}
	return summaries, nil
}

func (a *account) Get(ctx context.Context, id string) (cloud.Cluster, error) {
	r := request{method: http.MethodGet, path: "/v2/getCluster", query: url.Values{"cluster": {id}}, flag: "v1-compatible"}
	var reply clusterReply
	if err := a.decode(ctx, r, &reply); err != nil {
		return cloud.Cluster{}, err
	}
	if reply.ID == "" {
		return cloud.Cluster{}, r.lacks("the cluster's id")
	}
	if reply.ID != id {
		// IBM also answers to a name, which would get past locks and protection that go by id.
		return cloud.Cluster{}, &cloud.Error{Class: cloud.Missing, Op: r.op(), Message: a.scrub(id + " is a cluster's name; its id is " + reply.ID)}
	}
	c := cloud.Cluster{
		Summary:  a.summary(reply, reply.phase()),
		Spec:     reply.spec(),
		Status:   a.status(reply),
		PatchDue: reply.parse(reply.Version).patchedBy(reply.parse(reply.TargetVersion)),
		Stamp:    reply.controlPlane().Modified,
	}
	c.Obscure = c.Phase == cloud.Busy && !slices.Contains([]string{"deploying", "deployed", "updating"}, reply.controlPlane().State)
	if c.Phase == cloud.Ready {
		c.Stages = []string{stageMaster}
		if c.Status.IBM.IngressHostname != "" {
			c.Stages = append(c.Stages, stageIngress)
		}
		if reply.State == "normal" {
			c.Stages = append(c.Stages, stageNormal)
		}
	}
	return c, nil
}

func (r clusterReply) infrastructure() string {
	if strings.HasPrefix(r.Provider, "vpc") || len(r.VPCs) > 0 {
		return vpc
	}
	return classic
}

func (r clusterReply) spec() api.Spec {
	endpoints := cmp.Or(r.Endpoints, r.serviceEndpoints)
	settings := &api.IBMSpec{
		Infrastructure:  r.infrastructure(),
		ResourceGroupID: r.Group,
		KMS:             &api.IBMKMS{Enabled: new(r.Features.KMS || r.KMS)},
		ImageSecurity:   &r.ImageSecurity,
	}
	// Old clusters report no subnets.
	settings.PodSubnet, _ = api.ParseCIDR(r.PodSubnet)
	settings.ServiceSubnet, _ = api.ParseCIDR(r.ServiceSubnet)
	if len(r.VPCs) > 0 {
		settings.VPCID = r.VPCs[0]
	}
	if settings.Infrastructure == vpc {
		settings.OutboundTrafficProtection = new(r.Outbound == "enabled")
	}
	return api.Spec{
		Target:    api.Target{Name: r.Name, ID: r.ID},
		Version:   r.parse(r.Version).version.Minor(),
		Region:    r.Region,
		Endpoints: &api.Endpoints{Public: &endpoints.Public, Private: &endpoints.Private},
		IBM:       settings,
	}
}

func (a *account) status(r clusterReply) api.Cluster {
	endpoints := cmp.Or(r.Endpoints, r.serviceEndpoints)
	created, _ := time.Parse(dateLayout, r.Created)
	status := api.Cluster{
		FullVersion: a.scrub(r.Version),
		CreatedAt:   created.UTC(),
		Endpoints:   api.EndpointStatus{Public: endpoints.Public, Private: endpoints.Private, VPEURL: r.VPEURL},
		IBM: &api.IBMStatus{
			Infrastructure:    r.infrastructure(),
			State:             a.scrub(r.State),
			MasterStatus:      a.scrub(r.controlPlane().Status),
			MasterURL:         r.url(),
			CRN:               r.CRN,
			ResourceGroupID:   r.Group,
			ResourceGroupName: r.GroupName,
			ConsoleURL:        "https://cloud.ibm.com/kubernetes/clusters/" + url.PathEscape(r.ID) + "/overview",
			IngressHostname:   cmp.Or(r.Ingress.Hostname, r.IngressHostname),
			IngressSecretName: cmp.Or(r.Ingress.SecretName, r.IngressSecretName),
			IngressStatus:     a.scrub(cmp.Or(r.Ingress.Status, r.IngressStatus)),
		},
	}
	if endpoints.Public {
		status.Endpoints.PublicURL = endpoints.PublicURL
	}
	if endpoints.Private {
		status.Endpoints.PrivateURL = endpoints.PrivateURL
	}
	if next := r.parse(r.Version).version.Plus(1); next != "" && r.parse(r.TargetVersion).version.Minor() == next {
		status.AvailableUpgrades = []api.Version{next}
	}
	return status
}
