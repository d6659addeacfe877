package fn_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// aggregateInSteps returns the result for one group as "type: value", or else an
// error's condition. The rows pass through a state on the way.
func aggregateInSteps(call fn.Call, columns []*vec.Vector) string {
	for i, v := range columns {
		call.Args = append(call.Args, fn.Arg{Type: v.Type, Nullable: true, Constant: i > 0, Value: v.Get(0)})
	}
	var out *vec.Vector
	b, err := fn.Bind(call)
	if err == nil {
		partial, final, state := b.NewAccumulators(), b.NewAccumulators(), vec.NewAll(b.State)
		partial.Grow(1)
		final.Grow(1)
		err = partial.Update(make([]int32, columns[0].Len), columns)
		partial.State(0, 1, state)
		out = vec.New(b.Result)
		err = errors.Join(err, final.Merge([]int32{0}, state), final.Final(0, 1, out))
	}
	if e, failed := errors.AsType[*types.Error](err); failed {
		return e.Condition
	}
	if out.IsNull(0) {
		return b.Result.String() + ": NULL"
	}
	return b.Result.String() + ": " + types.Format(b.Result, out.Get(0), time.UTC)
}

func TestAggregatesGiveSparksAnswers(t *testing.T) {
	of := func(columns ...*vec.Vector) []*vec.Vector { return columns }
	decimals := func(t *types.Type, texts ...string) []*vec.Vector {
		v := vec.New(t)
		for _, text := range texts {
			x, _, _ := types.ParseDecimalAs(text, t)
			v.Add(x)
		}
		return of(v)
	}
	doubles := func(values ...any) *vec.Vector { return vec.Of(types.Double, values...) }
	var (
		months     = types.IntervalOf(types.Month, types.Month)
		nines      = strings.Repeat("9", 38)
		numbers    = doubles(1.0, 2.0, nil, 7.0)
		pairs      = of(doubles(1.0, 2.0, nil, 7.0, 4.0), doubles(2.0, 5.0, 9.0, 3.0, nil))
		oddFloats  = of(doubles(math.NaN(), 1.0, math.NaN(), math.Copysign(0, -1), 0.0))
		bigLongs   = of(vec.Of(types.Long, int64(math.MaxInt64), int64(1)))
		bigMonths  = of(vec.Of(months, int32(math.MaxInt32), int32(1)))
		fewMonths  = of(vec.Of(months, int32(1), int32(2)))
		bigDecimal = decimals(types.Decimal(38, 0), nines, "1")
		tie        = append(slices.Repeat([]string{"0"}, 159), "0.07")
		gaps       = vec.Of(types.Int, nil, int32(5), int32(6), nil)
		always     = func(t *types.Type, value any) *vec.Vector { return vec.Of(t, value, value, value, value) }
	)
	for _, c := range []struct {
		name string
		mode fn.Mode
		args []*vec.Vector
		want string
	}{
		{"sum", fn.ANSI, bigLongs, "ARITHMETIC_OVERFLOW"},
		{"sum", fn.Legacy, bigLongs, "bigint: -9223372036854775808"},
		{"try_sum", fn.Legacy, bigLongs, "bigint: NULL"},
		{"sum", fn.ANSI, of(vec.Of(types.Byte, int8(127), int8(2))), "bigint: 129"},
		{"sum", fn.ANSI, decimals(types.Decimal(3, 2), "1.5", "2.25", "0.01"), "decimal(13,2): 3.76"},
		{"sum", fn.ANSI, bigDecimal, "ARITHMETIC_OVERFLOW"},
		{"sum", fn.ANSI, decimals(types.Decimal(38, 0), nines, nines, nines), "ARITHMETIC_OVERFLOW"},
		{"sum", fn.Legacy, bigDecimal, "decimal(38,0): NULL"},
		{"sum", fn.Legacy, bigMonths, "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION"},
		{"sum", fn.ANSI, fewMonths, "interval month: INTERVAL '3' MONTH"},
		{"sum", fn.ANSI, of(vec.Of(types.Boolean, true)), "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE"},
		{"avg", fn.ANSI, bigDecimal, "ARITHMETIC_OVERFLOW"},
		{"avg", fn.ANSI, decimals(types.Decimal(35, 0), nines[:35]), "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"},
		{"avg", fn.ANSI, decimals(types.Decimal(38, 36), "1", "1", "0"), "decimal(38,38): 0.66666666666666666666666666666666666667"},
		{"avg", fn.ANSI, decimals(types.Decimal(11, 2), tie...), "decimal(15,6): 0.000437"},
		{"avg", fn.ANSI, decimals(types.Decimal(12, 2), tie...), "decimal(16,6): 0.000438"},
		{"avg", fn.ANSI, fewMonths, "interval year to month: INTERVAL '0-2' YEAR TO MONTH"},
		{"try_avg", fn.ANSI, bigMonths, "interval year to month: NULL"},
		{"min", fn.ANSI, oddFloats, "double: -0.0"},
		{"max", fn.ANSI, oddFloats, "double: NaN"},
		{"max", fn.ANSI, of(vec.Of(types.Map(types.Int, types.Int, false), nil)), "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE"},
		{"max_by", fn.ANSI, pairs, "double: NULL"},
		{"first", fn.ANSI, of(gaps, always(types.Boolean, true)), "int: 5"},
		{"last", fn.ANSI, of(gaps, always(types.Boolean, true)), "int: 6"},
		{"first", fn.ANSI, of(gaps, always(types.Boolean, false)), "int: NULL"},
		{"bit_or", fn.ANSI, of(gaps), "int: 7"},
		{"stddev", fn.ANSI, of(numbers), "double: 3.2145502536643185"},
		{"stddev", fn.ANSI, of(doubles(1.0)), "double: NULL"},
		{"stddev_pop", fn.ANSI, of(numbers), "double: 2.6246692913372702"},
		{"variance", fn.ANSI, of(numbers), "double: 10.333333333333334"},
		{"covar_samp", fn.ANSI, pairs, "double: -0.16666666666666707"},
		{"corr", fn.ANSI, pairs, "double: -0.033942211665106616"},
		{"corr", fn.ANSI, of(doubles(1.0, 1.0), doubles(2.0, 3.0)), "double: NULL"},
		{"median", fn.ANSI, oddFloats, "double: 1.0"},
		{"median", fn.ANSI, fewMonths, "interval year to month: INTERVAL '0-1' YEAR TO MONTH"},
		{"percentile", fn.ANSI, of(numbers, always(types.Double, 0.3)), "double: 1.6"},
		{"percentile", fn.ANSI, of(numbers, always(types.Array(types.Double, false), []any{0.25, 0.5})), "array<double>: [1.5, 2.0]"},
		{"percentile", fn.ANSI, of(numbers, always(types.Double, 2.0)), "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE"},
		{"percentile", fn.ANSI, of(numbers, always(types.Double, 0.5), always(types.Long, int64(-1))), "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION"},
		{"percentile", fn.ANSI, of(doubles(1.0, 4.0, 9.0, 10.0), always(types.Double, 0.5), vec.Of(types.Long, int64(0), int64(2), nil, int64(1))), "double: 4.0"},
	} {
		if got := aggregateInSteps(fn.Call{Name: c.name, Env: fn.Env{Mode: c.mode}}, c.args); got != c.want {
			t.Errorf("%s of %v: got %s, want %s", c.name, c.args[0].Type, got, c.want)
		}
	}
}

func BenchmarkSumOfFewGroups(b *testing.B) {
	t := types.Decimal(15, 2)
	values, groups := vec.New(t), make([]int32, vec.BatchRows)
	for i := range groups {
		groups[i] = int32(i / 3 % 4)
		values.Add(types.Int128Of(int64(i)))
	}
	bound, _ := fn.Bind(fn.Call{Name: "sum", Args: []fn.Arg{{Type: t}}})
	sums := bound.NewAccumulators()
	sums.Grow(4)
	for b.Loop() {
		_ = sums.Update(groups, []*vec.Vector{values})
	}
}
