package e2e

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/e2e/harness"
	"example.com/slipway/internal/testenv"
)

type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	// checked holds the packages so far, which include all that this one imports.
	checked map[string]*types.Package
}

func (p listedPackage) Import(path string) (*types.Package, error) {
	if vendored, ok := p.ImportMap[path]; ok {
		path = vendored
	}
	return p.checked[path], nil
}

// A real build for another platform compiles the Temporal server anew. This reads only the declarations of libraries.
func TestProgramsTypeCheckOnOtherPlatforms(t *testing.T) {
	testenv.Need(t, testenv.Long)
	for _, platform := range [][2]string{{"darwin", "arm64"}, {"linux", "arm64"}} {
		list := buildTool(t, "..", "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap", "./cmd/...")
		list.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform[0], "GOARCH="+platform[1])
		checked, positions := map[string]*types.Package{"unsafe": types.Unsafe}, token.NewFileSet()
		for listing := json.NewDecoder(strings.NewReader(harness.Stdout(t, list))); listing.More(); {
			p := listedPackage{checked: checked}
			require.NoError(t, listing.Decode(&p))
			if p.ImportPath == "unsafe" {
				continue
			}
			var files []*ast.File
			for _, name := range p.GoFiles {
				file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
				require.NoError(t, err)
				files = append(files, file)
			}
			config := types.Config{
				Importer: p, Sizes: types.SizesFor("gc", platform[1]),
				IgnoreFuncBodies: !strings.HasPrefix(p.ImportPath, "example.com/slipway/"),
			}
			var err error
			checked[p.ImportPath], err = config.Check(p.ImportPath, positions, files, nil)
			require.NoError(t, err, platform)
		}
		assert.Contains(t, checked, "example.com/slipway/cmd/dev")
	}
}
