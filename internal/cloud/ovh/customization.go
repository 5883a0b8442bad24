package ovh

import (
	"slices"

	"example.com/slipway/api"
)

// customization is merged at the top level and replaced below it: a part is sent whole or not at all.
type customization struct {
	APIServer apiServer `json:"apiServer,omitzero"`
	KubeProxy kubeProxy `json:"kubeProxy,omitzero"`
}

type apiServer struct {
	Plugins plugins `json:"admissionPlugins"`
}

type plugins struct {
	Enabled  []string `json:"enabled"`
	Disabled []string `json:"disabled"`
}

const nodeRestriction = "NodeRestriction"

func apiServerOf(p *api.OVHAdmissionPlugins) apiServer {
	if p == nil {
		return apiServer{}
	}
	return apiServer{plugins{Enabled: set(p.Enabled), Disabled: set(p.Disabled)}}
}

// observed puts every plugin in one list. A plugin is on until it is turned off.
func (p plugins) observed() *api.OVHAdmissionPlugins {
	return overlayPlugins(api.OVHAdmissionPlugins(p), api.OVHAdmissionPlugins{Enabled: []string{"AlwaysPullImages", nodeRestriction}})
}

// overlayPlugins completes top with the plugins that only base names.
func overlayPlugins(top, base api.OVHAdmissionPlugins) *api.OVHAdmissionPlugins {
	without := func(names, others []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
	}
	disabled := set(append(without(base.Disabled, top.Enabled), top.Disabled...))
	return &api.OVHAdmissionPlugins{Enabled: set(without(slices.Concat(base.Enabled, top.Enabled), disabled)), Disabled: disabled}
}

type kubeProxy struct {
	IPTables proxySync `json:"iptables,omitzero"`
	IPVS     ipvs      `json:"ipvs,omitzero"`
}

type proxySync struct {
	MinSyncPeriod api.ISODuration `json:"minSyncPeriod,omitzero"`
	SyncPeriod    api.ISODuration `json:"syncPeriod,omitzero"`
}

type ipvs struct {
	proxySync
	Scheduler     string          `json:"scheduler,omitzero"`
	TCPTimeout    api.ISODuration `json:"tcpTimeout,omitzero"`
	TCPFinTimeout api.ISODuration `json:"tcpFinTimeout,omitzero"`
	UDPTimeout    api.ISODuration `json:"udpTimeout,omitzero"`
}

func kubeProxyOf(k *api.OVHKubeProxy) kubeProxy {
	v := value(value(k).IPVS)
	return kubeProxy{
		IPTables: proxySync(value(value(k).IPTables)),
		IPVS: ipvs{
			proxySync: proxySync(v.OVHProxySync), Scheduler: v.Scheduler,
			TCPTimeout: v.TCPTimeout, TCPFinTimeout: v.TCPFinTimeout, UDPTimeout: v.UDPTimeout,
		},
	}
}

func (k kubeProxy) observed() *api.OVHKubeProxy {
	return &api.OVHKubeProxy{
		IPTables: new(k.IPTables.observed()),
		IPVS: &api.OVHIPVS{
			OVHProxySync: k.IPVS.observed(), Scheduler: k.IPVS.Scheduler, TCPTimeout: duration(k.IPVS.TCPTimeout),
			TCPFinTimeout: duration(k.IPVS.TCPFinTimeout), UDPTimeout: duration(k.IPVS.UDPTimeout),
		},
	}
}

func (s proxySync) observed() api.OVHProxySync {
	return api.OVHProxySync{MinSyncPeriod: duration(s.MinSyncPeriod), SyncPeriod: duration(s.SyncPeriod)}
}

// duration undoes the API's respelling, such as P0D for PT0S. What it can't read is kept, to be sent back as it came.
func duration(text api.ISODuration) api.ISODuration {
	if canonical, err := api.ParseISODuration(string(text)); err == nil {
		return canonical
	}
	return text
}
