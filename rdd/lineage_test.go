package rdd_test

import (
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func increment(x int) int { return x + 1 }

func TestDeepLineage(t *testing.T) {
	depth := 5000
	if testing.Short() {
		depth = 500
	}
	for name, grow := range map[string]func(*rdd.Context, ints) ints{
		"narrow":        func(_ *rdd.Context, r ints) ints { return r.Map(increment) },
		"MapPartitions": func(_ *rdd.Context, r ints) ints { return r.Map(increment).MapPartitions(forward[int]) },
		"shuffled":      func(_ *rdd.Context, r ints) ints { return r.Map(increment).Repartition(1) },
		"cached":        func(_ *rdd.Context, r ints) ints { return r.Map(increment).Cache() },
		"union":         func(sc *rdd.Context, r ints) ints { return r.Union(sc.Parallelize([]int{1}, 1)) },
		// Each step doubles the paths to the source, which nothing may walk one by one.
		"diamonds": func(_ *rdd.Context, r ints) ints {
			return r.Zip(r, func(x, _ int) int { return x + 1 }).Cache()
		},
	} {
		t.Run(name, func(t *testing.T) {
			sc, ctx := start(t)
			r := sc.Parallelize([]int{0}, 1)
			for range depth {
				r = grow(sc, r)
			}
			got(r.Reduce(ctx, add)).is(t, depth)
			if lines := strings.Count(got(r.Lineage(ctx)).must(t), "\n"); lines <= depth || lines > 3*depth {
				t.Errorf("the lineage has %d lines", lines)
			}
		})
	}
}

func TestMaxLineage(t *testing.T) {
	sc, ctx := start(t)
	r := sc.Parallelize([]int{0}, 1)
	for range rdd.MaxLineage {
		r = r.Map(increment)
	}
	got(r.Map(increment).Collect(ctx)).fails(t, line(0), "20000 transformations deep", "Checkpoint")
	// The remedy that the error names must work on the last RDD that was allowed.
	cut := got(r.LocalCheckpoint(ctx)).must(t)
	got(cut.Map(increment).Collect(ctx)).is(t, []int{rdd.MaxLineage + 1})
}
