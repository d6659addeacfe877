// Package spectrum finds the directions in which a column of vectors is longest, for PCA and the SVD.
//
// Those are the leading eigenvectors of the matrix of the sums of products of its features. If that matrix
// is small, one pass makes it. If not, a pass multiplies a few vectors by it: see krylov.go.
package spectrum

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/gram"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
	"github.com/iskra-engine/iskra/sql"
)

// A Projection multiplies vectors by a matrix.
type Projection struct {
	K       int
	Weights []float64 // features x K
}

// Score implements [frame.Scorer].
func (p Projection) Score(b *frame.Block, out []float64) error {
	b.MulAdd(p.K, p.Weights, out)
	return nil
}

// Column applies it to a column of vectors.
func (p Projection) Column(c *frame.Columns, name string) frame.Column {
	return c.Scores("projection", p.K, p, c.Vector(name), len(p.Weights)/p.K)
}

// Matrix returns a copy of the weights.
func (p Projection) Matrix() linalg.Matrix {
	byRows := linalg.RowMajor(len(p.Weights)/p.K, p.K, p.Weights)
	return linalg.ColumnMajor(byRows.Rows, p.K, byRows.Transposed().ToRowMajor())
}

// Directions are the columns of a projection, which are orthonormal.
type Directions struct {
	Projection
	Squares []float64 // the sum of the rows' squared lengths along each, descending
	Total   float64   // and along all directions
}

// Rows are those of a matrix.
type Rows struct {
	*frame.Points
	step     string
	k, width int
}

// Read prepares to find k directions. The caller must call Release.
func Read(ctx context.Context, d sql.DataFrame, step, column string, k int) (*Rows, error) {
	width, err := frame.FirstSize(ctx, d, step, column)
	if err != nil {
		return nil, err
	}
	r := &Rows{step: step, k: k, width: width}
	if k < 1 || k > r.width {
		return nil, types.Invalid("%s needs a k from 1 to the size of the vectors, %d, but has %d.", step, r.width, k)
	}
	r.Points, err = frame.ReadPoints(ctx, d, step, frame.Source{Features: column, Unlabelled: true}, frame.Reading(r.width > mostDirect))
	return r, err
}

// Up to mostDirect features, one pass for the whole matrix costs less than many for its products with
// vectors. Beyond it, that is so only when many directions are wanted.
const mostDirect = 1000

func (r *Rows) isDirect() bool {
	return r.width <= mostDirect || r.width <= gram.MostFeatures && r.width < 4*basisSize(r.k)
}

// Principal measures from the mean.
func (r *Rows) Principal(ctx context.Context) (Directions, error) { return r.find(ctx, true) }

// Singular measures from the origin.
func (r *Rows) Singular(ctx context.Context) (Directions, error) { return r.find(ctx, false) }

func (r *Rows) find(ctx context.Context, centred bool) (Directions, error) {
	if !r.isDirect() {
		return r.iterate(ctx, centred)
	}
	sums, err := gram.Sum(ctx, r.Points)
	switch {
	case err != nil:
		return Directions{}, err
	case sums.Width() != r.width:
		return Directions{}, types.Invalid("The rows of %s changed while it read them.", r.step)
	case sums.NotFinite() >= 0:
		return Directions{}, frame.BadRow("Feature %d has a NaN or an infinity, or is too large to square.", sums.NotFinite())
	case !centred:
		return r.factorize(ctx, sums.Gram())
	case sums.Rows < 2:
		return Directions{}, r.errOneRow()
	}
	return r.factorize(ctx, sums.Scatter())
}

func (r *Rows) errOneRow() error { return types.Invalid("%s needs at least two rows.", r.step) }

// factorize overwrites the products.
func (r *Rows) factorize(ctx context.Context, products []float64) (Directions, error) {
	values, vectors, err := r.eigenvectors(ctx, products)
	if err != nil {
		return Directions{}, err
	}
	total := mat.Trace(mat.NewDense(r.width, r.width, products))
	if r.width <= mostDirect {
		turnAsSpark(products, values, vectors, r.width)
	}
	return Directions{Projection{r.k, transposed(vectors, r.width)}, values[:r.k], total}, nil
}

// eigenvectors finds only as much of a large matrix as is wanted.
func (r *Rows) eigenvectors(ctx context.Context, products []float64) (values, vectors []float64, _ error) {
	if r.width > 2*basisSize(r.k) {
		return leading(r.width, r.k, func(n int, vectors []float64) ([]float64, error) {
			images := make([]float64, len(vectors))
			blas.MulAdd(n, r.width, r.width, vectors, products, images)
			return images, ctx.Err()
		})
	}
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(r.width, r.width, products), mat.SVDThinU) {
		return nil, nil, types.Invalid("The factorisation of %s did not converge.", r.step)
	}
	var u mat.Dense
	svd.UTo(&u)
	for i := range r.k {
		vectors = append(vectors, mat.Col(nil, i, &u)...)
	}
	return svd.Values(nil), vectors, nil
}

func (r *Rows) iterate(ctx context.Context, centred bool) (found Directions, _ error) {
	summary, err := r.Summarize(ctx, frame.Numbers)
	if err != nil {
		return found, err
	}
	features := &summary.Features
	mean, total := features.Mean(), floats.Sum(features.Squares())
	switch {
	case len(mean) != r.width:
		return found, types.Invalid("The rows of %s changed while it read them.", r.step)
	case !centred:
		mean, total = nil, total+features.Weight*blas.Dot(mean, mean)
	case features.Rows < 2:
		return found, r.errOneRow()
	}
	values, vectors, err := leading(r.width, r.k, func(n int, vectors []float64) ([]float64, error) {
		p := multiplying{Projection{n, transposed(vectors, r.width)}, make([]float64, n)}
		blas.AddRows(mean, p.Weights, p.offsets)
		blas.Scale(-1, p.offsets)
		s, err := r.Fold(ctx, p)
		if err != nil {
			return nil, err
		}
		for j, x := range mean { // which is nothing but for rounding, and takes that back
			blas.Axpy(-x, s.lengths, s.products[j*n:])
		}
		return transposed(s.products, n), nil
	})
	return Directions{Projection{r.k, transposed(vectors, r.width)}, values, total}, err
}

func transposed(matrix []float64, width int) []float64 {
	return linalg.RowMajor(len(matrix)/width, width, matrix).Transposed().ToRowMajor()
}

// multiplying is a pass that sums each row times its projection.
type multiplying struct {
	Projection
	offsets []float64 // are added to each projection
}

type multiplied struct {
	products []float64 // as the weights
	lengths  []float64 // the sum of the projections
	scratch  []float64 `iskra:"-"`
}

func (p multiplying) Start() *multiplied {
	return &multiplied{products: make([]float64, len(p.Weights)), lengths: make([]float64, p.K)}
}

func (p multiplying) Add(s *multiplied, b *frame.Block) error {
	s.scratch = slices.Grow(s.scratch[:0], b.Len*p.K)
	for range b.Len {
		s.scratch = append(s.scratch, p.offsets...)
	}
	b.MulAdd(p.K, p.Weights, s.scratch)
	b.MulAddTransposed(p.K, s.scratch, s.products)
	blas.AddRows(frame.Ones(b.Len), s.scratch, s.lengths)
	return nil
}

func (multiplying) Merge(into, from *multiplied) error {
	floats.Add(into.products, from.products)
	floats.Add(into.lengths, from.lengths)
	return nil
}
