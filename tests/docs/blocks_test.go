//go:build docs

package docs

import (
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/tests/harness"
)

// followedElsewhere are the pages whose every block needs what another target of make sets up.
var followedElsewhere = map[string]string{
	"docs/benchmarks.md":    "bench",
	"docs/cluster-setup.md": "test-cluster",
	"docs/java-scala.md":    "test-clients",
	"docs/yarn.md":          "test-managers",
}

func unpackedArchive(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if output, err := exec.Command("tar", "-xzf", releaseArchive(t), "-C", dir, "--strip-components", "1").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return dir
}

func TestPagesCanBeFollowed(t *testing.T) {
	installed := unpackedArchive(t)
	for _, p := range readPages(t) {
		runs := func(b block) bool {
			return b.mark == "" && slices.Contains([]string{"sh", "sql", "python"}, b.language)
		}
		if p.path == "README.md" || followedElsewhere[p.path] != "" || !slices.ContainsFunc(p.blocks, runs) {
			continue
		}
		t.Run(path.Base(p.path), func(t *testing.T) {
			d := newDesk(t, p)
			for _, name := range []string{"bin", "sbin", "examples", "README.md"} {
				if err := os.Symlink(filepath.Join(installed, name), d.Path(name)); err != nil {
					t.Fatal(err)
				}
			}
			d.printed(d.shell(d.given["given.sh"]) + d.sql() + d.python())
		})
	}
}

var iskraCommand = regexp.MustCompile(`(?m)(?:^|[ /])iskra +([a-z][a-z-]+)((?: [^#|\n]*)?)`)

func TestBlocksAreWellFormed(t *testing.T) {
	iskra := filepath.Join(unpackedArchive(t), "bin", "iskra")
	accepts := func(b block, program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Stdin = strings.NewReader(b.text)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", b.place, err, output)
		}
		return string(output)
	}
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			var err error
			switch b.language {
			case "python":
				accepts(b, harness.Python(t), "-c", "import ast, sys; ast.parse(sys.stdin.read())")
			case "sql":
				if b.mark != "" { // others run, perhaps with the properties that their syntax needs
					_, err = parse.Statements(b.text)
				}
			case "go":
				_, err = parseGo(token.NewFileSet(), b, "")
			case "sh":
				accepts(b, "bash", "-n")
				fallthrough
			case "console":
				for _, call := range iskraCommand.FindAllStringSubmatch(strings.ReplaceAll(b.text, "\\\n", ""), -1) {
					help := accepts(b, iskra, call[1], "--help")
					for _, flag := range regexp.MustCompile(` --[a-z-]+`).FindAllString(call[2], -1) {
						if !regexp.MustCompile(flag + `[ ,\n]`).MatchString(help) {
							t.Errorf("%s: iskra %s has no flag%s", b.place, call[1], flag)
						}
					}
				}
			}
			if err != nil {
				t.Errorf("%s: %v", b.place, err)
			}
		}
	}
}
