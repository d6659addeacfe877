package appbuild

import (
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/iskra-engine/iskra"
)

// writeTree returns a new folder, outside any module, that holds some files.
func writeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		write(t, filepath.Join(dir, name), text)
	}
	return dir
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := writeAtomically(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func readTree(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	err := filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var text []byte
			text, err = os.ReadFile(name)
			fmt.Fprintf(&all, "%s\n%s\n", name, text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func wantOutput(t *testing.T, binary, want string) {
	t.Helper()
	if got := run(t, "", binary); got != want {
		t.Errorf("the program printed %q, want %q", got, want)
	}
}

func TestLoneFileIsRebuiltOnlyWhenItChanges(t *testing.T) {
	const source = `package main
import ("embed"; "os"; "runtime")
//go:embed data
var data embed.FS
func main() {
	entries, _ := data.ReadDir("data")
	_, file, _, _ := runtime.Caller(0)
	print := []func(){func() { os.Stdout.WriteString(file + " A" + "012"[len(entries):][:1]) }}
	print[0]()
}`
	dir := writeTree(t, map[string]string{"app.go": source, "other.go": "not Go", "data/1": ""})
	file := filepath.Join(dir, "app.go")
	before := readTree(t, dir)

	var binaries [2]string
	var wg sync.WaitGroup
	for i := range binaries {
		wg.Go(func() {
			var err error
			if binaries[i], err = Build(t.Context(), file, Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	wantOutput(t, binaries[0], file+" A1")
	if binaries[0] != binaries[1] || readTree(t, dir) != before {
		t.Errorf("builds at the same time gave %q, or wrote to the user's folder", binaries)
	}

	t.Run("unchanged, it needs no go command", func(t *testing.T) {
		t.Setenv("PATH", "")
		installed, err := Build(t.Context(), file, Options{Output: t.TempDir()})
		if err != nil || filepath.Base(installed) != "app" {
			t.Fatal(installed, err)
		}
		wantOutput(t, installed, file+" A1")
		if _, err := Build(t.Context(), file, Options{GOARCH: "riscv64"}); err == nil || !strings.Contains(err.Error(), "needs Go") {
			t.Errorf("another architecture without Go: %v", err)
		}
	})

	info, _ := os.Stat(file)
	write(t, file, strings.Replace(source, `" A"`, `" B"`, 1))
	os.Chtimes(file, info.ModTime(), info.ModTime()) // the same size and time
	wantOutput(t, mustBuild(t, file), file+" B1")

	write(t, filepath.Join(dir, "data/2"), "")
	wantOutput(t, mustBuild(t, file), file+" B2")
	wantOutput(t, binaries[0], file+" A1")
}

// The import is one that Iskra requires too, so that the test needs no network.
func TestLoneFileImportsAnotherModule(t *testing.T) {
	dir := writeTree(t, map[string]string{"main.go": `package main
import ("os"; "golang.org/x/mod/semver")
func main() { os.Stdout.WriteString(semver.Major("v2.1.0")) }`})
	wantOutput(t, mustBuild(t, dir), "v2")
}

func TestModulesThatCannotFindIskra(t *testing.T) {
	const main = `package main
import ("os"; "example.com/old")
func main() { os.Stdout.WriteString(old.Last()) }`
	// Before Go 1.22 all iterations share a variable, and before 1.18 nothing can be rewritten.
	const old = `package old
func Last() string {
	var fs []func() string
	for _, s := range []string{"first", "last"} { fs = append(fs, func() string { return s }) }
	return fs[0]()
}`
	const goMod = "module example.com/app\ngo 1.27\nrequire " + iskraModule + " v0.0.0\n"
	for name, files := range map[string]map[string]string{
		"replace": {
			"app/go.mod": goMod + "require example.com/old v0.0.0\nreplace example.com/old => ../old\nreplace " + iskraModule + " => ./gone\n",
			"old/go.mod": "module example.com/old\ngo 1.21\n",
		},
		"workspace": {
			"app/go.mod": goMod,
			"old/go.mod": "module example.com/old\ngo 1.16\n",
			"go.work":    "go 1.27\nuse ./app\nuse ./old\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files["app/main.go"], files["old/old.go"] = main, old
			dir := writeTree(t, files)
			before := readTree(t, dir)
			t.Chdir(filepath.Join(dir, "app"))
			binary := mustBuild(t, "example.com/app")
			wantOutput(t, binary, "last")
			if readTree(t, dir) != before {
				t.Error("the user's files changed")
			}
			if info, err := buildinfo.ReadFile(binary); err != nil || !strings.Contains(info.String(), sourceHash()) {
				t.Errorf("not built against the embedded source: %v %v", info, err)
			}

			write(t, filepath.Join(dir, "old/added.go"), "package old\nvar _ = missing\n")
			if _, err := Build(t.Context(), "example.com/app", Options{}); err == nil {
				t.Error("a file added to a dependency went unnoticed")
			}
		})
	}
}

func TestMistakes(t *testing.T) {
	t.Chdir(writeTree(t, map[string]string{
		"types.go":   "package main\nfunc main() {\n\tk := 1\n\t_ = []func() string{func() string { return k }}\n}\n",
		"syntax.go":  "package main\nfunc main() {\n",
		"library.go": "package library\n",
		"typo.go":    "package main\nimport _ \"" + iskraModule + "/rddd\"\n",
		"notes.txt":  "",
		"empty/a":    "",
	}))
	for target, want := range map[string]string{
		"types.go":   "./types.go:4:45: cannot use k (variable of type int) as string value",
		"syntax.go":  "./syntax.go:3:1: syntax error",
		"library.go": "only package main can be run",
		"typo.go":    "Iskra has no package " + iskraModule + "/rddd",
		"notes.txt":  "neither a folder nor a .go file",
		"empty":      "holds no Go program",
		"absent.go":  "absent.go: no such file or folder",
	} {
		if _, err := Build(t.Context(), target, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("building %s: got %v, want %s", target, err, want)
		}
	}
}

func TestCacheStaysBounded(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	c, err := openCache()
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	entry := func(i int) string { return c.path(binaries, fmt.Sprint(i)) }
	for i := range 3 * binaries.keep {
		write(t, filepath.Join(entry(i), "app"), "")
		used := now.Add(-time.Duration(i) * time.Second)
		os.Chtimes(entry(i), used, used)
	}
	c.trim(now)
	if !exists(entry(3*binaries.keep - 1)) {
		t.Error("a binary that may be about to run was removed")
	}
	c.trim(now.Add(time.Hour))
	if left, _ := os.ReadDir(c.path(binaries, "")); len(left) != binaries.keep || !exists(entry(binaries.keep-1)) {
		t.Errorf("left %v, want the %d newest", left, binaries.keep)
	}
}

func TestEmbeddedSourceIsComplete(t *testing.T) {
	const format = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}` +
		`{{range .IgnoredGoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{range .SFiles}}{{$.ImportPath}}/{{.}} {{end}}` +
		`{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}{{end}}`
	t.Chdir("../..")
	notImportable := []string{"bench", "bin", "cmd", "examples", "internal", "python", "r", "tests"}
	args := []string{"list", "-deps", "-f", format}
	sources, _ := filepath.Glob("*/*.go")
	for _, source := range sources {
		if dir := filepath.Dir(source); !slices.Contains(notImportable, dir) {
			args = append(args, "./"+dir)
		}
	}
	for file := range strings.FieldsSeq(run(t, "", "go", args...)) {
		name := strings.TrimPrefix(file, iskraModule+"/")
		if _, err := fs.Stat(iskra.Source, name); err != nil && !strings.HasSuffix(name, "_test.go") {
			t.Errorf("applications need %s: add it to the patterns in source.go", name)
		}
	}
}

func TestNewProject(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles everything a second time; make test-long runs it")
	}
	dir := filepath.Join(t.TempDir(), "My Words")
	if err := NewProject(dir); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("GOFLAGS", "-trimpath") // so that the next run, in another folder, need not compile again
	write(t, "words.txt", "spark and spark again\n")
	const want = "again 1\nspark 2\n"
	if got := run(t, "", "go", "run", ".", "words.txt"); got != want {
		t.Errorf("go run printed %q, want %q", got, want)
	}
	if mod, err := readModule(dir); err != nil || bringsIskra(mod, dir) {
		t.Errorf("builds would use the project's copy of Iskra rather than the embedded one (%v)", err)
	}
	if err := NewProject(dir); err == nil {
		t.Error("an existing project was overwritten")
	}
}
