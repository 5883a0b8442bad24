package ibm

import (
	"archive/zip"
	"bytes"
	"cmp"
	"net/http"
	"testing/fstest"

	"example.com/slipway/internal/sim/world"
)

func getKubeconfig(r *world.Request, c cluster) (world.Reply, error) {
	query := r.URL.Query()
	return c.kubeconfig(kubeconfigRequest{Format: query.Get("format"), Admin: query.Get("admin") == "true", EndpointType: query.Get("endpointType")})
}

func applyRBACAndGetKubeconfig(c cluster, body kubeconfigRequest) (world.Reply, error) {
	if c.RBACAt.IsZero() && c.masterUp() {
		c.RBACAt = c.in(choose(c.harsh(switchBareKubeconfig), rbacLag, 0))
		c.Touch()
	}
	return c.kubeconfig(body)
}

func getRBACStatus(_ *world.Request, c cluster) (world.Reply, error) {
	return found(struct {
		Synchronized bool `json:"synchronized"`
		Error        bool `json:"error"`
	}{Synchronized: c.reached(c.RBACAt)})
}

func (c cluster) kubeconfig(ask kubeconfigRequest) (world.Reply, error) {
	via := cmp.Or(world.Endpoint(ask.EndpointType), c.defaultEndpoint())
	switch {
	case !c.masterUp():
		return none, c.busy("The cluster's master is not deployed yet.")
	case !c.offers(via):
		return none, badRequest("The cluster has no endpoint of type '%s'.", via)
	}
	config := c.Kubeconfig(via, choose(ask.Admin, world.ByCertificate, world.ByToken))
	if c.harsh(switchBareKubeconfig) {
		config.CurrentContext = ""
	}
	switch ask.Format {
	case "json":
		return found(config)
	case "yaml", "":
		return world.Raw(http.StatusOK, "application/yaml", config.YAML()), nil
	case "zip":
		return c.zipped(config)
	}
	return none, badRequest("The format '%s' is not supported.", ask.Format)
}

// zipped packs a kubeconfig in a folder, as IBM's archives do.
func (c cluster) zipped(config world.Kubeconfig) (world.Reply, error) {
	folder, files := "kubeConfig-"+c.ID+"/", fstest.MapFS{}
	if c.harsh(switchBareKubeconfig) {
		moveOut := func(name string, data *[]byte, path *string) {
			if len(*data) > 0 {
				files[folder+name] = &fstest.MapFile{Data: *data, Mode: 0o600}
				*data, *path = nil, name
			}
		}
		server, user := &config.Clusters[0].Cluster, &config.Users[0].User
		moveOut("ca-"+c.HomeZone+"-"+c.Name+".pem", &server.CA, &server.CAFile)
		moveOut("admin.pem", &user.Cert, &user.CertFile)
		moveOut("admin-key.pem", &user.Key, &user.KeyFile)
	}
	files[folder+"kube-config-"+c.HomeZone+"-"+c.Name+".yml"] = &fstest.MapFile{Data: config.YAML(), Mode: 0o600}

	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	if writer.AddFS(files) != nil || writer.Close() != nil {
		return none, internalError()
	}
	return world.Raw(http.StatusOK, "application/zip", archive.Bytes()), nil
}
