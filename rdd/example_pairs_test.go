package rdd_test

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/iskra-engine/iskra/rdd"
)

func ExamplePairs_ReduceByKey() {
	rdd.Main(func(sc *rdd.Context) error {
		sales := []rdd.Pair[string, int]{{Key: "tea", Value: 3}, {Key: "jam", Value: 1}, {Key: "tea", Value: 4}}
		totals, err := sc.ParallelizePairs(sales, 2).
			ReduceByKey(func(a, b int) int { return a + b }).
			CollectAsMap(context.Background())
		fmt.Println(totals)
		return err
	})
	// Output: map[jam:1 tea:7]
}

func ExamplePairs_GroupByKey() {
	rdd.Main(func(sc *rdd.Context) error {
		medians, err := sc.Parallelize([]int{9, 2, 1, 8, 3, 4}, 2).
			KeyBy(func(x int) int { return x % 2 }).
			GroupByKey(func(_ int, values iter.Seq[int]) int {
				all := slices.Sorted(values)
				return all[len(all)/2]
			}).
			CollectAsMap(context.Background())
		fmt.Println(medians)
		return err
	})
	// Output: map[0:4 1:3]
}

func ExamplePairs_Join() {
	rdd.Main(func(sc *rdd.Context) error {
		sold := sc.ParallelizePairs([]rdd.Pair[string, int]{{Key: "tea", Value: 3}, {Key: "jam", Value: 1}}, 2)
		prices := sc.ParallelizePairs([]rdd.Pair[string, int]{{Key: "tea", Value: 20}, {Key: "oil", Value: 50}}, 1)
		takings, err := sold.Join(prices, func(count, price int) int { return count * price }).Collect(context.Background())
		fmt.Println(takings)
		return err
	})
	// Output: [{tea 60}]
}

func ExamplePairs_LeftOuterJoin() {
	rdd.Main(func(sc *rdd.Context) error {
		stock := sc.ParallelizePairs([]rdd.Pair[string, int]{{Key: "tea", Value: 10}, {Key: "jam", Value: 5}}, 2)
		sold := sc.ParallelizePairs([]rdd.Pair[string, int]{{Key: "tea", Value: 3}}, 1)
		left, err := stock.
			LeftOuterJoin(sold, func(had int, gone rdd.Optional[int]) int { return had - gone.Or(0) }).
			CollectAsMap(context.Background())
		fmt.Println(left)
		return err
	})
	// Output: map[jam:5 tea:7]
}

func ExamplePairs_SortByKey() {
	rdd.Main(func(sc *rdd.Context) error {
		longestFirst, err := sc.Parallelize([]string{"to", "be", "a", "spark"}, 2).
			KeyBy(func(w string) int { return len(w) }).
			SortByKey(rdd.Descending()).
			Collect(context.Background())
		fmt.Println(longestFirst)
		return err
	})
	// Output: [{5 spark} {2 to} {2 be} {1 a}]
}

func ExamplePairs_PartitionBy() {
	rdd.Main(func(sc *rdd.Context) error {
		byDecade := rdd.CustomPartitioner(2, func(year int) int { return (year - 2010) / 10 })
		years := sc.Parallelize([]int{2024, 2014, 2020, 2019}, 2).
			KeyBy(func(year int) int { return year }).
			PartitionBy(byDecade)
		partitions, err := rdd.Glom(years.Keys()).Collect(context.Background())
		fmt.Println(partitions)
		return err
	})
	// Output: [[2014 2019] [2024 2020]]
}
