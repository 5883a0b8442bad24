package ibm

import (
	"cmp"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// The kinds of infrastructure.
const (
	vpc     = "vpc"
	classic = "classic"
)

// The stages of creation that a cluster shows by itself.
const (
	stageMaster  = "MasterNodeReady"
	stageIngress = "IngressReady"
	stageNormal  = "Normal"
)

// The groups of clusters and pools.
const (
	groupKMS           = "kms"
	groupImageSecurity = "imageSecurity"
	groupOutbound      = "outboundTrafficProtection"
	groupTags          = "tags"

	groupTaints = "taints"
	groupLabels = "labels"
	groupOS     = "operatingSystem"
	groupZones  = "zones"
	groupSize   = "size"
)

// defaultSize is the number of workers per zone of a new pool that names none.
const defaultSize = 1

type dialect struct {
	// defaultTags are the account's, as a [tagSet].
	defaultTags []string
}

func infrastructureOf(spec api.Spec) string {
	settings := value(spec.IBM)
	if settings.VPCID != "" {
		return cmp.Or(settings.Infrastructure, vpc)
	}
	return cmp.Or(settings.Infrastructure, classic)
}

func minWorkers(openShift bool) int {
	if openShift {
		return 2
	}
	return 1
}

func (dialect) Rules(spec api.Spec) cloud.Rules {
	rules := cloud.Rules{
		Groups: []cloud.Group{
			{Name: groupKMS, Title: "the encryption of secrets", Paths: []string{"ibm.kms"}, Irreversible: true},
			{Name: groupImageSecurity, Title: "image security", Paths: []string{"ibm.imageSecurity"}},
		},
		PoolGroups: []cloud.Group{
			{Name: groupTaints, Title: "the taints", Paths: []string{"taints"}, Quiet: true},
			{Name: groupLabels, Title: "the labels", Paths: []string{"labels"}, Quiet: true},
			{Name: groupOS, Title: "the operating system", Paths: []string{"ibm.operatingSystem"}, Quiet: true},
			{Name: groupZones, Title: "the zones", Paths: []string{"zones"}},
			{Name: groupSize, Title: "the size", Paths: []string{"size"}},
		},
		Unverifiable: []string{
			"ibm.kms.instanceId", "ibm.kms.rootKeyId", "ibm.kms.privateEndpoint", "ibm.kms.accountId",
			"ibm.cosInstanceCrn", "ibm.securityGroups", "ibm.waitTill", "pools.ibm.entitlement",
		},
		Owns:       map[string][]string{"ibm.vpcId": {"pools.zones"}, "ibm.infrastructure": {"pools.zones", "pools.flavor"}, "region": {"ibm.vpcId"}},
		Upgrades:   cloud.WorkerByWorker,
		MaxSkew:    2,
		MinWorkers: minWorkers(spec.Version.OpenShift()),
		Stage:      value(spec.IBM).WaitTill,
		Volumes:    "Persistent volumes are kept, and go on being billed.",
		Takes: cloud.Durations{
			Create: 95 * time.Minute, Change: 30 * time.Minute, Upgrade: time.Hour, Delete: 20 * time.Minute,
			Pool: 30 * time.Minute,
		},
	}
	rules.StageOnly = rules.Stage == stageMaster || rules.Stage == cloud.StageOneWorker

	if infrastructureOf(spec) == vpc {
		rules.Kind, rules.Reload, rules.Takes.Worker = "IBM VPC", cloud.Replace, 10*time.Minute
		rules.Groups = append(rules.Groups, cloud.Group{
			Name: groupOutbound, Title: "outbound traffic protection", Paths: []string{"ibm.outboundTrafficProtection"}, Quiet: true,
		})
		rules.Endpoints = &cloud.EndpointRules{EnablePublic: true, DisablePublic: true}
		rules.Stage = cmp.Or(rules.Stage, stageIngress)
		rules.DeletedVolumes = "Persistent storage is destroyed for good, apart from VPC block volumes and volumes with a retain policy."
		rules.Lingers = "Worker interfaces, gateways and security groups may block the deletion of subnets for ten more minutes. Load balancers that were given a name of their own are kept."
		rules.Sweeps = true
	} else {
		rules.Kind, rules.Reload, rules.Takes.Worker = "IBM classic", cloud.InPlace, 20*time.Minute
		rules.Endpoints = &cloud.EndpointRules{EnablePrivate: true, EnablePublic: true, DisablePublic: true, WorkersLearnPrivate: true}
		rules.DeletedVolumes = "Persistent storage is destroyed for good, apart from volumes with a retain policy."
	}
	rules.Groups = append(rules.Groups, cloud.Group{Name: groupTags, Title: "the tags", Paths: []string{"ibm.tags"}, Quiet: true})

	if spec.Version.OpenShift() {
		rules.Kind += " OpenShift"
		rules.MaxSkew, rules.Endpoints = 1, &cloud.EndpointRules{}
	}
	return rules
}

// Born keeps a wish for "off" or "none", since a new cluster is that way.
func (d dialect) Born(spec api.Spec) api.Spec {
	settings := value(spec.IBM)
	if value(value(settings.KMS).Enabled) {
		settings.KMS = nil
	}
	if value(settings.ImageSecurity) {
		settings.ImageSecurity = nil
	}
	if len(d.defaultTags) > 0 {
		settings.Tags = []string{defaultsMissing}
	} else if len(settings.Tags) > 0 {
		settings.Tags = nil
	}
	spec.IBM = &settings
	if len(spec.Pools) == 0 {
		return spec
	}
	first := d.BornPool(spec, spec.Pools[0])
	if infrastructureOf(spec) == classic {
		if len(first.Labels) > 0 {
			first.Labels = nil
		}
		if len(first.Zones) > 1 {
			first.Zones = []api.Zone{first.Zones[0]}
		}
	}
	spec.Pools = []api.PoolSpec{first}
	return spec
}

func (dialect) BornPool(_ api.Spec, pool api.PoolSpec) api.PoolSpec {
	if len(pool.Taints) > 0 {
		pool.Taints = nil
	}
	return pool
}
