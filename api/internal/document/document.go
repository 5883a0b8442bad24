// Package document reads YAML or JSON into one tree that keeps each scalar's source text and line.
package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 32

// Kind is the shape of a node.
type Kind int

// The kinds of node.
const (
	// Null is a null that was spelt out.
	Null Kind = iota
	// Blank is a YAML key or dash with nothing after it.
	Blank
	Scalar
	List
	Map
)

// Position is a line of a source.
type Position struct {
	Source string
	Line   int
}

// String is "file:line", or empty when the source has no name.
func (p Position) String() string {
	if p.Source == "" || p.Line == 0 {
		return p.Source
	}
	return fmt.Sprintf("%s:%d", p.Source, p.Line)
}

// Node is a value. Aliases share their anchor's nodes, so a tree must not be edited.
type Node struct {
	Position
	Kind Kind
	// Text is a scalar as written, after unquoting: the number 1.30 is "1.30".
	Text   string
	Quoted bool
	Items  []*Node
	// Entries are in the order of the source, with any repeated keys.
	Entries []Entry
}

// Entry is a key with its value.
type Entry struct {
	Position
	Key   string
	Value *Node
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	for _, entry := range n.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return nil
}

// Overlay returns base with the keys of top set over it, map by map.
func Overlay(base, top *Node) *Node {
	if base == nil || base.Kind != Map || top.Kind != Map {
		return top
	}
	merged := *base
	merged.Entries = slices.Clone(base.Entries)
	for _, entry := range top.Entries {
		i := slices.IndexFunc(base.Entries, func(e Entry) bool { return e.Key == entry.Key })
		if i < 0 {
			merged.Entries = append(merged.Entries, entry)
			continue
		}
		entry.Value = Overlay(base.Entries[i].Value, entry.Value)
		merged.Entries[i] = entry
	}
	return &merged
}

// Error says why a source is not one readable document.
type Error struct {
	Position
	Message string
}

func errorAt(at Position, format string, args ...any) *Error {
	return &Error{Position: at, Message: fmt.Sprintf(format, args...)}
}

func tooDeep(at Position) *Error {
	return errorAt(at, "the input is nested more than %d levels deep", maxDepth)
}

// Parse reads one document. Neither it nor what its aliases add may be over limit bytes.
func Parse(source string, data []byte, limit int) (*Node, *Error) {
	whole := Position{Source: source}
	if len(data) > limit {
		return nil, errorAt(whole, "the input is over the limit of %d MiB (%d bytes)", limit>>20, limit)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errorAt(whole, "the input is not UTF-8 text; save it as UTF-8")
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	// JSON allows tabs and escapes in places where YAML does not.
	if json.Valid(text) {
		return parseJSON(source, text)
	}
	return parseYAML(source, string(text), limit)
}
