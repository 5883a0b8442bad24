package chaos

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/proto"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/slipway/api"
	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
)

// debugVariables make the vendors' libraries and tools print requests and replies.
var debugVariables = []string{
	"IONOS_LOG_LEVEL=trace", "IONOS_DEBUG=true", "OVH_DEBUG=1", "IBMCLOUD_TRACE=true", "BLUEMIX_TRACE=true", "TF_LOG=TRACE", "DEBUG=1",
}

// signature is an OVHcloud request's.
var signature = regexp.MustCompile(`\$1\$[0-9a-f]{40}`)

const (
	// wrongSecret begins the credentials that no cloud accepts. The rest changes when it is escaped.
	wrongSecret = "planted-wrong-secret"
	redacted    = "[redacted]"
)

// haystack collects all that Slipway lets out, by where it was found.
type haystack struct {
	mu      sync.Mutex
	texts   map[string][]byte
	secrets []string
}

func (h *haystack) add(place string, text []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.texts[place] = append(h.texts[place], text...)
}

func TestNoSecretLeavesTheWorker(t *testing.T) {
	t.Parallel()
	file := func(secret string) *account.Source {
		name := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(name, []byte(secret), 0o600))
		return &account.Source{File: name}
	}
	wrong := file(wrongSecret + ` /+&<"é`)
	signIn := func(name string, kind harness.Kind, credentials account.Credentials) *trial {
		return &trial{scenario: newScenario(t, api.ProvisionCluster, kind), profile: kindProfile, name: name, credentials: credentials}
	}
	trials := []*trial{
		signIn("ovh-keys", harness.KindOVH, account.Credentials{}),
		signIn("ovh-oauth", harness.KindOVH, account.Credentials{ClientID: file(sim.OVHClientID), ClientSecret: file(sim.OVHClientSecret)}),
		signIn("ovh-token", harness.KindOVH, account.Credentials{Token: file(sim.OVHAccessToken)}),
		signIn("ionos-token", harness.KindIONOS, account.Credentials{}),
		signIn("ionos-password", harness.KindIONOS, account.Credentials{Username: file(sim.IONOSUsername), Password: file(sim.IONOSPassword)}),
		signIn("ibm", harness.KindVPC, account.Credentials{}),
		signIn("wrong-ovh", harness.KindOVH, account.Credentials{ClientID: file(sim.OVHClientID), ClientSecret: wrong}),
		signIn("wrong-ionos", harness.KindIONOS, account.Credentials{Username: file(sim.IONOSUsername), Password: wrong}),
		signIn("wrong-ibm", harness.KindVPC, account.Credentials{APIKey: wrong}),
	}
	c := newRig(t, harness.Shared(t)).newCrew(t, timeout, trials...)
	cmd := c.dev.Command(t, harness.WorkerProgram, "--config", c.file, "--log-level", "debug", "--listen", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, debugVariables...)
	worker := harness.Launch(t, cmd)
	address := worker.WaitLog(t, `listen=(\S+)`)[1]

	h := &haystack{texts: map[string][]byte{}, secrets: []string{wrongSecret}}
	var running sync.WaitGroup
	for _, tr := range trials {
		running.Go(func() { t.Run(tr.name, func(t *testing.T) { h.provoke(t, tr) }) })
	}
	running.Wait()
	h.addWorkflows(t, c, trials[0].run.GetID())
	h.add("metrics", fetch(t, "http://"+address+"/metrics"))
	worker.Stop(t)
	h.add("log", []byte(worker.Log()))

	for place, text := range h.texts {
		assert.Empty(t, leaksIn(text, h.secrets...), "secrets in the %s", place)
		assert.Empty(t, string(signature.Find(text)), "a signature in the %s", place)
	}
	// The same search finds what is no secret and travels the same ways: an account's name, and an echo's first words.
	name, echo := trials[0].tenant, "request rejected:"
	for place, planted := range map[string]string{
		"histories": echo, "heartbeats": echo, "failures": echo, "memos and attributes": name, "progress": "Upgrade", "log": name, "metrics": name,
	} {
		assert.Contains(t, leaksIn(h.texts[place], planted), planted, "the search of the %s is blind", place)
	}
}

// provoke has the cloud quote secrets in answer to a login, reads, a write, a wait and a request for a kubeconfig.
func (h *haystack) provoke(t *testing.T, tr *trial) {
	tr.prepare(t)
	refuse := func(status int, text, workflow string, request any) {
		defer tr.sim.Clear(tr.sim.Inject(simtest.Fault{Kind: simtest.Echo, Status: status, Text: text, Count: simtest.Forever}))
		_, err := tr.outcome(t, tr.execute(t, workflow, request))
		require.Error(t, err)
		h.add("failures", []byte(err.Error()))
	}
	refuse(http.StatusUnauthorized, "", api.DescribeCluster, tr.byName)
	if strings.HasPrefix(tr.name, "wrong") {
		return
	}

	tr.sim.Inject(simtest.Fault{Kind: simtest.Echo, Writes: true})
	tr.start(t)
	created, err := tr.outcome(t, tr.run)
	require.NoError(t, err)
	tr.byID.ID = created.Cluster.ID
	refuse(http.StatusForbidden, "", api.DescribeCluster, tr.byID)

	identity, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	request := api.KubeconfigRequest{Target: tr.byID, Recipient: identity.Recipient().String()}
	var sealed api.Kubeconfig
	require.NoError(t, tr.execute(t, api.GetKubeconfig, request).Get(t.Context(), &sealed))
	refuse(http.StatusForbidden, h.open(t, sealed, identity), api.GetKubeconfig, request)

	// An upgrade uses the kubeconfig, and says in its heartbeats why it can't read.
	freeze, before := tr.sim.Inject(simtest.Fault{Kind: simtest.Freeze}), tr.sim.Totals().Effects
	upgrade := tr.execute(t, api.UpgradeCluster, api.UpgradeRequest{Target: tr.byID, Version: "next"})
	harness.Wait(t, "the upgrade's write", func() bool { return tr.sim.Totals().Effects > before })
	echo := tr.sim.Inject(simtest.Fault{Kind: simtest.Echo, Count: simtest.Forever})
	harness.Wait(t, "the echo in a heartbeat", func() bool {
		described, err := tr.crew.temporal.DescribeWorkflowExecution(t.Context(), upgrade.GetID(), "")
		require.NoError(t, err)
		text := marshal(t, described)
		h.add("heartbeats", text)
		return bytes.Contains(text, []byte(redacted))
	})
	for _, query := range []string{api.QueryProgress, "__temporal_workflow_metadata"} {
		answer, err := tr.crew.temporal.QueryWorkflow(t.Context(), upgrade.GetID(), "", query)
		require.NoError(t, err)
		var raw converter.RawValue
		require.NoError(t, answer.Get(&raw))
		h.add("progress", raw.Payload().GetData())
	}
	tr.sim.Clear(echo, freeze)
	_, err = tr.outcome(t, upgrade)
	require.NoError(t, err)
}

// open decrypts a kubeconfig, adds its token or key to the secrets, and returns the line that holds it.
func (h *haystack) open(t *testing.T, sealed api.Kubeconfig, identity age.Identity) (line string) {
	plain, err := age.Decrypt(armor.NewReader(strings.NewReader(sealed.Encrypted)), identity)
	require.NoError(t, err)
	text, err := io.ReadAll(plain)
	require.NoError(t, err)
	config, err := clientcmd.Load(text)
	require.NoError(t, err)
	require.Len(t, config.AuthInfos, 1)
	require.NotEmpty(t, leaksIn(text), "the marks must find a readable kubeconfig")

	h.mu.Lock()
	defer h.mu.Unlock()
	for _, user := range config.AuthInfos {
		if line = "token: " + user.Token; user.Token == "" {
			line = "client-key-data: " + base64.StdEncoding.EncodeToString(user.ClientKeyData)
		}
		h.secrets = append(h.secrets, cmp.Or(user.Token, string(user.ClientKeyData)))
	}
	return line
}

// addWorkflows adds every workflow of a task queue, locks included, once the list has caught up with their ends.
func (h *haystack) addWorkflows(t *testing.T, c *crew, known string) {
	var list *workflowservice.ListWorkflowExecutionsResponse
	harness.Wait(t, "the list of workflows", func() bool {
		var err error
		list, err = c.temporal.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("TaskQueue = '%s'", c.queue)})
		require.NoError(t, err)
		return bytes.Contains(marshal(t, list), []byte(known)) && !slices.ContainsFunc(list.Executions, func(e *workflow.WorkflowExecutionInfo) bool {
			return e.CloseTime == nil
		})
	})
	require.Empty(t, list.NextPageToken)
	h.add("memos and attributes", marshal(t, list))
	for _, info := range list.Executions {
		h.add("histories", historyOf(t, c.temporal, info.Execution.WorkflowId, info.Execution.RunId))
	}
}

func marshal(t *testing.T, message proto.Message) []byte {
	data, err := proto.Marshal(message)
	require.NoError(t, err)
	return data
}

func fetch(t *testing.T, url string) []byte {
	reply, err := http.Get(url)
	require.NoError(t, err)
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return body
}

func TestSearchSeesThroughBase64(t *testing.T) {
	for _, prefix := range []string{"", "a", "ab"} {
		text := base64.StdEncoding.EncodeToString([]byte(prefix + sim.IONOSPassword + "!"))
		assert.Equal(t, []string{sim.IONOSPassword}, leaksIn([]byte(text)))
	}
}
