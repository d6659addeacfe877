package vfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	localBlockSize = 32 << 20 // Hadoop's fs.local.block.size
	readDirTries   = 100
)

// local is the machine's own file system, network mounts included.
type local struct{}

func (local) BlockSize(File) int64 { return localBlockSize }

// Abs follows Hadoop in not decoding the percent signs of a URL.
func (local) Abs(path string) (string, error) {
	if url := urlPrefix.FindStringSubmatch(path); url != nil {
		if host := url[2]; host != "" && !strings.EqualFold(host, "localhost") {
			return "", fmt.Errorf("%s names the host %q; write file:///absolute/path, with three slashes", path, host)
		}
		path = "/" + path[len(url[0]):]
	}
	return filepath.Abs(path)
}

func (local) Stat(_ context.Context, path string) (Entry, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return Entry{}, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	case err != nil:
		return Entry{}, err
	case info.IsDir():
		return Entry{Path: path, IsDir: true}, nil
	case !info.Mode().IsRegular():
		return Entry{}, fmt.Errorf("%s is a pipe, socket or device, which tasks cannot read again; save its contents to a file", path)
	}
	f, err := describeLocal(path)
	return Entry{File: f}, err
}

func (l local) ReadDir(ctx context.Context, path string, keep func(string) bool) ([]Entry, error) {
	for range readDirTries {
		// Holding the folder open keeps its inode number from being used again.
		dir, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		entries, err := l.readEntries(ctx, dir, keep)
		replaced := !isStillAtItsPath(dir)
		dir.Close()
		if !replaced {
			return entries, err
		}
	}
	return nil, fmt.Errorf("%s keeps being replaced while it is listed", path)
}

func (l local) readEntries(ctx context.Context, dir *os.File, keep func(string) bool) ([]Entry, error) {
	names, err := dir.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !keep(name) {
			continue
		}
		path := filepath.Join(dir.Name(), name)
		entry, err := l.Stat(ctx, path)
		if errors.Is(err, fs.ErrNotExist) {
			// Not ErrNotExist, which a glob would take for "no match".
			return nil, fmt.Errorf("%s is a broken link, or was removed while its folder was listed", path)
		} else if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func isStillAtItsPath(f *os.File) bool {
	opened, err := f.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(f.Name())
	return err == nil && os.SameFile(opened, current)
}
