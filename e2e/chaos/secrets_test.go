package chaos

import (
	"bytes"
	"encoding/base64"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"

	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/ibm"
	"example.com/slipway/internal/sim/world"
)

// marks are the simulator's credentials, and the beginnings of the tokens and keys that it issues.
var marks = []string{
	sim.OVHApplicationKey, sim.OVHApplicationSecret, sim.OVHConsumerKey, sim.OVHClientSecret, sim.OVHAccessToken,
	sim.IONOSToken, sim.IONOSPassword, sim.IBMAPIKey,
	"sim-ovh-oauth-", ibm.TokenPrefix, world.KubeTokenPrefix, "PRIVATE KEY-----",
}

// forms returns a secret as it is, and as it reads at each of the three offsets within a longer base64 text.
func forms(secret string) [][]byte {
	found := [][]byte{[]byte(secret)}
	for offset := range 3 {
		whole := secret[offset:]
		found = append(found, base64.StdEncoding.AppendEncode(nil, []byte(whole[:len(whole)/3*3])))
	}
	return found
}

// leaksIn lists the marks, and the further secrets, that the text holds.
func leaksIn(text []byte, further ...string) (leaks []string) {
	for _, secret := range slices.Concat(marks, further) {
		if slices.ContainsFunc(forms(secret), func(form []byte) bool { return bytes.Contains(text, form) }) {
			leaks = append(leaks, secret)
		}
	}
	return leaks
}

// historyOf returns a workflow's events in protobuf's binary form, where payloads, failures, memos and search
// attributes all stand unescaped.
func historyOf(t *testing.T, temporal client.Client, id, runID string) (text []byte) {
	events := temporal.GetWorkflowHistory(t.Context(), id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		require.NoError(t, err)
		text, err = proto.MarshalOptions{}.MarshalAppend(text, event)
		require.NoError(t, err)
	}
	return text
}

// leakWriter searches each line of a log and keeps only what it finds.
type leakWriter struct {
	mu    sync.Mutex
	found []string
}

func (w *leakWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.found = append(w.found, leaksIn(line)...)
	return len(line), nil
}

func (w *leakWriter) leaks() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.found)
}
