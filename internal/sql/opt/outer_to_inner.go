package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// outerToInner stops a join from padding rows with nulls if the conjuncts above
// it would drop those rows.
func (o *optimizer) outerToInner(j *plan.Join, above []*expr.Expr) *plan.Join {
	padsLeft := j.Kind == plan.RightOuter || j.Kind == plan.FullOuter
	padsRight := j.Kind == plan.LeftOuter || j.Kind == plan.FullOuter
	if !padsLeft && !padsRight || !o.enabled(ruleOuterToInner) {
		return j
	}
	padsLeft = padsLeft && !slices.ContainsFunc(above, o.columnSet(j.Left).rejectsNulls)
	padsRight = padsRight && !slices.ContainsFunc(above, o.columnSet(j.Right).rejectsNulls)
	return plan.With(j, func(j *plan.Join) {
		switch {
		case padsLeft && padsRight:
		case padsLeft:
			j.Kind = plan.RightOuter
		case padsRight:
			j.Kind = plan.LeftOuter
		default:
			j.Kind = plan.Inner
		}
	})
}

// rejectsNulls reports whether e cannot be true when all these columns are null.
func (s columnSet) rejectsNulls(e *expr.Expr) bool {
	switch {
	case e.Op == expr.OpAnd:
		return slices.ContainsFunc(e.Args, s.rejectsNulls)
	case e.Op == expr.OpOr:
		return all(e.Args, s.rejectsNulls)
	case e.IsCall("isnotnull"):
		return s.makesNull(e.Args[0])
	}
	return s.makesNull(e)
}

// makesNull reports whether e is null when all these columns are.
func (s columnSet) makesNull(e *expr.Expr) bool {
	switch {
	case isRef(e):
		return s.has(e.Column.ID)
	case e.IsCall("in"):
		return len(e.Args) > 1 && s.makesNull(e.Args[0])
	}
	return e.Op == expr.OpCall && e.Fn.Strict && slices.ContainsFunc(e.Args, s.makesNull)
}
