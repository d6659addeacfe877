package rdd_test

import (
	"sync/atomic"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func TestPersistComputesOnceUntilUnpersist(t *testing.T) {
	sc, ctx := start(t)
	for _, level := range storageLevels {
		var calls atomic.Int64
		r := numbers(sc, 100, 4).Map(counting(&calls)).Persist(level)
		got(r.First(ctx)).is(t, 0)
		equal(t, calls.Load(), 25)
		got(r.Zip(r, add).Count(ctx)).is(t, 100)
		got(r.Collect(ctx)).is(t, upTo(100))
		equal(t, calls.Swap(0), 100)
		r.Unpersist()
		got(r.Union(r).Count(ctx)).is(t, 200)
		equal(t, calls.Swap(0), 200)
		got(r.Cache().Union(r).Coalesce(1).Count(ctx)).is(t, 200)
		equal(t, calls.Load(), 100)
	}
}

func TestEvictedPartitionsAreRecomputedOrReadFromDisk(t *testing.T) {
	const rows, partitions = 80_000, 8 // 640 KB, so that two caches do not fit
	for _, level := range storageLevels {
		t.Run(level.String(), func(t *testing.T) {
			sc, ctx := start(t, memory(1024, rdd.Master("local[1]"))...)
			var calls atomic.Int64
			wide := func(x int) int { return x * 0x1e3779b97f4a7c15 } // or encoding could shrink it
			old, recent := numbers(sc, rows, partitions).Map(counting(&calls)).Map(wide).Persist(level), numbers(sc, rows, partitions).Map(wide).Persist(level)
			want := sum(func(yield func(int) bool) {
				for x := 0; x < rows && yield(wide(x)); x++ {
				}
			})
			for _, r := range []ints{old, old, recent} {
				got(r.Reduce(ctx, add)).is(t, want)
			}
			equal(t, calls.Swap(0), rows)
			got(old.Reduce(ctx, add)).is(t, want)
			again := calls.Load()
			if lossy := level == rdd.MemoryOnly || level == rdd.MemoryOnlySer; (again > 0) != lossy || again%(rows/partitions) != 0 {
				t.Errorf("%d rows were computed again", again)
			}
		})
	}
}

func TestAPartitionTooLargeToCacheStreams(t *testing.T) {
	const n = 200_000
	sc, ctx := start(t, memory(64)...)
	var calls atomic.Int64
	r := numbers(sc, n, 1).Map(counting(&calls)).Persist(rdd.MemoryOnly)
	got(r.Reduce(ctx, add)).is(t, n*(n-1)/2)
	equal(t, calls.Swap(0), n)
	got(r.Zip(r, add).Reduce(ctx, add)).is(t, n*(n-1))
	equal(t, calls.Load(), 2*n)
	got(r.Take(ctx, 2)).is(t, upTo(2))
}

func TestShuffleOutputIsReused(t *testing.T) {
	sc, ctx := start(t)
	var calls atomic.Int64
	totals := numbers(sc, 100, 4).Map(counting(&calls)).KeyBy(modulo(5)).ReduceByKey(add)
	got(totals.Count(ctx)).is(t, 5)
	got(totals.Join(totals, add).SortByKey().Count(ctx)).is(t, 5)
	equal(t, calls.Load(), 100)
}

func TestCheckpointsCutTheLineage(t *testing.T) {
	sc, ctx := start(t)
	sc.SetCheckpointDir(t.TempDir())
	var calls atomic.Int64
	r := numbers(sc, 20, 12).Map(counting(&calls))
	durable, local := got(r.Checkpoint(ctx)).must(t), got(r.LocalCheckpoint(ctx)).must(t)
	got(durable.Collect(ctx)).is(t, upTo(20))
	got(local.Collect(ctx)).is(t, upTo(20))
	equal(t, calls.Load(), 40)
	local.Unpersist()
	got(local.Count(ctx)).fails(t, "no lineage")
	got(got(sc.Empty[int]().Checkpoint(ctx)).must(t).Count(ctx)).is(t, 0)
}

func TestCheckpointFolderIsNotAPattern(t *testing.T) {
	sc, ctx := start(t)
	for _, name := range []string{"a,b", "run[1]", "{x}"} {
		t.Run(name, func(t *testing.T) {
			sc.SetCheckpointDir(t.TempDir() + "/" + name)
			got(got(numbers(sc, 3, 1).Checkpoint(ctx)).must(t).Collect(ctx)).is(t, upTo(3))
		})
	}
}

func addInPlace(a, b []int) []int {
	a[0] += b[0]
	return a
}

// addToNil is the usual way to sum vectors whose length is not known.
func addToNil(a, b []int) []int {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	return addInPlace(a, b)
}

func TestMergingInPlaceChangesNothingElse(t *testing.T) {
	type vectors = rdd.Pairs[int, []int]
	sc, ctx := start(t)
	zero := []int{0}
	total := func(p vectors) ([]int, error) { return p.Values().First(ctx) }
	for name, merge := range map[string]func(vectors) ([]int, error){
		"Reduce":             func(p vectors) ([]int, error) { return p.Values().Reduce(ctx, addInPlace) },
		"TreeReduce":         func(p vectors) ([]int, error) { return p.Values().TreeReduce(ctx, 2, addInPlace) },
		"Fold":               func(p vectors) ([]int, error) { return p.Values().Fold(ctx, zero, addInPlace) },
		"Fold from nil":      func(p vectors) ([]int, error) { return p.Values().Fold(ctx, nil, addToNil) },
		"ReduceByKey":        func(p vectors) ([]int, error) { return total(p.ReduceByKey(addInPlace)) },
		"ReduceByKey anew":   func(p vectors) ([]int, error) { return total(p.ReduceByKey(addInPlace, rdd.HashPartitioner(2))) },
		"FoldByKey":          func(p vectors) ([]int, error) { return total(p.FoldByKey(zero, addInPlace)) },
		"FoldByKey from nil": func(p vectors) ([]int, error) { return total(p.FoldByKey(nil, addToNil)) },
		"CombineByKey": func(p vectors) ([]int, error) {
			return total(p.CombineByKey(func(v []int) []int { return v }, addInPlace, addInPlace))
		},
	} {
		t.Run(name, func(t *testing.T) {
			rows := [][]int{{1}, {2}, {3}, {4}}
			cached := sc.Parallelize(rows, 2).KeyBy(func([]int) int { return 0 }).PartitionBy(rdd.HashPartitioner(1)).Cache()
			got(merge(cached)).is(t, []int{10})
			got(cached.Values().Collect(ctx)).is(t, [][]int{{1}, {2}, {3}, {4}})
			equal(t, rows, [][]int{{1}, {2}, {3}, {4}})
			equal(t, zero, []int{0})
		})
	}
}

func TestTheDriverSharesNoMemoryWithAnRDD(t *testing.T) {
	sc, ctx := start(t)
	rows := [][]int{{1}, {2}}
	r := sc.Parallelize(rows, 1).Cache()
	rows[0][0] = -1
	got(r.Collect(ctx)).must(t)[1][0] = -2
	got(r.Collect(ctx)).is(t, [][]int{{1}, {2}})
}

// Copying a value to protect it must not clear the fields that are never encoded.
func TestUnencodedFieldsReachTheMerge(t *testing.T) {
	sc, ctx := start(t)
	type reading struct {
		Samples []int
		Weight  int `iskra:"-"`
	}
	weighed := numbers(sc, 4, 2).Map(func(int) reading { return reading{Weight: 7} })
	got(weighed.Aggregate(ctx, nil,
		func(all []int, r reading) []int { return append(all, r.Weight) },
		func(a, b []int) []int { return append(a, b...) })).is(t, []int{7, 7, 7, 7})
}

func TestAMergeThatKeepsPartOfARowLeavesTheCacheAlone(t *testing.T) {
	sc, ctx := start(t)
	type reading struct{ Samples []int }
	cached := numbers(sc, 3, 1).Map(func(int) reading { return reading{[]int{1}} }).Cache()
	for range 2 {
		got(cached.Aggregate(ctx, nil, func(sum []int, r reading) []int {
			if sum == nil {
				return r.Samples
			}
			sum[0] += r.Samples[0]
			return sum
		}, func(a, b []int) []int { return append(a, b...) })).is(t, []int{3})
	}
}
