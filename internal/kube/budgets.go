package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// budget is a PodDisruptionBudget with its selector parsed.
type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

// budgets lists those of a namespace, or of all if it is empty. The API server lists them in order of name.
func (c *Client) budgets(ctx context.Context, namespace string) ([]budget, error) {
	var budgets []budget
	err := each(ctx, "disruption budgets", c.policy.PodDisruptionBudgets(namespace).List, func(b *policyv1.PodDisruptionBudget) {
		// To the eviction API, a budget with an invalid selector covers nothing.
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil {
			budgets = append(budgets, budget{b, selector})
		}
	})
	return budgets, err
}

func budgetsOver(pod *corev1.Pod, budgets []budget) []budget {
	var covering []budget
	for _, b := range budgets {
		if b.Namespace == pod.Namespace && b.selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, b)
		}
	}
	return covering
}

// refuses predicts the eviction API's answer for a running pod that only this budget covers.
// A pod that is not ready, as on a broken worker, may go even when no disruption is allowed.
func (b budget) refuses(pod *corev1.Pod) bool {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	policy := b.Spec.UnhealthyPodEvictionPolicy
	releasesUnready := policy != nil && *policy == policyv1.AlwaysAllow ||
		b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
	return b.Status.DisruptionsAllowed <= 0 && (ready || !releasesUnready)
}

// overlap explains a pod under several budgets, which the eviction API refuses whatever they allow.
func overlap(covering []budget) string {
	names := make([]string, len(covering))
	for i, b := range covering {
		names[i] = nameOf(b)
	}
	return "budgets " + shortList(names) + " overlap, which forbids any eviction"
}
