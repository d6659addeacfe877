package exec

import (
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// contenders returns the rows of b that could be among the top, or nil for all.
func (s *sorting) contenders(b *vec.Batch) []int32 {
	if !s.trimmed {
		return nil
	}
	compare := rowComparer(s.Keys, s.keysOf(b), s.keysOf(s.buffer))
	s.rows = vec.Sequence(s.rows, 0, 0)
	for i := range b.Len {
		if compare(i, s.Top-1) < 0 {
			s.rows = append(s.rows, int32(i))
		}
	}
	return s.rows
}

// cutoff returns the hint that lets a scan pass over rows whose first key comes
// after that of the last of the top so far, before it decodes their other columns.
func (s *sorting) cutoff() []*source.RuntimeFilter {
	key := s.Keys[0]
	if key.Expr.Op != expr.OpRef || key.Expr.Type.Nested() {
		return nil
	}
	last := func() *vec.Vector { return s.buffer.Columns[s.keyAt[0]] }
	return []*source.RuntimeFilter{{
		Column: key.Expr.Column.ID,
		Excludes: func(best, high any, nulls bool) bool {
			if key.Descending {
				best = high
			}
			if !s.trimmed || best == nil || nulls && key.NullsFirst {
				return false
			} else if last().IsNull(s.Top - 1) {
				return key.NullsFirst
			}
			order := types.Compare(key.Expr.Type, best, last().Get(s.Top-1))
			return order != 0 && order < 0 == key.Descending
		},
		Select: func(v *vec.Vector, rows []int32) []int32 {
			compare := rowComparer(s.Keys[:1], []*vec.Vector{v}, []*vec.Vector{last()})
			for i := range v.Len {
				if !s.trimmed || compare(i, s.Top-1) <= 0 {
					rows = append(rows, int32(i))
				}
			}
			return rows
		},
	}}
}
