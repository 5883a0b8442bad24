package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/slipway/api"
)

// workflowFlag adds --workflow, and returns the function that resolves it.
func workflowFlag(cmd *cobra.Command) func() (api.Workflow, error) {
	var names []string
	for _, v := range verbs() {
		names = append(names, v.name)
	}
	chosen := cmd.Flags().String("workflow", "apply", "The kind of request: a `VERB` such as upgrade, or a workflow's name.")
	complete(cmd, "workflow", names...)
	return func() (api.Workflow, error) {
		for _, v := range verbs() {
			if strings.EqualFold(*chosen, v.name) || strings.EqualFold(*chosen, v.workflow) {
				return workflowNamed(v.workflow), nil
			}
		}
		return api.Workflow{}, invalid("--workflow %q is unknown; choose one of %s", *chosen, join(names))
	}
}

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "validate -f FILE", Short: "Check a request without Temporal or a cloud", GroupID: groupOffline, Args: cobra.NoArgs,
		Long: "Check a request without Temporal or a cloud. With -o json, print it as it was understood.\n" +
			"What depends on the account's cloud or on the live cluster is checked by plan.",
		Example: "  slipway validate -f cluster.yaml\n  slipway validate -f upgrade.json --workflow upgrade",
	}
	path := cmd.Flags().StringP("file", "f", "", "The YAML or JSON `FILE`, or - for stdin.")
	chosen := workflowFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		workflow, err := chosen()
		if err != nil {
			return err
		}
		if *path == "" {
			return invalid("give the request with -f FILE")
		}
		file, err := a.readFile(cmd.Context(), *path)
		if err != nil {
			return err
		}
		request := workflow.New()
		if err := api.Decode(file.Source, file.Data, request); err != nil {
			return err
		}
		if a.wantsJSON() {
			a.out.json(request)
		} else {
			a.out.line("%s is a valid %s request.", file.Source, workflow.Name)
		}
		return nil
	}
	return cmd
}

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "schema", Short: "Print a request's JSON Schema, for editors", GroupID: groupOffline, Args: cobra.NoArgs,
		Example: "  slipway schema > slipway.schema.json\n  slipway schema --workflow upgrade",
	}
	chosen := workflowFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		workflow, err := chosen()
		if err != nil {
			return err
		}
		schema := api.Schema(workflow.New())
		schema.Title, schema.Description = workflow.Name, workflow.Summary
		a.out.json(schema)
		return nil
	}
	return cmd
}
