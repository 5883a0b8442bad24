package tfimport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxStateBytes is the size of the largest state that is read.
const MaxStateBytes = 256 << 20

const pullHint = "pass the output of `tofu state pull` or `tofu show -json` (or terraform's)"

// resource is one instance of a resource, whichever format it came in.
type resource struct {
	address, kind string
	// alias is that of its provider block. The output of show does not tell it.
	alias                  string
	data, deposed, tainted bool
	attributes             map[string]json.RawMessage
	// sensitive names the attributes that hold a value marked as sensitive, at any depth.
	sensitive map[string]bool
}

// document is a state file, the output of show, or something that is easily mistaken for one.
type document struct {
	Version   int              `json:"version"`
	Resources []storedResource `json:"resources"`

	FormatVersion string `json:"format_version"`
	Values        struct {
		Root shownModule `json:"root_module"`
	} `json:"values"`

	Encrypted present `json:"encrypted_data"`
	Planned   present `json:"planned_values"`
	Backend   present `json:"backend"`
	Lineage   present `json:"lineage"`
	Modules   present `json:"modules"`
}

// present records that a key is there, without keeping its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// readState lists a state's resources. Its errors quote nothing of the input, which is full of secrets.
func readState(in io.Reader) ([]resource, error) {
	data, err := io.ReadAll(io.LimitReader(in, MaxStateBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxStateBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB; import from the live account instead", MaxStateBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	switch {
	case err != nil, !utf8.Valid(text), bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text, nor UTF-16 with a byte order mark; " + pullHint)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("it is empty, as is usual with a remote backend; " + pullHint)
	}
	var d document
	err = json.Unmarshal(text, &d)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not valid JSON; %s", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), pullHint)
	}
	switch {
	case bool(d.Encrypted):
		return nil, errors.New("the state is encrypted; pass the output of `tofu show -json`, run where its key is configured")
	case bool(d.Planned):
		return nil, errors.New("it is a plan, not a state; run `show -json` without the plan file")
	case bool(d.Backend):
		return nil, errors.New("it only says where the state is kept; " + pullHint)
	case bool(d.Modules) && d.Version > 0 && d.Version < 4:
		return nil, fmt.Errorf("the state has format %d, from before Terraform 0.12; upgrade it with a newer Terraform, or import from the live account", d.Version)
	case err != nil:
	case d.Version == 4:
		return stored(d.Resources), nil
	case strings.HasPrefix(d.FormatVersion, "0."), strings.HasPrefix(d.FormatVersion, "1."):
		return d.Values.Root.resources(), nil
	case d.FormatVersion != "", d.Version > 4 && bool(d.Lineage):
		return nil, errors.New("the state's format is newer than this Slipway knows; import from the live account instead")
	}
	return nil, errors.New("it is not a Terraform or OpenTofu state; " + pullHint)
}

type storedResource struct {
	Module, Mode, Type, Name, Provider string
	Instances                          []struct {
		Key                       json.RawMessage `json:"index_key"`
		Status, Deposed, Provider string
		Attributes                map[string]json.RawMessage
		// Sensitive holds paths, whose first step names an attribute.
		Sensitive [][]struct{ Value json.RawMessage } `json:"sensitive_attributes"`
	}
}

func stored(blocks []storedResource) (all []resource) {
	for _, block := range blocks {
		address := block.Type + "." + block.Name
		if block.Mode == "data" {
			address = "data." + address
		}
		if block.Module != "" {
			address = block.Module + "." + address
		}
		for _, instance := range block.Instances {
			r := resource{
				address: address, kind: block.Type, attributes: instance.Attributes, sensitive: map[string]bool{},
				data: block.Mode == "data", deposed: instance.Deposed != "", tainted: instance.Status == "tainted",
			}
			if instance.Key != nil {
				r.address += "[" + indexKey(instance.Key) + "]"
			}
			// OpenTofu names the provider on each instance where providers have a for_each.
			_, provider, _ := strings.Cut(block.Provider+instance.Provider, `provider["`)
			_, r.alias, _ = strings.Cut(provider, `"].`)
			for _, path := range instance.Sensitive {
				if len(path) > 0 {
					r.sensitive[stringOf(path[0].Value)] = true
				}
			}
			all = append(all, r)
		}
	}
	return all
}

// indexKey spells a key of count or for_each as addresses do, without JSON's escapes.
func indexKey(key json.RawMessage) string {
	if key[0] == '"' {
		return fmt.Sprintf("%q", stringOf(key))
	}
	return string(key)
}

// stringOf is empty for anything but a string.
func stringOf(raw json.RawMessage) (text string) {
	_ = json.Unmarshal(raw, &text)
	return text
}

type shownModule struct {
	Resources []struct {
		Address, Mode, Type string
		Deposed             string `json:"deposed_key"`
		Tainted             bool
		Values              map[string]json.RawMessage
		// Sensitive has the shape of Values, with true for each sensitive value.
		Sensitive map[string]any `json:"sensitive_values"`
	}
	Children []shownModule `json:"child_modules"`
}

func (m shownModule) resources() (all []resource) {
	for _, shown := range m.Resources {
		r := resource{
			address: shown.Address, kind: shown.Type, attributes: shown.Values, sensitive: map[string]bool{},
			data: shown.Mode == "data", deposed: shown.Deposed != "", tainted: shown.Tainted,
		}
		for name, marks := range shown.Sensitive {
			r.sensitive[name] = filled(marks)
		}
		all = append(all, r)
	}
	for _, child := range m.Children {
		all = append(all, child.resources()...)
	}
	return all
}

// filled reports whether a JSON value holds anything but nulls, zeros and empty containers.
func filled(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, filled)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), filled)
	}
	return value != nil && value != false && value != "" && value != 0.0
}
