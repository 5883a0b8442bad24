package ionos

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/api"
)

var (
	namePattern     = regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?$`)
	locationPattern = regexp.MustCompile(`^[a-z]{2}(/[a-z0-9]+){1,2}$`)
	bucketPattern   = regexp.MustCompile(`^[\w.-]+$`)
)

// Check passes any value that the live cluster already has, since IONOS has evidently accepted it.
func (dialect) Check(want api.Spec, live *api.Spec) (api.Spec, api.Faults) {
	var faults api.Faults
	was := value(live)

	if live == nil || changed(want.Name, was.Name) {
		checkName(&faults, "name", want.Name)
	}
	if want.Version.OpenShift() {
		faults.AddUnsupported("version", "IONOS has no OpenShift; write a Kubernetes version such as \"1.34\"")
	}
	want.Region = strings.ToLower(strings.TrimSpace(want.Region))
	if changed(want.Region, was.Region) && !locationPattern.MatchString(want.Region) {
		faults.Add("region", "%q is not an IONOS location; write one such as de/fra", want.Region)
	}
	checkNetwork(&faults, want, live)
	for _, bucket := range value(want.IONOS).AuditBuckets {
		if !bucketPattern.MatchString(bucket) && !slices.Contains(value(was.IONOS).AuditBuckets, bucket) {
			faults.Add("ionos.auditBuckets", "%q is not a bucket's name; give the bare name of an existing bucket, or [] for none", bucket)
		}
	}

	want.Pools = slices.Clone(want.Pools)
	for i, pool := range want.Pools {
		check := poolCheck{faults: &faults, want: pool}
		if j := slices.IndexFunc(was.Pools, func(p api.PoolSpec) bool { return p.Name == pool.Name }); j >= 0 {
			check.live, check.exists = was.Pools[j], true
		}
		want.Pools[i] = check.run()
	}
	return want, faults
}

// changed reports whether a field is given and differs from its live value.
func changed[T ~string](want, live T) bool { return want != "" && want != live }

func checkName(faults *api.Faults, field, name string) {
	if !namePattern.MatchString(name) {
		faults.Add(field, "IONOS does not take the name %q; use 1 to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end", name)
	}
}

func checkNetwork(faults *api.Faults, want api.Spec, live *api.Spec) {
	const gatewayField, subnetField = "ionos.natGatewayIp", "ionos.nodeSubnet"
	own, was := value(want.IONOS), value(value(live).IONOS)
	newGateway, newSubnet := changed(own.NATGatewayIP, was.NATGatewayIP), changed(own.NodeSubnet, was.NodeSubnet)

	if public(cmp.Or(own.Public, was.Public)) {
		const privateOnly = "only a private cluster has this; remove it, or set ionos.public to false"
		if newGateway {
			faults.Add(gatewayField, privateOnly)
		}
		if newSubnet {
			faults.Add(subnetField, privateOnly)
		}
		return
	}
	if live == nil && want.Region == "" {
		faults.Add("region", "a private cluster needs its location; give one such as de/fra")
	}
	if live == nil && own.NATGatewayIP == "" || newGateway && !ipv4(own.NATGatewayIP) {
		faults.Add(gatewayField, "a private cluster needs an IPv4 address here; give one that is reserved in its location")
	}
	if subnet := own.NodeSubnet.Prefix(); newSubnet && (!subnet.Addr().Is4() || subnet.Bits() != 16) {
		faults.Add(subnetField, "%s is not an IPv4 /16; write one such as 10.20.0.0/16", own.NodeSubnet)
	}
}

func ipv4(ip api.IP) bool {
	addr, _ := netip.ParseAddr(string(ip))
	return addr.Is4()
}
