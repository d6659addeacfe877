package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
)

// A folder is the path of one executor's part of the work folder.
type folder string

func (f folder) stdout() string  { return filepath.Join(string(f), "stdout") }
func (f folder) stderr() string  { return filepath.Join(string(f), "stderr") }
func (f folder) scratch() string { return filepath.Join(string(f), "scratch") }
func (f folder) bin() string     { return filepath.Join(f.scratch(), "bin") }
func (f folder) cwd() string     { return filepath.Join(f.scratch(), "files") }

func makeFolder(workDir, app, executor string) (folder, error) {
	if err := errors.Join(checkName(app), checkName(executor)); err != nil {
		return "", err
	}
	f := folder(filepath.Join(workDir, app, executor))
	var err error
	for range 3 { // another executor's tidy may remove the application's folder midway
		if err = os.MkdirAll(f.bin(), 0o700); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return "", err
	}
	return f, os.MkdirAll(f.cwd(), 0o700)
}

// checkName keeps a name that came over the network inside its folder.
func checkName(name string) error {
	if !filepath.IsLocal(name) || name == "." || filepath.Base(name) != name {
		return fmt.Errorf("%q is not a plain file name", name)
	}
	return nil
}

// tidy removes everything but logs that have something in them.
func (f folder) tidy(log *slog.Logger) {
	if err := os.RemoveAll(f.scratch()); err != nil {
		log.Warn("could not remove an executor's files", "err", err)
	}
	for _, path := range []string{f.stdout(), f.stderr()} {
		if info, err := os.Stat(path); err == nil && info.Size() == 0 {
			os.Remove(path)
		}
	}
	// These fail, as they should, on a folder that still holds something.
	os.Remove(string(f))
	os.Remove(filepath.Dir(string(f)))
}
