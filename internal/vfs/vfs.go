// Package vfs finds and opens input files, on the storage that a path's URL
// scheme names. Local files (plain paths and file: URLs) are the only storage;
// any other scheme is refused by name.
//
// The driver calls [List] once and sends the resulting [File] values to tasks,
// which call [Open]. A File stands for the bytes that were there when it was
// listed: a task reads exactly those, or fails with [ErrChanged].
//
// Start with [FileSystem], then list.go. The packages beneath this one
// decompress files, cut them into lines, and commit output.
package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
)

// StagingPrefix starts the name of every folder that holds uncommitted output.
// No wildcard matches it.
const StagingPrefix = ".iskra-staging-"

// A File is a file as it was when it was listed.
type File struct {
	Path    string // absolute, so that executors with another working folder agree
	Size    int64
	ModTime time.Time
	Hosts   []string // where reading it is cheapest; none if that makes no difference
	Version string   // opaque, like an ETag: how the storage recognises these contents
}

// A Reader reads the first File.Size bytes of a file, however much it has grown.
// Close reports [ErrChanged] if the file was rewritten while it was open.
type Reader interface {
	io.Reader
	io.ReaderAt
	io.Closer
}

// An Entry is a file, or a folder, of which only Path is set.
type Entry struct {
	File
	IsDir bool
}

// A FileSystem is one kind of storage. Paths are separated by slashes, are never
// patterns, and, except for the argument of Abs, are in the form that Abs returns.
// A path that does not exist gives an error matching [io/fs.ErrNotExist].
type FileSystem interface {
	// Abs returns the form of a path that means the same in every process.
	Abs(path string) (string, error)
	Stat(ctx context.Context, path string) (Entry, error)
	// ReadDir returns the entries whose names keep accepts, in any order. They
	// are all of one version of the folder, even while a commit replaces it.
	ReadDir(ctx context.Context, path string, keep func(name string) bool) ([]Entry, error)
	Open(ctx context.Context, f File) (Reader, error)
	// BlockSize is the most bytes of a file that one task should read.
	BlockSize(f File) int64
}

// urlPrefix matches the scheme and the authority, if any, that start a URL.
var urlPrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*)|/)`)

// For returns the storage that holds path.
func For(path string) (FileSystem, error) {
	url := urlPrefix.FindStringSubmatch(path)
	if url == nil || strings.EqualFold(url[1], "file") {
		return local{}, nil
	}
	// The rest of the URL stays out of the message: it may hold a password.
	return nil, Permanent(fmt.Errorf("%s: URLs are not supported; use a local path or a file: URL", url[1]))
}

// Abs returns the form of path that means the same in every process. For a
// local file that is a plain absolute path.
func Abs(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	storage, err := For(path)
	if err != nil {
		return "", err
	}
	return storage.Abs(path)
}

// Open opens a listed file. It fails with [ErrChanged] if the file has since
// been replaced, rewritten, truncated or removed.
func Open(ctx context.Context, f File) (Reader, error) {
	storage, err := For(f.Path)
	if err != nil {
		return nil, err
	}
	return storage.Open(ctx, f)
}
