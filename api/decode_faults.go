package api

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/slipway/api/internal/document"
)

// These keep an error small, whatever the input.
const (
	maxFaults  = 100
	maxEcho    = 80
	maxMessage = 600
)

// decoder gathers the faults of one document and knows where each field was written.
type decoder struct {
	faults Faults
	// count includes the faults past maxFaults.
	count     int
	faulty    map[string]bool
	positions map[string]document.Position
}

func (d *decoder) full() bool { return d.count >= maxFaults }

func (d *decoder) fault(at document.Position, path, format string, args ...any) {
	d.add(at, Fault{Field: path, Message: fmt.Sprintf(format, args...)})
}

func (d *decoder) add(at document.Position, fault Fault) {
	d.faulty[fault.Field] = true
	if !d.full() {
		fault.Position = printable(at.String())
		fault.Field = printable(clip(fault.Field, maxMessage))
		fault.Message = printable(clip(fault.Message, maxMessage))
		d.faults = append(d.faults, fault)
	}
	d.count++
}

func (d *decoder) err() error {
	if more := d.count - len(d.faults); more > 0 {
		d.faults.Add("", "and %d more faults", more)
	}
	return d.faults.Err()
}

// position finds where a field was written or, if it was not, the nearest object around it.
func (d *decoder) position(path string) document.Position {
	for {
		if at, ok := d.positions[path]; ok || path == "" {
			return at
		}
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
}

func joinPath(path, field string) string {
	if path == "" || field == "" || field[0] == '[' {
		return path + field
	}
	return path + "." + field
}

func elementPath(path, name string) string { return path + "[" + pathName(name) + "]" }

func pathName(name string) string {
	if name == "" || len(name) > maxEcho || printable(name) != name {
		return quote(name)
	}
	return name
}

// quote shows a user's text in a message.
func quote(text string) string { return strconv.Quote(clip(text, maxEcho)) }

func clip(text string, runes int) string {
	if utf8.RuneCountInString(text) <= runes {
		return text
	}
	return fmt.Sprintf("%.*s...", runes, text)
}

// printable spells out each character that a terminal would act on or hide.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
