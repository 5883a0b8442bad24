// Package simconfig writes a worker's configuration for the simulated clouds.
package simconfig

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/renameio/v2"

	"example.com/slipway/api"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim"
)

// The names of the simulated accounts.
const (
	OVH   = "ovh-sim"
	IONOS = "ionos-sim"
	IBM   = "ibm-sim"
)

// However fast the simulation runs, the machine does not.
const (
	minPollInterval      = 25 * time.Millisecond
	minGrace             = time.Second
	minRequestTimeout    = 5 * time.Second
	maxRequestsPerMinute = 10_000_000
)

// Options say where the simulator is and how fast it runs.
type Options struct {
	// URL is the base of the simulator, or of one of its tenants.
	URL   string
	Speed float64
	// Tenants each get three further accounts, named like ovh-sim-TENANT.
	Tenants []string
	// Edit, if set, may change the configuration before it is written.
	Edit func(*account.Config) error
}

// Write writes dir/worker.yaml, with the credentials in a folder beside it, and returns its path.
func Write(dir string, o Options) (string, error) {
	if err := os.MkdirAll(filepath.Join(dir, "credentials"), 0o700); err != nil {
		return "", err
	}
	var failures []error
	secret := func(name, value string) *account.Source {
		file := filepath.Join("credentials", name)
		failures = append(failures, renameio.WriteFile(filepath.Join(dir, file), []byte(value+"\n"), 0o600))
		return &account.Source{File: file}
	}
	entries := map[string]account.Entry{
		OVH: {Cloud: api.OVH, Endpoint: "/ovh/1.0", Project: sim.OVHProject, Credentials: account.Credentials{
			ApplicationKey:    secret("ovh-application-key", sim.OVHApplicationKey),
			ApplicationSecret: secret("ovh-application-secret", sim.OVHApplicationSecret),
			ConsumerKey:       secret("ovh-consumer-key", sim.OVHConsumerKey),
		}},
		IONOS: {Cloud: api.IONOS, Endpoint: "/ionos/cloudapi/v6", Credentials: account.Credentials{
			Token: secret("ionos-token", sim.IONOSToken),
		}},
		IBM: {Cloud: api.IBM, Endpoint: "/ibm", Credentials: account.Credentials{
			APIKey: secret("ibm-api-key", sim.IBMAPIKey),
		}},
	}
	if err := errors.Join(failures...); err != nil {
		return "", err
	}

	config := account.Config{TaskQueue: api.DefaultTaskQueue, Accounts: map[string]account.Entry{}}
	for name, entry := range entries {
		config.Accounts[name] = simulated(entry, o.URL, o.Speed)
		for _, tenant := range o.Tenants {
			config.Accounts[name+"-"+tenant] = simulated(entry, o.URL+"/t/"+tenant, o.Speed)
		}
	}
	if o.Edit != nil {
		if err := o.Edit(&config); err != nil {
			return "", err
		}
	}
	file := filepath.Join(dir, "worker.yaml")
	return file, save(file, config)
}

// simulated puts the entry's endpoint under base, and scales its vendor's defaults to the speed.
func simulated(entry account.Entry, base string, speed float64) account.Entry {
	scale := func(usual api.Duration, floor time.Duration) *api.Duration {
		return new(api.Duration(max(time.Duration(float64(usual)/speed).Round(time.Millisecond), floor)))
	}
	pace, requestsPerMinute := entry.Limits()
	entry.Endpoint = base + entry.Endpoint
	entry.PollInterval = scale(pace.PollInterval, minPollInterval)
	entry.Grace = scale(pace.Grace, minGrace)
	entry.RequestTimeout = scale(pace.RequestTimeout, minRequestTimeout)
	entry.RequestsPerMinute = new(int(min(max(float64(requestsPerMinute)*speed, 1), maxRequestsPerMinute)))
	return entry
}

func save(file string, config account.Config) error {
	text, err := json.Marshal(config)
	if err == nil {
		text, err = yaml.JSONToYAML(text)
	}
	if err != nil {
		return err
	}
	const header = "# slipway-dev writes this file anew at each start. Add accounts of your own with its --config flag.\n"
	return renameio.WriteFile(file, append([]byte(header), text...), 0o600)
}
