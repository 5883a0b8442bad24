package fleet

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/slipway/api"
)

// defaultLockTimeout outlasts the lock of a child that was stopped just before, and any short change by someone else.
const defaultLockTimeout = api.Duration(5 * time.Minute)

var unplain = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// ChildID is the workflow id of a member's present try in a rollout. A reset rollout adopts the child that has this id,
// and may have chosen other clusters, so the id comes from the cluster and not from its place in the roster.
//
//workflowcheck:ignore
func (m Member) ChildID(rollout string) string {
	digest := sha256.Sum256([]byte(rollout + "/" + m.Account + "/" + cmp.Or(m.ID, m.Name)))
	return fmt.Sprintf("fleet-%.30s-%x.%d", unplain.ReplaceAllString(m.Name, "-"), digest[:8], m.Tries)
}

// Child returns the workflow and the request that make a rollout's change to one cluster.
func Child(r api.RolloutRequest, m Member, notAfter time.Time, workers []string) (workflow string, request any) {
	target, options := api.Target{Account: m.Account, ID: m.ID}, r.Options
	options.NotAfter, options.LockTimeout = notAfter, cmp.Or(options.LockTimeout, defaultLockTimeout)
	switch {
	case r.Upgrade != nil:
		return api.UpgradeCluster, api.UpgradeRequest{
			Target: target, Options: options, Rollout: r.Rollout, Version: r.Upgrade.Version, ControlPlaneOnly: r.Upgrade.ControlPlaneOnly,
		}
	case r.AllowList != nil:
		change := api.AllowListChange{Add: r.AllowList.Add, Remove: r.AllowList.Remove, AllowOpen: r.AllowList.AllowOpen}
		return api.SetAllowList, api.AllowListRequest{Target: target, Options: options, AllowListChange: change}
	case r.Reload != nil:
		return api.ReloadWorkers, api.ReloadRequest{Target: target, Options: options, Rollout: r.Rollout, Workers: workers}
	}
	spec := r.Apply.Specs[m.Spec-1]
	spec.ID = m.ID
	return api.ApplyCluster, api.ApplyRequest{Spec: spec, Options: options, Rollout: r.Rollout, Prune: r.Apply.Prune, AllowOpen: r.Apply.AllowOpen}
}

// Ending is how a child ended. One of its fields is set.
type Ending struct {
	Result *api.Result `json:"result,omitzero"`
	Error  *api.Error  `json:"error,omitzero"`
	// Cancelled says what the child left behind.
	Cancelled string `json:"cancelled,omitzero"`
}

// Conclude records a child's ending. A cluster whose window closed on it is pending again.
func (m *Member) Conclude(r api.RolloutRequest, end Ending) {
	m.Error = ""
	switch e := end.Error; {
	case end.Result != nil:
		m.succeed(r, *end.Result)
	case e == nil && m.Excused:
		m.State, m.Detail = api.ClusterSkipped, strings.TrimPrefix(m.Detail+"; "+end.Cancelled, "; ")
	case e == nil:
		m.State, m.Detail = api.ClusterCancelled, end.Cancelled
	case e.Type == api.Timeout && strings.HasPrefix(e.Message, api.NotAfterPrefix):
		m.Postpone("stopped when its time ran out; what remains is still to do")
	case e.Type == api.Unsupported, r.Upgrade != nil && onlyVersionFaults(e):
		m.State, m.Error, m.Detail = api.ClusterNotApplicable, e.Type, e.Message
	default:
		m.fail(e.Type, e.Message)
	}
}

// Postpone makes a cluster pending again, unless it was skipped meanwhile.
func (m *Member) Postpone(why string) {
	if m.State, m.Error, m.Detail = api.ClusterPending, "", why; m.Excused {
		m.State = api.ClusterSkipped
	}
}

// onlyVersionFaults is a cluster that is past the version, or has no way to it.
func onlyVersionFaults(e *api.Error) bool {
	return len(e.Faults) > 0 && !slices.ContainsFunc(e.Faults, func(f api.Fault) bool { return f.Field != "version" && !f.Unsupported })
}

func (m *Member) succeed(r api.RolloutRequest, result api.Result) {
	m.Path, m.Detail = pathOf(r, result), strings.Join(result.Warnings, "; ")
	c := result.Cluster
	if c != nil {
		m.ID, m.Version = c.ID, c.Version
	}
	var blockers []string
	for _, check := range result.Checks {
		if check.Status == api.CheckFinding {
			blockers = append(blockers, string(check.Name)+": "+check.Detail)
		}
	}
	switch {
	case r.AllowList != nil && !result.Changed && c != nil && len(c.AllowList) == 0:
		m.State = api.ClusterNotApplicable
	case len(result.Skipped) > 0:
		m.State = api.ClusterSkipped
	case r.DryRun && len(blockers) > 0:
		m.State, m.Detail = api.ClusterBlocked, strings.Join(blockers, "; ")
	case !result.Changed:
		m.State = api.ClusterUnchanged
	case r.DryRun:
		m.State = api.ClusterPlanned
	default:
		m.State = api.ClusterDone
	}
}

// pathOf is the minors that an upgrade climbs, or else the steps.
func pathOf(r api.RolloutRequest, result api.Result) string {
	for _, check := range result.Checks {
		if versions, _, _ := strings.Cut(check.Detail, ":"); r.Upgrade != nil && check.Name == api.CheckVersionPath && strings.Contains(versions, "→") {
			return versions
		}
	}
	titles := make([]string, len(result.Steps))
	for i, step := range result.Steps {
		titles[i] = step.Title
	}
	return strings.Join(titles, "; ")
}

// Diagnose records the health check of a cluster that holds what was asked. No ailments is healthy.
func (m *Member) Diagnose(ailments string) {
	switch m.Rechecking = false; {
	case ailments != "" && m.State != api.ClusterUnhealthy:
		m.WasDone = m.State == api.ClusterDone
		fallthrough
	case ailments != "":
		m.State, m.Detail = api.ClusterUnhealthy, ailments
	case m.State == api.ClusterUnhealthy && m.WasDone:
		m.State, m.Detail = api.ClusterDone, ""
	case m.State == api.ClusterUnhealthy:
		m.State, m.Detail = api.ClusterUnchanged, ""
	}
}
