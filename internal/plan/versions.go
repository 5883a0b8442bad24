package plan

import (
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Offers reports whether a list holds the version, or any patch of it if it names none.
func Offers(list []api.Version, version api.Version) bool {
	return slices.ContainsFunc(list, func(v api.Version) bool { return v == version || v.Minor() == version })
}

// checkOffered refuses a version that can't be asked for.
func (p *planner) checkOffered(version api.Version) bool {
	switch {
	case version.HasPatch() && !p.rules.ExactPatch:
		p.faults.Add("version", "%s picks the patch itself; write %q", p.rules.Kind, version.Minor())
	case p.Versions != nil && !Offers(p.Versions, version):
		var offered []api.Version
		for _, v := range slices.SortedFunc(slices.Values(p.Versions), api.Version.Compare) {
			if !version.HasPatch() {
				v = v.Minor()
			}
			offered = append(offered, v)
		}
		p.faults.Add("version", "%s does not offer %s; choose among %s", p.rules.Kind, version, join(slices.Compact(offered)))
	default:
		return true
	}
	return false
}

// checkPath refuses a target that the cluster can't climb to.
func (p *planner) checkPath(target api.Version) bool {
	present := p.Live.Version.Minor()
	climb := target.MinorsAfter(present)
	switch {
	case present == "":
		return false // the cloud is still choosing it; the plan is made again once the cluster settles
	case !target.SameLine(present):
		p.faults.Add("version", "no upgrade leads from %s to %s; write a version such as %q", present, target, present.Plus(1))
		return false
	case p.Live.Version.AtLeast(target):
		return true
	case !p.checkOffered(target):
		return false
	case p.Versions == nil && climb > maxBlindClimb:
		p.faults.Add("version", "%s lists no versions, so one run climbs %d minors at most; choose %s or older",
			p.rules.Kind, maxBlindClimb, present.Plus(maxBlindClimb))
		return false
	case p.Versions == nil && p.Live.Phase == cloud.Ready && !Offers(p.Live.Status.AvailableUpgrades, present.Plus(1)):
		p.faults.Add("version", "%s offers this cluster no minor after %s; stay on it, or use \"patch\"", p.rules.Kind, present)
		return false
	}
	for n := 1; n < climb; n++ {
		if p.Versions != nil && !Offers(p.Versions, present.Plus(n)) {
			p.faults.Add("version", "the way to %s leads through %s, which %s no longer offers; move to a new cluster", target, present.Plus(n), p.rules.Kind)
			return false
		}
	}
	return true
}
