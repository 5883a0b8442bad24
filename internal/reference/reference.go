// Package reference writes the field reference from the requests' tags and the clouds' rules.
package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/slipway/api"
)

const introduction = `# Field reference

<!-- Generated from the tags in api/: go test ./internal/reference -update -->

Every workflow takes one JSON object; the ` + "`slipway`" + ` command also reads YAML. [The command's page](cli.md#request-files)
gives the rules of syntax. An omitted field means "leave alone", which differs from an empty list or map.

| Type | Written as |
| --- | --- |
| address, address range | 203.0.113.7, 203.0.113.0/24, 2001:db8::/32. A bare address is a range of one |
| duration | 90s, 2h30m. Under ` + "`ovh`" + `, also ISO 8601: PT90S |
| time | RFC 3339, with its zone: 2030-01-31T05:00:00Z |
| time of day | 02:00 or 02:00:00, in UTC |
| version | 1.34, 1.34.2, 4.20_openshift |
`

const specIntroduction = `
## Spec

The last column says what happens when a spec differs from a live cluster.

| Word | Meaning |
| --- | --- |
| changeable | It is changed in place. |
| fixed | The change is refused by name. ` + "`allowReplace`" + ` replaces the cluster; for a pool's field, add a new pool and ` + "`prune`" + ` the old one. |
| unverifiable | The cloud does not read it back, so it never counts as a difference. |
| unsupported | That kind of cluster has no such setting, and the field is refused. |
`

// Markdown returns the page.
func Markdown() string {
	var page strings.Builder
	page.WriteString(introduction)
	spec := api.Schema(api.Spec{})
	shared := []struct {
		name   string
		schema *jsonschema.Schema
	}{
		{"Spec", spec}, {"Target", api.Schema(api.Target{})}, {"Options", api.Schema(api.Options{})},
	}
	for _, workflow := range api.Workflows {
		fmt.Fprintf(&page, "\n## %s\n\n%s", workflow.Name, workflow.Summary)
		request := api.Schema(workflow.New())
		var links []string
		for _, part := range shared {
			if remove(request, part.schema) {
				links = append(links, fmt.Sprintf("[%s](#%s)", part.name, strings.ToLower(part.name)))
			}
		}
		if links != nil {
			fmt.Fprintf(&page, " It takes the fields of %s.", strings.Join(links, " and "))
		}
		page.WriteString("\n")
		table(&page, rowsOf("", request), false)
	}
	for _, part := range shared[1:] {
		fmt.Fprintf(&page, "\n## %s\n", part.name)
		table(&page, rowsOf("", part.schema), false)
	}
	page.WriteString(specIntroduction)
	for _, section := range specSections {
		fmt.Fprintf(&page, "\n### %s\n", section.title)
		table(&page, slices.DeleteFunc(rowsOf("", spec), func(r row) bool { return cloudOf(r.path) != section.cloud }), true)
	}
	return page.String()
}

var specSections = []struct {
	title string
	cloud api.Cloud
}{{"All clouds", ""}, {"OVHcloud", api.OVH}, {"IONOS", api.IONOS}, {"IBM Cloud", api.IBM}}

// remove takes a shared part's fields out of a request, if it has them all.
func remove(request, part *jsonschema.Schema) bool {
	for _, key := range part.PropertyOrder {
		if !slices.Contains(request.PropertyOrder, key) {
			return false
		}
	}
	request.PropertyOrder = slices.DeleteFunc(request.PropertyOrder, func(key string) bool { return part.Properties[key] != nil })
	return true
}

// row is a field at a path such as pools[].size.
type row struct {
	path     string
	schema   *jsonschema.Schema
	required bool
}

func rowsOf(prefix string, object *jsonschema.Schema) []row {
	var rows []row
	for _, key := range object.PropertyOrder {
		field := object.Properties[key]
		rows = append(rows, row{prefix + key, field, slices.Contains(object.Required, key)})
		if key == "specs" {
			continue // each is a Spec, which has its own section
		}
		if field.Items != nil {
			rows = append(rows, rowsOf(prefix+key+"[].", field.Items)...)
		} else {
			rows = append(rows, rowsOf(prefix+key+".", field)...)
		}
	}
	return rows
}

func table(page *strings.Builder, rows []row, withChange bool) {
	if len(rows) == 0 {
		return
	}
	header := []string{"Field", "Type", "Meaning"}
	if withChange {
		header = append(header, "On a live cluster")
	}
	fmt.Fprintf(page, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat(" --- |", len(header)))
	for _, r := range rows {
		cells := []string{"`" + r.path + "`", typeOf(r.schema), strings.ReplaceAll(r.schema.Description, "|", `\|`)}
		if r.required {
			cells[1] += ", required"
		}
		if withChange {
			cells = append(cells, change(r))
		}
		fmt.Fprintf(page, "| %s |\n", strings.Join(cells, " | "))
	}
}

func typeOf(s *jsonschema.Schema) string {
	switch {
	case s.Items != nil:
		return "list" + bounds(s.MinItems, s.MaxItems, "") + " of " + typeOf(s.Items)
	case s.Properties != nil:
		return "object"
	case s.Type == "object":
		return "map of " + typeOf(s.AdditionalProperties)
	case s.Enum != nil:
		choices := make([]string, len(s.Enum))
		for i, choice := range s.Enum {
			choices[i] = fmt.Sprintf("`%s`", choice)
		}
		return strings.Join(choices, " / ")
	case s.Pattern != "":
		return "text (" + cmp.Or(s.Title, s.Pattern) + ")"
	case s.Title != "":
		return s.Title
	case s.Type == "string" || s.Type == "":
		return "text" + bounds(s.MinLength, s.MaxLength, " long")
	}
	return s.Type + bounds(s.Minimum, s.Maximum, "")
}

func bounds[N int | float64](least, most *N, unit string) string {
	switch {
	case least != nil && most != nil:
		return fmt.Sprintf(" (%v to %v%s)", *least, *most, unit)
	case least != nil:
		return fmt.Sprintf(" (at least %v%s)", *least, unit)
	case most != nil:
		return fmt.Sprintf(" (at most %v%s)", *most, unit)
	}
	return ""
}
