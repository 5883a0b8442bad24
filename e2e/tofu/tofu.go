// Package tofu drives OpenTofu and the vendors' OVHcloud and IONOS providers against the simulator.
//
// A workspace needs no registry and sees none of the caller's environment. Both providers get the simulator as their
// endpoint, and a proxy that refuses everything in case they ask for another host.
package tofu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"example.com/slipway/internal/loopback"
	"example.com/slipway/internal/sim"
)

// The environment variables that hold the paths of the programs.
const (
	Variable      = "SLIPWAY_TEST_TOFU"
	OVHVariable   = "SLIPWAY_TEST_PROVIDER_OVH"
	IONOSVariable = "SLIPWAY_TEST_PROVIDER_IONOS"
)

// Programs are the paths of OpenTofu and the providers.
type Programs struct{ Tofu, OVH, IONOS string }

// FromEnvironment finds the programs. Its error names the variables to set.
func FromEnvironment() (Programs, error) {
	p := Programs{os.Getenv(Variable), os.Getenv(OVHVariable), os.Getenv(IONOSVariable)}
	if p.Tofu == "" || p.OVH == "" || p.IONOS == "" {
		return p, fmt.Errorf("set %s, %s and %s to the paths of OpenTofu and the providers", Variable, OVHVariable, IONOSVariable)
	}
	return p, nil
}

// Workspace is a root module and its local state.
type Workspace struct {
	// Dir holds the configuration.
	Dir string

	program string
	env     []string
	proxy   *httptest.Server
	strayed atomic.Pointer[string]
}

// New copies a configuration into an empty folder and points it at a simulator or one of its tenants. The
// configuration must require the providers ovh/ovh or ionos-cloud/ionoscloud, and leave them unconfigured.
func (p Programs) New(ctx context.Context, dir, simulator string, configuration fs.FS) (*Workspace, error) {
	if u, err := url.Parse(simulator); err != nil || !loopback.Is(u.Hostname()) {
		return nil, fmt.Errorf("the simulator must be on loopback, not at %s", simulator)
	}
	home, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: filepath.Join(home, "root"), program: p.Tofu}
	link := func(program, name string) error {
		target, err := filepath.Abs(program)
		return errors.Join(err, os.Symlink(target, filepath.Join(home, "terraform-provider-"+name)))
	}
	// Without a "direct" block, no provider can come from a registry.
	settings := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    \"ovh/ovh\" = %[1]q\n    \"ionos-cloud/ionoscloud\" = %[1]q\n  }\n}\n", home)
	if err := errors.Join(
		os.CopyFS(w.Dir, configuration), link(p.OVH, "ovh"), link(p.IONOS, "ionoscloud"),
		os.WriteFile(filepath.Join(home, "tofurc"), []byte(settings), 0o600),
	); err != nil {
		return nil, err
	}
	w.proxy = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		w.strayed.Store(new(in.Host))
		http.Error(out, "only the simulator may be reached", http.StatusForbidden)
	}))
	w.env = []string{
		"HOME=" + home, "TF_CLI_CONFIG_FILE=" + filepath.Join(home, "tofurc"),
		"TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "CHECKPOINT_DISABLE=1",
		"HTTP_PROXY=" + w.proxy.URL, "HTTPS_PROXY=" + w.proxy.URL,
		"OVH_ENDPOINT=" + simulator + "/ovh/1.0", "OVH_CLOUD_PROJECT_SERVICE=" + sim.OVHProject,
		"OVH_APPLICATION_KEY=" + sim.OVHApplicationKey, "OVH_APPLICATION_SECRET=" + sim.OVHApplicationSecret,
		"OVH_CONSUMER_KEY=" + sim.OVHConsumerKey,
		"IONOS_API_URL=" + simulator + "/ionos/cloudapi/v6", "IONOS_TOKEN=" + sim.IONOSToken,
	}
	// This links local modules. Init would also look for the providers.
	if _, err := w.Run(ctx, "get"); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close stops the proxy. It destroys nothing.
func (w *Workspace) Close() { w.proxy.Close() }

// StateFile is the path of the state.
func (w *Workspace) StateFile() string { return filepath.Join(w.Dir, "terraform.tfstate") }

// Command prepares a run, for a caller that measures or interrupts it.
func (w *Workspace) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.program, args...)
	cmd.Dir, cmd.Env = w.Dir, w.env
	// Killed outright, OpenTofu would leave its providers running.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

// Run runs OpenTofu to its end and returns its standard output. An error holds all that it printed.
func (w *Workspace) Run(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := w.Command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if host := w.strayed.Load(); host != nil {
		err = errors.Join(err, fmt.Errorf("it tried to reach %s", *host))
	}
	if err != nil {
		return out, fmt.Errorf("tofu %s: %w\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return out, nil
}
