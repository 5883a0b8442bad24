package reference_test

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/reference"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

func TestReferenceIsUpToDate(t *testing.T) {
	const path = "../../docs/reference.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(reference.Markdown()), 0o644))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, reference.Markdown(), string(page), "run: go test ./internal/reference -update")
}
