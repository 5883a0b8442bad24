package chaos

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/interceptor"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/sim/simtest"
)

// blindfold makes a worker send a write again after an unclear answer, without looking for its effect.
type blindfold struct{ interceptor.InterceptorBase }

func (*blindfold) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &blindActivity{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type blindActivity struct {
	interceptor.ActivityInboundInterceptorBase
}

func (a *blindActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	switch task := in.Args[0].(type) {
	case activities.Task[activities.Awaiting]:
		if task.Input.Outcome == activities.Unclear {
			return activities.Report[activities.Awaited]{Done: &activities.Awaited{Lost: true}}, nil
		}
	case activities.Task[activities.Sending]:
		task.Input.Again, task.Input.PlannedAt = false, time.Now().Add(time.Hour)
		in.Args[0] = task
	}
	return a.Next.ExecuteActivity(ctx, in)
}

func TestSweepReportsDuplicatesWithoutTheLookBeforeResend(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Shared(t))
	for _, c := range []struct {
		workflow string
		kind     harness.Kind
		fault    simtest.FaultKind
		want     string
	}{
		{api.ProvisionCluster, harness.KindOVH, simtest.ErrorAfter, "2 clusters were made"},
		{api.ProvisionCluster, harness.KindIONOS, simtest.DropReply, "2 clusters were made"},
		{api.ReloadWorkers, harness.KindClassic, simtest.DropReply, "3 reloads where 2 are needed"},
	} {
		tr := &trial{scenario: newScenario(t, c.workflow, c.kind), profile: kindProfile, shots: []shot{{Fault: simtest.Fault{Kind: c.fault, Writes: true}}}}
		t.Run(tr.String(), func(t *testing.T) {
			t.Parallel()
			r.newCrew(t, timeout, tr).serve(t, &blindfold{})
			tr.prepare(t)
			tr.start(t)
			_ = tr.judge(t)
			assert.True(t, slices.Contains(tr.breaches, breach{once, c.want}), "the breaches are %v", tr.breaches)
		})
	}
}
