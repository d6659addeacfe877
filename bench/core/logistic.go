package main

import (
	"context"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/bench/trial"
	"github.com/iskra-engine/iskra/rdd"
)

func logisticRegression(ctx context.Context, sc *rdd.Context, o trial.Options) error {
	points := sc.Range(0, o.Size, 1, o.Partitions).Map(data.MakePoint).Cache()
	if _, err := points.Count(ctx); err != nil {
		return err
	}
	return trial.Repeat(o, func() (trial.Digest, error) {
		weights := make([]float64, data.Features)
		for range data.Rounds {
			gradient, err := points.Aggregate(ctx, make([]float64, data.Features),
				func(sum []float64, p data.Point) []float64 { return data.AddGradient(sum, weights, p) },
				func(a, b []float64) []float64 { return data.AddScaled(a, 1, b) })
			if err != nil {
				return trial.Digest{}, err
			}
			data.AddScaled(weights, -1/float64(o.Size), gradient)
		}
		return trial.Digest{Approximate: weights}, nil
	}, nil)
}
