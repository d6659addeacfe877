package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// pivot filters each aggregate by each value.
func (a *analyzer) pivot(n *ast.Pivot) relation {
	input := a.whole(n.Input)
	rows := a.clause(input, inGroupBy)
	columns := mapped(n.Columns, rows.bind)
	key := columns[0].Expr
	if len(columns) > 1 {
		key = a.structOf(columns)
	}
	if hasKind(key.Type, types.KindMap) {
		a.fail("INCOMPARABLE_PIVOT_COLUMN", "Cannot pivot by %s, whose values cannot be compared.", key.Type.SQL())
	}

	// The aggregates are bound once, as a pattern for those of each value.
	c := a.clause(input, inSelect)
	c.grouping = a.newGrouping(input)
	pattern := mapped(n.Aggregates, func(e ast.Expr) value {
		defer a.leave(a.enter(e))
		v := c.bind(e)
		if !c.grouping.covers(v.Expr) || len(c.steps) > 0 {
			a.fail("_LEGACY_ERROR_TEMP_1006", "PIVOT needs an aggregate, but %s reads a column outside of one.", v)
		}
		return v
	})
	used := reads(key)
	plan.VisitExprs(c.grouping.node, func(e *expr.Expr) { used = append(used, reads(e)...) })
	g := a.newGrouping(input)
	g.node.Input = rows.applyAll(c.grouping.node.Input)
	r := relation{visible: without(input.visible, used)}
	for _, at := range r.visible {
		g.addKey(at.Name, expr.Ref(at.Column))
	}
	project := &plan.Project{Input: g.node, Exprs: slices.Clone(g.node.Keys)}
	for _, e := range n.Values {
		name, wanted := rows.pivotValue(e, key.Type)
		matches := a.call("<=>", key, wanted)
		for _, v := range pattern {
			cell := a.define(either(len(pattern) == 1, name, name+"_"+cmp.Or(v.name, v.text())), g.pivoted(v.Expr, c.grouping.node.Aggregations, matches, nullsEmptyCells(pattern)))
			project.Exprs, r.visible = append(project.Exprs, cell), append(r.visible, attribute{Column: cell.Column})
		}
	}
	r.node = project
	return r
}

func without(attributes []attribute, columns []expr.ColumnID) []attribute {
	return slices.DeleteFunc(slices.Clone(attributes), func(at attribute) bool { return slices.Contains(columns, at.ID) })
}

// nullsEmptyCells reports whether a cell that no row falls in is null, even for a
// count. In Spark that depends on the types of all the aggregates.
func nullsEmptyCells(aggregates []value) bool {
	return !slices.ContainsFunc(aggregates, func(v value) bool { return !v.Type.Numeric() && v.Type.Kind != types.KindBoolean })
}

// pivoted returns e with its aggregations limited to the rows that match.
func (g *grouping) pivoted(e *expr.Expr, aggregations []plan.Aggregation, matches *expr.Expr, nullIfEmpty bool) *expr.Expr {
	e = e.Rewrite(func(e *expr.Expr) *expr.Expr {
		for _, x := range aggregations {
			if x.Column.ID == e.Column.ID {
				x.Filter = expr.And(matches, x.Filter)
				return expr.Ref(g.add(x))
			}
		}
		return e
	})
	if !nullIfEmpty {
		return e
	}
	count, _ := g.bindFunction(fn.Call{Name: "count"}, nil)
	rows := expr.Ref(g.add(plan.Aggregation{Fn: count, Filter: matches}))
	return expr.Case(g.call(">", rows, expr.Literal(types.Long, int64(0))), e, null(e.Type))
}

func (c *clause) pivotValue(n ast.Expr, t *types.Type) (name string, e *expr.Expr) {
	defer c.leave(c.enter(n))
	v := c.bind(n)
	if !constant(v.Expr) {
		c.fail("NON_LITERAL_PIVOT_VALUES", "The values of PIVOT must be constant, but %s is not.", v)
	}
	if !types.CanCast(v.Type, t, c.ansi()) {
		c.fail("PIVOT_VALUE_DATA_TYPE_MISMATCH", "The value %s is %s, but PIVOT is by %s.", v, v.Type.SQL(), t.SQL())
	}
	if name = v.name; !is[*ast.Named](n) {
		name = "null"
		if given := c.evaluate(v.Expr); given != nil {
			name = types.Format(v.Type, given, c.Env.Zone)
		}
	}
	return name, expr.Fold(c.cast(v.Expr, allNullable(t)))
}

func (a *analyzer) unpivot(n *ast.Unpivot) relation {
	input := a.relation(n.Input)
	c := a.clause(input, inOn)
	var used []expr.ColumnID
	rows := mapped(n.Groups, func(group ast.UnpivotGroup) []*expr.Expr {
		if len(group.Columns) != len(n.ValueColumns) {
			a.fail("UNPIVOT_VALUE_SIZE_MISMATCH", "UNPIVOT has %d value columns, but a group has %d.", len(n.ValueColumns), len(group.Columns))
		}
		values := mapped(group.Columns, c.bind)
		used = append(used, reads(exprsOf(values)...)...)
		name := cmp.Or(group.Name, strings.Join(mapped(values, value.columnName), "_"))
		return append([]*expr.Expr{expr.Literal(types.String, name)}, exprsOf(values)...)
	})
	made := []expr.Column{a.IDs.New(n.NameColumn, types.String, false)}
	for i, name := range n.ValueColumns {
		cells := mapped(rows, func(row []*expr.Expr) *expr.Expr { return row[i+1] })
		t := a.commonWithoutParsing(typesOf(cells))
		if t == nil {
			a.fail("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "The columns that make %s have no common type: %s.", quoted(name), typeList(cells))
		}
		made = append(made, a.IDs.New(name, t, slices.ContainsFunc(cells, nullable)))
		for _, row := range rows {
			row[i+1] = a.cast(row[i+1], t)
		}
	}
	kept := without(input.visible, used)
	passed := plan.ColumnsOf(unique(plan.Pass(columnsOf(kept))))
	for i, row := range rows {
		rows[i] = append(expr.Refs(passed), row...)
	}
	r := relation{
		node:    &plan.Expand{Input: c.applyAll(input.node), Output: slices.Concat(passed, made), Rows: rows},
		visible: append(kept, attributesOf(made, nil)...),
	}
	if !n.IncludeNulls {
		r.node = filtered(r.node, expr.Or(mapped(made[1:], func(c expr.Column) *expr.Expr { return a.call("isnotnull", expr.Ref(c)) })...))
	}
	return r
}
