package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/slipway/api"
	"example.com/slipway/client"
)

// operation keeps its result as JSON, so that -o json prints all that the worker said.
type operation = client.Operation[json.RawMessage]

// perform starts the request and, unless detached, follows it and prints its result.
func (c *call) perform(ctx context.Context, extra keys) error {
	raw, err := c.outcome(ctx, extra)
	if raw == nil {
		return err
	}
	return c.show(c.verb.workflow, raw)
}

// outcome starts the request and returns its result, which is nil after an error or when detached.
func (c *call) outcome(ctx context.Context, extra keys) (json.RawMessage, error) {
	op, err := c.start(ctx, c.workflowID, extra)
	switch {
	case err != nil:
		return nil, err
	case !c.detach:
		return c.follow(ctx, op)
	case c.wantsJSON():
		c.out.json(struct {
			ID  string `json:"id"`
			URL string `json:"url"`
		}{op.ID(), c.linkTo(op.ID())})
	default:
		c.out.line("%s", op.ID())
	}
	if warning := c.workerWarning(ctx, c.taskQueue); warning != "" {
		c.err.line("%s", warning)
	}
	return nil, nil
}

func (c *call) start(ctx context.Context, id string, extra keys) (*operation, error) {
	request, err := c.request(extra)
	if err != nil {
		return nil, err
	}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	// Ctrl-C must not cut the call short, or nobody would know whether the run has started.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	op, err := client.Start[json.RawMessage](ctx, c.client, c.verb.workflow, id, request)
	if err != nil {
		return nil, err
	}
	c.announce(op.ID())
	if op.Existing {
		c.err.line("This request was already made under this id; it is not run again.")
	}
	return op, nil
}

func (a *app) announce(id string) {
	a.err.line("Workflow %s", id)
	a.err.line("%s", a.linkTo(id))
}

// show prints a workflow's result.
func (a *app) show(workflow string, raw json.RawMessage) error {
	var v verb
	for _, candidate := range verbs() {
		if candidate.workflow == workflow {
			v = candidate
		}
	}
	if v.render == nil || a.wantsJSON() {
		a.out.json(raw)
	} else if err := v.render(a.out, raw); err != nil {
		return err
	}
	if v.verdict == nil {
		return nil
	}
	return v.verdict(raw)
}

func plan(ctx context.Context, c *call) error {
	raw, err := c.outcome(ctx, keys{"dryRun": true})
	if raw == nil {
		return err
	}
	var result api.Result
	if err := errors.Join(json.Unmarshal(raw, &result), c.show(c.verb.workflow, raw)); err != nil {
		return err
	}
	if result.Changed {
		return errChanges
	}
	return nil
}

// preview shows a dry run ahead of a question. One with nothing to change is printed as the command's result.
func (c *call) preview(ctx context.Context) (api.Result, error) {
	var result api.Result
	op, err := c.start(ctx, "", keys{"dryRun": true})
	if err != nil {
		return result, err
	}
	raw, err := c.follow(ctx, op)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(raw, &result); err != nil {
		return result, err
	}
	if !result.Changed {
		return result, c.show(c.verb.workflow, raw)
	}
	// The question takes the place of the hint on how to run the plan.
	unhinted := result
	unhinted.PlanDigest = ""
	renderResult(c.err, unhinted)
	return result, nil
}

func apply(ctx context.Context, c *call) error {
	if wish := c.peek(); !c.Interactive || c.file == "-" || c.yes || wish.DryRun || wish.ExpectPlan != "" {
		return c.perform(ctx, nil)
	}
	// A dry run needs less than the real one, whose faults should not wait until after the question.
	if _, err := c.request(nil); err != nil {
		return err
	}
	shown, err := c.preview(ctx)
	if err != nil || !shown.Changed {
		return err
	}
	answer, err := c.ask(ctx, "Apply this plan? [y/N]")
	if err != nil {
		return err
	}
	if !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes") {
		return errors.New("not confirmed; nothing was changed")
	}
	return c.perform(ctx, keys{"expectPlan": shown.PlanDigest})
}

func deleteCluster(ctx context.Context, c *call) error {
	if wish := c.peek(); !c.Interactive || c.file == "-" || wish.DryRun || wish.Confirm != "" {
		return c.perform(ctx, nil)
	}
	shown, err := c.preview(ctx)
	if err != nil || !shown.Changed {
		return err
	}
	if shown.Cluster == nil {
		return errors.New("the plan does not say which cluster would go; give --confirm")
	}
	name, id := shown.Cluster.Name, shown.Cluster.ID
	answer, err := c.ask(ctx, fmt.Sprintf("Type the cluster's name, %s, to delete it:", name))
	if err != nil {
		return err
	}
	if answer == "" || answer != name && answer != id {
		return errors.New("that is not the cluster's name; nothing was deleted")
	}
	// The id holds the delete to the cluster that was shown, whatever has taken its name since.
	return c.perform(ctx, keys{"id": id, "confirm": answer})
}

func describe(ctx context.Context, c *call) error {
	if !c.specOnly {
		return c.perform(ctx, nil)
	}
	raw, err := c.outcome(ctx, nil)
	if raw == nil {
		return err
	}
	var described struct {
		Spec     json.RawMessage `json:"spec"`
		Warnings []string        `json:"warnings"`
	}
	if err := json.Unmarshal(raw, &described); err != nil {
		return err
	}
	renderWarnings(c.err, described.Warnings)
	if c.wantsJSON() {
		c.out.json(described.Spec)
	} else {
		c.out.yaml(described.Spec)
	}
	return nil
}
