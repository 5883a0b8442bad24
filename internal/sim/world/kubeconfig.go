package world

import (
	"encoding/json"
	"errors"

	"github.com/goccy/go-yaml"
)

// Kubeconfig is a kubeconfig with one cluster and one user. It encodes as JSON.
type Kubeconfig struct {
	APIVersion     string         `json:"apiVersion"`
	Kind           string         `json:"kind"`
	Clusters       []namedCluster `json:"clusters"`
	Contexts       []namedContext `json:"contexts"`
	Users          []namedUser    `json:"users"`
	CurrentContext string         `json:"current-context"`
}

type namedCluster struct {
	Name    string `json:"name"`
	Cluster struct {
		Server string `json:"server"`
		CA     []byte `json:"certificate-authority-data,omitempty"`
		CAFile string `json:"certificate-authority,omitempty"`
	} `json:"cluster"`
}

type namedContext struct {
	Name    string `json:"name"`
	Context struct {
		Cluster string `json:"cluster"`
		User    string `json:"user"`
	} `json:"context"`
}

type namedUser struct {
	Name string `json:"name"`
	User struct {
		Token    string `json:"token,omitempty"`
		Cert     []byte `json:"client-certificate-data,omitempty"`
		Key      []byte `json:"client-key-data,omitempty"`
		CertFile string `json:"client-certificate,omitempty"`
		KeyFile  string `json:"client-key,omitempty"`
	} `json:"user"`
}

// Credential is how a kubeconfig's user logs in.
type Credential int

// The credentials.
const (
	ByCertificate Credential = iota
	ByToken
)

// Kubeconfig issues an administrator's kubeconfig for one endpoint.
func (c *Cluster) Kubeconfig(via Endpoint, by Credential) Kubeconfig {
	cluster, user := namedCluster{Name: c.ID}, namedUser{Name: "admin-" + c.ID}
	cluster.Cluster.Server, cluster.Cluster.CA = c.KubeURL(via), c.world.host.kube.caPEM
	if access := c.access(); by == ByToken {
		user.User.Token = access.Token
	} else {
		user.User.Cert, user.User.Key = access.CertPEM, access.KeyPEM
	}
	context := namedContext{Name: "admin@" + c.ID}
	context.Context.Cluster, context.Context.User = cluster.Name, user.Name
	return Kubeconfig{
		APIVersion: "v1", Kind: "Config", CurrentContext: context.Name,
		Clusters: []namedCluster{cluster}, Contexts: []namedContext{context}, Users: []namedUser{user},
	}
}

// YAML is the kubeconfig as a file holds it.
func (k Kubeconfig) YAML() []byte {
	text, jsonErr := json.Marshal(k)
	text, yamlErr := yaml.JSONToYAML(text)
	if err := errors.Join(jsonErr, yamlErr); err != nil {
		panic(err)
	}
	return text
}
