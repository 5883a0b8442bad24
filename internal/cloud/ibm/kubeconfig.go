package ibm

import (
	"context"
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

func (a *account) Kubeconfig(ctx context.Context, c cloud.Cluster, route api.Route) ([]byte, error) {
	server, err := serverFor(c, route)
	if err != nil {
		return nil, err
	}
	r := getV2(c, "/v2/getKubeconfig")
	r.query.Set("admin", "true")
	r.query.Set("format", "json")
	body, err := a.fetch(ctx, r)
	if err != nil {
		return nil, err
	}
	served, err := clientcmd.Load(body)
	if err != nil {
		return nil, r.lacks("a readable kubeconfig") // the parser's error may quote the key
	}
	// The current context may be empty, or belong to a user who logs in by token.
	for _, name := range append([]string{served.CurrentContext}, slices.Sorted(maps.Keys(served.Contexts))...) {
		pair := value(served.Contexts[name])
		user := value(served.AuthInfos[pair.AuthInfo])
		if served.Clusters[pair.Cluster] == nil || len(user.ClientCertificateData) == 0 || len(user.ClientKeyData) == 0 {
			continue
		}
		// Public OpenShift masters come without a CA, as theirs is publicly trusted.
		ca := served.Clusters[pair.Cluster].CertificateAuthorityData
		title := c.Name + "/" + c.ID
		return clientcmd.Write(kubeconfig.Config{
			CurrentContext: title,
			Contexts:       map[string]*kubeconfig.Context{title: {Cluster: title, AuthInfo: "admin/" + c.ID}},
			Clusters:       map[string]*kubeconfig.Cluster{title: {Server: server, CertificateAuthorityData: ca}},
			AuthInfos: map[string]*kubeconfig.AuthInfo{
				"admin/" + c.ID: {ClientCertificateData: user.ClientCertificateData, ClientKeyData: user.ClientKeyData},
			},
		})
	}
	return nil, r.lacks("an administrator's certificate and key")
}

func serverFor(c cloud.Cluster, route api.Route) (string, error) {
	const op = "get a kubeconfig"
	endpoints := c.Status.Endpoints
	if route == "" {
		if route = api.RoutePublic; !endpoints.Public {
			route = api.RoutePrivate
		}
	}
	var on bool
	var server string
	switch route {
	case api.RoutePublic:
		on, server = endpoints.Public, endpoints.PublicURL
	case api.RoutePrivate:
		on, server = endpoints.Private, endpoints.PrivateURL
	case api.RouteVPE:
		on, server = onVPC(c), endpoints.VPEURL
	}
	switch {
	case !on:
		return "", refused(op, "%s has no %s endpoint; use one that it has", c.Name, route)
	case server == "":
		return "", &cloud.Error{Class: cloud.Later, Op: op, Message: "the " + string(route) + " endpoint has no URL yet"}
	}
	return server, nil
}
