package spectrum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"
)

// This file is the SVD of a small bidiagonal matrix, after Demmel and Kahan (1990). Gonum's differs
// in the signs of its rotations, which LAPACK changed in 3.10. Spark's LAPACK is older.

// rotation returns the one that takes (f, g) to (r, 0).
func rotation(f, g float64) (cos, sin, r float64) {
	switch r = math.Hypot(f, g); {
	case g == 0:
		return 1, 0, f
	case f == 0:
		return 0, 1, g
	case f < -math.Abs(g):
		r = -r
	}
	return f / r, g / r, r
}

// A sweeper diagonalises a matrix, and rotates the left vectors along with it.
type sweeper struct {
	bidiagonal
	left [][]float64
	// mirrored says that the three are in reverse order, which also transposes the matrix.
	mirrored bool
}

// rotate takes one of the rows i and i+1, or else of those columns.
func (s sweeper) rotate(rows bool, i int, cos, sin float64) {
	if rows == s.mirrored {
		return
	}
	for j, x := range s.left[i] {
		y := s.left[i+1][j]
		s.left[i][j], s.left[i+1][j] = cos*x+sin*y, cos*y-sin*x
	}
}

func (s *sweeper) mirror() {
	slices.Reverse(s.d)
	slices.Reverse(s.e)
	slices.Reverse(s.left)
	s.mirrored = !s.mirrored
}

// leftVectors returns the left singular vectors, in no order.
func (b bidiagonal) leftVectors() [][]float64 {
	n := len(b.d)
	s := sweeper{bidiagonal: bidiagonal{slices.Clone(b.d), slices.Clone(b.e)}, left: make([][]float64, n)}
	for i := range n {
		s.left[i] = make([]float64, n)
		s.left[i][i] = 1
	}
	if len(s.e) == n { // Rotating the columns takes e below the diagonal, out of the last, and rotating the rows takes it back.
		s.cross(false)
		_, _, s.d[n-1] = rotation(s.d[n-1], s.e[n-1])
		s.e = s.e[:n-1]
		s.cross(true)
	}
	s.diagonalize()
	return s.left
}

func (s sweeper) cross(rows bool) {
	for i := range len(s.d) - 1 {
		cos, sin, r := rotation(s.d[i], s.e[i])
		s.d[i], s.e[i], s.d[i+1] = r, sin*s.d[i+1], cos*s.d[i+1]
		s.rotate(rows, i, cos, sin)
	}
}

// tolerance is the relative accuracy of the singular values.
var tolerance = math.Pow(rounding, 7./8)

// diagonalize works on the last block that is not yet diagonal, from its heavier end.
func (s sweeper) diagonalize() {
	n := len(s.d)
	least, _ := s.leastValue(0)
	negligible := tolerance * least / math.Sqrt(float64(n))
	upwards, lastFrom, lastTo := false, 0, 0
	for to, sweeps := n, 0; to > 1 && sweeps < 30*n; {
		from := to - 1
		for from > 0 && math.Abs(s.e[from-1]) > negligible {
			from--
		}
		block := sweeper{bidiagonal: bidiagonal{s.d[from:to], s.e[from : to-1]}, left: s.left[from:to]}
		if len(block.d) == 2 {
			_, _, _, _, sin, cos := gonum.Implementation{}.Dlasv2(block.d[0], block.e[0], block.d[1])
			block.rotate(true, 0, cos, sin)
		}
		if len(block.d) <= 2 {
			to = from
			continue
		} else if from >= lastTo || to <= lastFrom {
			upwards = math.Abs(s.d[from]) < math.Abs(s.d[to-1])
		}
		if upwards {
			block.mirror()
		}
		if block.step(n) {
			lastFrom, lastTo, sweeps = from, to, sweeps+1
		}
		if upwards {
			block.mirror()
		}
	}
}

// leastValue estimates the least singular value. It stops at the first e that is within some share of that, or else returns -1.
func (b bidiagonal) leastValue(share float64) (least float64, at int) {
	least = math.Abs(b.d[0])
	for i, bound := 0, least; i < len(b.e); i++ {
		if math.Abs(b.e[i]) <= share*bound && share > 0 {
			return least, i
		} else if bound > 0 {
			bound = math.Abs(b.d[i+1]) * (bound / (bound + math.Abs(b.e[i])))
		}
		least = min(least, bound)
	}
	return least, -1
}

// step drops a negligible element from a block of a matrix of n rows, or else sweeps it and reports true.
func (s sweeper) step(n int) bool {
	last := len(s.e) - 1
	least, small := s.leastValue(tolerance)
	if math.Abs(s.e[last]) <= tolerance*math.Abs(s.d[last+1]) {
		small = last
	}
	if small >= 0 {
		s.e[small] = 0
		return false
	}
	shift, _ := gonum.Implementation{}.Dlas2(s.d[last], s.e[last], s.d[last+1])
	if share := shift / s.d[0]; float64(n)*tolerance*least <= rounding*s.greatest() || share*share < rounding {
		s.sweep()
	} else {
		s.sweepShifted(shift)
	}
	return true
}

// sweep subtracts nothing, so it keeps the digits of small values.
func (s sweeper) sweep() {
	right, cos, sin := 1.0, 1.0, 0.0
	for i := range s.e {
		var across, r float64
		if right, across, r = rotation(s.d[i]*right, s.e[i]); i > 0 {
			s.e[i-1] = sin * r
		}
		cos, sin, s.d[i] = rotation(cos*r, s.d[i+1]*across)
		s.rotate(false, i, right, across)
		s.rotate(true, i, cos, sin)
	}
	last := len(s.e)
	s.d[last], s.e[last-1] = s.d[last]*right*cos, s.d[last]*right*sin
}

// sweepShifted chases a bulge down the diagonal.
func (s sweeper) sweepShifted(shift float64) {
	d, e := s.d, s.e
	f, bulge := (math.Abs(d[0])-shift)*(math.Copysign(1, d[0])+shift/d[0]), e[0]
	for i := range e {
		cos, sin, r := rotation(f, bulge)
		if s.rotate(false, i, cos, sin); i > 0 {
			e[i-1] = r
		}
		f, e[i], bulge, d[i+1] = cos*d[i]+sin*e[i], cos*e[i]-sin*d[i], sin*d[i+1], cos*d[i+1]
		cos, sin, d[i] = rotation(f, bulge)
		s.rotate(true, i, cos, sin)
		if f, d[i+1] = cos*e[i]+sin*d[i+1], cos*d[i+1]-sin*e[i]; i+1 < len(e) {
			bulge, e[i+1] = sin*e[i+1], cos*e[i+1]
		}
	}
	e[len(e)-1] = f
}
