package kube_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/kube"
)

var encode = base64.StdEncoding.EncodeToString

func kubeconfig(server string, ca []byte, token string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: main
contexts: [{name: main, context: {cluster: c, user: u}}]
users: [{name: u, user: {token: %s}}]
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %q}}]
`, token, server, encode(ca))
}

func connect(t *testing.T, config string) *kube.Client {
	client, err := kube.Connect([]byte(config), nil, patience)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// serve returns the kubeconfig of a server that answers with handler.
func serve(t *testing.T, handler http.HandlerFunc, changes ...func(*httptest.Server)) string {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	for _, change := range changes {
		change(server)
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return kubeconfig(server.URL, certificatePEM(server.Certificate().Raw), adminToken)
}

func noNodes(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"NodeList","items":[]}`)
}

func TestKubeconfigs(t *testing.T) {
	t.Parallel()
	const server, token = "https://cluster.invalid:6443/prefix", "token: " + adminToken
	for name, test := range map[string]struct {
		edits   []string
		refusal string
	}{
		"complete":           {},
		"no current context": {edits: []string{"current-context: main", `current-context: ""`}},
		"no contexts":        {edits: []string{"current-context: main", "", "contexts:", "#"}},
		"dangling context":   {[]string{"current-context: main", "current-context: secret"}, "not among its contexts"},
		"ambiguous":          {[]string{"current-context: main", "", "contexts:", "#", "clusters: [", "clusters: [{name: d, cluster: {}}, "}, "several clusters"},
		"malformed":          {[]string{"kind: Config", "kind: secret"}, "malformed"},
		"no server":          {[]string{server, ""}, "no server"},
		"no host":            {[]string{server, "https://:6443"}, "https URL"},
		"clear text":         {[]string{"https:", "http:"}, "https URL"},
		"password in URL":    {[]string{"https://", "https://admin:secret@"}, "https URL"},
		"no credentials":     {[]string{token, ""}, "no credentials"},
		"no key":             {[]string{token, "client-certificate-data: YQ=="}, "no credentials"},
		"exec":               {[]string{token, token + ", exec: {command: secret}"}, "plugin"},
		"auth provider":      {[]string{token, token + ", auth-provider: {name: secret}"}, "plugin"},
		"token file":         {[]string{token, token + ", tokenFile: secret"}, "a file"},
		"key file":           {[]string{token, token + ", client-key: secret"}, "a file"},
		"certificate file":   {[]string{token, token + ", client-certificate: secret"}, "a file"},
		"authority file":     {[]string{"server:", "certificate-authority: secret, server:"}, "a file"},
	} {
		t.Run(name, func(t *testing.T) {
			config := []byte(strings.NewReplacer(test.edits...).Replace(kubeconfig(server, nil, adminToken)))
			host, hostErr := kube.Host(config)
			_, connectErr := kube.Connect(config, nil, patience)
			for _, err := range []error{hostErr, connectErr} {
				if test.refusal == "" {
					require.NoError(t, err)
					require.Equal(t, server, host)
				} else {
					require.ErrorContains(t, err, test.refusal)
					require.NotContains(t, err.Error(), "secret")
				}
			}
		})
	}
	_, err := kube.Host(nil)
	require.ErrorContains(t, err, "no server")
	_, err = kube.Connect([]byte(kubeconfig(server, []byte("secret"), adminToken)), nil, patience)
	require.EqualError(t, err, "the kubeconfig's certificates, key or TLS settings are not valid")
}

func TestSpeaksJSONWithCertificateAndCloses(t *testing.T) {
	t.Parallel()
	key, keyPEM := newKey(t)
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, &key.PublicKey, key)
	require.NoError(t, err)
	var closed atomic.Bool
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "application/json", r.Header.Get("Accept"))
		assert.Equal(t, cert, r.TLS.PeerCertificates[0].Raw)
		noNodes(w, r)
	}, func(server *httptest.Server) {
		server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) { closed.Store(state == http.StateClosed) }
	})
	client := connect(t, strings.Replace(config, "token: "+adminToken,
		fmt.Sprintf("client-certificate-data: %s, client-key-data: %s", encode(certificatePEM(cert)), encode(keyPEM)), 1))
	require.NoError(t, client.Ping(t.Context()))
	// The wait is shorter than the idle timeout, which would close the connection too.
	require.Eventually(t, func() bool { client.Close(); return closed.Load() }, time.Minute, 10*time.Millisecond)
}

func TestGoesThroughTheProxy(t *testing.T) {
	t.Parallel()
	var method atomic.Value
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		method.Store(r.Method)
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	proxyURL := &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: url.UserPassword("user", "secret")}
	client, err := kube.Connect([]byte(serve(t, noNodes)), proxyURL, patience)
	require.NoError(t, err)
	defer client.Close()
	err = client.Ping(t.Context())
	require.ErrorContains(t, err, "Proxy Authentication Required")
	require.NotContains(t, err.Error(), "secret")
	require.Equal(t, http.MethodConnect, method.Load())
}

// A gateway's answer is never retried, followed, or taken to mean that a node is gone or drained.
func TestGatewayAnswersAreErrors(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusTooManyRequests, http.StatusTemporaryRedirect} {
		var requests atomic.Int32
		client := connect(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Retry-After", "1")
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "gateway", status)
		}))
		_, err := client.Cordon(t.Context(), "worker")
		require.Error(t, err, status)
		result, err := client.Evict(t.Context(), "worker", kube.Waivers{})
		require.Error(t, err, status)
		require.NotZero(t, result.Left)
		require.EqualValues(t, 2, requests.Load(), status)
	}
}
