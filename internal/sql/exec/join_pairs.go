package exec

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// joinPairTest evaluates what a join asks of a pair beyond equal keys.
type joinPairTest struct {
	conditions *expr.Filter  // or nil
	in         *expr.Program // or nil

	// For each column that those read, its position on either side or -1.
	probeAt, buildAt []int
	pairs            vec.Batch
}

func newJoinPairTest(s *joinSpec, partition int) (t *joinPairTest, err error) {
	t = &joinPairTest{}
	var columns []expr.Column
	for _, c := range slices.Concat(slices.Collect(s.Residual.Columns()), slices.Collect(s.in.Columns())) {
		if expr.IndexOf(columns, c.ID) < 0 {
			columns = append(columns, c)
			t.probeAt, t.buildAt = append(t.probeAt, expr.IndexOf(s.probe.columns, c.ID)), append(t.buildAt, expr.IndexOf(s.build.columns, c.ID))
		}
	}
	t.pairs.Columns = vec.NewAll(expr.TypesOf(columns))
	if len(s.conditions) > 0 {
		t.conditions, err = expr.CompileFilter(s.conditions, columns, partition)
	}
	if err == nil && s.in != nil {
		t.in, err = expr.Compile([]*expr.Expr{s.in}, columns, partition)
	}
	return t, err
}

func (t *joinPairTest) gather(probe *vec.Batch, probeRows []int32, table *joinTable, buildRows []int32) *vec.Batch {
	for i, v := range t.pairs.Columns {
		if t.probeAt[i] >= 0 {
			v.Gather(probe.Columns[t.probeAt[i]], probeRows, false)
		} else {
			table.gather(v, t.buildAt[i], buildRows, false)
		}
	}
	t.pairs.Len = len(probeRows)
	return &t.pairs
}

// keep narrows pairs, in place, to those that match. It notes in states the probe
// rows for which the IN is NULL.
func (t *joinPairTest) keep(probe *vec.Batch, probeRows []int32, table *joinTable, buildRows []int32, states []uint8) (_, _ []int32, _ error) {
	if t.conditions != nil && len(probeRows) > 0 {
		kept, err := t.conditions.Select(t.gather(probe, probeRows, table, buildRows))
		if err != nil {
			return nil, nil, err
		}
		for n, i := range kept {
			probeRows[n], buildRows[n] = probeRows[i], buildRows[i]
		}
		probeRows, buildRows = probeRows[:len(kept)], buildRows[:len(kept)]
	}
	if t.in == nil || len(probeRows) == 0 {
		return probeRows, buildRows, nil
	}
	results, err := t.in.Eval(t.gather(probe, probeRows, table, buildRows))
	if err != nil {
		return nil, nil, err
	}
	n := 0
	for i, row := range probeRows {
		if results[0].IsNull(i) {
			states[row] |= joinUnknown
		} else if values, at := results[0].Resolve(i); vec.Values[bool](values)[at] {
			probeRows[n], buildRows[n] = row, buildRows[i]
			n++
		}
	}
	return probeRows[:n], buildRows[:n], nil
}
