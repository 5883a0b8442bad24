package ovh

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"example.com/slipway/internal/sim/world"
)

type oidc struct {
	IssuerURL         *string  `json:"issuerUrl,omitempty"`
	ClientID          *string  `json:"clientId,omitempty"`
	CAContent         *string  `json:"caContent,omitempty"`
	UsernameClaim     *string  `json:"usernameClaim,omitempty"`
	UsernamePrefix    *string  `json:"usernamePrefix,omitempty"`
	GroupsClaim       []string `json:"groupsClaim,omitzero"`
	GroupsPrefix      *string  `json:"groupsPrefix,omitempty"`
	RequiredClaim     []string `json:"requiredClaim,omitzero"`
	SigningAlgorithms []string `json:"signingAlgorithms,omitzero"`
}

func (o *oidc) check() error {
	issuer, urlErr := url.Parse(world.Value(o.IssuerURL, ""))
	_, caErr := base64.StdEncoding.DecodeString(world.Value(o.CAContent, ""))
	err := cmp.Or(
		world.Require(urlErr == nil && issuer.Scheme == "https" && issuer.Host != "", "[issuerUrl] An https URL is mandatory"),
		world.Require(world.Value(o.ClientID, "") != "", "[clientId] Property is mandatory"),
		world.Require(caErr == nil, "[caContent] Given data is not base64"),
	)
	for _, claim := range o.RequiredClaim {
		err = cmp.Or(err, world.Require(strings.Contains(claim, "="), "[requiredClaim] Given data (%s) is not key=value", claim))
	}
	for _, algorithm := range o.SigningAlgorithms {
		err = cmp.Or(err, invalid("signingAlgorithms", &algorithm, "RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "PS256", "PS384", "PS512"))
	}
	return err
}

func getOIDC(c call) (any, error) {
	if c.OIDC == nil && c.harsh(switchRefusesRepeats) {
		return nil, notFound("OpenID Connect configuration")
	}
	return world.Value(c.OIDC, oidc{IssuerURL: new(""), ClientID: new("")}), nil
}

func setOIDC(c call) (any, error) {
	body, creates := new(oidc), c.Method == http.MethodPost
	switch err := c.Decode(body); {
	case err != nil:
		return nil, err
	case creates && c.OIDC != nil && c.harsh(switchRefusesRepeats):
		return nil, errors.New("[IntegrityError] 400: OpenID Connect is already configured")
	case !creates && c.OIDC == nil:
		return nil, notFound("OpenID Connect configuration")
	case !creates && !c.harsh(switchPutReplaces):
		body = merged(c.OIDC, body)
	}
	if err := body.check(); err != nil {
		return nil, err
	}
	err := c.request(operation{Kind: opOIDC, OIDC: body})
	if creates {
		return body, err
	}
	return nil, err
}

func deleteOIDC(c call) (any, error) {
	if c.OIDC == nil {
		return nothingToDo(c, "OpenID Connect is not configured")
	}
	return nil, c.request(operation{Kind: opOIDC})
}
