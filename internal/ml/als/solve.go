package als

import (
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/explicit"
	"github.com/iskra-engine/iskra/internal/ml/blas"
	"github.com/iskra-engine/iskra/internal/ml/frame"
	"github.com/iskra-engine/iskra/rdd"
)

// gathered is how many factors are multiplied at a time, from the fastest cache.
const gathered = 64

// equations are the normal ones of a row, Ax = b. The first rank rows of sums are A, and the next is b.
type equations struct {
	rank, stride int // which is rounded up to suit the kernels
	sums         []float64
	plain        []float64 // some factors, each followed by its rating
	scaled       []float64 // the same, times their confidence
}

func newEquations(rank int) *equations {
	stride := (rank + 4) &^ 3
	return &equations{rank, stride, make([]float64, stride*stride), make([]float64, gathered*stride), make([]float64, gathered*stride)}
}

// addProducts adds those of the first n rows of left, which is plain or scaled, with the plain ones.
func (e *equations) addProducts(n int, left []float64) {
	blas.MulAddTransposed(e.stride, n, e.stride, left, e.plain, e.sums)
}

// gramian returns the sums of a row that prefers nothing.
func gramian(f Factors) []float64 {
	e := newEquations(f.Rank)
	for some := range slices.Chunk(f.Values, gathered*f.Rank) {
		n := len(some) / f.Rank
		for i := range n {
			widen(e.plain[i*e.stride:], some[i*f.Rank:][:f.Rank])
		}
		e.addProducts(n, e.plain)
	}
	return e.sums
}

// add returns how many of the ratings count towards the penalty.
func (e *equations) add(o *Objective, fixed []float32, columns []int32, ratings []float32) (penalised int) {
	rank, stride := e.rank, e.stride
	for i, column := range columns {
		widen(e.plain[i*stride:], fixed[int(column)*rank:][:rank])
		e.plain[i*stride+rank] = float64(ratings[i])
	}
	if !o.Implicit {
		e.addProducts(len(ratings), e.plain)
		return len(ratings)
	}
	for i, rating := range ratings {
		extra, scaled := o.Alpha*math.Abs(float64(rating)), e.scaled[i*stride:][:rank+1]
		for j, x := range e.plain[i*stride:][:len(scaled)] {
			scaled[j] = extra * x
		}
		if scaled[rank] = 0; rating > 0 {
			scaled[rank], penalised = 1+extra, penalised+1
		}
	}
	e.addProducts(len(ratings), e.scaled)
	return penalised
}

// solving makes the factors of the rows of a block.
type solving struct {
	Objective
	rank     int
	fixed    *rdd.Broadcast[[]float32]
	unrated  []float64 // the sums that every row starts from, or nil for zeros
	from, to int       // the blocks of this job
}

func (op solving) Apply(in explicit.Input[*block], emit func(...[]float32) error) error {
	if in.Partition < op.from || in.Partition >= op.to {
		return nil
	}
	e, fixed := newEquations(op.rank), op.fixed.Value()
	s := newSolver(e)
	return in.Each(func(b *block) error {
		factors, start := make([]float32, 0, len(b.ends)*op.rank), 0
		for _, end := range b.ends {
			clear(e.sums[copy(e.sums, op.unrated):])
			penalised := 0
			for ; start < end; start = min(start+gathered, end) {
				stop := min(start+gathered, end)
				penalised += e.add(&op.Objective, fixed, b.columns[start:stop], b.ratings[start:stop])
			}
			if !s.solve(op.Penalty*float64(penalised), op.Nonnegative) {
				return frame.BadRow("ALS cannot solve for a user or an item, whose equations are singular. Raise regParam.")
			} else if err := in.Task.Err(); err != nil {
				return err
			}
			for _, x := range s.x {
				factors = append(factors, float32(x))
			}
		}
		if !Finite(factors) {
			return frame.BadRow("The factors of ALS have overflowed. Scale the ratings down, or raise regParam.")
		}
		return emit(factors)
	})
}

// A solver has the scratch that solving takes. Gonum's costs several times as much at the usual ranks.
type solver struct {
	*equations
	x      []float64
	free   []int // the unknowns that are not held at zero, in order
	isFree []bool
	lower  []float64 // Cholesky's factor of the free ones, with the reciprocals of its diagonal, and then a row for b
}

func newSolver(e *equations) *solver {
	return &solver{e, make([]float64, e.rank), make([]int, 0, e.rank), make([]bool, e.rank), make([]float64, e.rank*(e.rank+1))}
}

// solve sets x, after adding a ridge to the diagonal. It reports whether it could.
func (s *solver) solve(ridge float64, nonnegative bool) bool {
	const leastRidge = 1e-10 // relative: nonnegative factors are often zero, which leaves A singular but x well defined
	for i := range s.rank {
		diagonal := &s.sums[i*s.stride+i]
		if *diagonal += ridge; nonnegative {
			*diagonal *= 1 + leastRidge
		}
		s.isFree[i] = !nonnegative
	}
	if nonnegative {
		return s.solveNonnegative()
	}
	return s.solveFree()
}

// solveFree factorises by columns, since the elements of one do not wait for each other.
func (s *solver) solveFree() bool {
	s.free = s.free[:0]
	for i, free := range s.isFree {
		if s.x[i] = 0; free {
			s.free = append(s.free, i)
		}
	}
	n, lower := len(s.free), s.lower
	y := lower[n*n:][:n]
	for j, column := range s.free {
		pivots, a := lower[j*n:][:j], s.sums[column*s.stride:]
		square := a[column] - dot(pivots, pivots)
		if !(square > 0) {
			return false
		}
		reciprocal := 1 / math.Sqrt(square)
		lower[j*n+j] = reciprocal
		for i := j + 1; i < n; i++ {
			lower[i*n+j] = (a[s.free[i]] - dot(pivots, lower[i*n:])) * reciprocal
		}
		y[j] = (s.sums[s.rank*s.stride+column] - dot(pivots, y)) * reciprocal
	}
	for j := n - 1; j >= 0; j-- {
		x := y[j] * lower[j*n+j]
		s.x[s.free[j]] = x
		for i, l := range lower[j*n:][:j] {
			y[i] -= x * l
		}
	}
	return true
}

func dot(x, y []float64) (sum float64) {
	if len(x) >= 16 {
		return blas.Dot(x, y)
	}
	y = y[:len(x)]
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// solveNonnegative is block principal pivoting (Kim and Park, 2011). It exchanges all the unknowns
// that are on the wrong side of their bound, or only the last once that has stopped helping.
func (s *solver) solveNonnegative() bool {
	const chances, tolerance = 3, 1e-12
	b := s.sums[s.rank*s.stride:][:s.rank]
	slack := tolerance * blas.Norm(b)
	misplaced := func(i int) bool {
		if s.isFree[i] {
			return s.x[i] < 0
		}
		return dot(s.x, s.sums[i*s.stride:]) < b[i]-slack
	}
	fewest, left := s.rank+1, chances
	for range 100 * s.rank {
		if !s.solveFree() {
			return false
		}
		wrong := s.free[:0]
		for i := range s.rank {
			if misplaced(i) {
				wrong = append(wrong, i)
			}
		}
		if len(wrong) == 0 {
			return true
		} else if left--; len(wrong) < fewest {
			fewest, left = len(wrong), chances
		} else if left < 0 {
			wrong = wrong[len(wrong)-1:]
		}
		for _, i := range wrong {
			s.isFree[i] = !s.isFree[i]
		}
	}
	return false
}
