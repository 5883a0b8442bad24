package kubeapi

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
)

// agent is the DaemonSet. Its pods follow from the nodes, and are not stored.
const agent = "node-agent"

var pods = resource[*corev1.Pod]{
	apiVersion: "v1", kind: "Pod", plural: "pods",
	all: func(c cluster) (all []*corev1.Pod) {
		for _, p := range c.Pods {
			object := podObject(p, c.ready(p))
			if p.Owner != "" {
				object.Labels, object.OwnerReferences = appLabel(p.Owner), controlledBy("ReplicaSet", p.Owner+"-rs")
			}
			all = append(all, object)
		}
		for _, n := range c.registered() {
			k := kubelet(n)
			object := podObject(&pod{Name: agent + "-" + n.Name, Namespace: metav1.NamespaceSystem, UID: k.BootID, Node: n.Name, Created: k.Since}, n.Ready())
			object.Labels, object.OwnerReferences = appLabel(agent), controlledBy("DaemonSet", agent)
			all = append(all, object)
		}
		return all
	},
	fields: func(p *corev1.Pod) fields.Set {
		return fields.Set{"spec.nodeName": p.Spec.NodeName, "status.phase": string(p.Status.Phase)}
	},
}

func appLabel(name string) map[string]string { return map[string]string{"app": name} }

func controlledBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}}
}

func podObject(p *pod, ready bool) *corev1.Pod {
	object := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: p.Name, Namespace: p.Namespace, UID: types.UID(p.UID), CreationTimestamp: metav1.NewTime(p.Created)},
		Spec:       corev1.PodSpec{NodeName: p.Node, Containers: []corev1.Container{{Name: "main", Image: "example"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}},
	}
	switch {
	case ready:
		object.Status.Conditions[0].Status = corev1.ConditionTrue
	case p.Node == "":
		object.Status.Phase = corev1.PodPending
	case p.terminating():
		object.DeletionTimestamp = new(metav1.NewTime(p.GoneAt))
	}
	if p.Volume != "" {
		object.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: p.volumeSource()}}
	}
	return object
}

var daemonSets = resource[*appsv1.DaemonSet]{
	apiVersion: "apps/v1", kind: "DaemonSet", plural: "daemonsets",
	all: func(cluster) []*appsv1.DaemonSet {
		return []*appsv1.DaemonSet{{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
			ObjectMeta: metav1.ObjectMeta{Name: agent, Namespace: metav1.NamespaceSystem, UID: agent},
			Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: appLabel(agent)}},
		}}
	},
}
