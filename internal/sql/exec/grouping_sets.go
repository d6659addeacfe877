package exec

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// GroupingSets gives the states that a partial aggregate would of an [Expand], without copying each
// row for each set. It groups once by all the keys, and makes each set from the states of a finer one.
type GroupingSets struct {
	Finest *Aggregate // a partial one
	// Sets have each set's keys, as those of Finest or as literals. None has more of the former than one before it.
	Sets   [][]*expr.Expr
	Output []expr.Column // the keys, and then the states
}

func (x *GroupingSets) Columns() []expr.Column { return x.Output }

// A level is the states of one set on their way through a task.
type level struct {
	columns []expr.Column // its keys, and then the states
	reducer *reducer      // nil if it has all the keys
	coarser []*level

	from    []int // for each column, that of the finer level
	in, out vec.Batch
	output  *expr.Program
}

func (x *GroupingSets) Run(r Run, emit Emit) error {
	levels := []*level{{columns: x.Finest.Columns()}}
	for _, set := range x.Sets {
		l, err := x.newLevel(r, set, levels, emit)
		if err != nil {
			return err
		}
		if levels = append(levels, l); l.reducer != nil {
			defer l.reducer.memory.Release()
		}
	}
	err := x.Finest.Run(r.WithoutHints(), func(b *vec.Batch) error { return levels[0].pass(b, emit) })
	for _, l := range levels {
		if err == nil && l.reducer != nil && l.reducer.seen > 0 { // as with an Expand, no rows make no total
			err = l.reducer.finish()
		}
	}
	return err
}

func (x *GroupingSets) newLevel(r Run, set []*expr.Expr, finer []*level, emit Emit) (l *level, err error) {
	keys := slices.DeleteFunc(plan.ColumnsOf(x.Finest.Keys), func(c expr.Column) bool { return !slices.ContainsFunc(set, expr.Ref(c).Equal) })
	l = &level{columns: slices.Concat(keys, x.Finest.State)}
	if l.output, err = expr.Compile(slices.Concat(set, expr.Refs(x.Finest.State)), l.columns, r.Partition); err != nil {
		return nil, err
	}
	var source *level
	for _, source = range slices.Backward(finer) {
		l.from = l.from[:0]
		for _, c := range l.columns {
			l.from = append(l.from, expr.IndexOf(source.columns, c.ID))
		}
		if !slices.Contains(l.from, -1) {
			break
		}
	}
	if source.coarser = append(source.coarser, l); len(l.columns) == len(source.columns) {
		return l, nil
	}
	g, err := newGroups(&Aggregate{Keys: plan.Pass(keys), Aggregations: x.Finest.Aggregations})
	if err != nil {
		return nil, err
	}
	g.task, g.memory = r.Task, r.Task.Reserve()
	pass := func(b *vec.Batch) error { return l.pass(b, emit) }
	l.reducer = &reducer{groups: g, add: g.merge, passOn: pass, emit: pass}
	return l, nil
}

// pass emits some of the level's states, and gives them to the levels that are made from it.
func (l *level) pass(states *vec.Batch, emit Emit) (err error) {
	if l.output != nil {
		if l.out.Columns, err = l.output.Eval(states); err != nil {
			return err
		}
		l.out.Len = states.Len
		err = emit(&l.out)
	}
	for _, next := range l.coarser {
		if err != nil {
			break
		}
		next.in.Len, next.in.Columns = states.Len, next.in.Columns[:0]
		for _, column := range next.from {
			next.in.Columns = append(next.in.Columns, states.Columns[column])
		}
		if next.reducer != nil {
			err = next.reducer.take(&next.in)
		} else {
			err = next.pass(&next.in, emit)
		}
	}
	return err
}
