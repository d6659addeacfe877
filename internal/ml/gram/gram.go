// Package gram sums the weighted products of each pair of features, in one pass.
//
// It measures from an origin that is near the mean of the first rows, so that a large mean costs
// no digits and a constant feature has exactly no spread. A feature that is mostly zero keeps
// zero as its origin, so sparse rows stay sparse.
package gram

import (
	"context"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
)

// MostFeatures keeps the sums of a task within a gigabyte.
const MostFeatures = 1 << 14

// Sums are of the features and then, if blocks have one, the label. The zero value has no rows.
type Sums struct {
	Rows   int64   // that have weight
	Square float64 // the sum of the squares of the weights

	origin []float64
	// upper is the triangle of products, row by row, with a last variable that is always one.
	upper []float64
	work  scratch `iskra:"-"`
}

// Pass sums blocks as they are.
type Pass struct{}

// Start implements explicit.Pass.
func (Pass) Start() *Sums { return new(Sums) }

// Add implements explicit.Pass.
func (Pass) Add(s *Sums, b *frame.Block) error { return s.Add(b) }

// Merge implements explicit.Pass.
func (Pass) Merge(into, from *Sums) error { return into.Merge(from) }

// Sum runs the pass. There may be no rows, and features that are not finite: see [Sums.NotFinite].
func Sum(ctx context.Context, p *frame.Points) (*Sums, error) { return p.Fold(ctx, Pass{}) }

// Width returns the number of variables, or zero if there are no rows.
func (s *Sums) Width() int { return len(s.origin) }

// row returns the products of variable i, to be indexed from i to the width.
func (s *Sums) row(i int) []float64 {
	n := len(s.origin) + 1
	return s.upper[i*n-i*(i+1)/2:][:n]
}

// Add takes a block that has weights.
func (s *Sums) Add(b *frame.Block) error {
	counted := 0
	for _, w := range b.Weights {
		if w != 0 {
			counted++
		}
	}
	switch labels := min(len(b.Labels), 1); {
	case counted == 0:
		return nil
	case b.Width > MostFeatures:
		return frame.BadRow("The vectors have %d features, but a matrix of each pair allows at most %d.", b.Width, MostFeatures)
	case s.Rows == 0:
		s.start(b)
	case b.Width+labels != s.Width():
		return frame.TwoSizes(s.Width()-labels, b.Width)
	}
	if s.Rows, s.Square = s.Rows+int64(counted), s.Square+blas.Dot(b.Weights, b.Weights); b.Dense != nil {
		s.addDense(b)
	} else {
		s.addSparse(b)
	}
	return nil
}

func (s *Sums) start(b *frame.Block) {
	parts := []*frame.Block{b}
	if b.Labels != nil {
		parts = append(parts, &frame.Block{Len: b.Len, Width: 1, Dense: b.Labels, Weights: b.Weights})
	}
	for _, part := range parts {
		var m frame.Moments
		_ = m.Add(part) // only a second block can fail
		squares := m.Squares()
		for j, mean := range m.Mean() {
			if !(mean*mean*m.Weight > squares[j]) || math.IsInf(mean, 0) {
				mean = 0
			}
			s.origin = append(s.origin, mean)
		}
	}
	n := s.Width() + 1
	s.upper = make([]float64, n*(n+1)/2)
}

// Merge adds the rows of other sums.
func (s *Sums) Merge(o *Sums) error {
	switch {
	case o.Rows == 0:
		return nil
	case s.Rows == 0:
		s.origin, s.upper = slices.Clone(o.origin), make([]float64, len(o.upper))
	case s.Width() != o.Width():
		return frame.BadRow("The vectors must have one size, but some have %d more features than others.", max(s.Width()-o.Width(), o.Width()-s.Width()))
	}
	s.Rows, s.Square = s.Rows+o.Rows, s.Square+o.Square
	shift := append(slices.Clone(o.origin), 0)
	blas.Axpy(-1, s.origin, shift)
	o.addShifted(shift, s.row)
	return nil
}

// addShifted adds to the upper part of each row the products that the variables have after a shift.
func (s *Sums) addShifted(shift []float64, to func(i int) []float64) {
	n, weight := len(shift), s.Weight()
	before, after := make([]float64, n), make([]float64, n)
	for i := range n {
		before[i] = s.row(i)[s.Width()]
		after[i] = before[i] + weight*shift[i]
	}
	for i := range n {
		row := to(i)[i:]
		blas.Axpy(1, s.row(i)[i:n], row)
		blas.Axpy(before[i], shift[i:], row)
		blas.Axpy(shift[i], after[i:], row)
	}
}

// Weight returns the sum of the weights.
func (s *Sums) Weight() float64 {
	if s.Rows == 0 {
		return 0
	}
	return s.upper[len(s.upper)-1]
}

// NotFinite returns the first variable that has a NaN or an infinity, or is too large to square, or else -1.
func (s *Sums) NotFinite() int {
	for i, origin := range s.origin {
		if square := s.row(i)[i] + origin*origin; square-square != 0 {
			return i
		}
	}
	return -1
}

// offsets returns each mean, less its origin.
func (s *Sums) offsets() []float64 {
	all := make([]float64, s.Width())
	for i := range all {
		all[i] = s.row(i)[len(all)] / s.Weight()
	}
	return all
}

// Mean returns the weighted one of each variable.
func (s *Sums) Mean() []float64 {
	mean := s.offsets()
	blas.Axpy(1, s.origin, mean)
	return mean
}

// Gram returns the symmetric matrix of the weighted sums of products.
func (s *Sums) Gram() []float64 { return s.matrix(s.origin) }

// Scatter is [Sums.Gram] for the distances from the mean. Over one less than the rows, it is their covariance.
func (s *Sums) Scatter() []float64 {
	shift := s.offsets()
	blas.Scale(-1, shift)
	all := s.matrix(shift)
	for i := 0; i < len(all); i += len(shift) + 1 {
		all[i] = max(all[i], 0)
	}
	return all
}

func (s *Sums) matrix(shift []float64) []float64 {
	n := len(shift)
	all := make([]float64, n*n)
	s.addShifted(shift, func(i int) []float64 { return all[i*n : (i+1)*n] })
	for i := range n {
		for j := range i {
			all[i*n+j] = all[j*n+i]
		}
	}
	return all
}
