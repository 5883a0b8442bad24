package conformance

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/kube"
)

func TestClustersAreListedAndFoundByNameAndTheirKubeconfigsWork(t *testing.T) {
	harness.ForKinds(t, func(t *testing.T, kind harness.Kind) {
		w := withCluster(t, kind, harness.Options{Profile: "harsh"})
		example := kind.Spec(t, 1)
		var list api.ClusterList
		require.NoError(t, w.Run(api.ListClusters, api.ListRequest{Account: example.Account}, &list))
		require.Len(t, list.Clusters, 1)
		listed := list.Clusters[0]
		require.Equal(t, []any{w.target.ID, example.Name, example.Version, true}, []any{listed.ID, listed.Name, listed.Version, listed.Settled})

		var d api.Description
		require.NoError(t, w.Run(api.DescribeCluster, example.Target, &d))
		require.Equal(t, w.target.ID, d.Spec.ID)

		key, err := age.GenerateX25519Identity() //nolint:staticcheck // the kind of key that most people have
		require.NoError(t, err)
		request := api.KubeconfigRequest{Target: example.Target, Recipient: key.Recipient().String()}
		routes := map[api.Route]string{"": d.Cluster.Endpoints.PublicURL}
		switch kind {
		case harness.KindVPC:
			routes[api.RoutePrivate], routes[api.RouteVPE] = d.Cluster.Endpoints.PrivateURL, d.Cluster.Endpoints.VPEURL
		case harness.KindClassic:
			request.EndpointType = api.RoutePrivate
			require.Contains(t, w.refused(api.GetKubeconfig, request, api.InvalidRequest), "no private endpoint")
			allow := api.AllowListRequest{Target: w.target, AllowListChange: api.AllowListChange{Set: cidrs("203.0.113.0/24")}}
			require.Contains(t, w.refused(api.SetAllowList, allow, api.Unsupported), "SetEndpoints")
		case harness.KindOVH, harness.KindIONOS:
			request.EndpointType = api.RoutePrivate
			w.refused(api.GetKubeconfig, request, api.Unsupported)
		}
		for route, url := range routes {
			var sealed api.Kubeconfig
			request.EndpointType = route
			w.withoutWrites(func() { require.NoError(t, w.Run(api.GetKubeconfig, request, &sealed)) })
			// OVHcloud's url is a host name of its own, which the simulator can't serve.
			if kind != harness.KindOVH {
				require.Equal(t, url, sealed.Host)
			}
			opened, err := age.Decrypt(armor.NewReader(strings.NewReader(sealed.Encrypted)), key)
			require.NoError(t, err)
			plain, err := io.ReadAll(opened)
			require.NoError(t, err)
			w.requireWorks(plain)
		}
	})
}

func (w *world) requireWorks(kubeconfig []byte) {
	w.t.Helper()
	client, err := kube.Connect(kubeconfig, nil, harness.Patience)
	require.NoError(w.t, err)
	defer client.Close()
	var nodes map[string]kube.Node
	// IBM grants a new kubeconfig its rights a little later.
	harness.Wait(w.t, "the API server to list nodes", func() bool {
		nodes, err = client.Nodes(w.t.Context())
		return err == nil
	})
	require.Len(w.t, nodes, w.truth().Workers)
}

// slipway runs the command in a folder, and returns its exit code and stdout.
func (w *world) slipway(dir string, args ...string) (code int, stdout string) {
	w.t.Helper()
	cmd := w.Dev.Command(w.t, harness.StarterProgram, append(args, "--task-queue", w.TaskQueue)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		require.ErrorAs(w.t, err, new(*exec.ExitError))
	}
	w.t.Log(args, stderr.String())
	return cmd.ProcessState.ExitCode(), string(out)
}

func TestTheCommandPlansAppliesAndFetchesAKubeconfig(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t, harness.KindOVH, harness.Options{}), t.TempDir()
	example := filepath.Join(filepath.Dir(w.kind.Example("")), "cluster.yaml")
	expect := func(code int, args ...string) string {
		got, stdout := w.slipway(dir, args...)
		require.Equal(t, code, got, stdout)
		return stdout
	}
	save := func(text string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "spec.yaml"), []byte(text), 0o600))
		return "spec.yaml"
	}
	require.Contains(t, expect(2, "plan", "-f", example), "Create cluster shop-prod")
	require.Empty(t, w.Sim.Writes())
	expect(0, "apply", "-f", example)
	expect(0, "plan", "-f", example)

	described := expect(0, "describe", "shop-prod", "--account", harness.OVH, "--spec")
	expect(0, "plan", "-f", save(described))
	require.Regexp(t, `MINIMAL_DOWNTIME.*NEVER_UPDATE`, expect(2, "plan", "-f", save(strings.Replace(described, "MINIMAL_DOWNTIME", "NEVER_UPDATE", 1))))
	expect(1, "plan", "-f", save(strings.Replace(described, "GRA11", "SBG5", 1)))

	expect(0, "kubeconfig", "shop-prod", "--account", harness.OVH)
	file := filepath.Join(dir, "shop-prod.kubeconfig")
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	plain, err := os.ReadFile(file)
	require.NoError(t, err)
	w.target.ID = w.Sim.Cluster("shop-prod").ID
	w.requireWorks(plain)
}
