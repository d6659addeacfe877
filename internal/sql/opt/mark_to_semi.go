package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// markToSemi turns a Mark join into a Semi or an Anti join if one of the
// conjuncts above it is its mark, or the mark's negation. It returns that, with
// the mark as a constant, and the other conjuncts; or else nil.
func (o *optimizer) markToSemi(j *plan.Join, above []*expr.Expr) (plan.Node, []*expr.Expr) {
	if j.Kind != plan.Mark || !o.enabled(ruleMarkToSemi) {
		return nil, nil
	}
	for i, c := range above {
		kind, mark := plan.Semi, expr.True
		if c.IsCall("not") {
			kind, mark, c = plan.Anti, expr.False, c.Args[0]
		}
		if !isRef(c) || c.Column.ID != j.Mark.ID {
			continue
		}
		semi := plan.With(j, func(j *plan.Join) {
			j.Kind, j.Mark = kind, expr.Column{}
			if j.In != nil && (kind == plan.Semi || !j.In.Nullable) {
				j.Condition, j.In = expr.And(j.Condition, j.In), nil
			}
		})
		return o.extended(semi, plan.Named{Column: j.Mark, Expr: mark}), slices.Concat(above[:i], above[i+1:])
	}
	return nil, nil
}
