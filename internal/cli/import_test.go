package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cli"
)

// importNamed imports a state that holds an OVHcloud cluster of each name.
func importNamed(t *testing.T, names []string, args ...string) (code int, stdout, stderr string) {
	var instances []string
	for i, name := range names {
		quoted, err := json.Marshal(name)
		require.NoError(t, err)
		instances = append(instances, fmt.Sprintf(`{"index_key":%d,"attributes":{"id":"id%[1]d","name":%s,"kubeconfig":"planted"}}`, i, quoted))
	}
	state := `{"version":4,"resources":[{"mode":"managed","type":"ovh_cloud_project_kube","name":"a","instances":[` + strings.Join(instances, ",") + `]}]}`
	var out, errs strings.Builder
	args = append([]string{"import", "-f", "-", "--account", "a"}, args...)
	code = cli.Run(t.Context(), args, cli.Streams{In: strings.NewReader(state), Out: &out, Err: &errs})
	return code, out.String(), errs.String()
}

func TestImportGivesEveryClusterAFileOfItsOwnInTheFolder(t *testing.T) {
	t.Parallel()
	names := []string{"../../up", "/etc/x", "..", "-rf", "prod", "prod", "PROD", "a/b", "a b", "con", "1.30", "no", "a: #b", "", strings.Repeat("𝒜", 200)}
	dir := filepath.Join(t.TempDir(), "new", "folder")
	code, stdout, stderr := importNamed(t, names, "--out", dir)
	require.Zero(t, code, stderr)

	var read []string
	folded := map[string]bool{}
	for _, path := range strings.Fields(stdout) {
		assert.Equal(t, dir, filepath.Dir(path))
		assert.NotRegexp(t, `^([.-]|con\.)`, filepath.Base(path))
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NotContains(t, string(text), "planted")
		var spec api.Spec
		require.NoError(t, api.Decode(path, text, &spec))
		read, folded[strings.ToLower(path)] = append(read, spec.Name), true
	}
	assert.ElementsMatch(t, names, read)
	assert.Len(t, folded, len(names))
}

func TestImportOverwritesNothingUnlessForced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for range 2 {
		code, _, stderr := importNamed(t, []string{"z"}, "--out", dir)
		require.Zero(t, code, stderr)
	}
	edited, other := filepath.Join(dir, "z.yaml"), filepath.Join(dir, "b.yaml")
	content := func() string {
		text, err := os.ReadFile(edited)
		require.NoError(t, err)
		return string(text)
	}
	require.NoError(t, os.WriteFile(edited, []byte("mine"), 0o600))

	code, _, stderr := importNamed(t, []string{"b", "z"}, "--out", dir)
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "would overwrite "+edited)
	assert.Equal(t, "mine", content())
	assert.NoFileExists(t, other)

	code, _, stderr = importNamed(t, []string{"b", "z"}, "--out", dir, "--force")
	require.Zero(t, code, stderr)
	assert.Contains(t, content(), "name: z")

	require.NoError(t, os.Symlink(edited, filepath.Join(dir, "link.yaml")))
	code, _, stderr = importNamed(t, []string{"link"}, "--out", dir, "--force")
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "not a plain file")
}

func TestImportOfNoClusterFails(t *testing.T) {
	t.Parallel()
	code, _, stderr := importNamed(t, nil, "--out", t.TempDir())
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "found no cluster")
}
