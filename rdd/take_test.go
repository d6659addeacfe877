package rdd_test

import (
	"iter"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func counting(calls *atomic.Int64) func(int) int {
	return func(x int) int {
		calls.Add(1)
		return x
	}
}

// passages are the ways in which rows can stream through an operator unchanged.
var passages = map[string]func(*rdd.Context, ints) ints{
	"Map":     func(_ *rdd.Context, r ints) ints { return r.Map(same) },
	"TryMap":  func(_ *rdd.Context, r ints) ints { return r.TryMap(func(x int) (int, error) { return x, nil }) },
	"Filter":  func(_ *rdd.Context, r ints) ints { return r.Filter(func(int) bool { return true }) },
	"FlatMap": func(_ *rdd.Context, r ints) ints { return r.FlatMap(func(x int) []int { return []int{x} }) },
	"FlatMapSeq": func(_ *rdd.Context, r ints) ints {
		return r.FlatMapSeq(func(x int) iter.Seq[int] { return slices.Values([]int{x}) })
	},
	"FlatMapToPair": func(_ *rdd.Context, r ints) ints {
		return r.FlatMapToPair(func(x int, emit func(int, int)) { emit(x, x) }).FlatMapValues(func(v int) []int { return []int{v} }).Values()
	},
	"MapPartitions": func(_ *rdd.Context, r ints) ints { return r.MapPartitions(forward[int]) },
	"MapPartitions that ignores emit": func(_ *rdd.Context, r ints) ints {
		return r.MapPartitions(func(rows iter.Seq[int], emit func(int) bool) error {
			for x := range rows {
				emit(x)
			}
			return nil
		})
	},
	"Sample":   func(_ *rdd.Context, r ints) ints { return r.Sample(1, 1) },
	"Union":    func(_ *rdd.Context, r ints) ints { return r.Union(r).Coalesce(1) },
	"Zip left": func(_ *rdd.Context, r ints) ints { return r.Zip(r, func(x, _ int) int { return x }) },
	"Zip right": func(sc *rdd.Context, r ints) ints {
		return numbers(sc, passageRows, 1).Zip(r, func(_, x int) int { return x })
	},
	"ZipPartitions": func(_ *rdd.Context, r ints) ints {
		return r.ZipPartitions(r, func(_, right iter.Seq[int], emit func(int) bool) error { return forward(right, emit) })
	},
	"ZipWithIndex": func(_ *rdd.Context, r ints) ints { return r.ZipWithIndex().Values() },
	"Cartesian":    func(sc *rdd.Context, r ints) ints { return r.Cartesian(numbers(sc, 1, 1), add) },
	"Pipe":         func(_ *rdd.Context, r ints) ints { return r.Pipe("cat").TryMap(atoi) },
}

const passageRows = 1_000_000

func TestTakeStopsEarly(t *testing.T) {
	sc, ctx := start(t)
	for name, through := range passages {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int64
			got(through(sc, numbers(sc, passageRows, 1).Map(counting(&calls))).Take(ctx, 3)).is(t, upTo(3))
			most := int64(200)
			if name == "Pipe" {
				most = passageRows / 4 // the pipes have buffers
			}
			if calls.Load() > most {
				t.Errorf("%d rows were computed for three", calls.Load())
			}
		})
	}
}

func TestTakeStopsEarlyWhenFewRowsAreEmitted(t *testing.T) {
	sc, ctx := start(t)
	var calls atomic.Int64
	few := numbers(sc, passageRows, 1).Map(counting(&calls)).MapPartitions(func(rows iter.Seq[int], emit func(int) bool) error {
		for x := range rows {
			if x < 3 && !emit(x) {
				break
			}
		}
		return nil
	})
	got(few.Take(ctx, 3)).is(t, upTo(3))
	if calls.Load() > 5000 {
		t.Errorf("%d rows were computed for the first three", calls.Load())
	}
}

func TestTakeStopsWideOperatorsEarly(t *testing.T) {
	for _, kib := range []int{16, 16 << 10} {
		sc, ctx := start(t, memory(kib)...)
		var calls atomic.Int64
		count := counting(&calls)
		countBoth := func(v, _ int) int { return count(v) }
		unique, oneKey := numbers(sc, 5000, 1).KeyBy(same), numbers(sc, 5000, 1).KeyBy(modulo(1))
		for name, r := range map[string]ints{
			"Join":            unique.Join(unique, countBoth).Values(),
			"Join of one key": oneKey.Join(oneKey, countBoth).Values(),
			"RightOuterJoin":  oneKey.Sample(0, 1).RightOuterJoin(oneKey, func(_ optional, w int) int { return count(w) }).Values(),
			"GroupByKey":      unique.GroupByKey(func(k int, _ iter.Seq[int]) int { return count(k) }).Values(),
			"Cogroup":         unique.Cogroup(unique, func(k int, _, _ iter.Seq[int]) int { return count(k) }).Values(),
			"ReduceByKey":     unique.ReduceByKey(add).Values().Map(count),
			"SortByKey":       unique.SortByKey().Values().Map(count),
			"Cartesian":       unique.Keys().Cartesian(unique.Keys(), countBoth),
			"Cache":           unique.Keys().Cache().Map(count),
		} {
			calls.Store(0)
			if rows := got(r.Take(ctx, 3)).must(t); len(rows) != 3 || calls.Load() > 200 {
				t.Errorf("%s in %d KiB: %d rows were computed for %v", name, kib, calls.Load(), rows)
			}
		}
	}
}

func TestTakeAndAllComputeOnlyThePartitionsNeeded(t *testing.T) {
	sc, ctx := start(t)
	var calls atomic.Int64
	r := numbers(sc, 100, 100).Map(counting(&calls))
	got(r.Take(ctx, 0)).is(t, nil)
	got(r.First(ctx)).is(t, 0)
	equal(t, calls.Swap(0), 1)
	for x, err := range r.All(ctx) {
		if got(x, err).must(t) == 4 {
			break
		}
	}
	equal(t, calls.Swap(0), 5)
	got(r.Take(ctx, 10)).is(t, upTo(10))
	if calls.Load() > 20 {
		t.Errorf("%d partitions were computed for ten", calls.Load())
	}
}

func TestAnEarlyStopIsNotMistakenForAnother(t *testing.T) {
	sc, ctx := start(t)
	firstTwo := func(rows iter.Seq[int], emit func(int) bool) error {
		for x := range rows {
			if !emit(x) || x%100 == 1 {
				break
			}
		}
		return nil
	}
	r := numbers(sc, 300, 3).MapPartitions(firstTwo).Coalesce(1).MapPartitions(forward[int])
	got(r.Take(ctx, 5)).is(t, []int{0, 1, 100, 101, 200})
	got(numbers(sc, passageRows, 1).Pipe("head", "-n", "2").Collect(ctx)).is(t, []string{"0", "1"})
}
