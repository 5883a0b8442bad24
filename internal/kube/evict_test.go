package kube_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/slipway/api"
	"example.com/slipway/internal/kube"
)

func testBudgetBlocksThenClears(t *testing.T, s *scene) {
	s.pod("web")
	s.pod("free")
	s.budget("web-pdb", "web")
	s.healthy("web-pdb", 1)
	requireFinding(t, s.client.CheckBudgets(t.Context(), []string{s.name}), api.CheckDisruptionBudgets,
		"drains would be blocked: budget budget/web-pdb allows no disruption; add replicas or relax the budgets, or waive disruption-budgets")
	require.Contains(t, s.client.CheckBudgets(t.Context(), nil).Detail, "budget/web-pdb")
	require.Equal(t, api.CheckPassed, s.client.CheckBudgets(t.Context(), []string{"elsewhere"}).Status)

	for range 2 {
		result := s.evict(kube.Waivers{UnmanagedPods: true, LocalVolumes: true})
		require.Equal(t, "2 pods left; blocked by budget/web (budget budget/web-pdb allows no disruption); waiting for budget/free to stop", result.String())
		require.Equal(t, "budget/web-pdb", result.Blockers[0].Budget)
		require.Equal(t, []string{"free"}, s.pods(true))
	}

	s.stop("free")
	s.healthy("web-pdb", 2)
	require.Equal(t, api.CheckPassed, s.client.CheckBudgets(t.Context(), []string{s.name}).Status)
	require.Equal(t, kube.Eviction{Left: 1, Stopping: []string{"budget/web"}}, s.evict(kube.Waivers{}))
	s.stop(s.pods(true)...)
	require.Equal(t, kube.Eviction{}, s.evict(kube.Waivers{}))
}

// The API server answers with Retry-After until a budget's controller has seen it.
func testStaleBudget(t *testing.T, s *scene) {
	s.pod("web")
	s.budget("new", "web")
	require.Equal(t, "stale-budget/new", s.evict(kube.Waivers{}).Blockers[0].Budget)
}

func testOverlappingBudgets(t *testing.T, s *scene) {
	s.pod("web")
	for _, name := range []string{"b", "a"} {
		s.budget(name, "web")
		s.healthy(name, 2)
	}
	const reason = "budgets overlap/a, overlap/b overlap, which forbids any eviction"
	requireFinding(t, s.client.CheckBudgets(t.Context(), []string{s.name}), api.CheckDisruptionBudgets, reason)
	require.Equal(t, []kube.Blocker{{Pod: "overlap/web", Budget: "overlap/a", Reason: reason}}, s.evict(kube.Waivers{}).Blockers)
}

func testUnreadyPodPassesBudget(t *testing.T, s *scene) {
	s.pod("web", func(pod *corev1.Pod) { pod.Status.Conditions = nil })
	s.budget("web", "web")
	s.healthy("web", 0)
	require.Equal(t, api.CheckFinding, s.client.CheckBudgets(t.Context(), []string{s.name}).Status)
	require.Len(t, s.evict(kube.Waivers{}).Blockers, 1)

	s.healthy("web", 1)
	require.Equal(t, api.CheckPassed, s.client.CheckBudgets(t.Context(), []string{s.name}).Status)
	require.Empty(t, s.evict(kube.Waivers{}).Blockers)
	require.Equal(t, []string{"web"}, s.pods(true))
}

func testFilters(t *testing.T, s *scene) {
	s.daemonSet("agent")
	s.pod("agent", ownedBy("DaemonSet", "agent"))
	s.budget("agent", "agent")
	s.pod("mirror", bare, func(pod *corev1.Pod) { pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"} })
	s.pod("done", bare, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })
	s.pod("neighbour", bare, func(pod *corev1.Pod) { pod.Spec.NodeName = "another" })
	s.pod("cache", mounting(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}))
	s.pod("socket", mounting(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/run"}}))
	s.pod("remote", s.claiming("remote", corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "block", VolumeHandle: "1"}}))

	unmanaged, local := s.client.CheckPods(t.Context(), []string{s.name})
	for _, check := range []api.Check{unmanaged, local, s.client.CheckBudgets(t.Context(), []string{s.name})} {
		require.Equal(t, api.CheckPassed, check.Status, check.Detail)
	}
	require.Equal(t, 3, s.evict(kube.Waivers{}).Left)
	s.stop(s.pods(true)...)
	require.Zero(t, s.evict(kube.Waivers{}).Left)
	require.Equal(t, []string{"agent", "done", "mirror", "neighbour"}, s.pods(false))
}

func testBarePod(t *testing.T, s *scene) {
	s.pod("debug", bare)
	s.pod("web")
	unmanaged, local := s.client.CheckPods(t.Context(), []string{s.name})
	requireFinding(t, unmanaged, api.CheckUnmanagedPods, ": bare-pod/debug;")
	require.Equal(t, api.CheckPassed, local.Status)

	require.Equal(t, "2 pods left; blocked by bare-pod/debug (no controller would recreate it; waive unmanaged-pods to evict it)",
		s.evict(kube.Waivers{LocalVolumes: true}).String())
	require.Empty(t, s.pods(true))
	require.Empty(t, s.evict(kube.Waivers{UnmanagedPods: true}).Blockers)
	require.Equal(t, []string{"debug", "web"}, s.pods(true))
}

func testLocalVolume(t *testing.T, s *scene) {
	s.pod("db", s.claiming("disk", corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/disk"}}))
	s.pod("queue", s.claiming("folder", corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/folder"}}))
	s.pod("web")
	_, local := s.client.CheckPods(t.Context(), nil)
	requireFinding(t, local, api.CheckLocalVolumes, ": local-volume/db, local-volume/queue;")

	require.Equal(t, []kube.Blocker{
		{Pod: "local-volume/db", Check: api.CheckLocalVolumes, Reason: "claim disk keeps its data on the node"},
		{Pod: "local-volume/queue", Check: api.CheckLocalVolumes, Reason: "claim folder keeps its data on the node"},
	}, s.evict(kube.Waivers{UnmanagedPods: true}).Blockers)
	require.Empty(t, s.pods(true))
	require.Empty(t, s.evict(kube.Waivers{LocalVolumes: true}).Blockers)
	require.Len(t, s.pods(true), 3)
}

func testDeadNode(t *testing.T, s *scene) {
	s.pod("web", func(pod *corev1.Pod) { pod.Spec.TerminationGracePeriodSeconds = new(int64(1)) })
	s.patchNode(`{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`, "status")
	require.Equal(t, 1, s.evict(kube.Waivers{}).Left)
	require.Eventually(t, func() bool {
		result, err := s.client.Evict(t.Context(), s.name, kube.Waivers{})
		return err == nil && result.Left == 0
	}, patience, 100*time.Millisecond)

	// A kubelet that is alive has the last word on when its pods have stopped.
	s.patchNode(`{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`, "status")
	require.Equal(t, 1, s.evict(kube.Waivers{}).Left)
}

func testReplacedPod(t *testing.T, s *scene) {
	s.pod("db-0")
	s.beforeFirstWrite(func() {
		s.stop("db-0")
		s.pod("db-0", func(pod *corev1.Pod) { pod.Spec.NodeName = "another" })
	})
	require.Empty(t, s.evict(kube.Waivers{}).Blockers)
	require.Equal(t, []string{"db-0"}, s.pods(false))
	require.Zero(t, s.evict(kube.Waivers{}).Left)
}

func TestEvictionIsOneShortSortedLine(t *testing.T) {
	t.Parallel()
	result := kube.Eviction{Left: 8, Blockers: []kube.Blocker{{Pod: "a/web", Reason: "denied:\n\x1b[2Jask first"}}}
	for i := 7; i > 0; i-- {
		result.Stopping = append(result.Stopping, fmt.Sprint("b/", i))
	}
	require.Equal(t, "8 pods left; blocked by a/web (denied: [2Jask first); waiting for b/1, b/2, b/3, b/4, b/5 and 2 more to stop", result.String())
}
