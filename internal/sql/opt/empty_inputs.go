package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// dropEmptyInputs replaces what can have no rows by an empty Values.
func (o *optimizer) dropEmptyInputs(n plan.Node) plan.Node {
	n = o.mapInputs(n, o.dropEmptyInputs)
	empty := false
	switch n := n.(type) {
	case *plan.Scan:
		empty = slices.ContainsFunc(n.Filters, neverTrue)
	case *plan.Filter:
		empty = isEmpty(n.Input) || slices.ContainsFunc(expr.Conjuncts(n.Condition), neverTrue)
	case *plan.Limit:
		empty = isEmpty(n.Input) || n.Count == 0
	case *plan.Aggregate:
		empty = isEmpty(n.Input) && len(n.Keys) > 0
	case *plan.Project, *plan.Sort, *plan.Window, *plan.Expand, *plan.Generate:
		empty = isEmpty(n.Inputs()[0])
	case *plan.Union:
		switch parts := slices.DeleteFunc(slices.Clone(n.Parts), isEmpty); len(parts) {
		case 0:
			empty = true
		case 1:
			return &plan.Project{Input: parts[0], Exprs: assigned(n.Output, expr.Refs(o.columns(parts[0])))}
		default:
			return plan.WithInputs(n, parts)
		}
	case *plan.Join:
		if isEmpty(n.Right) && n.Kind != plan.Inner && n.Kind != plan.Semi && n.Kind != plan.RightOuter && !isEmpty(n.Left) {
			return o.unmatched(n)
		}
		empty = isEmpty(n.Left) && n.Kind != plan.RightOuter && n.Kind != plan.FullOuter || isEmpty(n.Right)
	}
	if empty {
		return &plan.Values{Output: o.columns(n)}
	}
	return n
}

func isEmpty(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 0
}

// unmatched returns the left rows of a join as they are when nothing matches them.
func (o *optimizer) unmatched(j *plan.Join) plan.Node {
	added := o.columns(j)[len(o.columns(j.Left)):]
	return o.extended(j.Left, each(added, func(c expr.Column) plan.Named {
		if j.Kind == plan.Mark {
			return plan.Named{Column: c, Expr: expr.False}
		}
		return plan.Named{Column: c, Expr: expr.Literal(c.Type, nil)}
	})...)
}
