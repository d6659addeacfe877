package regression

import (
	"context"
	"math"
	"slices"

	layout "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/internal/ml/gram"
	"github.com/iskra-engine/iskra/internal/ml/optimize"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/ml/linalg"
)

// mostNormalFeatures is Spark's limit for the normal equations.
const mostNormalFeatures = 4096

func errTooWide(features int) error {
	return frame.BadRow("The vectors have %d features, but the normal equations take at most %d.", features, mostNormalFeatures)
}

// leastSquares finds coefficients from the sums of products alone, on the driver.
type leastSquares struct {
	intercept bool
	l1, l2    float64
	// These say whether the penalty is measured in deviations of the features, and of the label.
	standardFeatures, standardLabel bool
	// iterative goes straight to L-BFGS, with the deviations of a sample, as Spark's solver l-bfgs does.
	iterative     bool
	maxIterations int
	tolerance     float64
}

// A solution is a fit of coefficients.
type solution struct {
	affine
	history []float64
	// variances, unless it is nil, returns those of the estimates if the errors have a variance of one.
	variances func() []float64
}

func constantSolution(features int, label float64, sparse bool) solution {
	zeros := linalg.Sparse(features, nil, nil)
	if !sparse {
		zeros = linalg.Dense(zeros.ToSlice()...)
	}
	return solution{affine: affineOf(zeros, label), history: []float64{0}}
}

// checkSums fails if there is nothing to learn from, or a feature is not finite.
func checkSums(s *gram.Sums, step string, names Columns) error {
	switch j := s.NotFinite(); {
	case s.Rows == 0:
		return frame.NoWeight(step)
	case j == s.Width()-1:
		return frame.BadRow("The column `%s` has values that are too large to square.", names.LabelCol)
	case j >= 0:
		return frame.BadRow("Feature %d of the column `%s` has a NaN or an infinity, or is too large to square.", j, names.FeaturesCol)
	}
	return nil
}

// labelUnit returns what the label is divided by, or zero if the intercept alone is a perfect fit.
func labelUnit(mean, deviation float64, intercept, penalised bool) (float64, error) {
	switch {
	case deviation > 0 || intercept || mean == 0:
		return deviation, nil
	case penalised:
		return 0, types.Invalid("The label is constant, so there is no deviation to scale regParam by. Set that to 0, or fit an intercept.")
	}
	return math.Abs(mean), nil
}

// A quadratic is (x'Ax - 2b'x + c)/2, where x has the coefficients in standard units.
type quadratic struct {
	a, b []float64
	c    float64
}

func (l leastSquares) solve(ctx context.Context, s *gram.Sums) (fit solution, _ error) {
	n, mean, products := s.Width()-1, s.Mean(), s.Scatter()
	freedom := s.Weight()
	if l.iterative && s.Rows > 1 {
		freedom -= s.Square / s.Weight()
	}
	scale := make([]float64, n+1) // one over each deviation; a constant feature is left out
	for j := range n {
		if squares := products[j*(n+2)]; squares > 0 {
			scale[j] = math.Sqrt(freedom / squares)
		}
	}
	unit, err := labelUnit(mean[n], math.Sqrt(products[n*(n+2)]/freedom), l.intercept, l.l1+l.l2 > 0 && l.standardLabel)
	if unit == 0 {
		return constantSolution(n, mean[n], l.iterative), err
	}
	if scale[n] = 1 / unit; !l.intercept {
		products = s.Gram()
		clear(mean)
	}
	q, l1 := l.standardized(products, scale, s.Weight())
	var x []float64
	var factor blas64.Triangular
	if l1 == nil && !l.iterative {
		x, factor = q.solveExactly()
	}
	if x != nil {
		fit.history, fit.variances = []float64{0}, func() []float64 { return l.variances(factor, mean[:n], scale[:n], s.Weight()) }
	} else if x, fit.history, err = q.minimize(ctx, optimize.Problem{L1: l1, MaxIterations: l.maxIterations, Tolerance: l.tolerance}); err != nil {
		return fit, err
	}
	floats.Mul(x, scale[:n])
	floats.Scale(unit, x)
	fit.affine = affineOf(linalg.Dense(x...), mean[n]-blas.Dot(x, mean))
	return fit, nil
}

// standardized returns the smooth part of the objective, and any L1 penalty on each variable. It overwrites the products.
func (l leastSquares) standardized(products, scale []float64, weight float64) (q quadratic, l1 []float64) {
	n := len(scale) - 1
	q = quadratic{products[:n*n], make([]float64, n), products[n*(n+2)] * scale[n] * scale[n] / weight}
	ofLabel := 1.0
	if l.standardLabel {
		ofLabel = scale[n]
	}
	for i := range n {
		q.b[i] = products[i*(n+1)+n] * scale[i] * scale[n] / weight
		for j := range n {
			q.a[i*n+j] = products[i*(n+1)+j] * scale[i] * scale[j] / weight
		}
		ofFeature := 1.0
		if !l.standardFeatures {
			ofFeature = scale[i]
		}
		if q.a[i*n+i] += l.l2 * ofLabel * ofFeature * ofFeature; l.l1 > 0 {
			l1 = append(l1, l.l1*ofLabel*ofFeature)
		}
	}
	return q, l1
}

// solveExactly returns the minimum and Cholesky's factor, or nil if A is singular.
func (q quadratic) solveExactly() (x []float64, factor blas64.Triangular) {
	const rounding = 1e-13 // what is left of a feature that others determine
	n := len(q.b)
	factor, definite := lapack64.Potrf(blas64.Symmetric{N: n, Stride: max(n, 1), Data: slices.Clone(q.a), Uplo: layout.Upper})
	for i := 0; i < len(q.a) && definite; i += n + 1 {
		definite = factor.Data[i]*factor.Data[i] > rounding*q.a[i]
	}
	if !definite {
		return nil, factor
	}
	x = slices.Clone(q.b)
	lapack64.Potrs(factor, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: x})
	return x, factor
}

func (q quadratic) minimize(ctx context.Context, p optimize.Problem) (x, history []float64, _ error) {
	p.Function = func(x, gradient []float64) (float64, error) {
		blas.MulVec(q.a, x, gradient)
		value := (blas.Dot(x, gradient)+q.c)/2 - blas.Dot(x, q.b)
		blas.Axpy(-1, q.b, gradient)
		return value, context.Cause(ctx)
	}
	r, err := p.Minimize(make([]float64, len(q.b)))
	return r.X, r.History, err
}

// variances returns the diagonal of the inverse of the normal equations. It overwrites the factor.
func (l leastSquares) variances(factor blas64.Triangular, mean, scale []float64, weight float64) []float64 {
	n := len(mean)
	lapack64.Trtri(factor)
	all, ofMean := make([]float64, n, n+1), make([]float64, n)
	for i := range n {
		row := factor.Data[i*n+i : (i+1)*n]
		if all[i] = blas.Dot(row, row) * scale[i] * scale[i] / weight; scale[i] == 0 {
			all[i] = math.Inf(1)
		}
		blas.Axpy(mean[i]*scale[i], row, ofMean[i:])
	}
	if l.intercept {
		all = append(all, (1+blas.Dot(ofMean, ofMean))/weight)
	}
	return all
}
