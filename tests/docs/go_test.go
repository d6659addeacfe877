//go:build docs

package docs

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	elision = regexp.MustCompile(`(?m)^\s*\.\.\.$`)
	unused  = regexp.MustCompile(`imported and not used|declared and not used`)
)

// parseGo makes a file of a block: its first paragraphs may be declarations, and the rest is a function's body.
func parseGo(files *token.FileSet, b block, imports string) (file *ast.File, err error) {
	paragraphs := strings.SplitAfter(elision.ReplaceAllString(b.text, ""), "\n\n")
	for n := len(paragraphs); n >= 0; n-- {
		text := fmt.Sprintf("package main; %s\n%sfunc _() {%s}", imports, strings.Join(paragraphs[:n], ""), strings.Join(paragraphs[n:], ""))
		if file, err = parser.ParseFile(files, b.place, text, parser.SkipObjectResolution); err == nil {
			break
		}
	}
	return file, err
}

// compiled returns an importer of the packages, which it has the go command compile.
func compiled(t *testing.T, files *token.FileSet, paths []string) types.Importer {
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		t.Fatalf("%s: %v", list, err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	return importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

func TestGoBlocksCompile(t *testing.T) {
	files := token.NewFileSet()
	given, err := parser.ParseFile(files, "testdata/given.go.txt", nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	var imports string
	for _, spec := range given.Imports {
		paths, imports = append(paths, strings.Trim(spec.Path.Value, `"`)), imports+"import "+spec.Path.Value+";"
	}
	imported := compiled(t, files, paths)
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language != "go" || b.mark != "" {
				continue
			}
			file, err := parseGo(files, b, imports)
			if err != nil {
				t.Error(err)
				continue
			}
			config := types.Config{Importer: imported, Error: func(err error) {
				if !unused.MatchString(err.Error()) { // a page need not show what becomes of a value
					t.Error(err)
				}
			}}
			config.Check("main", files, []*ast.File{given, file}, nil)
		}
	}
}
