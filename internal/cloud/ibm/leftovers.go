package ibm

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// vpcAPIVersion is the date of the VPC API whose replies are read here.
const vpcAPIVersion = "2025-04-08"

// Leftovers names the load balancers that IBM removes after a cluster. It keeps those that were given another name.
func (a *account) Leftovers(ctx context.Context, id, region string) ([]string, error) {
	if !regionPattern.MatchString(region) {
		// The region is part of the host to which the token goes.
		return nil, refused("list load balancers", "%q is not a region", region)
	}
	r := request{host: a.hosts.vpc(region), method: http.MethodGet, path: "/load_balancers", query: url.Values{
		"version": {vpcAPIVersion}, "generation": {"2"}, "limit": {"100"},
	}}
	var left []string
	for seen := map[string]bool{}; ; {
		var page struct {
			Balancers []struct {
				Name string `json:"name"`
			} `json:"load_balancers"`
			Next struct {
				Href string `json:"href"`
			} `json:"next"`
		}
		if err := a.decode(ctx, r, &page); err != nil {
			return nil, err
		}
		if page.Balancers == nil {
			return nil, r.lacks("the load balancers")
		}
		for _, balancer := range page.Balancers {
			if strings.HasPrefix(balancer.Name, "kube-"+id+"-") {
				left = append(left, "load balancer "+a.scrub(balancer.Name))
			}
		}
		if page.Next.Href == "" {
			return left, nil
		}
		// Only the link's cursor is used: its host is the public one even when the private one was asked.
		_, query, _ := strings.Cut(page.Next.Href, "?")
		next, _ := url.ParseQuery(query)
		start := next.Get("start")
		if start == "" || seen[start] {
			return nil, r.lacks("a way to the next page")
		}
		seen[start] = true
		r.query.Set("start", start)
	}
}
