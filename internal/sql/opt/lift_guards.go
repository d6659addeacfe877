package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
)

// A guard is a condition that is true for the rows which reach an expression, and else false.

func isGuarded(f *fn.Bound) bool {
	_, ok := outsideOf(f).(plan.Guarded)
	return ok
}

func callsGuarded(e *expr.Expr) bool {
	return e.Any(func(e *expr.Expr) bool { return e.Op == expr.OpCall && isGuarded(e.Fn) })
}

// liftWhere is lift for an expression that only some rows reach.
func (l *lifter) liftWhere(guard, e *expr.Expr) *expr.Expr {
	if isOutsideCall(e) {
		return l.liftCall(guard, e)
	} else if !callsOutside(e) {
		return e
	}
	args := slices.Clone(e.Args)
	for i := 0; i < len(args); i++ {
		args[i] = l.liftWhere(guard, args[i])
		if e.Op == expr.OpCall || !slices.ContainsFunc(args[i+1:], callsGuarded) {
			continue
		}
		args[i] = l.settled(guard, args[i])
		isTrue, notTrue := expr.Coalesce(args[i], expr.False), expr.Case(args[i], expr.False, expr.True)
		switch e.Op {
		case expr.OpAnd:
			guard = expr.And(guard, expr.Coalesce(args[i], expr.True))
		case expr.OpOr:
			guard = expr.And(guard, notTrue)
		case expr.OpCoalesce:
			guard = expr.And(guard, expr.Must("isnull", args[i]))
		case expr.OpCase:
			i++
			args[i] = l.liftWhere(expr.And(guard, isTrue), args[i])
			guard = expr.And(guard, notTrue)
		}
	}
	return e.WithArgs(args)
}

// settled computes e only once if it is random, since a guard is to repeat it.
func (l *lifter) settled(guard, e *expr.Expr) *expr.Expr {
	if !volatile(e) {
		return e
	}
	once := l.named("condition", onlyWhere(guard, e))
	l.node = l.extended(l.finish(), once)
	return reached(once.Column, e)
}

// reached refers to a column that has the value of e in every row that reaches e.
func reached(c expr.Column, e *expr.Expr) *expr.Expr {
	c.Nullable = e.Nullable
	return expr.Ref(c)
}

func onlyWhere(guard, e *expr.Expr) *expr.Expr {
	if guard == expr.True || isRef(e) || e.Op == expr.OpLiteral {
		return e
	}
	return expr.Case(guard, e, expr.Literal(e.Type, nil))
}

// guardedCall has a pipe send the arguments of a call, and its guard.
func guardedCall(pipe *plan.Pipe, guard *expr.Expr, fns []*fn.Bound, args []*expr.Expr) plan.PipeCall {
	call := plan.PipeCall{Fns: fns, Args: sent(pipe, each(args, func(arg *expr.Expr) *expr.Expr { return onlyWhere(guard, arg) }))}
	if guard != expr.True {
		call.Guard = &sent(pipe, []*expr.Expr{guard})[0]
	}
	return call
}

// evenOfNoRows is for an aggregate with no keys, whose calls stand for some of the original's. A pipe
// has no group if there are no rows, so then a second one asks each guarded function for its result.
func (o *optimizer) evenOfNoRows(a *plan.Aggregate, original []plan.Aggregation) plan.Node {
	count := o.aggregation("count", expr.True)
	none := expr.Must("=", expr.Ref(count.Column), expr.Literal(count.Column.Type, int64(0)))
	pipe := &plan.Pipe{Input: a}
	results := plan.Pass(a.Columns())
	for i, call := range original {
		if isGuarded(call.Fn) {
			ofRows, ofNone := o.IDs.New(call.Column.Name, call.Column.Type, true), o.IDs.New(call.Column.Name, call.Column.Type, true)
			addCall(pipe, guardedCall(pipe, none, []*fn.Bound{call.Fn}, nil), ofNone)
			a.Aggregations[i].Column, results[i].Expr = ofRows, expr.Coalesce(expr.Ref(ofRows), expr.Ref(ofNone))
		}
	}
	a.Aggregations = append(a.Aggregations, count)
	return &plan.Project{Input: pipe, Exprs: results}
}
