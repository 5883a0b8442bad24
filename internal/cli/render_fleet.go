package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"example.com/slipway/api"
)

// renderRollout prints a rollout's report, or its plan.
func renderRollout(p *printer, r api.RolloutResult) {
	if renderFleetClusters(p, r.Clusters); len(r.Clusters) > 0 {
		p.line("")
	}
	for i, wave := range r.Waves {
		var notes []string
		if wave.Name != "" {
			notes = append(notes, wave.Name)
		}
		if wave.Approve {
			notes = append(notes, "needs approval")
		}
		if wave.Soak > 0 {
			notes = append(notes, "soak "+wave.Soak.Duration().String())
		}
		p.line("Wave %d%s: %s", i+1, strings.TrimSuffix(" ("+strings.Join(notes, ", ")+")", " ()"), cmp.Or(wave.Counts.String(), "no clusters"))
	}
	for _, unread := range r.Unread {
		p.block("Left out: ", "the clusters of "+unread.Account+": "+unread.Reason)
	}
	if r.Stopped != "" {
		p.line("Stopped, since %s. Running it again does what remains.", r.Stopped)
	}
	if p.line("%s: %s.", count(len(r.Clusters), "cluster"), cmp.Or(r.Counts.String(), "none could be chosen")); r.DryRun {
		p.line("This was a dry run; nothing was changed.")
	}
}

func renderFleetClusters(p *printer, clusters []api.ClusterReport) {
	if len(clusters) == 0 {
		return
	}
	rows := [][]string{{"WAVE", "ACCOUNT", "CLUSTER", "VERSION", "STATE", "DETAIL"}}
	for _, c := range clusters {
		detail := strings.Trim(c.Path+"; "+c.Detail, "; ")
		if c.Error != "" {
			detail = fmt.Sprintf("%s: %s", c.Error, detail)
		}
		rows = append(rows, []string{
			strconv.Itoa(c.Wave), c.Account, cmp.Or(c.Name, c.ID), cmp.Or(string(c.Version), "-"), string(c.State), oneLine(detail),
		})
	}
	p.table(rows)
}

// renderFleetStatus prints the clusters under a rollout's waves, and a gate that its holds would otherwise hide.
func renderFleetStatus(p *printer, r api.RolloutResult, held bool, id string) {
	if len(r.Clusters) > 0 {
		p.line("")
		renderFleetClusters(p, r.Clusters)
	}
	if held && r.Gate > 0 {
		p.line("")
		p.line("Wave %d waits for approval: slipway approve %s", r.Gate, shellWord(id))
	}
}

func renderAudit(p *printer, r api.AuditResult) {
	if len(r.Findings) == 0 {
		p.line("No findings in %s.", count(r.Clusters, "cluster"))
		return
	}
	rows := [][]string{{"FINDING", "ACCOUNT", "CLUSTER", "DETAIL"}}
	for _, f := range r.Findings {
		rows = append(rows, []string{string(f.Kind), f.Account, cmp.Or(f.Name, f.ID, "-"), oneLine(f.Detail)})
	}
	p.table(rows)
	p.line("")
	p.line("%s in %s.", count(len(r.Findings)+r.Omitted, "finding"), count(r.Clusters, "cluster"))
	if r.Omitted > 0 {
		p.line("The %d least grave are not shown; audit fewer clusters, or give --ignore.", r.Omitted)
	}
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", "; ") }
