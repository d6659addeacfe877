package appbuild

import (
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A cache is the folder in which builds keep things. Each shelf in it holds
// folders, whose modification times say when they were last used.
type cache string

// A shelf keeps its most recently used entries, and any that might be in use.
type shelf struct {
	name  string
	keep  int
	grace time.Duration
}

var (
	binaries  = shelf{"bin", 16, 10 * time.Minute}
	records   = shelf{"targets", 256, time.Hour}
	sources   = shelf{"source", 4, time.Hour}
	scratches = shelf{"tmp", 0, 24 * time.Hour} // left by builds that were killed

	shelves = []shelf{binaries, records, sources, scratches}
)

func openCache() (cache, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("building needs a cache folder: %w", err)
	}
	c := cache(filepath.Join(base, "iskra", "build"))
	for _, s := range shelves {
		if err := os.MkdirAll(c.path(s, ""), 0o700); err != nil {
			return "", err
		}
	}
	return c, nil
}

func (c cache) path(s shelf, entry string) string { return filepath.Join(string(c), s.name, entry) }

func (c cache) scratch() (string, error) { return os.MkdirTemp(c.path(scratches, ""), "") }

// trim removes old entries. Whatever it fails to remove is tried again next time.
func (c cache) trim(now time.Time) {
	for _, s := range shelves {
		entries, _ := os.ReadDir(c.path(s, ""))
		var infos []fs.FileInfo
		for _, e := range entries {
			if info, err := e.Info(); err == nil {
				infos = append(infos, info)
			}
		}
		slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
		for _, info := range infos[min(s.keep, len(infos)):] {
			if now.Sub(info.ModTime()) > s.grace {
				c.discard(c.path(s, info.Name()))
			}
		}
	}
}

// discard moves a folder aside before removing it, so that nobody finds half of it.
func (c cache) discard(dir string) {
	if scratch, err := c.scratch(); err == nil {
		os.Rename(dir, filepath.Join(scratch, "discarded"))
		os.RemoveAll(scratch)
	}
}

// touch marks an entry as used, and reports whether it exists.
func touch(path string) bool {
	now := time.Now()
	return os.Chtimes(path, now, now) == nil
}

// renameFolder publishes a folder, unless another build has published the same.
func renameFolder(from, to string) error {
	if err := os.Rename(from, to); err != nil && !isDir(to) {
		return err
	}
	return nil
}

func writeAtomically(name string, data []byte, perm fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(perm), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

func shortSum(h hash.Hash) string { return fmt.Sprintf("%x", h.Sum(nil)[:16]) }
