package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// cordonAnnotation marks a cordon as ours, so that any later run can tell it from a person's.
const cordonAnnotation = "slipway/cordoned"

// Node is what a roll needs to know of a node.
type Node struct {
	Name     string
	Ready    bool
	Cordoned bool
	// Ours means cordoned by Slipway.
	Ours bool
	// BootID changes each time that the machine starts.
	BootID string
}

func describe(node *corev1.Node) Node {
	return Node{
		Name: node.Name,
		Ready: slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}),
		Cordoned: node.Spec.Unschedulable,
		Ours:     node.Spec.Unschedulable && marked(node),
		BootID:   node.Status.NodeInfo.BootID,
	}
}

func marked(node *corev1.Node) bool { return metav1.HasAnnotation(node.ObjectMeta, cordonAnnotation) }

// Nodes returns every node by name.
func (c *Client) Nodes(ctx context.Context) (map[string]Node, error) {
	nodes := map[string]Node{}
	if err := each(ctx, "nodes", c.core.Nodes().List, func(node *corev1.Node) { nodes[node.Name] = describe(node) }); err != nil {
		return nil, err
	}
	return nodes, nil
}

// Node returns one node.
func (c *Client) Node(ctx context.Context, name string) (n Node, found bool, err error) {
	node, err := c.core.Nodes().Get(ctx, name, metav1.GetOptions{})
	switch {
	case missing(err):
		return Node{}, false, nil
	case err != nil:
		return Node{}, false, fmt.Errorf("reading node %s: %w", name, err)
	}
	return describe(node), true, nil
}

// missing is true of the API server's own 404, and not of one from a gateway in front of it.
func missing(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// Cordon makes a node unschedulable and marks the cordon as ours. A node that someone else cordoned is left
// alone and reported as foreign. It is safe to repeat, and a missing node is no error.
func (c *Client) Cordon(ctx context.Context, name string) (foreign bool, err error) {
	err = c.setCordon(ctx, name, func(now cordon) cordon {
		if foreign = now == theirCordon; foreign {
			return now
		}
		return ourCordon
	})
	if err != nil {
		return false, fmt.Errorf("cordoning node %s: %w", name, err)
	}
	return foreign, nil
}

// Restore undoes our cordon, and only ours. With foreign, as Cordon reported it, it puts back the cordon that
// someone else had set, which is lost when a reloaded node registers again. A missing node is no error.
func (c *Client) Restore(ctx context.Context, name string, foreign bool) error {
	err := c.setCordon(ctx, name, func(now cordon) cordon {
		if foreign || now == theirCordon {
			return theirCordon
		}
		return cordon{}
	})
	if err != nil {
		return fmt.Errorf("restoring node %s: %w", name, err)
	}
	return nil
}

type cordon struct{ unschedulable, marked bool }

var (
	ourCordon   = cordon{unschedulable: true, marked: true}
	theirCordon = cordon{unschedulable: true}
)

// setCordon reads a node, decides, and patches it only if nobody has written in between.
// Kubelets write to their nodes often, so after a conflict it reads again at once.
func (c *Client) setCordon(ctx context.Context, name string, decide func(now cordon) cordon) error {
	err := retry.RetryOnConflict(wait.Backoff{Steps: 5}, func() error {
		node, err := c.core.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		now := cordon{unschedulable: node.Spec.Unschedulable, marked: marked(node)}
		want := decide(now)
		if want == now {
			return nil
		}
		mark := "null"
		if want.marked {
			mark = `"true"`
		}
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%s}},"spec":{"unschedulable":%t}}`,
			node.ResourceVersion, cordonAnnotation, mark, want.unschedulable)
		_, err = c.core.Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	if missing(err) {
		return nil
	}
	return err
}
