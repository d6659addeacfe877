package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// filterDefinitions keeps in a definition only the rows that some use wants: it
// is filtered by the OR of their filters, which also stay where they are.
func (o *optimizer) filterDefinitions() {
	if !o.enabled(ruleFilterDefinitions) {
		return
	}
	wanted := map[*plan.Definition][]*expr.Expr{}
	for _, d := range slices.Backward(o.definitions()) {
		if len(wanted[d]) > 0 && !slices.ContainsFunc(wanted[d], func(e *expr.Expr) bool { return isLiteral(e, true) }) {
			d.Plan = filtered(d.Plan, expr.Conjuncts(o.simplify(expr.Or(withoutRepeats(wanted[d])...))))
			if o.enabled(rulePushFilters) {
				d.Plan = o.keepingColumns(d.Plan, o.pushFilters)
			}
		}
		visitUses(d.Plan, nil, func(use *plan.Reuse, parent plan.Node) {
			condition := expr.True
			if filter, ok := parent.(*plan.Filter); ok && !tooLarge(filter.Condition) {
				inside := renaming(use.Output, pick(o.columns(use.Definition.Plan), use.Fields))
				condition = inside.apply(expr.And(where(expr.Conjuncts(filter.Condition), harmless)...))
			}
			wanted[use.Definition] = append(wanted[use.Definition], condition)
		})
	}
}
