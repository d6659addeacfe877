package pgwire

import (
	"slices"
	"strings"
	"sync"

	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// inferParameters finds the types that a client left open, in the places where Spark would
// not convert a string by itself. Elsewhere such a parameter is a string.
func (c *conn) inferParameters(st *statement, parsed ast.Statement) {
	wants := func(e ast.Expr, t *types.Type) {
		p, ok := e.(*ast.Parameter)
		if !ok || p.Name != "" || p.Index >= len(st.uses) {
			return
		}
		if n := st.uses[p.Index]; st.parameters[n] == 0 {
			if st.parameters[n] = pgTypeOf(t).oid; t.Kind == types.KindYearMonth {
				st.inMonths = append(st.inMonths, n)
			}
		}
	}
	ast.Rewrite(parsed, func(node any) any {
		switch n := node.(type) {
		case *ast.Cast:
			if !n.Try {
				wants(n.Expr, n.Type)
			}
		case *ast.Limit:
			wants(n.Count, types.Int)
			wants(n.Offset, types.Int)
		}
		return nil
	})
	insert, ok := parsed.(*ast.Insert)
	if !ok {
		return
	}
	if values, ok := insert.Query.(*ast.Values); ok {
		columns := c.columnsGiven(insert)
		for _, row := range values.Rows {
			for i, e := range row[:min(len(row), len(columns))] {
				wants(e, columns[i].Type)
			}
		}
	}
}

// fitStrings is for [ast.Rewrite]. As in PostgreSQL, a string in INSERT ... VALUES is read as its
// column's type, where Spark would refuse it. Drivers send booleans in that way.
func (c *conn) fitStrings(insert *ast.Insert) any {
	values, ok := insert.Query.(*ast.Values)
	if !ok {
		return nil
	}
	columns := sync.OnceValue(func() []types.Field { return c.columnsGiven(insert) })
	fitted := &ast.Values{At: values.At}
	for _, row := range values.Rows {
		row = slices.Clone(row)
		for i, e := range row {
			if literal, ok := e.(*ast.Literal); ok && literal.Type.Kind == types.KindString && i < len(columns()) {
				row[i] = readAs(columns()[i].Type, literal)
			}
		}
		fitted.Rows = append(fitted.Rows, row)
	}
	changed := *insert
	changed.Query = fitted
	return &changed
}

func readAs(t *types.Type, text *ast.Literal) ast.Expr {
	if bytes, ok := bytesIn(text.Type, text.Value); ok && t.Kind == types.KindBinary {
		return &ast.Literal{At: text.At, Type: t, Value: bytes}
	}
	if t.Kind == types.KindBinary || pgTypeOf(t).oid == pgTypeOf(types.String).oid {
		return text
	}
	return &ast.Cast{At: text.At, Expr: text, Type: t, ANSI: new(true)}
}

// fitted chooses the kind of an interval that is null or zero, and so does not show it.
func (st *statement) fitted(parameter int, a query.Argument) query.Argument {
	if a.Type == types.DayTime && slices.Contains(st.inMonths, parameter) {
		switch a.Value {
		case nil:
			return query.Argument{Type: types.YearMonth}
		case int64(0):
			return query.Argument{Type: types.YearMonth, Value: int32(0)}
		}
	}
	return a
}

// columnsGiven returns those of a table that the rows of an INSERT are for, as far as they
// can be found. Any fault is reported when the statement runs.
func (c *conn) columnsGiven(insert *ast.Insert) (given []types.Field) {
	var all []types.Field
	_ = c.session.SQL.Act(c.session.Context(), query.Jobs{}, func(a *query.Action) (err error) {
		all, err = a.Schema(&ast.Table{Name: insert.Name})
		return err
	})
	named := func(name string) func(types.Field) bool {
		return func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	}
	if insert.Columns == nil {
		for _, key := range insert.Partition {
			if key.Value != nil {
				all = slices.DeleteFunc(slices.Clone(all), named(key.Column))
			}
		}
		return all
	}
	for _, name := range insert.Columns {
		i := slices.IndexFunc(all, named(name))
		if i < 0 {
			break
		}
		given = append(given, all[i])
	}
	return given
}
