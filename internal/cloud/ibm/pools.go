package ibm

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// encryptedSuffix ends the machine type of a classic pool whose disks are encrypted.
const encryptedSuffix = ".encrypted"

type poolTaints struct {
	ID string `json:"id"`
	// Taints maps a key to "value:Effect".
	Taints map[string]string `json:"taints"`
}

func (r poolTaints) id() string { return r.ID }

// poolReply is a pool of either kind.
type poolReply struct {
	poolTaints
	Labels          map[string]string `json:"labels"`
	OperatingSystem string            `json:"operatingSystem"`
	Autoscaled      bool              `json:"autoscaleEnabled"`
	Zones           []zoneReply       `json:"zones"`

	// VPC.
	PoolName         string     `json:"poolName"`
	Flavor           string     `json:"flavor"`
	WorkerCount      int        `json:"workerCount"`
	HostPool         string     `json:"dedicatedHostPoolId"`
	BootVolume       bootVolume `json:"workerVolumeEncryption"`
	SecondaryStorage struct {
		Name string `json:"name"`
	} `json:"secondaryStorageOption"`
	Lifecycle struct {
		Desired string `json:"desiredState"`
		Actual  string `json:"actualState"`
	} `json:"lifecycle"`

	// Classic.
	Name        string `json:"name"`
	MachineType string `json:"machineType"`
	SizePerZone int    `json:"sizePerZone"`
	Isolation   string `json:"isolation"`
	State       string `json:"state"`
}

type zoneReply struct {
	ID          string `json:"id"`
	WorkerCount int    `json:"workerCount"`
	Autobalance *bool  `json:"autobalanceEnabled"`
	PrivateVLAN string `json:"privateVlan"`
	PublicVLAN  string `json:"publicVlan"`
	Subnets     []struct {
		ID      string `json:"id"`
		Primary bool   `json:"primary"`
	} `json:"subnets"`
}

func (z zoneReply) spec() api.Zone {
	zone := api.Zone{Name: z.ID, PrivateVLAN: z.PrivateVLAN, PublicVLAN: z.PublicVLAN}
	for _, subnet := range z.Subnets {
		if subnet.Primary || zone.SubnetID == "" {
			zone.SubnetID = subnet.ID
		}
	}
	return zone
}

func (a *account) Pools(ctx context.Context, c cloud.Cluster) ([]cloud.Pool, error) {
	replies, err := a.poolReplies(ctx, c)
	if err != nil {
		return nil, err
	}
	pools := []cloud.Pool{}
	for _, reply := range replies {
		if cmp.Or(reply.State, reply.Lifecycle.Actual) != "deleted" {
			pools = append(pools, a.pool(reply, onVPC(c)))
		}
	}
	return pools, nil
}

func (a *account) poolReplies(ctx context.Context, c cloud.Cluster) ([]poolReply, error) {
	if onVPC(c) {
		return list[poolReply](ctx, a.client, getV2(c, "/v2/vpc/getWorkerPools"))
	}
	pools, err := list[poolReply](ctx, a.client, v1(c, http.MethodGet, "/workerpools", nil))
	if err != nil || slices.ContainsFunc(pools, func(pool poolReply) bool { return pool.Taints != nil }) {
		return pools, err
	}
	// No recording shows a classic pool's taints. IBM's clients know none in version 1, and the call of version 2
	// is confirmed only for VPC, so either may be the one that tells.
	r := getV2(c, "/v2/getWorkerPools")
	r.part = true
	tainted, err := list[poolTaints](ctx, a.client, r)
	if err != nil && cloud.ClassOf(err) != cloud.Missing {
		return nil, err
	}
	for _, other := range tainted {
		if i := slices.IndexFunc(pools, func(pool poolReply) bool { return pool.ID == other.ID }); i >= 0 {
			pools[i].Taints = other.Taints
		}
	}
	return pools, nil
}

func (a *account) pool(r poolReply, onVPC bool) cloud.Pool {
	state := cmp.Or(r.State, r.Lifecycle.Actual, r.Lifecycle.Desired)
	p := cloud.Pool{ID: r.ID, Spec: r.spec(onVPC), Phase: cloud.Busy, State: a.scrub(state)}
	switch {
	case strings.HasSuffix(state, "failed"):
		p.Phase = cloud.Failed
	case strings.HasPrefix(state, "delet"), strings.HasPrefix(r.Lifecycle.Desired, "delet"):
		p.Phase = cloud.Going
	case state == "active", state == "":
		p.Phase = cloud.Ready
	}
	for _, zone := range r.Zones {
		balanced := valueOr(zone.Autobalance, true)
		if !balanced && onVPC {
			p.Unbalanced = append(p.Unbalanced, zone.ID)
		}
		// IBM holds a zone to the pool's size only while it balances that zone.
		if balanced && !r.Autoscaled {
			p.Desired += *p.Spec.Size
		} else {
			p.Desired += zone.WorkerCount
		}
	}
	return p
}

func (r poolReply) spec(onVPC bool) api.PoolSpec {
	flavor, encrypted := strings.CutSuffix(cmp.Or(r.Flavor, r.MachineType), encryptedSuffix)
	spec := api.PoolSpec{
		Name:      cmp.Or(r.PoolName, r.Name),
		Flavor:    flavor,
		Autoscale: &api.Autoscale{Enabled: &r.Autoscaled},
		Zones:     []api.Zone{},
		Labels:    map[string]string{},
		Taints:    []api.Taint{},
		IBM:       &api.IBMPool{OperatingSystem: r.OperatingSystem},
	}
	size := r.WorkerCount
	if onVPC {
		spec.IBM.SecondaryStorage, spec.IBM.HostPoolID = r.SecondaryStorage.Name, r.HostPool
		if r.BootVolume.RootKeyID != "" {
			spec.IBM.BootVolumeKey = new(api.IBMBootVolume(r.BootVolume))
		}
	} else {
		size, spec.IBM.DiskEncryption, spec.IBM.Isolation = r.SizePerZone, &encrypted, "shared"
		if r.Isolation == "private" {
			spec.IBM.Isolation = "dedicated"
		}
	}
	if !r.Autoscaled {
		spec.Size = &size
	}
	for _, zone := range r.Zones {
		spec.Zones = append(spec.Zones, zone.spec())
	}
	for key, text := range r.Labels {
		if !vendorLabel(key) {
			spec.Labels[key] = text
		}
	}
	for key, text := range r.Taints {
		colon := strings.LastIndex(text, ":")
		spec.Taints = append(spec.Taints, api.Taint{Key: key, Value: text[:max(colon, 0)], Effect: text[colon+1:]})
	}
	slices.SortFunc(spec.Taints, func(a, b api.Taint) int { return strings.Compare(a.Key, b.Key) })
	return spec
}

// vendorLabel reports whether IBM owns the label. It leaves the switch of the node-local DNS cache to users.
func vendorLabel(key string) bool {
	domain, name, ok := strings.Cut(key, "/")
	return ok && name != "node-local-dns-enabled" && slices.Contains([]string{"ibm-cloud.kubernetes.io", "kubernetes.io", "k8s.io"}, domain)
}
