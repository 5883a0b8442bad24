package kube

import (
	"errors"
	"maps"
	"net/url"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Host returns the URL of the API server. It refuses a kubeconfig that is incomplete or not self-contained.
func Host(kubeconfig []byte) (string, error) {
	config, err := parseKubeconfig(kubeconfig)
	if err != nil {
		return "", err
	}
	return config.Host, nil
}

// parseKubeconfig takes the server and the inline credentials, and nothing else: the account decides the proxy.
// The library's errors quote their input, so none is passed on.
func parseKubeconfig(kubeconfig []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("the kubeconfig is malformed")
	}
	if err := selfContained(file); err != nil {
		return nil, err
	}
	chosen, err := chooseContext(file)
	if err != nil {
		return nil, err
	}
	cluster, user := file.Clusters[chosen.Cluster], file.AuthInfos[chosen.AuthInfo]
	if cluster == nil || cluster.Server == "" {
		return nil, errors.New("the kubeconfig names no server")
	}
	if server, err := url.Parse(cluster.Server); err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil || server.RawQuery != "" {
		return nil, errors.New("the kubeconfig's server is not a plain https URL")
	}
	if user == nil || user.Token == "" && (len(user.ClientCertificateData) == 0 || len(user.ClientKeyData) == 0) {
		return nil, errors.New("the kubeconfig has no credentials: neither a token nor a certificate with its key")
	}
	return &rest.Config{
		Host:        cluster.Server,
		BearerToken: user.Token,
		TLSClientConfig: rest.TLSClientConfig{
			Insecure:   cluster.InsecureSkipTLSVerify,
			ServerName: cluster.TLSServerName,
			CAData:     cluster.CertificateAuthorityData,
			CertData:   user.ClientCertificateData,
			KeyData:    user.ClientKeyData,
		},
	}, nil
}

// selfContained keeps a cloud's reply from running programs or reading files.
func selfContained(file *clientcmdapi.Config) error {
	for _, user := range file.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil {
			return errors.New("the kubeconfig uses an exec or auth-provider plugin; only inline credentials are accepted")
		}
	}
	for _, path := range clientcmd.GetConfigFileReferences(file) {
		if *path != "" {
			return errors.New("the kubeconfig refers to a file; only inline credentials and certificates are accepted")
		}
	}
	return nil
}

// chooseContext returns the current context. Without one, a kubeconfig of a single cluster is still clear.
func chooseContext(file *clientcmdapi.Config) (*clientcmdapi.Context, error) {
	switch current := file.Contexts[file.CurrentContext]; {
	case current != nil:
		return current, nil
	case file.CurrentContext != "":
		return nil, errors.New("the kubeconfig's current-context is not among its contexts")
	case len(file.Clusters) > 1 && len(file.Contexts) != 1:
		return nil, errors.New("the kubeconfig has several clusters and no current-context")
	case len(file.Contexts) > 0:
		return file.Contexts[firstKey(file.Contexts)], nil
	}
	return &clientcmdapi.Context{Cluster: firstKey(file.Clusters), AuthInfo: firstKey(file.AuthInfos)}, nil
}

func firstKey[V any](entries map[string]V) string {
	if len(entries) == 0 {
		return ""
	}
	return slices.Min(slices.Collect(maps.Keys(entries)))
}
