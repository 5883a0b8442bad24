package cli_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/cli"
)

// transcript is a stream that can be read while a command writes to it.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// command is one run of slipway.
type command struct {
	stdin    string
	terminal bool
	out, err transcript
}

func (c *command) run(ctx context.Context, args ...string) int {
	return cli.Run(ctx, args, cli.Streams{In: strings.NewReader(c.stdin), Out: &c.out, Err: &c.err, Interactive: c.terminal})
}

func TestCommandsThatEndBeforeTemporalIsNeeded(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line, stdin string
		code        int
		out, err    string
	}{
		{"validate -f -", "{account: a, name: n}", 0, "stdin is a valid ApplyCluster request", ""},
		{"validate -f - --workflow upgrade -o json", "{account: a, name: n, version: 1.30}", 0, `"version": "1.30"`, ""},
		{"validate -f - -o json", "account: a\nname: n\ndryrun: true", 1, `"position": "stdin:3"`, `did you mean "dryRun"?`},
		{"validate -f - --workflow nope", "", 1, "", "choose one of provision, apply"},
		{"validate -f missing.yaml", "", 1, "", "can't read the request"},
		{"schema --workflow DeleteCluster", "", 0, `"deleteStorage"`, ""},
		{"--version", "", 0, "slipway version ", ""},
		{"completion bash", "", 0, "__start_slipway", ""},
		{"upgrade --help", "", 0, "--max-unavailable", ""},
		{"plan --nope", "", 1, "", "see slipway plan --help"},
		{"plan -o xml", "", 1, "", "text or json"},
		{"delete prod --account a", "", 1, "", "set confirm"},
		{"endpoints --id i --account a --public false", "", 1, "", "join it to its flag"},
		{"reload prod --account a --workers=", "", 1, "", "workers: must not be empty"},
		{"reload prod --account a --workflow-id=", "", 1, "", "--workflow-id is empty"},
		{"apply staging -f -", "{account: a, name: prod, id: c1}", 1, "", "picks its cluster by id"},
		{"kubeconfig prod --account a --detach", "", 1, "", "needs --recipient"},
		{"skip", "", 1, "", "slipway skip ID [NAME]"},
		{"pause a b", "", 1, "", "slipway pause ID"},
	} {
		t.Run(c.line, func(t *testing.T) {
			cmd := &command{stdin: c.stdin}
			require.Equal(t, c.code, cmd.run(t.Context(), strings.Fields(c.line)...), cmd.err.String())
			require.Contains(t, cmd.out.String(), c.out)
			require.Contains(t, cmd.err.String(), c.err)
		})
	}
}
