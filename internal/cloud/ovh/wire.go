package ovh

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// resource is what clusters, pools and nodes have in common.
type resource struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status string `json:"status"`
}

func (r resource) whole() bool { return r.ID != "" && r.Status != "" }

type clusterID string

func (id clusterID) whole() bool { return id != "" }

// clusterSettings are the fields that a create request and a cluster spell alike.
type clusterSettings struct {
	Region                string        `json:"region"`
	Version               string        `json:"version,omitzero"`
	Plan                  string        `json:"plan,omitzero"`
	UpdatePolicy          string        `json:"updatePolicy,omitzero"`
	KubeProxyMode         string        `json:"kubeProxyMode,omitzero"`
	PrivateNetworkID      string        `json:"privateNetworkId,omitzero"`
	NodesSubnetID         string        `json:"nodesSubnetId,omitzero"`
	LoadBalancersSubnetID string        `json:"loadBalancersSubnetId,omitzero"`
	Customization         customization `json:"customization,omitzero"`
}

type clusterCreation struct {
	clusterSettings
	Name    string   `json:"name"`
	Routing *routing `json:"privateNetworkConfiguration,omitzero"`
}

type cluster struct {
	resource
	clusterSettings
	URL                    string    `json:"url"`
	NodesURL               string    `json:"nodesUrl"`
	NextUpgradeVersions    []string  `json:"nextUpgradeVersions"`
	IsUpToDate             bool      `json:"isUpToDate"`
	ControlPlaneIsUpToDate bool      `json:"controlPlaneIsUpToDate"`
	CreatedAt              time.Time `json:"createdAt"`
}

func (c cluster) whole() bool {
	return c.resource.whole() && (version(c.Version) != "" || phase(c.Status) != cloud.Ready)
}

type routing struct {
	Gateway   *string `json:"defaultVrackGateway"`
	AsDefault bool    `json:"privateNetworkRoutingAsDefault"`
}

// whole is always true because every field may be left out.
func (routing) whole() bool { return true }

// addressRange is an entry of the allow-list. One that can't be read must not be dropped: the list could look empty.
type addressRange string

func (r addressRange) whole() bool { return r.canonical() != "" }

func (r addressRange) canonical() api.CIDR {
	cidr, _ := api.ParseCIDR(string(r))
	return cidr
}

// poolSettings are the fields of a pool that can change. A nil one is left as it is.
type poolSettings struct {
	DesiredNodes *int       `json:"desiredNodes,omitzero"`
	MinNodes     *int       `json:"minNodes,omitzero"`
	MaxNodes     *int       `json:"maxNodes,omitzero"`
	Autoscale    *bool      `json:"autoscale,omitzero"`
	ScaleDown    scaleDown  `json:"autoscaling,omitzero"`
	Template     *template  `json:"template,omitzero"`
	FloatingIPs  floatingIP `json:"attachFloatingIps,omitzero"`
}

type placement struct {
	AntiAffinity  bool     `json:"antiAffinity"`
	MonthlyBilled bool     `json:"monthlyBilled"`
	Zones         []string `json:"availabilityZones,omitempty"`
}

type poolCreation struct {
	poolSettings
	placement
	Name   string `json:"name"`
	Flavor string `json:"flavorName"`
}

type pool struct {
	resource
	poolSettings
	placement
	Flavor string `json:"flavor"`
}

func (p pool) whole() bool {
	return p.resource.whole() && p.DesiredNodes != nil && p.MinNodes != nil && p.MaxNodes != nil
}

type scaleDown struct {
	UnneededSeconds *int     `json:"scaleDownUnneededTimeSeconds,omitzero"`
	UnreadySeconds  *int     `json:"scaleDownUnreadyTimeSeconds,omitzero"`
	Threshold       *float64 `json:"scaleDownUtilizationThreshold,omitzero"`
}

type floatingIP struct {
	Enabled *bool `json:"enabled"`
}

// template is sent whole: the API requires every field.
type template struct {
	Metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
		Finalizers  []string          `json:"finalizers"`
	} `json:"metadata"`
	Spec struct {
		Taints        []api.Taint `json:"taints"`
		Unschedulable bool        `json:"unschedulable"`
	} `json:"spec"`
}

type node struct {
	resource
	PoolID     string `json:"nodePoolId"`
	Version    string `json:"version"`
	IsUpToDate bool   `json:"isUpToDate"`
}

// phase reads the status of a cluster, a pool or a node.
func phase(status string) cloud.Phase {
	switch status {
	case "READY":
		return cloud.Ready
	case "DELETING", "DELETED":
		return cloud.Going
	case "ERROR", "SUSPENDING", "SUSPENDED", "FLAVOR_OUT_OF_STOCK_ERROR", "USER_ERROR", "USER_QUOTA_ERROR",
		"USER_WEBHOOK_PREVENTING_OPERATIONS_ERROR", "USER_NODE_NOT_FOUND_ERROR", "USER_NODE_SUSPENDED_SERVICE":
		return cloud.Failed
	}
	return cloud.Busy
}

// version reads 1.25.4-2, where the 2 is OVHcloud's build and no pre-release. It is empty for what is no version.
func version(text string) api.Version {
	release, _, _ := strings.Cut(text, "-")
	v, _ := api.ParseVersion(release)
	return v
}

// set returns a sorted copy without repeats, which is never nil.
func set[T cmp.Ordered](items []T) []T {
	sorted := append([]T{}, items...)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

// value returns what p points to, or the zero value.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
