package rdd_test

import (
	"fmt"
	"iter"
	"sync"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func tallying(rows *rdd.Accumulator[int]) func(int) int {
	return func(x int) int {
		rows.Add(1)
		return x
	}
}

func TestAccumulatorsCountEachPartitionOnce(t *testing.T) {
	for name, c := range map[string]struct {
		build      func(ints) ints
		afterAgain int // a second action
	}{
		"plain":                    {func(r ints) ints { return r }, 200},
		"retried":                  {func(r ints) ints { return r.TryMap(flaky) }, 200},
		"shuffled":                 {func(r ints) ints { return r.TryMap(flaky).Repartition(3) }, 100},
		"cached":                   {func(r ints) ints { return r.TryMap(flaky).Cache() }, 100},
		"cached for a failed task": {func(r ints) ints { return r.Cache().TryMap(flaky) }, 100},
		"cached twice over":        {func(r ints) ints { return r.Cache().Map(same).Cache() }, 100},
		"cached and read twice":    {func(r ints) ints { return r.Cache().Union(r) }, 100},
		"cached and zipped":        {func(r ints) ints { return r.Cache().Zip(r, add) }, 100},
		"sorted":                   {func(r ints) ints { return r.SortBy(same) }, 100},
		"cached and sorted":        {func(r ints) ints { return r.Cache().SortBy(same) }, 100},
		"shuffled and sorted":      {func(r ints) ints { return r.Repartition(3).SortBy(same) }, 100},
		"indexed":                  {func(r ints) ints { return r.ZipWithIndex().Values() }, 200},
		"cached and indexed":       {func(r ints) ints { return r.Cache().ZipWithIndex().Values() }, 100},
	} {
		t.Run(name, func(t *testing.T) {
			sc, ctx := start(t, rdd.Master("local[2,3]"))
			rows := sc.Counter[int]()
			r := c.build(numbers(sc, 100, 4).Map(tallying(rows)))
			got(r.Count(ctx)).must(t)
			equal(t, rows.Value(), 100)
			got(r.Count(ctx)).must(t)
			equal(t, rows.Value(), c.afterAgain)
		})
	}
}

func TestAccumulatorsAroundACacheThatDoesNotFit(t *testing.T) {
	const n = 200_000
	sc, ctx := start(t, memory(64)...)
	before, after := sc.Counter[int](), sc.Counter[int]()
	r := numbers(sc, n, 1).Map(tallying(before)).Persist(rdd.MemoryOnly).Map(tallying(after))
	got(r.Count(ctx)).is(t, n)
	equal(t, []int{before.Value(), after.Value()}, []int{n, n})
	got(r.First(ctx)).is(t, 0)
	if before.Value() == n {
		t.Error("the rows that were computed for First added nothing")
	}
}

func TestAccumulatorsFromGoroutinesOfATask(t *testing.T) {
	sc, ctx := start(t, rdd.Master("local[2,3]"))
	total := sc.Counter[int]()
	succeeds(t, numbers(sc, 100, 4).ForeachPartition(ctx, func(rows iter.Seq[int]) error {
		var workers sync.WaitGroup
		for x := range rows {
			workers.Go(func() { total.Add(x) })
		}
		workers.Wait()
		return got(flaky(7)).err
	}))
	equal(t, total.Value(), 4950)
}

// The merge need only be associative, so partitions must be merged in order.
func TestAccumulatorMergesInOrder(t *testing.T) {
	sc, ctx := start(t)
	text := got(sc.Accumulator("start ", func(a, b string) string { return a + b })).must(t)
	lastEnded := make(chan struct{})
	succeeds(t, numbers(sc, 4, 4).Foreach(ctx, func(x int) {
		if x == 0 {
			<-lastEnded
		} else if x == 3 {
			close(lastEnded)
		}
		text.Add(fmt.Sprint(x))
	}))
	equal(t, text.Value(), "start 0123")
}

func TestAccumulatorSharesNoMemory(t *testing.T) {
	sc, ctx := start(t)
	initial, one := []int{100}, []int{1}
	total := got(sc.Accumulator(initial, addInPlace)).must(t)
	total.Add(one)
	succeeds(t, numbers(sc, 10, 2).Foreach(ctx, func(int) { total.Add(one) }))
	total.Value()[0] = -1
	equal(t, [][]int{total.Value(), initial, one}, [][]int{{111}, {100}, {1}})
}

func TestBroadcastUntilDestroyed(t *testing.T) {
	sc, ctx := start(t)
	table := got(sc.Broadcast([]int{7, 8, 9})).must(t)
	r := numbers(sc, 3, 2).Map(func(i int) int { return table.Value()[i] })
	got(r.Collect(ctx)).is(t, []int{7, 8, 9})
	table.Destroy()
	table.Destroy()
	got(r.Collect(ctx)).fails(t, "destroyed")
}
