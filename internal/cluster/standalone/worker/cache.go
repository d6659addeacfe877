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
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const cacheLimit = 2 << 30

var entryName = regexp.MustCompile(`^[0-9a-f]{64}$`)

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

	entry := filepath.Join(c.dir, hex.EncodeToString(sum))
	os.Remove(path) // what an interrupted download left
	if os.Link(entry, path) == nil {
		// An earlier executor may have written through its link.
		if protocol.HasHash(path, hash) {
			os.Chtimes(entry, time.Time{}, time.Now())
			return nil
		}
		os.Remove(path)
		os.Remove(entry)
	}
	// Any file may be a script for pipe, so all are executable.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	if err := errors.Join(download(f), f.Close()); err != nil {
		return err
	}
	if !protocol.HasHash(path, hash) {
		return errors.New("it does not match its SHA-256: the driver's copy has changed since the application started")
	}
	// A failure here costs only another download.
	os.MkdirAll(c.dir, 0o700)
	os.Link(path, entry)
	c.evict(time.Time{})
	return nil
}

// evict drops what is over the limit, or was last used before expiry. It
// touches only names that the cache itself would have made.
func (c *cache) evict(expiry time.Time) {
	listing, _ := os.ReadDir(c.dir)
	var entries []fs.FileInfo
	for _, item := range listing {
		if info, err := item.Info(); err == nil && entryName.MatchString(item.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(x, y fs.FileInfo) int { return y.ModTime().Compare(x.ModTime()) })
	var kept int64
	for _, entry := range entries {
		if kept+entry.Size() <= c.limit && entry.ModTime().After(expiry) {
			kept += entry.Size()
		} else {
			os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}
