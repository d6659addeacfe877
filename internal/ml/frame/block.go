package frame

import (
	"iter"
	"slices"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
)

// A Block is from one to a few thousand vectors of one size, as the rows of a matrix.
// It is on loan, and nothing in it may be changed.
type Block struct {
	Len, Width int
	// Dense is the whole matrix, row-major, or nil if the rows are better left sparse.
	Dense []float64

	// These have a value for each row, in the blocks of [Points].
	Labels  []float64 // nil if there is no such column
	Weights []float64 // all ones if there is none
	More    [][]float64

	vectors *udt.Vectors
	only    linalg.Vector // in place of vectors
	copied  []float64
}

// BlockOf returns a block of one row.
func BlockOf(x linalg.Vector) *Block {
	b := &Block{Len: 1, Width: x.Len(), only: x}
	if !x.IsSparse() {
		b.Dense = x.Values()
	}
	return b
}

// Load makes the block a view of a flat column of vectors. It copies them only if they are mostly
// full, but not one dense matrix.
func (b *Block) Load(column *vec.Vector, name string) error {
	if err := RefuseNulls(column, name); err != nil {
		return err
	}
	var packed bool
	b.Len, b.vectors = column.Len, udt.View(column)
	if b.Dense, b.Width, packed = b.vectors.Packed(b.Len); packed {
		return nil
	}
	b.Width = b.Row(0).Len()
	stored := 0
	for i := range b.Len {
		x := b.Row(i)
		if stored += len(x.Values()); x.Len() != b.Width {
			return BadRow("The vectors of the column `%s` must have one size, but have %d and %d.", name, b.Width, x.Len())
		}
	}
	if size := b.Len * b.Width; 3*stored >= size {
		b.copied = slices.Grow(b.copied[:0], size)[:size]
		for i := range b.Len {
			b.Row(i).CopyTo(b.copied[i*b.Width:])
		}
		b.Dense = b.copied
	}
	return nil
}

// Expect fails unless the rows have some width, or that is negative.
func (b *Block) Expect(width int) error {
	if width >= 0 && b.Width != width {
		return BadRow("A vector has %d features, where %d are expected.", b.Width, width)
	}
	return nil
}

// Row returns a vector as it is stored, dense or sparse.
func (b *Block) Row(i int) linalg.Vector {
	if b.vectors == nil {
		return b.only
	}
	return b.vectors.At(i)
}

// Pieces cuts a dense block into some of at most so many rows, so that what is made of each stays in the
// processor's cache. Those have no [Block.Row]. A sparse block is its own only piece.
func (b *Block) Pieces(rows int) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		if b.Dense == nil || b.Len <= rows {
			yield(b)
			return
		}
		piece := &Block{Width: b.Width, More: make([][]float64, len(b.More))}
		for from := 0; from < b.Len; from += rows {
			to := min(from+rows, b.Len)
			if piece.Len, piece.Dense = to-from, b.Dense[from*b.Width:to*b.Width]; b.Labels != nil {
				piece.Labels, piece.Weights = b.Labels[from:to], b.Weights[from:to]
			}
			for i, column := range b.More {
				piece.More[i] = column[from:to]
			}
			if !yield(piece) {
				return
			}
		}
	}
}

// MulVec sets out[i] to the inner product of row i and w.
func (b *Block) MulVec(w, out []float64) {
	if b.Dense != nil {
		blas.MulVec(b.Dense, w[:b.Width], out[:b.Len])
		return
	}
	for i := range b.Len {
		out[i] = blas.DotVector(b.Row(i), w)
	}
}

// AddRows adds to sum each row i, times factors[i].
func (b *Block) AddRows(factors, sum []float64) {
	if b.Dense != nil {
		blas.AddRows(factors[:b.Len], b.Dense, sum[:b.Width])
		return
	}
	for i, factor := range factors[:b.Len] {
		blas.AxpyVector(factor, b.Row(i), sum)
	}
}

// MulAdd adds to out, which is Len x n, the block times w, which is Width x n.
func (b *Block) MulAdd(n int, w, out []float64) {
	switch {
	case n == 1 && b.Dense != nil && b.Len > 1:
		products := make([]float64, b.Len)
		b.MulVec(w, products)
		blas.Axpy(1, products, out)
	case b.Dense != nil:
		blas.MulAdd(b.Len, b.Width, n, b.Dense, w, out)
	default:
		for i := range b.Len {
			for j, x := range b.Row(i).Stored() {
				blas.Axpy(x, w[j*n:(j+1)*n], out[i*n:])
			}
		}
	}
}

// MulAddTransposed adds to sum, which is Width x n, the transposed block times factors, which is Len x n.
func (b *Block) MulAddTransposed(n int, factors, sum []float64) {
	if b.Dense != nil {
		blas.MulAddTransposed(b.Width, b.Len, n, b.Dense, factors, sum)
		return
	}
	for i := range b.Len {
		for j, x := range b.Row(i).Stored() {
			blas.Axpy(x, factors[i*n:(i+1)*n], sum[j*n:])
		}
	}
}
