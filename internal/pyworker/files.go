package pyworker

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/job"
)

// A link is a [File] as it is on this executor.
type link struct {
	name    string // within a worker's folder
	target  string
	kind    FileKind
	replica *replica // keeps the target
}

// fetchFiles brings an environment's files to this executor.
func fetchFiles(t job.Errand, scratch string, files []File) ([]link, error) {
	links := make([]link, len(files))
	for i, f := range files {
		source, alias := f.Name, ""
		if f.Kind == Archive {
			source, alias, _ = strings.Cut(f.Name, "#")
		}
		l := link{name: filepath.Clean(cmp.Or(alias, source)), kind: f.Kind}
		if !filepath.IsLocal(l.name) || l.name == "." {
			return nil, job.Permanent(fmt.Errorf("cannot give tasks the file %q: its name must be a path within a folder", f.Name))
		}
		var err error
		if l.replica, err = replicaOf(t, f.Data); err == nil {
			l.target, err = l.replica.fetch(t, scratch, form{filepath.Base(source), f.Kind == Archive})
		}
		if err != nil {
			return nil, fmt.Errorf("cannot give tasks the file %s: %w", f.Name, err)
		}
		links[i] = l
	}
	return links, nil
}

// placeLinks makes the folder in which SparkFiles looks, and returns what
// sys.path needs besides that folder.
func placeLinks(dir string, links []link) (includes []string, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir) // so that no link is made through another
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, l := range append(placedLinks(), links...) {
		if err := cmp.Or(root.MkdirAll(filepath.Dir(l.name), 0o700), root.RemoveAll(l.name), root.Symlink(l.target, l.name)); err != nil {
			return nil, fmt.Errorf("cannot give tasks the file %s: %w", l.name, err)
		}
		if l.kind == Include {
			path := filepath.Join(dir, l.name)
			if filepath.Ext(path) == ".py" {
				path = filepath.Dir(path)
			}
			if path != dir {
				includes = append(includes, path)
			}
		}
	}
	return includes, nil
}

// placedLinks keep the cluster manager's files in sight of a program that leaves the executor's folder.
func placedLinks() (links []link) {
	for _, name := range conf.SplitList(os.Getenv(cluster.PlacedFilesVariable)) {
		if target, err := filepath.Abs(name); err == nil {
			links = append(links, link{name: name, target: target, kind: Plain})
		}
	}
	return links
}

// locate returns the interpreter that python names, and the archive that holds
// it if it is a path such as ./environment/bin/python.
func locate(python string, links []link) (string, *replica) {
	for _, l := range slices.Backward(links) {
		if rest, ok := strings.CutPrefix(filepath.Clean(python), l.name+"/"); ok && l.kind == Archive {
			return filepath.Join(l.target, rest), l.replica
		}
	}
	return cmp.Or(python, defaultPython), nil
}
