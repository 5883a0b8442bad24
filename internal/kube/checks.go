package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/slipway/api"
)

// CheckBudgets finds the disruption budgets that would block a drain of these nodes. nil means all nodes.
func (c *Client) CheckBudgets(ctx context.Context, nodes []string) api.Check {
	budgets, err := c.budgets(ctx, metav1.NamespaceAll)
	var found []string
	if err == nil && len(budgets) > 0 {
		err = c.eachEvictable(ctx, nodes, func(pod *corev1.Pod) {
			switch covering := budgetsOver(pod, budgets); {
			case pod.Status.Phase == corev1.PodPending: // evicted whatever its budget says
			case len(covering) > 1:
				found = append(found, overlap(covering))
			case len(covering) == 1 && covering[0].refuses(pod):
				found = append(found, "budget "+nameOf(covering[0])+" allows no disruption")
			}
		})
	}
	return verdict(api.CheckDisruptionBudgets, err, found, "drains would be blocked", "add replicas or relax the budgets")
}

// CheckPods finds the pods that a drain of these nodes evicts only with a waiver. nil means all nodes.
func (c *Client) CheckPods(ctx context.Context, nodes []string) (unmanagedPods, localVolumes api.Check) {
	local, volumesErr := c.localClaims(ctx)
	var bare, pinned []string
	err := c.eachEvictable(ctx, nodes, func(pod *corev1.Pod) {
		if unmanaged(pod) {
			bare = append(bare, nameOf(pod))
		}
		if slices.ContainsFunc(claimsOf(pod), func(claim string) bool { return local.Has(pod.Namespace + "/" + claim) }) {
			pinned = append(pinned, nameOf(pod))
		}
	})
	if volumesErr == nil {
		volumesErr = err
	}
	return verdict(api.CheckUnmanagedPods, err, bare, "no controller would recreate these pods", "delete them or give them a controller"),
		verdict(api.CheckLocalVolumes, volumesErr, pinned, "these pods would lose the data of a local volume", "move the data")
}

// verdict words a check's outcome. What was found before an error is still a finding.
func verdict(name api.CheckName, err error, found []string, problem, fix string) api.Check {
	switch {
	case len(found) > 0:
		return api.Check{Name: name, Status: api.CheckFinding, Detail: fmt.Sprintf("%s: %s; %s, or waive %s", problem, shortList(found), fix, name)}
	case err != nil:
		return api.Check{Name: name, Status: api.CheckUnknown, Detail: "could not check: " + oneLine(err.Error())}
	}
	return api.Check{Name: name, Status: api.CheckPassed}
}
