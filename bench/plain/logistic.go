package main

import (
	"runtime"
	"sync"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/bench/trial"
)

// logisticRegression gives each core an equal share of the points.
func logisticRegression(o trial.Options) error {
	points := make([]data.Point, o.Size)
	for i := range points {
		points[i] = data.MakePoint(int64(i))
	}
	cores := runtime.GOMAXPROCS(0)
	return trial.Repeat(o, func() (trial.Digest, error) {
		weights := make([]float64, data.Features)
		gradients := make([][]float64, cores)
		for range data.Rounds {
			var running sync.WaitGroup
			for core := range cores {
				running.Go(func() {
					sum := make([]float64, data.Features)
					for _, p := range points[core*len(points)/cores : (core+1)*len(points)/cores] {
						data.AddGradient(sum, weights, p)
					}
					gradients[core] = sum
				})
			}
			running.Wait()
			for _, gradient := range gradients {
				data.AddScaled(weights, -1/float64(o.Size), gradient)
			}
		}
		return trial.Digest{Approximate: weights}, nil
	}, nil)
}
