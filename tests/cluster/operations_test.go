package cluster

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

// Local mode never encodes the engine's own values, so only a cluster can show
// that each of them travels. The tests of package rdd check the answers.
func TestEveryOperationGivesTheSameAnswerOnACluster(t *testing.T) {
	t.Parallel()
	var answers [][]string
	for _, site := range []*harness.Site{harness.Local(t), harness.StartCluster(t, 1, 1).Site} {
		app := start(t, site, scenario{
			Name: "operations", Args: []string{site.Path("data")}, Hold: []string{"cancel"},
			Conf: []string{"spark.default.parallelism=3"},
		})
		for range 2 {
			app.Await("doomed")
			app.Await("cancel").Release()
		}
		answers = append(answers, strings.Split(quietly(t, app.Process), "\n"))
	}
	local, clustered := answers[0], answers[1]
	if len(local) != len(clustered) || len(local) < 80 {
		t.Fatalf("local mode printed %d lines and the cluster %d", len(local), len(clustered))
	}
	for i := range local {
		if local[i] != clustered[i] {
			t.Errorf("local mode: %s\non a cluster: %s", local[i], clustered[i])
		}
	}
}

func TestTourUsesEveryOperation(t *testing.T) {
	t.Parallel()
	tour := readFile(t, "testdata/tour/main.go") + readFile(t, "testdata/tour/operations.go")
	startOrStop := []string{"Main", "New", "Stop", "Set", "Master", "AppName"}
	files, _ := filepath.Glob(harness.Root("rdd", "*.go"))
	found := 0
	for _, path := range slices.DeleteFunc(files, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || !isPublic(f) || slices.Contains(startOrStop, f.Name.Name) {
				continue
			}
			if found++; !regexp.MustCompile(`\.` + f.Name.Name + `\b`).MatchString(tour) {
				t.Errorf("testdata/tour does not use %s, of %s", f.Name, filepath.Base(path))
			}
		}
	}
	if found < 100 {
		t.Errorf("only %d operations were found", found)
	}
}

func isPublic(f *ast.FuncDecl) bool {
	if f.Recv == nil {
		return f.Name.IsExported()
	}
	for part := range ast.Preorder(f.Recv.List[0].Type) {
		if name, ok := part.(*ast.Ident); ok {
			return name.IsExported() && f.Name.IsExported()
		}
	}
	return false
}
