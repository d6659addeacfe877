package pyworker

import (
	"os"
	"path/filepath"

	"github.com/iskra-engine/iskra/internal/job"
)

// A Folder has the files of an environment, for a program that is not a worker.
type Folder struct {
	Path  string
	links []link // keep their targets
}

// NewFolder makes a folder for one task, which lasts until it is removed or the executor ends.
func NewFolder(t job.Task, e *Environment) (*Folder, error) {
	s, err := workers.folder(e)
	if err != nil {
		return nil, err
	}
	f := new(Folder)
	if f.links, err = fetchFiles(t, s.Path, e.files()); err != nil {
		return nil, err
	}
	parent, err := os.MkdirTemp(s.Path, "command-")
	if err != nil {
		return nil, err
	}
	f.Path = filepath.Join(parent, "files")
	if _, err := placeLinks(f.Path, f.links); err != nil {
		f.Remove()
		return nil, err
	}
	return f, nil
}

// Remove deletes the folder, and whatever the program has left in it.
func (f *Folder) Remove() {
	os.RemoveAll(filepath.Dir(f.Path))
	f.links = nil
}
