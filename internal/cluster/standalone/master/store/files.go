package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// Files keeps files by SHA-256 for as long as they are kept or held. Its methods
// may be called concurrently.
type Files struct {
	dir string // if empty, files have no names, and go with the process

	mu      sync.Mutex
	open    protocol.FileSet
	checked map[string]bool // by this process, against their hashes
	kept    []protocol.File
	holds   map[*[]protocol.File]bool
}

// OpenFiles keeps all that it finds in dir until the first call of Keep.
// With no dir, nothing outlives the process.
func OpenFiles(dir string) (*Files, error) {
	s := &Files{dir: dir, open: protocol.FileSet{}, checked: map[string]bool{}, holds: map[*[]protocol.File]bool{}}
	if dir == "" {
		return s, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	names, err := list(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !isHash(name) {
			continue
		}
		f, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			s.Close()
			return nil, err
		}
		s.open[name], s.kept = f, append(s.kept, protocol.File{SHA256: name})
	}
	return s, nil
}

func isHash(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// Keep removes every other file, as soon as nobody holds it.
func (s *Files) Keep(files []protocol.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = files
	s.sweep()
}

// Hold protects files, present or to come, until release is called.
func (s *Files) Hold(files []protocol.File) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holds[&files] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.holds, &files)
		s.sweep()
	}
}

// Wanted returns the files that are kept or held.
func (s *Files) Wanted() []protocol.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.wanted()))
}

func (s *Files) wanted() map[string]protocol.File {
	wanted := map[string]protocol.File{}
	for _, files := range append(slices.Collect(maps.Keys(s.holds)), &s.kept) {
		for _, file := range *files {
			wanted[file.SHA256] = file
		}
	}
	return wanted
}

func (s *Files) sweep() {
	wanted := s.wanted()
	for hash, f := range s.open {
		if _, ok := wanted[hash]; ok {
			continue
		}
		f.Close()
		delete(s.open, hash)
		delete(s.checked, hash)
		if s.dir != "" {
			os.Remove(filepath.Join(s.dir, hash))
		}
	}
}

// Has reports whether a file is here and whole. It reads each file once.
func (s *Files) Has(hash string) bool {
	s.mu.Lock()
	f, checked := s.open[hash], s.checked[hash]
	s.mu.Unlock()
	if f == nil || checked {
		return checked
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(f, 0, math.MaxInt64)); err != nil || hex.EncodeToString(sum.Sum(nil)) != hash {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[hash] == f {
		s.checked[hash] = true
	}
	return s.checked[hash]
}

// Add stores a file that is kept or held, calling download unless it is here already.
func (s *Files) Add(file protocol.File, download func(io.Writer) error) error {
	if !isHash(file.SHA256) {
		return fmt.Errorf("%q is not a SHA-256", file.SHA256)
	}
	if s.Has(file.SHA256) {
		return nil
	}
	draft, err := os.CreateTemp(s.dir, draftPrefix)
	if err != nil {
		return err
	}
	if s.dir == "" {
		os.Remove(draft.Name())
	}
	sum := sha256.New()
	if err = download(io.MultiWriter(draft, sum)); err == nil && hex.EncodeToString(sum.Sum(nil)) != file.SHA256 {
		err = errors.New("it does not match its SHA-256, so it changed while it was being sent")
	}
	if err == nil && s.dir != "" {
		err = publish(draft, file.SHA256)
	}
	if err != nil {
		draft.Close()
		os.Remove(draft.Name())
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.open[file.SHA256]; old != nil {
		old.Close()
	}
	s.open[file.SHA256], s.checked[file.SHA256] = draft, true
	return nil
}

// Answer returns a Chunk, or Refused.
func (s *Files) Answer(fetch protocol.Fetch) protocol.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open.Answer(fetch)
}

// Close closes the files, and removes none that has a name.
func (s *Files) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open.Close()
}
