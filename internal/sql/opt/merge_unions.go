package opt

import "github.com/iskra-engine/iskra/internal/sql/plan"

// mergeUnions makes one union of a union of unions.
func (o *optimizer) mergeUnions(n plan.Node) plan.Node {
	union, ok := n.(*plan.Union)
	if !ok {
		return plan.MapInputs(n, o.mergeUnions)
	}
	merged := &plan.Union{Output: union.Output}
	var add func(part plan.Node)
	add = func(part plan.Node) {
		if !is[*plan.Union](part) {
			merged.Parts = append(merged.Parts, o.mergeUnions(part))
			return
		}
		for _, inner := range part.Inputs() {
			add(inner)
		}
	}
	add(union)
	return merged
}
