package ibm

import (
	"net/http"
	"slices"
	"strings"

	"example.com/slipway/internal/sim/world"
)

func (c cluster) findWorker(id string) (worker, error) {
	n := c.Node(id)
	if n == nil || n.ID != id {
		return worker{}, notFound("worker", id)
	}
	return c.workerOf(n), nil
}

func (w worker) accept(a workerAction) {
	e := w.event(actionBegins)
	e.Data = world.Pack(a)
	w.c.Begin(e)
}

// checkBuilt refuses to act on a worker whose first build is still going well, or that is being deleted.
func (w worker) checkBuilt() error {
	if w.State == stateDeleting || w.Running == (version{}) && !w.failed() {
		return w.c.busy("Another operation is in progress on the worker.")
	}
	return nil
}

func replaceWorker(c cluster, body replaceWorkerRequest) (world.Reply, error) {
	w, err := c.findWorker(body.WorkerID)
	if err != nil {
		return none, err
	}
	if w.Replacing || w.State == stateDeleting {
		return c.repeated("The worker is already being deleted.")
	}
	if err := w.checkBuilt(); err != nil {
		return none, err
	}
	if c.harsh(switchReplaceMinimum) && len(c.liveWorkers()) <= c.minimumWorkers() {
		return none, belowMinimum(c.minimumWorkers())
	}
	w.Replacing = true
	c.CountReload(w.Node)
	w.accept(workerAction{Action: actionReplace, Update: body.Update})
	return answer(http.StatusNoContent, nil)
}

func actOnWorker(r *world.Request, c cluster, body actionRequest) (world.Reply, error) {
	return answer(http.StatusNoContent, c.reloadWorker(r.PathValue("worker"), body))
}

// reloadWorker takes each call as a new order, even for a worker that is already reloading.
func (c cluster) reloadWorker(id string, body actionRequest) error {
	w, err := c.findWorker(id)
	update := body.Action == actionUpdate
	switch {
	case err != nil:
		return err
	case !update && body.Action != actionReload:
		return unknownAction(body.Action)
	case update && w.Running == w.target() && w.OS == w.pool().Shown.OS:
		return badRequest("The worker is already up to date.")
	case c.Trouble != nil && !body.Force:
		return c.busy("The cluster's master is not healthy.")
	}
	if err := w.checkBuilt(); err != nil {
		return err
	}
	c.CountReload(w.Node)
	w.accept(workerAction{Action: body.Action, Update: update})
	return nil
}

func (w worker) target() version { return workerBuild(w.c.Master, w.c.patches()) }

func removeWorker(r *world.Request, c cluster) (world.Reply, error) {
	return answer(http.StatusNoContent, c.removeByHand(r.PathValue("worker")))
}

// removeByHand turns the zone's autobalancing off, so that a later replace only deletes.
func (c cluster) removeByHand(id string) error {
	w, err := c.findWorker(id)
	if err != nil {
		return err
	}
	if len(c.liveWorkers()) <= c.minimumWorkers() {
		return belowMinimum(c.minimumWorkers())
	}
	if p := w.pool(); !slices.Contains(p.Unbalanced, w.Zone) {
		p.Unbalanced = append(p.Unbalanced, w.Zone)
	}
	w.accept(workerAction{Action: actionRemove})
	return nil
}

type graphQLReply struct {
	Data   map[string]struct{} `json:"data"`
	Errors []platformErrorItem `json:"errors,omitempty"`
}

// reinitializeNode is a reload by GraphQL, which reports a refusal inside a 200.
func reinitializeNode(r *world.Request) (world.Reply, error) {
	const mutation = "reinitializeKubernetesNode"
	var body graphQLRequest
	if err := r.Decode(&body); err != nil {
		return none, err
	}
	if !strings.Contains(body.Query, mutation) {
		return none, badRequest("Only the mutation %s is simulated.", mutation)
	}
	c, err := findCluster(r, onClassic, Cloud{}.Subject(r))
	if err == nil {
		err = c.reloadWorker(body.Variables.Input.ID, actionRequest{Action: actionReload})
	}
	if err != nil {
		reply := world.JSON(http.StatusOK, graphQLReply{Errors: []platformErrorItem{{Message: err.Error()}}})
		reply.NoEffect = true
		return reply, nil
	}
	return found(graphQLReply{Data: map[string]struct{}{mutation: {}}})
}
