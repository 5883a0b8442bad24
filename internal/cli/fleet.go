package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"example.com/slipway/api"
)

const defaultSchedule = "slipway-audit"

// fleetFlags are the flags of the fleet verbs that set no one field.
type fleetFlags struct {
	flags           *pflag.FlagSet
	specs, schedule string
	waves           []string
}

func fleetVerbs() []verb {
	selectFields := []field{
		{"account", "select.accounts"}, {"name", "select.names"}, {"region", "select.regions"}, {"at-version", "select.versions"},
	}
	var ofRollout, ofAudit fleetFlags
	return []verb{
		{
			name: "rollout", group: groupFleet, workflow: api.RolloutFleet, render: rendering(renderRollout), verdict: rolloutVerdict,
			fields: slices.Concat(selectFields, runFields, rolloutFields, []field{
				{"dry-run", "dryRun"}, {"version", "upgrade.version"}, {"control-plane-only", "upgrade.controlPlaneOnly"},
				{"add", "allowList.add"}, {"remove", "allowList.remove"}, {"reload", "reload.pass"}, {"prune", "apply.prune"},
				{"soak", "soak"}, {"concurrency", "concurrency"}, {"per-account", "perAccount"}, {"failure-budget", "failureBudget"},
			}),
			own: func(flags *pflag.FlagSet, _ *call) {
				ofRollout.flags = flags
				flags.StringVar(&ofRollout.specs, "specs", "", "Apply the specs in this `DIR` and the folders below it.")
				flags.StringSliceVar(&ofRollout.waves, "waves", nil, "The sizes of the first waves, such as 1,25%. The rest form a last one.")
			},
			run:  ofRollout.rollout,
			long: "Exits 0 if every cluster is done or unchanged, 2 if the only others are those that the change can't apply to, and else 1.",
			example: `  slipway rollout -f examples/fleet/quarterly-upgrade.yaml --dry-run
  slipway rollout --name 'prod-*' --version patch --waves 1,25% --soak 15m
  slipway rollout --account ovh-sim,ionos-sim --add 198.51.100.0/24
  slipway rollout --specs clusters/`,
		},
		{
			name: "audit", group: groupFleet, workflow: api.AuditFleet, render: rendering(renderAudit), verdict: auditVerdict,
			fields: slices.Concat(selectFields, []field{{"version", "version"}, {"ignore", "ignore"}}),
			own: func(flags *pflag.FlagSet, _ *call) {
				ofAudit.flags = flags
				flags.StringVar(&ofAudit.specs, "specs", "", "Compare with the specs in this `DIR` and the folders below it.")
				flags.StringVar(&ofAudit.schedule, "schedule", "", "Install a Temporal Schedule with this `CRON` line, in place of one audit now. "+
					"Its id is --workflow-id, or "+defaultSchedule+".")
			},
			run:  ofAudit.audit,
			long: "Exits 0 without findings, 2 with some, and 1 on an error.",
			example: `  slipway audit --specs clusters/
  slipway audit --account ibm-sim --version 1.35 -o json
  slipway audit --specs clusters/ --schedule 'CRON_TZ=Europe/Berlin 0 6 * * *'`,
		},
	}
}

func (f *fleetFlags) rollout(ctx context.Context, c *call) error {
	extra := keys{}
	if f.flags.Changed("specs") {
		specs, err := c.readSpecs(ctx, f.specs)
		if err != nil {
			return err
		}
		extra["apply"] = keys{"specs": specs}
	}
	if f.flags.Changed("waves") {
		waves := make([]keys, len(f.waves))
		for i, size := range f.waves {
			waves[i] = keys{"size": size}
		}
		extra["waves"] = waves
	}
	return c.perform(ctx, extra)
}

func (f *fleetFlags) audit(ctx context.Context, c *call) error {
	extra := keys{}
	if f.flags.Changed("specs") {
		specs, err := c.readSpecs(ctx, f.specs)
		if err != nil {
			return err
		}
		extra["specs"] = specs
	}
	if !f.flags.Changed("schedule") {
		return c.perform(ctx, extra)
	}

	request, err := c.request(extra)
	if strings.TrimSpace(f.schedule) == "" {
		err = invalid(`--schedule is empty; give a cron line such as "0 6 * * *"`)
	}
	if err == nil {
		err = c.connect(ctx)
	}
	id := cmp.Or(c.workflowID, defaultSchedule)
	if err == nil {
		err = c.client.ScheduleAudit(ctx, id, f.schedule, *request.(*api.AuditRequest))
	}
	switch {
	case err != nil:
		return err
	case c.wantsJSON():
		c.out.json(struct {
			Schedule string `json:"schedule"`
			Cron     string `json:"cron"`
		}{id, f.schedule})
	default:
		c.out.line("Schedule %s audits at %q. It keeps the specs as they are now; run this again when they change.", id, f.schedule)
		c.out.line("Each audit's id begins with %s-, and slipway attach prints its findings.", id)
	}
	return nil
}

// readSpecs reads every YAML and JSON file under a folder, and reports the faults of all together.
func (a *app) readSpecs(ctx context.Context, dir string) ([]api.Spec, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			paths = append(paths, filepath.Join(dir, path))
		}
		if len(paths) > api.MaxFleetSpecs {
			return fs.SkipAll
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, invalid("--specs %q can't be read as a folder: %v", dir, err)
	case len(paths) == 0:
		return nil, invalid("--specs %q holds no .yaml, .yml or .json file", dir)
	case len(paths) > api.MaxFleetSpecs:
		return nil, invalid("--specs %q holds more than %d specs, which is the limit; split it, such as by account", dir, api.MaxFleetSpecs)
	}

	specs := make([]api.Spec, len(paths))
	var faults api.Faults
	for i, path := range paths {
		file, err := a.readFile(ctx, path)
		if err == nil {
			err = api.Decode(file.Source, file.Data, &specs[i])
		}
		if e, ok := errors.AsType[*api.Error](err); ok && len(e.Faults) > 0 {
			faults = append(faults, e.Faults...)
		} else if err != nil {
			return nil, err
		}
	}
	if data, _ := json.Marshal(specs); len(data) > api.MaxFleetRequestBytes {
		faults.Add("", "the specs take %d KiB as JSON and the limit is %d KiB; split them, such as by account", len(data)>>10, api.MaxFleetRequestBytes>>10)
	}
	return specs, faults.Err()
}

func rolloutVerdict(raw json.RawMessage) error {
	var r api.RolloutResult
	if err := json.Unmarshal(raw, &r); err != nil || r.Complete {
		return err
	}
	fine := r.Counts[api.ClusterDone] + r.Counts[api.ClusterUnchanged] + r.Counts[api.ClusterPlanned]
	if fine > 0 && fine+r.Counts[api.ClusterNotApplicable] == len(r.Clusters) && len(r.Unread) == 0 {
		return errChanges
	}
	return errReported
}

func auditVerdict(raw json.RawMessage) error {
	var r api.AuditResult
	if err := json.Unmarshal(raw, &r); err != nil || len(r.Findings) == 0 {
		return err
	}
	return errChanges
}
