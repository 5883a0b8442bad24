package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// claimsOf names the claims that hold a pod's lasting data. A plain hostPath mount is not counted: system
// Deployments use those to reach the node's sockets and certificates, so every drain would need the waiver,
// and a pod that may be scheduled anywhere can't rely on what it left there.
func claimsOf(pod *corev1.Pod) []string {
	var claims []string
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}

func isLocal(volume *corev1.PersistentVolume) bool {
	return volume.Spec.Local != nil || volume.Spec.HostPath != nil
}

// localClaim names the first of a pod's claims that is bound to a local volume, if any is.
func (c *Client) localClaim(ctx context.Context, pod *corev1.Pod) (string, error) {
	for _, name := range claimsOf(pod) {
		claim, err := c.core.PersistentVolumeClaims(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		if missing(err) || err == nil && claim.Spec.VolumeName == "" {
			continue
		}
		if err != nil {
			return "", fmt.Errorf("reading claim %s/%s: %w", pod.Namespace, name, err)
		}
		switch volume, err := c.core.PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{}); {
		case missing(err):
		case err != nil:
			return "", fmt.Errorf("reading volume %s: %w", claim.Spec.VolumeName, err)
		case isLocal(volume):
			return name, nil
		}
	}
	return "", nil
}

// localClaims returns, as namespace/name, every claim of the cluster that is bound to a local volume.
func (c *Client) localClaims(ctx context.Context) (sets.Set[string], error) {
	volumes, claims := sets.New[string](), sets.New[string]()
	err := each(ctx, "volumes", c.core.PersistentVolumes().List, func(volume *corev1.PersistentVolume) {
		if isLocal(volume) {
			volumes.Insert(volume.Name)
		}
	})
	if err != nil || len(volumes) == 0 {
		return nil, err
	}
	err = each(ctx, "claims", c.core.PersistentVolumeClaims(metav1.NamespaceAll).List, func(claim *corev1.PersistentVolumeClaim) {
		if volumes.Has(claim.Spec.VolumeName) {
			claims.Insert(nameOf(claim))
		}
	})
	return claims, err
}
