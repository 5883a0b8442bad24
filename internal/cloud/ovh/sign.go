package ovh

import (
	"context"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	sdk "github.com/ovh/go-ovh/ovh"
	"golang.org/x/oauth2"

	"example.com/slipway/internal/cloud"
)

// pass is all that signing a request takes. It does not change once it is in use.
type pass struct {
	cloud.Credentials
	base string
	// offset is how far the API's clock is ahead of ours.
	offset time.Duration
	token  *oauth2.Token
}

func (p *pass) bearer() string {
	if p.token != nil {
		return p.token.AccessToken
	}
	return p.Token
}

// request has go-ovh build a request, and sign it once the account's budget has let it through.
func (p *pass) request(ctx context.Context, method, path string, body any) (*http.Request, error) {
	// go-ovh's constructors pick up stray credentials, and its client is not safe to share: each request has its own.
	builder := &sdk.Client{
		AppKey: p.ApplicationKey, AppSecret: p.ApplicationSecret, ConsumerKey: p.ConsumerKey, AccessToken: p.bearer(),
		UserAgent: "slipway", Client: &http.Client{Transport: clock(p.offset)},
	}
	if err := builder.SetEndpoint(p.base); err != nil {
		return nil, err
	}
	req, err := builder.NewRequest(method, path, body, false)
	if err != nil {
		return nil, err
	}
	return req.WithContext(cloud.WithSigner(ctx, func(out *http.Request) error {
		signed, err := builder.NewRequest(method, path, body, true)
		if err == nil {
			maps.Copy(out.Header, signed.Header)
		}
		return err
	})), nil
}

// clock answers go-ovh's call for the API's time from a known offset. There is no other way to give it one, and
// its own call would ignore the context and the budget.
type clock time.Duration

func (c clock) RoundTrip(*http.Request) (*http.Response, error) {
	now := strconv.FormatInt(time.Now().Add(time.Duration(c)).Unix(), 10)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(now))}, nil
}
