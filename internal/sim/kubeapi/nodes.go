package kubeapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"example.com/slipway/internal/sim/world"
)

var nodes = resource[*corev1.Node]{
	apiVersion: "v1", kind: "Node", plural: "nodes",
	all: func(c cluster) (all []*corev1.Node) {
		for _, n := range c.registered() {
			all = append(all, nodeObject(n))
		}
		return all
	},
	fields: func(n *corev1.Node) fields.Set {
		return fields.Set{"spec.unschedulable": strconv.FormatBool(n.Spec.Unschedulable)}
	},
}

func nodeObject(n *world.Node) *corev1.Node {
	k := kubelet(n)
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.NewTime(k.Changed)}
	if !n.Ready() {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
	}
	node := &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{
			Name: n.Name, UID: types.UID(k.UID), ResourceVersion: strconv.Itoa(k.Revision), CreationTimestamp: metav1.NewTime(k.Since),
			Labels: map[string]string{corev1.LabelHostname: n.Name}, Annotations: n.Annotations,
		},
		Spec: corev1.NodeSpec{ProviderID: n.ProviderID, Unschedulable: n.Unschedulable},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{ready},
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: n.Name}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v" + kubernetesVersion(n.Version).String(), BootID: k.BootID},
		},
	}
	maps.Copy(node.Labels, n.Labels)
	if n.Zone != "" {
		node.Labels[corev1.LabelTopologyZone] = n.Zone
	}
	if n.IP != "" {
		node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: n.IP})
	}
	if n.Unschedulable {
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}
	}
	return node
}

// patched is a field of a merge patch, where null differs from absent.
type patched[T any] struct {
	given bool
	value T
}

func (p *patched[T]) UnmarshalJSON(text []byte) error {
	p.given = true
	return json.Unmarshal(text, &p.value)
}

// nodePatch holds only fields on which a merge patch and a strategic one agree.
type nodePatch struct {
	Metadata struct {
		ResourceVersion string                      `json:"resourceVersion"`
		Annotations     patched[map[string]*string] `json:"annotations"`
		Labels          patched[map[string]*string] `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable patched[bool] `json:"unschedulable"`
	} `json:"spec"`
}

func merge(old map[string]string, patch patched[map[string]*string]) map[string]string {
	if patch.given && patch.value == nil {
		return nil
	}
	merged := map[string]string{}
	maps.Copy(merged, old)
	for key, value := range patch.value {
		if value == nil {
			delete(merged, key)
		} else {
			merged[key] = *value
		}
	}
	return merged
}

func patchNode(c *call) world.Reply {
	if kind := types.PatchType(c.r.Header.Get("Content-Type")); kind != types.MergePatchType && kind != types.StrategicMergePatchType {
		return refuse(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType, "only merge and strategic merge patches are simulated")
	}
	name := c.r.PathValue("name")
	n := c.Node(name)
	if n == nil || n.Name != name || !n.Joined {
		return nodes.notFound(name)
	}
	var patch nodePatch
	if err := world.Decode(c.body, &patch); err != nil {
		return badRequest(err)
	}
	if seen := patch.Metadata.ResourceVersion; seen != "" && seen != strconv.Itoa(kubelet(n).Revision) {
		return refuse(http.StatusConflict, metav1.StatusReasonConflict, "Operation cannot be fulfilled on nodes %q: the object has been modified", name)
	}
	next := *n
	next.Annotations, next.Labels = merge(n.Annotations, patch.Metadata.Annotations), merge(n.Labels, patch.Metadata.Labels)
	if cordon := patch.Spec.Unschedulable; cordon.given && cordon.value != n.Unschedulable {
		next.Unschedulable, next.Cordons = cordon.value, n.Cordons+1
	}
	if !c.dryRun() {
		*n = next
		kubelet(n).Revision++
		c.schedule(podStarts)
		c.Touch()
	}
	return world.JSON(http.StatusOK, nodeObject(&next))
}
