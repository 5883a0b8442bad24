package ibm

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"

	"example.com/slipway/internal/cloud"
)

// client sends requests to IBM's services. The library's retries and debug log are off unless asked for, and must
// stay so: the first repeat POSTs, and the second prints kubeconfigs.
type client struct {
	hosts   hosts
	service *core.BaseService
	iam     *iam
}

func newClient(config cloud.Config, hosts hosts) (*client, error) {
	// The token is set on each request, so that a failure of IAM is never taken for the request's own.
	service, err := core.NewBaseService(&core.ServiceOptions{URL: hosts.containers, Authenticator: &core.NoAuthAuthenticator{}})
	if err != nil {
		return nil, err
	}
	service.Client = config.HTTP
	return &client{hosts: hosts, service: service, iam: &iam{url: hosts.iam, http: config.HTTP, credentials: config.Credentials}}, nil
}

// params are the values of a path's {names}.
type params map[string]string

type request struct {
	// host is the containers service unless set.
	host         string
	method, path string
	params       params
	query        url.Values
	// flag is a query parameter without a value.
	flag string
	// group is the resource group's id, if known.
	group string
	body  any
	// part says that the request is about a part of a cluster. IBM's passing "no such cluster" must not be taken
	// to mean that the part is gone.
	part bool
}

func (r request) op() string { return r.method + " " + r.path }

// lacks is the error for a reply without something that it must hold.
func (r request) lacks(what string) error {
	return &cloud.Error{Class: cloud.Transient, Op: r.op(), Message: "the reply lacks " + what}
}

// send makes a request whose reply does not matter.
func (c *client) send(ctx context.Context, r request) error {
	_, err := c.fetch(ctx, r)
	return err
}

// decode makes a request and reads its JSON reply.
func (c *client) decode(ctx context.Context, r request, reply any) error {
	body, err := c.fetch(ctx, r)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return r.lacks("the expected JSON: " + c.scrub(err.Error()))
	}
	return nil
}

// list reads an array, each of whose items must have an id.
func list[T interface{ id() string }](ctx context.Context, c *client, r request) ([]T, error) {
	var items []T
	if err := c.decode(ctx, r, &items); err != nil {
		return nil, err
	}
	for _, item := range items {
		if item.id() == "" {
			return nil, r.lacks("an item's id")
		}
	}
	return items, nil
}

// fetch makes a request and returns the reply's body. A 401 had no effect, so it gets one more try with a new token.
func (c *client) fetch(ctx context.Context, r request) ([]byte, error) {
	var rejected *session
	for {
		s, err := c.iam.session(ctx, rejected)
		if err != nil {
			return nil, err
		}
		req, err := c.build(ctx, r, s)
		if err != nil {
			return nil, refused(r.op(), "%s", s.scrub(err.Error()))
		}
		var body io.ReadCloser
		response, err := c.service.Request(req, &body)
		switch {
		case err == nil:
			return readAll(r, s, body)
		case response == nil:
			return nil, noReply(r.op(), s, err)
		case response.StatusCode != http.StatusUnauthorized || rejected != nil:
			return nil, c.failure(r, s, response)
		}
		rejected = s
	}
}

func (c *client) build(ctx context.Context, r request, s *session) (*http.Request, error) {
	builder, err := core.NewRequestBuilder(r.method).WithContext(ctx).ResolveRequestURL(cmp.Or(r.host, c.hosts.containers), r.path, r.params)
	if err != nil {
		return nil, err
	}
	builder.Query = r.query
	builder.AddHeader("Accept", "application/json").AddHeader("Authorization", "Bearer "+s.token)
	if r.group != "" {
		builder.AddHeader("X-Auth-Resource-Group", r.group)
	}
	if r.body != nil {
		if _, err := builder.AddHeader("Content-Type", "application/json").SetBodyContentJSON(r.body); err != nil {
			return nil, err
		}
	}
	req, err := builder.Build()
	if err == nil && r.flag != "" {
		req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&"+r.flag, "&")
	}
	return req, err
}

func readAll(r request, s *session, body io.ReadCloser) ([]byte, error) {
	defer func() { _ = body.Close() }()
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, noReply(r.op(), s, err)
	}
	return data, nil
}

// scrub cleans text from a successful reply.
func (c *client) scrub(text string) string { return c.iam.current.Load().scrub(text) }

// words joins what IBM says about a state into one clean line.
func (c *client) words(parts ...string) string {
	var said []string
	for _, part := range parts {
		if part != "" && (len(said) == 0 || !strings.EqualFold(part, said[len(said)-1])) {
			said = append(said, part)
		}
	}
	return c.scrub(strings.Join(said, ": "))
}
