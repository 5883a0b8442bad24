package api

// The workflow types that act on many clusters.
const (
	RolloutFleet = "RolloutFleet"
	AuditFleet   = "AuditFleet"
)

// The limits that keep a fleet's request, state and report inside one Temporal payload.
const (
	MaxFleetClusters     = 2000
	MaxFleetSpecs        = 500
	MaxFleetRequestBytes = 512 << 10
)

// Selector chooses clusters. A cluster must match every field that is given, and any entry of each.
type Selector struct {
	Accounts []string  `json:"accounts,omitzero" min:"1" max:"200" doc:"Accounts of the worker's configuration. Default all, if another field is given."`
	Names    []string  `json:"names,omitzero" min:"1" max:"200" doc:"Name patterns, in which * is any text and ? one character."`
	Regions  []string  `json:"regions,omitzero" min:"1" max:"200" doc:"Regions, or patterns of them, in any letter case."`
	Versions []Version `json:"versions,omitzero" min:"1" max:"200" doc:"Versions of the control plane. A minor matches all its patches."`
	Clusters []Target  `json:"clusters,omitzero" min:"1" max:"2000" doc:"The clusters one by one, in place of the other fields."`
}

// RolloutRequest is the input of RolloutFleet. It holds exactly one change.
type RolloutRequest struct {
	Options
	Select *Selector `json:"select,omitzero" doc:"The clusters to change. With apply it narrows the specs, and may be omitted."`

	Upgrade   *FleetUpgrade   `json:"upgrade,omitzero" doc:"Upgrade or patch each cluster."`
	AllowList *FleetAllowList `json:"allowList,omitzero" doc:"Edit each cluster's allow-list."`
	Reload    *FleetReload    `json:"reload,omitzero" doc:"Reload each cluster's workers."`
	Apply     *FleetApply     `json:"apply,omitzero" doc:"Apply a spec to each cluster."`
	Rollout   Rollout         `json:"rollout,omitzero" doc:"How each cluster's workers are taken down."`

	Waves         []Wave    `json:"waves,omitzero" min:"1" max:"50" doc:"The waves, in order. Clusters that none takes form a last one."`
	Soak          Duration  `json:"soak,omitzero" doc:"How long to wait after each wave before its clusters' health is checked. By default there is no wait and no check."`
	Concurrency   int       `json:"concurrency,omitzero" min:"1" max:"200" doc:"How many clusters may be changing at once. Default 10."`
	PerAccount    int       `json:"perAccount,omitzero" min:"1" max:"200" doc:"How many clusters of one account may be changing at once. Default 5."`
	FailureBudget Allowance `json:"failureBudget,omitzero" doc:"How many clusters may be failed, held or unhealthy while further ones start: a number, or a percentage that is rounded down. Default 0."`
	Windows       *Windows  `json:"windows,omitzero" doc:"When clusters may be changed. Default always."`
}

// FleetUpgrade is an upgrade of many clusters.
type FleetUpgrade struct {
	Version          UpgradeTarget `json:"version" required:"true" doc:"A version such as 1.34, or patch."`
	ControlPlaneOnly bool          `json:"controlPlaneOnly,omitzero" doc:"Leave pools and workers on their version."`
}

// FleetAllowList is an edit of many allow-lists.
type FleetAllowList struct {
	Add       []CIDR `json:"add,omitzero" min:"1" max:"500" doc:"Addresses to add. An open cluster stays open, and is reported as not applicable."`
	Remove    []CIDR `json:"remove,omitzero" min:"1" max:"500" doc:"Addresses to remove."`
	AllowOpen bool   `json:"allowOpen,omitzero" doc:"Let the allow-list of a restricted cluster be opened to all."`
}

// FleetReload is a reload of many clusters' workers.
type FleetReload struct {
	Pass string `json:"pass" required:"true" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$" hint:"up to 40 letters, digits and - _ ." doc:"Reload the workers, in a pass of this name. A rollout with the same name leaves out the workers that the pass has reloaded."`
}

// FleetApply is a set of specs to apply.
type FleetApply struct {
	Specs     []Spec `json:"specs" required:"true" min:"1" max:"500" doc:"One spec for each cluster. A name that is absent is created."`
	Prune     bool   `json:"prune,omitzero" doc:"Remove the pools that a spec does not list."`
	AllowOpen bool   `json:"allowOpen,omitzero" doc:"Let the allow-list of a restricted cluster be opened to all."`
}

// Wave is one stage of a rollout. With neither size nor select it takes all clusters that no other wave does.
type Wave struct {
	Name    string    `json:"name,omitzero" min:"1" max:"60" doc:"A name for people."`
	Size    Budget    `json:"size,omitzero" doc:"How many clusters it takes: a number, or a percentage of the whole rollout that is rounded down to at least 1."`
	Select  *Selector `json:"select,omitzero" doc:"Which of the rollout's clusters it takes. Waves with a selector choose before those with only a size."`
	Approve bool      `json:"approve,omitzero" doc:"Wait for an approve signal before this wave starts."`
	Soak    *Duration `json:"soak,omitzero" doc:"Replaces the rollout's soak for this wave."`
}

// Windows are the times of the week at which clusters may be changed.
type Windows struct {
	TimeZone string   `json:"timeZone" required:"true" doc:"An IANA time zone, such as Europe/Berlin."`
	Open     []Window `json:"open" required:"true" min:"1" max:"50" doc:"The windows. Those that touch or overlap are one."`
}

// Window is open while the zone's clocks read between two times.
type Window struct {
	Days []string `json:"days,omitzero" min:"1" enum:"Mon,Tue,Wed,Thu,Fri,Sat,Sun" doc:"The days on which it opens. Default every day."`
	From string   `json:"from" required:"true" pattern:"^([01]?[0-9]|2[0-3]):[0-5][0-9]$" hint:"a local time such as 22:00" doc:"When it opens."`
	To   string   `json:"to" required:"true" pattern:"^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$" hint:"a local time such as 04:00" doc:"When it closes: on the next day, unless this is later than from."`
}

// AuditRequest is the input of AuditFleet.
type AuditRequest struct {
	Select  *Selector     `json:"select,omitzero" doc:"The clusters to audit. Default all in the accounts that the specs name."`
	Specs   []Spec        `json:"specs,omitzero" min:"1" max:"500" doc:"The specs that the clusters should match."`
	Version Version       `json:"version,omitzero" doc:"The version for which upgrade readiness is checked. Default each cluster's next minor."`
	Ignore  []FindingKind `json:"ignore,omitzero" enum:"open-api-server,missing,unhealthy,drift,invalid-spec,uncovered,lagging-workers,patch-due,upgrade-blocked,readiness-unknown,vendor-upgrade" doc:"Kinds of finding to leave out."`
}
