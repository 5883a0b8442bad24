package ibm

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/slipway/internal/sim/world"
)

// tag is one attachment, which reads show from From until Until.
type tag struct {
	Name        string
	From, Until time.Time
}

var (
	tagName  = regexp.MustCompile(`^[A-Za-z0-9 :_.-]{1,128}$`)
	crnQuery = regexp.MustCompile(`^crn:"([^"]+)"$`)
)

func (c cluster) tagLag() time.Duration { return choose(c.harsh(switchTagLag), tagLag, 0) }

// indexed finds the cluster with that CRN, once tagging has heard of it.
func indexed(w *world.World, crn string) (cluster, bool) {
	m := embeddedID.FindStringSubmatch(crn)
	if m == nil {
		return cluster{}, false
	}
	c, ok := lookUp(w, "", m[1])
	return c, ok && c.crn() == crn && c.reached(c.Created.Add(w.Scale(c.tagLag())))
}

func (c cluster) tags() []string {
	names := []string{}
	for _, t := range c.Tags {
		if c.reached(t.From) && !c.reached(t.Until) {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c cluster) setTag(name string, attach bool) {
	if c.harsh(switchTagLowerCase) {
		name = strings.ToLower(name)
	}
	c.Tags = slices.DeleteFunc(c.Tags, func(t tag) bool { return c.reached(t.Until) })
	switch i := slices.IndexFunc(c.Tags, func(t tag) bool { return t.Name == name && t.Until.IsZero() }); {
	case attach && i < 0:
		c.Tags = append(c.Tags, tag{Name: name, From: c.in(c.tagLag())})
	case !attach && i >= 0:
		c.Tags[i].Until = c.in(c.tagLag())
	}
	c.Touch()
}

type tagResult struct {
	ID      string `json:"resource_id"`
	IsError bool   `json:"is_error"`
	Message string `json:"message,omitempty"`
}

// changeTags reports an unknown resource inside a 200.
func changeTags(attach bool) handler {
	return func(r *world.Request) (world.Reply, error) {
		var body tagRequest
		if err := r.Decode(&body); err != nil {
			return none, err
		}
		if len(body.Resources) == 0 || len(body.TagNames) == 0 {
			return none, badRequest("'resources' and 'tag_names' must not be empty.")
		}
		for _, name := range body.TagNames {
			if !tagName.MatchString(name) {
				return none, badRequest("The tag '%s' is not valid.", name)
			}
		}
		var results []tagResult
		changed := false
		for _, resource := range body.Resources {
			c, ok := indexed(r.World, resource.ID)
			results = append(results, tagResult{ID: resource.ID, IsError: !ok, Message: choose(ok, "", "The resource was not found.")})
			if ok {
				changed = true
				for _, name := range body.TagNames {
					c.setTag(name, attach)
				}
			}
		}
		reply := world.JSON(http.StatusOK, map[string][]tagResult{"results": results})
		reply.NoEffect = !changed
		return reply, nil
	}
}

// number reads a whole number from the query, which must lie from low to high.
func number(query url.Values, key string, fallback, low, high int) (int, error) {
	if query.Get(key) == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(query.Get(key))
	if err != nil || n < low || n > high {
		return 0, badRequest("'%s' must be %d to %d.", key, low, high)
	}
	return n, nil
}

func listTags(r *world.Request) (world.Reply, error) {
	query := r.URL.Query()
	limit, err := number(query, "limit", 100, 1, 1000)
	if err != nil {
		return none, err
	}
	offset, err := number(query, "offset", 0, 0, 1<<30)
	if err != nil {
		return none, err
	}
	items := []named{}
	if c, ok := indexed(r.World, query.Get("attached_to")); ok && slices.Contains([]string{"", "user"}, query.Get("tag_type")) {
		for _, name := range c.tags() {
			items = append(items, named{name})
		}
	}
	return found(struct {
		Total  int     `json:"total_count"`
		Offset int     `json:"offset"`
		Limit  int     `json:"limit"`
		Items  []named `json:"items"`
	}{len(items), offset, limit, items[min(offset, len(items)):min(offset+limit, len(items))]})
}

func searchResources(r *world.Request) (world.Reply, error) {
	var body searchRequest
	if err := r.Decode(&body); err != nil {
		return none, err
	}
	m := crnQuery.FindStringSubmatch(body.Query)
	if m == nil {
		return none, badRequest(`Only a query of the form crn:"<crn>" is simulated.`)
	}
	type item struct {
		CRN  string   `json:"crn"`
		Tags []string `json:"tags,omitzero"`
	}
	items := []item{}
	if c, ok := indexed(r.World, m[1]); ok {
		items = append(items, item{CRN: m[1], Tags: choose(slices.Contains(body.Fields, "tags"), c.tags(), nil)})
	}
	return found(map[string][]item{"items": items})
}
