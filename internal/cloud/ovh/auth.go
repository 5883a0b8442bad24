package ovh

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"example.com/slipway/internal/cloud"
)

// authenticator keeps what an account needs before it can sign: the offset of the API's clock, or an OAuth2 token.
type authenticator struct {
	config         cloud.Config
	base, tokenURL string
	// turn guards current. It is a channel so that waiting for another's token request honours the context.
	turn    chan struct{}
	current *pass
}

func newAuthenticator(config cloud.Config, base, tokenURL string) *authenticator {
	return &authenticator{config: config, base: base, tokenURL: tokenURL, turn: make(chan struct{}, 1)}
}

// credentials returns the present credentials if they are exactly one whole method.
func (a *authenticator) credentials() (cloud.Credentials, error) {
	c, err := a.config.Credentials()
	if err != nil {
		return c, err
	}
	keys, oauth := c.ApplicationKey+c.ApplicationSecret+c.ConsumerKey, c.ClientID+c.ClientSecret
	all := keys + oauth + c.Token
	switch {
	case all == "", all != keys && all != oauth && all != c.Token:
		return c, errors.New("give exactly one kind of credentials: application keys, an OAuth2 client or a token")
	case keys != "" && (c.ApplicationKey == "" || c.ApplicationSecret == "" || c.ConsumerKey == ""):
		return c, errors.New("the credentials need all of the application key, the application secret and the consumer key")
	case oauth != "" && (c.ClientID == "" || c.ClientSecret == ""):
		return c, errors.New("the credentials need both the client id and the client secret")
	case strings.ContainsFunc(all, unicode.IsControl):
		return c, errors.New("a credential holds a line break or another control character; remove it")
	}
	return c, nil
}

// pass returns the means to sign a request, renewed if it has expired or is the one that was rejected.
// The request that needs it has not been sent, so an error is Later or Denied and never Transient.
func (a *authenticator) pass(ctx context.Context, op string, rejected *pass) (*pass, error) {
	c, err := a.credentials()
	if err != nil {
		return nil, &cloud.Error{Class: cloud.Denied, Op: op, Message: c.Scrub(err.Error())}
	}
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, &cloud.Error{Class: cloud.Later, Op: op, Message: "not sent: " + ctx.Err().Error()}
	}
	if p := a.current; p != nil && p != rejected && p.Credentials == c && (p.token == nil || p.token.Valid()) {
		return p, nil
	}

	// Every other request waits for this one, so it goes first in the budget, but it is not the caller's write.
	ctx = cloud.WithFence(ctx, func(context.Context) error { return nil })
	a.current = nil
	p := &pass{Credentials: c, base: a.base}
	var failure *cloud.Error
	switch {
	case c.ApplicationKey != "":
		failure = a.measureClock(ctx, p)
	case c.ClientID != "":
		failure = a.fetchToken(ctx, p)
	}
	if failure != nil {
		if failure.Class != cloud.Denied {
			failure.Class = cloud.Later
		}
		return nil, failure
	}
	a.current = p
	return p, nil
}

func (a *authenticator) measureClock(ctx context.Context, p *pass) *cloud.Error {
	const op = "GET /auth/time"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.base+"/auth/time", nil)
	if err != nil {
		return p.failure(op, err)
	}
	r, failure := p.exchange(a.config.HTTP, op, req)
	if failure != nil {
		return failure
	}
	var seconds int64
	if r.decode(&seconds) != nil || seconds <= 0 {
		return r.malformed("the time")
	}
	p.offset = time.Until(time.Unix(seconds, 0))
	return nil
}

func (a *authenticator) fetchToken(ctx context.Context, p *pass) *cloud.Error {
	const op = "POST /oauth2/token"
	grant := clientcredentials.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, TokenURL: a.tokenURL,
		Scopes: []string{"all"}, AuthStyle: oauth2.AuthStyleInParams,
	}
	var err error
	if p.token, err = grant.Token(context.WithValue(ctx, oauth2.HTTPClient, a.config.HTTP)); err == nil {
		return nil
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return p.failure(op, err)
	}
	r := reply{pass: p, op: op, status: refusal.Response.StatusCode, header: refusal.Response.Header}
	class := cloud.ClassOfStatus(r.status)
	if class == cloud.Refused { // OAuth2 answers 400 to a client that it does not accept
		class = cloud.Denied
	}
	// A body that came with a success may hold a token.
	if r.status >= http.StatusMultipleChoices {
		return r.failure(class, string(refusal.Body))
	}
	return r.failure(class, refusal.ErrorCode)
}

// scrub is [cloud.Credentials.Scrub] with the forms that the secrets take on the wire.
func (p *pass) scrub(text string) string {
	return p.Scrub(text, p.bearer(), url.QueryEscape(p.ClientSecret))
}
