package kube_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/slipway/api"
)

func requireFinding(t *testing.T, check api.Check, name api.CheckName, detail string) {
	t.Helper()
	require.Equal(t, name, check.Name)
	require.Equal(t, api.CheckFinding, check.Status, check.Detail)
	require.Contains(t, check.Detail, detail)
}

// This needs a kube-apiserver from 1.34 to 1.36, where the API is deprecated and still served.
func testRemovedAPIs(t *testing.T, s *scene) {
	require.Equal(t, api.CheckPassed, s.client.CheckRemovedAPIs(t.Context(), "1.37").Status)
	s.ok(s.admin.NetworkingV1beta1().IPAddresses().List(t.Context(), metav1.ListOptions{}))
	// Deprecated, with no removal planned.
	s.ok(s.admin.CoreV1().Endpoints(s.name).List(t.Context(), metav1.ListOptions{}))

	for _, target := range []api.Version{"1.37", "1.37.2", "1.100", "4.24_openshift"} {
		requireFinding(t, s.client.CheckRemovedAPIs(t.Context(), target), api.CheckRemovedAPIs, ": networking.k8s.io/v1beta1 ipaddresses (removed in 1.37);")
	}
	for _, target := range []api.Version{"1.36.9", "4.23_openshift"} {
		require.Equal(t, api.CheckPassed, s.client.CheckRemovedAPIs(t.Context(), target).Status)
	}
	require.Equal(t, api.CheckUnknown, s.client.CheckRemovedAPIs(t.Context(), "").Status)
}

func testChecksThatCannotRun(t *testing.T, s *scene) {
	guest := connect(t, kubeconfig(s.url, s.ca, guestToken))
	unmanaged, local := guest.CheckPods(t.Context(), nil)
	for _, check := range []api.Check{unmanaged, local, guest.CheckBudgets(t.Context(), nil), guest.CheckRemovedAPIs(t.Context(), "1.35")} {
		require.Equal(t, api.CheckUnknown, check.Status, check.Name)
		require.Contains(t, check.Detail, "forbidden")
	}
}

func TestUnreadableMetricsAreUnknown(t *testing.T) {
	t.Parallel()
	for _, body := range []string{"", "<html>Sign in</html>", `apiserver_requested_deprecated_apis{group="batch",remo`} {
		client := connect(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		require.Equal(t, api.CheckUnknown, client.CheckRemovedAPIs(t.Context(), "1.35").Status, body)
	}
}
