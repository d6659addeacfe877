package main

import (
	"context"
	"iter"
	"slices"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/bench/trial"
	"github.com/iskra-engine/iskra/rdd"
)

const linksPerPage = 10

func pageRank(ctx context.Context, sc *rdd.Context, o trial.Options) error {
	type page struct {
		links []int64
		rank  float64
	}
	type summary struct {
		pages          int64
		rank, weighted float64
	}
	pages := max(1, o.Size/linksPerPage)
	byPage := rdd.HashPartitioner(o.Partitions)

	var links rdd.Pairs[int64, []int64]
	return trial.Repeat(o, func() (trial.Digest, error) {
		links = sc.Range(0, o.Size, 1, o.Partitions).
			MapToPair(func(i int64) (int64, int64) { return data.Below(2*i, pages), data.Below(2*i+1, pages) }).
			GroupByKey(func(_ int64, targets iter.Seq[int64]) []int64 { return slices.Collect(targets) }, byPage).
			Cache()

		ranks := links.MapValues(func([]int64) float64 { return 1 })
		for range data.Rounds {
			ranks = links.
				Join(ranks, func(links []int64, rank float64) page { return page{links, rank} }).
				FlatMapToPair(func(_ int64, p page, emit func(int64, float64)) {
					share := p.rank / float64(len(p.links))
					for _, target := range p.links {
						emit(target, share)
					}
				}).
				ReduceByKey(func(a, b float64) float64 { return a + b }, byPage).
				MapValues(func(received float64) float64 { return 0.15 + 0.85*received })
		}

		s, err := ranks.
			Map(func(id int64, rank float64) summary { return summary{1, rank, rank * data.Fraction(id)} }).
			Reduce(ctx, func(a, b summary) summary {
				return summary{a.pages + b.pages, a.rank + b.rank, a.weighted + b.weighted}
			})
		return trial.Digest{Exact: []int64{s.pages}, Approximate: []float64{s.rank, s.weighted}}, err
	}, func() { links.Unpersist() })
}
