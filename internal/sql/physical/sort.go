package physical

import (
	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

const (
	maxTopRows      = 100_000 // beyond this, a limit does not change how rows are sorted
	oneTaskSortRows = 100_000
	samplesPerRange = 100
)

// sortInput plans the input of a sort, and gives keys that could differ between
// evaluations a column, since they are read more than once.
func (p *planner) sortInput(n *plan.Sort, needed columnSet) (stream, []plan.SortKey, error) {
	needed = readBy(n, needed)
	s, err := p.plan(n.Input, needed)
	if err != nil {
		return s, nil, err
	}
	s = s.only(needed)
	exprs, keys := plan.Pass(s.op.Columns()), make([]plan.SortKey, len(n.Keys))
	for i, key := range n.Keys {
		if keys[i] = key; !key.Expr.Deterministic() {
			c := p.newColumn("key", key.Expr.Type)
			exprs, keys[i].Expr = append(exprs, plan.Named{Column: c, Expr: key.Expr}), expr.Ref(c)
		}
	}
	if len(exprs) > len(s.op.Columns()) {
		s.op = &exec.Project{Input: s.op, Exprs: exprs}
	}
	return s, keys, nil
}

func (p *planner) sort(n *plan.Sort, needed columnSet) (stream, error) {
	s, keys, err := p.sortInput(n, needed)
	if err == nil && !n.Local && s.partitions > 1 {
		s, err = p.inRanges(s, keys)
	}
	if err != nil {
		return s, err
	}
	s.op = &exec.Sort{Input: s.op, Keys: keys}
	return s, nil
}

// inRanges moves rows so that each partition's come before the next one's.
func (p *planner) inRanges(s stream, keys []plan.SortKey) (stream, error) {
	rows, err := p.keep(s, "input of a sort")
	if err != nil {
		return s, err
	}
	if rows.total.Rows <= oneTaskSortRows && p.Partitions == 0 {
		return rows.readWhole(1), nil
	}
	buckets := p.bucketsFor(float64(rows.total.Bytes))
	s = p.read(rows, rows.columns)

	sampled, named := s, make([]plan.Named, len(keys))
	for i, key := range keys {
		named[i] = plan.Named{Column: p.newColumn("key", key.Expr.Type), Expr: key.Expr}
	}
	every := &exec.Limit{Input: s.op, Count: -1, Stride: rows.total.Rows / int64(samplesPerRange*buckets)}
	sampled.op = &exec.Project{Input: every, Exprs: named}
	batches, err := p.collect(sampled, "sample for a sort")
	if err != nil {
		return s, err
	}
	sample := &vec.Batch{Columns: vec.NewAll(expr.TypesOf(sampled.op.Columns()))}
	for _, b := range batches {
		sample.Append(b, nil)
	}
	ranged, err := p.store(s, exec.NewByRange(keys, sample, buckets), buckets, "ranges of a sort")
	if err != nil {
		return s, err
	}
	return p.read(ranged, ranged.columns), nil
}

func (p *planner) limit(n *plan.Limit, needed columnSet) (s stream, err error) {
	// first keeps all of one partition that the limit could keep.
	first := func(op exec.Operator) exec.Operator { return op }
	end := n.Offset + n.Count
	if n.Count >= 0 && end >= 0 {
		first = func(op exec.Operator) exec.Operator { return &exec.Limit{Input: op, Count: end} }
	}
	if sort, ok := n.Input.(*plan.Sort); ok && !sort.Local && n.Count > 0 && end > 0 && end <= maxTopRows {
		var keys []plan.SortKey
		s, keys, err = p.sortInput(sort, needed)
		first = func(op exec.Operator) exec.Operator {
			return &exec.Limit{Input: &exec.Sort{Input: op, Keys: keys, Top: int(end)}, Count: end}
		}
	} else if s, err = p.plan(n.Input, needed); err == nil {
		s = s.only(needed)
	}
	if err == nil && s.partitions > 1 {
		s.op = first(s.op)
		s, err = p.single(s, "limit")
	}
	if err != nil {
		return s, err
	}
	s.op = &exec.Limit{Input: first(s.op), Offset: n.Offset, Count: n.Count}
	return s, nil
}
