package tfimport

import (
	"slices"

	"example.com/slipway/api"
)

// index finds the clusters of a state.
type index struct {
	clusters []*Cluster
	byID     map[reference]*Cluster
	byName   map[reference][]*Cluster
}

type reference struct {
	cloud api.Cloud
	text  string
}

// clusterOf makes the cluster that a resource is, or finds the one that it belongs to.
func (x *index) clusterOf(k kind, r resource) (*Cluster, skip) {
	if k.parent == "" {
		return x.add(k.cloud, r)
	}
	parent := reference{k.cloud, stringOf(r.attributes[k.parent])}
	if c := x.byID[parent]; c != nil {
		return c, ""
	}
	switch named := x.byName[parent]; len(named) {
	case 0:
		return nil, "its cluster is not in this state; import that from the live account"
	case 1:
		return named[0], ""
	}
	return nil, "it names its cluster by a name that several have; import them from their live accounts"
}

func (x *index) add(cloud api.Cloud, r resource) (*Cluster, skip) {
	if x.byID == nil {
		x.byID, x.byName = map[reference]*Cluster{}, map[reference][]*Cluster{}
	}
	id := reference{cloud, stringOf(r.attributes["id"])}
	if id.text == "" {
		return nil, "it has no id, so it was never created"
	}
	if first := x.byID[id]; first != nil {
		return nil, skip("the same cluster as " + first.Source)
	}
	c := &Cluster{Source: r.address, cloud: cloud, project: r.alias, parts: map[string]string{}, poolNames: map[string]string{}}
	c.Spec.ID = id.text
	x.clusters, x.byID[id] = append(x.clusters, c), c
	// Only IBM's resources may refer to a cluster by name.
	if name := (reference{cloud, stringOf(r.attributes["name"])}); cloud == api.IBM {
		x.byName[name] = append(x.byName[name], c)
	}
	return c, ""
}

// claim lets only one resource give a part of the cluster.
func (c *Cluster) claim(part string, r resource) error {
	if first := c.parts[part]; first != "" {
		return skip(first + " already gives the cluster's " + part)
	}
	c.parts[part] = r.address
	return nil
}

// setPool adds a pool resource. It takes the place of a namesake that the cluster's own resource described.
func (c *Cluster) setPool(pool api.PoolSpec, r resource) error {
	if pool.Name == "" {
		return skip("its name is missing or marked as sensitive")
	}
	if err := c.claim("pool "+pool.Name, r); err != nil {
		return err
	}
	if first := c.pool(pool.Name); first != nil {
		*first = pool
	} else {
		c.Spec.Pools = append(c.Spec.Pools, pool)
	}
	return nil
}

func (c *Cluster) pool(name string) *api.PoolSpec {
	if i := slices.IndexFunc(c.Spec.Pools, func(p api.PoolSpec) bool { return p.Name == name }); i >= 0 {
		return &c.Spec.Pools[i]
	}
	return nil
}
