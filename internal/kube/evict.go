package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/slipway/api"
)

// Waivers let a drain evict pods that would lose something by it.
type Waivers struct{ UnmanagedPods, LocalVolumes bool }

// Eviction is the outcome of one round of a drain.
type Eviction struct {
	// Left counts the pods that still have to go. The node is drained when it is zero.
	Left int
	// Blockers are the pods that could not be evicted, sorted.
	Blockers []Blocker
	// Stopping names the pods that are on their way out, sorted.
	Stopping []string
}

// Blocker is a pod that holds a drain.
type Blocker struct {
	// Pod is namespace/name.
	Pod string
	// Budget is namespace/name, or empty if no disruption budget is the cause.
	Budget string
	// Check is set if waiving it lets the pod go.
	Check  api.CheckName
	Reason string
}

func (b Blocker) String() string {
	if b.Check != "" {
		return fmt.Sprintf("%s (%s; waive %s to evict it)", b.Pod, b.Reason, b.Check)
	}
	return fmt.Sprintf("%s (%s)", b.Pod, b.Reason)
}

// String is one line, which stays the same for as long as the same pods are left for the same reasons.
func (e Eviction) String() string {
	if e.Left == 0 {
		return "drained"
	}
	parts := []string{count(e.Left, "pod") + " left"}
	if len(e.Blockers) > 0 {
		blockers := make([]string, len(e.Blockers))
		for i, blocker := range e.Blockers {
			blockers[i] = blocker.String()
		}
		parts = append(parts, "blocked by "+shortList(blockers))
	}
	if len(e.Stopping) > 0 {
		parts = append(parts, "waiting for "+shortList(e.Stopping)+" to stop")
	}
	return strings.Join(parts, "; ")
}

// Evict asks once for the eviction of each pod that has to leave a cordoned node.
// While a pod needs a waiver that w does not give, it evicts nothing.
func (c *Client) Evict(ctx context.Context, node string, w Waivers) (Eviction, error) {
	result, err := c.evictRound(ctx, node, w)
	if err != nil {
		// Left is not zero, so that a failed round never reads as drained.
		return Eviction{Left: max(result.Left, 1)}, fmt.Errorf("draining node %s: %w", node, err)
	}
	slices.Sort(result.Stopping)
	slices.SortFunc(result.Blockers, func(a, b Blocker) int {
		return cmp.Or(cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Check, b.Check))
	})
	return result, nil
}

func (c *Client) evictRound(ctx context.Context, node string, w Waivers) (Eviction, error) {
	pods, err := c.podsToDrain(ctx, node)
	if err != nil {
		return Eviction{}, err
	}
	result := Eviction{Left: len(pods)}
	var running []*corev1.Pod
	for i := range pods {
		if pod := &pods[i]; pod.DeletionTimestamp != nil {
			result.Stopping = append(result.Stopping, nameOf(pod))
		} else {
			running = append(running, pod)
		}
	}
	if result.Blockers, err = c.unwaived(ctx, running, w); err != nil || len(result.Blockers) > 0 {
		return result, err
	}
	known := map[string][]budget{}
	for _, pod := range running {
		switch err := c.evictPod(ctx, pod); {
		case missing(err):
			result.Left--
		case err == nil, apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			result.Stopping = append(result.Stopping, nameOf(pod))
		case apierrors.IsConflict(err):
			// The pod was replaced, or its budget is being written. The next round tells which.
		default:
			blocker, err := c.explainRefusal(ctx, pod, err, known)
			if err != nil {
				return result, err
			}
			result.Blockers = append(result.Blockers, blocker)
		}
	}
	return result, nil
}

// unwaived finds the pods that would lose something which the request has not agreed to lose.
func (c *Client) unwaived(ctx context.Context, pods []*corev1.Pod, w Waivers) ([]Blocker, error) {
	var blockers []Blocker
	for _, pod := range pods {
		if !w.UnmanagedPods && unmanaged(pod) {
			blockers = append(blockers, Blocker{Pod: nameOf(pod), Check: api.CheckUnmanagedPods, Reason: "no controller would recreate it"})
		}
		if w.LocalVolumes {
			continue
		}
		claim, err := c.localClaim(ctx, pod)
		if err != nil {
			return nil, err
		}
		if claim != "" {
			blockers = append(blockers, Blocker{Pod: nameOf(pod), Check: api.CheckLocalVolumes, Reason: "claim " + claim + " keeps its data on the node"})
		}
	}
	return blockers, nil
}

// evictPod names the pod's UID, which the drain package does not: a StatefulSet's pod comes back
// on another node under the same name.
func (c *Client) evictPod(ctx context.Context, pod *corev1.Pod) error {
	return c.policy.Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	})
}

// explainRefusal turns the API server's refusal of one pod into a blocker. Any other failure stays an error.
// known holds the budgets that this round has read, by namespace.
func (c *Client) explainRefusal(ctx context.Context, pod *corev1.Pod, refusal error, known map[string][]budget) (Blocker, error) {
	failure := fmt.Errorf("evicting pod %s: %w", nameOf(pod), refusal)
	var status *apierrors.StatusError
	if !errors.As(refusal, &status) || apierrors.IsUnauthorized(refusal) || apierrors.IsUnexpectedServerError(refusal) {
		return Blocker{}, failure
	}
	budgets, read := known[pod.Namespace]
	if !read {
		var err error
		if budgets, err = c.budgets(ctx, pod.Namespace); err != nil {
			return Blocker{}, err
		}
		known[pod.Namespace] = budgets
	}
	blocker := Blocker{Pod: nameOf(pod)}
	switch covering, code := budgetsOver(pod, budgets), status.Status().Code; {
	case len(covering) > 1 && code == http.StatusInternalServerError:
		blocker.Budget, blocker.Reason = nameOf(covering[0]), overlap(covering)
	case len(covering) > 0 && apierrors.HasStatusCause(refusal, policyv1.DisruptionBudgetCause):
		blocker.Budget = nameOf(covering[0])
		blocker.Reason = "budget " + blocker.Budget + " allows no disruption"
	case code >= http.StatusInternalServerError:
		return Blocker{}, failure
	default:
		blocker.Reason = "eviction refused: " + oneLine(refusal.Error())
	}
	return blocker, nil
}
