package ibm

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"
	"golang.org/x/sync/singleflight"

	"example.com/slipway/internal/cloud"
)

const tokenOp = "POST IAM /identity/token"

// iam keeps an account's access token. The library's own cache ignores contexts, and has every account of the
// process wait behind one lock while any of them fetches a token.
type iam struct {
	url         string
	http        *http.Client
	credentials func() (cloud.Credentials, error)

	current atomic.Pointer[session]
	logins  singleflight.Group
}

// session is an access token with the credentials that it came from.
type session struct {
	credentials cloud.Credentials
	token       string
	renewAt     time.Time
}

func (s *session) scrub(text string) string {
	return s.credentials.Scrub(text, s.token, url.QueryEscape(s.credentials.APIKey))
}

// session returns a token for the present API key, other than the rejected one. It fails with Denied or Later.
func (i *iam) session(ctx context.Context, rejected *session) (*session, error) {
	credentials, err := i.credentials()
	if err != nil {
		return nil, &cloud.Error{Class: cloud.Denied, Op: "read the API key", Message: credentials.Scrub(err.Error())}
	}
	usable := func(s *session) bool {
		return s != nil && s != rejected && s.credentials == credentials && time.Now().Before(s.renewAt)
	}
	if s := i.current.Load(); usable(s) {
		return s, nil
	}
	login := i.logins.DoChan(credentials.APIKey, func() (any, error) {
		if s := i.current.Load(); usable(s) {
			return s, nil
		}
		return i.login(credentials)
	})
	select {
	case result := <-login:
		s, _ := result.Val.(*session)
		return s, result.Err
	case <-ctx.Done():
		return nil, &cloud.Error{Class: cloud.Later, Op: tokenOp, Message: ctx.Err().Error()}
	}
}

func (i *iam) login(credentials cloud.Credentials) (*session, error) {
	s := &session{credentials: credentials}
	authenticator, err := core.NewIamAuthenticatorBuilder().SetApiKey(credentials.APIKey).SetURL(i.url).SetClient(i.http).Build()
	if err != nil {
		return nil, &cloud.Error{Class: cloud.Denied, Op: tokenOp, Message: "the API key is empty, or has quotes or braces around it"}
	}
	reply, err := authenticator.RequestToken()
	if answered, ok := errors.AsType[*core.AuthenticationError](err); ok {
		failure, _ := explain(tokenOp, s, answered.Response)
		if failure.Class == cloud.Refused || failure.Class == cloud.Denied {
			failure.Class = cloud.Denied
		} else {
			failure.Class = cloud.Later
		}
		return nil, failure
	}
	if err != nil {
		return nil, &cloud.Error{Class: cloud.Later, Op: tokenOp, Message: s.scrub(err.Error())}
	}
	if reply.AccessToken == "" {
		return nil, &cloud.Error{Class: cloud.Later, Op: tokenOp, Message: "the reply lacks a token"}
	}
	s.token, s.renewAt = reply.AccessToken, time.Now().Add(time.Duration(reply.ExpiresIn)*time.Second*4/5)
	i.current.Store(s)
	return s, nil
}
