package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	cacheLimit  = 2 << 30
	draftPrefix = "draft-"
	// A draft untouched for draftLifetime was left by a worker that was killed.
	draftLifetime = time.Hour
)

// A cache keeps files by SHA-256, dropping the least recently used.
//
// Other workers may share its folder, with no lock. That is safe because an
// entry appears by an atomic link, and executors use links of their own, which
// eviction does not disturb.
type cache struct {
	dir   string
	limit int64
	// busy is indexed by a hash's first byte. It makes executors that start
	// together wait for one download.
	busy [256]sync.Mutex
}

// place makes path a file with the given hash, calling download if the cache lacks it.
func (c *cache) place(hash, path string, download func(io.Writer) error) error {
	sum, err := hex.DecodeString(hash)
	if err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%q is not a SHA-256", hash)
	}
	c.busy[sum[0]].Lock()
	defer c.busy[sum[0]].Unlock()

	entry := filepath.Join(c.dir, hash)
	if os.Link(entry, path) == nil {
		// An earlier executor may have written through its link.
		if hasHash(path, hash) {
			os.Chtimes(entry, time.Time{}, time.Now())
			return nil
		}
		os.Remove(path)
		os.Remove(entry)
	}
	if err := c.download(path, download); err != nil {
		return err
	}
	if !hasHash(path, hash) {
		return errors.New("it does not match its SHA-256: the driver's copy has changed since the application started")
	}
	os.Link(path, entry) // failure costs only another download
	c.evict()
	return nil
}

func (c *cache) download(path string, download func(io.Writer) error) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	// A draft in the cache's folder is evicted if this worker is killed meanwhile.
	draft, err := os.CreateTemp(c.dir, draftPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	// Any file may be a script for pipe, so all are executable.
	if err := errors.Join(download(draft), draft.Chmod(0o500), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func hasHash(path, want string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == want
}

// evict touches only names that the cache itself would have made.
func (c *cache) evict() {
	listing, _ := os.ReadDir(c.dir)
	var entries []fs.FileInfo
	for _, item := range listing {
		info, err := item.Info()
		switch {
		case err != nil:
		case strings.HasPrefix(item.Name(), draftPrefix):
			if time.Since(info.ModTime()) > draftLifetime {
				os.Remove(filepath.Join(c.dir, item.Name()))
			}
		case len(item.Name()) == 2*sha256.Size:
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(x, y fs.FileInfo) int { return y.ModTime().Compare(x.ModTime()) })
	var kept int64
	for _, entry := range entries {
		if kept+entry.Size() <= c.limit {
			kept += entry.Size()
		} else {
			os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}
