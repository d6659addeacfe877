package physical

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/iskra-engine/iskra/internal/job"
	"github.com/iskra-engine/iskra/internal/ship"
	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/source"
)

// A Lineage is rows that pass between a query and jobs of another kind.
type Lineage struct {
	Node    *job.Node
	Rows    exec.Operator  // computes the partitions of Node
	Globals ship.GlobalSet // the user's variables that its tasks, or its ancestors', reach
}

// A Computed table has a lineage in place of splits, so it is never asked to Plan.
type Computed interface {
	source.Table
	// Compute returns some fields of the table, as the given columns.
	Compute(ctx context.Context, fields []int, as []expr.Column) (Lineage, error)
}

// computed gives a table a stage of its own, so that no operator that stops early or
// reads twice meets the user's code.
func (p *planner) computed(n *plan.Scan, table Computed) (stream, error) {
	l, err := table.Compute(p.ctx, n.Fields, n.Read)
	if err != nil {
		return stream{}, err
	}
	if l.Node.Partitions == 0 {
		return stream{op: &exec.Values{Output: n.Columns()}, partitions: 1}, nil
	}
	p.mu.Lock()
	p.globals = p.globals.Union(l.Globals)
	p.mu.Unlock()
	s := stream{op: l.Rows, partitions: l.Node.Partitions, narrow: []job.Narrow{{Parent: l.Node}}}
	if len(n.Filters) > 0 {
		s.op = &exec.Filter{Input: s.op, Condition: expr.And(n.Filters...), Output: n.Columns()}
	}
	rows, err := p.keep(s.narrowed(n.Columns()), table.Name())
	if err != nil {
		return stream{}, err
	}
	return p.read(rows, rows.columns), nil
}

// Keep runs an optimised plan, and leaves its rows on the executors. They, and all
// that it would take to compute them again, last while a shuffle of Node is reachable.
func Keep(ctx context.Context, c Config, root plan.Node) (Lineage, error) {
	p := newPlanner(ctx, c)
	defer p.finish()
	rows, err := p.keepPlan(root, "result")
	if err != nil {
		return Lineage{}, err
	}
	d := c.Driver
	runtime.AddCleanup(rows.shuffle, func(ids []job.ShuffleID) {
		for _, id := range ids {
			d.ReleaseShuffle(id)
		}
	}, slices.Collect(maps.Keys(p.sizes)))
	clear(p.sizes)
	s := p.read(rows, rows.columns)
	return Lineage{&job.Node{Name: c.Name, Partitions: s.partitions, Shuffles: s.inputs}, s.op, p.globals}, nil
}
