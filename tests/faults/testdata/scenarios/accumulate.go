package main

import (
	"fmt"
	"iter"

	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/tests/harness/gate"
)

// accumulate sums the rows in a map stage, beneath a cache and in a result stage.
func accumulate(sc *rdd.Context) error {
	mapped, inMap := summed(sc, sc.Range(0, rowCount, 1, mapTasks), "map")
	cached, inCache := summed(sc, mapped.Repartition(reduceTasks), "cache")
	result, inResult := summed(sc, cached.Cache(), "result")
	if _, err := result.Count(ctx); err != nil {
		return err
	}
	gate.Pass("between jobs")
	if _, err := cached.Count(ctx); err != nil {
		return err
	}
	fmt.Println(inMap.Value(), inCache.Value(), inResult.Value())
	return nil
}

// summed stops each task at a point after it has added all its rows.
func summed(sc *rdd.Context, r rdd.RDD[int64], point string) (rdd.RDD[int64], *rdd.Accumulator[int64]) {
	sum := sc.Counter[int64]()
	return r.MapPartitions(func(rows iter.Seq[int64], emit func(int64) bool) error {
		for n := range rows {
			sum.Add(n)
			emit(n)
		}
		return obey(gate.Pass(point))
	}), sum
}
