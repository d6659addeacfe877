package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// pushAggregates aggregates one side of a join by its join keys first, if the
// aggregate above reads only that side, groups only by the other, and many rows
// share each key. It leaves sums alone: one of rows that match nothing could overflow.
func (o *optimizer) pushAggregates(n plan.Node) plan.Node {
	n = o.mapInputs(n, o.pushAggregates)
	a, ok := n.(*plan.Aggregate)
	if !ok || len(a.Keys) == 0 || len(a.Aggregations) == 0 || anyExpr(a, volatile) {
		return n
	}
	j, ok := a.Input.(*plan.Join)
	if !ok || j.Kind != plan.Inner && j.Kind != plan.LeftOuter || j.LeftHint != plan.NoHint || j.RightHint != plan.NoHint {
		return n
	}
	if j.Kind == plan.Inner && !all(plan.ExprsOf(a.Keys), o.columnSet(j.Left).covers) {
		j = &plan.Join{Left: j.Right, Right: j.Left, Condition: j.Condition}
	}
	right := o.columnSet(j.Right)
	pushable := func(call plan.Aggregation) bool {
		return slices.Contains([]string{"count", "min", "max"}, call.Fn.Name) && call.Filter == nil &&
			all(call.Args, func(arg *expr.Expr) bool { return isRef(arg) && right.covers(arg) })
	}
	if slices.ContainsFunc(plan.ExprsOf(a.Keys), right.touches) || !all(a.Aggregations, pushable) || !all(expr.Conjuncts(j.Condition), harmless) {
		return n
	}
	keys := where(distinctColumns(j.Condition), func(c expr.Column) bool { return right.has(c.ID) })
	if len(keys) == 0 || !all(expr.Refs(keys), groupsExactly) {
		return n
	}
	const leastRowsPerKey, leastMatched = 5, 0.5
	e, below := o.estimator, &plan.Aggregate{Input: j.Right, Keys: plan.Pass(keys)}
	if e.groups(below)*leastRowsPerKey > e.Rows(j.Right) || e.Rows(j) < leastMatched*e.Rows(j.Right) {
		return n
	}

	above := &plan.Aggregate{Keys: a.Keys}
	var results []plan.Named
	for _, call := range a.Aggregations {
		partial := o.aggregation(call.Fn.Name, call.Args...)
		total, result := o.mergePartial(partial)
		below.Aggregations, above.Aggregations = append(below.Aggregations, partial), append(above.Aggregations, total)
		results = append(results, plan.Named{Column: call.Column, Expr: result})
	}
	above.Input = plan.WithInputs(j, []plan.Node{j.Left, below})
	return o.extended(above, results...)
}

// mergePartial returns the aggregation that combines partial results, which an
// outer join may have made null, and the final result.
func (o *optimizer) mergePartial(partial plan.Aggregation) (total plan.Aggregation, result *expr.Expr) {
	value := expr.Ref(nullable(partial.Column))
	if partial.Fn.Name != "count" {
		total = o.aggregation(partial.Fn.Name, value)
		return total, expr.Ref(total.Column)
	}
	if len(partial.Args) == 0 { // count(*) counts an unmatched row too
		value = expr.Coalesce(value, expr.Literal(types.Long, int64(1)))
	}
	total = o.aggregation("sum", value)
	return total, expr.Coalesce(expr.Ref(total.Column), expr.Literal(types.Long, int64(0)))
}
