package exec

import (
	"sort"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// Union has the partitions of each part in turn. Columns match by position.
type Union struct {
	Parts  []Operator
	Ends   []int // of each part's partitions
	Output []expr.Column
}

func (u *Union) Columns() []expr.Column { return u.Output }

func (u *Union) Run(r Run, emit Emit) error {
	i := sort.SearchInts(u.Ends, r.Partition+1)
	if i > 0 {
		r.Partition -= u.Ends[i-1]
	}
	return u.Parts[i].Run(r.WithoutHints(), emit)
}

// Coalesce joins neighbouring partitions of its input, From in all, into To.
type Coalesce struct {
	Input    Operator
	From, To int
}

func (c *Coalesce) Columns() []expr.Column { return c.Input.Columns() }

func (c *Coalesce) Run(r Run, emit Emit) error {
	first, end := r.Partition*c.From/c.To, (r.Partition+1)*c.From/c.To
	for r.Partition = first; r.Partition < end; r.Partition++ {
		if err := c.Input.Run(r, emit); err != nil {
			return err
		}
	}
	return nil
}

// Limit skips Offset rows of each partition, and keeps the next Count, or all if
// that is negative. Then it keeps only every Stride-th of those, if that is set.
type Limit struct {
	Input                 Operator
	Offset, Count, Stride int64
}

func (l *Limit) Columns() []expr.Column { return l.Input.Columns() }

func (l *Limit) Run(r Run, emit Emit) error {
	if l.Count == 0 {
		return nil
	}
	skip, left, stride := l.Offset, l.Count, max(l.Stride, 1)
	var rows []int32
	var kept vec.Batch
	return While(l.Input, r.WithoutHints(), func(b *vec.Batch) (bool, error) {
		for rows = rows[:0]; skip < int64(b.Len) && left != 0; skip, left = skip+stride, left-1 {
			rows = append(rows, int32(skip))
		}
		skip -= int64(b.Len)
		switch len(rows) {
		case 0:
			return true, nil
		case b.Len:
			return left != 0, emit(b)
		}
		kept.Gather(b, rows)
		return left != 0, emit(&kept)
	})
}
