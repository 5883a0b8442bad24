package ovh

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"

	"example.com/slipway/internal/cloud"
)

// client sends the requests of one account.
type client struct {
	http *http.Client
	auth *authenticator
}

// request is one call of the API.
type request struct {
	method, path string
	body         any
	cursor       string
}

// reply is the API's answer to a request.
type reply struct {
	pass   *pass
	op     string
	status int
	header http.Header
	body   []byte
}

// do sends a request. It sends it once more, with a new token or clock offset, only if the authentication layer
// turned it away before it could have any effect.
func (c *client) do(ctx context.Context, q request) (reply, error) {
	op := q.method + " " + q.path
	if path.Clean(q.path) != q.path { // an id that is empty or ".." would name something else
		return reply{}, refuse(op, "the id is not valid")
	}
	var rejected *pass
	for {
		p, err := c.auth.pass(ctx, op, rejected)
		if err != nil {
			return reply{}, err
		}
		req, err := p.request(ctx, q.method, q.path, q.body)
		if err != nil {
			return reply{}, refuse(op, "%s", p.scrub(err.Error()))
		}
		if q.cursor != "" {
			req.Header.Set("X-Pagination-Cursor", q.cursor)
		}
		r, failure := p.exchange(c.http, op, req)
		if failure == nil {
			return r, nil
		}
		if rejected != nil || !r.wantsNewPass() {
			return r, failure
		}
		rejected = p
	}
}

func (p *pass) exchange(via *http.Client, op string, req *http.Request) (reply, *cloud.Error) {
	r := reply{pass: p, op: op}
	resp, err := via.Do(req)
	if err != nil {
		return r, p.failure(op, err)
	}
	body, err := io.ReadAll(resp.Body)
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return r, p.failure(op, err)
	}
	r.status, r.header, r.body = resp.StatusCode, resp.Header, body
	if r.status >= http.StatusMultipleChoices {
		return r, r.refusal()
	}
	return r, nil
}

// decode reads a reply that must hold something.
func (r reply) decode(into any) error {
	if bytes.Equal(bytes.TrimSpace(r.body), []byte("null")) || json.Unmarshal(r.body, into) != nil {
		return r.malformed("the JSON that this call returns")
	}
	return nil
}

// whole is a part of a reply that can tell whether it holds what it must.
type whole interface{ whole() bool }

// fetch sends a request that answers with one object.
func fetch[T whole](ctx context.Context, c *client, q request) (T, error) {
	var object T
	r, err := c.do(ctx, q)
	if err == nil {
		err = r.decode(&object)
	}
	if err == nil && !object.whole() {
		err = r.malformed("all that this call returns")
	}
	return object, err
}

func get[T whole](ctx context.Context, c *client, path string) (T, error) {
	return fetch[T](ctx, c, request{method: http.MethodGet, path: path})
}

// list reads every page of a list. Only the node lists declare paging, but OVHcloud's own CLI expects it on all.
func list[T whole](ctx context.Context, c *client, path string) ([]T, error) {
	all := []T{}
	for cursor, seen := "", map[string]bool{}; ; {
		r, err := c.do(ctx, request{method: http.MethodGet, path: path, cursor: cursor})
		if err != nil {
			return nil, err
		}
		var page []T
		if err := r.decode(&page); err != nil {
			return nil, err
		}
		for _, item := range page {
			if !item.whole() {
				return nil, r.malformed("a list of valid entries")
			}
		}
		all = append(all, page...)
		if cursor = r.header.Get("X-Pagination-Cursor-Next"); cursor == "" {
			return all, nil
		}
		if seen[cursor] {
			return nil, r.malformed("a new page")
		}
		seen[cursor] = true
	}
}
