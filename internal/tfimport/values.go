package tfimport

import "reflect"

// block is a nested block that occurs once at most. A state holds it as a list.
type block[T any] []T

// get returns the block, or its zero value.
func (b block[T]) get() (value T) {
	if len(b) > 0 {
		return b[0]
	}
	return value
}

// given points to a value, or is nil for the zero value.
func given[T any](value T) *T {
	if reflect.ValueOf(value).IsZero() {
		return nil
	}
	return &value
}

// list is nil for an empty list.
func list[T any](items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return items
}

// dictionary is nil for an empty map.
func dictionary(entries map[string]string) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	return entries
}

// each converts a list, and is nil for an empty one.
func each[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
