package opt

import (
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// unique reports whether no two rows of n can agree on all the given columns.
// With none, that is whether n has at most one row.
func (o *optimizer) unique(n plan.Node, columns columnSet, depth int) bool {
	if depth == 0 {
		return false
	}
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Aggregate:
		return all(n.Keys, func(key plan.Named) bool { return columns.has(key.Column.ID) || isConstant(key.Expr) })
	case *plan.Limit:
		return n.Count == 0 || n.Count == 1 || o.unique(n.Input, columns, depth-1)
	case *plan.Filter, *plan.Sort, *plan.Window, *plan.Repartition:
		return o.unique(n.Inputs()[0], columns, depth-1)
	case *plan.Project:
		kept := where(n.Exprs, func(e plan.Named) bool { return columns.has(e.Column.ID) && isRef(e.Expr) })
		return o.unique(n.Input, setOf(distinctColumns(plan.ExprsOf(kept)...)), depth-1)
	case *plan.Reuse:
		body := n.Definition.Plan
		fields := pick(n.Fields, positionsWhere(n.Output, func(c expr.Column) bool { return columns.has(c.ID) }))
		return o.unique(body, setOf(pick(o.columns(body), fields)), depth-1)
	case *plan.Join:
		return n.Kind != plan.RightOuter && n.Kind != plan.FullOuter && o.unique(n.Left, columns, depth-1) &&
			(n.Kind != plan.Inner && n.Kind != plan.LeftOuter || o.matchesAtMostOnce(n, depth-1))
	}
	return false
}

// matchesAtMostOnce reports whether no left row of a join can match two right rows.
func (o *optimizer) matchesAtMostOnce(j *plan.Join, depth int) bool {
	var keys []expr.Column
	for _, c := range expr.Conjuncts(j.Condition) {
		if l, r, ok := equated(c, o.columnSet(j.Left), o.columnSet(j.Right)); ok && isRef(r) && l.Deterministic() {
			keys = append(keys, r.Column)
		}
	}
	return o.unique(j.Right, setOf(keys), depth)
}

// exactlyOneRow reports whether n always has one row.
func exactlyOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Project:
		return exactlyOneRow(n.Input)
	case *plan.Reuse:
		return exactlyOneRow(n.Definition.Plan)
	}
	return false
}
