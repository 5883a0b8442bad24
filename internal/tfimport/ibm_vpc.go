package tfimport

import "example.com/slipway/api"

type vpcCluster struct {
	ibmCluster
	vpcWorkers
	Labels         map[string]string `json:"worker_labels"`
	VPC            string            `json:"vpc_id"`
	COSInstance    string            `json:"cos_instance_crn"`
	SecurityGroups []string          `json:"security_groups"`
	NoPublic       *bool             `json:"disable_public_service_endpoint"`
	Unprotected    bool              `json:"disable_outbound_traffic_protection"`
}

func (a vpcCluster) apply(c *Cluster, r resource) error {
	a.start(c, r, "vpc")
	c.Spec.IBM.VPCID, c.Spec.IBM.SecurityGroups = a.VPC, list(a.SecurityGroups)
	if a.Version.OpenShift() {
		c.Spec.IBM.COSInstanceCRN = a.COSInstance
	}
	// The provider never reads this back, and its default is untrue of clusters that are older than the protection.
	if a.Unprotected {
		c.Spec.IBM.OutboundTrafficProtection = new(false)
	}
	if a.NoPublic != nil {
		c.Spec.Endpoints = &api.Endpoints{Public: new(!*a.NoPublic), Private: new(true)}
	}
	c.Spec.Pools = []api.PoolSpec{a.spec(c, firstPool, a.Labels)}
	return nil
}

type vpcPool struct {
	vpcWorkers
	Name   string            `json:"worker_pool_name"`
	Labels map[string]string `json:"labels"`
}

func (a vpcPool) apply(c *Cluster, r resource) error {
	return c.setPool(a.spec(c, a.Name, a.Labels), r)
}

type vpcWorkers struct {
	ibmWorkers
	Flavor           string    `json:"flavor"`
	Size             *int      `json:"worker_count"`
	Zones            []vpcZone `json:"zones"`
	SecondaryStorage string    `json:"secondary_storage"`
	HostPool         string    `json:"host_pool_id"`
	KMSInstance      string    `json:"kms_instance_id"`
	RootKey          string    `json:"crk"`
	KMSAccount       string    `json:"kms_account_id"`
}

type vpcZone struct {
	Name   string `json:"name"`
	Subnet string `json:"subnet_id"`
}

func (a vpcWorkers) spec(c *Cluster, name string, labels map[string]string) api.PoolSpec {
	own := api.IBMPool{SecondaryStorage: a.SecondaryStorage, HostPoolID: a.HostPool}
	if a.KMSInstance != "" && a.RootKey != "" {
		own.BootVolumeKey = &api.IBMBootVolume{InstanceID: a.KMSInstance, RootKeyID: a.RootKey, AccountID: a.KMSAccount}
	}
	zones := each(a.Zones, func(z vpcZone) api.Zone { return api.Zone{Name: z.Name, SubnetID: z.Subnet} })
	return a.complete(c, api.PoolSpec{Name: name, Flavor: a.Flavor, Size: a.Size, Zones: zones, Labels: dictionary(labels)}, own)
}
