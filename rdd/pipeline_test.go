package rdd_test

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func TestRandomPipelinesAgreeWithTheModel(t *testing.T) {
	forSeeds(t, 300, func(t *testing.T, random *rand.Rand) {
		cores, kib := pick(random, 1, 2, 5), pick(random, 4, 64, 512, 16<<10)
		t.Logf("%d cores, %d KiB", cores, kib)
		w := &world{t: t, random: random, keys: pick(random, 2, 30, 2000, 1<<30)}
		w.sc, w.ctx = start(t, memory(kib, rdd.Master(fmt.Sprintf("local[%d]", cores)))...)
		a := w.source()
		for range 1 + random.IntN(6) {
			w.made = append(w.made, a)
			a = pickNamed(w, pick(random, narrowSteps, wideSteps))(w, a)
			t.Log(a)
		}
		actions["Collect"](w, a)
		for range 3 {
			pickNamed(w, actions)(w, pick(random, a, a, w.other()))
		}
	})
}

func pickNamed[F any](w *world, choices map[string]F) F {
	name := pick(w.random, slices.Sorted(maps.Keys(choices))...)
	w.t.Log(name)
	return choices[name]
}

func (a twin) matches(t *testing.T, rows []pair) {
	t.Helper()
	if a.ordered {
		equal(t, rows, a.rows)
	} else {
		equal(t, sorted(rows), sorted(a.rows))
	}
}

// holds checks that rows are n of those of a, or all of them if it has fewer.
func (a twin) holds(t *testing.T, rows []pair, n int) {
	t.Helper()
	equal(t, len(rows), min(n, len(a.rows)))
	left := map[pair]int{}
	for _, row := range a.rows {
		left[row]++
	}
	for _, row := range rows {
		if left[row]--; left[row] < 0 {
			t.Fatalf("%v came too often", row)
		}
	}
}

func (a twin) total() int { return sum(slices.Values(mapped(a.rows, valueOf))) }

func first(rows []pair, n int) []pair { return rows[:min(n, len(rows))] }

// firstIs checks an action that returns the first of rows, or ErrEmpty.
func firstIs(t *testing.T, o outcome[pair], rows []pair) {
	t.Helper()
	if len(rows) == 0 {
		failsWith(t, o.err, rdd.ErrEmpty)
	} else {
		o.is(t, rows[0])
	}
}

var actions = map[string]func(w *world, a twin){
	"Collect": func(w *world, a twin) { a.matches(w.t, got(a.Collect(w.ctx)).must(w.t)) },
	"All": func(w *world, a twin) {
		var rows []pair
		for row, err := range a.All(w.ctx) {
			rows = append(rows, got(row, err).must(w.t))
		}
		a.matches(w.t, rows)
	},
	"Count": func(w *world, a twin) {
		got(a.Count(w.ctx)).is(w.t, int64(len(a.rows)))
		got(a.IsEmpty(w.ctx)).is(w.t, len(a.rows) == 0)
	},
	"Take": func(w *world, a twin) {
		n := pick(w.random, 0, 1, 9, 100, 5000)
		a.holds(w.t, got(a.Take(w.ctx, n)).must(w.t), n)
		a.holds(w.t, got(a.TakeSample(w.ctx, n, w.random.Uint64())).must(w.t), n)
		a = a.inOrder()
		got(a.Take(w.ctx, n)).is(w.t, first(a.rows, n))
		firstIs(w.t, got(a.First(w.ctx)), a.rows)
	},
	"Top": func(w *world, a twin) {
		a, n := a.inOrder(), pick(w.random, 0, 1, 9, 5000)
		up, down := stablySorted(a.rows, byValue), stablySorted(a.rows, func(p, q pair) int { return byValue(q, p) })
		got(a.TakeOrdered(w.ctx, n, byValue)).is(w.t, first(up, n))
		got(a.Top(w.ctx, n, byValue)).is(w.t, first(down, n))
		firstIs(w.t, got(a.Min(w.ctx, byValue)), up)
		firstIs(w.t, got(a.Max(w.ctx, byValue)), down)
	},
	"Reduce": func(w *world, a twin) {
		a = a.inOrder()
		// Associative, but not commutative.
		f := func(p, q pair) pair { return pairOf(p.Key, p.Value+q.Value) }
		want := mapped(first(a.rows, 1), func(p pair) pair { return pairOf(p.Key, a.total()) })
		firstIs(w.t, got(a.Reduce(w.ctx, f)), want)
		firstIs(w.t, got(a.TreeReduce(w.ctx, 1+w.random.IntN(4), f)), want)
	},
	"Aggregate": func(w *world, a twin) {
		merge, combine := func(c []pair, p pair) []pair { return append(c, p) }, func(c, d []pair) []pair { return append(c, d...) }
		a.matches(w.t, got(a.Aggregate(w.ctx, nil, merge, combine)).must(w.t))
		a.matches(w.t, got(a.TreeAggregate(w.ctx, 1+w.random.IntN(4), nil, merge, combine)).must(w.t))
		got(a.Values().Fold(w.ctx, 0, add)).is(w.t, a.total())
	},
	"Foreach": func(w *world, a twin) {
		total := w.sc.Counter[int]()
		succeeds(w.t, a.Values().Foreach(w.ctx, total.Add))
		succeeds(w.t, a.Values().ForeachPartition(w.ctx, func(values iter.Seq[int]) error {
			total.Add(sum(values))
			return nil
		}))
		equal(w.t, total.Value(), 2*a.total())
	},
	"CountByKey": func(w *world, a twin) {
		want, byValue := map[int]int64{}, map[int]int64{}
		for _, row := range a.rows {
			want[row.Key]++
		}
		got(a.CountByKey(w.ctx)).is(w.t, want)
		for _, count := range got(a.Keys().CountByValue(w.ctx)).must(w.t) {
			byValue[count.Key] = count.Value
		}
		equal(w.t, byValue, want)
	},
	"CollectAsMap": func(w *world, a twin) {
		a, want := a.inOrder(), map[int]int{}
		for _, row := range a.rows {
			want[row.Key] = row.Value
		}
		got(a.CollectAsMap(w.ctx)).is(w.t, want)
	},
	"Lookup": func(w *world, a twin) {
		key := pick(w.random, append(mapped(a.rows, keyOf), 1<<40)...)
		values := got(a.Lookup(w.ctx, key)).must(w.t)
		a.kept(a.pairs, func(p pair) bool { return p.Key == key }).matches(w.t, mapped(values, func(v int) pair { return pairOf(key, v) }))
	},
	"ZipWithUniqueID": func(w *world, a twin) {
		equal(w.t, len(got(a.entries().ZipWithUniqueID().CollectAsMap(w.ctx)).must(w.t)), len(a.rows))
	},
}
