package physical

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// aggregate moves groups, if it must, by some of its own key columns.
func (p *planner) aggregate(n *plan.Aggregate, by []*expr.Expr, sieves []sieve) (stream, error) {
	if sets := p.groupingSets(n); sets != nil {
		return p.aggregateSets(n, sets, by)
	}
	s, err := p.aggregateInput(n, sieves)
	if err != nil {
		return s, err
	}
	op := exec.Aggregate{Input: s.op, Mode: exec.Complete, Keys: n.Keys, Aggregations: n.Aggregations}
	if s.holdsGroups(plan.ExprsOf(n.Keys)) {
		s.op, s.groupedBy = &op, idsOf(expr.Refs(plan.ColumnsOf(n.Keys)))
		return s, nil
	}
	if s, err = p.sieved(s, n.Input, sieves); err != nil {
		return s, err
	}
	op.Input, op.Mode, op.State = s.op, exec.Partial, p.stateColumns(n)
	s.op = &op
	return p.finalAggregate(n, s, by)
}

func (p *planner) stateColumns(n *plan.Aggregate) (state []expr.Column) {
	for _, a := range n.Aggregations {
		for _, t := range a.Fn.State {
			state = append(state, p.newColumn(a.Column.Name, t))
		}
	}
	return state
}

// finalAggregate takes a stream of n's keys and states.
func (p *planner) finalAggregate(n *plan.Aggregate, s stream, by []*expr.Expr) (_ stream, err error) {
	s.groupedBy = nil
	if p.Partitions == 0 && mostRows(n.Input) <= vec.BatchRows {
		by = nil // so a few groups come in order of first sight, as they mostly do in Spark
	}
	if s, err = p.grouped(s, by, p.estimateBytes(n), "partial aggregate"); err != nil {
		return s, err
	}
	s.op = &exec.Aggregate{Input: s.op, Mode: exec.Final, Keys: plan.Pass(plan.ColumnsOf(n.Keys)), Aggregations: n.Aggregations, State: s.op.Columns()[len(n.Keys):]}
	return s, nil
}

// aggregateInput spares an aggregate of an aggregate, as for DISTINCT, its own exchange:
// the first moves rows by the keys of the second, if those make many small groups.
func (p *planner) aggregateInput(n *plan.Aggregate, sieves []sieve) (stream, error) {
	const groupsPerCore, mostRowsPerGroup = 256, 1000
	below, ok := n.Input.(*plan.Aggregate)
	if keys := plan.ExprsOf(n.Keys); ok && len(keys) > 0 {
		isKey := setOf(plan.ColumnsOf(below.Keys))
		groups, rows := p.estimateRows(n), p.estimateRows(below)
		even := groups >= float64(groupsPerCore*p.cores) && rows <= mostRowsPerGroup*groups
		if (even || p.Partitions > 0) && !slices.ContainsFunc(keys, func(key *expr.Expr) bool { return !isKey[key.Column.ID] }) {
			return p.planWith(below, func(own *planner) (stream, error) { return own.aggregate(below, keys, sievesBelow(below, sieves)) })
		}
	}
	return p.plan(n.Input, readBy(n, nil), sieves...)
}

// window is told if only the rows that rank within top are wanted, and else given zero.
func (p *planner) window(n *plan.Window, needed columnSet, top int) (stream, error) {
	if onlyCountsRows(n) {
		return p.counted(n, needed)
	}
	s, partition, within, err := p.inSortedGroups(n, n.Partition, n.Order, needed, top)
	s.op = &exec.Window{Input: s.op, Partition: partition, Order: within, Functions: n.Functions}
	return s, err
}

// inSortedGroups plans the input of n with each group's rows together and in order. It
// also returns the keys of both, as the stream has them.
func (p *planner) inSortedGroups(n plan.Node, partition []*expr.Expr, within []plan.SortKey, needed columnSet, top int) (stream, []*expr.Expr, []plan.SortKey, error) {
	s, within, err := p.sortInput(n, within, needed)
	if err != nil {
		return s, nil, nil, err
	}
	if s, partition = p.computedOnce(s, partition); top > 0 {
		s.op = &exec.GroupLimit{Input: s.op, Partition: partition, Order: within, Top: top}
	}
	if s, err = p.grouped(s, partition, p.estimateBytes(n.Inputs()[0]), "window"); err != nil {
		return s, nil, nil, err
	}
	var order []plan.SortKey
	for _, key := range partition {
		order = append(order, plan.SortKey{Expr: key, NullsFirst: true})
	}
	if order = append(order, within...); len(order) > 0 {
		s.op = &exec.Sort{Input: s.op, Keys: order}
	}
	return s, partition, within, nil
}
