package opt

import (
	"cmp"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// orderFilters puts first the filters of a scan that drop the most rows for their
// cost. Those that can fail go last, in the order that they had.
func (o *optimizer) orderFilters(n plan.Node) plan.Node {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return plan.MapInputs(n, o.orderFilters)
	}
	free := where(scan.Filters, harmless)
	if len(scan.Filters) < 2 || len(free) > maxCompared {
		return n
	}
	// Filters on the same column are ranked together, since it is decoded once.
	ranks := map[*expr.Expr]float64{}
	for _, f := range free {
		if _, ranked := ranks[f]; !ranked {
			columns := setOf(distinctColumns(f))
			together := where(free, func(other *expr.Expr) bool { return slices.Equal(setOf(distinctColumns(other)), columns) })
			rank := 0.0
			if len(together) < len(free) {
				rank = (1 - o.estimator.quickSelectivity(scan, together)) / evaluationCost(expr.And(together...))
			}
			for _, other := range together {
				ranks[other] = rank
			}
		}
	}
	slices.SortStableFunc(free, func(a, b *expr.Expr) int { return cmp.Compare(ranks[b], ranks[a]) })
	return plan.With(scan, func(s *plan.Scan) { s.Filters = append(free, where(s.Filters, (*expr.Expr).CanFail)...) })
}

// evaluationCost returns about what it takes to read the columns of e and
// evaluate it, in comparisons of numbers.
func evaluationCost(e *expr.Expr) float64 {
	const decoding, textComparison, otherCall = 3, 2, 8
	cost := 1 + decoding*float64(len(distinctColumns(e)))
	e.Any(func(e *expr.Expr) bool {
		switch {
		case e.Op != expr.OpCall:
		case mirrored[e.Fn.Name] == "" && !slices.Contains([]string{"in", "not", "isnull", "isnotnull"}, e.Fn.Name):
			cost += otherCall
		case e.Args[0].Type.Kind == types.KindString:
			cost += textComparison
		default:
			cost++
		}
		return false
	})
	return cost
}
