package chaos

import (
	"net/http"
	"testing"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

func TestFirstLookupOutlastsOneLateReplyToEachOfItsRequests(t *testing.T) {
	t.Parallel()
	tr := &trial{scenario: newScenario(t, api.ProvisionCluster, harness.KindClassic), profile: kindProfile}
	for _, route := range []string{"/ibm/iam/identity/token", "/ibm/global/v2/vpc/getClusters", "/ibm/global/v1/clusters"} {
		tr.shots = append(tr.shots, shot{Fault: aimed(simtest.LateReply, simtest.Request{Route: route})})
	}
	newRig(t, harness.Shared(t)).startAll(t, tr)
	tr.finish(t)
}

// A reload or a refresh leaves no value to read back, so a busy status may stand for it. An unknown one must not.
func TestUnknownStatusIsNoEvidenceThatALostWriteArrived(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Shared(t))
	for _, c := range []struct {
		workflow string
		kind     harness.Kind
		write    string
	}{{api.ReloadWorkers, harness.KindClassic, "/workers/"}, {api.SetEndpoints, harness.KindVPC, "/masters"}} {
		tr := &trial{scenario: newScenario(t, c.workflow, c.kind), profile: kindProfile}
		t.Run(tr.String(), func(t *testing.T) {
			t.Parallel()
			r.newCrew(t, timeout, tr).serve(t)
			tr.prepare(t)
			lost := tr.sim.Inject(simtest.Fault{Kind: simtest.StallBefore, Writes: true, Path: c.write})
			tr.start(t)
			tr.sim.WaitHit(lost)
			odd := tr.sim.Inject(simtest.Fault{Kind: simtest.UnknownStatus, Method: http.MethodGet, Count: 5})
			harness.Wait(t, "five unknown statuses", func() bool { return tr.sim.Hits(odd) == 5 })
			tr.finish(t)
		})
	}
}
