package rdd_test

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func TestOnlyMisplacedInputsAreShuffled(t *testing.T) {
	sc, ctx := start(t)
	plain := numbers(sc, 100, 4).KeyBy(modulo(20))
	for _, by := range []*rdd.Partitioner{rdd.HashPartitioner(4), rdd.RangePartitioner(4), rdd.CustomPartitioner(4, modulo(4))} {
		// Checkpoints keep the partitioning but not the shuffle that made it.
		a := got(plain.PartitionBy(by).LocalCheckpoint(ctx)).must(t)
		sc.SetCheckpointDir(t.TempDir())
		b := got(plain.ReduceByKey(add, by).Checkpoint(ctx)).must(t)
		for name, c := range map[string]struct {
			pairs
			shuffles int
			rows     int64
		}{
			"Join":               {a.Join(b, add), 0, 100},
			"Cogroup":            {a.Cogroup(b, sumGroups), 0, 20},
			"SubtractByKey":      {a.SubtractByKey(b), 0, 0},
			"PartitionBy":        {a.PartitionBy(by), 0, 100},
			"Union":              {a.Union(b).ReduceByKey(add), 0, 20},
			"keys are kept":      {a.MapValues(same).Filter(func(k, _ int) bool { return k > 0 }).Sample(1, 1).GroupByKey(sumGroup), 0, 19},
			"one side placed":    {plain.Join(b, add), 1, 100},
			"keys may change":    {a.MapToPair(func(k, v int) (int, int) { return k / 2, v }).ReduceByKey(add), 1, 10},
			"coalesced":          {a.Coalesce(2).ReduceByKey(add), 1, 20},
			"unaligned Union":    {a.Union(plain).ReduceByKey(add), 1, 20},
			"other partitioning": {a.Join(b, add, rdd.HashPartitioner(5)), 2, 100},
		} {
			t.Run(name, func(t *testing.T) {
				equal(t, strings.Count(got(c.Lineage(ctx)).must(t), "[shuffle]"), c.shuffles)
				got(c.Count(ctx)).is(t, c.rows)
			})
		}
	}
}

func TestPartitionsAreEven(t *testing.T) {
	sc, ctx := start(t)
	// One input partition has nearly all the rows, and keys share their low bits.
	skewed := numbers(sc, 20_000, 1).Union(numbers(sc, 50, 50)).KeyBy(func(x int) int { return x << 16 })
	for name, p := range map[string]pairs{
		"hash":        skewed.PartitionBy(rdd.HashPartitioner(8)),
		"range":       skewed.PartitionBy(rdd.RangePartitioner(8)),
		"Repartition": skewed.Repartition(8),
	} {
		sizes := mapped(got(rdd.Glom(p.Keys()).Collect(ctx)).must(t), func(keys []int) int { return len(keys) })
		if len(sizes) != 8 || slices.Min(sizes) < 1800 || slices.Max(sizes) > 3200 {
			t.Errorf("%s: the sizes are %v, want eight of about 2500", name, sizes)
		}
	}
}

func TestRangePartitionerKeepsItsFirstRanges(t *testing.T) {
	sc, ctx := start(t)
	by := rdd.RangePartitioner(2)
	got(rdd.Glom(numbers(sc, 4, 2).KeyBy(same).PartitionBy(by).Keys()).Collect(ctx)).is(t, [][]int{{0, 1}, {2, 3}})
	got(rdd.Glom(sc.Parallelize([]int{9, -1, 7}, 1).KeyBy(same).PartitionBy(by).Keys()).Collect(ctx)).is(t, [][]int{{-1}, {9, 7}})
	words := sc.Parallelize([]string{"a"}, 1).MapToPair(func(s string) (string, int) { return s, 1 })
	got(words.PartitionBy(by).Count(ctx)).fails(t, "first used on keys of type int")
}

func TestLookupComputesOnePartition(t *testing.T) {
	sc, ctx := start(t)
	var seen atomic.Int64
	p := numbers(sc, 40, 3).KeyBy(modulo(8)).PartitionBy(rdd.CustomPartitioner(4, modulo(4))).MapValues(counting(&seen))
	got(p.Lookup(ctx, 5)).is(t, []int{5, 13, 21, 29, 37})
	equal(t, seen.Load(), 10)
}

func TestRangeSpansAllOfInt64(t *testing.T) {
	sc, ctx := start(t)
	got(sc.Range(math.MinInt64, math.MaxInt64, 1<<62, 3).Collect(ctx)).is(t, []int64{math.MinInt64, -1 << 62, 0, 1 << 62})
	got(sc.Range(math.MaxInt64, math.MinInt64, math.MinInt64, 3).Collect(ctx)).is(t, []int64{math.MaxInt64, -1})
}
