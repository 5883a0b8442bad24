package ionos

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"example.com/slipway/internal/cloud"
)

// resource is the envelope of clusters, pools and nodes. It stands in for the library's, which fails a whole
// reply over one timestamp with an offset or one server type that it does not know.
type resource[P properties] struct {
	ID         string   `json:"id"`
	Metadata   metadata `json:"metadata"`
	Properties *P       `json:"properties"`
}

type properties interface {
	// complete reports whether all that a reply must hold is there.
	complete() bool
}

var errIncomplete = errors.New("it lacks an id or required properties")

func (r *resource[P]) check() error {
	if r.ID == "" || r.Properties == nil || !(*r.Properties).complete() {
		return errIncomplete
	}
	return nil
}

func (r *resource[P]) read(body []byte) error {
	if err := json.Unmarshal(body, r); err != nil {
		return err
	}
	return r.check()
}

type collection[P properties] struct {
	Items []resource[P] `json:"items"`
}

func (c *collection[P]) read(body []byte) error {
	if err := json.Unmarshal(body, c); err != nil {
		return err
	}
	if c.Items == nil {
		return errors.New("it lacks its items")
	}
	for _, item := range c.Items {
		if err := item.check(); err != nil {
			return err
		}
	}
	return nil
}

// accepted is the reply to a POST or a PUT, of which only the id matters.
type accepted struct {
	ID string `json:"id"`
}

func (a *accepted) read(body []byte) error {
	if err := json.Unmarshal(body, a); err != nil {
		return err
	}
	if a.ID == "" {
		return errIncomplete
	}
	return nil
}

type metadata struct {
	State       string `json:"state"`
	CreatedDate string `json:"createdDate"`
}

func (m metadata) state() string { return cmp.Or(cloud.Credentials{}.Scrub(m.State), "UNKNOWN") }

// phase serves clusters, pools and nodes alike, since their states do not clash.
func (m metadata) phase() cloud.Phase {
	switch m.State {
	case "ACTIVE", "AVAILABLE", "READY":
		return cloud.Ready
	case "DESTROYING", "TERMINATING", "TERMINATED":
		return cloud.Going
	case "SUSPENDED", "HIBERNATING", "INACTIVE":
		return cloud.Failed
	}
	if strings.HasPrefix(m.State, "FAILED") {
		return cloud.Failed
	}
	return cloud.Busy
}
