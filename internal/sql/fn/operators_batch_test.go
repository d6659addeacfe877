package fn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// operatorSamples are small and extreme values of each type that has loops of its own.
var operatorSamples = []struct {
	of     *types.Type
	values []any
}{
	{types.Int, []any{int32(1), int32(2), int32(-3), int32(0), int32(math.MaxInt32), int32(math.MinInt32)}},
	{types.Long, []any{int64(1), int64(2), int64(-3), int64(0), int64(math.MaxInt64), int64(math.MinInt64)}},
	{types.Double, []any{1.5, 2.0, 0.0, math.Copysign(0, -1), math.NaN(), math.Inf(1)}},
	{types.Decimal(38, 2), []any{types.Int128Of(1), types.Int128Of(-250), types.Int128Of(0), types.Int128Of(math.MaxInt64), types.Int128Of(math.MinInt64), types.Pow10(37)}},
	{types.String, []any{"", "a", "abcde", "abcdf", "abcdefghijklm", "abcdefghijkln"}},
}

// randomOperand returns a constant, or a flat vector whose nulls hide arbitrary values.
func randomOperand(r *rand.Rand, of *types.Type, values []any, n int, constant bool) *vec.Vector {
	v := vec.New(of)
	if constant {
		v.Add(values[r.IntN(len(values))])
		v.Repeat(n)
		return v
	}
	values = values[:1+r.IntN(len(values))]
	for range n {
		v.Add(values[r.IntN(len(values))])
	}
	for range r.IntN(n) {
		v.SetNull(r.IntN(n))
	}
	return v
}

func operatorRandom(t *testing.T) *rand.Rand {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

func operatorColumns(of *types.Type) (columns []expr.Column, a, b *expr.Expr) {
	columns = []expr.Column{{ID: 1, Type: of, Nullable: true}, {ID: 2, Type: of, Nullable: true}}
	return columns, expr.Ref(columns[0]), expr.Ref(columns[1])
}

// checkPredicate compares a predicate, as a value and as a filter, with a reference.
func checkPredicate(t *testing.T, r *rand.Rand, e *expr.Expr, columns []expr.Column, values []any, reference func(x, y any) any) {
	program, filter := operatorMust(expr.Compile([]*expr.Expr{e}, columns, 0)), operatorMust(expr.CompileFilter([]*expr.Expr{e}, columns, 0))
	for range 60 {
		n, of := 1+r.IntN(80), columns[0].Type
		batch := &vec.Batch{Len: n, Columns: []*vec.Vector{randomOperand(r, of, values, n, r.IntN(3) == 0), randomOperand(r, of, values, n, r.IntN(3) == 0)}}
		got, rows := operatorMust(program.Eval(batch))[0], operatorMust(filter.Select(batch))
		for i := range n {
			x, y := batch.Columns[0].Get(i), batch.Columns[1].Get(i)
			if want, selected := reference(x, y), slices.Contains(rows, int32(i)); got.Get(i) != want || selected != (want == true) {
				t.Fatalf("%v for %v, %v: got %v, selected %v; want %v", e, x, y, got.Get(i), selected, want)
			}
		}
	}
}

func TestComparisonsAgreeWithTheOrderOfValues(t *testing.T) {
	r := operatorRandom(t)
	for _, s := range operatorSamples {
		columns, a, b := operatorColumns(s.of)
		for op, orders := range map[string][]int{"=": {0}, "<=>": {0}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}} {
			checkPredicate(t, r, expr.Must(op, a, b), columns, s.values, func(x, y any) any {
				if op != "<=>" && (x == nil || y == nil) {
					return nil
				}
				return slices.Contains(orders, types.Compare(s.of, x, y))
			})
		}
	}
}

func TestInFollowsThreeValuedLogic(t *testing.T) {
	r := operatorRandom(t)
	for _, s := range operatorSamples {
		columns, a, _ := operatorColumns(s.of)
		for _, list := range [][]any{s.values[2:5], slices.Repeat(s.values[2:5], 4), {s.values[0], nil}} {
			args := []*expr.Expr{a}
			for _, item := range list {
				args = append(args, expr.Literal(s.of, item))
			}
			checkPredicate(t, r, expr.Must("in", args...), columns, s.values, func(x, _ any) any {
				found := slices.ContainsFunc(list, func(item any) bool { return types.Compare(s.of, x, item) == 0 })
				if x == nil || !found && slices.Contains(list, nil) {
					return nil
				}
				return found
			})
		}
	}
}

func TestArithmeticOnABatchIsThatOfItsRows(t *testing.T) {
	r := operatorRandom(t)
	for _, s := range operatorSamples[:4] {
		columns, a, b := operatorColumns(s.of)
		for _, op := range []string{"+", "-", "*", "/", "%"} {
			for _, mode := range []fn.Mode{fn.ANSI, fn.Legacy, fn.Try} {
				env := fn.Env{Mode: mode}
				program := operatorMust(expr.Compile([]*expr.Expr{operatorMust(expr.Call(env, op, a, b))}, columns, 0))
				for range 50 {
					n := 1 + r.IntN(6)
					x, y := randomOperand(r, s.of, s.values, n, r.IntN(3) == 0), randomOperand(r, s.of, s.values, n, r.IntN(3) == 0)
					got, err := program.Eval(&vec.Batch{Len: n, Columns: []*vec.Vector{x, y}})
					failed := false
					for i := range n {
						want, rowErr := expr.Evaluate(operatorMust(expr.Call(env, op, expr.Literal(s.of, x.Get(i)), expr.Literal(s.of, y.Get(i)))))
						if failed = failed || rowErr != nil; err == nil && fmt.Sprint(got[0].Get(i)) != fmt.Sprint(want) {
							t.Fatalf("%v %s %v in mode %d: got %v, want %v", x.Get(i), op, y.Get(i), mode, got[0].Get(i), want)
						}
					}
					if failed != (err != nil) {
						t.Fatalf("%s of %v in mode %d: some row fails: %v; the batch: %v", op, s.of, mode, failed, err)
					}
				}
			}
		}
	}
}

func TestAConstantTakesTheColumnsTypeOnlyIfItFits(t *testing.T) {
	for _, c := range []struct {
		column   *types.Type
		constant *expr.Expr
		want     string
	}{
		{types.Short, expr.Literal(types.Long, int64(32767)), "smallint"},
		{types.Short, expr.Literal(types.Long, int64(32768)), "bigint"},
		{types.Decimal(7, 2), expr.Literal(types.Decimal(20, 3), types.Int128Of(1230)), "decimal(7,2)"},
		{types.Decimal(7, 2), expr.Literal(types.Decimal(20, 3), types.Int128Of(1231)), "decimal(20,3)"},
	} {
		_, a, _ := operatorColumns(c.column)
		if got := expr.Must("<", a, c.constant).Args[0].Type.String(); got != c.want {
			t.Errorf("%v and %v are compared as %s, want %s", c.column, c.constant, got, c.want)
		}
	}
}

func TestACastIgnoresTheElementsOfOtherRows(t *testing.T) {
	columns, a, _ := operatorColumns(types.Array(types.String, true))
	picked := vec.New(a.Type)
	picked.Gather(vec.Of(a.Type, []any{"x"}, []any{"1", nil}, []any{"y"}), []int32{1, 2}, false)
	picked.SetNull(1)
	cast := operatorMust(expr.Cast(fn.Env{}, a, types.Array(types.Int, true)))
	got := operatorMust(operatorMust(expr.Compile([]*expr.Expr{cast}, columns[:1], 0)).Eval(&vec.Batch{Len: 2, Columns: []*vec.Vector{picked}}))[0]
	if text := fmt.Sprint(got.Get(0), got.Get(1)); text != "[1 <nil>] <nil>" {
		t.Error(text)
	}
}

// chargeProgram computes the charge of TPC-H's first query, price * (1 - discount) * (1 + discount).
func chargeProgram() (run func()) {
	columns, price, discount := operatorColumns(types.Decimal(15, 2))
	one := expr.Literal(types.Int, int32(1))
	e := expr.Must("*", expr.Must("*", price, expr.Must("-", one, discount)), expr.Must("+", one, discount))
	program := operatorMust(expr.Compile([]*expr.Expr{e}, columns, 0))
	batch := &vec.Batch{Len: vec.BatchRows, Columns: vec.NewAll(expr.TypesOf(columns))}
	for i := range int64(batch.Len) {
		batch.Columns[0].Add(types.Int128Of(5000 * i))
		batch.Columns[1].Add(types.Int128Of(i % 11))
	}
	return func() { operatorMust(program.Eval(batch)) }
}

func TestNarrowDecimalArithmeticDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(10, chargeProgram()); n > 0 {
		t.Errorf("%v allocations for each batch", n)
	}
}

func BenchmarkDecimalCharge(b *testing.B) {
	run := chargeProgram()
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*vec.BatchRows), "ns/row")
}

func TestDecimalArithmeticFailsOnlyIfItSaysThatItCan(t *testing.T) {
	r, safe := operatorRandom(t), 0
	randomType := func() *types.Type {
		precision := 1 + r.IntN(types.MaxPrecision)
		return types.Decimal(precision, r.IntN(precision+1))
	}
	largest := func(of *types.Type) types.Int128 { return types.Pow10(of.Precision).Sub(types.Int128Of(1)) }
	for range 5000 {
		left, right, op := randomType(), randomType(), []string{"+", "*", "/", "%", "div"}[r.IntN(5)]
		y := largest(right)
		if op == "/" || op == "div" {
			y = types.Pow10(r.IntN(right.Precision))
		}
		e := expr.Must(op, expr.Literal(left, largest(left)), expr.Literal(right, y))
		if e.CanFail() {
			continue
		}
		safe++
		z, err := expr.Evaluate(e)
		if decimal, ok := z.(types.Int128); err != nil || ok && !decimal.Fits(e.Type.Precision) {
			t.Fatalf("%v of %v and %v is %v, %v", e, left, right, z, err)
		}
	}
	if safe < 2500 {
		t.Errorf("only %d calls of 5000 are known not to fail", safe)
	}
}
