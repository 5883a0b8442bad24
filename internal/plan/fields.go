package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/slipway/api"
)

// A leaf is one given field of a spec: a scalar, a list or a map. Specs are compared and combined leaf by leaf,
// so that a new field needs no code here.
type leaf struct {
	path  string
	index []int
	value reflect.Value
	// key marks a required field, which identifies an element of a list.
	key bool
}

func leaves(v reflect.Value) []leaf {
	var found []leaf
	for i := range v.NumField() {
		field, value := v.Type().Field(i), v.Field(i)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if options == "omitzero" && value.IsZero() {
			continue
		}
		inner := reflect.Indirect(value)
		if inner.Kind() != reflect.Struct {
			found = append(found, leaf{name, []int{i}, value, field.Tag.Get("required") == "true"})
			continue
		}
		for _, l := range leaves(inner) {
			if !field.Anonymous {
				l.path = name + "." + l.path
			}
			l.index = append([]int{i}, l.index...)
			found = append(found, l)
		}
	}
	return found
}

// slot returns the place of a leaf in a struct, making the structs on the way.
func (l leaf) slot(v reflect.Value) reflect.Value {
	for _, i := range l.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

// only returns the fields of v that the paths cover.
func only[T any](v T, paths ...string) T { return filter(v, paths, true) }

// without returns the other fields.
func without[T any](v T, paths ...string) T { return filter(v, paths, false) }

func filter[T any](v T, paths []string, covered bool) T {
	var kept T
	for _, l := range leaves(reflect.ValueOf(v)) {
		if covers(paths, l.path) == covered {
			l.slot(reflect.ValueOf(&kept).Elem()).Set(l.value)
		}
	}
	return kept
}

func covers(paths []string, path string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return p == path || strings.HasPrefix(path, p+".") })
}

// Overlay lays the given fields of want over live. A wanted list replaces the live one, but each of its
// elements keeps what it omits from the live element with the same required fields.
func Overlay[T any](live, want T) T {
	return overlay(reflect.ValueOf(live), reflect.ValueOf(want)).Interface().(T)
}

func overlay(live, want reflect.Value) reflect.Value {
	merged := reflect.New(live.Type()).Elem()
	for _, l := range slices.Concat(leaves(live), leaves(want)) {
		slot := l.slot(merged)
		if l.value.Kind() != reflect.Slice || l.value.Type().Elem().Kind() != reflect.Struct {
			slot.Set(l.value)
			continue
		}
		list := reflect.MakeSlice(l.value.Type(), 0, l.value.Len())
		for _, element := range l.value.Seq2() {
			for _, old := range slot.Seq2() {
				if identity(old) == identity(element) {
					element = overlay(old, element)
					break
				}
			}
			list = reflect.Append(list, element)
		}
		slot.Set(list)
	}
	return merged
}

func identity(element reflect.Value) string {
	return textOfLeaves(slices.DeleteFunc(leaves(element), func(l leaf) bool { return !l.key }))
}

// differences lists the given fields of want, outside the ignored paths, that live does not satisfy.
func differences[T any](live, want T, ignored ...string) []api.Change {
	old := map[string]string{}
	for _, l := range leaves(reflect.ValueOf(live)) {
		old[l.path] = text(l.value)
	}
	var changes []api.Change
	for _, l := range leaves(overlay(reflect.ValueOf(live), reflect.ValueOf(want))) {
		was, isSet := old[l.path]
		now := text(l.value)
		if was != now && (isSet || !isEmpty(now)) && !covers(ignored, l.path) {
			changes = append(changes, api.Change{Field: l.path, Old: was, New: now})
		}
	}
	return changes
}

func isEmpty(text string) bool { return text == "[]" || text == "{}" || text == `""` }

// text spells a value for people. Two values have the same text only if they mean the same.
func text(v reflect.Value) string {
	var parts []string
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		return textOfLeaves(leaves(v))
	case reflect.Slice:
		for _, element := range v.Seq2() {
			parts = append(parts, text(element))
		}
		slices.Sort(parts)
		return "[" + strings.Join(slices.Compact(parts), ", ") + "]"
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, text(key)+": "+text(value))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	case reflect.String:
		s := v.String()
		if quoted := strconv.Quote(s); s == "" || strings.ContainsAny(s, " ,[]{}") || len(quoted) != len(s)+2 {
			return quoted
		}
		return s
	}
	return fmt.Sprint(v.Interface())
}

func textOfLeaves(fields []leaf) string {
	var parts []string
	for _, l := range fields {
		if value := text(l.value); !isEmpty(value) {
			parts = append(parts, l.path+": "+value)
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// given lists the paths of the fields that v does not omit.
func given[T any](v T) []string {
	var paths []string
	for _, l := range leaves(reflect.ValueOf(v)) {
		paths = append(paths, l.path)
	}
	return paths
}
