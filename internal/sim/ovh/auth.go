package ovh

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/slipway/internal/sim/world"
)

const (
	tokenPrefix = "sim-ovh-oauth-"
	tokenLife   = time.Hour
	maxSkew     = 3 * time.Minute
)

// Authenticate implements world.Cloud.
func (Cloud) Authenticate(r *world.Request) *world.Reply {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		if token == world.OVHAccessToken || tokenIsLive(token, r.World.Now()) {
			return nil
		}
		return new(denied(r, ""))
	}
	stamp := r.Header.Get("X-Ovh-Timestamp")
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	signed := strings.Join([]string{
		world.OVHApplicationSecret, world.OVHConsumerKey, r.Method, "http://" + r.Host + r.RequestURI, string(r.Payload), stamp,
	}, "+")
	switch application := r.Header.Get("X-Ovh-Application"); {
	case application == "":
		return new(apiError(http.StatusUnauthorized, "Client::Unauthorized", "You must login first"))
	case application != world.OVHApplicationKey:
		return new(authError(http.StatusForbidden, "INVALID_KEY", "This application key is invalid"))
	case r.Header.Get("X-Ovh-Consumer") != world.OVHConsumerKey:
		return new(denied(r, ""))
	case r.World.Now().Sub(time.Unix(seconds, 0)).Abs() > maxSkew:
		return new(authError(http.StatusBadRequest, "QUERY_TIME_OUT", "Query out of time"))
	case r.Header.Get("X-Ovh-Signature") != fmt.Sprintf("$1$%x", sha1.Sum([]byte(signed))):
		return new(authError(http.StatusBadRequest, "INVALID_SIGNATURE", "Invalid signature"))
	}
	return nil
}

// denied refuses the kind of credentials that the request used.
func denied(r *world.Request, text string) world.Reply {
	switch {
	case strings.HasSuffix(r.Route.Pattern, "/token"):
		return oauthError(http.StatusUnauthorized, "invalid_client", text)
	case r.Header.Get("Authorization") != "":
		return apiError(http.StatusUnauthorized, "Client::Unauthorized", cmp.Or(text, "Invalid or expired token"))
	}
	return authError(http.StatusForbidden, "INVALID_CREDENTIAL", cmp.Or(text, "This credential is not valid"))
}

func authError(status int, code, message string) world.Reply {
	return world.JSON(status, struct {
		Message   string `json:"message"`
		HTTPCode  string `json:"httpCode"`
		ErrorCode string `json:"errorCode"`
	}{message, fmt.Sprintf("%d %s", status, http.StatusText(status)), code})
}

func oauthError(status int, code, description string) world.Reply {
	return world.JSON(status, struct {
		Error       string `json:"error"`
		Description string `json:"error_description,omitempty"`
	}{code, description})
}

// token carries its own expiry, so that it outlives a restart without being stored.
func token(expiry int64) string {
	return fmt.Sprintf("%s%d.%.12x", tokenPrefix, expiry, sha256.Sum256(fmt.Append(nil, world.OVHClientSecret, expiry)))
}

func tokenIsLive(text string, now time.Time) bool {
	digits, _, _ := strings.Cut(strings.TrimPrefix(text, tokenPrefix), ".")
	expiry, _ := strconv.ParseInt(digits, 10, 64)
	return text == token(expiry) && now.Unix() < expiry
}

func issueToken(r *world.Request) world.Reply {
	form, err := url.ParseQuery(string(r.Payload))
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = form.Get("client_id"), form.Get("client_secret")
	}
	switch {
	case err != nil:
		return oauthError(http.StatusBadRequest, "invalid_request", "")
	case id != world.OVHClientID || secret != world.OVHClientSecret:
		return denied(r, "")
	case form.Get("grant_type") != "client_credentials":
		return oauthError(http.StatusBadRequest, "unsupported_grant_type", "")
	case form.Get("scope") != "all":
		return oauthError(http.StatusBadRequest, "invalid_scope", "")
	}
	return world.JSON(http.StatusOK, struct {
		AccessToken string `json:"access_token"`
		TokenType   string `json:"token_type"`
		ExpiresIn   int    `json:"expires_in"`
		Scope       string `json:"scope"`
	}{token(r.World.Now().Add(tokenLife).Unix()), "Bearer", int(tokenLife.Seconds()), "all"})
}

func serverTime(r *world.Request) world.Reply { return world.JSON(http.StatusOK, r.World.Now().Unix()) }

func authDetails(*world.Request) world.Reply {
	return world.JSON(http.StatusOK, struct {
		Account string `json:"account"`
		Method  string `json:"method"`
	}{"sim1-ovh", "account"})
}
