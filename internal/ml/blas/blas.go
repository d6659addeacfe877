// Package blas has the hot loops of ML, on row-major slices of float64.
//
// On amd64 with AVX2 and FMA they are assembly. Each has a portable twin, whose sums may
// differ from it in the last digits. Gonum has the factorisations, but no assembly for
// products of matrices, and pays a call for each row of a narrow one.
package blas

import (
	"math"

	"github.com/iskra-engine/iskra/ml/linalg"
)

// Dot returns the inner product of x and as many elements of y.
func Dot(x, y []float64) float64 {
	if !accelerated || len(x) == 0 {
		return dotPortable(x, y)
	}
	return dot(&x[0], &y[:len(x)][0], len(x))
}

// Axpy adds a*x to y.
func Axpy(a float64, x, y []float64) {
	if !accelerated || len(x) == 0 {
		axpyPortable(a, x, y)
		return
	}
	axpy(a, &x[0], &y[:len(x)][0], len(x))
}

// Scale multiplies x by a.
func Scale(a float64, x []float64) {
	for i := range x {
		x[i] *= a
	}
}

// Norm returns the Euclidean length of x.
func Norm(x []float64) float64 { return math.Sqrt(Dot(x, x)) }

// DotVector is [Dot] for a vector that may be sparse.
func DotVector(x linalg.Vector, y []float64) (sum float64) {
	if !x.IsSparse() {
		return Dot(x.Values(), y)
	}
	values := x.Values()
	for at, i := range x.Indices() {
		sum += values[at] * y[i]
	}
	return sum
}

// AxpyVector is [Axpy] for a vector that may be sparse.
func AxpyVector(a float64, x linalg.Vector, y []float64) {
	if !x.IsSparse() {
		Axpy(a, x.Values(), y)
		return
	}
	values := x.Values()
	for at, i := range x.Indices() {
		y[i] += a * values[at]
	}
}

// MulVec sets out[i] to the inner product of w and row i of x.
func MulVec(x, w, out []float64) {
	width, done := len(w), 0
	x = x[:len(out)*width]
	if accelerated && width > 0 && len(out) >= 4 {
		done = len(out) &^ 3
		mulVec(&x[0], &w[0], &out[0], done, width)
	}
	for row := done; row < len(out); row++ {
		out[row] = Dot(w, x[row*width:])
	}
}

// AddRows adds to sum each row i of x, times factors[i].
func AddRows(factors, x, sum []float64) {
	width := len(sum)
	x = x[:len(factors)*width]
	if !accelerated || width > 64 || len(x) == 0 {
		for row, factor := range factors {
			Axpy(factor, x[row*width:(row+1)*width], sum)
		}
		return
	}
	for col := 0; col < width; col += 24 {
		addRows(&factors[0], &x[col], &sum[col], len(factors), min(width-col, 24), width)
	}
}

// MulAdd adds a*b to c, where a is m x k, b is k x n and c is m x n.
func MulAdd(m, k, n int, a, b, c []float64) { mulAdd(m, k, n, a, k, 1, b, c) }

// MulAddTransposed is [MulAdd] given the transpose of a, which is k x m.
func MulAddTransposed(m, k, n int, a, b, c []float64) { mulAdd(m, k, n, a, 1, m, b, c) }

// mulAdd takes element (i, l) of a from i*down + l*across.
func mulAdd(m, k, n int, a []float64, down, across int, b, c []float64) {
	const depth = 256 // rows of b that stay in the cache while all of a passes
	if a, b, c = a[:m*k], b[:k*n], c[:m*n]; m == 0 || n == 0 {
		return
	}
	for from := 0; from < k; from += depth {
		to, row := min(from+depth, k), 0
		for ; accelerated && row+4 <= m; row += 4 {
			mulAddFour(&a[row*down+from*across], down, across, &b[from*n], &c[row*n], to-from, n)
		}
		for ; row < m; row++ {
			for l := from; l < to; l++ {
				Axpy(a[row*down+l*across], b[l*n:(l+1)*n], c[row*n:])
			}
		}
	}
}

// Exp replaces each x by e to the x, within two units in the last place. Results below 1e-307 may be zero.
func Exp(x []float64) {
	done := 0
	if accelerated && len(x) >= 4 {
		done = len(x) &^ 3
		exp(&x[0], done)
	}
	for i := done; i < len(x); i++ {
		x[i] = math.Exp(x[i])
	}
}

// Sigmoid replaces each x by 1/(1+exp(-x)).
func Sigmoid(x []float64) {
	done := 0
	if accelerated && len(x) >= 4 {
		done = len(x) &^ 3
		sigmoid(&x[0], done)
	}
	for i := done; i < len(x); i++ {
		x[i] = 1 / (1 + math.Exp(-x[i]))
	}
}

// LogLoss returns the weighted sum of minus the logarithm of each label's chance, given the margin
// of the label 1. It replaces each margin by that sum's derivative.
func LogLoss(margins, labels, weights []float64) (sum float64) {
	done := 0
	if labels, weights = labels[:len(margins)], weights[:len(margins)]; accelerated && len(margins) >= 4 {
		done = len(margins) &^ 3
		sum = logLoss(&margins[0], &labels[0], &weights[0], done)
	}
	for i := done; i < len(margins); i++ {
		sign := 1 - 2*labels[i]
		other := sign * margins[i]
		margins[i] = weights[i] * sign / (1 + math.Exp(-other))
		sum += weights[i] * (max(other, 0) + math.Log1p(math.Exp(-math.Abs(other))))
	}
	return sum
}

func dotPortable(x, y []float64) (sum float64) {
	y = y[:len(x)]
	var a, b, c float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		sum, a, b, c = sum+x[0]*y[0], a+x[1]*y[1], b+x[2]*y[2], c+x[3]*y[3]
	}
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum + a + b + c
}

func axpyPortable(a float64, x, y []float64) {
	y = y[:len(x)]
	for i := range x {
		y[i] += a * x[i]
	}
}
