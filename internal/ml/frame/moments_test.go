package frame_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/sql"
)

func TestMomentsDoNotDependOnLayoutOrPartitions(t *testing.T) {
	sc, err := rdd.New(rdd.Master("local[2]"))
	if err != nil {
		t.Fatal(err)
	}
	defer sc.Stop()
	session, err := sql.NewSession(sc)
	if err != nil {
		t.Fatal(err)
	}
	type point struct {
		X linalg.Vector
		W float64
	}
	const width = 30
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		density, rows := []float64{0.02, 0.5, 1}[seed%3], 10+r.IntN(5000)
		points, weights, columns := make([]point, rows), make([]float64, rows), make([][]float64, width)
		for i := range points {
			x := make([]float64, width)
			x[0], x[1] = 0.1, 1e9+r.NormFloat64()
			for j := range x {
				if j > 1 && r.Float64() < density {
					x[j] = r.NormFloat64()
				}
				columns[j] = append(columns[j], x[j])
			}
			weights[i] = float64(r.IntN(4)) / 3
			points[i] = point{linalg.Dense(x...).Compressed(), weights[i]}
		}
		partitions := []int{1, 3, 100}[seed/4] // the last is merged as a tree
		p, err := frame.ReadPoints(t.Context(), session.FromRDD(sc.Parallelize(points, partitions)), "test", frame.Source{Features: "x", Weight: "w", Unlabelled: true}, seed%2 == 0)
		if err != nil {
			t.Fatal(err)
		}
		s, err := p.Summarize(t.Context(), frame.Numbers)
		if p.Release(); err != nil {
			t.Fatal(err)
		}
		means, squares := s.Features.Mean(), s.Features.Squares()
		if means[0] != 0.1 || squares[0] != 0 {
			t.Errorf("seed %d: a constant has the mean %v and the squares %v", seed, means[0], squares[0])
		}
		for j, column := range columns[1:] {
			mean, variance := stat.PopMeanVariance(column, weights)
			if want := variance * floats.Sum(weights); math.Abs(means[j+1]-mean) > 1e-12*(1+math.Abs(mean)) || math.Abs(squares[j+1]-want) > 1e-6*want {
				t.Errorf("seed %d: feature %d has %v and %v, want %v and %v", seed, j+1, means[j+1], squares[j+1], mean, want)
			}
		}
	}
}
