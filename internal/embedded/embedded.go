// Package embedded puts files that are built into the binary where other programs can read them.
package embedded

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Extractor returns a function that gives a folder with the files. That is in the user's
// cache and named for its contents, so what an interpreter compiles there stays good.
func Extractor(name string, files fs.FS) func() (dir string, err error) {
	version := sync.OnceValue(func() string { return digest(files) })
	return func() (string, error) { return extract(filepath.Join(name, version()), files, nil) }
}

// Build returns a folder with the files, and with what build has made of them there. The
// name must stand for all else that this depends on.
func Build(name string, files fs.FS, build func(dir string) error) (dir string, err error) {
	return extract(filepath.Join(name, digest(files)), files, build)
}

func extract(name string, files fs.FS, build func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "iskra", name)
	return dir, publish(files, dir, build)
}

func digest(files fs.FS) string {
	hash := sha256.New()
	// Embedded files cannot fail to be read.
	fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			text, _ := fs.ReadFile(files, name)
			fmt.Fprintf(hash, "%s %d\n%s", name, len(text), text)
		}
		return nil
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// publish makes dir with one rename, since other processes may be doing the same.
func publish(files fs.FS, dir string, build func(dir string) error) error {
	if exists(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, files); err != nil {
		return err
	}
	if build != nil {
		if err := build(draft); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, dir); err != nil && !exists(dir) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
