package main

import (
	"context"

	"github.com/iskra-engine/iskra/bench/trial"
	"github.com/iskra-engine/iskra/rdd"
)

func emptyTasks(ctx context.Context, sc *rdd.Context, o trial.Options) error {
	return trial.Repeat(o, func() (trial.Digest, error) {
		rows, err := sc.Range(0, o.Size, 1, int(o.Size)).Count(ctx)
		return trial.Digest{Exact: []int64{rows}}, err
	}, nil)
}

func oneTaskJobs(ctx context.Context, sc *rdd.Context, o trial.Options) error {
	return trial.Repeat(o, func() (trial.Digest, error) {
		var total int64
		for range o.Size {
			rows, err := sc.Range(0, 1, 1, 1).Count(ctx)
			if err != nil {
				return trial.Digest{}, err
			}
			total += rows
		}
		return trial.Digest{Exact: []int64{total}}, nil
	}, nil)
}
