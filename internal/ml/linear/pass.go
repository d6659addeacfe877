package linear

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
)

// A pass sums the losses of a model, and their gradient.
type pass struct {
	model Model
	loss  Loss
}

type sums struct {
	loss     float64
	gradient []float64 // as the coefficients, and then the intercepts
	ofScale  float64
	scratch  []float64 `iskra:"-"`
}

func (p pass) Start() *sums {
	return &sums{gradient: make([]float64, len(p.model.Coefficients)+p.model.Sets)}
}

// Add takes so few rows at a time that the next arrive from memory while the losses of these are found.
func (p pass) Add(s *sums, b *frame.Block) error {
	const pieceRows = 32
	for piece := range b.Pieces(pieceRows) {
		if err := p.addPiece(s, piece); err != nil {
			return err
		}
	}
	return nil
}

func (p pass) addPiece(s *sums, b *frame.Block) error {
	sets, n := p.model.Sets, b.Len*p.model.Sets
	s.scratch = slices.Grow(s.scratch[:0], 2*n)[:2*n]
	margins, ofIntercepts := s.scratch[:n], s.gradient[len(p.model.Coefficients):]
	if err := p.model.Score(b, margins); err != nil {
		return err
	}
	s.loss += p.loss.Apply(b, margins, s.scratch[n:])
	if p.model.Scale != 0 {
		s.ofScale += blas.Dot(s.scratch[n:], frame.Ones(b.Len))
	}
	if sets == 1 {
		b.AddRows(margins, s.gradient)
		ofIntercepts[0] += blas.Dot(margins, frame.Ones(b.Len))
	} else {
		b.MulAddTransposed(sets, margins, s.gradient)
		blas.AddRows(frame.Ones(b.Len), margins, ofIntercepts)
	}
	return nil
}

func (pass) Merge(into, from *sums) error {
	into.loss, into.ofScale = into.loss+from.loss, into.ofScale+from.ofScale
	blas.Axpy(1, from.gradient, into.gradient)
	return nil
}
