package exec

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/mem"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// AggregateMode says which part of an aggregate an operator computes.
type AggregateMode uint8

const (
	Complete AggregateMode = iota // rows to results
	Partial                       // rows to states, of which a group may have several
	Final                         // states to results
)

func (m AggregateMode) String() string { return [...]string{"complete", "partial", "final"}[m] }

// Aggregate groups rows by Keys. With no keys, Complete and Final give one row
// even of no input.
type Aggregate struct {
	Input        Operator
	Mode         AggregateMode
	Keys         []plan.Named
	Aggregations []plan.Aggregation

	// State has a column for each of Fn.State of each aggregation in turn. The keys
	// and these are the output of Partial and, by position, the input of Final.
	State []expr.Column
}

func (a *Aggregate) Columns() []expr.Column {
	if a.Mode == Partial {
		return append(plan.ColumnsOf(a.Keys), a.State...)
	}
	return (&plan.Aggregate{Keys: a.Keys, Aggregations: a.Aggregations}).Columns()
}

func (a *Aggregate) Run(r Run, emit Emit) error {
	spares := r.Task.StageValue(a, func(memory *mem.Reservation) any { return &spareGroups{memory: memory} }).(*spareGroups)
	g, err := spares.take(a)
	if err != nil {
		return err
	}
	g.task, g.memory = r.Task, r.Task.Reserve()
	err = a.run(g, r, emit)
	if g.memory.Release(); err == nil {
		spares.keep(g)
	}
	return err
}

func (a *Aggregate) run(g *groups, r Run, emit Emit) error {
	r.Hints = a.inputHints(r.Hints)
	if a.Mode == Final {
		return g.finish(func(take Emit) error { return a.Input.Run(r, take) }, noBatches, 0, emit)
	}
	program, err := expr.Compile(g.exprs, a.Input.Columns(), r.Partition)
	if err != nil {
		return err
	}
	rows := func(take Emit) error {
		var evaluated vec.Batch
		return a.Input.Run(r, func(b *vec.Batch) (err error) {
			evaluated.Len = b.Len
			if evaluated.Columns, err = program.Eval(b); err != nil {
				return err
			}
			return take(&evaluated)
		})
	}
	if a.Mode == Partial {
		partial := &reducer{groups: g, add: g.update, passOn: func(b *vec.Batch) error { return g.passOn(b, emit) }, emit: emit}
		if err := rows(partial.take); err != nil {
			return err
		}
		return partial.finish()
	}
	return g.finish(noBatches, rows, 0, emit)
}

// inputHints keeps the hints about keys that are columns of the input, since
// those drop whole groups.
func (a *Aggregate) inputHints(hints []*source.RuntimeFilter) (kept []*source.RuntimeFilter) {
	for _, hint := range hints {
		i := slices.IndexFunc(a.Keys, func(k plan.Named) bool { return k.Column.ID == hint.Column })
		if i < 0 || a.Mode != Final && a.Keys[i].Expr.Op != expr.OpRef {
			continue
		}
		renamed := *hint
		if a.Mode == Final {
			renamed.Column = a.Input.Columns()[i].ID
		} else {
			renamed.Column = a.Keys[i].Expr.Column.ID
		}
		kept = append(kept, &renamed)
	}
	return kept
}

func noBatches(Emit) error { return nil }
