package world

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Endpoint is a route to a cluster's API server.
type Endpoint string

// The endpoints. VPE is up whenever the private one is.
const (
	Public  Endpoint = "public"
	Private Endpoint = "private"
	VPE     Endpoint = "vpe"
)

// Access is what admits a client to one cluster: the token, or a certificate.
type Access struct {
	Token   string `json:"token"`
	CertPEM []byte `json:"cert"`
	KeyPEM  []byte `json:"key"`
}

// kubeListener is the TLS listener of every cluster's API server. Its port and
// certificate last as long as the process, so a kubeconfig must be fetched again after a restart.
type kubeListener struct {
	server *http.Server
	url    string
	caPEM  []byte
}

// ServeKube starts serving the clusters' Kubernetes API on a loopback port.
// The handler resolves each request with Host.Kube.
func (h *Host) ServeKube(handler http.Handler) error {
	certPEM, keyPEM := selfSigned(&x509.Certificate{
		Subject: pkix.Name{CommonName: "simulated kubernetes"}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("listening for the simulated Kubernetes API: %w", err)
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12},
	}
	h.kube = kubeListener{server: server, url: "https://" + listener.Addr().String(), caPEM: certPEM}
	go func() { _ = server.ServeTLS(listener, "", "") }() // it ends when Close closes the listener
	return nil
}

func (k kubeListener) close() error {
	if k.server == nil {
		return nil
	}
	return k.server.Close()
}

// selfSigned panics only if the system has no randomness.
func selfSigned(template *x509.Certificate) (certPEM, keyPEM []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(err)
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(2, 0, 0)
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	der, keyErr := x509.MarshalECPrivateKey(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		panic(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}

// KubeURL is the address of the cluster's API server by that endpoint.
func (c *Cluster) KubeURL(e Endpoint) string {
	return fmt.Sprintf("%s/k/t-%s/%s/%s", c.world.host.kube.url, c.world.name, c.ID, e)
}

// KubeTokenPrefix starts every cluster's token, so that a leak test can search for it.
const KubeTokenPrefix = "sim-kube-token-"

// access issues the cluster's credentials on first use. Setting Access to its zero value revokes them.
func (c *Cluster) access() Access {
	if c.Access.Token == "" {
		c.Access.Token = KubeTokenPrefix + rand.Text()
		c.Access.CertPEM, c.Access.KeyPEM = selfSigned(&x509.Certificate{
			Subject: pkix.Name{CommonName: "admin"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		})
		c.Touch()
	}
	return c.Access
}

// The reasons for which Host.Kube turns a request away.
var (
	ErrKubeUnreachable  = errors.New("nothing answers at this endpoint")
	ErrKubeUnauthorized = errors.New("the credentials are not this cluster's")
)

// Kube runs fn, with the world locked, on the cluster that a request to the Kubernetes
// listener is for. path is what follows the cluster's address, such as "/api/v1/nodes".
// fn calls Cluster.Touch if it changes anything.
func (h *Host) Kube(r *http.Request, fn func(c *Cluster, via Endpoint, path string)) error {
	rest, ok := strings.CutPrefix(r.URL.Path, "/k/t-")
	parts := strings.SplitN(rest+"/", "/", 4)
	if !ok || len(parts) < 4 {
		return ErrKubeUnreachable
	}
	h.mu.Lock()
	w := h.tenants[parts[0]]
	h.mu.Unlock()
	if w == nil {
		return ErrKubeUnreachable
	}
	var refused error
	err := w.Do(func() {
		switch c, via := w.Cluster("", parts[1]), Endpoint(parts[2]); {
		case c == nil || !c.answers(via):
			refused = ErrKubeUnreachable
		case !c.admits(r):
			refused = ErrKubeUnauthorized
		default:
			fn(c, via, "/"+strings.TrimSuffix(parts[3], "/"))
		}
	})
	return errors.Join(refused, err)
}

func (c *Cluster) answers(via Endpoint) bool {
	on := via == Public && c.Public || (via == Private || via == VPE) && c.Private
	return on && !c.Deleted && !slices.ContainsFunc(c.world.Faults, func(f *Fault) bool {
		return f.Kind == Unreachable && f.covers(c) && (f.Endpoint == "" || f.Endpoint == via) && c.world.take(f)
	})
}

func (c *Cluster) admits(r *http.Request) bool {
	if c.Access.Token == "" {
		return false
	}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		block, _ := pem.Decode(c.Access.CertPEM)
		return slices.Equal(block.Bytes, r.TLS.PeerCertificates[0].Raw)
	}
	return r.Header.Get("Authorization") == "Bearer "+c.Access.Token
}
