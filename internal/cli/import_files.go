package cli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"example.com/slipway/internal/tfimport"
)

// specFile is the file of one imported cluster.
type specFile struct {
	Path    string `json:"path"`
	Account string `json:"account"`
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Source  string `json:"source"`

	content         []byte
	exists, differs bool
}

// writeSpecs writes a file for each cluster. If one is in the way, it writes none.
func writeSpecs(dir string, clusters []*tfimport.Cluster, force bool) ([]specFile, error) {
	var files []specFile
	var edited []string
	for i, name := range specFileNames(clusters) {
		c, text := clusters[i], &bytes.Buffer{}
		out := printer{w: text}
		if out.yaml(c.Spec); out.err != nil {
			return nil, out.err
		}
		file := specFile{Path: filepath.Join(dir, name), Account: c.Spec.Account, ID: c.Spec.ID, Name: c.Spec.Name, Source: c.Source, content: text.Bytes()}
		if err := file.inspect(); err != nil {
			return nil, invalid("%v; choose another folder with --out", err)
		}
		if files = append(files, file); file.differs {
			edited = append(edited, file.Path)
		}
	}
	if len(edited) > 0 && !force {
		return nil, invalid("nothing was written, because this would overwrite %s; choose another folder with --out, or add --force", join(edited))
	}
	for _, file := range files {
		if err := file.write(); err != nil {
			return nil, fmt.Errorf("write %s: %w", file.Path, err)
		}
	}
	return files, nil
}

func (f *specFile) inspect() error {
	info, err := os.Lstat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", f.Path)
	}
	old, err := os.ReadFile(f.Path)
	f.exists, f.differs = true, !bytes.Equal(old, f.content)
	return err
}

func (f specFile) write() error {
	if f.differs {
		return renameio.WriteFile(f.Path, f.content, 0o644, renameio.WithTempDir(filepath.Dir(f.Path)))
	}
	if f.exists {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(f.content)
	if err = errors.Join(err, file.Close()); err != nil {
		// Half a spec could still be a valid one.
		_ = os.Remove(f.Path)
	}
	return err
}

// windowsDevice matches the names that would keep a repository from being checked out on Windows.
var windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// specFileNames names each file for its cluster. Names that clash, even only in letter case, get a digest of the id.
func specFileNames(clusters []*tfimport.Cluster) []string {
	names, uses := make([]string, len(clusters)), map[string]int{}
	for i, c := range clusters {
		// Fifty characters of any script fit the 255 bytes that file systems allow.
		name := fmt.Sprintf("%.50s", unsafeInFileName.ReplaceAllString(cmp.Or(c.Spec.Name, c.Spec.ID), "_"))
		names[i] = windowsDevice.ReplaceAllString(name, "_$0")
		uses[strings.ToLower(names[i])]++
	}
	for i, c := range clusters {
		if uses[strings.ToLower(names[i])] > 1 {
			// No other name holds a plus sign.
			names[i] += fmt.Sprintf("+%.4x", sha256.Sum256([]byte(c.Spec.Account+"/"+c.Spec.ID)))
		}
		names[i] += ".yaml"
	}
	return names
}
