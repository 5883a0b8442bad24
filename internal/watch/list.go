package watch

import (
	"context"
	"slices"
	"time"

	"example.com/slipway/internal/cloud"
)

// crowd is the number of clusters being read from which one list is cheaper than a read of each.
const crowd = 4

// listing is an account's clusters, indexed so that each of many waits finds its own at once.
type listing struct {
	all  []cloud.Summary
	byID map[string]int
}

func (r *Reader) list(ctx context.Context, since time.Time) (listing, time.Time, error) {
	return r.lists.get(ctx, "", since, func(ctx context.Context) (listing, error) {
		all, err := r.cloud.List(ctx)
		l := listing{all: all, byID: make(map[string]int, len(all))}
		for i, summary := range all {
			l.byID[summary.ID] = i
		}
		return l, err
	})
}

// List returns the account's clusters as they were at since or later.
func (r *Reader) List(ctx context.Context, since time.Time) ([]cloud.Summary, error) {
	l, _, err := r.list(ctx, since)
	return l.all, err
}

// Named lists the clusters that bear a name.
func (r *Reader) Named(ctx context.Context, name string, since time.Time) (named []cloud.Summary, err error) {
	all, err := r.List(ctx, since)
	for _, summary := range all {
		if summary.Name == name {
			named = append(named, summary)
		}
	}
	return named, err
}

// Glance returns a cluster as the shared list shows it, or nothing where its own read would cost no more.
func (r *Reader) Glance(ctx context.Context, id string, since time.Time) (summary cloud.Summary, at time.Time, ok bool) {
	if _, dear := r.cloud.(cloud.IDLister); dear || r.clusters.size() < crowd {
		return summary, at, false
	}
	l, at, err := r.list(ctx, since)
	if i, listed := l.byID[id]; err == nil && listed {
		return l.all[i], at, true
	}
	return summary, at, false
}

// Gone reports whether a cluster that answered 404 is also absent from a fresh list. One 404 proves nothing.
func (r *Reader) Gone(ctx context.Context, id string) (bool, error) {
	if lister, ok := r.cloud.(cloud.IDLister); ok {
		ids, _, err := r.ids.get(ctx, "", time.Now(), lister.IDs)
		return err == nil && !slices.Contains(ids, id), err
	}
	l, _, err := r.list(ctx, time.Now())
	_, listed := l.byID[id]
	return err == nil && !listed, err
}
