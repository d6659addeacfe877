package appbuild

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
)

// projectSource is where a new project keeps its copy of Iskra. It is inside
// the project so that it outlives the cache and moves with the project.
const projectSource = ".iskra"

var unfitForModulePath = regexp.MustCompile(`[^a-z0-9]+`)

// NewProject writes a module with a small word count into dir. Besides [Build],
// it works with plain `go run .` and in editors. Nothing is overwritten.
func NewProject(dir string) error {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name := strings.Trim(unfitForModulePath.ReplaceAllString(strings.ToLower(filepath.Base(abs)), "-"), "-")
	mod := new(modfile.File)
	if err := mod.AddModuleStmt(strings.TrimSuffix("example.com/"+name, "/")); err != nil {
		return err
	}
	goMod, err := withIskra(mod, "./"+projectSource)
	if err != nil {
		return err
	}
	for _, name := range []string{"go.mod", "go.sum", "main.go", projectSource} {
		if exists(filepath.Join(dir, name)) {
			return fmt.Errorf("%s already exists", filepath.Join(dir, name))
		}
	}
	if err := unpackSource(filepath.Join(dir, projectSource)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "go.mod"), goMod, 0o644),
		os.WriteFile(filepath.Join(dir, "go.sum"), withIskraSums(""), 0o644),
		os.WriteFile(filepath.Join(dir, "main.go"), []byte(wordCount), 0o644))
}

const wordCount = `// This program counts the words in a file, by default its own source.
//
//	iskra submit . [FILE]    here, or on a cluster with --master
//	go run . [FILE]          here only
package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/rdd"
)

var shortest = flag.Int("shortest", 4, "ignore words with fewer bytes than this")

func main() {
	flag.Parse()
	path := "main.go"
	if flag.NArg() > 0 {
		path = flag.Arg(0)
	}
	rdd.Main(func(sc *rdd.Context) error {
		counts, err := sc.TextFile(path).
			FlatMap(strings.Fields).
			Filter(func(w string) bool { return len(w) >= *shortest }).
			MapToPair(func(w string) (string, int) { return w, 1 }).
			ReduceByKey(func(a, b int) int { return a + b }).
			Collect(context.Background())
		if err != nil {
			return err
		}
		slices.SortFunc(counts, func(a, b rdd.Pair[string, int]) int { return strings.Compare(a.Key, b.Key) })
		for _, c := range counts {
			fmt.Println(c.Key, c.Value)
		}
		return nil
	})
}
`
