package translate

import (
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/jvmudf"
	"github.com/iskra-engine/iskra/internal/pyudf"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/source/feed"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// userFunction translates a call of a function that comes with the plan.
func (t *translator) userFunction(m *pb.CommonInlineUserDefinedFunction) (*ast.Call, error) {
	user, err := callable(m)
	if err != nil {
		return nil, err
	}
	return &ast.Call{Name: user.Name, User: user, Args: t.exprs(m.Arguments), Distinct: m.IsDistinct}, nil
}

// callable returns a function for expressions, in any language.
func callable(m *pb.CommonInlineUserDefinedFunction) (*fn.User, error) {
	if isOfJVM(m) {
		return jvmudf.Function(jvmDefinition(m)), nil
	}
	return pyudf.Function(definitionOf(m), pyudf.Scalar, pyudf.Aggregate)
}

func definitionOf(m *pb.CommonInlineUserDefinedFunction) pyudf.Definition {
	f := m.GetPythonUdf()
	if f == nil {
		panic(malformed("A user-defined function has no code."))
	}
	return pyudf.Definition{
		Name: m.FunctionName, EvalType: f.EvalType, Command: f.Command, Version: f.PythonVer,
		Result: typeOfRows(f.OutputType), Deterministic: m.Deterministic,
	}
}

func (t *translator) tableFunction(m *pb.CommonInlineUserDefinedTableFunction) *fn.User {
	f := m.GetPythonUdtf()
	if f == nil {
		panic(malformed("A table function has no code."))
	}
	d := pyudf.Definition{Name: m.FunctionName, EvalType: f.EvalType, Command: f.Command, Version: f.PythonVer, Deterministic: m.Deterministic}
	if f.ReturnType != nil {
		d.Result = typeOfRows(f.ReturnType)
	}
	return must(pyudf.Function(d, pyudf.Table))
}

// register runs a command that gives a function to the session.
func (t *translator) register(c *pb.Command) (err error) {
	defer recoverFailure(&err)
	if f := c.GetRegisterTableFunction(); f != nil {
		t.sql.Register(t.tableFunction(f))
	} else {
		t.sql.Register(must(callable(c.GetRegisterFunction())))
	}
	return nil
}

func (t *translator) registerSource(m *pb.CommonInlineUserDefinedDataSource) error {
	class := m.GetPythonDataSource()
	if class == nil {
		return malformed("A data source has no code.").err
	}
	c, err := pyudf.Source(m.Name, class.Command, class.PythonVer)
	if err == nil {
		t.sql.RegisterConnector(m.Name, c)
	}
	return err
}

func (t *translator) tableArgument(at ast.At, query *pb.Relation, m *pb.SubqueryExpression_TableArgOptions) ast.Expr {
	table := &ast.TableArgument{
		At: at, Query: t.input(query), Single: m.GetWithSinglePartition(),
		Partition: t.exprs(m.GetPartitionSpec()), Order: each(m.GetOrderSpec(), t.sortKey),
	}
	if partitioned := len(table.Partition) > 0; partitioned && table.Single || len(table.Order) > 0 && !partitioned && !table.Single {
		panic(malformed("A table argument has either partitionBy or withSinglePartition, and needs one for orderBy."))
	}
	return table
}

// piped gives a function all the columns of a relation.
func (t *translator) piped(input *pb.Relation, d pyudf.Definition, shape pyudf.Shape, pipe ast.Pipe) ast.Relation {
	return ast.Derive(t.input(input), func(in *ast.Input) (_ ast.Relation, err error) {
		d, pipe := d, pipe
		d.Columns, pipe.Input, pipe.Args = fieldNames(in.Fields), in, in.Columns()
		pipe.Function, err = pyudf.Function(d, shape)
		return &pipe, err
	})
}

func (t *translator) mapPartitions(m *pb.MapPartitions) ast.Relation {
	if m.ProfileId != nil {
		panic(failure{types.Unsupported("resource profiles")})
	}
	if isOfJVM(m.Func) {
		return &ast.Pipe{Input: t.input(m.Input), Function: typed(m.Func, jvmudf.Map), Args: []ast.Expr{wholeRow()}, Barrier: m.GetIsBarrier()}
	}
	return t.piped(m.Input, definitionOf(m.Func), pyudf.Map, ast.Pipe{Barrier: m.GetIsBarrier()})
}

func (t *translator) groupMap(m *pb.GroupMap) ast.Relation {
	if isOfJVM(m.Func) {
		return t.typedGroups(m)
	}
	if m.TransformWithStateInfo != nil || m.StateSchema != nil {
		panic(failure{types.Unsupported("transformWithState, unlike applyInPandasWithState,")})
	}
	return t.piped(m.Input, definitionOf(m.Func), pyudf.Groups, ast.Pipe{Grouped: true, Keys: t.exprs(m.GroupingExpressions)})
}

func (t *translator) groupMapWithState(m *pb.ApplyInPandasWithState) (ast.Relation, error) {
	fields, err := t.schemaOf(m.StateSchema)
	if err != nil {
		return nil, err
	}
	d := definitionOf(m.Func)
	d.State = &plan.GroupState{Type: types.Struct(fields...), Mode: feed.Mode(strings.ToLower(m.OutputMode)), Timeout: plan.Timeout(strings.ToLower(m.TimeoutConf))}
	return t.piped(m.Input, d, pyudf.States, ast.Pipe{Grouped: true, Keys: t.exprs(m.GroupingExpressions)}), d.State.Check()
}

// cogroupMap groups the union of two relations, each with nulls for the other's columns.
func (t *translator) cogroupMap(m *pb.CoGroupMap) ast.Relation {
	if isOfJVM(m.Func) {
		return t.typedCogroups(m)
	}
	d := definitionOf(m.Func)
	keys := [2][]ast.Expr{t.exprs(m.InputGroupingExpressions), t.exprs(m.OtherGroupingExpressions)}
	if len(keys[0]) != len(keys[1]) {
		panic(malformed("Cogroup keys must have same size: %d != %d.", len(keys[0]), len(keys[1])))
	}
	return &ast.Derived{Inputs: []ast.Relation{t.input(m.Input), t.input(m.Other)}, Make: func(sides []*ast.Input) (ast.Relation, error) {
		d := d
		d.Columns, d.Left = fieldNames(slices.Concat(sides[0].Fields, sides[1].Fields)), len(sides[0].Fields)
		function, err := pyudf.Function(d, pyudf.Cogroups)
		padded := func(side int) ast.Relation {
			var columns [2][]ast.Expr
			columns[side] = sides[side].Columns()
			columns[1-side] = each(sides[1-side].Fields, func(f types.Field) ast.Expr { return &ast.Literal{Type: f.Type} })
			isLeft := []ast.Expr{&ast.Literal{Type: types.Boolean, Value: side == 0}}
			return &ast.Project{Input: sides[side], Exprs: slices.Concat(columns[0], columns[1], isLeft, keys[side])}
		}
		return ast.Derive(&ast.SetOp{Kind: ast.Union, All: true, Left: padded(0), Right: padded(1)}, func(in *ast.Input) (ast.Relation, error) {
			columns, args := in.Columns(), len(d.Columns)+1
			return &ast.Pipe{Input: in, Function: function, Args: columns[:args], Grouped: true, Keys: columns[args:]}, nil
		}), err
	}}
}

func fieldNames(fields []types.Field) []string {
	return each(fields, func(f types.Field) string { return f.Name })
}
