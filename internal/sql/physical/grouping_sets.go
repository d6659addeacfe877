package physical

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// mergesInAnyOrder are the functions for which the order of rows matters at most to rounding.
var mergesInAnyOrder = []string{"count", "sum", "avg", "min", "max"}

// groupingSets returns the keys of each set, as columns of the Expand's input or as literals,
// if n aggregates the same rows in several ways, and they are many. Else it returns nil.
func (p *planner) groupingSets(n *plan.Aggregate) (sets [][]*expr.Expr) {
	expand, ok := n.Input.(*plan.Expand)
	if !ok || p.Partitions == 0 && p.estimateRows(expand.Input) <= vec.BatchRows {
		return nil
	}
	valueIn := func(row []*expr.Expr, c expr.Column) *expr.Expr { return row[expr.IndexOf(expand.Output, c.ID)] }
	differs := func(e *expr.Expr) bool {
		for c := range e.Columns() {
			if slices.ContainsFunc(expand.Rows, func(row []*expr.Expr) bool { return !valueIn(row, c).Equal(expr.Ref(c)) }) {
				return true
			}
		}
		return !e.Deterministic() || e.CallsUser()
	}
	for _, a := range n.Aggregations {
		if !slices.Contains(mergesInAnyOrder, a.Fn.Name) || slices.ContainsFunc(a.Args, differs) || a.Filter != nil && differs(a.Filter) {
			return nil
		}
	}
	for _, row := range expand.Rows {
		var set []*expr.Expr
		for _, key := range n.Keys {
			if key.Expr.Op != expr.OpRef {
				return nil
			}
			set = append(set, valueIn(row, key.Expr.Column))
		}
		if sets = append(sets, set); slices.ContainsFunc(set, func(e *expr.Expr) bool { return e.Op != expr.OpRef && e.Op != expr.OpLiteral }) {
			return nil
		}
	}
	slices.SortStableFunc(sets, func(a, b []*expr.Expr) int { return len(columnsIn(b)) - len(columnsIn(a)) })
	if len(columnsIn(slices.Concat(sets...))) == 0 {
		return nil
	}
	return sets
}

func columnsIn(exprs []*expr.Expr) (columns []expr.Column) {
	for _, e := range exprs {
		if e.Op == expr.OpRef && expr.IndexOf(columns, e.Column.ID) < 0 {
			columns = append(columns, e.Column)
		}
	}
	return columns
}

func (p *planner) aggregateSets(n *plan.Aggregate, sets [][]*expr.Expr, by []*expr.Expr) (stream, error) {
	expand := n.Input.(*plan.Expand)
	s, err := p.planWith(expand, func(own *planner) (stream, error) { return own.plan(expand.Input, readBy(expand, nil)) })
	if err != nil {
		return s, err
	}
	finest := &exec.Aggregate{
		Input: s.op, Mode: exec.Partial, Keys: plan.Pass(columnsIn(slices.Concat(sets...))), Aggregations: n.Aggregations, State: p.stateColumns(n),
	}
	keys := plan.ColumnsOf(n.Keys)
	s.op = &exec.GroupingSets{Finest: finest, Sets: sets, Output: slices.Concat(keys, finest.State)}
	return p.finalAggregate(n, s, by)
}
