package appbuild

import (
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A target is what the user asked to build, in the go command's terms.
type target struct {
	name     string   // for the binary
	dir      string   // the folder that it is found from
	patterns []string // one package, or its files

	moduleRoot string // empty if it is in no module
	workFile   string // the go.work that applies, if any
}

func locate(arg string) (*target, error) {
	abs, err := filepath.Abs(arg)
	if err != nil {
		return nil, err
	}
	var t target
	switch info, err := os.Stat(abs); {
	case err == nil && info.IsDir():
		t = target{name: filepath.Base(abs), dir: abs, patterns: []string{"."}}
	case err == nil && filepath.Ext(abs) == ".go":
		t = target{name: strings.TrimSuffix(filepath.Base(abs), ".go"), dir: filepath.Dir(abs), patterns: []string{abs}}
	case err == nil:
		return nil, fmt.Errorf("%s is neither a folder nor a .go file", arg)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	default:
		if t.dir, err = os.Getwd(); err != nil {
			return nil, err
		}
		if !looksLikeImportPath(arg) || findModuleRoot(t.dir) == "" {
			return nil, fmt.Errorf("%s: no such file or folder", arg)
		}
		t.name, t.patterns = path.Base(arg), []string{arg}
	}

	if t.moduleRoot = findModuleRoot(t.dir); t.moduleRoot != "" {
		t.workFile = findWorkFile(t.dir)
	} else if t.patterns[0] == "." {
		if t.patterns, err = sourceFiles(t.dir); err != nil {
			return nil, err
		}
	}
	return &t, nil
}

func looksLikeImportPath(arg string) bool {
	return !filepath.IsAbs(arg) && !strings.HasPrefix(arg, ".") && !strings.HasPrefix(arg, "-") &&
		!strings.HasSuffix(arg, ".go") && !strings.Contains(arg, "...")
}

func sourceFiles(dir string) ([]string, error) {
	withoutCgo := build.Default
	withoutCgo.CgoEnabled = false
	pkg, err := withoutCgo.ImportDir(dir, 0)
	if pkg == nil || len(pkg.GoFiles) == 0 {
		return nil, errors.Join(fmt.Errorf("%s holds no Go program", dir), err)
	}
	var files []string
	for _, name := range pkg.GoFiles {
		files = append(files, filepath.Join(dir, name))
	}
	return files, nil
}

func findModuleRoot(dir string) string {
	// The go command ignores a go.mod that lies directly in the temporary folder.
	if file := findAbove(dir, "go.mod"); file != "" && filepath.Dir(file) != filepath.Clean(os.TempDir()) {
		return filepath.Dir(file)
	}
	return ""
}

func findWorkFile(dir string) string {
	switch setting := os.Getenv("GOWORK"); setting {
	case "off":
		return ""
	case "", "auto":
		return findAbove(dir, "go.work")
	default:
		return setting
	}
}

func findAbove(dir, name string) string {
	for {
		if file := filepath.Join(dir, name); exists(file) {
			return file
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// relativeTo resolves a path that was written in a file in dir.
func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
