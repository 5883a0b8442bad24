package ibm

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/slipway/internal/cloud"
)

const (
	// notePrefix begins the tags that hold [cloud.Cluster.Notes].
	notePrefix = "slipway:"
	// defaultsMissing is no real tag. It stands among the tags of a live spec while one of the account's default
	// tags is not attached: those are hidden, so their absence could not otherwise show as a difference.
	defaultsMissing = notePrefix + "default-tags-missing"

	tagsPerPage  = 1000
	tagsPerWrite = 100
)

var tagPattern = regexp.MustCompile(`^[a-z0-9 :_.-]{1,128}$`)

// tagSet returns the tags in canonical form, never nil.
func tagSet(tags []string) []string {
	set := make([]string, len(tags))
	for i, tag := range tags {
		set[i] = strings.ToLower(strings.TrimSpace(tag))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// userTags returns the set of those tags that belong in a spec.
func (d dialect) userTags(tags []string) []string {
	return slices.DeleteFunc(tagSet(tags), func(tag string) bool {
		return strings.HasPrefix(tag, notePrefix) || slices.Contains(d.defaultTags, tag)
	})
}

func without(tags, others []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return slices.Contains(others, tag) })
}

func (a *account) Settings(ctx context.Context, c cloud.Cluster) (cloud.Cluster, error) {
	tags, err := a.tags(ctx, c)
	if err != nil {
		return cloud.Cluster{}, err
	}
	settings := value(c.Spec.IBM)
	settings.Tags = a.userTags(tags)
	if len(without(a.defaultTags, tags)) > 0 {
		settings.Tags = tagSet(append(settings.Tags, defaultsMissing))
	}
	c.Spec.IBM, c.Notes = &settings, []string{}
	for _, tag := range tags {
		if note, ok := strings.CutPrefix(tag, notePrefix); ok {
			c.Notes = append(c.Notes, note)
		}
	}
	return c, nil
}

func crnOf(c cloud.Cluster) (string, error) {
	if crn := value(c.Status.IBM).CRN; crn != "" {
		return crn, nil
	}
	// Without one, tagging would answer with the tags of the whole account.
	return "", &cloud.Error{Class: cloud.Later, Op: "find the cluster's tags", Message: "the cluster has no CRN yet"}
}

// tags asks the tagging service itself. The search index lags further, and notes must be read back.
func (a *account) tags(ctx context.Context, c cloud.Cluster) ([]string, error) {
	crn, err := crnOf(c)
	if err != nil {
		return nil, err
	}
	var tags []string
	for {
		r := request{host: a.hosts.tagging, method: http.MethodGet, path: "/v3/tags", query: url.Values{
			"attached_to": {crn}, "tag_type": {"user"}, "limit": {strconv.Itoa(tagsPerPage)}, "offset": {strconv.Itoa(len(tags))},
		}}
		var page struct {
			Total *int `json:"total_count"`
			Items []struct {
				Name string `json:"name"`
			} `json:"items"`
		}
		if err := a.decode(ctx, r, &page); err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			tags = append(tags, item.Name)
		}
		switch {
		case page.Total != nil && len(tags) >= *page.Total:
			return tagSet(tags), nil
		case page.Total == nil || len(page.Items) == 0:
			return nil, r.lacks("the whole list of tags")
		}
	}
}

func (a *account) setTags(ctx context.Context, c cloud.Cluster, want []string) error {
	live, err := a.tags(ctx, c)
	if err != nil {
		return err
	}
	want = a.userTags(want)
	return a.retag(ctx, c, slices.Concat(want, a.defaultTags), without(a.userTags(live), want))
}

func (a *account) SetNotes(ctx context.Context, c cloud.Cluster, add, remove []string) error {
	var tags []string
	for _, note := range slices.Concat(add, remove) {
		if !tagPattern.MatchString(notePrefix + note) {
			return refused("keep a note", "%q does not fit in a tag", note)
		}
		tags = append(tags, notePrefix+note)
	}
	return a.retag(ctx, c, tags[:len(add)], tags[len(add):])
}

func (a *account) retag(ctx context.Context, c cloud.Cluster, attach, detach []string) error {
	if err := a.writeTags(ctx, c, "/v3/tags/attach", attach); err != nil {
		return err
	}
	return a.writeTags(ctx, c, "/v3/tags/detach", detach)
}

func (a *account) writeTags(ctx context.Context, c cloud.Cluster, path string, tags []string) error {
	crn, err := crnOf(c)
	if err != nil {
		return err
	}
	type resource struct {
		ID string `json:"resource_id"`
	}
	for names := range slices.Chunk(tags, tagsPerWrite) {
		r := request{host: a.hosts.tagging, method: http.MethodPost, path: path, body: struct {
			Resources []resource `json:"resources"`
			Names     []string   `json:"tag_names"`
		}{[]resource{{crn}}, names}}
		var reply struct {
			Results []struct {
				Failed  bool   `json:"is_error"`
				Message string `json:"message"`
			} `json:"results"`
		}
		if err := a.decode(ctx, r, &reply); err != nil {
			return err
		}
		if len(reply.Results) == 0 {
			return r.lacks("a result")
		}
		if result := reply.Results[0]; result.Failed {
			// It comes without a code. The usual cause passes: tagging has yet to learn of a new cluster.
			return &cloud.Error{Class: cloud.Later, Op: r.op(), Status: http.StatusOK, Message: a.words("not applied", result.Message)}
		}
	}
	return nil
}
