package ionos

import (
	"context"
	"regexp"
	"slices"
	"time"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

type clusterProperties sdk.KubernetesClusterProperties

func (p clusterProperties) complete() bool {
	return p.Name != nil && !slices.Contains(p.buckets(), "")
}

func (p clusterProperties) buckets() []string {
	return each(value(p.S3Buckets), func(b sdk.S3Bucket) string { return value(b.Name) })
}

// clusterName is as much of a cluster as a list must hold, so that one odd cluster does not hide the others.
type clusterName struct {
	Name       string  `json:"name"`
	Location   string  `json:"location"`
	K8sVersion *string `json:"k8sVersion"`
}

func (clusterName) complete() bool { return true }

func (n clusterName) summary(id string, m metadata) cloud.Summary {
	return cloud.Summary{ID: id, Name: n.Name, Region: n.Location, Version: readVersion(n.K8sVersion), Phase: m.phase(), State: m.state()}
}

func (a *account) List(ctx context.Context) ([]cloud.Summary, error) {
	var list collection[clusterName]
	err := a.send(ctx, "GET /k8s", func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sGet(ctx).Depth(1).Pretty(false).Execute())
	}, list.read)
	if err != nil {
		return nil, err
	}
	return each(list.Items, func(r resource[clusterName]) cloud.Summary { return r.Properties.summary(r.ID, r.Metadata) }), nil
}

func (a *account) Get(ctx context.Context, id string) (cloud.Cluster, error) {
	r, err := a.fetchCluster(ctx, id)
	if err != nil {
		return cloud.Cluster{}, err
	}
	return readCluster(r), nil
}

// Settings has nothing to add: one read holds them all.
func (a *account) Settings(_ context.Context, c cloud.Cluster) (cloud.Cluster, error) { return c, nil }

func (a *account) fetchCluster(ctx context.Context, id string) (r resource[clusterProperties], err error) {
	// Other text, such as "" or "versions", would name another route.
	if !uuid.MatchString(id) {
		return r, &cloud.Error{Class: cloud.Missing, Op: "GET " + clusterPath("{id}"), Message: "not sent: the id of an IONOS cluster is a UUID"}
	}
	err = a.send(ctx, "GET "+clusterPath(id), func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sFindByClusterId(ctx, id).Execute())
	}, r.read)
	return r, err
}

func readCluster(r resource[clusterProperties]) cloud.Cluster {
	p := r.Properties
	summary := clusterName{*p.Name, value(p.Location), p.K8sVersion}.summary(r.ID, r.Metadata)
	upgrades := readVersions(p.AvailableUpgradeVersions)
	created, _ := time.Parse(time.RFC3339, r.Metadata.CreatedDate)
	own := &api.IONOSSpec{Public: new(public(p.Public)), MaintenanceWindow: readWindow(p.MaintenanceWindow), AuditBuckets: p.buckets()}
	// A public cluster can't be given these, so whatever IONOS fills in is no part of its spec.
	if !*own.Public {
		own.NATGatewayIP = canonical(value(p.NatGatewayIp), api.ParseIP)
		own.NodeSubnet = canonical(value(p.NodeSubnet), api.ParseCIDR)
	}
	return cloud.Cluster{
		Summary: summary,
		Spec: api.Spec{
			Target:    api.Target{Name: summary.Name},
			Region:    summary.Region,
			AllowList: canonicalSet(p.ApiSubnetAllowList, api.ParseCIDR),
			IONOS:     own,
		},
		Status: api.Cluster{
			FullVersion:       value(p.K8sVersion),
			CreatedAt:         created.UTC(),
			AvailableUpgrades: upgrades,
			Endpoints:         api.EndpointStatus{Public: true},
			IONOS:             &api.IONOSStatus{ViableNodePoolVersions: readVersions(p.ViableNodePoolVersions)},
		},
		PatchDue: newest(upgrades, summary.Version.Minor(), summary.Version) != "",
	}
}
