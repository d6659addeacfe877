package main

import (
	"context"
	"iter"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/bench/trial"
	"github.com/iskra-engine/iskra/rdd"
)

// An orderedHash is a polynomial in hashBase over a sequence of rows. It depends
// on their order, but not on where the partitions were cut.
type orderedHash struct{ rows, hash, power int64 }

const hashBase = 1099511628211

func sortByKey(ctx context.Context, sc *rdd.Context, o trial.Options) error {
	return trial.Repeat(o, func() (trial.Digest, error) {
		parts, err := rdd.Entries(sc.Range(0, o.Size, 1, o.Partitions).
			MapToPair(func(i int64) (int64, int64) { return data.Mix(i), i }).
			SortByKey(rdd.Partitions(o.Partitions))).
			MapPartitions(hashInOrder).
			Collect(ctx)
		var rows, hash int64
		for _, part := range parts {
			rows, hash = rows+part.rows, hash*part.power+part.hash
		}
		return trial.Digest{Exact: []int64{rows, hash}}, err
	}, nil)
}

func hashInOrder(rows iter.Seq[rdd.Pair[int64, int64]], emit func(orderedHash) bool) error {
	h := orderedHash{power: 1}
	for row := range rows {
		h.rows++
		h.hash = h.hash*hashBase + (row.Key ^ row.Value)
		h.power *= hashBase
	}
	emit(h)
	return nil
}
