package ovh

import (
	"context"
	"net/http"

	"github.com/goccy/go-yaml"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

type kubeconfig struct {
	Content string `json:"content"`
}

// whole reports whether every cluster and user of the kubeconfig is usable.
func (k kubeconfig) whole() bool {
	var file struct {
		Clusters []struct {
			Cluster struct {
				Server string `yaml:"server"`
				CA     string `yaml:"certificate-authority-data"`
			} `yaml:"cluster"`
		} `yaml:"clusters"`
		Users []struct {
			User struct {
				Certificate string `yaml:"client-certificate-data"`
				Key         string `yaml:"client-key-data"`
			} `yaml:"user"`
		} `yaml:"users"`
	}
	ok := yaml.Unmarshal([]byte(k.Content), &file) == nil && len(file.Clusters) > 0 && len(file.Users) > 0
	for _, entry := range file.Clusters {
		ok = ok && entry.Cluster.Server != "" && entry.Cluster.CA != ""
	}
	for _, entry := range file.Users {
		ok = ok && entry.User.Certificate != "" && entry.User.Key != ""
	}
	return ok
}

// Kubeconfig is a POST that changes nothing.
func (a *adapter) Kubeconfig(ctx context.Context, c cloud.Cluster, route api.Route) ([]byte, error) {
	path := a.path(c.ID, "kubeconfig")
	if route != "" && route != api.RoutePublic {
		return nil, refuse("POST "+path, "OVHcloud clusters have no %s endpoint; use the public one", route)
	}
	k, err := fetch[kubeconfig](ctx, a.client, request{method: http.MethodPost, path: path})
	if err != nil {
		return nil, a.unlessBusy(ctx, err, a.path(c.ID))
	}
	return []byte(k.Content), nil
}
