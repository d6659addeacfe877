package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

type scenario = harness.Scenario

func start(t *testing.T, site *harness.Site, s scenario) *harness.App {
	t.Helper()
	return site.Start(harness.Build(t, "./testdata/tour"), s)
}

func TestLargeBroadcastAndParallelize(t *testing.T) {
	t.Parallel()
	const n = 1_000_000
	app := start(t, harness.StartCluster(t, 2, 1).Site, scenario{Name: "data"})
	requireOutput(t, app.Process, fmt.Sprintln(n*(n-1)))
}

func TestCachedPartitionIsReadFromAnotherExecutor(t *testing.T) {
	t.Parallel()
	app := start(t, harness.StartCluster(t, 1, 1).Site, scenario{Name: "cache", Hold: []string{"compute"}})
	app.Spread("compute", 2)
	requireOutput(t, app.Process, "[0 1]\n")
	if n := len(app.Arrivals("compute")); n != 2 {
		t.Errorf("2 partitions were computed %d times", n)
	}
}

func TestBarrierGathersAcrossExecutors(t *testing.T) {
	t.Parallel()
	app := start(t, harness.StartCluster(t, 2, 1).Site, scenario{Name: "barrier", Hold: []string{"barrier"}})
	app.Spread("barrier", 3)
	requireOutput(t, app.Process, "[[0 1 2] [0 1 2] [0 1 2]]\n")
}

func TestTasksAndPipeCommandsSeeSubmittedFiles(t *testing.T) {
	t.Parallel()
	for _, site := range []*harness.Site{harness.Local(t), harness.StartCluster(t, 1).Site} {
		app := start(t, site, scenario{Name: "files", Flags: []string{"--files", site.WriteFile("elsewhere/greeting.txt", "hello")}})
		requireOutput(t, app.Process, "[hello hello]\n")
	}
}

func TestErrorsKeepTheirIdentityAcrossProcesses(t *testing.T) {
	t.Parallel()
	app := start(t, harness.StartCluster(t, 1).Site, scenario{Name: "errors"})
	app.Fails("cannot travel")
	if got, want := app.Stdout.String(), "sentinel: true\npermanent: true\npanic: true\nstandard: true\ntyped: true\n"; got != want {
		t.Errorf("the errors that matched are\n%swant\n%s", got, want)
	}
}

func TestPanicShowsTheUsersLineFirst(t *testing.T) {
	t.Parallel()
	before, _, _ := strings.Cut(readFile(t, "testdata/tour/main.go"), "// out of range")
	want := fmt.Sprintf("tour/main.go:%d", strings.Count(before, "\n")+1)
	for _, site := range []*harness.Site{harness.Local(t), harness.StartCluster(t, 1).Site} {
		lines := strings.Split(start(t, site, scenario{Name: "panic"}).Fails("index out of range [1]"), "\n")
		if len(lines) < 3 || !strings.HasPrefix(lines[1], "\tmain.") || !strings.HasSuffix(lines[2], want) {
			t.Errorf("on %s the first frame is not at %s", site.Master, want)
		}
	}
}
