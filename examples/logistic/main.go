// Logistic fits a logistic regression to made-up points by gradient descent. The
// points are cached, and each round ships the current weights in a closure.
//
//	iskra submit examples/logistic [-points N] [-features N] [-rounds N]
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/iskra-engine/iskra/rdd"
)

type point struct {
	features []float64
	label    float64 // -1 or 1
}

var (
	count    = flag.Int64("points", 1_000_000, "how many points to make")
	features = flag.Int("features", 10, "how many features each has")
	rounds   = flag.Int("rounds", 10, "how many steps to take")
)

func main() {
	flag.Parse()
	rdd.Main(func(sc *rdd.Context) error {
		ctx := context.Background()
		points := sc.Range(0, *count, 1, 0).Map(makePoint).Cache()

		weights := make([]float64, *features)
		for range *rounds {
			gradient, err := points.Aggregate(ctx, make([]float64, *features),
				func(sum []float64, p point) []float64 {
					return addScaled(sum, (1/(1+math.Exp(-p.label*dot(weights, p.features)))-1)*p.label, p.features)
				},
				func(a, b []float64) []float64 { return addScaled(a, 1, b) })
			if err != nil {
				return err
			}
			addScaled(weights, -1/float64(*count), gradient)
		}

		right, err := points.Filter(func(p point) bool { return p.label*dot(weights, p.features) > 0 }).Count(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("weights: %.3f\naccuracy: %.1f%%\n", weights, 100*float64(right)/float64(*count))
		return nil
	})
}

// makePoint draws from one of two overlapping clouds.
func makePoint(i int64) point {
	random := rand.New(rand.NewPCG(uint64(i), 0))
	p := point{make([]float64, *features), float64(i%2*2 - 1)}
	for j := range p.features {
		p.features[j] = random.NormFloat64() + 0.5*p.label
	}
	return p
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func addScaled(sum []float64, scale float64, x []float64) []float64 {
	for i := range sum {
		sum[i] += scale * x[i]
	}
	return sum
}
