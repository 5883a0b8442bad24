// Package datadir opens the folder in which slipway-dev keeps its state.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Format is the version of the folder's layout. Raise it when an older program could misread the folder,
// as after a change to Temporal's schema or to the simulator's state.
const Format = 1

const (
	formatFile = "format"
	lockFile   = "lock"
)

// Dir is a data folder that this process alone is using.
type Dir struct {
	// Path is absolute.
	Path string
	lock *flock.Flock
}

// Open creates the folder if need be and locks it. The lock ends with the process, however that ends.
func Open(path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w", err)
	}
	d := &Dir{Path: path}
	if err := d.refuseForeign(); err != nil {
		return nil, err
	}
	d.lock = flock.New(d.File(lockFile))
	switch locked, err := d.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("locking the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("%s is in use by another slipway-dev; stop that one, or choose another folder with --data", path)
	}
	if err := d.checkFormat(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// File returns the path of a file in the folder.
func (d *Dir) File(name string) string { return filepath.Join(d.Path, name) }

// Close frees the folder for another process.
func (d *Dir) Close() error { return d.lock.Close() }

// refuseForeign keeps `--data .` from overwriting someone's own worker.yaml or credentials.
func (d *Dir) refuseForeign() error {
	if _, err := os.Stat(d.File(formatFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range []string{"worker.yaml", "credentials", "temporal.db", "temporal.log"} {
		if _, err := os.Lstat(d.File(name)); err == nil {
			return fmt.Errorf("%s holds a %s that slipway-dev did not write; choose another folder with --data", d.Path, name)
		}
	}
	return nil
}

func (d *Dir) checkFormat() error {
	file := d.File(formatFile)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return renameio.WriteFile(file, fmt.Appendln(nil, Format), 0o600)
	}
	if err != nil {
		return err
	}
	switch format, err := strconv.Atoi(strings.TrimSpace(string(text))); {
	case err != nil || format < 1:
		return fmt.Errorf("%s holds no format version; choose another folder with --data", file)
	case format > Format:
		return fmt.Errorf("%s has format %d and this slipway-dev reads format %d; upgrade it, or choose another folder with --data",
			d.Path, format, Format)
	}
	return nil
}
