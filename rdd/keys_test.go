package rdd_test

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/rdd"
)

func randomString(random *rand.Rand) string {
	s := strings.Repeat("p", pick(random, 0, 0, 5, 6, 7, 8, 15, 300))
	for range random.IntN(5) {
		s += pick(random, "\x00", "\x00", "\x01", "p", "\xff")
	}
	return s
}

func randomFloat(random *rand.Rand) float64 {
	return pick(random, math.NaN(), math.Float64frombits(0xfff8000000000123), 0, math.Copysign(0, -1),
		math.Inf(1), math.Inf(-1), math.SmallestNonzeroFloat64, random.NormFloat64(), float64(random.IntN(9)-4))
}

// compareFloats puts NaN last, where cmp.Compare puts it first.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

type compositeKey struct {
	small int8
	Name  string
	Score float64
}

func TestKeysOfEveryKind(t *testing.T) {
	t.Run("int", func(t *testing.T) {
		checkKeys(t, cmp.Compare[int], func(r *rand.Rand) int {
			return pick(r, math.MinInt, math.MaxInt, r.IntN(40)-20, int(r.Uint64()), r.IntN(9)<<32)
		})
	})
	t.Run("small ints and then an outlier", func(t *testing.T) {
		checkKeys(t, cmp.Compare[int], func(r *rand.Rand) int {
			if r.IntN(1000) == 0 {
				return int(r.Uint64())
			}
			return r.IntN(500) - 100
		})
	})
	t.Run("int32", func(t *testing.T) {
		checkKeys(t, cmp.Compare[int32], func(r *rand.Rand) int32 { return pick(r, math.MinInt32, r.Int32N(40)-20, r.Int32()) })
	})
	t.Run("string", func(t *testing.T) { checkKeys(t, strings.Compare, randomString) })
	t.Run("float", func(t *testing.T) { checkKeys(t, compareFloats, randomFloat) })
	t.Run("struct", func(t *testing.T) {
		checkKeys(t, func(a, b compositeKey) int {
			return cmp.Or(cmp.Compare(a.small, b.small), strings.Compare(a.Name, b.Name), compareFloats(a.Score, b.Score))
		}, func(r *rand.Rand) compositeKey {
			return compositeKey{int8(r.IntN(3) - 1), randomString(r), randomFloat(r)}
		})
	})
	t.Run("time", func(t *testing.T) {
		zones := []*time.Location{time.UTC, time.Local, time.FixedZone("east", 5*3600)}
		checkKeys(t, time.Time.Compare, func(r *rand.Rand) time.Time {
			return pick(r, time.Time{}, time.Unix(r.Int64N(9)-4, r.Int64N(3)), time.Unix(r.Int64N(1<<36), 0)).In(pick(r, zones...))
		})
	})
	t.Run("interface", func(t *testing.T) {
		checkKeys(t, compareInterfaces, func(r *rand.Rand) any {
			return pick[any](r, nil, r.IntN(9)-4, int64(r.IntN(9)), randomString(r), randomFloat(r))
		})
	})
}

// compareInterfaces orders by the name of the type, which for nil is "<nil>".
func compareInterfaces(a, b any) int {
	if c := strings.Compare(fmt.Sprintf("%T", a), fmt.Sprintf("%T", b)); c != 0 {
		return c
	}
	switch a := a.(type) {
	case int:
		return cmp.Compare(a, b.(int))
	case int64:
		return cmp.Compare(a, b.(int64))
	case string:
		return cmp.Compare(a, b.(string))
	case float64:
		return compareFloats(a, b.(float64))
	}
	return 0
}

// checkKeys gives each row its position as its value, so that the values alone
// show which keys were taken for equal, and in what order.
func checkKeys[K comparable](t *testing.T, compare func(a, b K) int, randomKey func(*rand.Rand) K) {
	forSeeds(t, 12, func(t *testing.T, random *rand.Rand) {
		sc, ctx := start(t, memory(pick(random, 4, 256, 16<<10))...)
		keys := mapped(upTo(pick(random, 20, 300, 3000)), func(int) K { return randomKey(random) })
		p := sc.ParallelizePairs(mapped(upTo(len(keys)), func(i int) rdd.Pair[K, int] { return rdd.Pair[K, int]{Key: keys[i], Value: i} }), 1+random.IntN(5))
		partitions := pick(random, 1, 3, 40)

		up := slices.SortedStableFunc(slices.Values(upTo(len(keys))), func(i, j int) int { return compare(keys[i], keys[j]) })
		var groups [][]int
		for at, i := range up {
			if at == 0 || compare(keys[up[at-1]], keys[i]) != 0 {
				groups = append(groups, nil)
			}
			groups[len(groups)-1] = append(groups[len(groups)-1], i)
		}
		got(p.SortByKey(rdd.Partitions(partitions)).Values().Collect(ctx)).is(t, up)
		slices.Reverse(groups)
		descending := p.SortByKey(rdd.Partitions(partitions), rdd.Descending())
		got(descending.Values().Collect(ctx)).is(t, slices.Concat(groups...))

		by := pick(random, rdd.HashPartitioner(partitions), rdd.RangePartitioner(partitions))
		valuesAre := func(p rdd.Pairs[K, int], want []int) {
			t.Helper()
			equal(t, slices.Sorted(slices.Values(got(p.Values().Collect(ctx)).must(t))), slices.Sorted(slices.Values(want)))
		}
		inOrder := func(_ K, values iter.Seq[int]) int { return digest(values, true) }
		digests := mapped(groups, func(g []int) int { return digest(slices.Values(g), true) })
		valuesAre(p.GroupByKey(inOrder, by), digests)
		valuesAre(descending.GroupByKey(inOrder), digests)
		least := p.ReduceByKey(func(a, b int) int { return min(a, b) }, by)
		valuesAre(least, mapped(groups, slices.Min[[]int]))
		valuesAre(least.Join(p, mix).GroupByKey(inOrder), mapped(groups, func(g []int) int {
			return digest(slices.Values(mapped(g, func(i int) int { return mix(g[0], i) })), true)
		}))
		for range 3 {
			group := pick(random, groups...)
			got(p.PartitionBy(by).Lookup(ctx, keys[pick(random, group...)])).is(t, group)
			got(descending.Lookup(ctx, keys[pick(random, group...)])).is(t, group)
		}
	})
}
