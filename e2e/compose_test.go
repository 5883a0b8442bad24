package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

type composeService struct {
	Image       string
	Build       struct{ Target string }
	Command     []string
	Environment map[string]string
	Restart     string
	NetworkMode string `json:"network_mode"`
	Healthcheck struct{ Test []string }
	Volumes     []struct{ Type, Source string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

// composeServices has docker-compose check the files and merge them, in a copy that holds a clouds.env.
func composeServices(t *testing.T, cloudsEnv string, files ...string) map[string]composeService {
	t.Helper()
	compose, dir := testenv.Need(t, testenv.Compose), t.TempDir()
	harness.Stdout(t, outside(t, dir, nil, "cp", "-R", inCheckout(t, "docker-compose.yml"), inCheckout(t, "deploy"), "."))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "clouds.env"), []byte(cloudsEnv), 0o600))
	var project struct{ Services map[string]composeService }
	require.NoError(t, json.Unmarshal([]byte(harness.Stdout(t, outside(t, dir, nil, compose, append(files, "config", "--format=json")...))), &project))

	dockerfile, err := os.ReadFile(inCheckout(t, "Dockerfile"))
	require.NoError(t, err)
	for name, service := range project.Services {
		if target := service.Build.Target; target == "" {
			assert.Regexp(t, `^[a-z/-]+:\d+\.\d+`, service.Image, "%s is pinned", name)
		} else {
			entrypoint := regexp.MustCompile(`(?s) AS ` + target + `\n.*?ENTRYPOINT \["(.*?)"`).FindSubmatch(dockerfile)
			require.NotNil(t, entrypoint, "the Dockerfile has the target %s", target)
			// An unknown flag fails before the help is shown.
			harness.Stdout(t, harness.Command(t, string(entrypoint[1]), append(service.Command, "--help")...))
		}
		assert.Equal(t, service.Restart != "", len(service.Healthcheck.Test) > 0, "%s has a health check if it stays up", name)
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, volume := range service.Volumes {
			if volume.Type == "bind" {
				assert.FileExists(t, volume.Source, name)
			}
		}
	}
	return project.Services
}

func TestComposeRunsTheSimulatorWithoutCredentials(t *testing.T) {
	t.Parallel()
	services := composeServices(t, "IONOS_TOKEN=secret\n")
	assert.Equal(t, []string{"namespace", "postgres", "schema", "simulator", "temporal", "ui", "worker"}, slices.Sorted(maps.Keys(services)))
	assert.Equal(t, "service:simulator", services["worker"].NetworkMode)
	assert.Equal(t, map[string]string{"TEMPORAL_ADDRESS": "temporal:7233"}, services["worker"].Environment)

	version := harness.Stdout(t, buildTool(t, ".", "go", "list", "-m", "-f", "{{.Version}}", "go.temporal.io/server"))
	for _, name := range []string{"schema", "temporal"} {
		_, tag, _ := strings.Cut(services[name].Image, ":")
		assert.Equal(t, strings.TrimSpace(version), "v"+tag, "%s runs the version of Temporal that the tests run", name)
	}
}

func TestComposeGivesRealCredentialsToTheWorkerAlone(t *testing.T) {
	t.Parallel()
	services := composeServices(t, "IONOS_TOKEN=se$cret #1\n", "-f", "docker-compose.yml", "-f", "deploy/clouds.yml")
	assert.NotContains(t, services, "simulator")
	worker := services["worker"]
	assert.Empty(t, worker.NetworkMode)
	assert.Empty(t, worker.Volumes)
	assert.Len(t, worker.Ports, 1)
	assert.Equal(t, "se$$cret #1", worker.Environment["IONOS_TOKEN"], "config doubles each $")
	for name, service := range services {
		assert.Equal(t, name == "worker", service.Environment["IONOS_TOKEN"] != "", name)
	}
}
