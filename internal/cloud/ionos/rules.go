package ionos

import (
	"time"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// The groups of cluster and pool settings.
const (
	groupAllowList   = "allowList"
	groupAudit       = "auditBuckets"
	groupWindow      = "maintenanceWindow"
	groupName        = "name"
	groupTaints      = "taints"
	groupLabels      = "labels"
	groupAnnotations = "annotations"
	groupLANs        = "lans"
	groupServerType  = "serverType"
	groupSize        = "size"
)

type dialect struct{}

func (dialect) Rules(spec api.Spec) cloud.Rules {
	window := cloud.Group{Name: groupWindow, Title: "the maintenance window", Paths: []string{"ionos.maintenanceWindow"}}
	rules := cloud.Rules{
		Kind: "IONOS",
		Groups: []cloud.Group{
			{Name: groupAllowList, Title: "the allow-list", Paths: []string{"allowList"}},
			{Name: groupAudit, Title: "the audit log's bucket", Paths: []string{"ionos.auditBuckets"}},
			window,
			{Name: groupName, Title: "the name", Paths: []string{"name"}},
		},
		// The size comes last, so that added nodes are made with all the rest.
		PoolGroups: []cloud.Group{
			{Name: groupTaints, Title: "the taints", Paths: []string{"taints"}},
			{Name: groupLabels, Title: "the labels", Paths: []string{"labels"}},
			{Name: groupAnnotations, Title: "the annotations", Paths: []string{"ionos.annotations"}},
			window,
			{Name: groupLANs, Title: "the LANs", Paths: []string{"ionos.lans"}, Disruptive: true},
			{Name: groupServerType, Title: "the server type", Paths: []string{"ionos.serverType"}, Disruptive: true},
			{Name: groupSize, Title: "the size, autoscaling and public addresses", Paths: []string{"size", "autoscale", "ionos.publicIps"}},
		},
		Owns:             map[string][]string{"region": {"ionos.natGatewayIp", "pools.ionos.datacenterId", "pools.ionos.publicIps"}},
		Upgrades:         cloud.PoolByPool,
		MaxSkew:          1,
		ExactPatch:       true,
		Reload:           cloud.Surge,
		DeletePoolsFirst: true,
		Volumes:          "IONOS takes no choice about persistent volumes: they may stay in the pools' data centres, and be billed",
		Lingers:          "the data centres, LANs, reserved addresses and audit bucket that the cluster used are not deleted",
		Takes: cloud.Durations{
			Create: 10 * time.Minute, Change: 10 * time.Minute, Upgrade: 30 * time.Minute, Delete: 15 * time.Minute,
			Pool: 15 * time.Minute, Worker: 15 * time.Minute,
		},
	}
	// IONOS may not report a public cluster's location. Where it does, the location is a fixed field.
	if spec.Region == "" && public(value(spec.IONOS).Public) {
		rules.Unverifiable = []string{"region"}
	}
	return rules
}

func public(flag *bool) bool { return flag == nil || *flag }

func (dialect) Born(spec api.Spec) api.Spec {
	spec.Pools = nil
	return spec
}

func (dialect) BornPool(_ api.Spec, pool api.PoolSpec) api.PoolSpec { return pool }
