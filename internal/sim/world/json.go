package world

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	kjson "sigs.k8s.io/json"
)

// Decode reads a JSON body, refusing unknown, repeated and wrongly cased keys.
func Decode(body []byte, into any) error {
	strict, err := kjson.UnmarshalStrict(body, into)
	if err != nil {
		return err
	}
	return errors.Join(strict...)
}

// Ext holds a value whose type only its owner knows, and saves it as JSON.
type Ext struct {
	raw   json.RawMessage
	value any
}

// Get returns the T inside e, which starts as the zero T. Change it in place.
func Get[T any](e *Ext) *T {
	if e.value == nil {
		v := new(T)
		if e.raw != nil {
			if err := json.Unmarshal(e.raw, v); err != nil {
				panic(fmt.Sprintf("saved simulator state does not fit %T: %v", v, err))
			}
		}
		e.value, e.raw = v, nil
	}
	return e.value.(*T)
}

// Pack wraps v, for an Event's Data.
func Pack[T any](v T) Ext { return Ext{value: &v} }

// IsZero reports whether e holds nothing.
func (e Ext) IsZero() bool { return e.value == nil && e.raw == nil }

// MarshalJSON implements json.Marshaler.
func (e Ext) MarshalJSON() ([]byte, error) {
	if e.raw != nil {
		return e.raw, nil
	}
	return json.Marshal(e.value)
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Ext) UnmarshalJSON(b []byte) error {
	e.raw, e.value = append(json.RawMessage(nil), b...), nil
	return nil
}

// Duration is a time.Duration written as "90s".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(b []byte) error {
	v, err := time.ParseDuration(string(b))
	*d = Duration(v)
	return err
}
