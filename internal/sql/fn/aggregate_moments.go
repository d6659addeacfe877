package fn

import (
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

func init() {
	const one, two = " FROM VALUES (1), (2), (NULL), (7) AS t(x)", " FROM VALUES (1, 2), (2, 5), (NULL, 9), (7, 3) AS t(x, y)"
	Register(Function{
		Name: "var_samp", Aliases: []string{"variance"}, Kind: Aggregate,
		Usage:    "var_samp(expr) - Returns the variance of a sample.",
		Examples: []string{"var_samp(x)" + one},
		Bind:     bindMoments(1, func(m *moments) (float64, bool) { return m.xx / (m.n - 1), m.n > 1 }),
	}, Function{
		Name: "var_pop", Kind: Aggregate,
		Usage:    "var_pop(expr) - Returns the variance of a population.",
		Examples: []string{"var_pop(x)" + one},
		Bind:     bindMoments(1, func(m *moments) (float64, bool) { return m.xx / m.n, m.n > 0 }),
	}, Function{
		Name: "stddev_samp", Aliases: []string{"stddev", "std"}, Kind: Aggregate,
		Usage:    "stddev_samp(expr) - Returns the standard deviation of a sample.",
		Examples: []string{"stddev_samp(x)" + one},
		Bind:     bindMoments(1, func(m *moments) (float64, bool) { return math.Sqrt(m.xx / (m.n - 1)), m.n > 1 }),
	}, Function{
		Name: "stddev_pop", Kind: Aggregate,
		Usage:    "stddev_pop(expr) - Returns the standard deviation of a population.",
		Examples: []string{"stddev_pop(x)" + one},
		Bind:     bindMoments(1, func(m *moments) (float64, bool) { return math.Sqrt(m.xx / m.n), m.n > 0 }),
	}, Function{
		Name: "covar_samp", Kind: Aggregate,
		Usage:    "covar_samp(x, y) - Returns the covariance of a sample of pairs.",
		Examples: []string{"covar_samp(x, y)" + two},
		Bind:     bindMoments(2, func(m *moments) (float64, bool) { return m.xy / (m.n - 1), m.n > 1 }),
	}, Function{
		Name: "covar_pop", Kind: Aggregate,
		Usage:    "covar_pop(x, y) - Returns the covariance of a population of pairs.",
		Examples: []string{"covar_pop(x, y)" + two},
		Bind:     bindMoments(2, func(m *moments) (float64, bool) { return m.xy / m.n, m.n > 0 }),
	}, Function{
		Name: "corr", Kind: Aggregate,
		Usage:    "corr(x, y) - Returns Pearson's coefficient of correlation, or NULL if x or y does not vary.",
		Examples: []string{"corr(x, y)" + two},
		Bind: bindMoments(2, func(m *moments) (float64, bool) {
			return m.xy / math.Sqrt(m.xx*m.yy), m.n > 1 && m.xx*m.yy != 0
		}),
	})
}

// moments has the means of x and y, and the sums of products of the distances
// from them, by Welford's method. With one variable, only the first three are used.
//
// The order of operations decides the last digit, and a product is converted to
// float64 so that it is not fused with an addition.
type moments struct{ n, x, xx, y, yy, xy float64 }

func (m *moments) fields() [6]*float64 { return [...]*float64{&m.n, &m.x, &m.xx, &m.y, &m.yy, &m.xy} }

func bindMoments(variables int, result func(*moments) (float64, bool)) func(*Call) (*Bound, error) {
	return func(c *Call) (*Bound, error) {
		args, err := c.ExpectBetween(variables, variables, Is(types.Double))
		state := slices.Repeat([]*types.Type{types.Double}, 3*variables)
		return aggregateOf(args, types.Double, state, func() Accumulators { return &groupMoments{result: result} }), err
	}
}

type groupMoments struct {
	groupStates[moments]
	result func(*moments) (float64, bool)
}

func (a *groupMoments) Update(groups []int32, args []*vec.Vector) error {
	groups, args = a.update.present(groups, args)
	xs := vec.Values[float64](args[0])
	if len(args) == 1 {
		for i, g := range groups {
			m := &a.states[g]
			m.n++
			dx := xs[i] - m.x
			step := dx / m.n
			m.x += step
			m.xx += float64(dx * (dx - step))
		}
		return nil
	}
	ys := vec.Values[float64](args[1])
	for i, g := range groups {
		m, x, y := &a.states[g], xs[i], ys[i]
		m.n++
		dx, dy := x-m.x, y-m.y
		m.x += dx / m.n
		m.y += dy / m.n
		m.xx += float64(dx * (x - m.x))
		m.yy += float64(dy * (y - m.y))
		m.xy += float64(dx * (y - m.y))
	}
	return nil
}

func (a *groupMoments) Merge(groups []int32, state []*vec.Vector) error {
	groups, state = a.merge.present(groups, state)
	var other moments
	fields := other.fields()
	for i, g := range groups {
		for f, v := range state {
			*fields[f] = vec.Values[float64](v)[i]
		}
		a.states[g].merge(other)
	}
	return nil
}

func (m *moments) merge(other moments) {
	if m.n == 0 {
		*m = other
		return
	}
	n, dx, dy := m.n+other.n, other.x-m.x, other.y-m.y
	m.x += float64(dx / n * other.n)
	m.y += float64(dy / n * other.n)
	m.xx = m.xx + other.xx + float64(dx*(dx/n)*m.n*other.n)
	m.yy = m.yy + other.yy + float64(dy*(dy/n)*m.n*other.n)
	m.xy = m.xy + other.xy + float64(dx*(dy/n)*m.n*other.n)
	m.n = n
}

func (a *groupMoments) State(from, to int, out []*vec.Vector) {
	for f, v := range out {
		fillFromStates(v, a.states[from:to], func(m *moments) (float64, bool) { return *m.fields()[f], m.n > 0 })
	}
}

func (a *groupMoments) Final(from, to int, out *vec.Vector) error {
	fillFromStates(out, a.states[from:to], a.result)
	return nil
}
