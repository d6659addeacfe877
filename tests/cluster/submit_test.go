// Package cluster runs applications as a user would, in local mode and on a
// master with workers, with nothing going wrong but the applications.
package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

// quietly returns the stdout of a process that must succeed with nothing on stderr.
func quietly(t *testing.T, p *harness.Process) string {
	t.Helper()
	out := p.Succeeds()
	if p.Stderr.String() != "" {
		t.Error("a success wrote to stderr")
	}
	return out
}

func requireOutput(t *testing.T, p *harness.Process, want string) {
	t.Helper()
	if got := quietly(t, p); got != want {
		t.Errorf("the output is\n%.500s\nwant\n%.500s", got, want)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func countWords(text string) string {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var report strings.Builder
	for _, word := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	}) {
		fmt.Fprintf(&report, "%s: %d\n", word, counts[word])
	}
	return report.String()
}

var (
	wordcount = harness.Root("examples", "wordcount")
	prose     = harness.Root("docs", "cluster.md")
)

func TestWordcountFromSource(t *testing.T) {
	t.Parallel()
	want := countWords(readFile(t, prose))
	c := harness.StartCluster(t, 1, 1)
	for _, site := range []*harness.Site{harness.Local(t), c.Site} {
		requireOutput(t, site.Submit(wordcount, prose), want)
	}
	c.AwaitNoLeftovers()
}

func TestPrebuiltBinaryIsFetchedOnce(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, 1)
	for range 2 {
		requireOutput(t, c.Submit(harness.Build(t, wordcount), prose), countWords(readFile(t, prose)))
	}
	if w := c.Workers[0]; len(w.Executors()) != 2 || !slices.Equal(w.Fetched(), []string{"wordcount"}) {
		t.Errorf("the worker fetched %v for executors %v, want one binary for two", w.Fetched(), w.Executors())
	}
}

func TestLoneFileWithCapturesAndFlags(t *testing.T) {
	t.Parallel()
	local := harness.Local(t)
	file := local.WriteFile("bill.go", readFile(t, "testdata/lone/main.go"))
	for _, site := range []*harness.Site{local, harness.StartCluster(t, 1, 1).Site} {
		requireOutput(t, site.Submit(file, "-factor", "10", "^ap", "extra"), "[32 52 32]\n")
	}
}

func TestPlainGoBinaryRunsOnlyLocally(t *testing.T) {
	t.Parallel()
	plain := harness.GoBuild(t, wordcount)
	requireOutput(t, harness.Local(t).Submit(plain, prose), countWords(readFile(t, prose)))
	harness.StartCluster(t, 1).Submit(plain, prose).Fails("main.go", "iskra build", "iskra submit")
}
