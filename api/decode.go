package api

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"example.com/slipway/api/internal/document"
	"example.com/slipway/api/internal/shape"
)

// MaxRequestBytes is the size of the largest document that [Decode] reads.
const MaxRequestBytes = 1 << 20

// Decode reads one YAML or JSON document into a pointer to a struct, strictly, and validates it. Source is the
// file's name, for positions, or empty. All faults come back together in an [*Error].
//
// A null is an omitted field, which keeps the value that into had. A YAML key with nothing after it is a fault,
// unless it stands for an object: a bare "dryRun:" or "workers:" is more likely a template's unset variable than a
// wish to run for real on every worker.
func Decode(source string, data []byte, into any) error {
	return DecodeLayers(into, Layer{source, data})
}

// Layer is one document and its source's name.
type Layer struct {
	Source string
	Data   []byte
}

// DecodeLayers is [Decode] for documents that lie over each other, as flags do over a file. The later key wins.
func DecodeLayers(into any, layers ...Layer) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("can't decode into %T: it is not a pointer to a struct", into)
	}
	d := decoder{positions: map[string]document.Position{}, faulty: map[string]bool{}}
	root := &document.Node{Kind: document.Map}
	for i, layer := range layers {
		node, err := document.Parse(layer.Source, layer.Data, MaxRequestBytes)
		switch {
		case err != nil:
			d.fault(err.Position, "", "%s", err.Message)
		case node.Kind != document.Map:
			d.fault(node.Position, "", "the input must be an object with keys, not %s", kindOf(node))
		case i == 0:
			root = node
		default:
			root = document.Overlay(root, node)
		}
	}
	if len(d.faults) == 0 {
		d.positions[""] = root.Position
		d.value("", root, target.Elem(), shape.Rules{})
	}
	return d.err()
}

// validator is a type with rules beyond its tags. Its faults name fields relative to itself. It also runs on
// values that were only partly decoded.
type validator interface{ Validate(*Faults) }

func (d *decoder) value(path string, n *document.Node, v reflect.Value, rules shape.Rules) {
	switch {
	case v.Kind() == reflect.Pointer:
		fresh := reflect.New(v.Type().Elem())
		d.value(path, n, fresh.Elem(), rules)
		if !d.faulty[path] {
			v.Set(fresh)
		}
		return
	case isScalar(v.Type()):
		if err := setScalar(n, v, rules); err != nil {
			d.fault(n.Position, path, "%v", err)
			return
		}
	case v.Kind() == reflect.Slice:
		if n.Kind != document.List {
			d.fault(n.Position, path, "must be a list, such as [a, b], not %s", kindOf(n))
			return
		}
		d.list(path, n, v, rules)
	case n.Kind != document.Map:
		d.fault(n.Position, path, "must be an object with keys, not %s", kindOf(n))
		return
	case v.Kind() == reflect.Map:
		d.dictionary(path, n, v, rules)
	default:
		d.object(path, n, v)
	}
	d.validate(path, v)
}

func (d *decoder) object(path string, n *document.Node, v reflect.Value) {
	fields := shape.Fields(v.Type())
	given := map[string]bool{}
	for _, entry := range d.distinct(n, func(key string) string { return joinPath(path, pathName(key)) }) {
		at := joinPath(path, pathName(entry.Key))
		i := slices.IndexFunc(fields, func(f shape.Field) bool { return f.Key == entry.Key })
		if i < 0 {
			d.unknownKey(at, entry, fields)
			continue
		}
		field, value := fields[i], entry.Value
		switch {
		case value.Kind == document.Null, value.Kind == document.Blank && isObject(field.Type):
			continue
		case value.Kind == document.Blank:
			d.fault(entry.Position, at, "has no value; %s, or remove the line", howToWrite(field.Type))
		case field.Required && value.Kind == document.Scalar && strings.TrimSpace(value.Text) == "":
			d.fault(entry.Position, at, "must not be empty")
		default:
			d.value(at, value, v.FieldByIndex(field.Index), field.Rules)
		}
		given[field.Key] = true
	}
	for _, field := range fields {
		if field.Required && !given[field.Key] {
			d.fault(d.position(path), joinPath(path, field.Key), "%s", strings.TrimSpace("is required. "+field.Doc))
		}
	}
}

func (d *decoder) list(path string, n *document.Node, v reflect.Value, rules shape.Rules) {
	list := reflect.MakeSlice(v.Type(), 0, len(n.Items))
	element := v.Type().Elem()
	seen := map[any]bool{}
	before := d.count
	for i, item := range n.Items {
		label := strconv.Itoa(i)
		if name := item.Get("name"); name != nil && strings.TrimSpace(name.Text) != "" {
			label = strings.TrimSpace(name.Text)
		}
		at := elementPath(path, label)
		if item.Kind <= document.Scalar && strings.TrimSpace(item.Text) == "" {
			d.fault(item.Position, at, "is empty; fill it in or remove it")
			continue
		}
		d.positions[at] = item.Position
		value := reflect.New(element).Elem()
		d.value(at, item, value, rules.Elements())
		if d.faulty[at] {
			continue
		}
		if isScalar(element) && element.Comparable() {
			if seen[value.Interface()] {
				continue
			}
			seen[value.Interface()] = true
		}
		list = reflect.Append(list, value)
	}
	v.Set(list)
	if err := checkLength(list.Len(), "entries", rules); err != nil && d.count == before {
		d.fault(n.Position, path, "%v", err)
	}
}

func (d *decoder) dictionary(path string, n *document.Node, v reflect.Value, rules shape.Rules) {
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range d.distinct(n, func(key string) string { return elementPath(path, key) }) {
		at := elementPath(path, entry.Key)
		value := reflect.New(v.Type().Elem()).Elem()
		if entry.Value.Kind < document.Scalar {
			d.fault(entry.Position, at, "has no value; %s, or remove the key", howToWrite(value.Type()))
			continue
		}
		d.value(at, entry.Value, value, rules.Elements())
		v.SetMapIndex(reflect.ValueOf(entry.Key).Convert(v.Type().Key()), value)
	}
	if err := checkLength(len(n.Entries), "entries", rules); err != nil {
		d.fault(n.Position, path, "%v", err)
	}
}

// distinct returns a map's entries, notes where each lies, and reports those that repeat a key.
func (d *decoder) distinct(n *document.Node, pathOf func(key string) string) []document.Entry {
	var entries []document.Entry
	first := map[string]int{}
	for _, entry := range n.Entries {
		if line, repeated := first[entry.Key]; repeated {
			d.fault(entry.Position, pathOf(entry.Key), "duplicate key, first given on line %d; keep one", line)
			continue
		}
		first[entry.Key] = entry.Line
		d.positions[pathOf(entry.Key)] = entry.Position
		entries = append(entries, entry)
	}
	return entries
}

func (d *decoder) unknownKey(path string, entry document.Entry, fields []shape.Field) {
	if d.full() || len(fields) == 0 {
		d.fault(entry.Position, path, "unknown key")
		return
	}
	typed := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(clip(entry.Key, maxEcho)))
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = field.Key
	}
	distance := func(key string) int { return levenshtein.ComputeDistance(typed, strings.ToLower(key)) }
	nearest := slices.MinFunc(keys, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(nearest)/3) {
		d.fault(entry.Position, path, "unknown key; did you mean %q?", nearest)
		return
	}
	d.fault(entry.Position, path, "unknown key; the nearest is %q, of %s", nearest, strings.Join(keys, ", "))
}

// validate runs a value's Validate method and then those of the structs that it embeds. A field that is already at
// fault gets no second fault, which also hides the repeat from a method that was promoted.
func (d *decoder) validate(path string, v reflect.Value) {
	if !v.Addr().CanInterface() {
		return
	}
	if checked, ok := v.Addr().Interface().(validator); ok {
		var faults Faults
		checked.Validate(&faults)
		for _, fault := range slices.DeleteFunc(faults, func(f Fault) bool { return d.faulty[joinPath(path, f.Field)] }) {
			fault.Field = joinPath(path, fault.Field)
			d.add(d.position(fault.Field), fault)
		}
	}
	if v.Kind() != reflect.Struct {
		return
	}
	for i := range v.NumField() {
		if v.Type().Field(i).Anonymous {
			d.validate(path, v.Field(i))
		}
	}
}

func isObject(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && !isScalar(t)
}

func howToWrite(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return howToWrite(t.Elem())
	case reflect.Bool:
		return "write true or false"
	case reflect.Slice:
		return "list its entries, write [] for none"
	case reflect.Map:
		return "give its keys, write {} for none"
	}
	return "give it one"
}

// kindOf describes a node without its text, which in the wrong place may be a secret.
func kindOf(n *document.Node) string {
	switch {
	case n.Kind == document.List:
		return "a list"
	case n.Kind == document.Map:
		return "an object"
	case n.Kind != document.Scalar:
		return "null"
	case n.Quoted:
		return "quoted text"
	}
	return "a single value"
}
