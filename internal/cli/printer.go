package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/goccy/go-yaml"
)

// printer writes to a stream and keeps the first error. All but write make their text safe for a terminal.
type printer struct {
	w   io.Writer
	err error
}

func (p *printer) write(raw string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, raw)
	}
}

func (p *printer) line(format string, args ...any) {
	p.write(clean(fmt.Sprintf(format, args...)) + "\n")
}

// block writes text after a label, with its further lines indented so that none can pass for a line of our own.
func (p *printer) block(label, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		p.line("%s%s", label, line)
		label = strings.Repeat(" ", len(label))
	}
}

func (p *printer) table(rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = clean(cell)
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // A strings.Builder never fails.
	}
	_ = columns.Flush()
	for line := range strings.Lines(text.String()) {
		p.write(strings.TrimRight(line, " \n") + "\n")
	}
}

func (p *printer) json(value any) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		p.err = err
		return
	}
	// encoding/json lets DEL and the C1 controls through.
	p.write(escape(text.String(), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return escaped.String()
	}))
}

var (
	plainYAML    = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	reservedYAML = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// yaml writes a value with its JSON keys, quoting all text that some reader could take for anything else.
func (p *printer) yaml(value any) {
	var ordered any
	data, err := json.Marshal(value)
	if err == nil {
		err = yaml.UnmarshalWithOptions(data, &ordered, yaml.UseOrderedMap())
	}
	if err == nil {
		data, err = yaml.MarshalWithOptions(ordered, yaml.IndentSequence(true), yaml.CustomMarshaler(func(text string) ([]byte, error) {
			if plainYAML.MatchString(text) && !reservedYAML.MatchString(text) {
				return []byte(text), nil
			}
			return []byte(strconv.Quote(text)), nil
		}))
	}
	if err != nil {
		p.err = err
		return
	}
	p.block("", string(data))
}

// clean spells out each character that a terminal would act on or hide.
func clean(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

func escape(text string, spell func(rune) string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(spell(r))
		}
	}
	return safe.String()
}

var plainShell = regexp.MustCompile(`^[\w./:@=+,-]+$`)

// shellWord quotes text, if need be, for pasting into a shell.
func shellWord(text string) string {
	if plainShell.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
