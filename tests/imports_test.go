// Package tests checks the layout of the repository. Its folders hold the suites
// that test the whole product.
package tests

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/iskra-engine/iskra"

// A package imports only from its own layer and those before it. Each name
// stands for the packages beneath it too.
var layers = [][]string{
	{"closure", "internal/certificate", "internal/codec", "internal/conf", "internal/dial", "internal/embedded", "internal/event", "internal/extent", "internal/fetch", "internal/hadooprpc", "internal/index", "internal/kerberos", "internal/logfile", "internal/logging", "internal/mem", "internal/radix", "internal/rpc", "internal/scratch", "internal/ship", "internal/subprocess", "internal/thrift", "internal/ui/pages", "internal/vfs", "ml/linalg", "storage"},
	{"internal/block", "internal/bridge", "internal/cluster", "internal/console", "internal/driver", "internal/executor", "internal/job", "internal/pyworker", "internal/sched", "internal/shuffle", "internal/ui", "managers", "java", "python", "r"},
	{"internal/sql/types"},
	{"internal/sql/geo", "internal/sql/show", "internal/sql/variant", "internal/sql/vec"},
	{"internal/sql/arrowipc", "internal/sql/udt", "internal/sql/kernel", "internal/sql/hashtable", "internal/sql/state"},
	{"internal/sql/fn"},
	{"internal/sql/expr"},
	{"internal/sql/plan", "internal/sql/source"},
	{"internal/sql/parse", "internal/sql/catalog", "internal/sql/transform"},
	{"internal/sql/analyze", "internal/sql/script", "internal/sql/opt", "internal/sql/exec"},
	{"internal/sql/physical"},
	{"internal/sql/streaming"},
	{"internal/sql/query"},
	{"connector", "internal/explicit", "internal/inside", "internal/jvmudf", "internal/pyudf", "rdd", "sql", "ui"},
	{"graph", "internal/ml", "ml", "stream"},
	{".", "cmd", "dist", "internal/appbuild", "internal/cli", "internal/connect", "internal/deploy", "internal/hiveserver", "internal/jvmbridge", "internal/pgwire", "internal/pybridge", "internal/serve"},
	{"examples", "tests"},
}

func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(roots []string) bool { return within(pkg, roots...) })
}

// A sourceFile is a Go file other than a test, for any operating system.
type sourceFile struct {
	path, pkg, text string
	ours, others    []string // imports; ours are relative to the module
}

func sourceFiles(t *testing.T) (files []sourceFile) {
	t.Helper()
	root := os.DirFS("..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (name == "bench" || entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			return err
		}
		f := sourceFile{path: name, pkg: path.Dir(name), text: string(text)}
		for _, spec := range parsed.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); within(imported, module) {
				f.ours = append(f.ours, path.Join(".", imported[len(module):]))
			} else {
				f.others = append(f.others, imported)
			}
		}
		files = append(files, f)
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d source files: %v", len(files), err)
	}
	return files
}

func TestImportsPointDownwards(t *testing.T) {
	for _, f := range sourceFiles(t) {
		if layerOf(f.pkg) < 0 {
			t.Errorf("%s: its package has no layer; add it to layers", f.path)
			continue
		}
		if strings.HasSuffix(f.pkg, "test") { // support for tests, which may import anything
			continue
		}
		for _, imported := range f.ours {
			if strings.HasSuffix(imported, "test") {
				t.Errorf("%s imports %s, which is for tests", f.path, imported)
			} else if layerOf(imported) > layerOf(f.pkg) {
				t.Errorf("%s imports %s, from a layer above its own", f.path, imported)
			}
		}
	}
}

func TestSchedulerIsPure(t *testing.T) {
	clock := regexp.MustCompile(`\btime\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)\b`)
	goroutine := regexp.MustCompile(`(?m)^\s*go \w`)
	for _, f := range sourceFiles(t) {
		if f.pkg != "internal/sched" {
			continue
		}
		for _, imported := range f.others {
			if within(imported, "os", "net", "sync", "syscall", "log", "math/rand", "crypto/rand") {
				t.Errorf("%s imports %s", f.path, imported)
			}
		}
		if use := clock.FindString(f.text) + goroutine.FindString(f.text); use != "" {
			t.Errorf("%s has %q; time and concurrency belong to package driver", f.path, use)
		}
	}
}

func TestUnsafeIsConfined(t *testing.T) {
	allowed := []string{"closure", "internal/codec", "internal/ship", "rdd", "rdd/internal/ambient",
		"internal/sql/fn/hllbias", "internal/sql/vec", "internal/sql/arrowipc", "internal/sql/kernel", "internal/sql/hashtable", "internal/sql/source/columnar", "internal/sql/source/parquet", "internal/connect/pb"}
	for _, f := range sourceFiles(t) {
		if slices.Contains(f.others, "unsafe") && !slices.Contains(allowed, f.pkg) {
			t.Errorf("%s imports unsafe, which only %v may", f.path, allowed)
		}
	}
}

func TestPackagesDoNotLinkWhatTheyMustNotKnow(t *testing.T) {
	sourceFiles(t) // so that `go test` runs this again when they change
	for packages, forbidden := range map[string][]string{
		"internal/cluster/...": {module + "/internal/job", module + "/internal/sched", module + "/rdd"},
		"internal/driver":      {module + "/rdd"},
		"graph":                {module + "/internal/sql"},
		// Every application links these, and waits for them to compile.
		"rdd": {module + "/internal/sql", "net/http", "github.com/spf13/cobra", "github.com/go-zookeeper/zk", "golang.org/x/tools"},
	} {
		linked, err := exec.Command("go", "list", "-deps", "../"+packages).Output()
		if err != nil {
			t.Fatalf("listing what %s links: %v", packages, err)
		}
		for pkg := range strings.FieldsSeq(string(linked)) {
			if within(pkg, forbidden...) {
				t.Errorf("%s links %s", packages, pkg)
			}
		}
	}
}
