// Package kube drains nodes and runs checks inside a cluster. It knows no vendor.
// Nothing here waits: each call does one round and reports, and the caller polls.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
)

// One client serves up to 100 drains at once. client-go's default of 5 requests a second would starve them.
const (
	requestsPerSecond = 500
	requestBurst      = 1000
	idleConnections   = 100
)

// client-go logs through a global logger, and only what it also returns as an error. The zero logger discards.
func init() { klog.SetLogger(klog.Logger{}) }

// Client talks to one cluster's API server. It is safe for concurrent use.
type Client struct {
	core      coreclient.CoreV1Interface
	apps      appsclient.AppsV1Interface
	policy    policyclient.PolicyV1Interface
	transport *http.Transport
}

// Connect makes a client, and sends no request. timeout bounds each request.
// Without a proxy, the standard proxy environment applies.
func Connect(kubeconfig []byte, proxy *url.URL, timeout time.Duration) (*Client, error) {
	config, err := parseKubeconfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.UserAgent = "slipway"
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(requestsPerSecond, requestBurst)

	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, errors.New("the kubeconfig's certificates, key or TLS settings are not valid")
	}
	// client-go would keep a transport of its own making, with the key, for the life of the process.
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: timeout,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
		// Pings find a connection that died silently while the control plane was replaced.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	authenticated, err := rest.HTTPWrappersForConfig(config, transport)
	if err != nil {
		return nil, errors.New("the kubeconfig's credentials are not valid")
	}
	httpClient := &http.Client{
		Transport: authenticated,
		Timeout:   timeout,
		// The credentials would follow a redirect to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	core, coreErr := coreclient.NewForConfigAndClient(config, httpClient)
	apps, appsErr := appsclient.NewForConfigAndClient(config, httpClient)
	policy, policyErr := policyclient.NewForConfigAndClient(config, httpClient)
	if errors.Join(coreErr, appsErr, policyErr) != nil {
		return nil, errors.New("the kubeconfig does not describe a usable API server")
	}
	return &Client{
		core:      coreclient.New(sendOnce{core.RESTClient()}),
		apps:      appsclient.New(sendOnce{apps.RESTClient()}),
		policy:    policyclient.New(sendOnce{policy.RESTClient()}),
		transport: transport,
	}, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Ping reports whether the API server answers and accepts our credentials.
func (c *Client) Ping(ctx context.Context) error {
	// /version and /readyz answer anyone, so they would prove too little.
	if _, err := c.core.Nodes().List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return fmt.Errorf("reaching the API server: %w", err)
	}
	return nil
}

// sendOnce turns off client-go's retries, which sleep: up to 100 seconds on one refused eviction.
type sendOnce struct{ rest.Interface }

func (s sendOnce) Get() *rest.Request  { return s.Interface.Get().MaxRetries(0) }
func (s sendOnce) Post() *rest.Request { return s.Interface.Post().MaxRetries(0) }
func (s sendOnce) Patch(kind types.PatchType) *rest.Request {
	return s.Interface.Patch(kind).MaxRetries(0)
}

// each visits every item of a list, a page at a time.
func each[Item, List runtime.Object](ctx context.Context, what string, list func(context.Context, metav1.ListOptions) (List, error), visit func(Item)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageBufferSize = 0
	err := pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}
