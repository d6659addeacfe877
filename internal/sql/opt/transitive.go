package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// maxSearchDepth bounds how far below a node a rule looks for what it needs.
const maxSearchDepth = 16

// addTransitive adds to the conjuncts bound for each side of a join what its
// equalities carry over from the other: a = b and a < 5 give b < 5.
func (o *optimizer) addTransitive(j *plan.Join, on, toLeft, toRight []*expr.Expr) (left, right []*expr.Expr) {
	left, right = toLeft, toRight
	if !o.enabled(ruleTransitive) || j.Kind == plan.FullOuter {
		return left, right
	}
	for _, c := range on {
		l, r, ok := equated(c, o.columnSet(j.Left), o.columnSet(j.Right))
		if !ok || !isRef(l) || !isRef(r) || !l.Type.Equal(r.Type) {
			continue
		}
		if j.Kind != plan.RightOuter {
			right = slices.Concat(right, carriedOver(toLeft, l, r), o.knownBounds(j.Left, l, r, maxSearchDepth))
		}
		if j.Kind == plan.Inner || j.Kind == plan.Semi || j.Kind == plan.RightOuter {
			left = slices.Concat(left, carriedOver(toRight, r, l), o.knownBounds(j.Right, r, l, maxSearchDepth))
		}
	}
	return withoutRepeats(left), withoutRepeats(right)
}

// carriedOver returns the conjuncts that compare one column with constants, said of another.
func carriedOver(conjuncts []*expr.Expr, from, to *expr.Expr) (carried []*expr.Expr) {
	for _, c := range conjuncts {
		if operand, _, _ := comparedWithConstants(c); operand != nil && operand.Column.ID == from.Column.ID && harmless(c) {
			carried = append(carried, substitution{from.Column.ID: to}.apply(c))
		}
	}
	return carried
}

// knownBounds is carriedOver for the filters that n has already applied to a column.
func (o *optimizer) knownBounds(n plan.Node, from, to *expr.Expr, depth int) []*expr.Expr {
	if depth == 0 || !isRef(from) {
		return nil
	}
	below := func(input plan.Node, named []plan.Named) []*expr.Expr {
		if value := valueOf(named, from.Column.ID); value != nil {
			return o.knownBounds(input, value, to, depth-1)
		}
		return nil
	}
	switch n := n.(type) {
	case *plan.Scan:
		return carriedOver(n.Filters, from, to)
	case *plan.Filter:
		return append(carriedOver(expr.Conjuncts(n.Condition), from, to), o.knownBounds(n.Input, from, to, depth-1)...)
	case *plan.Project:
		return below(n.Input, n.Exprs)
	case *plan.Aggregate:
		return below(n.Input, n.Keys)
	case *plan.Join:
		if n.Kind != plan.RightOuter && n.Kind != plan.FullOuter && o.columnSet(n.Left).has(from.Column.ID) {
			return o.knownBounds(n.Left, from, to, depth-1)
		}
		if n.Kind == plan.Inner {
			return o.knownBounds(n.Right, from, to, depth-1)
		}
	}
	return nil
}

// valueOf returns the expression of a column, or nil.
func valueOf(named []plan.Named, id expr.ColumnID) *expr.Expr {
	for _, n := range named {
		if n.Column.ID == id {
			return n.Expr
		}
	}
	return nil
}
