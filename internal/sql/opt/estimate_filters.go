package opt

import (
	"math"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// Guesses at the fraction of rows that a condition keeps.
const (
	unknownSelectivity = 0.25
	rangeSelectivity   = 1.0 / 3
	leastNulls         = 0.05
)

// selectivity returns the fraction of rows that meet all the conjuncts, taking
// them to be independent, except for bounds on the same column.
func (e *Estimator) selectivity(conjuncts []*expr.Expr, values columnValues) float64 {
	type interval struct {
		column   expr.ColumnID
		from, to float64 // as fractions of the column's range
	}
	var intervals []interval
	selectivity := 1.0
	for _, c := range conjuncts {
		column, from, to := boundOf(c, values)
		i := slices.IndexFunc(intervals, func(in interval) bool { return in.column == column })
		switch {
		case column == 0:
			selectivity *= e.conditionSelectivity(c, values)
		case i < 0:
			intervals = append(intervals, interval{column, from, to})
		default:
			intervals[i] = interval{column, max(from, intervals[i].from), min(to, intervals[i].to)}
		}
	}
	for _, in := range intervals {
		selectivity *= min(max(in.to-in.from, 0)+1/values(in.column).domain, 1)
	}
	return selectivity
}

// boundOf returns the part of a column's range that c keeps, or no column.
func boundOf(c *expr.Expr, values columnValues) (column expr.ColumnID, from, to float64) {
	operand, operator, constants := comparedWithConstants(c)
	if operand == nil || !isRef(operand) || operator == "in" || isEquality(c) {
		return 0, 0, 0
	}
	v := values(operand.Column.ID)
	x, ok := numberOf(constants[0].Value)
	at := (x - v.low) / (v.high - v.low)
	if !ok || v.low >= v.high || math.IsNaN(at) {
		return 0, 0, 0
	}
	if at = min(max(at, 0), 1); operator[0] == '<' {
		return operand.Column.ID, 0, at
	}
	return operand.Column.ID, at, 1
}

func (e *Estimator) conditionSelectivity(c *expr.Expr, values columnValues) float64 {
	switch {
	case neverTrue(c):
		return 0
	case isConstant(c):
		return 1
	case c.Op == expr.OpAnd:
		return e.selectivity(c.Args, values)
	case c.Op == expr.OpOr:
		none := 1.0
		for i := range c.Args {
			none *= 1 - e.selectivity(c.Args[i:i+1], values)
		}
		return 1 - none
	case c.IsCall("not"):
		return max(1-e.selectivity(c.Args, values), leastNulls)
	case c.IsCall("isnull"):
		return max(values.of(c.Args[0]).nulls, leastNulls)
	case c.IsCall("isnotnull"):
		return 1 - values.of(c.Args[0]).nulls
	case c.IsCall("in"):
		return min(float64(len(c.Args)-1)/values.of(c.Args[0]).distinct, 1)
	case isEquality(c):
		return 1 / max(values.of(c.Args[0]).distinct, values.of(c.Args[1]).distinct)
	case c.Op == expr.OpCall && mirrored[c.Fn.Name] != "":
		return rangeSelectivity
	}
	return unknownSelectivity
}

// numberOf places a value on a line, if its type has one. A decimal is unscaled.
func numberOf(value any) (float64, bool) {
	switch x := value.(type) {
	case int8:
		return float64(x), true
	case int16:
		return float64(x), true
	case int32:
		return float64(x), true
	case int64:
		return float64(x), true
	case float32:
		return float64(x), true
	case float64:
		return x, true
	case types.Int128:
		return x.Float(0), true
	}
	return 0, false
}
