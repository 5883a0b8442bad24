package ibm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"

	"example.com/slipway/internal/cloud"
)

// problem is an error, or a warning, of the containers service.
type problem struct {
	Code        string `json:"code"`
	Description string `json:"description"`
	Recovery    string `json:"recoveryCLI"`
}

func (p problem) String() string {
	return strings.TrimSpace(p.Code + " " + p.Description + " " + p.Recovery)
}

// errorReply is the error body of any of the services.
type errorReply struct {
	problem
	IncidentID string `json:"incidentID"`

	// IAM.
	ErrorCode    string `json:"errorCode"`
	ErrorMessage string `json:"errorMessage"`
	Context      struct {
		RequestID string `json:"requestId"`
	} `json:"context"`

	// Tagging and VPC.
	Trace  string `json:"trace"`
	Errors []struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"errors"`
}

// explain turns an error reply into an error that is classed by its status alone.
func explain(op string, s *session, response *core.DetailedResponse) (*cloud.Error, problem) {
	// A gateway's HTML, or JSON of another shape, leaves the status to speak.
	var reply errorReply
	body, _ := json.Marshal(response.Result)
	_ = json.Unmarshal(body, &reply)

	p := reply.problem
	p.Code, p.Description = cmp.Or(p.Code, reply.ErrorCode), cmp.Or(p.Description, reply.ErrorMessage)
	if len(reply.Errors) > 0 {
		p.Code, p.Description = reply.Errors[0].Code, reply.Errors[0].Message
	}
	return &cloud.Error{
		Class:     cloud.ClassOfStatus(response.StatusCode),
		Op:        op,
		Status:    response.StatusCode,
		Message:   s.scrub(cmp.Or(p.String(), http.StatusText(response.StatusCode))),
		RequestID: s.scrub(cmp.Or(reply.IncidentID, reply.Trace, reply.Context.RequestID, response.Headers.Get("X-Request-Id"))),
	}, p
}

// busyWords is the one place where prose decides a class: IBM publishes no code for a busy cluster, and may say so
// with a 400. A wrong match only repeats a request that had no effect.
var busyWords = regexp.MustCompile(`(?i)\bin progress\b`)

func (c *client) failure(r request, s *session, response *core.DetailedResponse) error {
	e, p := explain(r.op(), s, response)
	noCluster := p.Code == "G0004" || p.Code == "A0006"
	switch {
	case p.Code == "E0007", p.Code == "E0d39":
		e.Class = cloud.Taken
	case p.Code == "A0656": // IBM can't make the infrastructure key that it keeps for the region and group.
		e.Class = cloud.Denied
	case e.Class == cloud.Missing && (r.part && noCluster || r.host != ""):
		// Nor do tagging and VPC speak for the cluster: tagging learns of a new one late.
		e.Class = cloud.Later
	case e.Class == cloud.Refused && busyWords.MatchString(p.Description):
		e.Class = cloud.Later
	}
	return e
}

// noReply classes a request that got no answer.
func noReply(op string, s *session, err error) error {
	if e, ok := errors.AsType[*cloud.Error](err); ok {
		return e
	}
	return &cloud.Error{Class: cloud.Transient, Op: op, Message: s.scrub(err.Error())}
}

// refused is the error for a request that is not worth sending.
func refused(op, format string, args ...any) error {
	return &cloud.Error{Class: cloud.Refused, Op: op, Message: fmt.Sprintf(format, args...)}
}
