package appbuild

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/iskra-engine/iskra"
)

// unpackedMarker is a file that tells a copy of the embedded source from a checkout.
const unpackedMarker = "UNPACKED"

// walkSource visits the embedded files. An embed pattern cannot leave tests out.
func walkSource(visit func(name string, data []byte) error) error {
	return fs.WalkDir(iskra.Source, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		data, err := iskra.Source.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(name, data)
	})
}

// sourceHash identifies this version of Iskra, including its rewriter.
var sourceHash = sync.OnceValue(func() string {
	h := sha256.New()
	// Reading embedded files cannot fail.
	_ = walkSource(func(name string, data []byte) error {
		fmt.Fprintf(h, "%s %d\n%s", name, len(data), data)
		return nil
	})
	return shortSum(h)
})

func unpackSource(dir string) error {
	write := func(name string, data []byte) error {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		return os.WriteFile(file, data, 0o644)
	}
	if err := walkSource(write); err != nil {
		return err
	}
	return write(unpackedMarker, []byte("The iskra command wrote this copy of its source. It ignores any changes made here.\n"))
}

// unpackedSource returns a folder that holds the embedded source.
func (c cache) unpackedSource() (string, error) {
	dir := c.path(sources, sourceHash())
	if touch(dir) {
		return dir, nil
	}
	scratch, err := c.scratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := unpackSource(scratch); err != nil {
		return "", err
	}
	return dir, renameFolder(scratch, dir)
}
