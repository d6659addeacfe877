package columnar

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A verdict says for which rows of a group a condition is true.
type verdict uint8

const (
	never verdict = iota
	maybe
	always
)

// Bounds are what statistics say of some values. Those that are not null lie from
// Low to High, which need not be among them and are nil if unknown.
type Bounds struct {
	Low, High        any
	NoNulls, AllNull bool
}

// A Judge decides from the statistics of some rows.
type Judge struct {
	Columns []expr.Column
	Bounds  func(column int) Bounds
}

// MayMatch looks only at what comes before any filter that could raise an error for
// the group, or that counts on seeing its rows.
func (j Judge) MayMatch(filters []*expr.Expr, hints []*source.RuntimeFilter) bool {
	for _, filter := range filters {
		if !isPure(filter) {
			return true
		}
		if j.verdict(filter) == never {
			return false
		}
	}
	for _, hint := range hints {
		if i := expr.IndexOf(j.Columns, hint.Column); i >= 0 {
			t, b := j.Columns[i].Type, j.Bounds(i)
			if precedes(t, b.High, hint.Min, false) || precedes(t, hint.Max, b.Low, false) || hint.Excludes != nil && hint.Excludes(b.Low, b.High, !b.NoNulls) {
				return false
			}
		}
	}
	return true
}

// precedes reports whether a is known to be less than b, or equal if that is allowed.
func precedes(t *types.Type, a, b any, orEqual bool) bool {
	if a == nil || b == nil {
		return false
	}
	order := types.Compare(t, a, b)
	return order < 0 || orEqual && order == 0
}

func decide(isNever, isAlways bool) verdict {
	switch {
	case isNever:
		return never
	case isAlways:
		return always
	}
	return maybe
}

func (j Judge) verdict(e *expr.Expr) verdict {
	switch e.Op {
	case expr.OpAnd, expr.OpOr:
		verdicts := make([]verdict, len(e.Args))
		for i, arg := range e.Args {
			verdicts[i] = j.verdict(arg)
		}
		if e.Op == expr.OpAnd {
			return slices.Min(verdicts)
		}
		return slices.Max(verdicts)
	case expr.OpCall:
		return j.callVerdict(e.Fn.Name, e.Args)
	}
	return maybe
}

func (j Judge) callVerdict(name string, args []*expr.Expr) verdict {
	switch name {
	case "isnull":
		b := j.bounds(args[0])
		return decide(b.NoNulls, b.AllNull)
	case "isnotnull":
		b := j.bounds(args[0])
		return decide(b.AllNull, b.NoNulls)
	case "not":
		return decide(j.verdict(args[0]) == always, false)
	case ">":
		return j.callVerdict("<", []*expr.Expr{args[1], args[0]})
	case ">=":
		return j.callVerdict("<=", []*expr.Expr{args[1], args[0]})
	case "<", "<=", "=", "in":
		t, left, best := args[0].Type, j.bounds(args[0]), never
		for _, arg := range args[1:] {
			if arg.Type.Kind != t.Kind || arg.Type.Scale != t.Scale {
				return maybe
			}
			if best = max(best, compareBounds(name, t, left, j.bounds(arg))); best != never {
				break
			}
		}
		return best
	}
	return maybe
}

func compareBounds(name string, t *types.Type, a, b Bounds) verdict {
	if a.AllNull || b.AllNull {
		return never
	}
	if name == "<" || name == "<=" {
		return decide(precedes(t, b.High, a.Low, name == "<"), a.NoNulls && b.NoNulls && precedes(t, a.High, b.Low, name == "<="))
	}
	return min(compareBounds("<=", t, a, b), compareBounds("<=", t, b, a))
}

func (j Judge) bounds(e *expr.Expr) Bounds {
	switch {
	case e.Op == expr.OpLiteral:
		return Bounds{e.Value, e.Value, e.Value != nil, e.Value == nil}
	case e.Op == expr.OpRef:
		return j.Bounds(expr.IndexOf(j.Columns, e.Column.ID))
	case e.IsCall("cast") && Widens(e.Args[0].Type, e.Type):
		b := j.bounds(e.Args[0])
		for _, bound := range []*any{&b.Low, &b.High} {
			if *bound != nil { // one that cannot be cast becomes unknown
				*bound, _ = expr.Evaluate(e.WithArgs([]*expr.Expr{expr.Literal(e.Args[0].Type, *bound)}))
			}
		}
		return b
	}
	return Bounds{}
}

// Widens reports whether a cast loses nothing, and Spark makes it while reading.
func Widens(from, to *types.Type) bool {
	switch {
	case to.Integral():
		return from.Integral() && from.Kind < to.Kind
	case to.Kind == types.KindDouble:
		return from.Kind == types.KindFloat || from.Integral() && from.Kind <= types.KindInt
	case to.Kind == types.KindTimestampNTZ:
		return from.Kind == types.KindDate
	case to.Kind != types.KindDecimal:
		return false
	case from.Kind == types.KindLong:
		return to.Precision-to.Scale >= 20
	case from.Integral():
		return to.Precision-to.Scale >= 10
	}
	return from.Kind == types.KindDecimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}
