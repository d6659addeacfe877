package data

import "math"

const (
	// Features is the length of a point.
	Features = 20
	// Rounds is how often the iterative workloads go round.
	Rounds = 10
	// Blobs is how many clusters there are.
	Blobs = 20
)

// A Point is an example to learn from.
type Point struct {
	Features []float64
	Label    float64
}

// MakePoint draws point i from one of two overlapping clouds, whose labels are -1 and 1.
func MakePoint(i int64) Point {
	p := Point{make([]float64, Features), float64(i%2*2 - 1)}
	for j := range p.Features {
		p.Features[j] = 2*Fraction(i*Features+int64(j)) - 1 + 0.25*p.Label
	}
	return p
}

// MakeWalk has the places of a random walk, which are so correlated that L-BFGS takes all its iterations. Its label is 0 or 1.
func MakeWalk(i int64) Point {
	p, place := Point{Features: make([]float64, Features)}, 0.0
	for j := range p.Features {
		place += Fraction(i*Features+int64(j)) - 0.5
		p.Features[j] = place
	}
	if p.Features[3]-p.Features[9]+p.Features[10] > 4*Fraction(-1-i)-2 {
		p.Label = 1
	}
	return p
}

// MakeBlob draws point i from one of the Blobs, which overlap.
func MakeBlob(i int64) Point {
	p := Point{Features: make([]float64, Features)}
	for j := range int64(Features) {
		p.Features[j] = Fraction(-1-Below(-1-i, Blobs)*Features-j) + 2*Fraction(i*Features+j)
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
