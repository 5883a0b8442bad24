package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/slipway/api"
)

func clusterRows(c api.Cluster) [][]string {
	allowList := join(c.AllowList)
	if c.AllowList != nil && allowList == "" {
		allowList = "open to all"
	}
	return filled([][]string{
		{"Name:", c.Name},
		{"ID:", c.ID},
		{"Account:", c.Account},
		{"Region:", c.Region},
		{"Version:", cmp.Or(c.FullVersion, string(c.Version))},
		{"Upgrades:", join(c.AvailableUpgrades)},
		{"Status:", clusterStatus(c)},
		{"Public endpoint:", endpoint(c.Endpoints.Public, c.Endpoints.PublicURL)},
		{"Private endpoint:", endpoint(c.Endpoints.Private, c.Endpoints.PrivateURL)},
		{"VPE:", c.Endpoints.VPEURL},
		{"Allow-list:", allowList},
	})
}

func clusterStatus(c api.Cluster) string {
	if c.Settled || c.Status == "" {
		return c.Status
	}
	return c.Status + " (not settled)"
}

func endpoint(on bool, url string) string {
	if !on {
		return ""
	}
	return cmp.Or(url, "on")
}

func renderDescription(p *printer, d api.Description) {
	p.table(filled(append(clusterRows(d.Cluster), []string{"Not read back:", join(d.Unverifiable)})))
	pools := [][]string{{"POOL", "VERSION", "READY", "STALE", "AUTOSCALED", "STATUS"}}
	for _, pool := range d.Cluster.Pools {
		pools = append(pools, []string{
			pool.Name, string(pool.Version), fmt.Sprintf("%d/%d", pool.ReadyWorkers, pool.Workers),
			strconv.Itoa(pool.StaleWorkers), yesNo(pool.Autoscaled), pool.Status,
		})
	}
	workers := [][]string{{"WORKER", "NODE", "POOL", "ZONE", "VERSION", "READY", "STATUS"}}
	for _, w := range d.Workers {
		workers = append(workers, []string{w.ID, w.Node, w.Pool, w.Zone, w.Version, yesNo(w.Ready), w.Status})
	}
	for _, rows := range [][][]string{pools, workers} {
		if len(rows) > 1 {
			p.line("")
			p.table(rows)
		}
	}
	renderWarnings(p, d.Warnings)
}

func renderClusters(p *printer, list api.ClusterList) {
	rows := [][]string{{"NAME", "ID", "REGION", "VERSION", "STATUS"}}
	for _, c := range list.Clusters {
		rows = append(rows, []string{c.Name, c.ID, c.Region, string(c.Version), clusterStatus(c)})
	}
	p.table(rows)
}

// filled drops the labels that have no value.
func filled(rows [][]string) [][]string {
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}

func join[T ~string](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
