package document

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The parser's cost grows with the square of a map's size, and with the length of the path to each node.
const (
	maxTokens   = 50_000
	maxKeyBytes = 512
)

type yamlReader struct {
	source  string
	anchors map[string]anchor
	// size counts the bytes read so far, with aliases expanded.
	size, limit int
}

type anchor struct {
	node *Node
	size int
}

func parseYAML(source, text string, limit int) (node *Node, fault *Error) {
	whole := Position{Source: source}
	defer func() {
		// The library panics on some malformed input.
		if recover() != nil {
			node, fault = nil, errorAt(whole, "not valid YAML or JSON")
		}
	}()
	r := yamlReader{source: source, anchors: map[string]anchor{}, limit: 2 * limit}
	tokens, fault := r.content(lexer.Tokenize(text))
	if fault == nil {
		fault = r.bound(tokens)
	}
	if fault != nil {
		return nil, fault
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		if syntax, ok := errors.AsType[yaml.Error](err); ok {
			at := r.at(syntax.GetToken())
			return nil, errorAt(at, "not valid YAML or JSON: %s%s", syntax.GetMessage(), hint(text, at.Line))
		}
		return nil, errorAt(whole, "not valid YAML or JSON")
	}
	if len(file.Docs) != 1 || file.Docs[0].Body == nil {
		return nil, errorAt(whole, "the input is empty; write one YAML or JSON object")
	}
	return r.value(file.Docs[0].Body)
}

// hint names the causes of a syntax error that are hard to see, or that the parser's message leaves out.
func hint(text string, line int) string {
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	switch text := strings.TrimLeft(lines[line-1], " "); {
	case strings.HasPrefix(strings.TrimSpace(text), "//"):
		return "; start a comment with #"
	case strings.Contains(text, "\u00a0"):
		return "; replace the line's no-break spaces with plain ones"
	case strings.HasPrefix(text, "\t"):
		return "; YAML is indented with spaces, not tabs"
	}
	return ""
}

func (r *yamlReader) at(t *token.Token) Position {
	if t == nil || t.Position == nil {
		return Position{Source: r.source}
	}
	return Position{r.source, t.Position.Line}
}

// content returns the tokens of the one document. The parser would drop all that follows an empty one.
func (r *yamlReader) content(tokens token.Tokens) (token.Tokens, *Error) {
	var kept token.Tokens
	ended, directiveLine := false, 0
	for _, t := range tokens {
		switch {
		case t.Type == token.DirectiveType && len(kept) == 0:
			directiveLine = t.Position.Line
		case t.Type == token.CommentType, t.Position.Line == directiveLine:
		case t.Type == token.DocumentHeaderType, t.Type == token.DocumentEndType:
			ended = len(kept) > 0
		case ended:
			return nil, errorAt(r.at(t), "a second document starts here; keep each in its own file")
		default:
			kept = append(kept, t)
		}
	}
	return kept, nil
}

// bound refuses, before parsing, what would take the parser too long.
func (r *yamlReader) bound(tokens token.Tokens) *Error {
	if len(tokens) > maxTokens {
		return errorAt(r.at(tokens[maxTokens]), "the input is over the limit of %d YAML tokens; write it as JSON", maxTokens)
	}
	var columns []int
	brackets := 0
	for i, t := range tokens {
		isKey := i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType
		switch {
		case isKey && len(t.Value) > maxKeyBytes:
			return errorAt(r.at(t), "a key is over the limit of %d bytes", maxKeyBytes)
		case t.Type == token.SequenceStartType, t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
			brackets = max(brackets-1, 0)
		case t.Type == token.SequenceEntryType, t.Type == token.MappingKeyType, isKey && brackets == 0:
			outer, _ := slices.BinarySearch(columns, t.Position.Column)
			columns = append(columns[:outer], t.Position.Column)
		}
		if brackets+len(columns) > maxDepth {
			return tooDeep(r.at(t))
		}
	}
	return nil
}

func (r *yamlReader) value(n ast.Node) (*Node, *Error) {
	t := n.GetToken()
	node := &Node{Position: r.at(t)}
	r.size++
	switch n := n.(type) {
	case *ast.NullNode:
		if t.Type == token.ImplicitNullType {
			node.Kind = Blank
		}
	case *ast.AnchorNode:
		before := r.size
		value, err := r.value(n.Value)
		r.anchors[n.Name.GetToken().Value] = anchor{value, r.size - before}
		return value, err
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		found, ok := r.anchors[name]
		if !ok {
			return nil, errorAt(node.Position, "no anchor %.40q comes before this alias; quote a value that starts with *", name)
		}
		if r.size += found.size; r.size > r.limit {
			return nil, errorAt(node.Position, "aliases expand the input past the limit of %d MiB", r.limit>>20)
		}
		return found.node, nil
	case *ast.TagNode:
		if !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!seq", "!!map"}, t.Value) {
			return nil, errorAt(node.Position, "the tag %.40q is not supported; quote a value that starts with !", t.Value)
		}
		return r.value(n.Value)
	case *ast.MappingKeyNode:
		return r.value(n.Value)
	case *ast.MappingNode:
		return r.mapping(node, n.Values)
	case *ast.MappingValueNode:
		return r.mapping(node, []*ast.MappingValueNode{n})
	case *ast.SequenceNode:
		node.Kind = List
		for _, item := range n.Values {
			value, err := r.value(item)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, value)
		}
	case *ast.LiteralNode:
		node.Kind, node.Text, node.Quoted = Scalar, n.Value.Value, true
	case ast.ScalarNode:
		node.Kind, node.Text = Scalar, t.Value
		node.Quoted = t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	default:
		return nil, errorAt(node.Position, "not valid YAML or JSON")
	}
	r.size += len(node.Text)
	return node, nil
}

// mapping reads a map. Its own keys win over merged ones, and an earlier merge over a later one.
func (r *yamlReader) mapping(node *Node, pairs []*ast.MappingValueNode) (*Node, *Error) {
	node.Kind = Map
	var merged []*Node
	taken := map[string]bool{}
	for _, pair := range pairs {
		key, err := r.value(pair.Key)
		if err != nil {
			return nil, err
		}
		value, err := r.value(pair.Value)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != Scalar:
			return nil, errorAt(key.Position, "a key must be text; put it in quotes")
		case pair.Key.IsMergeKey() && key.Text == "<<" && value.Kind == List:
			merged = append(merged, value.Items...)
		case pair.Key.IsMergeKey() && key.Text == "<<":
			merged = append(merged, value)
		default:
			taken[key.Text] = true
			node.Entries = append(node.Entries, Entry{key.Position, key.Text, value})
		}
	}
	for _, from := range merged {
		if from.Kind != Map {
			return nil, errorAt(from.Position, "<< merges only objects")
		}
		// A key that is repeated within one source stays repeated, to be reported.
		for _, entry := range from.Entries {
			if !taken[entry.Key] {
				node.Entries = append(node.Entries, entry)
			}
		}
		for _, entry := range from.Entries {
			taken[entry.Key] = true
		}
	}
	return node, nil
}
