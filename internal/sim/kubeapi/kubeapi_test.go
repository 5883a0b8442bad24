package kubeapi_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/kubectl/pkg/drain"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

// fixture is a classic IBM cluster called demo, with three nodes and both endpoints.
type fixture struct {
	*simtest.Client
	t     *testing.T
	token string
	truth simtest.Cluster
	kube  *kubernetes.Clientset
}

func start(t *testing.T, profile string) *fixture {
	f := &fixture{Client: simtest.Start(t, sim.Options{Speed: 100_000, Profile: profile}), t: t}
	form := url.Values{"grant_type": {"urn:ibm:params:oauth:grant-type:apikey"}, "apikey": {sim.IBMAPIKey}}
	var login struct {
		Token string `json:"access_token"`
	}
	require.NoError(t, json.Unmarshal(f.cloud("POST", "/iam/identity/token", form.Encode()), &login))
	f.token = login.Token
	f.cloud("POST", "/global/v1/clusters", `{"name":"demo","dataCenter":"dal10","machineType":"b3c.4x16","workerNum":3,
		"masterVersion":"1.34","publicServiceEndpoint":true,"privateSeviceEndpoint":true}`)
	f.truth = f.WaitSettled("demo")
	f.kube = kubernetes.NewForConfigOrDie(f.config("public"))
	return f
}

func (f *fixture) cloud(method, path, body string) []byte {
	request, err := http.NewRequest(method, f.IBM()+path, strings.NewReader(body))
	require.NoError(f.t, err)
	if f.token == "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	request.Header.Set("Authorization", "Bearer "+f.token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	require.Less(f.t, response.StatusCode, 300, "%s", reply)
	return reply
}

func (f *fixture) config(endpoint string) *rest.Config {
	file, err := clientcmd.Load(f.cloud("GET", "/global/v2/getKubeconfig?cluster=demo&admin=true&format=json&endpointType="+endpoint, ""))
	require.NoError(f.t, err)
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "admin@"+f.truth.ID, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	require.NoError(f.t, err)
	config.QPS = -1
	return config
}

func (f *fixture) node(i int) *corev1.Node {
	node, err := f.kube.CoreV1().Nodes().Get(f.t.Context(), f.truth.Nodes[i].Name, metav1.GetOptions{})
	require.NoError(f.t, err)
	return node
}

func (f *fixture) reload(i int) simtest.Cluster {
	f.cloud("PUT", "/global/v1/clusters/demo/workers/"+f.truth.Nodes[i].ID, `{"action":"reload"}`)
	return f.WaitSettled("demo")
}

func (f *fixture) drainer() *drain.Helper {
	return &drain.Helper{Ctx: f.t.Context(), Client: f.kube, IgnoreAllDaemonSets: true, GracePeriodSeconds: -1, Out: io.Discard, ErrOut: io.Discard}
}

func TestDrainedWorkersAreToldFromUndrainedOnes(t *testing.T) {
	t.Parallel()
	for profile, keepsCordon := range map[string]bool{"kind": true, "harsh": false} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			f := start(t, profile)
			name := f.node(0).Name
			require.NoError(t, drain.RunCordonOrUncordon(f.drainer(), f.node(0), true))
			_, err := f.kube.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, []byte(`{"metadata":{"annotations":{"by":"us"}}}`), metav1.PatchOptions{})
			require.NoError(t, err)
			require.NoError(t, drain.RunNodeDrain(f.drainer(), name))

			view := f.Workloads("demo")
			assert.Equal(t, 1, view.Evictions)
			require.Len(t, view.Pods, 3)
			for _, p := range view.Pods {
				assert.NotContains(t, []string{"", name}, p.Node)
			}
			assert.Empty(t, f.reload(0).Undrained)
			assert.Equal(t, keepsCordon, f.node(0).Spec.Unschedulable)
			assert.Equal(t, keepsCordon, f.node(0).Annotations["by"] == "us")
			require.NoError(t, drain.RunCordonOrUncordon(f.drainer(), f.node(0), false))
			assert.False(t, f.Workloads("demo").Nodes[0].Cordoned)

			assert.Equal(t, []string{f.truth.Nodes[1].ID}, f.reload(1).Undrained)
		})
	}
}

func TestBudgetBlocksThenClears(t *testing.T) {
	t.Parallel()
	f := start(t, "kind")
	db := simtest.Deployment{Name: "db", Replicas: 2, Budget: simtest.Allowing(0)}
	pods := f.SetWorkloads("demo", simtest.Workloads{Remove: []string{"web"}, Deployments: []simtest.Deployment{db}}).Pods
	evict := func(i int) error {
		return f.drainer().EvictPod(corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pods[i].Name, Namespace: "default"}}, policyv1.SchemeGroupVersion)
	}
	err := evict(0)
	assert.True(t, apierrors.IsTooManyRequests(err) && apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause), "%v", err)

	// With every node cordoned the replacement stays pending, which spends the budget.
	db.Budget = simtest.Allowing(1)
	nodes := []string{f.truth.Nodes[0].ID, f.truth.Nodes[1].ID, f.truth.Nodes[2].ID}
	f.SetWorkloads("demo", simtest.Workloads{Deployments: []simtest.Deployment{db}, Cordon: nodes})
	require.NoError(t, evict(0))
	assert.True(t, apierrors.IsTooManyRequests(evict(1)))
	budgets, err := f.kube.PolicyV1().PodDisruptionBudgets("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Equal(t, policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, ExpectedPods: 2, DesiredHealthy: 1, CurrentHealthy: 1}, budgets.Items[0].Status)

	f.SetWorkloads("demo", simtest.Workloads{Uncordon: nodes[2:]})
	assert.NoError(t, evict(1))
}

func TestAwkwardPodsAndDeprecatedAPIsShow(t *testing.T) {
	t.Parallel()
	f := start(t, "kind")
	name := f.node(0).Name
	f.SetWorkloads("demo", simtest.Workloads{
		Pods:           []simtest.BarePod{{Name: "lone", Node: name, Volume: simtest.LocalVolume}},
		Deployments:    []simtest.Deployment{{Name: "cache", Nodes: []string{name}, Volume: simtest.EmptyDir}},
		DeprecatedAPIs: []simtest.DeprecatedAPI{{Group: "batch", Version: "v1beta1", Resource: "cronjobs", RemovedRelease: "1.35"}},
	})
	err := drain.RunNodeDrain(f.drainer(), name)
	assert.ErrorContains(t, err, "default/lone")
	assert.ErrorContains(t, err, "default/cache-")

	claim, err := f.kube.CoreV1().PersistentVolumeClaims("default").Get(t.Context(), "data-lone", metav1.GetOptions{})
	require.NoError(t, err)
	volume, err := f.kube.CoreV1().PersistentVolumes().Get(t.Context(), claim.Spec.VolumeName, metav1.GetOptions{})
	require.NoError(t, err)
	assert.NotNil(t, volume.Spec.Local)

	metrics, err := f.kube.RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	require.NoError(t, err)
	assert.Contains(t, string(metrics), `apiserver_requested_deprecated_apis{group="batch",removed_release="1.35",resource="cronjobs",subresource="",version="v1beta1"} 1`)
}

func TestOnlyEnabledRoutesAndOwnCredentialsWork(t *testing.T) {
	t.Parallel()
	f := start(t, "kind")
	ask := func(config *rest.Config) error {
		_, err := kubernetes.NewForConfigOrDie(config).RESTClient().Get().AbsPath("/version").MaxRetries(0).DoRaw(t.Context())
		return err
	}
	public, private := f.config("public"), f.config("private")
	require.NoError(t, ask(public))
	assert.True(t, apierrors.IsUnauthorized(ask(rest.AnonymousClientConfig(public))))

	f.cloud("PUT", "/global/v1/clusters/demo", `{"action":"disablePublicServiceEndpoint"}`)
	assert.Error(t, ask(public))
	assert.NoError(t, ask(private))
	f.SetWorkloads("demo", simtest.Workloads{Unreachable: []simtest.Endpoint{simtest.Private}})
	assert.Error(t, ask(private))
	f.SetWorkloads("demo", simtest.Workloads{Unreachable: []simtest.Endpoint{}})
	assert.NoError(t, ask(private))
}
