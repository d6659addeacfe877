package spectrum

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	layout "gonum.org/v1/gonum/blas"

	"github.com/iskra-engine/iskra/internal/ml/blas"
)

// The sign of a direction means nothing, but a pipeline that moves from Spark should make the same features.
// Spark takes the SVD of the covariance with LAPACK's dgesdd, which makes it bidiagonal and then divides and
// conquers. This file works out the signs that come of that, without the rest of its work.

// rounding is half the distance from 1 to the next float.
const rounding = 0x1p-53

// turnAsSpark negates some eigenvectors of a symmetric matrix, which it overwrites.
func turnAsSpark(matrix, values, vectors []float64, n int) {
	var impl gonum.Implementation
	b, k := bidiagonal{make([]float64, n), make([]float64, n-1)}, len(vectors)/n
	left, right, work := make([]float64, n), make([]float64, n), make([]float64, 64*n)
	impl.Dgebrd(n, n, matrix, n, b.d, b.e, left, right, work, len(work))
	reduced := slices.Clone(vectors)
	impl.Dormbr(lapack.ApplyQ, layout.Right, layout.NoTrans, k, n, n, matrix, n, left, reduced, n, work, len(work))
	for i := range k {
		if !b.keepsSign(values[i], reduced[i*n:(i+1)*n]) {
			blas.Scale(-1, vectors[i*n:(i+1)*n])
		}
	}
}

// A bidiagonal matrix has d on its diagonal, and e above. If those are as long, it has a column more than it has rows.
type bidiagonal struct{ d, e []float64 }

func (b bidiagonal) rows(from, to int) bidiagonal {
	return bidiagonal{b.d[from:to], b.e[from:min(to, len(b.e))]}
}

func (b bidiagonal) greatest() float64 {
	return max(floats.Norm(b.d, math.Inf(1)), floats.Norm(b.e, math.Inf(1)))
}

// keepsSign reports whether dividing and conquering would give a left singular vector, and not its negation.
func (b bidiagonal) keepsSign(value float64, u []float64) bool {
	const leaf = 25 // rows that are not divided
	peak := 0
	for i, x := range u {
		if math.Abs(x) > math.Abs(u[peak]) {
			peak = i
		}
	}
	b.sharpen(value, u, peak)
	// It first falls apart wherever an element above the diagonal is negligible.
	from, to, least := peak, peak+1, rounding*b.greatest()
	for from > 0 && (len(u) <= leaf || math.Abs(b.e[from-1]) >= least) {
		from--
	}
	for to < len(u) && (len(u) <= leaf || math.Abs(b.e[to-1]) >= least) {
		to++
	}
	b.e = b.e[:to-1]
	// Two halves are joined by the row between them. A vector is then negative in that row, unless
	// it is so small there that it is passed on from its own half as it is.
	for range bits.Len(uint((to - from) / (leaf + 1))) {
		middle := (from + to) / 2
		if math.Abs(u[middle])*value > 8*rounding*b.rows(from, to).greatest() {
			return u[middle] < 0
		} else if peak < middle {
			to = middle
		} else {
			from = middle + 1
		}
	}
	var nearest float64
	for _, candidate := range b.rows(from, to).leftVectors() {
		if product := blas.Dot(candidate, u[from:to]); math.Abs(product) > math.Abs(nearest) {
			nearest = product
		}
	}
	return nearest >= 0
}

// sharpen computes a left singular vector afresh from its greatest element, so that even the least have their signs.
// With the right vector's elements between them, each is the one nearer to the peak times a continued fraction.
func (b bidiagonal) sharpen(value float64, u []float64, peak int) {
	n := len(u)
	links, ratios := make([]float64, 2*n+1), make([]float64, 2*n+2) // element 2i+2 is u[i], and link j is between j and j+1
	for i := range n {
		if links[2*i+1] = b.d[i]; i < n-1 {
			links[2*i+2] = b.e[i]
		}
	}
	for j := 2 * n; j > 2*peak+2; j-- {
		ratios[j] = links[j-1] / (value - links[j]*ratios[j+1])
	}
	for j := 1; j < 2*peak+2; j++ {
		ratios[j] = links[j] / (value - links[j-1]*ratios[j-1])
	}
	for i := peak + 1; i < n; i++ {
		u[i] = u[i-1] * ratios[2*i+1] * ratios[2*i+2]
	}
	for i := peak - 1; i >= 0; i-- {
		u[i] = u[i+1] * ratios[2*i+3] * ratios[2*i+2]
	}
}
