package fn

import (
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

func init() {
	Register(Function{
		Name: "sum", Kind: Aggregate,
		Usage:    "sum(expr) - Returns the sum of the values that are not NULL.",
		Examples: []string{"sum(x) FROM VALUES (1), (NULL), (3) AS t(x)", "sum(x) FROM VALUES (1.25), (2.5) AS t(x)"},
		Bind:     func(c *Call) (*Bound, error) { return bindTotal(c, c.Env.Mode, false) },
	}, Function{
		Name: "try_sum", Kind: Aggregate,
		Usage:    "try_sum(expr) - Is sum(expr), but returns NULL if that overflows.",
		Examples: []string{"try_sum(x) FROM VALUES (9223372036854775807), (1) AS t(x)"},
		Bind:     func(c *Call) (*Bound, error) { return bindTotal(c, Try, false) },
	}, Function{
		Name: "avg", Aliases: []string{"mean"}, Kind: Aggregate,
		Usage:    "avg(expr) - Returns the mean of the values that are not NULL.",
		Examples: []string{"avg(x) FROM VALUES (1), (NULL), (4) AS t(x)", "avg(x) FROM VALUES (1.0), (1.0), (0.0) AS t(x)"},
		Bind:     func(c *Call) (*Bound, error) { return bindTotal(c, c.Env.Mode, true) },
	}, Function{
		Name: "try_avg", Kind: Aggregate,
		Usage:    "try_avg(expr) - Is avg(expr), but returns NULL if that overflows.",
		Examples: []string{"try_avg(x) FROM VALUES (INTERVAL '2147483647' MONTH), (INTERVAL '1' MONTH) AS t(x)"},
		Bind:     func(c *Call) (*Bound, error) { return bindTotal(c, Try, true) },
	})
}

// summable is what can be added up. A timestamp counts as its seconds.
var summable = Param{
	Name:    "(NUMERIC or ANSI INTERVAL)",
	Accepts: func(t *types.Type) bool { return t.Numeric() || t.ANSIInterval() },
	Convert: func(from *types.Type) *types.Type {
		if from.Kind == types.KindTimestamp {
			return types.Double
		}
		return AnyNumeric.Convert(from)
	},
}

func bindTotal(c *Call, mode Mode, mean bool) (*Bound, error) {
	args, err := c.Expect(summable)
	if err != nil {
		return nil, err
	}
	t := args[0]
	state := []*types.Type{types.Double}
	if mean {
		state = append(state, types.Long)
	}
	if t.Floating() || mean && t.Integral() {
		return aggregateOf([]*types.Type{types.Double}, types.Double, state, func() Accumulators { return &floatTotals{mean: mean} }), nil
	}
	rule := totalRule{mode: mode, mean: mean, sum: t}
	switch {
	case t.Integral():
		rule.sum = types.Long
	case t.Kind == types.KindDecimal:
		rule.sum = types.BoundedDecimal(t.Precision+10, t.Scale)
	case mode == Legacy: // intervals came after ANSI mode, and never wrap around
		rule.mode = ANSI
	}
	switch rule.result = rule.sum; {
	case mean && t.Kind == types.KindDecimal:
		rule.result = types.BoundedDecimal(t.Precision+4, t.Scale+4)
	case mean && t.Kind == types.KindYearMonth:
		rule.result = types.YearMonth
	case mean:
		rule.result = types.DayTime
	}
	state[0] = types.Decimal(types.MaxPrecision, t.Scale)
	b := aggregateOf(args, rule.result, state, func() Accumulators { return &exactTotals{totalRule: rule} })
	b.CanFail = rule.mode == ANSI
	return b, nil
}

type floatTotal struct {
	sum   float64
	count int64
}

// floatTotals adds in the order of the rows, as Spark does, so it has no lanes.
type floatTotals struct {
	groupStates[floatTotal]
	mean bool
}

func (a *floatTotals) Update(groups []int32, args []*vec.Vector) error {
	groups, args = a.update.present(groups, args)
	states, values := a.states, vec.Values[float64](args[0])[:len(groups)]
	if len(states) == 1 {
		sum := states[0].sum
		for _, x := range values {
			sum += x
		}
		states[0] = floatTotal{sum, states[0].count + int64(len(values))}
		return nil
	}
	for i, g := range groups {
		s := &states[g]
		s.sum += values[i]
		s.count++
	}
	return nil
}

func (a *floatTotals) Merge(groups []int32, state []*vec.Vector) error {
	if !a.mean {
		return a.Update(groups, state)
	}
	groups, state = a.merge.present(groups, state)
	sums, counts := vec.Values[float64](state[0]), vec.Values[int64](state[1])
	for i, g := range groups {
		a.states[g].sum += sums[i]
		a.states[g].count += counts[i]
	}
	return nil
}

func (a *floatTotals) State(from, to int, out []*vec.Vector) {
	fillFromStates(out[0], a.states[from:to], func(s *floatTotal) (float64, bool) { return s.sum, s.count > 0 })
	if a.mean {
		fillFromStates(out[1], a.states[from:to], func(s *floatTotal) (int64, bool) { return s.count, true })
	}
}

func (a *floatTotals) Final(from, to int, out *vec.Vector) error {
	fillFromStates(out, a.states[from:to], func(s *floatTotal) (float64, bool) {
		if a.mean {
			return s.sum / float64(s.count), s.count > 0
		}
		return s.sum, s.count > 0
	})
	return nil
}
