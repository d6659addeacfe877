package opt

import "github.com/iskra-engine/iskra/internal/sql/plan"

// ownDefinitions returns root with a copy of each definition that it reaches.
func ownDefinitions(root plan.Node) plan.Node {
	copies := map[*plan.Definition]*plan.Definition{}
	var walk func(n plan.Node) plan.Node
	walk = func(n plan.Node) plan.Node {
		use, ok := n.(*plan.Reuse)
		if !ok {
			return plan.MapInputs(n, walk)
		}
		d := use.Definition
		copied := memoised(copies, d, func() *plan.Definition { return &plan.Definition{Name: d.Name, Plan: walk(d.Plan)} })
		return plan.With(use, func(use *plan.Reuse) { use.Definition = copied })
	}
	return walk(root)
}

// definitions returns those in use, each before any that uses it. The last is main.
func (o *optimizer) definitions() (ordered []*plan.Definition) {
	seen := map[*plan.Definition]bool{}
	var visit func(d *plan.Definition)
	visit = func(d *plan.Definition) {
		if !seen[d] {
			seen[d] = true
			visitUses(d.Plan, nil, func(use *plan.Reuse, _ plan.Node) { visit(use.Definition) })
			ordered = append(ordered, d)
		}
	}
	visit(o.main)
	return ordered
}

// visitUses calls visit with each Reuse in n, and the node above it, if any.
func visitUses(n, parent plan.Node, visit func(use *plan.Reuse, parent plan.Node)) {
	if use, ok := n.(*plan.Reuse); ok {
		visit(use, parent)
	}
	for _, input := range n.Inputs() {
		visitUses(input, n, visit)
	}
}
