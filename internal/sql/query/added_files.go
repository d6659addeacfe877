package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/fetch"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs"
)

// addedFiles are what ADD FILE and spark.files give to commands and Python functions. As in
// Spark they are the application's, and stay as they were when they were added.
type addedFiles struct {
	mu      sync.Mutex
	started bool // spark.files has been added
	added   []addedFile
	jars    []pyworker.File // of spark.jars, once a function has needed them
}

type addedFile struct {
	name, path string // the latter may be a URL
	archive    bool
	parts      []pyworker.File // a folder has several
}

var filesOfDrivers sync.Map // by weak pointer to a driver

// withFiles has sole use of the application's files.
func (s *Session) withFiles(use func(*addedFiles) error) error {
	key := any(weak.Make(s.driver))
	value, known := filesOfDrivers.LoadOrStore(key, new(addedFiles))
	if !known {
		runtime.AddCleanup(s.driver, filesOfDrivers.Delete, key)
	}
	files := value.(*addedFiles)
	files.mu.Lock()
	defer files.mu.Unlock()
	return use(files)
}

// addSubmitted adds spark.files, unless it has been.
func (f *addedFiles) addSubmitted(s *Session) error {
	for path := range strings.SplitSeq(s.properties.initial["spark.files"], ",") {
		if path = strings.TrimSpace(path); path == "" || f.started {
			continue
		}
		if _, err := os.Stat(path); err != nil { // a driver on a worker has them in its own folder
			path = filepath.Base(path)
		}
		if err := f.add(context.Background(), s, path, false); err != nil {
			return err
		}
	}
	f.started = true
	return nil
}

// AddedFiles returns the files that the application's statements have added.
func (s *Session) AddedFiles() (files []pyworker.File) {
	_ = s.withFiles(func(f *addedFiles) error { // which returns only this error
		for _, added := range f.added {
			files = append(files, added.parts...)
		}
		return nil
	})
	return files
}

// JVMFiles returns what the application gives to functions of Java and Scala: its files, and spark.jars.
func (s *Session) JVMFiles(ctx context.Context) (jars []pyworker.File, _ error) {
	err := s.withFiles(func(f *addedFiles) error {
		for _, path := range conf.SplitList(s.properties.initial["spark.jars"])[len(f.jars):] {
			local, _, err := fetch.Abs(path)
			jar := addedFile{name: filepath.Base(local), path: local}
			if err == nil {
				err = jar.share(ctx, s)
			}
			if err == nil && (len(jar.parts) != 1 || jar.parts[0].Name != jar.name) {
				err = errors.New("it is a folder")
			}
			if err != nil {
				return fmt.Errorf("cannot add %s, of spark.jars: %w", path, err)
			}
			f.jars = append(f.jars, pyworker.File{Name: jar.name, Kind: pyworker.Jar, Data: jar.parts[0].Data})
		}
		jars = f.jars
		return f.addSubmitted(s)
	})
	return slices.Concat(jars, s.AddedFiles()), err
}

// commandFiles is a [transform.Source].
func (s *Session) commandFiles() (pyworker.Environment, error) {
	err := s.withFiles(func(f *addedFiles) error { return f.addSubmitted(s) })
	return pyworker.Environment{Files: s.AddedFiles(), LocalDir: s.properties.initial["spark.local.dir"]}, err
}

func (q *query) addFiles(n *ast.AddFiles) error {
	return q.withFiles(func(f *addedFiles) error {
		for _, path := range n.Paths {
			if err := f.add(q.ctx, q.Session, path, n.Archives); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *addedFiles) add(ctx context.Context, s *Session, given string, archive bool) error {
	alias := ""
	if archive {
		given, alias, _ = strings.Cut(given, "#")
	}
	path, _, err := fetch.Abs(given)
	if err != nil {
		return err
	}
	file := addedFile{name: cmp.Or(alias, filepath.Base(path)), path: path, archive: archive}
	if i := slices.IndexFunc(f.added, func(other addedFile) bool { return other.name == file.name }); i >= 0 {
		if other := f.added[i].path; other != path {
			return fmt.Errorf("cannot add %s, because %s has been added under the name %s", path, other, file.name)
		}
		return nil
	}
	if err := file.share(ctx, s); err != nil {
		for _, part := range file.parts {
			s.driver.Unshare(part.Data)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return types.Errorf("PATH_NOT_FOUND", "Cannot add %s: %v.", given, err)
		}
		return fmt.Errorf("cannot add %s: %w", given, err)
	}
	f.added = append(f.added, file)
	return nil
}

// share offers executors a file, or all those within a folder.
func (f *addedFile) share(ctx context.Context, s *Session) error {
	root, err := fetch.Local(ctx, f.path, s.properties.initial["spark.local.dir"])
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && !f.archive {
			return err
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return cmp.Or(err, fmt.Errorf("%s is not a plain file", path))
		}
		content, err := os.Open(path)
		if err != nil {
			return err
		}
		defer content.Close()
		part := pyworker.File{Name: f.name + strings.TrimPrefix(path, root)}
		if f.archive {
			part = pyworker.File{Name: filepath.Base(f.path) + "#" + f.name, Kind: pyworker.Archive}
		}
		if part.Data, err = pyworker.Share(s.driver, content); err == nil {
			f.parts = append(f.parts, part)
		}
		return err
	})
}

func (f *addedFile) url() string {
	if vfs.IsRemote(f.path) {
		return f.path
	}
	return (&url.URL{Scheme: "file", OmitHost: true, Path: f.path}).String()
}

func (q *query) listFiles(n *ast.ListFiles) (*Result, error) {
	wanted := make([]string, len(n.Paths))
	for i, given := range n.Paths {
		var err error
		if wanted[i], _, err = fetch.Abs(given); err != nil {
			return nil, err
		}
	}
	var rows [][]string
	err := q.withFiles(func(f *addedFiles) error {
		err := f.addSubmitted(q.Session)
		for _, file := range f.added {
			if file.archive == n.Archives && (len(wanted) == 0 || slices.Contains(wanted, file.path)) {
				rows = append(rows, []string{file.url()})
			}
		}
		return err
	})
	return textResult([]string{"Results"}, rows...), err
}
