// Package lock lets one run at a time change a cluster.
//
// A lock is a running workflow whose id is the key and whose memo names the holder. The holder is a chain of runs,
// so a lock lasts through continue-as-new and reset. A lock whose holder has ended is free to take, but after an
// unclean end only once any write that was on its way has had time to show.
package lock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// The lock workflow's type, and the signal that ends it.
const (
	Workflow      = "ClusterLock"
	SignalRelease = "release"
)

const memoHolder = "holder"

// Holder is a workflow's chain of runs.
type Holder struct {
	WorkflowID string `json:"workflowId"`
	FirstRunID string `json:"firstRunId"`
	Workflow   string `json:"workflow"`
}

// Lease is the lock workflow's input.
type Lease struct {
	Holder Holder `json:"holder"`
	// Linger is how long the holder's last write may take to arrive and show.
	Linger api.Duration `json:"linger"`
}

// Release ends a holder's lock after a delay. A lock that another holds ignores it.
type Release struct {
	Holder Holder       `json:"holder"`
	After  api.Duration `json:"after,omitzero"`
}

// NameKey is the key for a cluster's name among the accounts of one scope.
func NameKey(scope, name string) string {
	return key(scope + "/name/" + url.PathEscape(strings.ToLower(name)))
}

// IDKey is the key for a cluster's id, which is unique within a cloud.
func IDKey(vendor api.Cloud, id string) string {
	return key(string(vendor) + "/id/" + url.PathEscape(id))
}

// key keeps within the 255 characters that Temporal's SQL stores allow for an id.
func key(path string) string {
	if len(path) > 200 {
		path = fmt.Sprintf("%s~%x", path[:160], sha256.Sum256([]byte(path)))
	}
	return "slipway-lock/" + path
}

// Locks takes and releases locks for one holder.
type Locks struct {
	Client    client.Client
	TaskQueue string
	Lease     Lease
	// Waiting is told what a Take is waiting for.
	Waiting func(string)
}

// Take returns once the holder has the lock. It fails with ClusterBusy if a running workflow still has it at the given time.
func (l Locks) Take(ctx context.Context, key string, until time.Time) error {
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		_, err := l.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: key, TaskQueue: l.TaskQueue, WorkflowExecutionErrorWhenAlreadyStarted: true,
			Memo:          map[string]any{memoHolder: l.Lease},
			StaticSummary: "Keeps other changes off a cluster",
		}, Workflow, l.Lease)
		if _, taken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !taken {
			return err
		}
		if mine, err := l.contend(ctx, key, until); mine || err != nil {
			return err
		}
		if err := cloud.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Keep is Take for a lock that the holder should have already. It costs one read if so.
func (l Locks) Keep(ctx context.Context, key string) error {
	if lease, held, err := l.read(ctx, key); err != nil || held && lease.Holder == l.Lease.Holder {
		return err
	}
	return l.Take(ctx, key, time.Time{})
}

// contend looks at a lock that exists, and ends it if its holder has no more use for it.
func (l Locks) contend(ctx context.Context, key string, until time.Time) (mine bool, err error) {
	lease, held, err := l.read(ctx, key)
	if err != nil || !held || lease.Holder == l.Lease.Holder {
		return held && err == nil, err
	}
	other := lease.Holder
	free, ended, err := FreeAt(ctx, l.Client, lease)
	switch {
	case err != nil:
		return false, err
	case !ended && time.Now().After(until):
		return false, api.Errorf(api.ClusterBusy,
			"%s %q is changing this cluster; wait for it, set lockTimeout to queue behind it, or cancel it", other.Workflow, other.WorkflowID)
	case !ended:
		l.Waiting(fmt.Sprintf("%s %q is changing this cluster", other.Workflow, other.WorkflowID))
	case time.Now().Before(free):
		l.Waiting(fmt.Sprintf("%s %q has ended, and its last write may still be on its way", other.Workflow, other.WorkflowID))
	default:
		return false, l.signal(ctx, key, Release{Holder: other})
	}
	return false, nil
}

func (l Locks) read(ctx context.Context, key string) (lease Lease, held bool, err error) {
	described, err := l.Client.DescribeWorkflowExecution(ctx, key, "")
	info := described.GetWorkflowExecutionInfo()
	if err != nil || info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return lease, false, unlessNotFound(err)
	}
	err = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[memoHolder], &lease)
	return lease, true, err
}

// FreeAt reports whether a lease's holder has ended, and from when its lock may be taken.
func FreeAt(ctx context.Context, c client.Client, lease Lease) (free time.Time, ended bool, err error) {
	described, err := c.DescribeWorkflowExecution(ctx, lease.Holder.WorkflowID, "")
	if err != nil {
		return free, true, unlessNotFound(err)
	}
	switch info := described.GetWorkflowExecutionInfo(); {
	case info.GetFirstRunId() != lease.Holder.FirstRunID:
		// The id is in new hands, so the holder had ended by the time that they began.
		return info.GetStartTime().AsTime().Add(time.Duration(lease.Linger)), true, nil
	case info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		return free, true, nil
	case info.GetCloseTime() == nil, info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		return free, false, nil
	default:
		return info.GetCloseTime().AsTime().Add(time.Duration(lease.Linger)), true, nil
	}
}

// Release gives up a lock after a delay. It does nothing to a lock that the holder does not have.
func (l Locks) Release(ctx context.Context, key string, after time.Duration) error {
	return l.signal(ctx, key, Release{Holder: l.Lease.Holder, After: api.Duration(after)})
}

// AwaitRelease returns once a released lock is no longer the holder's.
func (l Locks) AwaitRelease(ctx context.Context, key string) error {
	for {
		lease, held, err := l.read(ctx, key)
		if err != nil || !held || lease.Holder != l.Lease.Holder {
			return err
		}
		if err := cloud.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func (l Locks) signal(ctx context.Context, key string, release Release) error {
	return unlessNotFound(l.Client.SignalWorkflow(ctx, key, "", SignalRelease, release))
}

func unlessNotFound(err error) error {
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return nil
	}
	return err
}
