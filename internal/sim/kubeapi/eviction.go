package kubeapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/slipway/internal/sim/world"
)

var budgets = resource[*policyv1.PodDisruptionBudget]{
	apiVersion: "policy/v1", kind: "PodDisruptionBudget", plural: "poddisruptionbudgets",
	all: func(c cluster) (all []*policyv1.PodDisruptionBudget) {
		for _, d := range c.Deployments {
			if d.Budget != nil {
				all = append(all, c.budget(d))
			}
		}
		return all
	},
}

func (c cluster) budget(d Deployment) *policyv1.PodDisruptionBudget {
	b := &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{Name: d.Name, Namespace: d.Namespace, Generation: 1},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: appLabel(d.Name)}},
		Status:     policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, ExpectedPods: int32(d.Replicas)},
	}
	if least := d.Budget.MinAvailable; least != nil {
		b.Spec.MinAvailable, b.Status.DesiredHealthy = new(intstr.FromInt32(int32(*least))), int32(*least)
	} else {
		most := int32(*d.Budget.MaxUnavailable)
		b.Spec.MaxUnavailable, b.Status.DesiredHealthy = new(intstr.FromInt32(most)), max(0, b.Status.ExpectedPods-most)
	}
	for _, p := range c.Pods {
		if d.owns(p) && c.ready(p) {
			b.Status.CurrentHealthy++
		}
	}
	b.Status.DisruptionsAllowed = max(0, b.Status.CurrentHealthy-b.Status.DesiredHealthy)
	return b
}

// blocker returns the budget that forbids evicting p, or nil. A pod that is not ready may go while its budget is met.
func (c cluster) blocker(p *pod) *policyv1.PodDisruptionBudget {
	d := c.deployment(p.Namespace, p.Owner)
	if d == nil || d.Budget == nil || p.Node == "" || p.terminating() {
		return nil
	}
	b := c.budget(*d)
	if b.Status.DisruptionsAllowed > 0 || !c.ready(p) && b.Status.CurrentHealthy >= b.Status.DesiredHealthy {
		return nil
	}
	return b
}

func evict(c *call) world.Reply {
	var eviction policyv1.Eviction
	if err := json.Unmarshal(c.body, &eviction); err != nil {
		return badRequest(err)
	}
	name := c.r.PathValue("name")
	i := slices.IndexFunc(c.Pods, func(p *pod) bool { return p.Name == name && p.Namespace == c.r.PathValue("namespace") })
	if i < 0 {
		if reply := pods.get(c); reply.Status != http.StatusOK {
			return reply
		}
		return evicted() // the DaemonSet's, which is back at once
	}
	if b := c.blocker(c.Pods[i]); b != nil {
		c.Refusals++
		return violation(b)
	}
	if options := eviction.DeleteOptions; !c.dryRun() && (options == nil || len(options.DryRun) == 0) {
		var stops time.Duration
		if c.World().Harsh(world.SwitchLag) {
			stops = podStops
		}
		c.Evictions++
		c.terminate(c.Pods[i], stops)
		c.Touch()
	}
	return evicted()
}

func evicted() world.Reply {
	done := status(http.StatusCreated, "", "")
	done.Status = metav1.StatusSuccess
	return world.JSON(http.StatusCreated, done)
}

func violation(b *policyv1.PodDisruptionBudget) world.Reply {
	refusal := status(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, "Cannot evict pod as it would violate the pod's disruption budget.")
	refusal.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{{
		Type:    policyv1.DisruptionBudgetCause,
		Message: fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", b.Name, b.Status.DesiredHealthy, b.Status.CurrentHealthy),
	}}}
	return world.JSON(http.StatusTooManyRequests, refusal)
}
