package api

import (
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/slipway/api/internal/shape"
)

// Schema describes a request, or any struct that [Decode] reads, for editors. It gives the usual spelling of each
// value: Decode accepts a few more, and also checks the rules that span fields. A scalar's title names its kind.
func Schema(request any) *jsonschema.Schema {
	schema := schemaOf(reflect.TypeOf(request), shape.Rules{})
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	return schema
}

func schemaOf(t reflect.Type, rules shape.Rules) *jsonschema.Schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), rules)
	case isScalar(t):
		return scalarSchema(t, rules)
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{
			Type: "array", Items: schemaOf(t.Elem(), rules.Elements()),
			MinItems: whole(rules.Min), MaxItems: whole(rules.Max),
		}
	case t.Kind() == reflect.Map:
		values := schemaOf(t.Elem(), rules.Elements())
		if values.Type == "string" && values.Enum == nil {
			values.Type, values.Types = "", []string{"string", "number", "boolean"}
		}
		return &jsonschema.Schema{
			Type: "object", AdditionalProperties: values,
			MinProperties: whole(rules.Min), MaxProperties: whole(rules.Max),
		}
	}
	object := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, field := range shape.Fields(t) {
		property := schemaOf(field.Type, field.Rules)
		property.Description = field.Doc
		object.Properties[field.Key] = property
		object.PropertyOrder = append(object.PropertyOrder, field.Key)
		if field.Required {
			object.Required = append(object.Required, field.Key)
		}
	}
	return object
}

func scalarSchema(t reflect.Type, rules shape.Rules) *jsonschema.Schema {
	zero := reflect.Zero(t)
	switch kind, parsed := textTypes[t]; {
	case parsed && kind.bare != "":
		return &jsonschema.Schema{Title: kind.name, Types: []string{"string", kind.bare}}
	case parsed:
		return &jsonschema.Schema{Title: kind.name, Type: "string"}
	case t == reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Title: "time", Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[Duration]():
		return &jsonschema.Schema{Title: "duration", Type: "string"}
	case unmarshalsText(t):
	case t.Kind() == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case zero.CanInt(), zero.CanUint():
		return &jsonschema.Schema{Type: "integer", Minimum: rules.Min, Maximum: rules.Max}
	case zero.CanFloat():
		return &jsonschema.Schema{Type: "number", Minimum: rules.Min, Maximum: rules.Max}
	}
	text := &jsonschema.Schema{Type: "string", MinLength: whole(rules.Min), MaxLength: whole(rules.Max)}
	for _, choice := range rules.Enum {
		text.Enum = append(text.Enum, choice)
	}
	if rules.Pattern != nil {
		text.Pattern, text.Title = rules.Pattern.String(), rules.Hint
	}
	return text
}

func whole(bound *float64) *int {
	if bound == nil {
		return nil
	}
	return new(int(*bound))
}
