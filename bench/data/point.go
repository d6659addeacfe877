package data

import "math"

const (
	// Features is the length of a point.
	Features = 20
	// Rounds is how often the iterative workloads go round.
	Rounds = 10
)

// A Point is an example for logistic regression.
type Point struct {
	Features []float64
	Label    float64 // -1 or 1
}

// MakePoint draws point i from one of two overlapping clouds.
func MakePoint(i int64) Point {
	p := Point{make([]float64, Features), float64(i%2*2 - 1)}
	for j := range p.Features {
		p.Features[j] = 2*Fraction(i*Features+int64(j)) - 1 + 0.25*p.Label
	}
	return p
}

// AddGradient adds the gradient of p's logistic loss to sum, and returns sum.
func AddGradient(sum, weights []float64, p Point) []float64 {
	var dot float64
	for i, x := range p.Features {
		dot += weights[i] * x
	}
	return AddScaled(sum, (1/(1+math.Exp(-p.Label*dot))-1)*p.Label, p.Features)
}

// AddScaled adds a multiple of vector to sum, and returns sum.
func AddScaled(sum []float64, scale float64, vector []float64) []float64 {
	for i, x := range vector {
		sum[i] += scale * x
	}
	return sum
}
