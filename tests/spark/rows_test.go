package spark

import (
	"cmp"
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

var ctx = context.Background()

type pair = rdd.Pair[int, int]

func add(a, b int) int     { return a + b }
func both(a, b int) []int  { return []int{a, b} }
func negate(x int) int     { return -x }
func parity(x int) int     { return x % 2 }
func repeated(x int) []int { return slices.Repeat([]int{x}, x%3) }

func collectGroup(_ int, values iter.Seq[int]) []int { return slices.Collect(values) }

func rows[T any](r rdd.RDD[T]) []T { return must(r.Collect(ctx)) }

func unordered(r rdd.RDD[int]) []int { return slices.Sorted(slices.Values(rows(r))) }

func tuples(p rdd.Pairs[int, int]) [][]int { return rows(p.Map(both)) }

func unorderedTuples(p rdd.Pairs[int, int]) [][]int {
	return slices.SortedFunc(slices.Values(tuples(p)), slices.Compare)
}

func unorderedLists(p rdd.Pairs[int, []int]) (lists [][]any) {
	found := must(p.Collect(ctx))
	slices.SortFunc(found, func(a, b rdd.Pair[int, []int]) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), slices.Compare(a.Value, b.Value))
	})
	for _, row := range found {
		lists = append(lists, []any{row.Key, row.Value})
	}
	return lists
}

func savedText(t *testing.T, r rdd.RDD[int64]) map[string]string {
	out := filepath.Join(t.TempDir(), "out")
	check(r.SaveAsTextFile(ctx, out))
	files := map[string]string{}
	for _, path := range must(filepath.Glob(out + "/[^.]*")) {
		files[filepath.Base(path)] = string(must(os.ReadFile(path)))
	}
	return files
}

func rowCases(t *testing.T, sc *rdd.Context) answers {
	xs := sc.Parallelize([]int{5, 3, 8, 3, 1, 9, 5, 3}, 3)
	ys := sc.Parallelize([]int{3, 9, 4, 9}, 2)
	counter := sc.Counter[int]()
	check(xs.Foreach(ctx, counter.Add))
	factor := must(sc.Broadcast(7))
	var iterated []int
	for x, err := range xs.All(ctx) {
		iterated = append(iterated, must(x, err))
	}
	var counts [][]int
	for _, count := range must(xs.CountByValue(ctx)) {
		counts = append(counts, both(count.Key, int(count.Value)))
	}
	slices.SortFunc(counts, slices.Compare)
	forward := func(rows iter.Seq[int], emit func(int) bool) error {
		rows(emit)
		return nil
	}
	return answers{
		"map":           rows(xs.Map(func(x int) int { return x * 2 })),
		"filter":        rows(xs.Filter(func(x int) bool { return x > 3 })),
		"flatMap":       rows(xs.FlatMap(repeated)),
		"mapPartitions": must(xs.MapPartitions(forward).Reduce(ctx, add)),
		"mapPartitionsWithIndex": rows(xs.MapPartitionsWithIndex(func(i int, _ iter.Seq[int], emit func(int) bool) error {
			emit(i)
			return nil
		})),
		"barrier":                   rows(xs.MapPartitionsBarrier(forward)),
		"distinct":                  unordered(xs.Distinct()),
		"subtract":                  unordered(xs.Subtract(ys)),
		"intersection":              unordered(xs.Intersection(ys)),
		"repartition":               unordered(xs.Repartition(5)),
		"zip":                       rows(xs.Zip(xs.Map(negate), both)),
		"keyBy":                     tuples(xs.KeyBy(parity)),
		"groupBy":                   unorderedLists(xs.GroupBy(parity, collectGroup)),
		"sortBy":                    rows(xs.SortBy(func(x int) int { return x % 4 })),
		"sortBy descending":         rows(xs.SortBy(func(x int) int { return x % 4 }, rdd.Descending())),
		"pipe":                      rows(xs.Pipe("tr", "0-9", "a-j")),
		"sample of all":             rows(xs.Sample(1, 1)),
		"sample of none":            rows(xs.SampleWithReplacement(0, 1)),
		"takeSample of too many":    slices.Sorted(slices.Values(must(xs.TakeSample(ctx, 20, 1)))),
		"count":                     must(xs.Count(ctx)),
		"first":                     must(xs.First(ctx)),
		"take":                      must(xs.Take(ctx, 4)),
		"take too many":             must(xs.Take(ctx, 40)),
		"top":                       must(xs.Top(ctx, 3, cmp.Compare)),
		"takeOrdered":               must(xs.TakeOrdered(ctx, 3, cmp.Compare)),
		"min":                       must(xs.Min(ctx, cmp.Compare)),
		"max":                       must(xs.Max(ctx, cmp.Compare)),
		"isEmpty":                   must(xs.Filter(func(x int) bool { return x > 9 }).IsEmpty(ctx)),
		"toLocalIterator":           iterated,
		"reduce":                    must(xs.Reduce(ctx, add)),
		"treeReduce":                must(xs.TreeReduce(ctx, 2, add)),
		"fold counts its zero":      must(xs.Fold(ctx, 100, add)),
		"aggregate counts its zero": must(xs.Aggregate(ctx, 100, add, add)),
		"treeAggregate":             must(xs.TreeAggregate(ctx, 2, 0, add, add)),
		"countByValue":              counts,
		"accumulator":               counter.Value(),
		"broadcast":                 rows(xs.Map(func(x int) int { return x * factor.Value() })),
		"saveAsTextFile":            savedText(t, sc.Range(0, 2, 1, 3)),
	}
}

func pairCases(sc *rdd.Context) answers {
	zipped := func(keys, values []int, partitions int) rdd.Pairs[int, int] {
		var made []pair
		for i, key := range keys {
			made = append(made, pair{Key: key, Value: values[i]})
		}
		return sc.ParallelizePairs(made, partitions)
	}
	ps := zipped([]int{2, 1, 2, 3, 1, 2}, []int{20, 10, 21, 30, 11, 22}, 3)
	qs := zipped([]int{2, 4, 2, 3}, []int{7, 9, 8, 6}, 2)
	byParity := ps.PartitionBy(rdd.CustomPartitioner(2, parity))
	type optional = rdd.Optional[int]
	return answers{
		"keys":           rows(ps.Keys()),
		"values":         rows(ps.Values()),
		"mapValues":      tuples(ps.MapValues(negate)),
		"flatMapValues":  tuples(ps.FlatMapValues(repeated)),
		"reduceByKey":    unorderedTuples(ps.ReduceByKey(add)),
		"foldByKey":      unorderedTuples(ps.FoldByKey(0, add)),
		"aggregateByKey": unorderedTuples(ps.AggregateByKey(0, func(n, _ int) int { return n + 1 }, add)),
		"combineByKey":   unorderedTuples(ps.CombineByKey(negate, func(c, v int) int { return c - v }, add)),
		"groupByKey":     unorderedLists(ps.GroupByKey(collectGroup)),
		"cogroup": unorderedLists(ps.Cogroup(qs, func(_ int, left, right iter.Seq[int]) []int {
			return slices.AppendSeq(append(slices.Collect(left), -1), right)
		})),
		"join":                 unorderedLists(ps.Join(qs, both)),
		"leftOuterJoin":        unorderedLists(ps.LeftOuterJoin(qs, func(v int, w optional) []int { return both(v, w.Or(-1)) })),
		"rightOuterJoin":       unorderedLists(ps.RightOuterJoin(qs, func(v optional, w int) []int { return both(v.Or(-1), w) })),
		"fullOuterJoin":        unorderedLists(ps.FullOuterJoin(qs, func(v, w optional) []int { return both(v.Or(-1), w.Or(-1)) })),
		"subtractByKey":        unorderedTuples(ps.SubtractByKey(qs)),
		"sortByKey":            tuples(ps.SortByKey()),
		"sortByKey descending": tuples(ps.SortByKey(rdd.Descending())),
		"partitionBy":          parts(byParity.Map(both)),
		"sampleByKey":          tuples(ps.SampleByKey(map[int]float64{1: 1, 2: 0, 3: 1}, 1)),
		"lookup":               must(ps.Lookup(ctx, 2)),
		"countByKey":           must(ps.CountByKey(ctx)),
		"collectAsMap":         must(ps.CollectAsMap(ctx)),

		"repartitionAndSortWithinPartitions": tuples(byParity.SortWithinPartitions()),
	}
}
