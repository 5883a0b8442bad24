package ovh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"example.com/slipway/internal/cloud"
)

// problem joins the two shapes of error: the API's has a class, and the authentication layer's an errorCode.
type problem struct {
	Class     string `json:"class"`
	ErrorCode string `json:"errorCode"`
	Message   string `json:"message"`
	Details   struct {
		ByIAM            string `json:"unauthorizedActionsByIAM"`
		ByAuthentication string `json:"unauthorizedActionsByAuthentication"`
	} `json:"details"`
}

var (
	badSignature   = regexp.MustCompile(`(?i)invalid.signature|query.(time.out|out.of.time)|timestamp`)
	credentialCode = regexp.MustCompile(`KEY|CREDENTIAL|TOKEN|SIGNATURE`)
	busyStatus     = regexp.MustCompile(`status is ([A-Z_]+)`)
	nameTaken      = regexp.MustCompile(`(?i)already (exists?|used|in use|taken)`)
)

func (r reply) problem() problem {
	var p problem
	_ = json.Unmarshal(r.body, &p) // the front end answers in HTML
	if p.Message == "" {
		p.Message = string(r.body)
	}
	return p
}

func (p problem) String() string {
	text := p.Message
	if code := cmp.Or(p.ErrorCode, p.Class); code != "" {
		text = code + ": " + text
	}
	if actions := cmp.Or(p.Details.ByIAM, p.Details.ByAuthentication); actions != "" {
		text += " (missing permissions: " + actions + ")"
	}
	return text
}

// wantsNewPass reports whether a new token or a new measure of the clock might get a refused request through.
func (r reply) wantsNewPass() bool {
	switch {
	case r.pass.ClientID != "":
		return r.status == http.StatusUnauthorized
	case r.pass.ApplicationKey != "":
		p := r.problem()
		return r.status >= 400 && r.status < 404 && p.ErrorCode != "" && badSignature.MatchString(p.String())
	}
	return false
}

// refusal classes an error reply. OVHcloud answers 400 alike to bad input, a bad signature and a busy resource.
func (r reply) refusal() *cloud.Error {
	p := r.problem()
	class := cloud.ClassOfStatus(r.status)
	conflict := r.status == http.StatusBadRequest || r.status == http.StatusConflict
	status := busyStatus.FindStringSubmatch(p.Message)
	switch {
	case r.wantsNewPass(), r.status == http.StatusBadRequest && credentialCode.MatchString(p.ErrorCode):
		class = cloud.Denied
	case conflict && status != nil && phase(status[1]) != cloud.Failed:
		class = cloud.Later
	case conflict && nameTaken.MatchString(p.Message):
		class = cloud.Taken
	case (conflict || r.status == http.StatusForbidden) && strings.Contains(strings.ToLower(p.Message), "quota"):
		class = cloud.Refused
	}
	return r.failure(class, p.String())
}

// malformed never quotes the reply, which may be a kubeconfig.
func (r reply) malformed(what string) *cloud.Error {
	return r.failure(cloud.Transient, "the reply does not hold "+what)
}

func (r reply) failure(class cloud.Class, message string) *cloud.Error {
	return &cloud.Error{
		Class: class, Op: r.op, Status: r.status,
		Message: r.pass.scrub(message), RequestID: r.pass.scrub(r.header.Get("X-Ovh-QueryID")),
	}
}

// failure classes an error that came with no reply.
func (p *pass) failure(op string, err error) *cloud.Error {
	e, _ := errors.AsType[*cloud.Error](cloud.Failure(op, err))
	return &cloud.Error{Class: e.Class, Op: op, Message: p.scrub(e.Message)}
}

func refuse(op, format string, args ...any) error {
	return &cloud.Error{Class: cloud.Refused, Op: op, Message: fmt.Sprintf(format, args...)}
}

// reclass changes the class of an error that is of class from.
func reclass(err error, from, to cloud.Class) error {
	if e, ok := errors.AsType[*cloud.Error](err); ok && e.Class == from {
		changed := *e
		changed.Class = to
		return &changed
	}
	return err
}

// unsent is for the failure of a read that a write depends on: the write certainly has not happened.
func unsent(err error) error { return reclass(err, cloud.Transient, cloud.Later) }

// unlessBusy makes a 400 Later unless all that lies at the given paths is seen to be at rest.
// The words in which a busy cluster refuses are not documented.
func (a *adapter) unlessBusy(ctx context.Context, err error, paths ...string) error {
	if e, ok := errors.AsType[*cloud.Error](err); !ok || e.Class != cloud.Refused || e.Status != http.StatusBadRequest {
		return err
	}
	for _, path := range paths {
		r, readErr := get[resource](ctx, a.client, path)
		if cloud.ClassOf(readErr) == cloud.Refused { // the id itself is what the API does not take
			return err
		}
		if p := phase(r.Status); readErr != nil || p == cloud.Busy || p == cloud.Going {
			return reclass(err, cloud.Refused, cloud.Later)
		}
	}
	return err
}
