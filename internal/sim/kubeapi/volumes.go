package kubeapi

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (p *pod) volumeSource() corev1.VolumeSource {
	switch p.Volume {
	case EmptyDir:
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	case HostPath:
		return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/data"}}
	}
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.Claim}}
}

func (p *pod) volumeName() string { return p.Namespace + "-" + p.Claim }

// perClaim makes one object for each claim, which a pod shares with its replacement.
func perClaim[T any](object func(*pod) T) func(cluster) []T {
	return func(c cluster) (all []T) {
		seen := map[string]bool{}
		for _, p := range c.Pods {
			if p.Claim != "" && !seen[p.volumeName()] {
				seen[p.volumeName()] = true
				all = append(all, object(p))
			}
		}
		return all
	}
}

var claims = resource[*corev1.PersistentVolumeClaim]{
	apiVersion: "v1", kind: "PersistentVolumeClaim", plural: "persistentvolumeclaims",
	all: perClaim(func(p *pod) *corev1.PersistentVolumeClaim {
		return &corev1.PersistentVolumeClaim{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
			ObjectMeta: metav1.ObjectMeta{Name: p.Claim, Namespace: p.Namespace},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: p.volumeName()},
			Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
		}
	}),
}

var volumes = resource[*corev1.PersistentVolume]{
	apiVersion: "v1", kind: "PersistentVolume", plural: "persistentvolumes",
	all: perClaim(func(p *pod) *corev1.PersistentVolume {
		volume := &corev1.PersistentVolume{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"},
			ObjectMeta: metav1.ObjectMeta{Name: p.volumeName()},
			Spec:       corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{Name: p.Claim, Namespace: p.Namespace}},
			Status:     corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
		}
		if p.Volume == NetworkVolume {
			volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "block.csi.example", VolumeHandle: volume.Name}
			return volume
		}
		onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{p.TiedTo}}
		volume.Spec.Local = &corev1.LocalVolumeSource{Path: "/mnt/" + p.Claim}
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
		}}
		return volume
	}),
}
