package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"example.com/slipway/api"
	"example.com/slipway/client"
	"example.com/slipway/internal/tfimport"
)

// describers is how many clusters of a live account are read at once.
const describers = 4

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import", Short: "Write a spec for each cluster of a Terraform state or a live account", GroupID: groupRead, Args: cobra.NoArgs,
		Long: "Write a spec for each cluster of a Terraform or OpenTofu state or, without -f, of a live account.\n" +
			"Reading a state needs neither Temporal nor a cloud. No secret is copied, and no cluster is changed.\n\n" +
			"A state with several clouds or projects takes --account SELECTOR=NAME for each. A selector is a cloud\n" +
			"(ovh, ionos, ibm), CLOUD:PROJECT, or the address of a module or a resource. The closest one wins.",
		Example: `  slipway import --account ovh-sim --out clusters
  slipway import -f terraform.tfstate --account ovh-sim --out clusters
  tofu show -json | slipway import -f - --account ovh=ovh-sim --account ibm=ibm-sim --out clusters`,
	}
	flags := cmd.Flags()
	path := flags.StringP("file", "f", "", "A state `FILE` or the output of show -json, or - for stdin.")
	entries := flags.StringArray("account", nil, "The clusters' account, as `[SELECTOR=]NAME`. May be repeated.")
	dir := flags.String("out", ".", "The `DIR` to write the specs to.")
	force := flags.Bool("force", false, "Replace files that exist and differ.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		accounts, err := tfimport.ParseAccounts(*entries)
		var found *tfimport.Import
		switch {
		case err != nil:
			return invalid("%v", err)
		case *dir == "":
			return invalid("--out is empty; give a folder, or leave the flag out for this one")
		case flags.Changed("file"):
			found, err = a.importState(cmd.Context(), *path, accounts)
		case len(accounts) != 1 || accounts[""] == "":
			return invalid("give a state with -f FILE, or one live account with --account NAME")
		default:
			found, err = a.importAccount(cmd.Context(), accounts[""])
		}
		if err != nil {
			return err
		}
		files, err := writeSpecs(*dir, found.Clusters, *force)
		if err != nil {
			return err
		}
		return a.reportImport(found, files)
	}
	return cmd
}

func (a *app) importState(ctx context.Context, path string, accounts tfimport.Accounts) (*tfimport.Import, error) {
	source, in := "stdin", a.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, invalid("can't read the state: %v", err)
		}
		defer func() { _ = file.Close() }()
		source, in = path, file
	}
	found, err := interruptibly(ctx, func() (*tfimport.Import, error) { return tfimport.FromState(in, accounts) })
	if err != nil {
		return nil, invalid("%s: %v", source, err)
	}
	return found, nil
}

func (a *app) importAccount(ctx context.Context, account string) (*tfimport.Import, error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	op, err := client.Start[json.RawMessage](ctx, a.client, api.ListClusters, "", api.ListRequest{Account: account})
	if err != nil {
		return nil, err
	}
	a.announce(op.ID())
	raw, err := a.follow(ctx, op)
	if err != nil {
		return nil, err
	}
	var list api.ClusterList
	if err := json.Unmarshal(raw, &list); err != nil {
		return nil, err
	}
	described, failures := make([]api.Description, len(list.Clusters)), make([]error, len(list.Clusters))
	var group errgroup.Group
	group.SetLimit(describers)
	for i, c := range list.Clusters {
		a.err.line("Reading %s (%d of %d)", cmp.Or(c.Name, c.ID), i+1, len(list.Clusters))
		group.Go(func() error {
			op, err := a.client.Describe(ctx, "", api.DescribeRequest{Target: api.Target{Account: account, ID: c.ID}})
			if err == nil {
				described[i], err = op.Wait(ctx)
			}
			failures[i] = err
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	found := &tfimport.Import{}
	for i, c := range list.Clusters {
		name, warnings := cmp.Or(c.Name, c.ID), described[i].Warnings
		if failures[i] != nil {
			found.Failed = append(found.Failed, tfimport.Note{About: name, Reason: failures[i].Error()})
			continue
		}
		if now := described[i].Cluster; !now.Settled {
			warnings = append(warnings, "it is not settled ("+now.Status+"), so its spec may soon be out of date")
		}
		for _, warning := range warnings {
			found.Warnings = append(found.Warnings, tfimport.Note{About: name, Reason: warning})
		}
		found.Add(&tfimport.Cluster{Spec: described[i].Spec, Source: name})
	}
	return found, nil
}

// reportImport prints the files as the result. It fails unless every cluster, and at least one, has its file.
func (a *app) reportImport(found *tfimport.Import, files []specFile) error {
	notes := func(label string, notes []tfimport.Note) {
		for _, note := range notes {
			a.err.block(label, note.About+": "+note.Reason)
		}
	}
	notes("Skipped ", found.Skipped)
	notes("Warning: ", found.Warnings)
	notes("Failed ", found.Failed)
	var err error
	switch {
	case len(found.Failed) > 0:
		err = fmt.Errorf("%d of %d clusters could not be imported", len(found.Failed), len(found.Failed)+len(files))
	case len(files) == 0:
		err = api.Errorf(api.NotFound, "found no cluster to import")
	}
	switch {
	case !a.wantsJSON():
		for _, file := range files {
			a.out.line("%s", file.Path)
		}
	case err == nil:
		a.out.json(struct {
			Files    []specFile      `json:"files"`
			Skipped  []tfimport.Note `json:"skipped,omitempty"`
			Warnings []tfimport.Note `json:"warnings,omitempty"`
		}{files, found.Skipped, found.Warnings})
	}
	if err == nil {
		a.err.line("Check each spec: slipway plan -f %s", shellWord(files[0].Path))
	}
	return err
}
