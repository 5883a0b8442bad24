// Package shape reads the struct tags that the decoder and the JSON Schema share.
package shape

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Field is one key of an object.
type Field struct {
	Key      string
	Index    []int
	Type     reflect.Type
	Doc      string
	Required bool
	Rules
}

// Rules constrain a value. Min and Max apply to a list or map itself, and the others to what it holds.
type Rules struct {
	Min, Max *float64
	Enum     []string
	Pattern  *regexp.Regexp
	Hint     string
	Verbatim bool
}

// Elements returns the rules for what a list or map holds.
func (r Rules) Elements() Rules {
	r.Min, r.Max = nil, nil
	return r
}

var cache sync.Map

// Fields lists a struct's keys in order, with those of embedded structs in their place.
func Fields(t reflect.Type) []Field {
	if cached, ok := cache.Load(t); ok {
		return cached.([]Field)
	}
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || key == "" || key == "-" {
			continue
		}
		field := Field{Key: key, Index: f.Index, Type: f.Type, Doc: f.Tag.Get("doc"), Required: f.Tag.Get("required") == "true"}
		field.Min, field.Max = bound(f.Tag.Get("min")), bound(f.Tag.Get("max"))
		field.Hint, field.Verbatim = f.Tag.Get("hint"), f.Tag.Get("verbatim") == "true"
		if enum := f.Tag.Get("enum"); enum != "" {
			field.Enum = strings.Split(enum, ",")
		}
		if pattern := f.Tag.Get("pattern"); pattern != "" {
			field.Pattern = regexp.MustCompile(pattern)
		}
		fields = append(fields, field)
	}
	cache.Store(t, fields)
	return fields
}

func bound(tag string) *float64 {
	if tag == "" {
		return nil
	}
	n, err := strconv.ParseFloat(tag, 64)
	if err != nil {
		panic("a min or max tag is not a number: " + tag)
	}
	return &n
}
