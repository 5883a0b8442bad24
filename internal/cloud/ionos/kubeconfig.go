package ionos

import (
	"context"
	"errors"
	"net/http"

	sdk "github.com/ionos-cloud/sdk-go/v6"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Outputs adds the API server's URL, which only the kubeconfig tells. A user who may see the cluster but not
// its kubeconfig gets the rest.
func (a *account) Outputs(ctx context.Context, c cloud.Cluster) (api.Cluster, error) {
	status := c.Status
	if c.Phase != cloud.Ready {
		return status, nil
	}
	_, server, err := a.fetchKubeconfig(ctx, c.ID)
	if e, ok := errors.AsType[*cloud.Error](err); ok && (e.Status == http.StatusForbidden || e.Class == cloud.Refused) {
		return status, nil
	}
	status.Endpoints.PublicURL = server
	return status, err
}

func (a *account) Kubeconfig(ctx context.Context, c cloud.Cluster, route api.Route) ([]byte, error) {
	if route != "" && route != api.RoutePublic {
		return nil, &cloud.Error{Class: cloud.Refused, Op: kubeconfigOp(c.ID),
			Message: "not sent: an IONOS cluster has no " + string(route) + " endpoint; ask for the public one"}
	}
	document, _, err := a.fetchKubeconfig(ctx, c.ID)
	if e, ok := errors.AsType[*cloud.Error](err); ok && e.Status == http.StatusUnprocessableEntity && working(c.Phase) {
		e.Class = cloud.Later
	}
	return document, err
}

func kubeconfigOp(id string) string { return "GET " + clusterPath(id) + "/kubeconfig" }

func (a *account) fetchKubeconfig(ctx context.Context, id string) (document []byte, server string, err error) {
	err = a.send(ctx, kubeconfigOp(id), func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sKubeconfigGet(ctx, id).Execute())
	}, func(body []byte) (err error) {
		document, server, err = readKubeconfig(body)
		return err
	})
	return document, server, err
}

// readKubeconfig turns IONOS's JSON or YAML into YAML with a current context. Its errors quote none of it.
func readKubeconfig(body []byte) (document []byte, server string, err error) {
	config, err := clientcmd.Load(body)
	if err != nil {
		return nil, "", errors.New("it is not a kubeconfig")
	}
	if config.Contexts[config.CurrentContext] == nil {
		cluster, user := onlyKey(config.Clusters), onlyKey(config.AuthInfos)
		config.CurrentContext = user + "@" + cluster
		config.Contexts[config.CurrentContext] = &kubeconfig.Context{Cluster: cluster, AuthInfo: user}
	}
	current := config.Contexts[config.CurrentContext]
	server = value(config.Clusters[current.Cluster]).Server
	if user := value(config.AuthInfos[current.AuthInfo]); server == "" || user.Token == "" && len(user.ClientKeyData) == 0 {
		return nil, "", errors.New("the kubeconfig lacks its server or its credentials")
	}
	if document, err = clientcmd.Write(*config); err != nil {
		return nil, "", errors.New("the kubeconfig can't be written as YAML")
	}
	return document, server, nil
}

func onlyKey[T any](m map[string]T) string {
	if len(m) == 1 {
		for key := range m {
			return key
		}
	}
	return ""
}
