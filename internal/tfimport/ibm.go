package tfimport

import (
	"strings"

	"example.com/slipway/api"
)

// firstPool is the name of the pool that IBM creates with a cluster, and that the cluster's own resource describes.
const firstPool = "default"

// ibmCluster holds what VPC and classic clusters share.
type ibmCluster struct {
	Name          string      `json:"name"`
	Version       api.Version `json:"kube_version"`
	ResourceGroup string      `json:"resource_group_id"`
	PodSubnet     api.CIDR    `json:"pod_subnet"`
	ServiceSubnet api.CIDR    `json:"service_subnet"`
	ImageSecurity *bool       `json:"image_security_enforcement"`
	Tags          []string    `json:"tags"`
	KMS           block[struct {
		Instance string `json:"instance_id"`
		RootKey  string `json:"crk_id"`
		Private  bool   `json:"private_endpoint"`
		Account  string `json:"account_id"`
	}] `json:"kms_config"`
}

func (a ibmCluster) start(c *Cluster, r resource, infrastructure string) {
	// A CRN's seventh segment is a/ACCOUNT.
	c.project = ""
	if crn := strings.Split(stringOf(r.attributes["crn"]), ":"); len(crn) > 6 {
		c.project = strings.TrimPrefix(crn[6], "a/")
	}
	kms := a.KMS.get()
	c.Spec.Name, c.Spec.Version = a.Name, a.Version
	c.Spec.IBM = &api.IBMSpec{
		Infrastructure: infrastructure, ResourceGroupID: a.ResourceGroup, PodSubnet: a.PodSubnet, ServiceSubnet: a.ServiceSubnet,
		ImageSecurity: a.ImageSecurity, Tags: list(a.Tags),
		KMS: given(api.IBMKMS{InstanceID: kms.Instance, RootKeyID: kms.RootKey, PrivateEndpoint: given(kms.Private), AccountID: kms.Account}),
	}
}

// ibmWorkers holds what all four resources that describe a pool share.
type ibmWorkers struct {
	Taints          []api.Taint `json:"taints"`
	OperatingSystem string      `json:"operating_system"`
	Entitlement     string      `json:"entitlement"`
	Autoscaled      bool        `json:"autoscale_enabled"`
}

// complete adds them to a pool.
func (a ibmWorkers) complete(c *Cluster, pool api.PoolSpec, own api.IBMPool) api.PoolSpec {
	own.OperatingSystem = a.OperatingSystem
	// The provider accepts an entitlement where it means nothing.
	if c.Spec.Version.OpenShift() {
		own.Entitlement = a.Entitlement
	}
	if a.Autoscaled {
		pool.Size = nil
	}
	pool.Taints, pool.IBM = list(a.Taints), given(own)
	return pool
}

// ibmEndpoints are attributes of a classic cluster, and all that matters of ibm_container_cluster_feature.
type ibmEndpoints struct {
	Public  *bool `json:"public_service_endpoint"`
	Private *bool `json:"private_service_endpoint"`
}

// apply overrules the cluster's own resource, which was read before the feature was applied.
func (a ibmEndpoints) apply(c *Cluster, r resource) error {
	if err := c.claim("endpoints", r); err != nil {
		return err
	}
	c.Spec.Endpoints = given(api.Endpoints(a))
	return nil
}

// warnOfFirstPool says when a pool is known only as it was first made.
func (im *Import) warnOfFirstPool(c *Cluster) {
	if c.Spec.IBM != nil && c.Spec.IBM.Infrastructure == "vpc" && c.parts["pool "+firstPool] == "" {
		im.warn(c.Source, "the state holds the pool %q as it was created; if the plan would change it, import from the live account", firstPool)
	}
}
