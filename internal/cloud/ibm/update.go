package ibm

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

func (a *account) Update(ctx context.Context, c cloud.Cluster, group string, want api.Spec) error {
	settings := value(want.IBM)
	switch {
	case group == groupKMS:
		return a.enableKMS(ctx, c, value(settings.KMS))
	case group == groupTags:
		return a.setTags(ctx, c, settings.Tags)
	case group == groupImageSecurity && settings.ImageSecurity != nil:
		return a.send(ctx, postV2(c, "/v2/"+verb(*settings.ImageSecurity)+"ImageSecurity", clusterRef{c.ID}))
	case group == groupOutbound && settings.OutboundTrafficProtection != nil:
		return a.send(ctx, postV2(c, "/network/v2/outbound-traffic-protection", struct {
			clusterRef
			Operation string `json:"operation"`
		}{clusterRef{c.ID}, verb(*settings.OutboundTrafficProtection) + "-outbound-protection"}))
	}
	return refused("update a cluster", "nothing to set for %q", group)
}

func verb(on bool) string {
	if on {
		return "enable"
	}
	return "disable"
}

func (a *account) enableKMS(ctx context.Context, c cloud.Cluster, kms api.IBMKMS) error {
	if kms.InstanceID == "" || kms.RootKeyID == "" {
		return refused("encrypt the secrets", "give ibm.kms.instanceId and ibm.kms.rootKeyId")
	}
	return a.send(ctx, postV2(c, "/v2/enableKMS", struct {
		clusterRef
		Instance string `json:"instance_id"`
		RootKey  string `json:"crk_id"`
		Private  bool   `json:"private_endpoint"`
		Account  string `json:"account_id,omitempty"`
	}{clusterRef{c.ID}, kms.InstanceID, kms.RootKeyID, value(kms.PrivateEndpoint), kms.AccountID}))
}

func (a *account) Upgrade(ctx context.Context, c cloud.Cluster, target api.Version) error {
	if target == "" {
		// IBM would take that to mean its default version.
		return refused("update the master", "no version was given")
	}
	return a.send(ctx, v1(c, http.MethodPut, "", action{Action: "update", Version: string(target.Minor())}))
}

func (a *account) Delete(ctx context.Context, c cloud.Cluster, deleteStorage bool) error {
	r := v1(c, http.MethodDelete, "", nil)
	r.query = url.Values{"deleteResources": {strconv.FormatBool(deleteStorage)}}
	return a.send(ctx, r)
}

func (a *account) SetEndpoint(ctx context.Context, c cloud.Cluster, endpoint api.Route, on bool) error {
	op := verb(on) + " the " + string(endpoint) + " endpoint"
	var name string
	switch {
	case endpoint == api.RoutePublic:
		name = verb(on) + "PublicServiceEndpoint"
	case endpoint == api.RoutePrivate && on:
		name = "enablePrivateServiceEndpoint"
	default:
		return refused(op, "IBM does not allow it")
	}
	if !on && !c.Status.Endpoints.Private {
		// The private endpoint may have come on since c was read.
		now, err := a.Get(ctx, c.ID)
		if err != nil {
			return err
		}
		if !now.Status.Endpoints.Private {
			return refused(op, "it is the only one; enable the private endpoint first")
		}
	}
	if onVPC(c) {
		return a.send(ctx, postV2(c, "/v2/"+name, clusterRef{c.ID}))
	}
	return a.send(ctx, v1(c, http.MethodPut, "", action{Action: name}))
}

func (a *account) Refresh(ctx context.Context, c cloud.Cluster) error {
	return a.send(ctx, v1(c, http.MethodPut, "/masters", action{Action: "refresh"}))
}
