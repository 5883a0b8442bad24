package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

// size is an account, and the one cluster in it that each caller takes through its life.
type size struct {
	name              string
	clusters, workers int
}

// caller is a way to run a workflow to its end. Only the Go client returns the workflow's id.
type caller struct {
	name string
	run  func(*testing.T, rig, request) string
}

func callers(t *testing.T) []caller {
	all := []caller{
		{"Go client", func(t *testing.T, r rig, q request) string { id, _ := q.run(t, r); return id }},
		{"slipway", func(t *testing.T, r rig, q request) string {
			harness.Stdout(t, starter(t, r, q.verb, q.input))
			return ""
		}},
	}
	program := os.Getenv(testenv.TemporalCLI)
	if program == "" {
		say(t, "set "+testenv.TemporalCLI+" to time the temporal CLI")
		return all
	}
	return append(all, caller{"temporal", func(t *testing.T, r rig, q request) string {
		cmd := exec.CommandContext(t.Context(), program, "workflow", "execute", "--address", r.Dev.Temporal,
			"--task-queue", r.TaskQueue, "--type", q.workflow, "--input-file", saved(t, q.input))
		cmd.Env = []string{"HOME=" + t.TempDir()}
		harness.Stdout(t, cmd)
		return ""
	}})
}

// sizes runs each workflow through each caller, among ever more clusters and on ever more workers, on a cloud that takes no time.
func sizes(t *testing.T) {
	all := sized(
		[]size{{"1 cluster, 3 workers", 1, 3}, {"50 clusters", 50, 3}, {"1,000 clusters", 1000, 3}, {"30 workers", 1, 30}, {"500 workers", 1, 500}},
		[]size{{"1 cluster, 3 workers", 1, 3}, {"5 clusters", 5, 3}},
	)
	ways, columns, names := callers(t), []string{"Cloud", "Workflow"}, []string{}
	for _, s := range all {
		columns = append(columns, s.name)
	}
	for _, way := range ways {
		names = append(names, way.name)
	}
	seconds := &table{title: "Seconds: " + strings.Join(names, " / "), columns: columns}
	costs := &table{title: "Requests / history events", columns: columns}

	// Between them these two have every workflow, the dearest list and the longest rolls.
	for _, kind := range []harness.Kind{harness.KindOVH, harness.KindClassic} {
		var lives []life
		for _, s := range all {
			if !t.Run(fmt.Sprint(kind, " ", s.name), func(t *testing.T) { lives = append(lives, live(t, kind, s, ways)) }) {
				t.FailNow()
			}
		}
		line := func(to *table, label string, cell func(life) any) {
			cells := []any{cloudNames[kind], label}
			for _, l := range lives {
				cells = append(cells, cell(l))
			}
			results.addLine(t, to, cells...)
		}
		for _, workflow := range lives[0].workflows {
			line(seconds, workflow, func(l life) any { return strings.Join(l.seconds[workflow], " / ") })
			line(costs, workflow, func(l life) any { return l.costs[workflow] })
		}
		line(costs, "The worker's peak MiB", func(l life) any { return l.peak })
	}
}

// life is what the journeys of one size took, by workflow.
type life struct {
	workflows []string
	seconds   map[string][]string
	costs     map[string]string
	peak      float64
}

func live(t *testing.T, kind harness.Kind, s size, ways []caller) life {
	r := newRig(t, harness.Options{Dev: harness.StartDev(t), Speed: instant})
	others := slices.Repeat([]api.Spec{withWorkers(t, kind, s.workers)}, s.clusters-1)
	for i := range others {
		others[i].Name = clusterName(i)
	}
	r.Seed(others...)

	l := life{seconds: map[string][]string{}, costs: map[string]string{}}
	for lap, way := range ways {
		for q := range r.journey(t, kind, s.workers, lap) {
			var id string
			before := r.Sim.Totals().Requests
			l.seconds[q.workflow] = append(l.seconds[q.workflow], number(timed(func() { id = way.run(t, r, q) })))
			if id != "" {
				l.workflows = append(l.workflows, q.workflow)
				l.costs[q.workflow] = fmt.Sprint(r.Sim.Totals().Requests-before, " / ", r.history(t, id).events)
			}
		}
	}
	l.peak = usageOf(t, r.worker).peak
	return l
}
