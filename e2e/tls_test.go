package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"example.com/slipway/e2e/harness"
)

// temporalGate stands before a Temporal as Temporal Cloud's edge does. It returns the settings that lead to it.
func temporalGate(t *testing.T, temporal string, config *tls.Config, apiKey string) (address, authority string) {
	t.Helper()
	var h2c http.Protocols
	h2c.SetUnencryptedHTTP2(true)
	transport := &http.Transport{Protocols: &h2c}
	t.Cleanup(transport.CloseIdleConnections)
	quiet := log.New(io.Discard, "", 0)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: temporal})
	proxy.Transport, proxy.ErrorLog = transport, quiet

	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if apiKey != "" && r.Header.Get("Authorization") != "Bearer "+apiKey {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set("Grpc-Status", fmt.Sprint(int(codes.Unauthenticated)))
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	gate.EnableHTTP2, gate.TLS, gate.Config.ErrorLog = true, config, quiet
	gate.StartTLS()
	t.Cleanup(gate.Close)
	return "TEMPORAL_ADDRESS=" + gate.Listener.Addr().String(),
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + pemFile(t, "CERTIFICATE", gate.Certificate().Raw)
}

func pemFile(t *testing.T, kind string, der []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file.pem")
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return file
}

// clientCertificate returns the settings that present a new certificate, and a server's demand for it.
func clientCertificate(t *testing.T) (certificate, key string, demand *tls.Config) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	parsed, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	demand = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	demand.ClientCAs.AddCert(parsed)
	return "TEMPORAL_TLS_CLIENT_CERT_PATH=" + pemFile(t, "CERTIFICATE", der), "TEMPORAL_TLS_CLIENT_KEY_PATH=" + pemFile(t, "PRIVATE KEY", keyDER), demand
}

func TestProgramsReachASecuredTemporal(t *testing.T) {
	t.Parallel()
	certificate, key, demand := clientCertificate(t)
	temporal := harness.Shared(t).Temporal
	open, authority := temporalGate(t, temporal, nil, "")
	mutual, _ := temporalGate(t, temporal, demand, "")
	keyed, _ := temporalGate(t, temporal, nil, "right-key")

	for name, c := range map[string]struct {
		right, wrong []string
		complaint    string
	}{
		"TLS": {
			[]string{open, authority}, []string{open, "TEMPORAL_TLS=true"},
			"waiting for Temporal.*certificate",
		},
		"mTLS": {
			[]string{mutual, authority, certificate, key}, []string{mutual, authority},
			"waiting for Temporal",
		},
		"API key": {
			[]string{keyed, authority, "TEMPORAL_API_KEY=right-key"}, []string{keyed, authority, "TEMPORAL_API_KEY=wrong-key"},
			"rejected by Temporal.*TEMPORAL_API_KEY",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := harness.New(t, harness.Options{NoWorker: true})
			launch := func(settings []string, program string, args ...string) *harness.Process {
				cmd := harness.Command(t, program, args...)
				cmd.Env = append(cmd.Env, settings...)
				return harness.Launch(t, cmd)
			}
			refused := launch(c.wrong, harness.WorkerProgram, "--config", env.ConfigFile)
			refused.WaitLog(t, c.complaint)
			refused.Kill()
			assert.NotContains(t, refused.Log(), "worker started")

			worker := launch(c.right, harness.WorkerProgram, "--config", env.ConfigFile)
			starter := launch(c.right, harness.StarterProgram, "clusters", "--account", harness.IONOS, "--task-queue", env.TaskQueue)
			assert.Zero(t, starter.Wait(t))
			assert.NotEmpty(t, env.Sim.Requests())
			assert.NotRegexp(t, "(right|wrong)-key", refused.Log()+worker.Log()+starter.Log())
		})
	}
}
