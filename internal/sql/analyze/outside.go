package analyze

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
)

// A TableBinder is the binder of a table function that is [plan.Outside].
type TableBinder interface {
	// Resolve returns what a call comes to. table is the position of its table argument,
	// or -1.
	Resolve(ctx context.Context, call fn.Call, table int) (*TableCall, error)
}

// A TableCall is the function to bind for a call, and what that needs of its table.
type TableCall struct {
	Function *fn.User
	Needs    ast.TableArgument // without a Query
	Select   []ast.Expr        // in place of the table's columns, if not nil
}

// outsideCall checks a call of an outside function, and returns it with only
// positional arguments. Any other call is returned as it is.
func (c *clause) outsideCall(n *ast.Call) *ast.Call {
	user := c.user(n)
	switch {
	case plan.OutsideOf(user) == nil:
		return n
	case len(c.variables) > 0:
		c.fail("UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF", "The user-defined function %s cannot be called within a lambda.", quoted(user.Name))
	case n.Distinct || n.Filter != nil:
		c.checkSyntax(n, nil)
	}
	call := *n
	call.User, call.Args = c.withKeywords(user, n.Args)
	return &call
}

// withKeywords moves the names of arguments into the function.
func (a *analyzer) withKeywords(user *fn.User, args []ast.Expr) (*fn.User, []ast.Expr) {
	named, args := *user, slices.Clone(args)
	for i, arg := range args {
		keyword, ok := arg.(*ast.NamedArgument)
		switch {
		case !ok && named.Keywords != nil:
			a.fail("UNEXPECTED_POSITIONAL_ARGUMENT", "In the call of %s, an argument with no name follows %s.", quoted(user.Name), quoted(named.Keywords[0]))
		case !ok:
		case slices.Contains(named.Keywords, keyword.Name):
			a.fail("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE", "The call of %s names %s twice.", quoted(user.Name), quoted(keyword.Name))
		default:
			args[i], named.Keywords = keyword.Value, append(named.Keywords, keyword.Name)
		}
	}
	if named.Keywords != nil {
		named.Identity += fmt.Sprintf("%q", named.Keywords)
	}
	return &named, args
}

// userCallText is callText, with the names of arguments.
func userCallText(user *fn.User, args []value) func() string {
	args = slices.Clone(args)
	for i, keyword := range user.Keywords {
		arg := &args[len(args)-len(user.Keywords)+i]
		text := arg.text
		arg.text = func() string { return keyword + " => " + text() }
	}
	return callText(user.Name, args)
}

func (a *analyzer) pipe(n *ast.Pipe) relation {
	c := a.clause(a.whole(n.Input), inOn)
	pipe := &plan.Pipe{Pairing: plan.Unpaired, Grouped: n.Grouped, Barrier: n.Barrier}
	args := exprsOf(c.arguments(n.Args))
	var keys []plan.Named // computed once, since they are arguments too
	for _, key := range n.Keys {
		keys = append(keys, a.define("key", c.sortKey(ast.SortKey{Expr: key}, c.bind(key)).Expr))
	}
	for _, key := range n.Order {
		pipe.Order = append(pipe.Order, c.sortKey(key, c.bind(key.Expr)))
	}
	pipe.Input, pipe.Keys = extended(c.applyAll(c.input.node), keys...), expr.Refs(plan.ColumnsOf(keys))
	return a.piped(pipe, n.Function, append(args, pipe.Keys...))
}

// piped completes a pipe with one call, whose columns are all that the relation shows.
func (a *analyzer) piped(pipe *plan.Pipe, user *fn.User, args []*expr.Expr) relation {
	bound, args := a.bindFunction(fn.Call{Name: user.Name, User: user, Seed: rand.Int64()}, args)
	pipe.Args, pipe.Calls = args, []plan.PipeCall{{Fns: []*fn.Bound{bound}, Args: indexes(len(args))}}
	pipe.Made = mapped(bound.Result.Fields, a.columnFor)
	r := relation{node: pipe, visible: attributesOf(pipe.Made, nil)}
	for i, f := range bound.Result.Fields {
		r.visible[i].metadata = f.Metadata
	}
	return r
}

// userTableFunction binds a call over the rows of its table argument, or else over one row.
func (a *analyzer) userTableFunction(user *fn.User, nodes []ast.Expr) relation {
	user, nodes = a.withKeywords(user, nodes)
	at := slices.IndexFunc(nodes, is[*ast.TableArgument])
	table := ast.TableArgument{Query: &ast.OneRow{}}
	if at >= 0 {
		table = *nodes[at].(*ast.TableArgument)
		if slices.ContainsFunc(nodes[at+1:], is[*ast.TableArgument]) {
			a.fail("TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS", "%s can take only one table.", quoted(user.Name))
		}
	}
	rows, others := a.clause(a.whole(table.Query), inOn), a.clause(relation{}, inOn)
	args := make([]*expr.Expr, len(nodes))
	for i, n := range nodes {
		if i == at {
			args[i] = rows.structOf(mapped(rows.input.visible, valueOf))
		} else {
			args[i] = others.bind(n).Expr
		}
	}
	call, err := user.Binder.(TableBinder).Resolve(a.Context, fn.Call{User: user, Env: a.Env, Args: expr.ArgsOf(args)}, at)
	a.check(err)
	if at >= 0 && call.Select != nil {
		args[at] = rows.structOf(mapped(call.Select, rows.bind))
	}
	if needs := call.Needs; needs.Single || needs.Partition != nil || needs.Order != nil {
		switch {
		case table.Single || len(table.Partition) > 0:
			a.fail("TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL", "%s partitions its table itself, so the call cannot.", quoted(user.Name))
		case needs.Single == (needs.Partition != nil):
			a.fail("TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INVALID", "%s must ask either for a single partition or for keys to partition by.", quoted(user.Name))
		}
		table = needs
	}
	pipe := &plan.Pipe{Pairing: plan.Numbered, Grouped: table.Single || len(table.Partition) > 0}
	for _, key := range table.Partition {
		pipe.Keys = append(pipe.Keys, rows.sortKey(ast.SortKey{Expr: key}, rows.bind(key)).Expr)
	}
	for _, key := range table.Order {
		pipe.Order = append(pipe.Order, rows.sortKey(key, rows.bind(key.Expr)))
	}
	pipe.Input = others.applyAll(rows.applyAll(rows.input.node))
	return a.piped(pipe, call.Function, args)
}
