// Package tfimport turns the clusters of a Terraform or OpenTofu state into specs.
//
// It reads only the attributes that it names, so a kubeconfig is never decoded. Empty values are left out: in a
// spec they would be a wish to clear, and a state can't tell "none" from "never set".
package tfimport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/slipway/api"
)

// Import is what was made of a state or of an account.
type Import struct {
	Clusters []*Cluster
	// Skipped is what no spec holds, and Failed the clusters that should have a spec and do not.
	Skipped, Failed, Warnings []Note
}

// Note says something about a resource or a cluster.
type Note struct {
	About  string `json:"about"`
	Reason string `json:"reason"`
}

// Cluster is one spec and where it came from.
type Cluster struct {
	Spec api.Spec
	// Source is the address of the cluster's resource, or the name of a live cluster.
	Source string

	cloud api.Cloud
	// project tells apart the accounts of one cloud, as far as the state does.
	project string
	// parts maps each joined part, such as a pool, to the address that gave it.
	parts map[string]string
	// poolNames maps the ids of IBM's pools to their names.
	poolNames map[string]string
	err       error
}

// A kind is a type of resource that is imported.
type kind struct {
	cloud api.Cloud
	// parent is the attribute that names its cluster. It is empty for a cluster.
	parent string
	// stage orders the joins: pools come before their zones.
	stage int
	apply func(*Import, *Cluster, resource) error
	// unmanaged are the attributes that a spec has no field for.
	unmanaged []string
}

var kinds = map[string]kind{
	"ovh_cloud_project_kube":                {api.OVH, "", 0, reading(ovhCluster.apply), []string{"customization_cilium", "ip_allocation_policy"}},
	"ovh_cloud_project_kube_iprestrictions": {api.OVH, "kube_id", 1, reading(ovhAllowList.apply), nil},
	"ovh_cloud_project_kube_oidc":           {api.OVH, "kube_id", 1, reading(ovhOIDC.apply), nil},
	"ovh_cloud_project_kube_nodepool":       {api.OVH, "kube_id", 1, reading(ovhPool.apply), nil},

	"ionoscloud_k8s_cluster":   {api.IONOS, "", 0, reading(ionosCluster.apply), nil},
	"ionoscloud_k8s_node_pool": {api.IONOS, "k8s_cluster_id", 1, reading(ionosPool.apply), nil},

	"ibm_container_vpc_cluster":                 {api.IBM, "", 0, reading(vpcCluster.apply), []string{"network_plugin"}},
	"ibm_container_cluster":                     {api.IBM, "", 0, reading(classicCluster.apply), []string{"gateway_enabled", "no_subnet", "subnet_id", "webhook"}},
	"ibm_container_cluster_feature":             {api.IBM, "cluster", 1, reading(ibmEndpoints.apply), nil},
	"ibm_container_vpc_worker_pool":             {api.IBM, "cluster", 1, reading(vpcPool.apply), []string{"security_groups"}},
	"ibm_container_worker_pool":                 {api.IBM, "cluster", 1, reading(classicPool.apply), nil},
	"ibm_container_worker_pool_zone_attachment": {api.IBM, "cluster", 2, reading(zoneAttachment.apply), nil},
}

// FromState reads a state file or the output of `show -json`, and makes a valid spec for each cluster.
func FromState(in io.Reader, accounts Accounts) (*Import, error) {
	resources, err := readState(in)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(resources, func(a, b resource) int {
		return cmp.Or(cmp.Compare(kinds[a.kind].stage, kinds[b.kind].stage), cmp.Compare(a.address, b.address))
	})
	result, found := &Import{}, &index{}
	for _, r := range resources {
		if reason := result.take(found, r); reason != "" {
			result.Skipped = append(result.Skipped, Note{r.address, string(reason)})
		}
	}
	if err := accounts.assign(found.clusters); err != nil {
		return nil, err
	}
	for _, c := range found.clusters {
		if c.cloud == api.IBM {
			result.warnOfFirstPool(c)
		}
		result.Add(c)
	}
	return result, nil
}

// skip is the reason for which a resource is left out.
type skip string

func (s skip) Error() string { return string(s) }

// take lays one resource over its cluster.
func (im *Import) take(found *index, r resource) skip {
	k, known := kinds[r.kind]
	switch {
	case r.data:
		return "a data source"
	case !known:
		return "not managed by Slipway"
	case r.deposed:
		return "deposed: Terraform has yet to destroy it"
	case r.attributes == nil:
		return "stored by a Terraform older than 0.12; run `apply -refresh-only` first"
	}
	c, reason := found.clusterOf(k, r)
	if reason != "" {
		return reason
	}
	err := k.apply(im, c, r)
	if reason, skipped := errors.AsType[skip](err); skipped {
		return reason
	}
	c.err = cmp.Or(c.err, err)
	if r.tainted {
		im.warn(r.address, "it is tainted, so it may be only partly created")
	}
	for _, name := range k.unmanaged {
		var value any
		if json.Unmarshal(r.attributes[name], &value) == nil && filled(value) {
			im.Skipped = append(im.Skipped, Note{r.address + "." + name, "a spec has no such setting; it stays as it is"})
		}
	}
	return ""
}

func (im *Import) warn(about, format string, args ...any) {
	im.Warnings = append(im.Warnings, Note{about, fmt.Sprintf(format, args...)})
}

// Add takes a cluster in, with its spec in canonical form, or records why it can't.
func (im *Import) Add(c *Cluster) {
	// A spec's name is trimmed and checked, and one that differed from the cluster's would rename it.
	if named, err := canonical(api.Spec{Target: c.Spec.Target}); c.Spec.Name != "" && (err != nil || named.Name != c.Spec.Name) {
		im.warn(c.Source, "a spec can't hold the name %q as it is, so only the id picks the cluster", c.Spec.Name)
		c.Spec.Name = ""
	}
	if c.err == nil {
		c.Spec, c.err = canonical(c.Spec)
	}
	if c.err != nil {
		im.Failed = append(im.Failed, Note{c.Source, c.err.Error()})
		return
	}
	c.Spec.Version = c.Spec.Version.Minor()
	slices.SortFunc(c.Spec.Pools, func(a, b api.PoolSpec) int { return cmp.Compare(a.Name, b.Name) })
	im.Clusters = append(im.Clusters, c)
}

// canonical passes a spec through the reader that will later read its file.
func canonical(spec api.Spec) (read api.Spec, err error) {
	data, err := json.Marshal(spec)
	if err == nil {
		err = api.Decode("", data, &read)
	}
	return read, err
}

// reading decodes a resource's attributes, without those marked as sensitive, for the method that applies them.
func reading[T any](apply func(T, *Cluster, resource) error) func(*Import, *Cluster, resource) error {
	return func(im *Import, c *Cluster, r resource) error {
		open := maps.Clone(r.attributes)
		for _, name := range slices.Sorted(maps.Keys(r.sensitive)) {
			if !r.sensitive[name] {
				continue
			}
			delete(open, name)
			if alone, _ := decode[T](map[string]json.RawMessage{name: r.attributes[name]}); !reflect.ValueOf(alone).IsZero() {
				im.Skipped = append(im.Skipped, Note{r.address + "." + name, "marked as sensitive; it stays as it is"})
			}
		}
		attributes, err := decode[T](open)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
			return fmt.Errorf("%s has %s in a layout that Slipway does not know; run `apply -refresh-only` with a current provider", r.address, field)
		} else if err != nil {
			return err
		}
		return apply(attributes, c, r)
	}
}

func decode[T any](attributes map[string]json.RawMessage) (value T, err error) {
	data, err := json.Marshal(attributes)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}
