//go:build faults

package faults

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

// killAfterRandomShuffle kills an executor that holds map output, when some of
// the shuffle has been read. It returns how many tasks had begun to read by then.
func killAfterRandomShuffle(t *testing.T, action string) (c *harness.Cluster, app *harness.App, begun int) {
	c = harness.StartCluster(t, 1, 1)
	app = start(t, c.Site, scenario{Name: "random", Args: []string{action, c.Path("out")}, Hold: []string{"map", "reduce"}})
	app.Spread("map", 2)
	killExecutor(t, c, midway(app, "reduce").PID)
	begun = len(app.Arrivals("reduce"))
	app.Open("reduce")
	return c, app, begun
}

func TestLostRandomShuffleRerunsEveryConsumer(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"Collect", "Repartition", "SelfJoin", "SaveAsTextFile", "Take"} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			c, app, begun := killAfterRandomShuffle(t, action)
			rows := app.Succeeds()
			if action == "SaveAsTextFile" {
				rows = readFolder(t, c.Path("out"))
			}
			requireEachRowOnce(t, rows)
			requireRecomputed(t, app, "map", mapTasks)
			if again := slices.Compact(partitions(app.Arrivals("reduce")[begun:])); len(again) != reduceTasks {
				t.Errorf("only partitions %v were read after the kill", again)
			}
		})
	}
}

func TestLostRandomShuffleFailsOnceRowsHaveLeft(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"Foreach", "All"} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			_, app, _ := killAfterRandomShuffle(t, action)
			app.Fails("different", "deterministic", "checkpoint", "random.go")
			requireRecomputed(t, app, "map", mapTasks)
		})
	}
}

func TestLostRandomShuffleDiscardsItsCachedDescendant(t *testing.T) {
	t.Parallel()
	c, app := startOnTwo(t, scenario{Name: "random", Args: []string{"Cache"}, Hold: []string{"map", "reduce", "cached"}})
	app.Spread("map", 2)
	app.Spread("reduce", 2)
	app.Await("cached")
	killExecutor(t, c, c.Executors()[0])
	app.Open("cached")
	requireEachRowOnce(t, app.Succeeds())
	if again := slices.Compact(partitions(app.Arrivals("reduce")[reduceTasks:])); len(again) != reduceTasks {
		t.Errorf("only partitions %v of the cache were computed again", again)
	}
}

var seed = flag.Uint64("seed", 1, "chooses the kills of the soak test")

func TestSoakWithRandomKills(t *testing.T) {
	t.Parallel()
	const leastKills, tasksPerKill = 25, 25
	t.Logf("-seed=%d", *seed)
	random := rand.New(rand.NewPCG(*seed, 0))
	points := []string{"map", "reduce", "reduce ended", "result", "short", "round"}
	c := harness.StartCluster(t, 2, 1, 1)
	app := start(t, c.Site, scenario{Name: "soak", Hold: points})

	rounds, dead := 0, map[int]bool{}
	for {
		a := app.Await(points...)
		if a.Point == "round" && len(dead) >= leastKills {
			a.Order("stop")
			break
		}
		if a.Point == "round" {
			rounds++
		} else if !dead[a.PID] && len(dead) < leastKills && random.IntN(tasksPerKill) == 0 {
			dead[a.PID] = true
			if random.IntN(4) == 0 {
				c.WorkerOf(a.PID).Kill()
				c.AddWorker(1 + random.IntN(2))
			} else {
				killExecutor(t, c, a.PID)
			}
		}
		a.Release()
	}
	app.Open(points...)
	answers := slices.Collect(strings.Lines(app.Succeeds()))
	if len(answers) != 3*rounds {
		t.Errorf("%d rounds gave %d answers", rounds, len(answers))
	}
	for _, rows := range answers {
		requireEachRowOnce(t, rows)
	}
	c.AwaitNoLeftovers()
}
