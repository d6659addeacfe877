package spark

import (
	"iter"
	"slices"

	"github.com/iskra-engine/iskra/rdd"
)

func parts[T any](r rdd.RDD[T]) [][]T { return rows(rdd.Glom(r)) }

func numbersOf(sc *rdd.Context) func(count, partitions int) rdd.RDD[int] {
	return func(count, partitions int) rdd.RDD[int] {
		all := make([]int, count)
		for i := range all {
			all[i] = i
		}
		return sc.Parallelize(all, partitions)
	}
}

func partitionCases(sc *rdd.Context) answers {
	const folder = "testdata/text/"
	numbers := numbersOf(sc)
	text := func(name string, partitions int) [][]string {
		return parts(sc.TextFile(folder+name, rdd.MinPartitions(partitions)))
	}
	numberLast := func(number int64, row int) []int { return both(row, int(number)) }
	var sizes []int
	for _, file := range must(sc.BinaryFiles(folder).Collect(ctx)) {
		sizes = append(sizes, len(file.Value))
	}
	return answers{
		"parallelize 10 in 4":       parts(numbers(10, 4)),
		"parallelize 2 in 5":        parts(numbers(2, 5)),
		"parallelize 0 in 2":        parts(numbers(0, 2)),
		"parallelize by default":    parts(numbers(6, 0)),
		"range up":                  parts(sc.Range(3, 30, 4, 3)),
		"range down":                parts(sc.Range(10, -11, -5, 4)),
		"range backwards":           parts(sc.Range(5, 0, 1, 2)),
		"coalesce 7 to 3":           parts(numbers(14, 7).Coalesce(3)),
		"coalesce 10 to 4":          parts(numbers(10, 10).Coalesce(4)),
		"coalesce 3 to 8":           parts(numbers(6, 3).Coalesce(8)),
		"union":                     parts(numbers(3, 2).Union(numbers(4, 3))),
		"cartesian":                 parts(numbers(3, 2).Cartesian(numbers(4, 3), both)),
		"zipWithIndex":              parts(numbers(7, 3).ZipWithIndex().Map(numberLast)),
		"zipWithUniqueId":           parts(numbers(7, 3).ZipWithUniqueID().Map(numberLast)),
		"textFile by default":       parts(sc.TextFile(folder + "even.txt")),
		"textFile cut at line ends": text("even.txt", 4),
		"textFile cut within lines": text("even.txt", 7),
		"textFile ragged":           text("ragged.txt", 5),
		"textFile empty":            text("empty.txt", 2),
		"textFile folder":           slices.SortedFunc(slices.Values(text("", 3)), slices.Compare),
		"wholeTextFiles":            slices.Sorted(slices.Values(rows(sc.WholeTextFiles(folder).Values()))),
		"binaryFiles":               slices.Sorted(slices.Values(sizes)),
	}
}

func partitionCounts(sc *rdd.Context) answers {
	numbers := numbersOf(sc)
	pairs := func(partitions int) rdd.Pairs[int, int] { return numbers(100, partitions).KeyBy(negate) }
	hashed := func(partitions int) rdd.Pairs[int, int] { return pairs(1).PartitionBy(rdd.HashPartitioner(partitions)) }
	none := sc.Empty[int]().KeyBy(negate)
	return answers{
		"groupByKey of 3":                  must(pairs(3).GroupByKey(collectGroup).NumPartitions(ctx)),
		"groupByKey of hashed 2":           must(hashed(2).GroupByKey(collectGroup).NumPartitions(ctx)),
		"join of 3 and 5":                  must(pairs(3).Join(pairs(5), both).NumPartitions(ctx)),
		"join of hashed 2 and 5":           must(hashed(2).Join(pairs(5), both).NumPartitions(ctx)),
		"join of hashed 2 and 20":          must(hashed(2).Join(pairs(20), both).NumPartitions(ctx)),
		"join of hashed 2 and hashed 6":    must(hashed(2).Join(hashed(6), both).NumPartitions(ctx)),
		"cogroup of 3 and 5":               must(pairs(3).Cogroup(pairs(5), func(int, iter.Seq[int], iter.Seq[int]) []int { return nil }).NumPartitions(ctx)),
		"subtractByKey of 3 and 5":         must(pairs(3).SubtractByKey(pairs(5)).NumPartitions(ctx)),
		"subtract of 3 and 5":              must(numbers(9, 3).Subtract(numbers(9, 5)).NumPartitions(ctx)),
		"intersection of 3 and 5":          must(numbers(9, 3).Intersection(numbers(9, 5)).NumPartitions(ctx)),
		"distinct of 3":                    must(numbers(9, 3).Distinct().NumPartitions(ctx)),
		"sortByKey of 3":                   must(pairs(3).SortByKey().NumPartitions(ctx)),
		"sortByKey of none":                must(none.SortByKey().NumPartitions(ctx)),
		"union of hashed 3 twice":          must(hashed(3).Union(hashed(3)).NumPartitions(ctx)),
		"union of hashed 3 and hashed 2":   must(hashed(3).Union(hashed(2)).NumPartitions(ctx)),
		"union of none and hashed 3 twice": must(none.Union(hashed(3)).Union(hashed(3)).NumPartitions(ctx)),
	}
}
