package sim

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"example.com/slipway/internal/sim/kubeapi"
	"example.com/slipway/internal/sim/world"
)

func addControlRoutes(host *world.Host) {
	host.Handle("GET /_sim/clusters", control(listClusters))
	host.Handle("POST /_sim/clusters/{cluster}/reset-lows", control(resetLows))
	host.Handle("GET /_sim/clusters/{cluster}/workloads", control(workloads))
	host.Handle("PUT /_sim/clusters/{cluster}/workloads", control(workloads))
	host.Handle("GET /_sim/requests", control(listRequests))
	host.Handle("GET /_sim/faults", control(listFaults))
	host.Handle("POST /_sim/faults", control(injectFault))
	host.Handle("DELETE /_sim/faults", control(clearFaults))
	host.Handle("DELETE /_sim/faults/{id}", control(clearFaults))
	host.Handle("GET /_sim/settings", control(getSettings))
	host.Handle("PUT /_sim/settings", control(putSettings))
}

// control runs a /_sim call with its tenant locked.
func control(handle func(w *world.World, r *http.Request, body []byte) world.Reply) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(out, r.Body, world.MaxBody))
		if err != nil {
			problem(http.StatusBadRequest, err).Send(out)
			return
		}
		var reply world.Reply
		w := world.From(r.Context())
		if err := w.Do(func() { reply = handle(w, r, body) }); err != nil {
			reply = problem(http.StatusInternalServerError, err)
		}
		reply.Send(out)
	}
}

func problem(status int, err error) world.Reply {
	return world.JSON(status, struct {
		Error string `json:"error"`
	}{err.Error()})
}

func listClusters(w *world.World, r *http.Request, _ []byte) world.Reply {
	query := r.URL.Query()
	wanted, deleted := query.Get("cluster"), query.Get("deleted") == "true"
	truths := []world.Truth{}
	for _, c := range w.AllClusters(query.Get("cloud")) {
		if (deleted || !c.Deleted) && (wanted == "" || wanted == c.Name || wanted == c.ID) {
			truths = append(truths, c.Truth())
		}
	}
	return world.JSON(http.StatusOK, truths)
}

func resetLows(w *world.World, r *http.Request, _ []byte) world.Reply {
	c := w.Find("", r.PathValue("cluster"))
	if c == nil {
		return problem(http.StatusNotFound, fmt.Errorf("no cluster %q", r.PathValue("cluster")))
	}
	c.ResetLows()
	c.Touch()
	return world.Empty(http.StatusNoContent)
}

// workloads shows what runs on a cluster, after changing it on a PUT.
func workloads(w *world.World, r *http.Request, body []byte) world.Reply {
	c := w.Find("", r.PathValue("cluster"))
	if c == nil {
		return problem(http.StatusNotFound, fmt.Errorf("no cluster %q", r.PathValue("cluster")))
	}
	if r.Method == http.MethodPut {
		var wanted kubeapi.Workloads
		if err := world.Decode(body, &wanted); err != nil {
			return problem(http.StatusBadRequest, err)
		}
		if err := kubeapi.Configure(c, wanted); err != nil {
			return problem(http.StatusBadRequest, err)
		}
	}
	return world.JSON(http.StatusOK, kubeapi.Describe(c))
}

func listRequests(w *world.World, r *http.Request, _ []byte) world.Reply {
	after := 0
	if text := r.URL.Query().Get("after"); text != "" {
		var err error
		if after, err = strconv.Atoi(text); err != nil {
			return problem(http.StatusBadRequest, fmt.Errorf("after: %q is not a request's seq", text))
		}
	}
	return world.JSON(http.StatusOK, w.Log(after))
}

func listFaults(w *world.World, _ *http.Request, _ []byte) world.Reply {
	w.AllClusters("") // a fault on an operation strikes only when its cluster is looked at
	return world.JSON(http.StatusOK, append([]*world.Fault{}, w.Faults...))
}

func injectFault(w *world.World, _ *http.Request, body []byte) world.Reply {
	var f world.Fault
	if err := world.Decode(body, &f); err != nil {
		return problem(http.StatusBadRequest, err)
	}
	f, err := w.Inject(f)
	if err != nil {
		return problem(http.StatusBadRequest, err)
	}
	return world.JSON(http.StatusCreated, f)
}

func clearFaults(w *world.World, r *http.Request, _ []byte) world.Reply {
	if id := r.PathValue("id"); !w.Clear(id) && id != "" {
		return problem(http.StatusNotFound, fmt.Errorf("no fault %q", id))
	}
	return world.Empty(http.StatusNoContent)
}

func getSettings(w *world.World, _ *http.Request, _ []byte) world.Reply {
	return world.JSON(http.StatusOK, w.Settings)
}

// putSettings changes the settings that the body names, and keeps the rest.
func putSettings(w *world.World, _ *http.Request, body []byte) world.Reply {
	settings := w.Settings.Clone()
	if err := world.Decode(body, &settings); err != nil {
		return problem(http.StatusBadRequest, err)
	}
	if err := w.Configure(settings); err != nil {
		return problem(http.StatusBadRequest, err)
	}
	return world.JSON(http.StatusOK, settings)
}
