package ionos

import (
	"cmp"
	"crypto/md5"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/slipway/internal/sim/world"
)

// resource is the envelope of every reply.
type resource struct {
	ID         string     `json:"id"`
	Type       string     `json:"type"`
	Href       string     `json:"href"`
	Metadata   *metadata  `json:"metadata,omitempty"`
	Properties any        `json:"properties,omitempty"`
	Entities   *entities  `json:"entities,omitempty"`
	Items      []resource `json:"items,omitzero"`
}

type entities struct {
	NodePools resource `json:"nodepools"`
}

type metadata struct {
	State                   string    `json:"state"`
	ETag                    string    `json:"etag"`
	CreatedDate             time.Time `json:"createdDate"`
	CreatedBy               string    `json:"createdBy,omitempty"`
	CreatedByUserID         string    `json:"createdByUserId,omitempty"`
	LastModifiedDate        time.Time `json:"lastModifiedDate"`
	LastModifiedBy          string    `json:"lastModifiedBy,omitempty"`
	LastModifiedByUserID    string    `json:"lastModifiedByUserId,omitempty"`
	LastSoftwareUpdatedDate time.Time `json:"lastSoftwareUpdatedDate,omitzero"`
}

// lifecycle is what clusters and pools have in common.
type lifecycle struct {
	Hidden   bool      `json:"hidden,omitempty"` // accepted, but not yet readable
	State    string    `json:"state"`
	Since    time.Time `json:"since"`
	Modified time.Time `json:"modified"` // by a call, not by progress
}

const (
	stateActive     = "ACTIVE"
	stateDeploying  = "DEPLOYING"
	stateUpdating   = "UPDATING"
	stateDestroying = "DESTROYING"
	stateTerminated = "TERMINATED"
)

func newLifecycle(now time.Time) lifecycle {
	return lifecycle{Hidden: true, State: stateDeploying, Since: now, Modified: now}
}

func (l lifecycle) going() bool { return l.State == stateDestroying || l.State == stateTerminated }

func (l lifecycle) metadata(t *world.Trouble) *metadata {
	const user = "00000000-0000-4000-8000-00000000510a"
	state := l.State
	switch {
	case t == nil:
	case !t.Failed:
		state = cmp.Or(t.State, "INACTIVE")
	case l.going():
		state = cmp.Or(t.State, "FAILED_DESTROYING")
	case state == stateActive || state == stateDeploying:
		state = cmp.Or(t.State, "FAILED")
	default:
		state = cmp.Or(t.State, "FAILED_UPDATING")
	}
	return &metadata{
		State: state, ETag: etag(l.Modified), CreatedDate: l.Since.Truncate(time.Second), LastModifiedDate: l.Modified.Truncate(time.Second),
		CreatedBy: world.IONOSUsername, CreatedByUserID: user, LastModifiedBy: world.IONOSUsername, LastModifiedByUserID: user,
	}
}

// takesPut reports whether a PUT is accepted now, if only to be queued.
func (l lifecycle) takesPut(w *world.World, t *world.Trouble) bool {
	return !failed(t) && !l.going() && l.State != stateDeploying && (l.State == stateActive || !w.Harsh(switchBusyRefuses))
}

func failed(t *world.Trouble) bool { return t != nil && t.Failed }

func etag(t time.Time) string { return fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, t.UnixNano()))) }

func (c call) link(kind, at string) resource {
	return resource{ID: path.Base(at), Type: kind, Href: c.Base + base + at}
}

func (c call) collection(at string) resource {
	list := c.link("collection", at)
	list.ID = strings.TrimPrefix(strings.TrimPrefix(at, "/k8s/"), "/")
	return list
}

// list answers with a collection, applying filter.name, maxResults and the depth.
func (c call) list(at string, items []resource, nameOf func(resource) string) (world.Reply, error) {
	query, list := c.URL.Query(), c.collection(at)
	list.Items = []resource{}
	for _, item := range items {
		if !strings.Contains(nameOf(item), query.Get("filter.name")) || query.Get("maxResults") == fmt.Sprint(len(list.Items)) {
			continue
		}
		if c.depth == 0 && c.World.Harsh(switchSparseReplies) {
			item = resource{ID: item.ID, Type: item.Type, Href: item.Href}
		}
		list.Items = append(list.Items, item)
	}
	return world.JSON(http.StatusOK, list), nil
}

// keptRequests bounds the request ids that a cluster remembers.
const keptRequests = 10

// accepted is the 202 of a write. body may be nil.
func (c call) accepted(body *resource) (world.Reply, error) {
	reply := world.Empty(http.StatusAccepted)
	if body != nil {
		reply = world.JSON(http.StatusAccepted, body)
	}
	if c.World.Harsh(switchSparseReplies) {
		return reply, nil
	}
	c.Requests = append(c.Requests[max(0, len(c.Requests)+1-keptRequests):], c.ID)
	return reply.With("Location", c.Base+base+"/requests/"+c.ID+"/status"), nil
}

func getRequestStatus(c call) (world.Reply, error) {
	id := c.PathValue("requestId")
	for _, k := range c.World.AllClusters(name) {
		if !slices.Contains(open(k).Requests, id) {
			continue
		}
		type progress struct {
			Status string `json:"status"`
		}
		status := progress{"DONE"}
		switch {
		case failed(k.Trouble):
			status.Status = "FAILED"
		case k.Pending(world.Any):
			status.Status = "RUNNING"
		}
		return world.JSON(http.StatusOK, struct {
			ID       string   `json:"id"`
			Type     string   `json:"type"`
			Href     string   `json:"href"`
			Metadata progress `json:"metadata"`
		}{id + "/status", "request-status", c.Base + c.URL.Path, status}), nil
	}
	return world.Reply{}, errNotFound
}

var resourceName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?$`)

func checkName(text string) error {
	return cmp.Or(
		field(text != "", "name", "is required"),
		field(resourceName.MatchString(text), "name", "must be 63 characters or less, begin and end with an alphanumeric character, and hold only those, '-', '_' and '.'"),
	)
}

type window struct {
	Day  string `json:"dayOfTheWeek"`
	Time string `json:"time"`
}

var weekdays = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

// normalize checks a window, if there is one, and spells its time as reads do.
func (w *window) normalize() error {
	if w == nil {
		return nil
	}
	w.Time = strings.TrimSuffix(w.Time, "Z") + "Z"
	_, err := time.Parse("15:04:05Z", w.Time)
	return cmp.Or(
		field(slices.Contains(weekdays, w.Day), "maintenanceWindow.dayOfTheWeek", "must be one of "+strings.Join(weekdays, ", ")),
		field(err == nil && len(w.Time) == len("15:04:05Z"), "maintenanceWindow.time", "must be HH:mm:ss"),
	)
}

// pickWindow is the cloud's choice when none was asked for.
func pickWindow(r world.Random) *window {
	return &window{Day: weekdays[int(r[0])%len(weekdays)], Time: fmt.Sprintf("%02d:%02d:%02dZ", r[1]%24, r[2]%60, r[3]%60)}
}
