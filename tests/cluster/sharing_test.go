package cluster

import (
	"maps"
	"slices"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

// startBusy starts an application whose tasks hold every core that it is given.
func startBusy(t *testing.T, c *harness.Cluster, conf ...string) *harness.App {
	t.Helper()
	return start(t, c.Site, scenario{Name: "pools", Args: []string{"task", "task"}, Hold: []string{"task"}, Conf: conf})
}

// awaitCores waits for an application to hold n cores, and returns how many each
// of its executors has.
func awaitCores(app *harness.App, n int) []int {
	byExecutor := map[int]int{}
	for range n {
		byExecutor[app.Await("task").PID]++
	}
	return slices.Sorted(maps.Values(byExecutor))
}

func TestApplicationsShareTheWorkers(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, 4, 4) // with 1g each
	var apps []*harness.App
	for _, limit := range []struct {
		conf []string
		want []int
	}{
		{[]string{"spark.cores.max=2", "spark.executor.memory=128m"}, []int{1, 1}},
		// Memory, not cores, keeps a worker from running three of these.
		{[]string{"spark.executor.cores=1", "spark.executor.memory=400m"}, []int{1, 1, 1, 1}},
	} {
		app := startBusy(t, c, limit.conf...)
		if got := awaitCores(app, len(limit.want)); !slices.Equal(got, limit.want) {
			t.Errorf("under %v the executors have %v cores, want %v", limit.conf, got, limit.want)
		}
		apps = append(apps, app)
	}

	last := startBusy(t, c, "spark.executor.cores=2", "spark.cores.max=4", "spark.executor.memory=128m")
	last.AwaitLog("in use by")
	if started := c.Executors(); len(started) != 6 {
		t.Errorf("%d executors were started, want 6", len(started))
	}
	for _, app := range apps {
		app.Open("task")
		app.Succeeds()
	}
	if got := awaitCores(last, 4); !slices.Equal(got, []int{2, 2}) {
		t.Errorf("the application that waited has executors of %v cores, want two of 2", got)
	}
	last.Open("task")
	last.Succeeds()
}

const poolsFile = `<allocations>
	<pool name="double"><weight>2</weight></pool>
	<pool name="single"><weight>1</weight></pool>
	<pool name="huge"><weight>1000</weight></pool>
	<pool name="assured"><weight>1</weight><minShare>2</minShare></pool>
</allocations>`

func TestFairPoolsShareRealCores(t *testing.T) {
	t.Parallel()
	const cores = 6
	for name, pools := range map[string][]string{"weights": {"double", "single"}, "minShare": {"huge", "assured"}} {
		t.Run(name, func(t *testing.T) {
			c := harness.StartCluster(t, cores/2, cores/2)
			c.WriteFile("conf/fairscheduler.xml", poolsFile)
			app := start(t, c.Site, scenario{Name: "pools", Args: pools, Hold: pools, Conf: []string{"spark.scheduler.mode=FAIR"}})
			var running []*harness.Arrival
			for range cores {
				running = append(running, app.Await(pools...))
			}
			replaceOldest := func() {
				running[0].Release()
				running = append(running[1:], app.Await(pools...))
			}
			// Nothing is pre-empted, so shares hold once both jobs are in and every core has changed hands.
			for len(app.Arrivals(pools[0])) == 0 || len(app.Arrivals(pools[1])) == 0 {
				replaceOldest()
			}
			for turn := range 3 * cores {
				replaceOldest()
				held := map[string]int{}
				for _, a := range running {
					held[a.Point]++
				}
				if turn >= cores && (held[pools[0]] != 4 || held[pools[1]] != 2) {
					t.Fatalf("the pools hold %v cores, want 4 for %s and 2 for %s", held, pools[0], pools[1])
				}
			}
			app.Open(pools...)
			app.Succeeds()
		})
	}
}
