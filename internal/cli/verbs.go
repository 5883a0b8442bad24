package cli

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/spf13/pflag"

	"example.com/slipway/api"
)

// verb is a command that starts a workflow.
type verb struct {
	name, group, workflow string
	// short replaces the workflow's summary.
	short, long, example string
	// fields are the flags that set fields of the request. A verb with a name field takes it as its argument.
	fields []field
	// own adds the flags that are no part of the request.
	own func(*pflag.FlagSet, *call)
	// run replaces the usual course, which is to start the request, follow it and print its result.
	run func(context.Context, *call) error
	// render prints the result as text.
	render func(*printer, json.RawMessage) error
	// verdict, if set, turns a result into the exit code.
	verdict func(json.RawMessage) error
}

var (
	accountField = []field{{"account", "account"}}
	targetFields = []field{{"account", "account"}, {"id", "id"}}
	runFields    = []field{
		{"timeout", "timeout"}, {"lock-timeout", "lockTimeout"}, {"on-trouble", "onTrouble"},
		{"waive", "waive"}, {"not-after", "notAfter"},
	}
	changeFields  = slices.Concat(runFields, []field{{"dry-run", "dryRun"}, {"expect-plan", "expectPlan"}})
	rolloutFields = []field{
		{"max-unavailable", "rollout.maxUnavailable"}, {"drain", "rollout.drain"},
		{"drain-timeout", "rollout.drainTimeout"}, {"pools", "rollout.pools"},
	}
	applyFields = slices.Concat(targetFields, rolloutFields, []field{
		{"prune", "prune"}, {"allow-replace", "allowReplace"}, {"confirm", "confirm"}, {"allow-open", "allowOpen"},
		{"workers-use-private", "workersUsePrivate"}, {"reapply", "reapply"},
	})
)

func verbs() []verb {
	result := rendering(renderResult)
	return append([]verb{
		{
			name: "provision", group: groupChange, workflow: api.ProvisionCluster, render: result,
			fields: slices.Concat(accountField, changeFields, []field{{"version", "version"}, {"region", "region"}}),
			example: `  slipway provision -f examples/ovh/provision.json
  slipway provision staging -f template.yaml --account ovh-sim --detach`,
		},
		{
			name: "apply", group: groupChange, workflow: api.ApplyCluster, render: result, run: apply,
			fields: slices.Concat(applyFields, changeFields),
			own: func(flags *pflag.FlagSet, c *call) {
				flags.BoolVarP(&c.yes, "yes", "y", false, "Do not show the plan and ask first.")
			},
			long: "On a terminal it shows the plan and asks first. The run is refused if its plan has changed since.",
			example: `  slipway apply -f cluster.yaml
  slipway apply -f cluster.yaml --prune --yes`,
		},
		{
			name: "plan", group: groupChange, workflow: api.ApplyCluster, render: result, run: plan,
			fields: slices.Concat(applyFields, runFields),
			short:  "Show what apply would change.",
			long:   "Exits 0 if nothing would change, 2 if something would, and 1 on an error.",
			example: `  slipway plan -f cluster.yaml
  slipway plan -f cluster.yaml --prune -o json`,
		},
		{
			name: "upgrade", group: groupChange, workflow: api.UpgradeCluster, render: result,
			fields: slices.Concat(targetFields, changeFields, rolloutFields,
				[]field{{"version", "version"}, {"control-plane-only", "controlPlaneOnly"}}),
			example: `  slipway upgrade prod --account ovh-sim --version 1.35
  slipway upgrade prod --account ibm-sim --version patch --max-unavailable 10% --dry-run`,
		},
		{
			name: "endpoints", group: groupChange, workflow: api.SetEndpoints, render: result,
			fields: slices.Concat(targetFields, changeFields, rolloutFields, []field{
				{"public", "public"}, {"private", "private"}, {"refresh-api-servers", "refreshApiServers"},
				{"reload-workers", "reloadWorkers"}, {"workers-use-private", "workersUsePrivate"},
			}),
			example: `  slipway endpoints prod --account ibm-sim --private=true --public=false`,
		},
		{
			name: "allow-list", group: groupChange, workflow: api.SetAllowList, render: result,
			fields: slices.Concat(targetFields, changeFields,
				[]field{{"set", "set"}, {"add", "add"}, {"remove", "remove"}, {"allow-open", "allowOpen"}}),
			example: `  slipway allow-list prod --account ovh-sim --add 203.0.113.7 --remove 198.51.100.0/24
  slipway allow-list prod --account ovh-sim --set '' --allow-open`,
		},
		{
			name: "reload", group: groupChange, workflow: api.ReloadWorkers, render: result,
			fields:  slices.Concat(targetFields, changeFields, rolloutFields, []field{{"workers", "workers"}}),
			example: `  slipway reload prod --account ibm-sim --pools default --max-unavailable 1`,
		},
		{
			name: "delete", group: groupChange, workflow: api.DeleteCluster, render: result, run: deleteCluster,
			fields: slices.Concat(targetFields, changeFields,
				[]field{{"confirm", "confirm"}, {"delete-storage", "deleteStorage"}, {"if-exists", "ifExists"}}),
			long: "Without --confirm, on a terminal it shows the plan and asks for the cluster's name; elsewhere it fails.",
			example: `  slipway delete staging --account ovh-sim
  slipway delete staging --account ovh-sim --confirm staging --if-exists`,
		},
		{
			name: "describe", group: groupRead, workflow: api.DescribeCluster, render: rendering(renderDescription), run: describe,
			fields: targetFields,
			own: func(flags *pflag.FlagSet, c *call) {
				flags.BoolVar(&c.specOnly, "spec", false, "Print only the spec, as YAML or with -o json as JSON.")
			},
			example: `  slipway describe prod --account ovh-sim
  slipway describe prod --account ovh-sim --spec > prod.yaml`,
		},
		{
			name: "clusters", group: groupRead, workflow: api.ListClusters, render: rendering(renderClusters),
			fields:  accountField,
			example: `  slipway clusters --account ovh-sim`,
		},
		{
			name: "kubeconfig", group: groupRead, workflow: api.GetKubeconfig, run: kubeconfig,
			render: rendering(func(p *printer, k api.Kubeconfig) { p.block("", k.Encrypted) }),
			fields: slices.Concat(targetFields, []field{{"endpoint-type", "endpointType"}, {"recipient", "recipient"}}),
			own: func(flags *pflag.FlagSet, c *call) {
				flags.StringVar(&c.outFile, "out", "", "The `FILE` to write, or - for stdout. Default NAME.kubeconfig.")
				flags.BoolVar(&c.force, "force", false, "Replace the file if it exists.")
			},
			short: "Write a cluster's kubeconfig to a file that only you can read.",
			long: "The kubeconfig passes through Temporal encrypted to a key that never leaves this process.\n" +
				"With --recipient it is printed instead, still encrypted to that key.",
			example: `  slipway kubeconfig prod --account ovh-sim
  slipway kubeconfig prod --account ibm-sim --endpoint-type private --out ~/.kube/prod --force`,
		},
	}, fleetVerbs()...)
}

// rendering adapts the renderer of one type of result.
func rendering[R any](render func(*printer, R)) func(*printer, json.RawMessage) error {
	return func(p *printer, raw json.RawMessage) error {
		var result R
		if err := json.Unmarshal(raw, &result); err != nil {
			return err
		}
		render(p, result)
		return nil
	}
}
