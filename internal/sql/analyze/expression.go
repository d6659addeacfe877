package analyze

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

func (a *analyzer) constant(n ast.Expr) value { return a.clause(relation{}, inConstant).bind(n) }

func (a *analyzer) evaluate(e *expr.Expr) any {
	result, err := expr.Evaluate(e)
	a.check(err)
	return result
}

func (c *clause) bind(n ast.Expr) value {
	defer c.leave(c.enter(n))
	switch n := n.(type) {
	case *ast.Literal:
		v := literal(c.written(expr.Literal(n.Type.WithDefaultCollation(c.scope.collation), n.Value)))
		if n.Type.Kind == types.KindTimestamp { // a client's, which is named in the session's zone
			v.text = fixed(types.LiteralIn(n.Type, n.Value, c.Env.Zone))
		}
		return v
	case *ast.ZonedLiteral:
		e := c.written(c.zonedLiteral(n))
		return value{Expr: e, text: fixed(types.LiteralIn(e.Type, e.Value, c.Env.Zone))}
	case *ast.Parameter:
		c.fail("UNBOUND_SQL_PARAMETER", "No value is given for the parameter %s.", either(n.Name == "", fmt.Sprint("at position ", n.Index+1), ":"+n.Name))
	case *ast.Column:
		v := c.column(n)
		if n.Computed && v.attribute == nil {
			v.heading = v.text()
		}
		return v
	case *ast.Ordinal:
		if c.place == inGroupBy || c.Env.Has(noOrderByOrdinals) {
			return literal(c.written(integer(n.Position)))
		}
		if n.Position < 1 || n.Position > len(c.input.visible) {
			c.fail("ORDER_BY_POS_OUT_OF_RANGE", "ORDER BY %d is not a position in the select list, which has %d items.", n.Position, len(c.input.visible))
		}
		return valueOf(c.input.visible[n.Position-1])
	case *ast.Named:
		v := aliasOf(c.bind(n.Expr), n.Names[0])
		v.metadata = overridden(v.metadata, n.Metadata)
		return v
	case *ast.Position:
		return c.position(n)
	case *ast.UpdateField:
		return c.updateField(n)
	case *ast.Call:
		return c.functionCall(n)
	case *ast.Cast:
		return c.explicitCast(n)
	case *ast.Case:
		return c.caseWhen(n)
	case *ast.Field:
		v := c.field(c.bind(n.Base), n.Name)
		v.heading = v.text()
		return v
	case *ast.Index:
		return c.index(c.bind(n.Base), c.bind(n.Index))
	case *ast.Subquery:
		return c.scalarSubquery(n)
	case *ast.Exists:
		return c.exists(n)
	case *ast.InSubquery:
		return c.inSubquery(n)
	case *ast.Star:
		c.fail("INVALID_USAGE_OF_STAR_OR_REGEX", "A star can only be an item of a select list, or an argument of a function.")
	case *ast.Lambda:
		c.fail("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", "A lambda can only be an argument of a higher-order function, such as transform.")
	case *ast.NamedArgument:
		c.unsupported("named arguments")
	case *ast.TableArgument:
		c.fail("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT", "Only a user-defined table function can take a table.")
	case *ast.GroupingSets:
		c.fail("UNSUPPORTED_GROUPING_EXPRESSION", "Grouping sets can only be in GROUP BY.")
	}
	panic(fmt.Sprintf("analyze: unknown expression %T", n))
}

// written notes a literal that is in the query. See [grouping.liftLiteral].
func (c *clause) written(e *expr.Expr) *expr.Expr {
	if c.grouping != nil && c.grouping.written != nil {
		c.grouping.written[e] = true
	}
	return e
}

func overridden(metadata, by string) string {
	return either(by == ast.NoMetadata, "", cmp.Or(by, metadata))
}

func aliasOf(v value, name string) value {
	return value{Expr: v.Expr, name: name, metadata: v.metadata, text: func() string { return v.text() + " AS " + name }}
}

func (a *analyzer) zonedLiteral(n *ast.ZonedLiteral) *expr.Expr {
	e := expr.Fold(a.cast(expr.Literal(types.String, n.Text), n.Type))
	if e.Value == nil {
		a.fail("INVALID_TYPED_LITERAL", "'%s' is not a valid %s.", n.Text, n.Type.SQL())
	}
	return e
}

func (c *clause) explicitCast(n *ast.Cast) value {
	v, to := c.bind(n.Expr), n.Type.WithoutCharacters().WithDefaultCollation(c.scope.collation)
	cast := value{Expr: spelledAs(v.Expr, to), text: func() string {
		if to.Nested() {
			return v.text()
		}
		return either(n.Try, "TRY_CAST(", "CAST(") + v.text() + " AS " + to.SQL() + ")"
	}}
	if is[*ast.Named](n.Expr) || (is[*ast.Column](n.Expr) || is[*ast.Position](n.Expr)) && v.name == v.text() {
		cast.heading = v.name
	}
	env := c.Env
	if n.Try {
		env.Mode = fn.Try
	} else if n.ANSI != nil {
		env.Mode = either(*n.ANSI, fn.ANSI, fn.Legacy)
	}
	cast.Expr = c.castAsWritten(v.Expr, to, env)
	return cast
}

// castAsWritten leaves out a cast that changes nothing, unless of a literal, since that
// makes it an ordinary constant: beside a decimal, 1 has one digit and CAST(1 AS INT) ten.
func (a *analyzer) castAsWritten(e *expr.Expr, to *types.Type, env fn.Env) *expr.Expr {
	if e.Type.Equal(to) && e.Op != expr.OpLiteral {
		return e
	}
	return a.callWith(fn.Call{Name: "cast", Env: env, Target: to}, e)
}

// field returns base.name, of a struct, an array of structs or a map.
func (a *analyzer) field(base value, name string) value {
	t := base.Type
	if t.Kind == types.KindMap {
		v := a.index(base, literal(expr.Literal(types.String, name)))
		v.name = name
		return v
	}
	if t.Kind == types.KindArray {
		t = t.Fields[0].Type
	}
	if t.Kind != types.KindStruct || t.Linalg() != "" {
		a.notNested(base)
	}
	return a.fieldAt(base, a.fieldIndex(t, name), name)
}

func (a *analyzer) fieldAt(base value, i int, name string) value {
	v := value{Expr: a.call("field", base.Expr, integer(i)), name: name, text: func() string { return base.text() + "." + name }}
	if base.Type.Kind == types.KindStruct {
		v.metadata = base.Type.Fields[i].Metadata
	}
	return v
}

func (a *analyzer) fieldIndex(t *types.Type, name string) int {
	named := func(f types.Field) bool { return a.sameName(f.Name, name) }
	i := slices.IndexFunc(t.Fields, named)
	if i < 0 {
		a.fail("FIELD_NOT_FOUND", "%s has no field %s.%s", t.SQL(), quoted(name), suggest(onePart(name), mapped(t.Fields, func(f types.Field) []string { return onePart(f.Name) })))
	}
	if slices.ContainsFunc(t.Fields[i+1:], named) {
		a.fail("AMBIGUOUS_REFERENCE_TO_FIELDS", "%s has several fields named %s.", t.SQL(), quoted(name))
	}
	return i
}

func (a *analyzer) notNested(base value) {
	a.fail("INVALID_EXTRACT_BASE_FIELD_TYPE", "%s is %s, which has no such parts.", base, cmp.Or(base.Type.Linalg(), base.Type.SQL()))
}

// index returns base[key].
func (a *analyzer) index(base, key value) value {
	t := base.Type
	name, isName := key.Value.(string)
	switch {
	case isName && (t.Kind == types.KindStruct || t.Kind == types.KindArray && t.Fields[0].Type.Kind == types.KindStruct):
		v := a.field(base, name)
		v.heading = v.text()
		return v
	case t.Kind == types.KindStruct:
		a.fail("INVALID_EXTRACT_FIELD_TYPE", "The field of a struct is chosen by a string literal, not by %s.", key)
	case !t.Nested():
		a.notNested(base)
	}
	args := []value{base, key}
	a.showCollations("element", args)
	return value{Expr: a.call("element", base.Expr, key.Expr), text: func() string { return base.text() + "[" + args[1].text() + "]" }}
}

// namedFields returns the arguments of the named_struct that has some fields.
func namedFields(fields []value) (args []value) {
	for i, v := range fields {
		args = append(args, literal(expr.Literal(types.String, cmp.Or(v.name, fmt.Sprint("col", i+1)))), v)
	}
	return args
}

func (a *analyzer) structOf(fields []value) *expr.Expr {
	e := a.call("named_struct", exprsOf(namedFields(fields))...)
	described := slices.Clone(e.Type.Fields)
	for i, v := range fields {
		described[i].Metadata = v.metadata
	}
	return describedAs(e, types.Struct(described...))
}

// describedAs returns e with a type that is Equal to its own.
func describedAs(e *expr.Expr, t *types.Type) *expr.Expr {
	described := *e
	described.Type = t
	return &described
}
