package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/slipway/api"
)

// field is a flag that sets the request's field at a path. Its type and help come from the request's schema.
type field struct{ flag, path string }

// keys is part of a request.
type keys map[string]any

// call is one use of a verb.
type call struct {
	*app
	verb verb
	// layers are the request's file, if any, and its flags.
	layers []api.Layer

	file, workflowID, outFile    string
	detach, yes, specOnly, force bool
}

func workflowNamed(name string) api.Workflow {
	return api.Workflows[slices.IndexFunc(api.Workflows, func(w api.Workflow) bool { return w.Name == name })]
}

func (a *app) verbCommand(v verb) *cobra.Command {
	c := &call{app: a, verb: v}
	workflow := workflowNamed(v.workflow)
	if v.short == "" {
		v.short = workflow.Summary
	}
	cmd := &cobra.Command{
		Use: v.name, GroupID: v.group, Short: strings.TrimSuffix(v.short, "."), Example: v.example,
		Long:              strings.TrimSpace(v.short + "\n" + v.long),
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.gather(cmd.Context(), cmd.Flags(), args); err != nil {
				return err
			}
			if v.run != nil {
				return v.run(cmd.Context(), c)
			}
			return c.perform(cmd.Context(), nil)
		},
	}
	schema := api.Schema(workflow.New())
	if schema.Properties["name"] != nil {
		cmd.Use, cmd.Args = v.name+" [NAME]", clusterName
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.file, "file", "f", "", "Read the request from a YAML or JSON `FILE`, or - for stdin. Flags override its fields.")
	flags.StringVar(&c.workflowID, "workflow-id", "", "The operation's `ID`. Repeating a command with it joins the first run.")
	flags.BoolVar(&c.detach, "detach", false, "Print the operation's id and return at once.")
	for _, f := range v.fields {
		f.declare(cmd, schema)
	}
	if v.own != nil {
		v.own(flags, c)
	}
	return cmd
}

// clusterName takes one name at most. It catches "--public false", which would otherwise turn the flag on.
func clusterName(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		if slices.Contains([]string{"true", "false"}, strings.ToLower(arg)) {
			return invalid("%q stands alone; join it to its flag with =, as in --drain=false", arg)
		}
	}
	if len(args) > 1 {
		return invalid("give one cluster name, not %q; separate the entries of a list with commas", args)
	}
	return nil
}

func (f field) declare(cmd *cobra.Command, schema *jsonschema.Schema) {
	for key := range strings.SplitSeq(f.path, ".") {
		schema = schema.Properties[key]
	}
	usage, values := schema.Description, schema
	if schema.Items != nil {
		values = schema.Items
	}
	var choices []string
	for _, choice := range values.Enum {
		choices = append(choices, fmt.Sprint(choice))
	}
	if choices != nil {
		usage += " Values: " + strings.Join(choices, ", ") + "."
	}
	switch schema.Type {
	case "boolean":
		cmd.Flags().Bool(f.flag, false, usage)
	case "array":
		cmd.Flags().StringSlice(f.flag, nil, usage)
	default:
		cmd.Flags().String(f.flag, "", usage)
	}
	if schema.Type != "boolean" {
		complete(cmd, f.flag, choices...)
	}
}

// set stores a flag's value under the field's path.
func (f field) set(request keys, flag *pflag.Flag) {
	path := strings.Split(f.path, ".")
	for _, key := range path[:len(path)-1] {
		if request[key] == nil {
			request[key] = keys{}
		}
		request = request[key].(keys)
	}
	key := path[len(path)-1]
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		request[key] = append([]string{}, list.GetSlice()...)
	} else if flag.Value.Type() == "bool" {
		request[key] = flag.Value.String() == "true"
	} else {
		request[key] = flag.Value.String()
	}
}

// gather reads the request's file, flags and argument.
func (c *call) gather(ctx context.Context, flags *pflag.FlagSet, args []string) error {
	if flags.Changed("workflow-id") && strings.TrimSpace(c.workflowID) == "" {
		return invalid("--workflow-id is empty; give an id or leave the flag out")
	}
	given := keys{}
	for _, f := range c.verb.fields {
		if flags.Changed(f.flag) {
			f.set(given, flags.Lookup(f.flag))
		}
	}
	if len(args) > 0 {
		given["name"] = args[0]
	}
	if flags.Changed("file") {
		file, err := c.readFile(ctx, c.file)
		if err != nil {
			return err
		}
		c.layers = append(c.layers, file)
		// An id outranks a name, so the file would pick another cluster than the one on the command line.
		if inFile := c.peek(); inFile.ID != "" && len(args) > 0 && args[0] != inFile.Name && !flags.Changed("id") {
			return invalid("%s picks its cluster by id, so the name %q would not choose it; remove one of the two", file.Source, args[0])
		}
	}
	c.layers = append(c.layers, given.layer())
	return nil
}

// readFile reads a request, and no more of it than shows that it is too large.
func (a *app) readFile(ctx context.Context, path string) (api.Layer, error) {
	source, in := "stdin", a.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return api.Layer{}, invalid("can't read the request: %v", err)
		}
		defer func() { _ = file.Close() }()
		source, in = path, file
	}
	data, err := interruptibly(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(in, api.MaxRequestBytes+1)) })
	if err != nil {
		return api.Layer{}, invalid("can't read the request: %v", err)
	}
	return api.Layer{Source: source, Data: data}, nil
}

func (k keys) layer() api.Layer {
	data, _ := json.Marshal(k) // It holds only flags' values and decoded specs.
	return api.Layer{Data: data}
}

// request decodes the request, with extra keys over all others.
func (c *call) request(extra keys) (any, error) {
	layers := c.layers
	if extra != nil {
		layers = append(slices.Clip(layers), extra.layer())
	}
	request := workflowNamed(c.verb.workflow).New()
	return request, api.DecodeLayers(request, layers...)
}

// intent holds the fields that decide a verb's course.
type intent struct {
	api.Target
	api.Options
	Confirm   string `json:"confirm"`
	Recipient string `json:"recipient"`
}

// peek reads those fields from a request that may not be complete yet. Faults are left to [call.request].
func (c *call) peek() intent {
	var i intent
	_ = api.DecodeLayers(&i, c.layers...)
	return i
}
