package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"go.temporal.io/api/enums/v1"
	temporal "go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"example.com/slipway/api"
)

// memoDigest is the memo field that tells a repeated request from a different one.
const memoDigest = "slipwayRequestDigest"

// Start starts any workflow of [api.Workflows] with its request struct. R is the type of its result.
// The request is validated here first, so that a wrong one does not use up its id.
func Start[R any](ctx context.Context, c *Client, workflow, requestID string, request any) (*Operation[R], error) {
	input, err := canonical(request)
	if err != nil {
		return nil, err
	}
	var about subject
	if err := json.Unmarshal(input, &about); err != nil {
		return nil, fmt.Errorf("read the request: %w", err)
	}
	id := cmp.Or(requestID, about.newID(workflow))
	digest := fmt.Sprintf("%x", sha256.Sum256(input))
	_, err = c.temporal.ExecuteWorkflow(ctx, temporal.StartWorkflowOptions{
		ID:                                       id,
		TaskQueue:                                c.taskQueue,
		WorkflowIDReusePolicy:                    enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
		Memo:                                     map[string]any{memoDigest: digest},
		StaticSummary:                            about.summary(workflow),
	}, workflow, input)
	operation := Attach[R](c, id)
	switch {
	case sdk.IsWorkflowExecutionAlreadyStartedError(err):
		if err := operation.sameRequest(ctx, workflow, digest); err != nil {
			return nil, err
		}
		operation.Existing = true
	case err != nil:
		return nil, fmt.Errorf("start %s as %q: %w", workflow, id, err)
	}
	return operation, nil
}

// canonical validates a request and spells it in the one way that its digest is taken of.
func canonical(request any) (json.RawMessage, error) {
	value := reflect.Indirect(reflect.ValueOf(request))
	if !value.IsValid() {
		return nil, api.Errorf(api.InvalidRequest, "the request is nil")
	}
	data, err := json.Marshal(request)
	if err != nil {
		return nil, api.Errorf(api.InvalidRequest, "the request can't be written as JSON: %v", err)
	}
	decoded := reflect.New(value.Type()).Interface()
	if err := api.Decode("", data, decoded); err != nil {
		return nil, err
	}
	return json.Marshal(decoded)
}

func (h *Handle) sameRequest(ctx context.Context, workflow, digest string) error {
	described, err := h.client.temporal.DescribeWorkflowExecution(ctx, h.id, "")
	if err != nil {
		return h.failure(err)
	}
	info := described.GetWorkflowExecutionInfo()
	var earlier string
	if payload := info.GetMemo().GetFields()[memoDigest]; payload != nil {
		if err := h.client.converter.FromPayload(payload, &earlier); err != nil {
			return fmt.Errorf("read the memo of %q: %w", h.id, err)
		}
	}
	if info.GetType().GetName() != workflow || earlier != digest {
		return api.Errorf(api.AlreadyExists, "the id %q belongs to a different %s request; choose another id",
			h.id, info.GetType().GetName())
	}
	return nil
}

// subject is what a request is about.
type subject struct {
	api.Target
	DryRun bool `json:"dryRun"`
}

var (
	firstWord = regexp.MustCompile(`^(?:Set|Get)?([A-Z]\w*?)(?:Cluster|Workers|Fleet)?$`)
	// unplain matches what would need quoting in a shell or escaping in Markdown.
	unplain = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
)

// newID gives an id such as upgrade-prod-k3v7q2xa.
func (s subject) newID(workflow string) string {
	verb := firstWord.ReplaceAllString(workflow, "$1")
	if s.DryRun {
		verb = "plan"
	}
	id := fmt.Sprintf("%s %.40s %.8s", verb, cmp.Or(s.Name, s.ID, s.Account), rand.Text())
	return strings.ToLower(unplain.ReplaceAllString(id, "-"))
}

// summary is the line of Markdown that the Temporal UI shows for a run.
func (s subject) summary(workflow string) string {
	code := func(text string) string { return fmt.Sprintf("`%.60s`", unplain.ReplaceAllString(text, " ")) }
	text := workflow
	if cluster := cmp.Or(s.Name, s.ID); cluster != "" {
		text += " " + code(cluster)
	}
	if s.Account != "" {
		text += " in " + code(s.Account)
	}
	if s.DryRun {
		text += " (dry run)"
	}
	return text
}
