package frame

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/udt"
	"github.com/iskra-engine/iskra/sql"
)

// A Column is an expression, with its name, type and metadata.
type Column struct {
	Expr ast.Expr
	types.Field
}

// Described returns the column with some metadata, as package attr writes it.
func (c Column) Described(metadata string) Column {
	c.Metadata = metadata
	return c
}

// Cast converts a column, and drops its metadata.
func (c Column) Cast(to *types.Type) Column {
	if c.Type.Equal(to) {
		return c
	}
	return Column{&ast.Cast{Expr: c.Expr, Type: to}, types.Field{Name: c.Name, Type: to, Nullable: c.Nullable}}
}

// Columns finds those of an input, and collects what is made of them. It keeps its first
// error, after which it gives columns that stand in.
type Columns struct {
	input    *ast.Input
	identity string
	calls    int
	added    []*ast.Named
	replaced map[int]*ast.Named // by place in the input
	filters  []ast.Expr
	err      error
}

// Extend returns a DataFrame with the columns that build adds, which is called each time
// that it is analysed. The identity is the same only for builds that compute the same.
func Extend(d sql.DataFrame, step, identity string, build func(*Columns)) sql.DataFrame {
	return derive(d, step, identity, func(c *Columns) []ast.Expr {
		build(c)
		all := c.input.Columns()
		for i, replacement := range c.replaced {
			all[i] = replacement
		}
		for _, added := range c.added {
			all = append(all, added)
		}
		return all
	})
}

// Select returns a DataFrame that has only the columns that pick returns, under their own names.
func Select(d sql.DataFrame, step string, pick func(*Columns) []Column) sql.DataFrame {
	return derive(d, step, rand.Text(), func(c *Columns) (all []ast.Expr) {
		for _, column := range pick(c) {
			all = append(all, named(column.Name, column))
		}
		return all
	})
}

func derive(d sql.DataFrame, step, identity string, list func(*Columns) []ast.Expr) sql.DataFrame {
	return Define(d.Session(), step, func(a *query.Action, inputs []ast.Relation) (ast.Relation, error) {
		derived := ast.Derive(inputs[0], func(in *ast.Input) (ast.Relation, error) {
			c := &Columns{input: in, identity: identity, replaced: map[int]*ast.Named{}}
			project := &ast.Project{Input: in, Exprs: list(c)}
			for _, condition := range c.filters {
				project.Input = &ast.Filter{Input: project.Input, Condition: condition}
			}
			return project, c.err
		})
		derived.At = a.Here()
		return derived, nil
	}, d)
}

func named(name string, column Column) *ast.Named {
	return &ast.Named{Expr: column.Expr, Names: []string{name}, Metadata: cmp.Or(column.Metadata, ast.NoMetadata)}
}

// Fail makes the analysis fail, if err is not nil.
func (c *Columns) Fail(err error) { c.err = cmp.Or(c.err, err) }

// Failed reports whether there has been an error.
func (c *Columns) Failed() bool { return c.err != nil }

// Fields returns the input's.
func (c *Columns) Fields() []types.Field { return c.input.Fields }

// Has reports whether the input has a column.
func (c *Columns) Has(name string) bool { return c.index(c.input.Fields, name) >= 0 }

// HasField reports whether a struct has one.
func (c *Columns) HasField(of Column, name string) bool { return c.index(of.Type.Fields, name) >= 0 }

func (c *Columns) index(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return c.input.SameName(f.Name, name) })
}

// Any returns a column of the input, or a field within one, as in "address.town".
func (c *Columns) Any(name string) Column {
	fields, path := c.input.Fields, []string{name}
	if parts, err := parse.Name(name); err == nil && !c.Has(name) {
		path = parts
	}
	var found Column
	for _, part := range path {
		i := c.index(fields, part)
		if i < 0 {
			c.Fail(types.Errorf("FIELD_NOT_FOUND", "There is no column `%s` among %s.", name, listed(c.input.Fields)).Classed(types.BadArgument))
			return Column{&ast.Literal{Type: types.Null}, types.Field{Name: name, Type: types.Null}}
		} else if c.index(fields[i+1:], part) >= 0 {
			c.Fail(types.Errorf("AMBIGUOUS_REFERENCE", "There are several columns named `%s`.", name))
		}
		if found.Expr == nil {
			found.Expr = c.input.Column(i)
		} else {
			found.Expr = &ast.Field{Base: found.Expr, Name: fields[i].Name}
		}
		if found.Field, fields = fields[i], nil; found.Type.Kind == types.KindStruct {
			fields = found.Type.Fields
		}
	}
	return found
}

func namesOf(fields []types.Field) []string {
	all := make([]string, len(fields))
	for i, f := range fields {
		all[i] = f.Name
	}
	return all
}

func listed(fields []types.Field) string {
	const shown = 50
	text := "`" + strings.Join(namesOf(fields[:min(len(fields), shown)]), "`, `") + "`"
	if len(fields) > shown {
		text += ", ..."
	}
	return text
}

// Typed returns a column whose type passes a test. The error says that it must be what.
func (c *Columns) Typed(name, what string, test func(*types.Type) bool) Column {
	column := c.Any(name)
	if !test(column.Type) {
		c.Fail(types.Invalid("The column `%s` must be %s, but is %s.", name, what, column.Type.SQL()))
	}
	return column
}

// Vector returns a column of vectors.
func (c *Columns) Vector(name string) Column { return c.Typed(name, "a vector", udt.IsVector) }

// VectorOrArray is [Columns.Vector], but makes vectors if it is given arrays.
func (c *Columns) VectorOrArray(name string) Column {
	column := c.Typed(name, "a vector, or an array of DOUBLE or FLOAT", func(t *types.Type) bool {
		return udt.IsVector(t) || t.Kind == types.KindArray && t.Fields[0].Type.Floating()
	})
	if column.Type.Kind == types.KindArray {
		column = Builtin("array_to_vector", udt.VectorType, column)
	}
	column.Name = name
	return column
}

// Number returns a numeric column as DOUBLE, with its metadata.
func (c *Columns) Number(name string) Column {
	column := c.Typed(name, "a number", (*types.Type).Numeric)
	return column.Cast(types.Double).Described(column.Metadata)
}

// Literal returns a constant, whose value is as package types describes.
func Literal(t *types.Type, value any) Column {
	return Column{&ast.Literal{Type: t, Value: value}, types.Field{Type: t, Nullable: value == nil}}
}

// Builtin returns a call of a SQL function or operator, whose result is known to have a type.
func Builtin(name string, result *types.Type, args ...Column) Column {
	return Column{&ast.Call{Name: name, Args: exprs(args), Operator: true}, types.Field{Name: name, Type: result, Nullable: true}}
}

func exprs(columns []Column) []ast.Expr {
	all := make([]ast.Expr, len(columns))
	for i, column := range columns {
		all[i] = column.Expr
	}
	return all
}

// Add puts a new column after the others, unless the name is empty.
func (c *Columns) Add(name string, column Column) {
	if name == "" {
		return
	}
	if c.Has(name) || slices.ContainsFunc(c.added, func(n *ast.Named) bool { return c.input.SameName(n.Names[0], name) }) {
		c.Fail(types.Invalid("The output column `%s` already exists.", name))
	}
	c.added = append(c.added, named(name, column))
}

// Set is [Columns.Add], except that it takes the place of any column of that name in the input.
func (c *Columns) Set(name string, column Column) {
	if i := c.index(c.input.Fields, name); i >= 0 && c.replaced[i] == nil {
		c.replaced[i] = named(name, column)
	} else {
		c.Add(name, column)
	}
}

// Where keeps only the rows for which a condition is true. No added column is computed for the others.
func (c *Columns) Where(condition Column) { c.filters = append(c.filters, condition.Expr) }
