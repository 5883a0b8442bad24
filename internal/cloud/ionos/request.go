package ionos

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/internal/cloud"
)

// request makes one call through the vendor's library.
type request func(context.Context) (*sdk.APIResponse, error)

// raw drops what the library decoded. See [resource] for why.
func raw[T any](_ T, reply *sdk.APIResponse, err error) (*sdk.APIResponse, error) { return reply, err }

// send makes a request and hands a successful reply's body to read, which may be nil.
func (a *account) send(ctx context.Context, op string, do request, read func([]byte) error) error {
	credentials, err := a.login()
	if err != nil {
		return &cloud.Error{Class: cloud.Denied, Op: op, Message: credentials.Scrub(err.Error())}
	}
	if credentials.Token != "" {
		ctx = context.WithValue(ctx, sdk.ContextAccessToken, credentials.Token)
	} else {
		ctx = context.WithValue(ctx, sdk.ContextBasicAuth, sdk.BasicAuth{UserName: credentials.Username, Password: credentials.Password})
	}
	scrub := func(text string) string {
		return credentials.Scrub(text, base64.StdEncoding.EncodeToString([]byte(credentials.Username+":"+credentials.Password)))
	}

	reply, err := do(ctx)
	if reply == nil || reply.Response == nil {
		failure, _ := errors.AsType[*cloud.Error](cloud.Failure(op, err))
		failure.Message = scrub(failure.Message)
		return failure
	}
	_ = reply.Body.Close() // the library leaves it open when it can't parse a Retry-After

	failure := &cloud.Error{Class: cloud.Transient, Op: op, Status: reply.StatusCode, RequestID: scrub(requestID(reply.Header))}
	switch {
	case reply.StatusCode >= http.StatusMultipleChoices:
		failure.Class = cloud.ClassOfStatus(reply.StatusCode)
		failure.Message = scrub(cmp.Or(explanation(reply.Payload), http.StatusText(reply.StatusCode)))
	case read != nil:
		if err = read(reply.Payload); err == nil {
			return nil
		}
		failure.Message = scrub("unusable reply: " + err.Error())
	case reply.StatusCode == http.StatusOK:
		failure.Message = "unusable reply: IONOS accepts a change with status 202"
	default:
		return nil
	}
	return failure
}

// explanation joins the messages of an error body. Any other body, such as a proxy's page, gives nothing.
func explanation(body []byte) string {
	var refusal sdk.Error
	if json.Unmarshal(body, &refusal) != nil {
		return ""
	}
	var parts []string
	for _, m := range value(refusal.Messages) {
		parts = append(parts, fmt.Sprintf("code %s: %s", value(m.ErrorCode), value(m.Message)))
	}
	return strings.Join(parts, "; ")
}

var requestStatusURL = regexp.MustCompile(`/requests/([\w-]+)/status`)

func requestID(header http.Header) string {
	if match := requestStatusURL.FindStringSubmatch(header.Get("Location")); match != nil {
		return match[1]
	}
	return header.Get("X-Request-Id")
}

// unsent reclasses the failure of a read that comes before a write, since that write has surely not happened.
func unsent(err error) error {
	if e, ok := errors.AsType[*cloud.Error](err); ok && e.Class == cloud.Transient {
		e.Class = cloud.Later
	}
	return err
}

func clusterPath(id string) string { return "/k8s/" + id }

func poolsPath(clusterID string) string { return clusterPath(clusterID) + "/nodepools" }

func poolPath(clusterID, id string) string { return poolsPath(clusterID) + "/" + id }
