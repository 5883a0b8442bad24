package workflows

import (
	"encoding/json"
	"slices"
	"strings"

	"go.temporal.io/sdk/workflow"

	"example.com/slipway/api"
)

// steering receives the signals that every long workflow takes.
type steering struct {
	// resumes counts the resume signals, so that a waiter can tell that there has been one.
	resumes  int
	channels []workflow.ReceiveChannel
	// ignored warns of a last skip that changed nothing, since a signal has no answer.
	ignored []string
}

// listen keeps paused up to date, passes the name in each skip to a function that says whether it fits anything,
// and calls changed after every signal.
func (s *steering) listen(ctx workflow.Context, paused *bool, skip func(name string) bool, changed func(workflow.Context)) {
	// One selector takes whichever of the two came first, so a pause and a resume that arrive together keep their order.
	resume, pause := s.channel(ctx, api.SignalResume), s.channel(ctx, api.SignalPause)
	workflow.Go(ctx, func(ctx workflow.Context) {
		selector := workflow.NewSelector(ctx).
			AddReceive(resume, func(workflow.ReceiveChannel, bool) { resume.ReceiveAsync(nil); *paused, s.resumes = false, s.resumes+1 }).
			AddReceive(pause, func(workflow.ReceiveChannel, bool) { pause.ReceiveAsync(nil); *paused = true })
		for {
			selector.Select(ctx)
			changed(ctx)
		}
	})
	s.on(ctx, api.SignalSkip, changed, func(argument json.RawMessage) {
		switch name, ok := skipName(argument); {
		case !ok:
			s.ignored = []string{`the last skip was ignored: its argument is not {"name": "..."}`}
		case skip(name):
			s.ignored = nil
		case name == "":
			s.ignored = []string{"the last skip was ignored: there was nothing to skip"}
		default:
			s.ignored = []string{"the last skip was ignored: nothing that can be skipped is called " + shellWord(clip(name))}
		}
	})
}

func (s *steering) channel(ctx workflow.Context, signal string) workflow.ReceiveChannel {
	channel := workflow.GetSignalChannel(ctx, signal)
	s.channels = append(s.channels, channel)
	return channel
}

func (s *steering) on(ctx workflow.Context, signal string, changed func(workflow.Context), handle func(json.RawMessage)) {
	channel := s.channel(ctx, signal)
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			var argument json.RawMessage
			channel.Receive(ctx, &argument)
			handle(argument)
			changed(ctx)
		}
	})
}

// awaitSignalsHandled keeps a signal from being lost to continue-as-new.
func (s *steering) awaitSignalsHandled(ctx workflow.Context) error {
	return workflow.Await(ctx, func() bool {
		return !slices.ContainsFunc(s.channels, func(c workflow.ReceiveChannel) bool { return c.Len() > 0 })
	})
}

// skipName reads an [api.Skip] or a bare name. A misspelt key must not come to mean "skip all".
func skipName(argument json.RawMessage) (name string, ok bool) {
	if len(argument) == 0 || unmarshal(argument, &name) == nil {
		return strings.TrimSpace(name), true
	}
	var fields map[string]string
	err := unmarshal(argument, &fields)
	name, named := fields["name"]
	return strings.TrimSpace(name), err == nil && (len(fields) == 0 || named && len(fields) == 1)
}
