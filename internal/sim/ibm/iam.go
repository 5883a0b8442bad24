package ibm

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"example.com/slipway/internal/sim/world"
)

// TokenPrefix starts every access token, so that a leak test can search for it. It is the JWT's header.
const TokenPrefix = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9."

const (
	accountID = "a1b2c3d4e5f60718293a4b5c6d7e8f90"
	// tokenLife is in wall time at any speed, because clients compare the expiry with their own clock.
	tokenLife = time.Hour
	// signingKey is fixed, so that tokens outlive a restart.
	signingKey = "sim-ibm-token-signing-key"
)

type tokenClaims struct {
	jwt.RegisteredClaims
	Account struct {
		BSS string `json:"bss"`
	} `json:"account"`
}

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	Expiration   int64  `json:"expiration"`
}

func issueToken(r *world.Request) (world.Reply, error) {
	form, err := url.ParseQuery(string(r.Payload))
	switch {
	case err != nil || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded"):
		return none, refuse(http.StatusBadRequest, "BXNIM0109E", "", "The request must be a URL-encoded form.")
	case form.Get("grant_type") == "refresh_token":
		return none, refuse(http.StatusBadRequest, "BXNIM0408E", "", "Provided refresh token is expired.")
	case form.Get("grant_type") != "urn:ibm:params:oauth:grant-type:apikey":
		return none, refuse(http.StatusBadRequest, "BXNIM0109E", "", "Property 'grant_type' is missing or not supported.")
	case form.Get("apikey") != world.IBMAPIKey:
		return none, unknownAPIKey()
	}
	now := r.World.Now()
	claims := tokenClaims{RegisteredClaims: jwt.RegisteredClaims{ID: r.ID, ExpiresAt: jwt.NewNumericDate(now.Add(tokenLife))}}
	claims.Account.BSS = accountID
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(signingKey))
	if err != nil {
		return none, internalError()
	}
	return found(tokenReply{
		AccessToken: token, RefreshToken: "not_supported", TokenType: "Bearer",
		ExpiresIn: int(tokenLife.Seconds()), Expiration: claims.ExpiresAt.Unix(),
	})
}

// Authenticate implements [world.Cloud].
func (Cloud) Authenticate(r *world.Request) *world.Reply {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		key := func(*jwt.Token) (any, error) { return []byte(signingKey), nil }
		if _, err := jwt.ParseWithClaims(token, &tokenClaims{}, key, jwt.WithValidMethods([]string{"HS256"})); err == nil {
			return nil
		}
	}
	return new(failure(r, unauthorized("The IAM token is missing, expired or not valid.")))
}
