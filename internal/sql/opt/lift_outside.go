package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// liftOutside moves each call of a [plan.Outside] scalar or window function into a pipe
// beneath its node. It runs last, so until then such a call is pruned, merged and left
// above filters like any other.
//
// As in Spark, a call is computed for every row of its node's input, even within a
// CASE, unless it is [plan.Guarded]. Only a filter's conjuncts guard all those after them.
func (o *optimizer) liftOutside(n plan.Node) plan.Node {
	return o.liftOwn(o.mapInputs(n, o.liftOutside))
}

// liftOwn lifts the calls of one node.
func (o *optimizer) liftOwn(n plan.Node) plan.Node {
	if w, ok := n.(*plan.Window); ok && slices.ContainsFunc(w.Functions, isOutsideWindow) {
		return o.liftWindow(w)
	}
	if !anyExpr(n, callsOutside) {
		return n
	}
	switch n := n.(type) {
	case *plan.Filter:
		return o.liftFilter(n.Input, expr.Conjuncts(n.Condition))
	case *plan.Join:
		return o.liftJoin(n)
	case *plan.Values:
		return o.liftOwn(&plan.Expand{Input: &plan.Values{Rows: [][]*expr.Expr{nil}}, Output: n.Output, Rows: n.Rows})
	}
	l := lifter{optimizer: o, node: n.Inputs()[0]}
	n = plan.MapExprs(n, l.lift)
	return plan.WithInputs(n, []plan.Node{l.finish()})
}

func outsideOf(f *fn.Bound) plan.Outside { return plan.OutsideOf(f.Call.User) }

func isOutsideCall(e *expr.Expr) bool { return e.Op == expr.OpCall && outsideOf(e.Fn) != nil }

func callsOutside(e *expr.Expr) bool { return e != nil && e.Any(isOutsideCall) }

func (o *optimizer) liftFilter(input plan.Node, conjuncts []*expr.Expr) plan.Node {
	l := lifter{optimizer: o, node: input}
	for len(conjuncts) > 0 {
		conjuncts = each(conjuncts, l.computed)
		var ready []*expr.Expr
		ready, conjuncts = split(conjuncts, func(c *expr.Expr) bool { return !callsOutside(c) })
		l.node = filtered(l.node, ready)
		if len(conjuncts) > 0 {
			first := l.lift(conjuncts[0])
			l.node, conjuncts = &plan.Filter{Input: l.finish(), Condition: first}, conjuncts[1:]
		}
	}
	return l.node
}

// liftJoin computes each call on the side that it reads. One that reads both can only
// filter the pairs of an inner join.
func (o *optimizer) liftJoin(j *plan.Join) plan.Node {
	left, right := o.columnSet(j.Left), o.columnSet(j.Right)
	readsBoth := func(c *expr.Expr) bool {
		return c.Any(func(e *expr.Expr) bool { return isOutsideCall(e) && left.touches(e) && right.touches(e) })
	}
	var above []*expr.Expr
	if j.Kind == plan.Inner && anyExpr(j, readsBoth) {
		var on []*expr.Expr
		on, above = split(expr.Conjuncts(j.Condition), func(c *expr.Expr) bool { return !readsBoth(c) })
		j = plan.With(j, func(j *plan.Join) { j.Condition = conditionOf(on) })
	}
	if anyExpr(j, readsBoth) {
		o.fail(types.Errorf("UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE", "Only in the condition of an inner join can a user-defined function read both sides."))
		return j
	}
	l, r := lifter{optimizer: o, node: j.Left}, lifter{optimizer: o, node: j.Right}
	var onItsSide func(e *expr.Expr) *expr.Expr
	onItsSide = func(e *expr.Expr) *expr.Expr {
		switch {
		case !callsOutside(e):
			return e
		case !right.touches(e):
			return l.lift(e)
		case !left.touches(e):
			return r.lift(e)
		}
		return e.WithArgs(each(e.Args, onItsSide))
	}
	lifted := plan.MapExprs(j, onItsSide)
	return o.liftFilter(plan.WithInputs(lifted, []plan.Node{l.finish(), r.finish()}), above)
}

// outermostCalls replaces each outside call that is within no other.
func outermostCalls(e *expr.Expr, replace func(*expr.Expr) *expr.Expr) *expr.Expr {
	if isOutsideCall(e) {
		return replace(e)
	}
	if args := each(e.Args, func(arg *expr.Expr) *expr.Expr { return outermostCalls(arg, replace) }); !slices.Equal(args, e.Args) {
		return e.WithArgs(args)
	}
	return e
}

// A lifter gathers calls into as few pipes as it can, to go over one node.
type lifter struct {
	*optimizer
	node   plan.Node
	pipes  []*plan.Pipe // lowest first, with no inputs yet
	lifted []plan.Named
}

// lift returns e with a column in the place of each outside call.
func (l *lifter) lift(e *expr.Expr) *expr.Expr { return l.liftWhere(expr.True, e) }

// computed is lift for only those calls that have been lifted already.
func (l *lifter) computed(e *expr.Expr) *expr.Expr {
	return outermostCalls(e, func(call *expr.Expr) *expr.Expr {
		if i := slices.IndexFunc(l.lifted, func(n plan.Named) bool { return n.Expr.Equal(call) }); i >= 0 && call.Deterministic() {
			return expr.Ref(l.lifted[i].Column)
		}
		return call
	})
}

func (l *lifter) liftCall(guard, e *expr.Expr) *expr.Expr {
	if known := l.computed(e); known != e {
		return known
	}
	if !isGuarded(e.Fn) {
		guard = expr.True
	}
	fns, args := []*fn.Bound{e.Fn}, e.Args
	for len(args) == 1 && isOutsideCall(l.computed(args[0])) && fns[0].Call.User.Keywords == nil && outsideOf(fns[0]).Chains(outsideOf(args[0].Fn)) {
		fns, args = slices.Insert(fns, 0, args[0].Fn), args[0].Args
	}
	args = each(args, func(arg *expr.Expr) *expr.Expr { return l.liftWhere(guard, arg) })
	pipe := l.pipeFor(outsideOf(fns[0]), append(args, guard))
	result := l.named(e.Fn.Call.User.Name, e)
	if guard == expr.True {
		l.lifted = append(l.lifted, result)
	} else {
		result.Column.Nullable = true
	}
	addCall(pipe, guardedCall(pipe, guard, fns, args), result.Column)
	return reached(result.Column, e)
}

// pipeFor returns the lowest pipe that can take a call, above those that make its arguments.
func (l *lifter) pipeFor(f plan.Outside, args []*expr.Expr) *plan.Pipe {
	var found *plan.Pipe
	for _, pipe := range slices.Backward(l.pipes) {
		if slices.ContainsFunc(args, setOf(pipe.Made).touches) {
			break
		}
		if pipe.Calls[0].Outside().Shares(f) {
			found = pipe
		}
	}
	if found == nil {
		found = new(plan.Pipe)
		l.pipes = append(l.pipes, found)
	}
	return found
}

// finish returns the node, beneath the pipes so far.
func (l *lifter) finish() plan.Node {
	for _, pipe := range l.pipes {
		pipe.Input, l.node = l.node, pipe
	}
	l.pipes = nil
	return l.node
}

func addCall(pipe *plan.Pipe, call plan.PipeCall, result expr.Column) {
	pipe.Calls, pipe.Made = append(pipe.Calls, call), append(pipe.Made, result)
}

// sent returns the positions of some arguments in a pipe, which sends each only once.
func sent(pipe *plan.Pipe, args []*expr.Expr) []int {
	return each(args, func(arg *expr.Expr) int {
		at := slices.IndexFunc(pipe.Args, arg.Equal)
		if at < 0 || volatile(arg) {
			at, pipe.Args = len(pipe.Args), append(pipe.Args, arg)
		}
		return at
	})
}
