package rdd_test

import (
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

// noDisk makes any spill fail, by putting the spill folder beneath a file.
func noDisk(t *testing.T) rdd.Setting {
	file := filepath.Join(t.TempDir(), "file")
	succeeds(t, os.WriteFile(file, nil, 0o600))
	return rdd.Set("spark.local.dir", filepath.Join(file, "spill"))
}

// The input is made after a shuffle of one row, so only the operator can spill.
func TestEveryOperatorSpills(t *testing.T) {
	const n = 20_000
	for name, op := range map[string]func(pairs) pairs{
		"shuffle":              func(p pairs) pairs { return p.Repartition(2) },
		"Cache":                func(p pairs) pairs { return p.Cache() },
		"ReduceByKey":          func(p pairs) pairs { return p.ReduceByKey(add) },
		"GroupByKey":           func(p pairs) pairs { return p.GroupByKey(sumGroup) },
		"Cogroup":              func(p pairs) pairs { return p.Cogroup(p, sumGroups) },
		"Join":                 func(p pairs) pairs { return p.Join(p, add) },
		"SortWithinPartitions": func(p pairs) pairs { return p.SortWithinPartitions() },
		"Cartesian": func(p pairs) pairs {
			return p.Keys().Filter(func(k int) bool { return k == 0 }).Cartesian(p.Keys(), add).KeyBy(same)
		},
	} {
		t.Run(name, func(t *testing.T) {
			count := func(settings []rdd.Setting) outcome[int64] {
				sc, ctx := start(t, settings...)
				seed := numbers(sc, 1, 1).KeyBy(same).PartitionBy(rdd.HashPartitioner(1))
				return got(op(seed.MapPartitionValues(func(_ iter.Seq[pair], emit func(pair) bool) error {
					return forward(slices.Values(mapped(upTo(n), func(i int) pair { return pairOf(i, i) })), emit)
				})).Count(ctx))
			}
			count(memory(16<<10, noDisk(t))).is(t, n)
			count(memory(64)).is(t, n)
			count(memory(64, noDisk(t))).fails(t, "cannot spill", "spark.local.dir")
		})
	}
}

// With 4 KiB every batch is a run, and there are more than one merge can take.
func TestMergesInSeveralPassesKeepOrder(t *testing.T) {
	forSeeds(t, 1, func(t *testing.T, random *rand.Rand) {
		sc, ctx := start(t, memory(4)...)
		a := twin{ordered: true, rows: mapped(upTo(90_000), func(i int) pair { return pairOf(pick(random, 0, random.IntN(20_000)), i) })}
		a.pairs = sc.ParallelizePairs(a.rows, 1)
		got(a.SortByKey().Collect(ctx)).is(t, stablySorted(a.rows, byKey))

		totals := summed(a.ReduceByKey(add), a)
		totals.matches(t, got(totals.Collect(ctx)).must(t))

		digests := totals.Join(a.pairs, func(_, v int) int { return v }).GroupByKey(func(_ int, values iter.Seq[int]) int { return digest(values, true) })
		want := cogrouped(digests, a, twin{}, func(values, _ []int) []int { return []int{digest(slices.Values(values), true)} })
		want.matches(t, got(digests.Collect(ctx)).must(t))
	})
}

func TestJoinKeepsTheOrderOfAKeysValues(t *testing.T) {
	for _, kib := range []int{4, 16 << 10} {
		sc, ctx := start(t, memory(kib)...)
		left, right := numbers(sc, 6, 3).KeyBy(modulo(2)), numbers(sc, 4000, 3).KeyBy(modulo(2))
		var want []int
		for v := 1; v < 6; v += 2 {
			for w := 1; w < 4000; w += 2 {
				want = append(want, mix(v, w))
			}
		}
		got(left.Join(right, mix).Lookup(ctx, 1)).is(t, want)
	}
}

// Both sides compute the same partition, but the second finds less memory free.
func TestRowOrderDoesNotDependOnFreeMemory(t *testing.T) {
	for name, op := range map[string]func(pairs) pairs{
		"ReduceByKey": func(p pairs) pairs { return p.ReduceByKey(add) },
		"Join":        func(p pairs) pairs { return p.Join(p, func(v, _ int) int { return v }) },
	} {
		t.Run(name, func(t *testing.T) {
			sc, ctx := start(t, memory(1024)...)
			for n := 1000; n < 20_000 && !t.Failed(); n += n / 4 {
				p := op(numbers(sc, n, 1).KeyBy(func(x int) int { return -x }))
				if wrong := got(p.Keys().Zip(p.Values(), add).Filter(func(x int) bool { return x != 0 }).Count(ctx)).must(t); wrong > 0 {
					t.Errorf("%d of %d keys were zipped with the value of another", wrong, n)
				}
			}
		})
	}
}

func TestRowsLargerThanMemory(t *testing.T) {
	sc, ctx := start(t, memory(64)...)
	huge := func(x int) string { return strings.Repeat("x", 200<<10) + string(rune('j'-x)) }
	lines := numbers(sc, 10, 2).Map(huge).Cache().Distinct().SortBy(func(s string) string { return s })
	equal(t, slices.Equal(got(lines.Collect(ctx)).must(t), slices.Sorted(slices.Values(mapped(upTo(10), huge)))), true)
}

// Past half a million distinct keys, a map task stops combining.
func TestReduceByKeyOfNearlyDistinctKeys(t *testing.T) {
	sc, ctx := start(t)
	const n, keys = 600_000, 560_000
	totals := numbers(sc, n, 1).KeyBy(modulo(keys)).FoldByKey(0, add)
	got(totals.Values().Aggregate(ctx, pair{}, func(p pair, v int) pair { return pairOf(p.Key+1, p.Value+v) },
		func(p, q pair) pair { return pairOf(p.Key+q.Key, p.Value+q.Value) })).is(t, pairOf(keys, n*(n-1)/2))
}

// The table has only one entry, so what must be accounted is its growth.
func TestCombinedValuesThatGrowSpill(t *testing.T) {
	const n = 300_000
	lengths := func(settings []rdd.Setting) outcome[map[int]int] {
		sc, ctx := start(t, settings...)
		seed := numbers(sc, 1, 1).KeyBy(same).PartitionBy(rdd.HashPartitioner(1))
		lists := seed.FlatMapValues(func(int) []int { return upTo(n) }).
			AggregateByKey([]int{}, func(c []int, v int) []int { return append(c, v) }, func(c, d []int) []int { return append(c, d...) })
		return got(lists.MapValues(func(c []int) int { return len(c) }).CollectAsMap(ctx))
	}
	lengths(memory(1024)).is(t, map[int]int{0: n})
	lengths(memory(1024, noDisk(t))).fails(t, "cannot spill")
}

func TestSampleAfterReduceByKeyDoesNotDependOnMemory(t *testing.T) {
	sample := func(kib int) []pair {
		sc, ctx := start(t, memory(kib)...)
		return sorted(got(numbers(sc, 5000, 1).KeyBy(func(x int) int { return -x }).ReduceByKey(add).Sample(0.01, 1).Collect(ctx)).must(t))
	}
	equal(t, sample(64), sample(16<<10))
}
