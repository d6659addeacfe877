package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
)

// factorOr turns (a AND b) OR (a AND c) into a AND (b OR c), so that a can be a
// join key or move to its table.
func factorOr(e *expr.Expr) *expr.Expr {
	first := expr.Conjuncts(e.Args[0])
	if len(first) > maxCompared || volatile(e) {
		return e
	}
	common := where(first, func(c *expr.Expr) bool {
		return all(e.Args[1:], func(branch *expr.Expr) bool { return slices.ContainsFunc(expr.Conjuncts(branch), c.Equal) })
	})
	// What moves ahead leaves its guards behind.
	if common = where(common, harmless); len(common) == 0 {
		return e
	}
	rest := each(e.Args, func(branch *expr.Expr) *expr.Expr {
		return expr.And(where(expr.Conjuncts(branch), func(c *expr.Expr) bool { return !slices.ContainsFunc(common, c.Equal) })...)
	})
	if slices.ContainsFunc(rest, expr.True.Equal) {
		return expr.And(common...)
	}
	return expr.And(append(common, expr.Or(rest...))...)
}
