package ionos

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"

	"example.com/slipway/internal/cloud"
)

// Busy and invalid share status 422 and code 200. These are the messages that are known to mean one or the other.
var (
	saysBusy    = regexp.MustCompile(`\[VDC-14-1832\]|(?i:until \w+ state is ACTIVE)`)
	saysInvalid = regexp.MustCompile(`\[VDC-14-18(26|29|30)\]|\[\(root\)|\bcode (110|439):`)
)

// scope names what a write concerns: a cluster, and one of its pools or else all of them.
type scope struct{ cluster, pool string }

// write sends a change to an existing cluster, and tells a busy refusal from a final one.
func (a *account) write(ctx context.Context, op string, s scope, do request, read func([]byte) error) error {
	err := a.send(ctx, op, do, read)
	if e, ok := errors.AsType[*cloud.Error](err); ok && e.Status == http.StatusUnprocessableEntity {
		if saysBusy.MatchString(e.Message) || !saysInvalid.MatchString(e.Message) && !a.idle(ctx, s) {
			e.Class = cloud.Later
		}
	}
	return err
}

// idle reports whether reads show that nothing in the scope is at work.
func (a *account) idle(ctx context.Context, s scope) bool {
	c, err := a.Get(ctx, s.cluster)
	if err != nil || working(c.Phase) {
		return false
	}
	pools, err := a.Pools(ctx, c)
	return err == nil && !slices.ContainsFunc(pools, func(p cloud.Pool) bool {
		return (s.pool == "" || s.pool == p.ID) && working(p.Phase)
	})
}

func working(phase cloud.Phase) bool { return phase == cloud.Busy || phase == cloud.Going }

// notNow holds a PUT back from a resource at work, which would queue it, values gone stale and all.
func notNow(op, kind string, m metadata) error {
	if !working(m.phase()) {
		return nil
	}
	return &cloud.Error{Class: cloud.Later, Op: op, Message: "not sent: the " + kind + " is " + m.state()}
}
