package kube_test

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"example.com/slipway/internal/kube"
)

func (s *scene) node() kube.Node {
	node, found, err := s.client.Node(s.t.Context(), s.name)
	require.NoError(s.t, err)
	require.True(s.t, found)
	return node
}

func (s *scene) cordon() (foreign bool) {
	foreign, err := s.client.Cordon(s.t.Context(), s.name)
	require.NoError(s.t, err)
	return foreign
}

// beforeFirstWrite lets someone else act between the client's read and its write.
func (s *scene) beforeFirstWrite(act func()) {
	target, err := url.Parse(s.url)
	require.NoError(s.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: s.ca}})
	require.NoError(s.t, err)
	var once sync.Once
	s.client = connect(s.t, serve(s.t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			once.Do(act)
		}
		forward.ServeHTTP(w, r)
	}))
}

func testCredentials(t *testing.T, s *scene) {
	require.NoError(t, s.client.Ping(t.Context()))
	require.ErrorContains(t, connect(t, kubeconfig(s.url, s.ca, "revoked")).Ping(t.Context()), "Unauthorized")
	require.ErrorContains(t, connect(t, kubeconfig(s.url, s.ca, guestToken)).Ping(t.Context()), "forbidden")
}

func testCordon(t *testing.T, s *scene) {
	s.patchNode(`{"metadata":{"annotations":{"team":"web"}}}`)
	require.False(t, s.cordon())
	written := s.rawNode()
	require.Equal(t, map[string]string{"team": "web", "slipway/cordoned": "true"}, written.Annotations)
	require.False(t, s.cordon())
	require.Equal(t, written.ResourceVersion, s.rawNode().ResourceVersion)
	nodes, err := s.client.Nodes(t.Context())
	require.NoError(t, err)
	require.Equal(t, kube.Node{Name: s.name, Ready: true, Cordoned: true, Ours: true}, nodes[s.name])

	// kubectl uncordon leaves our annotation behind.
	s.patchNode(`{"spec":{"unschedulable":false}}`)
	require.False(t, s.node().Ours)
	require.False(t, s.cordon())
	require.True(t, s.node().Ours)

	for range 2 {
		require.NoError(t, s.client.Restore(t.Context(), s.name, false))
		require.Equal(t, kube.Node{Name: s.name, Ready: true}, s.node())
		require.Equal(t, map[string]string{"team": "web"}, s.rawNode().Annotations)
	}
}

func testForeignCordon(t *testing.T, s *scene) {
	theirs := kube.Node{Name: s.name, Ready: true, Cordoned: true}
	s.patchNode(`{"spec":{"unschedulable":true}}`)
	require.True(t, s.cordon())
	require.NoError(t, s.client.Restore(t.Context(), s.name, false))
	require.Equal(t, theirs, s.node())

	s.unregister()
	s.register()
	require.NoError(t, s.client.Restore(t.Context(), s.name, true))
	require.Equal(t, theirs, s.node())
}

func testCordonRace(t *testing.T, s *scene) {
	s.beforeFirstWrite(func() { s.patchNode(`{"spec":{"unschedulable":true}}`) })
	require.True(t, s.cordon())
	require.Empty(t, s.rawNode().Annotations)
}

func testMissingNode(t *testing.T, s *scene) {
	s.unregister()
	_, found, err := s.client.Node(t.Context(), s.name)
	require.NoError(t, err)
	require.False(t, found)
	require.False(t, s.cordon())
	require.NoError(t, s.client.Restore(t.Context(), s.name, true))
	require.Zero(t, s.evict(kube.Waivers{}).Left)
}
