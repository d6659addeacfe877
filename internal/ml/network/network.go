// Package network has the multilayer perceptron: layers of margins, with a sigmoid between each and the next.
package network

import (
	"context"
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/linear"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/ml/linalg"
)

// A Shape has the size of each layer, from the features to the outputs.
type Shape []int32

// Weights returns how many a network has.
func (s Shape) Weights() (n int) {
	for i := 1; i < len(s); i++ {
		n = min(n+(int(s[i-1])+1)*int(s[i]), math.MaxInt/2)
	}
	return n
}

// Random returns the weights from which Spark starts.
func (s Shape) Random(seed int64) []float64 {
	random, weights := fn.NewXORShift(seed), make([]float64, 0, s.Weights())
	for i := 1; i < len(s); i++ {
		for range (int(s[i-1]) + 1) * int(s[i]) {
			weights = append(weights, (float64(random.Uniform()*4.8)-2.4)/math.Sqrt(float64(s[i-1])))
		}
	}
	return weights
}

// A Network has a layer for each size but the first.
type Network []linear.Model

// Of returns a view of some weights, which are each layer's coefficients and then its intercepts.
func (s Shape) Of(weights []float64) (n Network) {
	for i := 1; i < len(s); i++ {
		in, out := int(s[i-1]), int(s[i])
		n = append(n, linear.Model{Sets: out, Coefficients: weights[: in*out : in*out], Intercepts: weights[in*out:][:out:out]})
		weights = weights[(in+1)*out:]
	}
	return n
}

// Score implements [frame.Scorer], with the margins of the last layer.
func (n Network) Score(b *frame.Block, margins []float64) error {
	var w workspace
	for piece := range b.Pieces(pieceRows) {
		if err := w.forward(n, piece); err != nil {
			return err
		}
		margins = margins[copy(margins, w.outputs[len(n)-1].Dense):]
	}
	return nil
}

// pieceRows keeps what the layers make of a piece in the cache.
const pieceRows = 128

type workspace struct {
	outputs []frame.Block // of each layer
	scratch []float64
}

func sized(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }

func (w *workspace) forward(n Network, input *frame.Block) error {
	if w.outputs == nil {
		w.outputs = make([]frame.Block, len(n))
	}
	for i, layer := range n {
		out := &w.outputs[i]
		out.Len, out.Width, out.Dense = input.Len, layer.Sets, sized(out.Dense, input.Len*layer.Sets)
		if err := layer.Score(input, out.Dense); err != nil {
			return err
		}
		if w.scratch = sized(w.scratch, len(out.Dense)); i < len(n)-1 {
			blas.Sigmoid(out.Dense)
		}
		input = out
	}
	return nil
}

// Gradient returns the mean loss of the last margins, and fills in its gradient. It is one pass over the points.
func (s Shape) Gradient(ctx context.Context, points *frame.Points, loss linear.Loss, weights, gradient []float64) (float64, error) {
	p := pass{shape: s, network: s.Of(slices.Clone(weights)), loss: loss}
	for i, layer := range p.network[1:] {
		p.transposed = append(p.transposed, linalg.ColumnMajor(layer.Sets, int(s[i+1]), layer.Coefficients).ToRowMajor())
	}
	total, err := points.Fold[*sums](ctx, p)
	if err != nil {
		return 0, err
	}
	blas.Axpy(1/total.rows, total.gradient, gradient)
	return total.loss / total.rows, nil
}

type pass struct {
	shape      Shape
	network    Network
	transposed [][]float64 // the coefficients of each layer but the first
	loss       linear.Loss
}

type sums struct {
	rows, loss float64
	gradient   []float64
	work       workspace `iskra:"-"`
}

func (p pass) Start() *sums { return &sums{gradient: make([]float64, p.shape.Weights())} }

func (p pass) Add(s *sums, b *frame.Block) error {
	w, gradient, last := &s.work, p.shape.Of(s.gradient), len(p.network)-1
	for piece := range b.Pieces(pieceRows) {
		if err := w.forward(p.network, piece); err != nil {
			return err
		}
		s.rows, s.loss = s.rows+float64(piece.Len), s.loss+p.loss.Apply(piece, w.outputs[last].Dense, w.scratch)
		// From the top down, each layer's outputs give way to the derivatives by its margins.
		for i := last; i >= 0; i-- {
			input, derivatives := piece, &w.outputs[i]
			if i > 0 {
				input = &w.outputs[i-1]
			}
			input.MulAddTransposed(derivatives.Width, derivatives.Dense, gradient[i].Coefficients)
			derivatives.AddRows(frame.Ones(piece.Len), gradient[i].Intercepts)
			if i > 0 {
				w.back(derivatives, p.transposed[i-1], input)
			}
		}
	}
	return nil
}

func (w *workspace) back(derivatives *frame.Block, transposed []float64, below *frame.Block) {
	outputs := below.Dense
	w.scratch = sized(w.scratch, len(outputs))
	clear(w.scratch)
	derivatives.MulAdd(below.Width, transposed, w.scratch)
	for j, byOutput := range w.scratch[:len(outputs)] {
		outputs[j] *= (1 - outputs[j]) * byOutput
	}
}

func (pass) Merge(into, from *sums) error {
	into.rows, into.loss = into.rows+from.rows, into.loss+from.loss
	blas.Axpy(1, from.gradient, into.gradient)
	return nil
}
