package udt

import (
	"bytes"

	"github.com/iskra-engine/iskra/internal/sql/vec"
	"github.com/iskra-engine/iskra/ml/linalg"
)

// Vectors is a view of a column of vectors. What it returns is on loan, as the column is.
type Vectors struct {
	kinds      []int8
	sizes      []int32
	indexSpans []vec.Span
	valueSpans []vec.Span
	indices    []int32
	values     []float64
}

// View takes a column that is flat, or a constant, whose value is then at 0.
func View(v *vec.Vector) *Vectors {
	fields := v.Children
	return &Vectors{
		vec.Values[int8](fields[0]), vec.Values[int32](fields[1]), vec.Values[vec.Span](fields[2]), vec.Values[vec.Span](fields[3]),
		vec.Values[int32](fields[2].Children[0]), vec.Values[float64](fields[3].Children[0]),
	}
}

// Check fails if a flat column has a sparse vector whose indices do not fit it, as a damaged file can.
func Check(v *vec.Vector) error {
	if bytes.IndexByte(v.Children[0].Raw()[:v.Len], byte(sparse)) < 0 {
		return nil
	}
	for row, c := 0, View(v); row < v.Len; row++ {
		if c.kinds[row] == sparse && !v.IsNull(row) {
			if err := c.At(row).Check(); err != nil {
				return err
			}
		}
	}
	return nil
}

// At returns the vector of a row that is not null.
func (c *Vectors) At(row int) linalg.Vector {
	values := part(c.values, c.valueSpans[row])
	if c.kinds[row] == sparse {
		return linalg.SparseUnchecked(int(c.sizes[row]), part(c.indices, c.indexSpans[row]), values)
	}
	return linalg.Dense(values...)
}

func part[T any](all []T, s vec.Span) []T { return all[s.Start : s.Start+s.Len : s.Start+s.Len] }

// Packed returns the first rows, of which none is null, as one row-major matrix, if that is how they lie.
func (c *Vectors) Packed(rows int) (values []float64, width int, ok bool) {
	spans, kinds := c.valueSpans[:rows], c.kinds[:rows]
	next := spans[0]
	for i, span := range spans {
		if span != next || kinds[i] != dense {
			return nil, 0, false
		}
		next.Start += next.Len
	}
	return c.values[spans[0].Start:next.Start], int(next.Len), true
}

// A Writer fills a column of vectors, a row at a time.
type Writer struct {
	out             *vec.Vector
	indices, values *vec.Vector
}

// NewWriter empties a column.
func NewWriter(out *vec.Vector) *Writer {
	out.Reset(0)
	return &Writer{out, out.Children[2].Children[0], out.Children[3].Children[0]}
}

// Add copies a vector.
func (w *Writer) Add(v linalg.Vector) {
	if !v.IsSparse() {
		copy(w.Dense(v.Len()), v.Values())
		return
	}
	indices, values := w.Sparse(v.Len(), len(v.Values()))
	copy(indices, v.Indices())
	copy(values, v.Values())
}

// AddCompressed adds the nonzero elements of a vector, or all, whichever is smaller.
func (w *Writer) AddCompressed(v linalg.Vector) {
	n := v.NonZeros()
	if !linalg.PrefersSparse(v.Len(), n) {
		v.CopyTo(w.Dense(v.Len()))
		return
	}
	indices, values := w.Sparse(v.Len(), n)
	n = 0
	for i, x := range v.Stored() {
		if x != 0 {
			indices[n], values[n] = int32(i), x
			n++
		}
	}
}

// Null adds a null.
func (w *Writer) Null() {
	w.Dense(0)
	w.out.SetNull(w.out.Len - 1)
}

// Dense adds a vector of zeros, for the caller to fill before it adds another.
func (w *Writer) Dense(size int) []float64 { return w.DenseRows(1, size) }

// DenseRows is [Writer.Dense] for many rows at once, which it returns as a row-major matrix.
func (w *Writer) DenseRows(rows, size int) []float64 {
	first, start := w.out.Len, w.values.Len
	w.out.Grow(rows)
	w.values.Grow(rows * size)
	fields := w.out.Children
	kinds, spans := vec.Values[int8](fields[0]), vec.Values[vec.Span](fields[3])
	noSize, noIndices := fields[1].Validity(), fields[2].Validity()
	for row := first; row < first+rows; row++ {
		kinds[row], spans[row] = dense, vec.Span{Start: int32(start + (row-first)*size), Len: int32(size)}
		noSize.Clear(row)
		noIndices.Clear(row)
	}
	return vec.Values[float64](w.values)[start:]
}

// Sparse adds a vector that stores n elements, for the caller to fill before it adds another.
func (w *Writer) Sparse(size, n int) (indices []int32, values []float64) {
	row, fields := w.out.Len, w.out.Children
	w.out.Grow(1)
	indexSpan, valueSpan := vec.Span{Start: int32(w.indices.Len), Len: int32(n)}, vec.Span{Start: int32(w.values.Len), Len: int32(n)}
	w.indices.Grow(n)
	w.values.Grow(n)
	vec.Values[int32](fields[1])[row], vec.Values[vec.Span](fields[2])[row], vec.Values[vec.Span](fields[3])[row] = int32(size), indexSpan, valueSpan
	return part(vec.Values[int32](w.indices), indexSpan), part(vec.Values[float64](w.values), valueSpan)
}
