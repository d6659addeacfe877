package opt

import "github.com/iskra-engine/iskra/internal/sql/plan"

// pushLimits moves a limit below projections, so that it meets the sort beneath
// them, and gives each part of a union a limit of its own.
func (o *optimizer) pushLimits(n plan.Node) plan.Node {
	if limit, ok := n.(*plan.Limit); ok {
		return o.limited(limit.Input, limit.Offset, limit.Count)
	}
	return plan.MapInputs(n, o.pushLimits)
}

func (o *optimizer) limited(n plan.Node, offset, count int64) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		if !anyExpr(n, volatile) {
			return &plan.Project{Input: o.limited(n.Input, offset, count), Exprs: n.Exprs}
		}
	case *plan.Limit:
		if left := max(n.Count-offset, 0); n.Count >= 0 && (count < 0 || left < count) {
			count = left
		}
		return o.limited(n.Input, n.Offset+offset, count)
	case *plan.Union:
		if count >= 0 {
			parts := plan.MapInputs(n, func(part plan.Node) plan.Node { return o.limited(part, 0, offset+count) })
			return &plan.Limit{Input: parts, Offset: offset, Count: count}
		}
	}
	return &plan.Limit{Input: o.pushLimits(n), Offset: offset, Count: count}
}
