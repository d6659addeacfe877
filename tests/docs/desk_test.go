//go:build docs

package docs

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/iskra-engine/iskra/tests/harness"
)

func init() { harness.Patience = 15 * time.Minute } // a page may build the product

// A desk is where one page is followed: a folder with what testdata/given.txt has for it, and a
// Python environment. It is on a machine of its own, with no route out, since pages use the usual ports.
type desk struct {
	*harness.Site
	t     *testing.T
	page  *page
	given map[string]string
}

func newDesk(t *testing.T, p *page) *desk {
	t.Helper()
	site := harness.Local(t)
	node := harness.NewNetwork(t).AddNode("desk")
	programs := harness.Venv(t, site.Path("venv"))
	site.WriteFile("conf/spark-defaults.conf", "")
	d := &desk{t: t, page: p, given: givenFor(t, p), Site: site.On(node).With(
		"PATH="+site.Path("bin")+":"+programs+":"+os.Getenv("PATH"), "SPARK_MASTER_WEBUI_PORT=8080",
		"PIP_NO_INDEX=1", "PIP_NO_BUILD_ISOLATION=0", "GOPROXY=off")} // pip takes 0 there for no isolation
	for name, text := range d.given {
		d.WriteFile(name, text)
	}
	return d
}

func givenFor(t *testing.T, p *page) map[string]string {
	archive, err := txtar.ParseFile("testdata/given.txt")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, path.Base(p.path)+"/"); ok {
			files[name] = string(file.Data)
		}
	}
	return files
}

// releaseArchive returns the path of the archive for this machine.
func releaseArchive(t *testing.T) string {
	t.Helper()
	archives, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("ARCHIVES"), "/nowhere"), "iskra-*.tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("the folder in ARCHIVES has %d archives, not one; run this suite with make", len(archives))
	}
	return archives[0]
}

// toRun returns the page's blocks in a language that have no mark. Their /data is a folder on the desk.
func (d *desk) toRun(language string) (blocks []block) {
	for _, b := range d.page.blocks {
		if b.language == language && b.mark == "" {
			b.text = strings.NewReplacer(`'/data/`, `'`+d.Path("data")+"/", `"/data/`, `"`+d.Path("data")+"/").Replace(b.text)
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// shell types commands, and then the page's, into one shell. Each must succeed.
func (d *desk) shell(first string) string {
	d.t.Helper()
	script := `pip() { python -m pip "$@"; }; trap 'echo "$block: $BASH_COMMAND failed" >&2' ERR` + "\n" + first + "\n"
	for _, b := range d.toRun("sh") {
		script += "block=" + b.place + "\n" + b.text
	}
	// -e would overlook a failure before &&.
	return d.Command("bash", "-e", "-o", "pipefail", d.WriteFile("page.sh", strings.ReplaceAll(script, " && ", "; "))).Succeeds()
}

// sql runs the page's statements in one session.
func (d *desk) sql() string {
	d.t.Helper()
	blocks := d.toRun("sql")
	if len(blocks) == 0 {
		return ""
	}
	script := d.given["given.sql"]
	for _, b := range blocks {
		script += b.text + ";\n"
	}
	return d.Command(d.Path("bin/iskra"), "sql", "-f", d.WriteFile("page.sql", script)).Succeeds()
}

// python runs the page's blocks as one program.
func (d *desk) python() string {
	d.t.Helper()
	blocks := d.toRun("python")
	if len(blocks) == 0 {
		return ""
	}
	program := d.given["given.py"]
	if !strings.Contains(blocks[0].text, "SparkContext(") && !strings.Contains(blocks[0].text, "SparkSession.builder") {
		program = readFile(d.t, "tests/docs/testdata/session.py") + program
	}
	for _, b := range blocks {
		program += b.text
	}
	return d.Command(d.Path("bin/iskra"), "submit", d.WriteFile("page.py", program+d.given["after.py"])).Succeeds()
}

// printed checks that the output has each line of the page's file "prints".
func (d *desk) printed(output string) {
	d.t.Helper()
	rest := output
	for line := range strings.Lines(d.given["prints"]) {
		var found bool
		if _, rest, found = strings.Cut(rest, strings.TrimSuffix(line, "\n")); !found {
			d.t.Fatalf("%s does not print %q in its turn:\n%.4000s", d.page.path, line, output)
		}
	}
}
