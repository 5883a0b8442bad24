package world

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/google/renameio/v2"
)

// stateFormat changes whenever an older state file would be misread.
const stateFormat = 1

// The state file is JSON lines: a header, then one line for each save, holding a tenant's
// meta and the clusters that changed. Later lines win, and a line cut short by a kill was
// never acknowledged.
type (
	stateHeader struct {
		Format int `json:"format"`
	}
	stateLine struct {
		Tenant   string            `json:"tenant"`
		Meta     json.RawMessage   `json:"meta"`
		Clusters []json.RawMessage `json:"clusters,omitempty"`
	}
)

// journal appends to the state file, and rewrites it once it is mostly superseded lines.
type journal struct {
	mu      sync.Mutex
	path    string
	file    *os.File
	size    int
	limit   int
	tenants map[string]*savedTenant
}

// savedTenant is the latest encoding of a world, so that a rewrite needs no world's lock.
type savedTenant struct {
	stateLine
	index map[string]int // cluster id to its place in Clusters
}

func (h *Host) load(path string) error {
	j := &journal{path: path, tenants: map[string]*savedTenant{}}
	if err := j.read(); err != nil {
		return err
	}
	for name, saved := range j.tenants {
		w := h.Tenant(name)
		if err := json.Unmarshal(saved.Meta, &w.meta); err != nil {
			return err
		}
		for _, f := range w.Faults {
			f.cleared = make(chan struct{})
		}
		for _, raw := range saved.Clusters {
			c := new(Cluster)
			if err := json.Unmarshal(raw, c); err != nil {
				return err
			}
			w.adopt(c)
		}
	}
	// The default tenant follows the options of this run.
	h.Tenant("").Settings = h.defaults.Clone()
	h.journal = j
	return j.rewrite()
}

func (j *journal) read() error {
	file, err := os.Open(j.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewReader(file)
	text, err := lines.ReadBytes('\n')
	if len(text) == 0 && errors.Is(err, io.EOF) {
		return nil
	}
	var header stateHeader
	if json.Unmarshal(text, &header) != nil || header.Format != stateFormat {
		return fmt.Errorf("it is not in format %d; remove it to start afresh", stateFormat)
	}
	for number := 2; ; number++ {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var line stateLine
		if err == nil {
			err = json.Unmarshal(text, &line)
		}
		ids := make([]string, len(line.Clusters))
		for i, raw := range line.Clusters {
			var c struct{ ID string }
			err = errors.Join(err, json.Unmarshal(raw, &c))
			ids[i] = c.ID
		}
		if err != nil {
			return fmt.Errorf("line %d: %w; remove the file to start afresh", number, err)
		}
		j.remember(line, ids)
	}
}

func (j *journal) remember(line stateLine, ids []string) {
	saved := j.tenants[line.Tenant]
	if saved == nil {
		saved = &savedTenant{stateLine: stateLine{Tenant: line.Tenant}, index: map[string]int{}}
		j.tenants[line.Tenant] = saved
	}
	saved.Meta = line.Meta
	for i, id := range ids {
		if at, ok := saved.index[id]; ok {
			saved.Clusters[at] = line.Clusters[i]
			continue
		}
		saved.index[id] = len(saved.Clusters)
		saved.Clusters = append(saved.Clusters, line.Clusters[i])
	}
}

func (w *World) save() error {
	if j := w.host.journal; j != nil {
		meta, err := json.Marshal(w.meta)
		if err != nil {
			return err
		}
		line, ids := stateLine{Tenant: w.name, Meta: meta}, []string{}
		for _, c := range slices.SortedFunc(maps.Keys(w.dirty), func(a, b *Cluster) int { return a.Created.Compare(b.Created) }) {
			raw, err := json.Marshal(c)
			if err != nil {
				return err
			}
			line.Clusters, ids = append(line.Clusters, raw), append(ids, c.ID)
		}
		if err := j.append(line, ids); err != nil {
			return err
		}
	}
	clear(w.dirty)
	w.touched = false
	return nil
}

func (j *journal) append(line stateLine, ids []string) error {
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tenants == nil {
		return os.ErrClosed
	}
	j.remember(line, ids)
	if j.size += len(text); j.size > j.limit {
		return j.rewrite()
	}
	if _, err = j.file.Write(append(text, '\n')); err != nil {
		j.limit = 0 // the file may now end in half a line, so the next save starts a new one
	}
	return err
}

func (j *journal) rewrite() error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	err := encoder.Encode(stateHeader{Format: stateFormat})
	for _, saved := range j.tenants {
		err = errors.Join(err, encoder.Encode(saved.stateLine))
	}
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(j.path, text.Bytes(), 0o600); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if j.file != nil {
		err = j.file.Close()
	}
	j.file, j.size, j.limit = file, text.Len(), 4*text.Len()+16<<20
	return err
}

func (j *journal) close() error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.tenants = nil
	return j.file.Close()
}
