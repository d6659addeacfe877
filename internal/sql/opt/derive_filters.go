package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
)

// deriveFilters returns weaker conditions that read only some columns, for the
// ORs among conjuncts that read others too. From (a1 AND b1) OR (a2 AND b2) it
// derives a1 OR a2, which can go to a's table while the original waits for b's.
func (o *optimizer) deriveFilters(conjuncts []*expr.Expr, columns columnSet) (derived []*expr.Expr) {
	if !o.enabled(ruleDeriveFilters) {
		return nil
	}
	for _, c := range conjuncts {
		if c.Op == expr.OpOr && columns.touches(c) {
			derived = append(derived, expr.Conjuncts(o.simplify(weakened(c, columns)))...)
		}
	}
	return derived
}

// weakened returns a harmless condition on columns that is true whenever e is.
func weakened(e *expr.Expr, columns columnSet) *expr.Expr {
	if e.Op != expr.OpAnd && e.Op != expr.OpOr {
		if columns.covers(e) && harmless(e) {
			return e
		}
		return expr.True
	}
	args := each(e.Args, func(arg *expr.Expr) *expr.Expr { return weakened(arg, columns) })
	switch {
	case e.Op == expr.OpAnd:
		return expr.And(args...)
	case slices.Contains(args, expr.True):
		return expr.True
	}
	return expr.Or(args...)
}
