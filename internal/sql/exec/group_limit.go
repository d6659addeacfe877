package exec

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/types"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/hashtable"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// GroupLimit drops rows that cannot rank among the first Top of their group, because
// it has passed on that many that come strictly before them. It keeps the order of the rest.
// So a window that is only asked for its first rows has less to move and sort.
type GroupLimit struct {
	Input     Operator
	Partition []*expr.Expr
	Order     []plan.SortKey
	Top       int
}

// maxLimitedRows bounds what a [GroupLimit] remembers. With more groups than that allows it can drop little.
const maxLimitedRows = 1 << 14

func (l *GroupLimit) Columns() []expr.Column { return l.Input.Columns() }

func (l *GroupLimit) Run(r Run, emit Emit) error {
	exprs := slices.Clone(l.Partition)
	for _, key := range l.Order {
		exprs = append(exprs, key.Expr)
	}
	program, err := expr.Compile(exprs, l.Input.Columns(), r.Partition)
	if err != nil {
		return err
	}
	x := newLimiting(l, exprs)
	var kept vec.Batch
	return l.Input.Run(r.WithoutHints(), func(b *vec.Batch) error {
		if x == nil {
			return emit(b)
		}
		keys, err := program.Eval(b)
		if err != nil {
			return err
		}
		rows, worthwhile := x.contenders(keys, b.Len)
		if !worthwhile {
			x = nil
		}
		if len(rows) == 0 {
			return nil
		}
		kept.Gather(b, rows)
		return emit(&kept)
	})
}

type limiting struct {
	*GroupLimit
	groups *hashtable.Table
	sortBy []plan.SortKey
	best   *vec.Batch // the group and the order's keys of rows that were passed on
	last   []int32    // by group, the row of best that ranks Top, or -1
	due    int        // rows until the next review

	ids  *vec.Vector
	rows []int32
}

func newLimiting(l *GroupLimit, exprs []*expr.Expr) *limiting {
	var of []*types.Type
	for _, e := range exprs {
		of = append(of, e.Type)
	}
	return &limiting{
		GroupLimit: l, groups: hashtable.New(of[:len(l.Partition)]), sortBy: append([]plan.SortKey{{}}, l.Order...), ids: vec.New(types.Int), due: reviewRows,
		best: &vec.Batch{Columns: vec.NewAll(append([]*types.Type{types.Int}, of[len(l.Partition):]...))},
	}
}

// contenders changes its mind only after fixed numbers of rows, since no result may depend on where a batch ends.
func (x *limiting) contenders(keys []*vec.Vector, n int) (_ []int32, worthwhile bool) {
	x.ids.Reset(n)
	ids, order := vec.Values[int32](x.ids), keys[len(x.Partition):]
	if clear(ids); len(x.Partition) > 0 {
		x.groups.Insert(keys[:len(x.Partition)], n, ids)
	}
	candidates := &vec.Batch{Len: n, Columns: append([]*vec.Vector{x.ids}, order...)}
	x.rows = vec.Sequence(x.rows, 0, 0)
	for from, to := 0, 0; from < n; from = to {
		to = min(n, from+x.due)
		compare, before := rowComparer(x.Order, order, x.best.Columns[1:]), len(x.rows)
		for i := from; i < to; i++ {
			if id := int(ids[i]); id >= len(x.last) || x.last[id] < 0 || compare(i, int(x.last[id])) <= 0 {
				x.rows = append(x.rows, int32(i))
			}
		}
		x.best.Append(candidates, x.rows[before:])
		if x.due -= to - from; x.due == 0 && !x.review() {
			return append(x.rows, vec.Sequence(nil, to, n)...), false
		}
	}
	return x.rows, true
}

// reviewRows is the fewest rows that come between two looks at each group's best.
const reviewRows = 2048

// review reports whether it is worth going on.
func (x *limiting) review() bool {
	ids := vec.Values[int32](x.best.Columns[0])
	var kept []int32
	x.last = x.last[:0]
	rank := 0
	for _, row := range sortRows(x.sortBy, x.best.Columns, x.best.Len) {
		if rank++; int(ids[row]) >= len(x.last) {
			x.last, rank = append(x.last, -1), 1 // every group has a row, and their ids have no gaps
		}
		if rank == x.Top {
			x.last[ids[row]] = int32(len(kept))
		}
		if rank <= x.Top {
			kept = append(kept, row)
		}
	}
	x.best, x.due = x.best.Clone(kept), max(reviewRows, 4*len(kept))
	return len(kept) <= maxLimitedRows
}
