package ionos

import (
	"slices"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/api"
)

// value reads an absent field as its zero value.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// optional leaves empty text out of a request.
func optional[T ~string](text T) *string {
	if text == "" {
		return nil
	}
	return new(string(text))
}

func convert[From, To int | int32](n *From) *To {
	if n == nil {
		return nil
	}
	return new(To(*n))
}

// each maps a list. The result is never nil.
func each[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func texts[T ~string](list []T) []string { return each(list, func(v T) string { return string(v) }) }

// canonical parses a reply's value. Text that makes no sense is kept, so that it differs from every wish.
func canonical[T ~string](text string, parse func(string) (T, error)) T {
	if v, err := parse(text); err == nil {
		return v
	}
	return T(text)
}

func canonicalSet[T ~string](list *[]string, parse func(string) (T, error)) []T {
	set := each(value(list), func(text string) T { return canonical(text, parse) })
	slices.Sort(set)
	return slices.Compact(set)
}

// listFor returns what a request says of a list. An empty one is sent only to clear what is there, because
// contracts without a feature refuse even [].
func listFor[T any](want []T, live *[]T) *[]T {
	if len(want) == 0 && len(value(live)) == 0 {
		return nil
	}
	return new(append([]T{}, want...))
}

// kept returns what a request says of a list that is to stay as it is.
func kept[T any](live *[]T) *[]T { return listFor(value(live), live) }

// mapFor is listFor for labels and annotations.
func mapFor(want map[string]string, live *map[string]string) *map[string]string {
	switch {
	case len(want) > 0:
		return &want
	case len(value(live)) > 0:
		return &map[string]string{}
	}
	return nil
}

func readMap(m *map[string]string) map[string]string {
	if value(m) == nil {
		return map[string]string{}
	}
	return *m
}

func readWindow(w *sdk.KubernetesMaintenanceWindow) *api.MaintenanceWindow {
	if w == nil || value(w.DayOfTheWeek) == "" || value(w.Time) == "" {
		return nil
	}
	return &api.MaintenanceWindow{Day: *w.DayOfTheWeek, Time: canonical(*w.Time, api.ParseTimeOfDay)}
}

func wireWindow(w *api.MaintenanceWindow) *sdk.KubernetesMaintenanceWindow {
	if w == nil {
		return nil
	}
	return &sdk.KubernetesMaintenanceWindow{DayOfTheWeek: &w.Day, Time: new(string(w.Time) + "Z")}
}
