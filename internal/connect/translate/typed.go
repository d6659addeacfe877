package translate

import (
	"cmp"
	"slices"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/jvmudf"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// This file has the functions of Java and Scala, and the operations of their typed Datasets.

func isOfJVM(m *pb.CommonInlineUserDefinedFunction) bool {
	return m.GetScalarScalaUdf() != nil || m.GetJavaUdf() != nil
}

func scalaFunction(f *pb.ScalarScalaUDF) *pb.CommonInlineUserDefinedFunction {
	return &pb.CommonInlineUserDefinedFunction{Deterministic: true, Function: &pb.CommonInlineUserDefinedFunction_ScalarScalaUdf{ScalarScalaUdf: f}}
}

func jvmDefinition(m *pb.CommonInlineUserDefinedFunction) jvmudf.Definition {
	d := jvmudf.Definition{Name: cmp.Or(m.FunctionName, "UDF"), Shape: jvmudf.Scalar}
	if class := m.GetJavaUdf(); class != nil {
		if class.Aggregate {
			panic(failure{types.Unsupported("registering the aggregate %s by the name of its class, unlike udaf,", class.ClassName)})
		} else if class.OutputType == nil {
			panic(failure{types.Unsupported("registering %s with no return type", class.ClassName)})
		}
		d.Class, d.Result, d.Nullable, d.Deterministic = class.ClassName, typeOfRows(class.OutputType), true, true
		return d
	}
	f := m.GetScalarScalaUdf()
	d.Payload, d.Result, d.Nullable, d.Deterministic = f.GetPayload(), typeOfRows(f.GetOutputType()), f.GetNullable(), m.Deterministic
	if len(f.InputTypes) > 0 {
		d.Inputs = each(f.InputTypes, typeOf)
	}
	if f.Aggregate {
		d.Name, d.Shape = cmp.Or(m.FunctionName, "Aggregator"), jvmudf.Aggregate
	}
	return d
}

// typed returns a function that takes whole rows.
func typed(m *pb.CommonInlineUserDefinedFunction, shape jvmudf.Shape) *fn.User {
	d := jvmDefinition(m)
	d.Shape, d.Typed = shape, true
	return jvmudf.Function(d)
}

func wholeRow() ast.Expr { return structOf(&ast.Star{}) }

func structOf(fields ...ast.Expr) ast.Expr { return &ast.Call{Name: "struct", Args: fields} }

func ofRow(m *pb.CommonInlineUserDefinedFunction, shape jvmudf.Shape) ast.Expr {
	user := typed(m, shape)
	return &ast.Call{Name: user.Name, User: user, Args: []ast.Expr{wholeRow()}}
}

// rowFunction returns nil unless m is a Scala function of a star, which is how the client sends a typed filter or key.
func rowFunction(m *pb.Expression) *pb.CommonInlineUserDefinedFunction {
	if f := m.GetCommonInlineUserDefinedFunction(); f.GetScalarScalaUdf() != nil && len(f.Arguments) == 1 && f.Arguments[0].GetUnresolvedStar() != nil {
		return f
	}
	return nil
}

func (t *translator) maybeOfRow(m *pb.Expression) ast.Expr {
	if f := rowFunction(m); f != nil {
		return ofRow(f, jvmudf.Scalar)
	}
	return t.expr(m)
}

// typedKey returns the key of a KeyValueGroupedDataset. That is the result of a function, unless columns
// follow it: then the function only says whether they make a struct.
func (t *translator) typedKey(ms []*pb.Expression) ast.Expr {
	if len(ms) == 0 || rowFunction(ms[0]) == nil {
		panic(malformed("A typed grouping must start with a function of the row."))
	}
	switch f := rowFunction(ms[0]); {
	case len(ms) == 1:
		return ofRow(f, jvmudf.Scalar)
	case len(ms) == 2 && f.GetScalarScalaUdf().OutputType.GetStruct() == nil:
		return t.expr(ms[1])
	}
	return structOf(t.exprs(ms[1:])...)
}

func (t *translator) typedAggregate(m *pb.Aggregate) ast.Relation {
	key := t.typedKey(m.GroupingExpressions)
	if named, ok := key.(*ast.Named); ok {
		key = named.Expr
	}
	keys := []ast.Expr{&ast.Named{Expr: key, Names: []string{"key"}}}
	return &ast.Aggregate{Input: t.input(m.Input), Exprs: slices.Concat(keys, t.exprs(m.AggregateExpressions)), Groups: each(keys, ordinal)}
}

// reducer returns the function of Dataset.reduce, or nil for any other aggregate.
func reducer(m *pb.Aggregate) *pb.CommonInlineUserDefinedFunction {
	if len(m.GroupingExpressions) > 0 || len(m.AggregateExpressions) != 1 {
		return nil
	}
	call := m.AggregateExpressions[0].GetUnresolvedFunction()
	if call.GetFunctionName() != "reduce" || len(call.Arguments) != 1 || !isOfJVM(call.Arguments[0].GetCommonInlineUserDefinedFunction()) {
		return nil
	}
	return call.Arguments[0].GetCommonInlineUserDefinedFunction()
}

// reduced has the one object as the client reads one: in a column for each field, if it has any.
func reduced(input ast.Relation, call ast.Expr) ast.Relation {
	const name = "value"
	return ast.Derive(&ast.Aggregate{Input: input, Exprs: []ast.Expr{&ast.Named{Expr: call, Names: []string{name}}}}, func(in *ast.Input) (ast.Relation, error) {
		if in.Fields[0].Type.Kind != types.KindStruct {
			return in, nil
		}
		return &ast.Project{Input: in, Exprs: []ast.Expr{&ast.Star{Qualifier: []string{name}}}}, nil
	})
}

// groupOrder takes sort keys, or columns that are to ascend.
func (t *translator) groupOrder(ms []*pb.Expression) []ast.SortKey {
	return each(ms, func(m *pb.Expression) ast.SortKey {
		if order := m.GetSortOrder(); order != nil {
			return t.sortKey(order)
		}
		return ast.SortKey{Expr: t.expr(m), NullsFirst: true}
	})
}

func (t *translator) typedGroups(m *pb.GroupMap) ast.Relation {
	if m.TransformWithStateInfo != nil {
		panic(failure{types.Unsupported("transformWithState")})
	} else if m.TimeoutConf != nil || m.StateSchema != nil {
		panic(failure{types.Unsupported("mapGroupsWithState and flatMapGroupsWithState")})
	}
	return &ast.Pipe{
		Input: t.input(m.Input), Function: typed(m.Func, jvmudf.Groups), Args: []ast.Expr{wholeRow()},
		Grouped: true, Keys: []ast.Expr{t.typedKey(m.GroupingExpressions)}, Order: t.groupOrder(m.SortingExpressions),
	}
}

// typedCogroups groups the union of two relations, in which each has its key, its row and its order, and
// nulls for the other's row and order. A group's left rows come first.
func (t *translator) typedCogroups(m *pb.CoGroupMap) ast.Relation {
	orders := [2][]ast.SortKey{t.groupOrder(m.InputSortingExpressions), t.groupOrder(m.OtherSortingExpressions)}
	side := func(input *pb.Relation, keys []*pb.Expression, order []ast.SortKey) ast.Relation {
		sortedBy := each(order, func(key ast.SortKey) ast.Expr { return key.Expr })
		return &ast.Project{Input: t.input(input), Exprs: append([]ast.Expr{t.typedKey(keys), wholeRow()}, sortedBy...)}
	}
	inputs := []ast.Relation{side(m.Input, m.InputGroupingExpressions, orders[0]), side(m.Other, m.OtherGroupingExpressions, orders[1])}
	function := typed(m.Func, jvmudf.Cogroups)
	return &ast.Derived{Inputs: inputs, Make: func(sides []*ast.Input) (ast.Relation, error) {
		padded := func(side int) ast.Relation {
			var columns [2][]ast.Expr
			columns[side] = sides[side].Columns()[1:]
			columns[1-side] = each(sides[1-side].Fields[1:], func(f types.Field) ast.Expr { return &ast.Literal{Type: f.Type} })
			return &ast.Project{Input: sides[side], Exprs: slices.Concat(sides[side].Columns()[:1], columns[0], columns[1])}
		}
		return ast.Derive(&ast.SetOp{Kind: ast.Union, All: true, Left: padded(0), Right: padded(1)}, func(in *ast.Input) (ast.Relation, error) {
			pipe := &ast.Pipe{Input: in, Function: function, Grouped: true, Keys: []ast.Expr{in.Column(0)}, Order: []ast.SortKey{{Expr: operator("isnull", in.Column(1))}}}
			for side, row := range []int{1, 2 + len(orders[0])} {
				pipe.Args = append(pipe.Args, in.Column(row))
				for i, key := range orders[side] {
					key.Expr = in.Column(row + 1 + i)
					pipe.Order = append(pipe.Order, key)
				}
			}
			return pipe, nil
		}), nil
	}}
}

// joinWith pairs the objects of two sides. Each is made before the join, so that an outer one makes it null.
func (t *translator) joinWith(m *pb.Join) ast.Relation {
	on, kind := t.optionalExpr(m.JoinCondition), joinKind(m.JoinType)
	return &ast.Derived{Inputs: []ast.Relation{t.input(m.Left), t.input(m.Right)}, Make: func(sides []*ast.Input) (ast.Relation, error) {
		pair := new(ast.Project)
		withObject := func(side *ast.Input, name string, isStruct bool) ast.Relation {
			object, hidden := wholeRow(), "\x00"+name
			if !isStruct && len(side.Fields) > 0 {
				object = side.Column(0)
			}
			pair.Exprs = append(pair.Exprs, &ast.Named{Expr: columnNamed(hidden), Names: []string{name}})
			return withColumn(side, hidden, object)
		}
		pair.Input = &ast.Join{Kind: kind, On: on, Left: withObject(sides[0], "_1", m.JoinDataType.IsLeftStruct), Right: withObject(sides[1], "_2", m.JoinDataType.IsRightStruct)}
		return pair, nil
	}}
}
