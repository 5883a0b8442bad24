package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
)

// figure is one measure of one piece of work. Less is better, and zero stands for none.
type figure struct {
	work, unit  string
	ours        float64
	limit, peer float64
	// derived says that the peer's figure comes from reading its source, not from running it.
	derived bool
	// target is the most that ours may be.
	target float64
	note   string
}

func (f figure) verdict() string {
	switch {
	case f.target == 0:
		return ""
	case f.ours > f.target:
		return "MISSED"
	}
	return "met"
}

func (f figure) cells() []string {
	amount := func(value float64) string {
		if value == 0 {
			return ""
		}
		return number(value) + " " + f.unit
	}
	peer, ratio := amount(f.peer), ""
	if f.derived {
		peer += " (derived)"
	}
	if f.peer > 0 && f.ours > 0 {
		ratio = fmt.Sprintf("%.2fx", f.peer/f.ours)
	}
	return []string{f.work, number(f.ours) + " " + f.unit, amount(f.limit), peer, ratio, amount(f.target), f.verdict(), f.note}
}

// table holds figures that have no peer.
type table struct {
	title   string
	columns []string
	lines   [][]string
}

// report collects what the rows find. It prints each finding at once, in case the run is cut short.
type report struct {
	mu      sync.Mutex
	figures []figure
	tables  []*table
}

var results report

// say prints a line without the noise of go test -v.
func say(t *testing.T, text string) { fmt.Printf("%s: %s\n", strings.Split(t.Name(), "/")[2], text) }

func (r *report) add(t *testing.T, f figure) {
	say(t, strings.Join(f.cells(), " | "))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.figures = append(r.figures, f)
	slices.SortStableFunc(r.figures, func(a, b figure) int { return cmp.Compare(a.work, b.work) })
}

func (r *report) addLine(t *testing.T, to *table, values ...any) {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = fmt.Sprint(value)
		if f, ok := value.(float64); ok {
			cells[i] = number(f)
		}
	}
	say(t, strings.Join(cells, " | "))
	r.mu.Lock()
	defer r.mu.Unlock()
	if to.lines == nil {
		r.tables = append(r.tables, to)
	}
	to.lines = append(to.lines, cells)
}

func (r *report) markdown() string {
	targets := &table{title: "Targets", columns: []string{"Work", "Slipway", "Limit", "Peer", "Peer / Slipway", "Target", "Result", "Note"}}
	for _, f := range r.figures {
		targets.lines = append(targets.lines, f.cells())
	}
	var text strings.Builder
	for _, each := range append([]*table{targets}, r.tables...) {
		if len(each.lines) == 0 {
			continue
		}
		fmt.Fprintf(&text, "## %s\n\n", each.title)
		out := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
		for _, cells := range slices.Concat([][]string{each.columns, slices.Repeat([]string{"---"}, len(each.columns))}, each.lines) {
			_, _ = fmt.Fprintf(out, "| %s\t|\n", strings.Join(cells, "\t| "))
		}
		_ = out.Flush() // a strings.Builder never fails
		text.WriteString("\n")
	}
	return text.String()
}

// number keeps about three digits.
func number(value float64) string {
	decimals := 0
	switch {
	case value == float64(int(value)):
	case value < 10:
		decimals = 2
	case value < 100:
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value / float64(len(values))
	}
	return sum
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
