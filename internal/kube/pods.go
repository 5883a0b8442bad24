package kube

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kubectl/pkg/drain"
)

// podsToDrain lists the pods that have to leave a node.
func (c *Client) podsToDrain(ctx context.Context, name string) ([]corev1.Pod, error) {
	node, _, err := c.Node(ctx, name)
	if err != nil {
		return nil, err
	}
	helper := drain.Helper{
		Ctx:                 ctx,
		Client:              drainClient{core: c.core, apps: drainApps{c.apps, ctx}},
		IgnoreAllDaemonSets: true,
		DeleteEmptyDirData:  true,
		Force:               true, // unwaived judges pods without a controller, and names them one by one
	}
	if !node.Ready {
		// No kubelet will confirm that a pod has stopped. This counts from the end of the pod's grace period.
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	list, errs := helper.GetPodsForDeletion(name)
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Pods(), func(pod corev1.Pod) bool { return finished(&pod) }), nil
}

// eachEvictable visits the pods that draining these nodes (nil means all) would evict. It reads the cluster's
// pods once, where the drain package would send a request for each node and for each DaemonSet pod.
func (c *Client) eachEvictable(ctx context.Context, nodes []string, visit func(*corev1.Pod)) error {
	wanted := sets.New(nodes...)
	return each(ctx, "pods", c.core.Pods(metav1.NamespaceAll).List, func(pod *corev1.Pod) {
		placed := pod.Spec.NodeName != "" && (nodes == nil || wanted.Has(pod.Spec.NodeName))
		if placed && pod.DeletionTimestamp == nil && !finished(pod) && !staysOnNode(pod) {
			visit(pod)
		}
	})
}

func staysOnNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) ||
		owner != nil && owner.Kind == "DaemonSet" && owner.APIVersion == appsv1.SchemeGroupVersion.String()
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func unmanaged(pod *corev1.Pod) bool { return metav1.GetControllerOf(pod) == nil }

// drainClient offers the two API groups that the drain package's filters read.
type drainClient struct {
	kubernetes.Interface
	core coreclient.CoreV1Interface
	apps appsclient.AppsV1Interface
}

func (d drainClient) CoreV1() coreclient.CoreV1Interface { return d.core }
func (d drainClient) AppsV1() appsclient.AppsV1Interface { return d.apps }

// drainApps makes the filters' reads of DaemonSets cancellable: they pass context.TODO.
type drainApps struct {
	appsclient.AppsV1Interface
	ctx context.Context
}

func (d drainApps) DaemonSets(namespace string) appsclient.DaemonSetInterface {
	return drainDaemonSets{d.AppsV1Interface.DaemonSets(namespace), d.ctx}
}

type drainDaemonSets struct {
	appsclient.DaemonSetInterface
	ctx context.Context
}

func (d drainDaemonSets) Get(_ context.Context, name string, options metav1.GetOptions) (*appsv1.DaemonSet, error) {
	return d.DaemonSetInterface.Get(d.ctx, name, options)
}
