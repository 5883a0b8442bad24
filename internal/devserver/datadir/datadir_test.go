package datadir_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/devserver/datadir"
)

func TestOneUserAtATime(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new", "folder")
	first, err := datadir.Open(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(first.File("worker.yaml"), nil, 0o600))

	_, err = datadir.Open(path)
	require.ErrorContains(t, err, "in use by another slipway-dev")

	require.NoError(t, first.Close())
	second, err := datadir.Open(path)
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestNewFolderIsPrivateAndRecordsItsFormat(t *testing.T) {
	t.Parallel()
	dir, err := datadir.Open(filepath.Join(t.TempDir(), "data"))
	require.NoError(t, err)
	defer func() { require.NoError(t, dir.Close()) }()

	info, err := os.Stat(dir.Path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())
	format, err := os.ReadFile(dir.File("format"))
	require.NoError(t, err)
	require.Equal(t, "1\n", string(format))
}

func TestFolderThatIsNotOursToReadIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, text, want string }{
		"newer format":      {"format", "2\n", "has format 2 and this slipway-dev reads format 1"},
		"damaged format":    {"format", "", "holds no format version"},
		"someone's own use": {"worker.yaml", "accounts: {}", "holds a worker.yaml that slipway-dev did not write"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), c.file)
			require.NoError(t, os.WriteFile(file, []byte(c.text), 0o600))
			// The second try would meet the lock if the first had kept it.
			for range 2 {
				_, err := datadir.Open(filepath.Dir(file))
				require.ErrorContains(t, err, c.want)
			}
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			require.Equal(t, c.text, string(text))
		})
	}
}
