package ovh

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/sosodev/duration"

	"example.com/slipway/internal/sim/world"
)

const alwaysPullImages, nodeRestriction = "AlwaysPullImages", "NodeRestriction"

type (
	customization struct {
		APIServer *apiServer `json:"apiServer,omitempty"`
		KubeProxy *kubeProxy `json:"kubeProxy,omitempty"`
		Cilium    *cilium    `json:"cilium,omitempty"`
	}
	apiServer struct {
		Plugins plugins `json:"admissionPlugins"`
	}
	plugins struct {
		Enabled  []string `json:"enabled"`
		Disabled []string `json:"disabled"`
	}
	kubeProxy struct {
		IPTables syncPeriods `json:"iptables"`
		IPVS     ipvs        `json:"ipvs"`
	}
	syncPeriods struct {
		MinSyncPeriod *string `json:"minSyncPeriod,omitempty"`
		SyncPeriod    *string `json:"syncPeriod,omitempty"`
	}
	ipvs struct {
		syncPeriods
		Scheduler     *string `json:"scheduler,omitempty"`
		TCPTimeout    *string `json:"tcpTimeout,omitempty"`
		TCPFinTimeout *string `json:"tcpFinTimeout,omitempty"`
		UDPTimeout    *string `json:"udpTimeout,omitempty"`
	}
	cilium struct {
		ClusterID   *int `json:"clusterId,omitempty"`
		ClusterMesh struct {
			toggle
			APIServer struct {
				NodePort    *int    `json:"nodePort,omitempty"`
				ServiceType *string `json:"serviceType,omitempty"`
			} `json:"apiServer,omitzero"`
		} `json:"clusterMesh,omitzero"`
		Hubble struct {
			toggle
			Relay toggle `json:"relay,omitzero"`
			UI    struct {
				toggle
				Backend  resources `json:"backendResources,omitzero"`
				Frontend resources `json:"frontendResources,omitzero"`
			} `json:"ui,omitzero"`
		} `json:"hubble,omitzero"`
	}
	toggle struct {
		Enabled *bool `json:"enabled,omitempty"`
	}
	resources struct {
		Limits   quantities `json:"limits,omitzero"`
		Requests quantities `json:"requests,omitzero"`
	}
	quantities struct {
		CPU    *string `json:"cpu,omitempty"`
		Memory *string `json:"memory,omitempty"`
	}
)

func defaultCustomization() customization {
	return customization{APIServer: &apiServer{plugins{Enabled: admissionPlugins, Disabled: []string{}}}}
}

func (p *kubeProxy) durations() []**string {
	return []**string{
		&p.IPTables.MinSyncPeriod, &p.IPTables.SyncPeriod, &p.IPVS.MinSyncPeriod, &p.IPVS.SyncPeriod,
		&p.IPVS.TCPTimeout, &p.IPVS.TCPFinTimeout, &p.IPVS.UDPTimeout,
	}
}

// parseDuration takes an absent duration as zero, and a bad one as negative.
func parseDuration(text *string) time.Duration {
	d, err := duration.Parse(world.Value(text, "PT0S"))
	if err != nil {
		return -1
	}
	return d.ToTimeDuration()
}

func (z customization) check() (err error) {
	asked := world.Value(z.APIServer, apiServer{}).Plugins
	for _, plugin := range slices.Concat(asked.Enabled, asked.Disabled) {
		err = cmp.Or(err, invalid("admissionPlugins", &plugin, admissionPlugins...))
	}
	proxy := world.Value(z.KubeProxy, kubeProxy{})
	for _, d := range proxy.durations() {
		err = cmp.Or(err, world.Require(parseDuration(*d) >= 0, "[kubeProxy] Given data (%s) is not valid for type duration", world.Value(*d, "")))
	}
	tcp, net := parseDuration(proxy.IPVS.TCPTimeout), world.Value(z.Cilium, cilium{})
	id := world.Value(net.ClusterID, 1)
	return cmp.Or(err,
		world.Require(!slices.Contains(asked.Disabled, nodeRestriction), "NodeRestriction cannot be disabled"),
		world.Require(!slices.Contains(asked.Disabled, alwaysPullImages) || !slices.Contains(asked.Enabled, alwaysPullImages),
			"AlwaysPullImages cannot be both enabled and disabled"),
		invalid("scheduler", proxy.IPVS.Scheduler, "rr", "lc", "dh", "sh", "sed", "nq"),
		world.Require(tcp == 0 || tcp >= 5*time.Second, "[tcpTimeout] must be 0 or at least 5 seconds"),
		world.Require(id >= 1 && id <= 255, "[clusterId] must be between 1 and 255"),
		invalid("serviceType", net.ClusterMesh.APIServer.ServiceType, "LoadBalancer", "NodePort"),
	)
}

// with applies a PUT, which keeps the top-level parts that it leaves out.
func (z customization) with(w *world.World, put customization) customization {
	replaces := w.Harsh(switchPutReplaces)
	if put.APIServer != nil {
		switch asked := put.APIServer.Plugins; {
		case slices.Contains(asked.Disabled, alwaysPullImages):
			z.APIServer = &apiServer{plugins{Enabled: []string{nodeRestriction}, Disabled: []string{alwaysPullImages}}}
		case replaces || slices.Contains(asked.Enabled, alwaysPullImages):
			z.APIServer = defaultCustomization().APIServer
		}
	}
	if put.KubeProxy != nil {
		z.KubeProxy = new(*put.KubeProxy)
		for _, field := range z.KubeProxy.durations() {
			switch d := parseDuration(*field); {
			case *field == nil:
			case d == 0:
				*field = new("P0D")
			case w.Harsh(switchRewords):
				*field = new(duration.Format(d))
			}
		}
	}
	if put.Cilium != nil && !replaces {
		put.Cilium = merged(z.Cilium, put.Cilium)
	}
	z.Cilium = cmp.Or(put.Cilium, z.Cilium)
	return z
}

// merged lays the fields that are set in each layer over those of the one before.
func merged[T any](layers ...*T) *T {
	out := new(T)
	for _, layer := range layers {
		text, err := json.Marshal(layer)
		if err := cmp.Or(err, json.Unmarshal(text, out)); err != nil {
			panic(err)
		}
	}
	return out
}

func getCustomization(c call) (any, error) { return c.Config.Customization, nil }

type message struct {
	Message string `json:"message"`
}

func putCustomization(c call) (any, error) {
	var body customization
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	if err := body.check(); err != nil {
		return nil, err
	}
	return message{"Customization updated"}, c.request(operation{Kind: opCustomize, Config: config{Customization: &body}})
}
