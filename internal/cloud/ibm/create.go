package ibm

import (
	"cmp"
	"context"
	"net/http"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

const providerVPC = "vpc-gen2"

type newCluster struct {
	Name          string   `json:"name"`
	PodSubnet     api.CIDR `json:"podSubnet,omitempty"`
	ServiceSubnet api.CIDR `json:"serviceSubnet,omitempty"`
	Entitlement   string   `json:"defaultWorkerPoolEntitlement,omitempty"`
}

type newVPCCluster struct {
	newCluster
	Provider        string      `json:"provider"`
	Version         api.Version `json:"kubeVersion,omitempty"`
	DisablePublic   bool        `json:"disablePublicServiceEndpoint"`
	DisableOutbound bool        `json:"disableOutboundTrafficProtection"`
	COS             string      `json:"cosInstanceCRN,omitempty"`
	SecurityGroups  []string    `json:"securityGroupIDs,omitempty"`
	Pool            firstPool   `json:"workerPool"`
}

type firstPool struct {
	vpcPool
	HostPool string `json:"hostPoolID,omitempty"`
}

type vpcPool struct {
	Name             string            `json:"name"`
	VPC              string            `json:"vpcID"`
	Flavor           string            `json:"flavor"`
	Size             int               `json:"workerCount"`
	Zones            []zoneBody        `json:"zones"`
	Labels           map[string]string `json:"labels,omitempty"`
	OperatingSystem  string            `json:"operatingSystem,omitempty"`
	SecondaryStorage string            `json:"secondaryStorageOption,omitempty"`
	BootVolume       bootVolume        `json:"workerVolumeEncryption,omitzero"`
}

type bootVolume struct {
	InstanceID string `json:"kmsInstanceID"`
	RootKeyID  string `json:"workerVolumeCRKID"`
	AccountID  string `json:"kmsAccountID,omitempty"`
}

// zoneBody is an [api.Zone] in IBM's spelling.
type zoneBody struct {
	Name        string `json:"id"`
	SubnetID    string `json:"subnetID,omitempty"`
	PrivateVLAN string `json:"privateVlan,omitempty"`
	PublicVLAN  string `json:"publicVlan,omitempty"`
}

type classicMachine struct {
	Type            string `json:"machineType"`
	Isolation       string `json:"isolation"`
	DiskEncryption  bool   `json:"diskEncryption"`
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

type newClassicCluster struct {
	newCluster
	classicMachine
	Version     api.Version `json:"masterVersion,omitempty"`
	Pool        string      `json:"defaultWorkerPoolName"`
	Size        int         `json:"workerNum"`
	Zone        string      `json:"dataCenter"`
	PrivateVLAN string      `json:"privateVlan"`
	PublicVLAN  string      `json:"publicVlan,omitempty"`
	Public      bool        `json:"publicServiceEndpoint"`
	Private     bool        `json:"privateSeviceEndpoint"` //nolint:misspell // IBM's spelling.
}

func (a *account) Create(ctx context.Context, spec api.Spec) (cloud.Receipt, error) {
	if len(spec.Pools) == 0 || len(spec.Pools[0].Zones) == 0 {
		return cloud.Receipt{}, refused("create a cluster", "it needs a pool with a zone")
	}
	r := createRequest(spec)
	r.group = cmp.Or(value(spec.IBM).ResourceGroupID, a.group)
	var reply struct {
		VPCID     string `json:"clusterID"`
		ClassicID string `json:"id"`
		Trouble   struct {
			IncidentID string    `json:"incidentID"`
			Items      []problem `json:"items"`
		} `json:"non_critical_errors"`
	}
	if err := a.decode(ctx, r, &reply); err != nil {
		return cloud.Receipt{}, err
	}
	receipt := cloud.Receipt{ID: cmp.Or(reply.VPCID, reply.ClassicID)}
	if receipt.ID == "" {
		return cloud.Receipt{}, r.lacks("the cluster's id")
	}
	for _, item := range reply.Trouble.Items {
		warning := a.scrub(item.String())
		if id := reply.Trouble.IncidentID; id != "" {
			warning += " (request id " + a.scrub(id) + ")"
		}
		receipt.Warnings = append(receipt.Warnings, warning)
	}
	return receipt, nil
}

func createRequest(spec api.Spec) request {
	settings, endpoints, pool := value(spec.IBM), value(spec.Endpoints), spec.Pools[0]
	common := newCluster{spec.Name, settings.PodSubnet, settings.ServiceSubnet, value(pool.IBM).Entitlement}
	if infrastructureOf(spec) == vpc {
		return request{method: http.MethodPost, path: "/v2/vpc/createCluster", body: newVPCCluster{
			newCluster:      common,
			Provider:        providerVPC,
			Version:         spec.Version.Minor(),
			DisablePublic:   !valueOr(endpoints.Public, true),
			DisableOutbound: !valueOr(settings.OutboundTrafficProtection, true),
			COS:             settings.COSInstanceCRN,
			SecurityGroups:  settings.SecurityGroups,
			Pool:            firstPool{vpcPoolOf(settings.VPCID, pool), value(pool.IBM).HostPoolID},
		}}
	}
	return request{method: http.MethodPost, path: "/v1/clusters", body: newClassicCluster{
		newCluster:     common,
		classicMachine: machineOf(pool),
		Version:        spec.Version.Minor(),
		Pool:           pool.Name,
		Size:           valueOr(pool.Size, defaultSize),
		Zone:           pool.Zones[0].Name,
		PrivateVLAN:    pool.Zones[0].PrivateVLAN,
		PublicVLAN:     pool.Zones[0].PublicVLAN,
		Public:         valueOr(endpoints.Public, true),
		Private:        value(endpoints.Private),
	}}
}

func (a *account) CreatePool(ctx context.Context, c cloud.Cluster, pool api.PoolSpec) error {
	settings := value(pool.IBM)
	if onVPC(c) {
		return a.send(ctx, postV2(c, "/v2/vpc/createWorkerPool", struct {
			clusterRef
			vpcPool
			HostPool    string `json:"hostPool,omitempty"`
			Entitlement string `json:"entitlement,omitempty"`
		}{clusterRef{c.ID}, vpcPoolOf(value(c.Spec.IBM).VPCID, pool), settings.HostPoolID, settings.Entitlement}))
	}
	return a.send(ctx, v1(c, http.MethodPost, "/workerpools", struct {
		classicMachine
		Name        string            `json:"name"`
		Size        int               `json:"sizePerZone"`
		Zones       []zoneBody        `json:"zones"`
		Labels      map[string]string `json:"labels,omitempty"`
		Entitlement string            `json:"entitlement,omitempty"`
	}{machineOf(pool), pool.Name, valueOr(pool.Size, defaultSize), zonesOf(pool), pool.Labels, settings.Entitlement}))
}

func vpcPoolOf(vpcID string, pool api.PoolSpec) vpcPool {
	settings := value(pool.IBM)
	return vpcPool{
		Name:             pool.Name,
		VPC:              vpcID,
		Flavor:           pool.Flavor,
		Size:             valueOr(pool.Size, defaultSize),
		Zones:            zonesOf(pool),
		Labels:           pool.Labels,
		OperatingSystem:  settings.OperatingSystem,
		SecondaryStorage: settings.SecondaryStorage,
		BootVolume:       bootVolume(value(settings.BootVolumeKey)),
	}
}

func machineOf(pool api.PoolSpec) classicMachine {
	settings := value(pool.IBM)
	machine := classicMachine{pool.Flavor, "public", valueOr(settings.DiskEncryption, true), settings.OperatingSystem}
	if settings.Isolation == "dedicated" {
		machine.Isolation = "private"
	}
	return machine
}

func zonesOf(pool api.PoolSpec) []zoneBody {
	zones := make([]zoneBody, len(pool.Zones))
	for i, zone := range pool.Zones {
		zones[i] = zoneBody(zone)
	}
	return zones
}
