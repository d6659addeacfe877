package connect

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// An artifact is a range of a spool.
type artifact struct {
	*io.SectionReader
	digest []byte // SHA-256
}

// artifacts are what a session's client has uploaded. All lie in one file with no
// name, and those for workers are shared with the executors too.
type artifacts struct {
	driver *driver.Driver
	parent *artifacts   // of the session that this one was cloned from
	refs   atomic.Int32 // the session, and its clones

	mu        sync.Mutex
	spool     *os.File
	size      int64
	byName    map[string]artifact
	files     []pyworker.File // in the order added; the first inherited are the parent's
	inherited int
}

func newArtifacts(d *driver.Driver) *artifacts {
	a := &artifacts{driver: d, byName: map[string]artifact{}}
	a.refs.Store(1)
	return a
}

func (a *artifacts) clone() *artifacts {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refs.Add(1)
	c := newArtifacts(a.driver)
	c.parent, c.byName, c.files, c.inherited = a, maps.Clone(a.byName), slices.Clone(a.files), len(a.files)
	return c
}

func (a *artifacts) release() {
	for ; a != nil && a.refs.Add(-1) == 0; a = a.parent {
		if a.spool != nil {
			a.spool.Close()
		}
		for _, f := range a.files[a.inherited:] {
			a.driver.Unshare(f.Data)
		}
	}
}

// reserve returns where an upload is to be written.
func (a *artifacts) reserve(size int64) (*io.OffsetWriter, *io.SectionReader, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.spool == nil {
		if err := os.MkdirAll(a.driver.LocalDir(), 0o700); err != nil {
			return nil, nil, err
		}
		f, err := os.CreateTemp(a.driver.LocalDir(), "iskra-artifacts-")
		if err != nil {
			return nil, nil, fmt.Errorf("cannot keep artifacts (spark.local.dir or SPARK_LOCAL_DIRS chooses where): %w", err)
		}
		if err := os.Remove(f.Name()); err != nil {
			return nil, nil, errors.Join(err, f.Close())
		}
		a.spool = f
	}
	a.size += size
	return io.NewOffsetWriter(a.spool, a.size-size), io.NewSectionReader(a.spool, a.size-size, size), nil
}

func (a *artifacts) add(name string, added artifact) error {
	// A client takes a blob's name for its content, and does not upload it again.
	if hash, ok := strings.CutPrefix(name, blobPrefix); ok && hash != hex.EncodeToString(added.digest) {
		return invalidRequest("The artifact %s is not named by the SHA-256 of its content.", name)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if old, ok := a.byName[name]; ok {
		if !bytes.Equal(old.digest, added.digest) {
			return types.Errorf("ARTIFACT_ALREADY_EXISTS", "The session already has an artifact %s, with other content.", name)
		}
		return nil
	}
	if folder, file, _ := strings.Cut(name, "/"); folder != "cache" {
		id, err := pyworker.Share(a.driver, io.NewSectionReader(added, 0, added.Size()))
		if err != nil {
			return err
		}
		a.files = append(a.files, pyworker.File{Name: file, Kind: fileKinds[folder], Data: id})
	}
	a.byName[name] = added
	return nil
}

var fileKinds = map[string]pyworker.FileKind{
	"files": pyworker.Plain, "pyfiles": pyworker.Include, "archives": pyworker.Archive, "jars": pyworker.Jar, "classes": pyworker.Class,
}

// Files returns what the session's workers are to be given.
func (a *artifacts) Files() []pyworker.File {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.files)
}

func (a *artifacts) find(name string) (artifact, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	found, ok := a.byName[name]
	return found, ok
}

// Blob implements [translate.Artifacts].
func (a *artifacts) Blob(hash string) ([]byte, error) {
	blob, ok := a.find(blobPrefix + hash)
	if !ok {
		return nil, invalidRequest("The session has no artifact %s%.64s. It was not uploaded, or was damaged on the way.", blobPrefix, hash)
	}
	data := make([]byte, blob.Size())
	_, err := io.ReadFull(io.NewSectionReader(blob, 0, blob.Size()), data)
	return data, err
}

const blobPrefix = "cache/"

// checkArtifactName refuses what the server has no use for, and names that could escape a folder.
func checkArtifactName(name string) error {
	folder, rest, _ := strings.Cut(name, "/")
	switch {
	case folder == "forward_to_fs":
		return types.Unsupported("copying a client's file to the server's file system")
	case !slices.Contains([]string{"cache", "pyfiles", "files", "archives", "jars", "classes"}, folder):
		return invalidRequest("The artifact %.200q is not in cache, pyfiles, files, archives, jars or classes.", name)
	}
	parts := []string{rest}
	if archive, unpackAs, ok := strings.Cut(rest, "#"); ok && folder == "archives" {
		parts = []string{archive, unpackAs}
	} else if folder == "jars" || folder == "classes" {
		parts = strings.Split(rest, "/")
	}
	for _, part := range parts {
		if part == "" || part == "." || part == ".." || len(part) > 255 || strings.ContainsAny(part, "/\\\x00") {
			return types.Errorf("INVALID_ARTIFACT_PATH", "The artifact %.300q must have a plain file name after its folder.", name)
		}
	}
	return nil
}
