package ovh

import (
	"context"
	"encoding/json"
	"net/http"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// oidc is a cluster's OpenID Connect provider. Without an issuer there is none.
type oidc struct {
	IssuerURL         string   `json:"issuerUrl"`
	ClientID          string   `json:"clientId"`
	CAContent         *string  `json:"caContent,omitzero"`
	UsernameClaim     *string  `json:"usernameClaim,omitzero"`
	UsernamePrefix    *string  `json:"usernamePrefix,omitzero"`
	GroupsClaims      []string `json:"groupsClaim,omitzero"`
	GroupsPrefix      *string  `json:"groupsPrefix,omitzero"`
	RequiredClaims    []string `json:"requiredClaim,omitzero"`
	SigningAlgorithms []string `json:"signingAlgorithms,omitzero"`
}

// readOIDC takes null, an object without an issuer or a 404 to mean none: which the API answers is not documented.
// One 404 may be a passing one, so it takes two.
func (a *adapter) readOIDC(ctx context.Context, id string) (oidc, error) {
	q := request{method: http.MethodGet, path: a.path(id, "openIdConnect")}
	r, err := a.do(ctx, q)
	if cloud.ClassOf(err) == cloud.Missing {
		if r, err = a.do(ctx, q); cloud.ClassOf(err) == cloud.Missing {
			return oidc{}, nil
		}
	}
	if err != nil {
		return oidc{}, err
	}
	var provider oidc
	if json.Unmarshal(r.body, &provider) != nil {
		return oidc{}, r.malformed("an OIDC provider")
	}
	if provider.IssuerURL == "" {
		return oidc{}, nil
	}
	return provider, nil
}

func (o oidc) observed() *api.OVHOIDC {
	return &api.OVHOIDC{
		Enabled: new(o.IssuerURL != ""), IssuerURL: o.IssuerURL, ClientID: o.ClientID, CAContent: new(value(o.CAContent)),
		UsernameClaim: new(value(o.UsernameClaim)), UsernamePrefix: new(value(o.UsernamePrefix)),
		GroupsClaims: set(o.GroupsClaims), GroupsPrefix: new(value(o.GroupsPrefix)),
		RequiredClaims: set(o.RequiredClaims), SigningAlgorithms: set(o.SigningAlgorithms),
	}
}

// setOIDC looks first, because setting, changing and removing the provider are three calls.
func (a *adapter) setOIDC(ctx context.Context, id string, want api.OVHOIDC) error {
	live, err := a.readOIDC(ctx, id)
	if err != nil {
		return unsent(err)
	}
	method := http.MethodPut
	switch exists := live.IssuerURL != ""; {
	case !*want.Enabled && !exists:
		return nil
	case !*want.Enabled:
		return a.write(ctx, id, http.MethodDelete, nil, "openIdConnect")
	case !exists:
		method = http.MethodPost
	}
	body := oidc{
		IssuerURL: want.IssuerURL, ClientID: want.ClientID,
		CAContent:         textToSend(want.CAContent, live.CAContent),
		UsernameClaim:     textToSend(want.UsernameClaim, live.UsernameClaim),
		UsernamePrefix:    textToSend(want.UsernamePrefix, live.UsernamePrefix),
		GroupsPrefix:      textToSend(want.GroupsPrefix, live.GroupsPrefix),
		GroupsClaims:      listToSend(want.GroupsClaims, live.GroupsClaims),
		RequiredClaims:    listToSend(want.RequiredClaims, live.RequiredClaims),
		SigningAlgorithms: listToSend(want.SigningAlgorithms, live.SigningAlgorithms),
	}
	// A provider that exists after all has not shown in reads yet.
	return reclass(a.write(ctx, id, method, body, "openIdConnect"), cloud.Taken, cloud.Later)
}

// textToSend suits a PUT that merges as well as one that replaces: a kept value is sent again, and an empty one is
// sent only to clear.
func textToSend(want, live *string) *string {
	switch {
	case value(want) == "" && value(live) == "":
		return nil
	case want == nil:
		return live
	}
	return want
}

// listToSend is textToSend for a list.
func listToSend(want, live []string) []string {
	switch {
	case len(want) == 0 && len(live) == 0:
		return nil
	case want == nil:
		return live
	}
	return want
}
