package blas

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(r *rand.Rand, n int) []float64 {
	x := make([]float64, n+1)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	x[n] = math.NaN() // which a read past the end would spread
	return x[:n]
}

func inBothForms(t *testing.T, test func(*testing.T)) {
	t.Run("best", test)
	defer func(was bool) { accelerated = was }(accelerated)
	accelerated = false
	t.Run("portable", test)
}

func TestProductsMatchPlainLoops(t *testing.T) {
	inBothForms(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for range 600 {
			m, k, n := r.IntN(11), r.IntN([]int{12, 300}[r.IntN(2)]), r.IntN(70)
			a, b, c := random(r, m*k), random(r, k*n), random(r, m*n)
			want, transposed := slices.Clone(c), make([]float64, m*k)
			for i := range m {
				for l := range k {
					transposed[l*m+i] = a[i*k+l]
					for j := range n {
						want[i*n+j] += a[i*k+l] * b[l*n+j]
					}
				}
			}
			check := func(name string, compute func(got []float64)) {
				got := append(slices.Clone(c), 7)
				compute(got[:m*n])
				if !slices.EqualFunc(got, append(want, 7), func(x, y float64) bool { return math.Abs(x-y) < 1e-11 }) {
					t.Fatalf("%s of %d x %d x %d is %v, want %v", name, m, k, n, got, want)
				}
			}
			check("MulAdd", func(got []float64) { MulAdd(m, k, n, a, b, got) })
			check("MulAddTransposed", func(got []float64) { MulAddTransposed(m, k, n, transposed, b, got) })
			check("AddRows", func(got []float64) {
				for i := range m {
					AddRows(a[i*k:(i+1)*k], b, got[i*n:(i+1)*n])
				}
			})
			check("MulVec", func(got []float64) {
				column, products := random(r, k), make([]float64, m)
				for j := range n {
					for l := range k {
						column[l] = b[l*n+j]
					}
					MulVec(a, column, products)
					for i, x := range products {
						got[i*n+j] += x
					}
				}
			})
		}
	})
}

func TestExponentialsMatchPackageMath(t *testing.T) {
	inBothForms(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 4))
		x := []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 709.4, 709.9, -707, -708, -800, 1e300, -1e300, 1e-20}
		for range 20000 {
			x = append(x, r.NormFloat64()*math.Pow(10, 4.5*r.Float64()-2))
		}
		powers, chances := slices.Clone(x), slices.Clone(x)
		Exp(powers)
		Sigmoid(chances)
		for i, m := range x {
			if m > 709.4 && m < 709.79 { // where math.Exp overflows early on amd64
				continue
			}
			slopes := []float64{m, -m, -m, m, m, -m, m, -m} // whose own classes all have the margin m
			loss := LogLoss(slopes, []float64{1, 0, 0, 1, 1, 0, 1, 0}, []float64{1, 0.25, 0.25, 0.5, 0.5, 0.5, 0.5, 0.5}) / 4
			got, miss := [...]float64{powers[i], chances[i], loss, -slopes[0], 2 * slopes[7]}, 1/(1+math.Exp(m))
			for j, want := range [...]float64{math.Exp(m), 1 / (1 + math.Exp(-m)), max(-m, 0) + math.Log1p(math.Exp(-math.Abs(m))), miss, miss} {
				if got[j] != want && !(math.Abs(got[j]-want) <= 1e-15*want+1e-307) && !(math.IsNaN(want) && math.IsNaN(got[j])) {
					t.Fatalf("function %d of %v is %v, want %v", j, m, got[j], want)
				}
			}
		}
	})
}
