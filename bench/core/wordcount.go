package main

import (
	"context"
	"strings"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/bench/trial"
	"github.com/iskra-engine/iskra/rdd"
)

func wordCount(ctx context.Context, sc *rdd.Context, o trial.Options) error {
	type summary struct{ distinct, words, hash int64 }
	return trial.Repeat(o, func() (trial.Digest, error) {
		s, err := sc.TextFile(o.Input, rdd.MinPartitions(o.Partitions)).
			FlatMap(strings.Fields).
			MapToPair(func(word string) (string, int64) { return word, 1 }).
			ReduceByKey(func(a, b int64) int64 { return a + b }, rdd.HashPartitioner(o.Partitions)).
			Map(func(word string, count int64) summary { return summary{1, count, count * data.HashWord(word)} }).
			Reduce(ctx, func(a, b summary) summary {
				return summary{a.distinct + b.distinct, a.words + b.words, a.hash + b.hash}
			})
		return trial.Digest{Exact: []int64{s.distinct, s.words, s.hash}}, err
	}, nil)
}
