package document

import (
	"bytes"
	"encoding/json"
	"fmt"
)

type jsonReader struct {
	tokens *json.Decoder
	text   []byte
	offset int64
	at     Position
}

func parseJSON(source string, text []byte) (*Node, *Error) {
	r := jsonReader{tokens: json.NewDecoder(bytes.NewReader(text)), text: text, at: Position{source, 1}}
	r.tokens.UseNumber()
	return r.value(0)
}

func (r *jsonReader) next() (json.Token, *Error) {
	token, err := r.tokens.Token()
	if err != nil {
		return nil, errorAt(r.at, "not valid JSON: %v", err)
	}
	end := r.tokens.InputOffset()
	r.at.Line += bytes.Count(r.text[r.offset:end], []byte("\n"))
	r.offset = end
	return token, nil
}

func (r *jsonReader) value(depth int) (*Node, *Error) {
	if depth > maxDepth {
		return nil, tooDeep(r.at)
	}
	token, err := r.next()
	if err != nil {
		return nil, err
	}
	node := &Node{Position: r.at, Kind: Scalar}
	switch token := token.(type) {
	case nil:
		node.Kind = Null
	case string:
		node.Text, node.Quoted = token, true
	case json.Delim:
		node.Kind = List
		if token == '{' {
			node.Kind = Map
		}
		return node, r.children(node, depth+1)
	default:
		node.Text = fmt.Sprint(token)
	}
	return node, nil
}

func (r *jsonReader) children(parent *Node, depth int) *Error {
	for r.tokens.More() {
		first, err := r.value(depth)
		if err != nil {
			return err
		}
		if parent.Kind == List {
			parent.Items = append(parent.Items, first)
			continue
		}
		value, err := r.value(depth)
		if err != nil {
			return err
		}
		parent.Entries = append(parent.Entries, Entry{first.Position, first.Text, value})
	}
	_, err := r.next()
	return err
}
