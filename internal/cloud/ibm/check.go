package ibm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/api"
)

var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,34}$`)

// checker gathers the faults of one wish.
type checker struct {
	api.Faults
	dialect
	// live is empty for a cluster that is yet to be created.
	live api.Spec
	// creating says that there is no cluster. Moving says that the wish is for another place than the cluster's:
	// the engine refuses that or checks the wish again as a new cluster, so what stands there now has no say.
	creating, moving bool
	infrastructure   string
	openShift        bool
}

func (d dialect) Check(want api.Spec, live *api.Spec) (api.Spec, api.Faults) {
	settings := value(want.IBM)
	want.IBM, want.Region = &settings, strings.ToLower(want.Region)
	c := checker{dialect: d, live: value(live), creating: live == nil}
	if settings.Infrastructure == "" && settings.VPCID == "" && live != nil {
		settings.Infrastructure = infrastructureOf(*live)
	}
	settings.Infrastructure = infrastructureOf(want)
	c.infrastructure, c.openShift = settings.Infrastructure, cmp.Or(want.Version, c.live.Version).OpenShift()
	c.moving = live != nil && (c.infrastructure != infrastructureOf(*live) ||
		differs(settings.VPCID, value(live.IBM).VPCID) || differs(want.Region, live.Region))

	if len(want.AllowList) > 0 {
		c.AddUnsupported("allowList", "Slipway sets no allow-list on IBM Cloud; keep the API server off the internet with endpoints.private: true and endpoints.public: false")
	}
	want.AllowList = nil
	c.only(vpc, "ibm.vpcId", settings.VPCID != "")
	c.only(vpc, "ibm.securityGroups", len(settings.SecurityGroups) > 0)
	c.only(vpc, "ibm.outboundTrafficProtection", settings.OutboundTrafficProtection != nil)
	if settings.COSInstanceCRN != "" && (c.infrastructure != vpc || !c.openShift) {
		c.Add("ibm.cosInstanceCrn", "only OpenShift on VPC uses it; remove it")
	}
	if differs(settings.ResourceGroupID, value(c.live.IBM).ResourceGroupID) && !groupPattern.MatchString(settings.ResourceGroupID) {
		c.Add("ibm.resourceGroupId", "%q is not an id; find the id with `ibmcloud resource groups`", settings.ResourceGroupID)
	}
	settings.KMS = c.kms(settings.KMS)
	settings.Tags = c.tags(settings.Tags)
	want.Pools = c.pools(want.Pools)
	c.places(want)
	if c.creating {
		c.newCluster(want)
		c.newEndpoints(value(want.Endpoints))
		c.newSubnets(settings)
	}
	return want, c.Faults
}

func differs(want, live string) bool { return want != "" && want != live }

// only refuses a given field on the other infrastructure.
func (c *checker) only(infrastructure, field string, given bool) {
	if given && c.infrastructure != infrastructure {
		c.Add(field, "it is for ibm.infrastructure %s, and this cluster's is %s; remove it", infrastructure, c.infrastructure)
	}
}

func (c *checker) newCluster(want api.Spec) {
	if !namePattern.MatchString(want.Name) {
		c.Add("name", "%q is not a name that IBM takes; write a letter and then up to 34 letters, digits and hyphens", want.Name)
	}
	if len(want.Pools) == 0 {
		c.Add("pools", "IBM creates no cluster without workers; add a pool with a flavor and a zone")
	}
	if c.infrastructure != vpc {
		return
	}
	if want.IBM.VPCID == "" {
		c.Add("ibm.vpcId", "a new VPC cluster needs it; find the id with `ibmcloud is vpcs`")
	}
	if c.openShift && want.IBM.COSInstanceCRN == "" {
		c.Add("ibm.cosInstanceCrn", "OpenShift on VPC needs it; give the CRN of an Object Storage instance for the image registry")
	}
}

func (c *checker) newEndpoints(want api.Endpoints) {
	public, private := valueOr(want.Public, true), valueOr(want.Private, c.infrastructure == vpc)
	switch {
	case c.infrastructure == vpc && !private:
		c.Add("endpoints.private", "a VPC cluster always has its private endpoint; omit it or write true")
	case c.infrastructure == classic && c.openShift && !public:
		c.AddUnsupported("endpoints.public", "classic OpenShift always has its public endpoint; omit it, or create the cluster on VPC")
	case !public && !private:
		c.Add("endpoints.public", "the cluster would have no endpoint; set endpoints.private to true")
	}
}

func (c *checker) newSubnets(want api.IBMSpec) {
	check := func(field string, subnet api.CIDR, bits int) {
		if prefix := subnet.Prefix(); subnet != "" && (!prefix.Addr().Is4() || prefix.Bits() > bits) {
			c.Add(field, "%s will not do; give an IPv4 range of /%d or larger", subnet, bits)
		}
	}
	check("ibm.podSubnet", want.PodSubnet, 23)
	check("ibm.serviceSubnet", want.ServiceSubnet, 24)
	if want.PodSubnet.Prefix().Overlaps(want.ServiceSubnet.Prefix()) {
		c.Add("ibm.serviceSubnet", "it overlaps ibm.podSubnet; give separate ranges")
	}
}

func (c *checker) kms(want *api.IBMKMS) *api.IBMKMS {
	if want == nil {
		return nil
	}
	kms, on := *want, value(value(value(c.live.IBM).KMS).Enabled) && !c.moving
	keyed := kms.InstanceID != "" || kms.RootKeyID != "" || kms.AccountID != "" || kms.PrivateEndpoint != nil
	if keyed && kms.Enabled == nil {
		kms.Enabled = new(true)
	}
	switch {
	case kms.Enabled == nil:
	case !*kms.Enabled && on:
		c.AddUnsupported("ibm.kms.enabled", "IBM can't turn the encryption of secrets off; omit it, or change the key with reapply: [ibm.kms]")
	case !*kms.Enabled && keyed:
		c.Add("ibm.kms.enabled", "it is false, yet a key is given; remove one or the other")
	case *kms.Enabled && (keyed || !on && !c.moving):
		if kms.InstanceID == "" {
			c.Add("ibm.kms.instanceId", "encrypting secrets needs it; give the id of the key management instance")
		}
		if kms.RootKeyID == "" {
			c.Add("ibm.kms.rootKeyId", "encrypting secrets needs it; give the id of the root key")
		}
	}
	return &kms
}

// tags returns the wish without default tags, and such that it differs from the live tags if any of those is missing.
func (c *checker) tags(want []string) []string {
	live := value(c.live.IBM).Tags
	if want == nil {
		if c.creating && len(c.defaultTags) > 0 || slices.Contains(live, defaultsMissing) {
			return c.userTags(live)
		}
		return nil
	}
	want = tagSet(want)
	if slices.Equal(want, tagSet(live)) {
		return want // a described spec is no change, even while it says that defaults are missing
	}
	for _, tag := range want {
		if tag == "" {
			c.Add("ibm.tags", "a tag is blank; remove it")
		} else if strings.HasPrefix(tag, notePrefix) && tag != defaultsMissing {
			c.Add("ibm.tags", "%q begins with %q, under which Slipway keeps its own notes; choose another", tag, notePrefix)
		}
	}
	return c.userTags(want)
}
