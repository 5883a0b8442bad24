package api

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.
)

// Allowance is a [Budget] that may be zero.
type Allowance string

func init() {
	textTypes[reflect.TypeFor[Allowance]()] = textType{"number or percentage", "integer", parser(ParseAllowance)}
}

// ParseAllowance reads a count or a percentage.
func ParseAllowance(text string) (Allowance, error) {
	if strings.TrimSuffix(strings.TrimSpace(text), "%") == "0" {
		return "0", nil
	}
	budget, err := ParseBudget(text)
	if err != nil {
		return "", fmt.Errorf("%q is not a budget; write a number from 0, or a percentage up to \"100%%\"", text)
	}
	return Allowance(budget), nil
}

// Of turns the allowance into a count out of total, rounded down.
func (a Allowance) Of(total int) int {
	digits, percent := strings.CutSuffix(string(a), "%")
	n, _ := strconv.Atoi(digits)
	if percent {
		return total * n / 100
	}
	return n
}

// Validate refuses the empty selector, which never means all.
func (s Selector) Validate(f *Faults) {
	switch filters := s.Accounts != nil || s.Names != nil || s.Regions != nil || s.Versions != nil; {
	case !filters && s.Clusters == nil:
		f.Add("", "is empty, which never means all; %s", howToSelect)
	case filters && s.Clusters != nil:
		f.Add("clusters", "lists the clusters one by one, so it can't go with accounts, names, regions or versions; give one or the other")
	}
}

const howToSelect = `give accounts, names, regions, versions or clusters (names: ["*"] is every cluster)`

// Validate needs clusters and one change that means the same each time it is run.
func (r RolloutRequest) Validate(f *Faults) {
	changes := 0
	for _, given := range []bool{r.Upgrade != nil, r.AllowList != nil, r.Reload != nil, r.Apply != nil} {
		if given {
			changes++
		}
	}
	if changes != 1 {
		f.Add("", "a rollout makes one change; give exactly one of upgrade, allowList, reload and apply")
	}
	if r.Select == nil && r.Apply == nil {
		f.Add("select", "is required, since a rollout never means all by default; %s", howToSelect)
	}
	if r.ExpectPlan != "" {
		f.Add("expectPlan", "identifies one cluster's plan, so a rollout can't take it; remove it")
	}
	if r.AllowList != nil && !reflect.ValueOf(r.Rollout).IsZero() {
		f.Add("rollout", "an allow-list change takes no worker down; remove it")
	}
	if r.Upgrade != nil {
		UpgradeRequest{ControlPlaneOnly: r.Upgrade.ControlPlaneOnly, Rollout: r.Rollout}.Validate(f)
	}
	for i, wave := range r.Waves {
		if wave.Size == "" && wave.Select == nil && i < len(r.Waves)-1 {
			f.Add("waves", "wave %d has no size or select, so it takes all that remain and must come last; give it one", i+1)
		}
	}
	checkFleetSize(f, r)
}

// Validate refuses "next", which would climb again on a second run.
func (u FleetUpgrade) Validate(f *Faults) {
	if u.Version == NextMinor {
		f.Add("version", `"next" would climb again each time the rollout is run; name the version, such as "1.34", or write "patch"`)
	}
}

// Validate needs an edit.
func (a FleetAllowList) Validate(f *Faults) {
	if a.Add == nil && a.Remove == nil {
		f.Add("add", "give add, remove or both")
		return
	}
	AllowListChange{Add: a.Add, Remove: a.Remove}.Validate(f)
}

// Validate needs one spec for each cluster.
func (a FleetApply) Validate(f *Faults) { checkSpecs(f, a.Specs) }

// Validate needs a zone that means the same on every worker.
func (w Windows) Validate(f *Faults) {
	if _, err := time.LoadLocation(w.TimeZone); err != nil || w.TimeZone == "Local" {
		f.Add("timeZone", "%s is not a time zone; write an IANA name such as Europe/Berlin, or UTC", quote(w.TimeZone))
	}
}

// Validate refuses a window that could mean never or always.
func (w Window) Validate(f *Faults) {
	if w.From != "" && strings.TrimPrefix(w.From, "0") == strings.TrimPrefix(w.To, "0") {
		f.Add("to", "equals from; for a whole day write from 00:00 to 24:00")
	}
}

// Validate needs something to audit.
func (r AuditRequest) Validate(f *Faults) {
	if r.Select == nil && r.Specs == nil {
		f.Add("select", "give specs, select or both; to select, %s", howToSelect)
	}
	checkSpecs(f, r.Specs)
	checkFleetSize(f, r)
}

func checkSpecs(f *Faults, specs []Spec) {
	for _, spec := range repeats(specs, func(s Spec) string {
		if s.ID != "" {
			return s.Account + "\x00id\x00" + s.ID
		}
		return s.Account + "\x00name\x00" + s.Name
	}) {
		f.Add("specs", "two specs are for cluster %s of account %s; keep one", quote(strings.TrimSpace(spec.Name+" "+spec.ID)), quote(spec.Account))
	}
}

func checkFleetSize(f *Faults, request any) {
	if data, _ := json.Marshal(request); len(data) > MaxFleetRequestBytes {
		f.Add("", "the request takes %d KiB as JSON and the limit for a fleet is %d KiB; split it, such as by account",
			len(data)>>10, MaxFleetRequestBytes>>10)
	}
}
