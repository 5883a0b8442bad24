package ibm

import (
	"net/http"
	"slices"
	"time"

	"example.com/slipway/internal/sim/world"
)

type loadBalancer struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status string `json:"provisioning_status"`

	gone bool
}

type link struct {
	Href string `json:"href"`
}

// loadBalancers are one that belongs to no cluster, then one for each VPC cluster's ingress,
// which outlives the cluster for a while. Those that are gone keep their place, for paging.
func loadBalancers(r *world.Request) ([]loadBalancer, error) {
	if _, err := time.Parse(time.DateOnly, r.URL.Query().Get("version")); err != nil {
		return nil, refuse(http.StatusBadRequest, "missing_version", "", "The 'version' parameter must be a date, YYYY-MM-DD.")
	}
	all := []loadBalancer{{ID: "r010-shared-frontend", Name: "shared-frontend", Status: "active"}}
	for _, wc := range r.World.AllClusters(cloudName) {
		if c := clusterOf(wc); !c.classic() && !c.IngressAt.IsZero() {
			all = append(all, loadBalancer{
				ID: "r010-" + c.ID, Name: "kube-" + c.ID + "-" + accountID, Status: choose(c.Deleting, "delete_pending", "active"),
				gone: c.Deleted && c.reached(c.GoneAt.Add(r.World.Scale(loadBalancerLinger))),
			})
		}
	}
	return all, nil
}

func listLoadBalancers(r *world.Request) (world.Reply, error) {
	all, err := loadBalancers(r)
	if err != nil {
		return none, err
	}
	query := r.URL.Query()
	limit, err := number(query, "limit", 50, 1, 100)
	if err != nil {
		return none, err
	}
	if r.World.Harsh(switchShortPages) {
		limit = 1
	}
	if start := query.Get("start"); start != "" {
		i := slices.IndexFunc(all, func(lb loadBalancer) bool { return lb.ID == start })
		if i < 0 {
			return none, badRequest("'start' is not a token from an earlier page.")
		}
		all = all[i:]
	}
	all = slices.DeleteFunc(all, func(lb loadBalancer) bool { return lb.gone })
	page := struct {
		Items []loadBalancer `json:"load_balancers"`
		Limit int            `json:"limit"`
		Next  *link          `json:"next,omitempty"`
	}{Items: all[:min(limit, len(all))], Limit: limit}
	if len(all) > limit {
		query.Set("start", all[limit].ID)
		page.Next = &link{r.Base + r.URL.Path + "?" + query.Encode()}
	}
	return found(page)
}

func getLoadBalancer(r *world.Request) (world.Reply, error) {
	all, err := loadBalancers(r)
	if err != nil {
		return none, err
	}
	for _, lb := range all {
		if lb.ID == r.PathValue("id") && !lb.gone {
			return found(lb)
		}
	}
	return none, refuse(http.StatusNotFound, "load_balancer_not_found", "", "The load balancer cannot be found.")
}
