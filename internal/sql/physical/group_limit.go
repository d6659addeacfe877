package physical

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// maxGroupLimit is Spark's threshold for the same thing.
const maxGroupLimit = 1000

// limitedWindow returns the window beneath n, and the worst rank that n keeps, if n is such as rank <= 10. Else top is zero.
func limitedWindow(n plan.Node) (w *plan.Window, top int) {
	filter, ok := n.(*plan.Filter)
	if !ok {
		return nil, 0
	}
	w, ok = filter.Input.(*plan.Window)
	looksAhead := func(f plan.WindowFunction) bool { return f.Fn.Name != "row_number" && f.Fn.Name != "rank" }
	if !ok || len(w.Order) == 0 || slices.ContainsFunc(w.Functions, looksAhead) || !filter.Condition.Deterministic() {
		return nil, 0
	}
	isRank := func(e *expr.Expr) bool {
		return e.Op == expr.OpRef && slices.ContainsFunc(w.Functions, func(f plan.WindowFunction) bool { return f.Column.ID == e.Column.ID })
	}
	for _, c := range expr.Conjuncts(filter.Condition) {
		if (c.IsCall("<=") || c.IsCall("<") || c.IsCall("=")) && isRank(c.Args[0]) && c.Args[1].Op == expr.OpLiteral {
			if limit, _ := c.Args[1].Value.(int32); limit > 0 && limit <= maxGroupLimit {
				return w, int(limit)
			}
		}
	}
	return nil, 0
}
