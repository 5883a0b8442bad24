package ibm

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/slipway/internal/cloud"
)

type vpcWorker struct {
	ID        string `json:"id"`
	PoolID    string `json:"poolID"`
	Zone      string `json:"location"`
	Lifecycle struct {
		Actual          string `json:"actualState"`
		Desired         string `json:"desiredState"`
		Pending         string `json:"pendingOperation"`
		Message         string `json:"message"`
		Details         string `json:"messageDetails"`
		OperatingSystem string `json:"actualOperatingSystem"`
	} `json:"lifecycle"`
	Health struct {
		State   string `json:"state"`
		Message string `json:"message"`
	} `json:"health"`
	Version struct {
		Actual string `json:"actual"`
		Target string `json:"target"`
	} `json:"kubeVersion"`
	Interfaces []struct {
		IP      string `json:"ipAddress"`
		Primary bool   `json:"primary"`
	} `json:"networkInterfaces"`
}

type classicWorker struct {
	ID      string `json:"id"`
	PoolID  string `json:"poolid"`
	Zone    string `json:"location"`
	State   string `json:"state"`
	Status  string `json:"status"`
	Date    string `json:"statusDate"`
	Details string `json:"statusDetails"`
	Error   string `json:"errorMessage"`
	Pending string `json:"pendingOperation"`
	Version string `json:"kubeVersion"`
	Target  string `json:"targetVersion"`
	IP      string `json:"privateIP"`
}

func (w vpcWorker) id() string     { return w.ID }
func (w classicWorker) id() string { return w.ID }

// sighting is a worker of either kind.
type sighting struct {
	cloud.Worker
	// state is the worker's health once it is deployed, and its lifecycle otherwise. Classic has only this one.
	state           string
	status, pending string
	details         []string
	leaving         bool
	version, target string
	operatingSystem string
}

func (w vpcWorker) sighting() sighting {
	s := sighting{
		Worker:          cloud.Worker{ID: w.ID, PoolID: w.PoolID, Zone: w.Zone},
		state:           w.Lifecycle.Actual,
		pending:         w.Lifecycle.Pending,
		details:         []string{w.Lifecycle.Message, w.Lifecycle.Details},
		leaving:         w.Lifecycle.Desired == "deleted",
		version:         w.Version.Actual,
		target:          w.Version.Target,
		operatingSystem: w.Lifecycle.OperatingSystem,
	}
	if s.state == "deployed" && w.Health.State != "" {
		s.state, s.status = w.Health.State, w.Health.Message
	}
	for _, nic := range w.Interfaces {
		if nic.Primary || s.Node == "" {
			s.Node = nic.IP
		}
	}
	return s
}

func (w classicWorker) sighting() sighting {
	return sighting{
		Worker: cloud.Worker{ID: w.ID, Node: w.IP, PoolID: w.PoolID, Zone: w.Zone, Stamp: w.Date},
		state:  w.State, status: w.Status, pending: w.Pending, details: []string{w.Details, w.Error},
		version: w.Version, target: w.Target,
	}
}

// workingStates are those that IBM documents for a worker that it is building or rebuilding.
var workingStates = []string{
	"provision_pending", "provisioning", "provisioned", "deploying", "deployed", "reload_pending", "reloading", "undeploying", "undeployed",
}

func (s sighting) phase(running build) cloud.Phase {
	failed := strings.HasSuffix(s.state, "failed")
	status := strings.ReplaceAll(s.status, " ", "")
	cordoned := status == "Ready,SchedulingDisabled"
	switch {
	case s.state == "deleting", s.leaving && s.state != "delete_failed":
		return cloud.Going
	case s.pending != "":
		return cloud.Busy
	case failed:
		return cloud.Failed
	case running.pending:
		return cloud.Busy
	case s.state == "normal", s.state == "unsupported": // the latter speaks of its version, not of its health
		if status == "Ready" || cordoned {
			return cloud.Ready
		}
	case s.state == "warning" && cordoned:
		return cloud.Ready
	}
	if slices.Contains([]string{"warning", "critical", "unknown", "unsupported"}, s.state) {
		return cloud.Unhealthy
	}
	return cloud.Busy
}

func (a *account) Workers(ctx context.Context, c cloud.Cluster, pools []cloud.Pool) ([]cloud.Worker, error) {
	if onVPC(c) {
		r := getV2(c, "/v2/vpc/getWorkers")
		r.query.Set("showDeleted", "false")
		return workers[vpcWorker](ctx, a, r, c, pools)
	}
	r := v1(c, http.MethodGet, "/workers", nil)
	r.query = url.Values{"showDeleted": {"false"}}
	return workers[classicWorker](ctx, a, r, c, pools)
}

type workerReply interface {
	id() string
	sighting() sighting
}

func workers[T workerReply](ctx context.Context, a *account, r request, c cloud.Cluster, pools []cloud.Pool) ([]cloud.Worker, error) {
	replies, err := list[T](ctx, a.client, r)
	if err != nil {
		return nil, err
	}
	systems := map[string]string{}
	for _, p := range pools {
		systems[p.ID] = value(p.Spec.IBM).OperatingSystem
	}
	found := make([]cloud.Worker, 0, len(replies))
	for _, reply := range replies {
		s := reply.sighting()
		if s.state == "deleted" {
			continue
		}
		// A worker's build may be newer than the master's, so it is held only against its own target.
		running, target := parseBuild(s.version, c.Version.OpenShift()), parseBuild(s.target, c.Version.OpenShift())
		otherSystem := s.operatingSystem != "" && systems[s.PoolID] != "" && s.operatingSystem != systems[s.PoolID]
		w := s.Worker
		w.Version, w.Phase = running.version, s.phase(running)
		w.Obscure = w.Phase == cloud.Busy && s.pending == "" && !running.pending && !slices.Contains(workingStates, s.state)
		w.PatchDue = running.version.Minor() == c.Version.Minor() && (running.patchedBy(target) || otherSystem)
		said := []string{s.state, s.status, s.pending}
		if w.Phase != cloud.Ready {
			said = append(said, s.details...)
		}
		w.State = a.words(said...)
		found = append(found, w)
	}
	return found, nil
}

func (a *account) Reload(ctx context.Context, c cloud.Cluster, _ cloud.Pool, w cloud.Worker, update bool) error {
	if onVPC(c) {
		return a.send(ctx, postV2(c, "/v2/vpc/replaceWorker", struct {
			clusterRef
			Worker string `json:"workerID"`
			Update bool   `json:"update"`
		}{clusterRef{c.ID}, w.ID, update}).on(w.ID))
	}
	body := action{Action: "reload"}
	if update {
		body.Action = "update"
	}
	return a.send(ctx, v1(c, http.MethodPut, "/workers/{part}", body).on(w.ID))
}
