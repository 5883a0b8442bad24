package kube_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"example.com/slipway/internal/kube"
	"example.com/slipway/internal/testenv"
)

const (
	adminToken = "secret-admin-token"
	// guestToken is known to the API server and may do nothing.
	guestToken = "secret-guest-token"
	patience   = 3 * time.Minute
)

// TestRealAPIServer runs every case against one kube-apiserver, each in a namespace and on a node of its own.
func TestRealAPIServer(t *testing.T) {
	t.Parallel()
	server := startAPIServer(t)
	for name, test := range map[string]func(*testing.T, *scene){
		"credentials":      testCredentials,
		"cordon":           testCordon,
		"foreign-cordon":   testForeignCordon,
		"cordon-race":      testCordonRace,
		"missing-node":     testMissingNode,
		"budget":           testBudgetBlocksThenClears,
		"stale-budget":     testStaleBudget,
		"overlap":          testOverlappingBudgets,
		"unready-pod":      testUnreadyPodPassesBudget,
		"filters":          testFilters,
		"bare-pod":         testBarePod,
		"local-volume":     testLocalVolume,
		"dead-node":        testDeadNode,
		"replaced-pod":     testReplacedPod,
		"removed-apis":     testRemovedAPIs,
		"checks-forbidden": testChecksThatCannotRun,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newScene(t, server, name))
		})
	}
}

type apiServer struct {
	url   string
	ca    []byte
	admin *kubernetes.Clientset
}

func startAPIServer(t *testing.T) *apiServer {
	apiServerPath, etcdPath := testenv.Need(t, testenv.KubeAPIServer), testenv.Need(t, testenv.Etcd)
	dir := t.TempDir()
	key, tokens := filepath.Join(dir, "key.pem"), filepath.Join(dir, "tokens.csv")
	_, keyPEM := newKey(t)
	require.NoError(t, os.WriteFile(key, keyPEM, 0o600))
	require.NoError(t, os.WriteFile(tokens, []byte(adminToken+",admin,1,system:masters\n"+guestToken+",guest,2\n"), 0o600))

	etcd, port := "http://127.0.0.1:"+freePort(t), freePort(t)
	start(t, etcdPath, "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls=http://127.0.0.1:0")
	exited := start(t, apiServerPath, "--etcd-servers", etcd, "--cert-dir", dir, "--secure-port", port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=test",
		"--service-account-key-file", key, "--service-account-signing-key-file", key,
		"--token-auth-file", tokens, "--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount",
		"--runtime-config=networking.k8s.io/v1beta1=true")

	server := &apiServer{url: "https://127.0.0.1:" + port}
	ready := func() (err error) {
		if server.ca, err = os.ReadFile(filepath.Join(dir, "apiserver.crt")); err != nil {
			return err
		}
		server.admin, err = kubernetes.NewForConfig(&rest.Config{
			Host: server.url, BearerToken: adminToken, QPS: -1, Timeout: patience, TLSClientConfig: rest.TLSClientConfig{CAData: server.ca},
		})
		if err != nil {
			return err
		}
		return server.admin.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(t.Context()).Error()
	}
	deadline := time.After(patience)
	for err := ready(); err != nil; err = ready() {
		select {
		case <-exited:
			t.Fatal("kube-apiserver exited")
		case <-deadline:
			t.Fatalf("kube-apiserver is not ready: %v", err)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return server
}

// start runs a program until the test ends, and shows the end of its output if the test fails.
func start(t *testing.T, program string, args ...string) (exited chan struct{}) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdout, command.Stderr = log, log
	require.NoError(t, command.Start())
	exited = make(chan struct{})
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		_ = log.Close()
		if output, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s: %s", filepath.Base(program), output[max(0, len(output)-1500):])
		}
	})
	return exited
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	_, port, err := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	return port
}

func newKey(t *testing.T) (*ecdsa.PrivateKey, []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}

// scene is a namespace and a Ready node, both called name. It plays the kubelet and the controllers.
type scene struct {
	*apiServer
	t      *testing.T
	name   string
	client *kube.Client
}

var (
	create = metav1.CreateOptions{}
	update = metav1.UpdateOptions{}
)

func newScene(t *testing.T, server *apiServer, name string) *scene {
	s := &scene{apiServer: server, t: t, name: name, client: connect(t, kubeconfig(server.url, server.ca, adminToken))}
	s.ok(s.admin.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, create))
	s.register()
	return s
}

func (s *scene) ok(_ any, err error) {
	s.t.Helper()
	require.NoError(s.t, err)
}

func (s *scene) register() {
	s.ok(s.admin.CoreV1().Nodes().Create(s.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: s.name},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}, create))
}

func (s *scene) unregister() {
	require.NoError(s.t, s.admin.CoreV1().Nodes().Delete(s.t.Context(), s.name, metav1.DeleteOptions{}))
}

func (s *scene) patchNode(patch string, subresource ...string) {
	s.ok(s.admin.CoreV1().Nodes().Patch(s.t.Context(), s.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...))
}

func (s *scene) rawNode() *corev1.Node {
	node, err := s.admin.CoreV1().Nodes().Get(s.t.Context(), s.name, metav1.GetOptions{})
	require.NoError(s.t, err)
	return node
}

// pod starts a ready pod of a ReplicaSet on the node, labelled app=name.
func (s *scene) pod(name string, changes ...func(*corev1.Pod)) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec:       podSpec(),
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
	pod.Spec.NodeName = s.name
	ownedBy("ReplicaSet", name)(pod)
	for _, change := range changes {
		change(pod)
	}
	created, err := s.admin.CoreV1().Pods(s.name).Create(s.t.Context(), pod, create)
	require.NoError(s.t, err)
	created.Status.Phase, created.Status.Conditions = pod.Status.Phase, pod.Status.Conditions
	s.ok(s.admin.CoreV1().Pods(s.name).UpdateStatus(s.t.Context(), created, update))
}

func podSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}}
}

func ownedBy(kind, name string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, UID: "owner", Controller: new(true)}}
	}
}

func bare(pod *corev1.Pod) { pod.OwnerReferences = nil }

func mounting(source corev1.VolumeSource) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}} }
}

// claiming binds a claim to a new volume and mounts it.
func (s *scene) claiming(name string, source corev1.PersistentVolumeSource) func(*corev1.Pod) {
	size, modes := corev1.ResourceList{"storage": resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{s.name}}
	s.ok(s.admin.CoreV1().PersistentVolumes().Create(s.t.Context(), &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: s.name + "-" + name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, PersistentVolumeSource: source,
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
			}},
		},
	}, create))
	s.ok(s.admin.CoreV1().PersistentVolumeClaims(s.name).Create(s.t.Context(), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: modes, VolumeName: s.name + "-" + name, Resources: corev1.VolumeResourceRequirements{Requests: size},
		},
	}, create))
	return mounting(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}

func (s *scene) daemonSet(name string) {
	app := map[string]string{"app": name}
	s.ok(s.admin.AppsV1().DaemonSets(s.name).Create(s.t.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: app},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: app}, Spec: podSpec()},
		},
	}, create))
}

// budget asks for one healthy pod of the app. It has no status until healthy gives it one.
func (s *scene) budget(name, app string) {
	s.ok(s.admin.PolicyV1().PodDisruptionBudgets(s.name).Create(s.t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}},
		},
	}, create))
}

func (s *scene) healthy(name string, pods int32) {
	budgets := s.admin.PolicyV1().PodDisruptionBudgets(s.name)
	budget, err := budgets.Get(s.t.Context(), name, metav1.GetOptions{})
	require.NoError(s.t, err)
	budget.Status = policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: budget.Generation, DesiredHealthy: 1, CurrentHealthy: pods, ExpectedPods: 2, DisruptionsAllowed: max(pods-1, 0),
	}
	s.ok(budgets.UpdateStatus(s.t.Context(), budget, update))
}

// pods names the namespace's pods that are, or are not, terminating.
func (s *scene) pods(terminating bool) (names []string) {
	list, err := s.admin.CoreV1().Pods(s.name).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, pod := range list.Items {
		if terminating == (pod.DeletionTimestamp != nil) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// stop removes pods, as a kubelet does once their containers have ended.
func (s *scene) stop(names ...string) {
	for _, name := range names {
		require.NoError(s.t, s.admin.CoreV1().Pods(s.name).Delete(s.t.Context(), name, *metav1.NewDeleteOptions(0)))
	}
}

func (s *scene) evict(w kube.Waivers) kube.Eviction {
	s.t.Helper()
	result, err := s.client.Evict(s.t.Context(), s.name, w)
	require.NoError(s.t, err)
	return result
}
