package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// pruneColumns drops every column that nothing reads, and the work that only
// served to compute it.
func (o *optimizer) pruneColumns() {
	if !o.enabled(rulePruneColumns) {
		return
	}
	uses := map[*plan.Definition][]*plan.Reuse{}
	for _, d := range slices.Backward(o.definitions()) {
		columns := o.columns(d.Plan)
		if d != o.main {
			columns = pick(columns, renumberFields(uses[d]))
		}
		p := pruner{optimizer: o, read: map[expr.ColumnID]bool{}, uses: uses}
		d.Plan = p.pruneTo(d.Plan, columns)
	}
}

// renumberFields returns the fields of a definition that its uses read, and
// makes them count within those.
func renumberFields(uses []*plan.Reuse) (fields []int) {
	for _, use := range uses {
		fields = append(fields, use.Fields...)
	}
	slices.Sort(fields)
	fields = slices.Compact(fields)
	for _, use := range uses {
		use.Fields = each(use.Fields, func(field int) int { return slices.Index(fields, field) })
	}
	return fields
}

// A pruner goes from the root down. A column is made in one place, below all that
// read it, so one growing set can say what is needed.
type pruner struct {
	*optimizer
	read map[expr.ColumnID]bool
	uses map[*plan.Definition][]*plan.Reuse // new nodes, to be renumbered

	joinsAbove int
}

func (p *pruner) needed(c expr.Column) bool { return p.read[c.ID] }

func (p *pruner) noteReads(e *expr.Expr) {
	for c := range e.Columns() {
		p.read[c.ID] = true
	}
}

func (p *pruner) pruneTo(n plan.Node, columns []expr.Column) plan.Node {
	for _, c := range columns {
		p.read[c.ID] = true
	}
	return p.exactly(p.prune(n), columns)
}

func (p *pruner) prune(n plan.Node) plan.Node {
	n = p.withoutUnusedWork(n)
	plan.VisitExprs(n, p.noteReads)
	switch n := n.(type) {
	case *plan.Union:
		kept := positionsWhere(n.Output, p.needed)
		parts := each(n.Parts, func(part plan.Node) plan.Node { return p.pruneTo(part, pick(p.columns(part), kept)) })
		return &plan.Union{Parts: parts, Output: pick(n.Output, kept)}
	case *plan.Recursive:
		return plan.MapInputs(n, func(part plan.Node) plan.Node { return p.pruneTo(part, p.columns(part)) })
	case *plan.Sort, *plan.Window, *plan.Repartition: // these hold or move every column of their input
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.pruneTo(input, where(p.columns(input), p.needed)) })
	case *plan.Join:
		p.joinsAbove++
		right := p.pruneSide(n.Right) // first, since it may read the left
		left := p.pruneSide(n.Left)
		p.joinsAbove--
		return plan.WithInputs(n, []plan.Node{left, right})
	}
	return plan.MapInputs(n, p.prune)
}

// pruneSide cuts a very long chain of joins with a projection now and then, or
// each join would list the keys of all those below it.
func (p *pruner) pruneSide(n plan.Node) plan.Node {
	if p.joinsAbove%(maxRelations-1) == 0 {
		return p.pruneTo(n, where(p.columns(n), p.needed))
	}
	return p.prune(n)
}

// withoutUnusedWork returns n without the columns of its own that are not
// needed, or what is below it if that leaves it nothing to do.
func (p *pruner) withoutUnusedWork(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return p.pruneScan(n)
	case *plan.Values:
		output, rows := p.pruneRows(n.Output, n.Rows)
		return &plan.Values{Output: output, Rows: rows}
	case *plan.Expand:
		output, rows := p.pruneRows(n.Output, n.Rows)
		return &plan.Expand{Input: n.Input, Output: output, Rows: rows}
	case *plan.Reuse:
		kept := positionsWhere(n.Output, p.needed)
		use := &plan.Reuse{Definition: n.Definition, Output: pick(n.Output, kept), Fields: pick(n.Fields, kept)}
		p.uses[n.Definition] = append(p.uses[n.Definition], use)
		return use
	case *plan.Project:
		exprs := where(n.Exprs, func(e plan.Named) bool { return p.needed(e.Column) })
		if all(exprs, passesOn) {
			return p.withoutUnusedWork(n.Input)
		}
		return &plan.Project{Input: n.Input, Exprs: exprs}
	case *plan.Aggregate:
		calls := where(n.Aggregations, func(a plan.Aggregation) bool { return p.needed(a.Column) })
		keys := where(n.Keys, func(key plan.Named) bool { return p.needed(key.Column) || !isConstant(key.Expr) })
		if len(keys) == 0 {
			keys = n.Keys
		}
		if len(keys)+len(calls) == 0 {
			return &plan.Values{Rows: [][]*expr.Expr{nil}}
		}
		return &plan.Aggregate{Input: n.Input, Keys: keys, Aggregations: calls}
	case *plan.Window:
		functions := where(n.Functions, func(f plan.WindowFunction) bool { return p.needed(f.Column) })
		if len(functions) == 0 {
			return p.withoutUnusedWork(n.Input)
		}
		return plan.With(n, func(n *plan.Window) { n.Functions = functions })
	case *plan.Join:
		if p.onlyAddsUnusedColumns(n) {
			return p.withoutUnusedWork(n.Left)
		}
	}
	return n
}

func (p *pruner) onlyAddsUnusedColumns(j *plan.Join) bool {
	switch j.Kind {
	case plan.Mark:
		return !p.needed(j.Mark)
	case plan.Single, plan.LeftOuter:
		return !slices.ContainsFunc(p.columns(j.Right), p.needed) && (j.Kind == plan.Single || p.matchesAtMostOnce(j, maxSearchDepth))
	}
	return false
}

func (p *pruner) pruneScan(s *plan.Scan) plan.Node {
	emitted := positionsWhere(s.Columns(), p.needed)
	filtering := setOf(distinctColumns(s.Filters...))
	others := positionsWhere(s.Read, func(c expr.Column) bool { return filtering.has(c.ID) })
	kept := slices.Concat(emitted, where(others, func(i int) bool { return !slices.Contains(emitted, i) }))
	return plan.With(s, func(s *plan.Scan) { s.Read, s.Fields, s.Emit = pick(s.Read, kept), pick(s.Fields, kept), len(emitted) })
}

func (p *pruner) pruneRows(output []expr.Column, rows [][]*expr.Expr) ([]expr.Column, [][]*expr.Expr) {
	kept := positionsWhere(output, p.needed)
	return pick(output, kept), each(rows, func(row []*expr.Expr) []*expr.Expr { return pick(row, kept) })
}

func positionsWhere(columns []expr.Column, keep func(expr.Column) bool) (positions []int) {
	for i, c := range columns {
		if keep(c) {
			positions = append(positions, i)
		}
	}
	return positions
}
