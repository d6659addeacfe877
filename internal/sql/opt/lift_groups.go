package opt

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

func isOutsideAggregation(a plan.Aggregation) bool { return outsideOf(a.Fn) != nil }

func isOutsideWindow(w plan.WindowFunction) bool { return outsideOf(w.Fn) != nil }

// liftAggregates gives outside aggregate functions to a pipe. They have no partial
// results, so it runs before the rules that split an aggregate.
func (o *optimizer) liftAggregates(n plan.Node) plan.Node {
	n = o.mapInputs(n, o.liftAggregates)
	a, ok := n.(*plan.Aggregate)
	if !ok || !slices.ContainsFunc(a.Aggregations, isOutsideAggregation) {
		return n
	}
	pipe := &plan.Pipe{Input: a.Input, Grouped: true}
	pipe.Input, pipe.Keys = o.asColumns(a.Input, plan.ExprsOf(a.Keys))
	keys := assigned(plan.ColumnsOf(a.Keys), pipe.Keys)
	add := func(call plan.Aggregation, result expr.Column) {
		guard := expr.True
		if call.Filter != nil && isGuarded(call.Fn) { // which only a pivot gives it
			guard = expr.Coalesce(call.Filter, expr.False)
		} else if call.Filter != nil {
			o.fail(types.Errorf("UNSUPPORTED_FEATURE.PANDAS_UDAF_IN_PIVOT", "A pivot cannot use the user-defined aggregate `%s`.", call.Fn.Call.User.Name))
		}
		addCall(pipe, guardedCall(pipe, guard, []*fn.Bound{call.Fn}, call.Args), result)
	}
	mayHaveNoRows := len(keys) == 0 && slices.ContainsFunc(a.Aggregations, func(call plan.Aggregation) bool { return isGuarded(call.Fn) })
	if all(a.Aggregations, isOutsideAggregation) { // each result goes with its group's first row
		pipe.Pairing = plan.Numbered
	}
	if pipe.Pairing == plan.Numbered && !mayHaveNoRows {
		for _, call := range a.Aggregations {
			add(call, call.Column)
		}
		return &plan.Project{Input: pipe, Exprs: append(keys, plan.Pass(pipe.Made)...)}
	}
	// Otherwise every row gets its group's results, and then goes on to the other functions.
	calls := each(a.Aggregations, func(call plan.Aggregation) plan.Aggregation {
		if !isOutsideAggregation(call) {
			return call
		}
		result := o.IDs.New(call.Column.Name, call.Column.Type, true)
		add(call, result)
		first := o.aggregation("first", expr.Ref(result))
		first.Column = call.Column
		return first
	})
	lifted := &plan.Aggregate{Input: pipe, Keys: keys, Aggregations: calls}
	if mayHaveNoRows {
		return o.evenOfNoRows(lifted, a.Aggregations)
	}
	return lifted
}

// asColumns returns a node that computes some expressions once, and their columns.
func (o *optimizer) asColumns(n plan.Node, exprs []*expr.Expr) (plan.Node, []*expr.Expr) {
	var added []plan.Named
	refs := each(exprs, func(e *expr.Expr) *expr.Expr {
		if isRef(e) {
			return e
		}
		added = append(added, o.named("key", e))
		return expr.Ref(added[len(added)-1].Column)
	})
	return o.extended(n, added...), refs
}

// liftWindow gives a window's outside functions to a pipe. The engine still finds each
// frame: it numbers the rows, and takes the least and greatest number within it.
func (o *optimizer) liftWindow(w *plan.Window) plan.Node {
	pipe := &plan.Pipe{Grouped: true, Order: w.Order}
	input, keys := o.asColumns(w.Input, w.Partition)
	number := o.windowed(plan.Frame{End: plan.Bound{Kind: plan.CurrentRow}}, "row_number")
	var own, inRows, inRange []plan.WindowFunction
	for _, f := range w.Functions {
		if !isOutsideWindow(f) {
			own = append(own, f)
			continue
		}
		call := plan.PipeCall{Fns: []*fn.Bound{f.Fn}, Args: sent(pipe, f.Args)}
		if f.Frame.Start.Kind != plan.Unbounded || f.Frame.End.Kind != plan.Unbounded {
			first, last := o.windowed(f.Frame, "min", expr.Ref(number.Column)), o.windowed(f.Frame, "max", expr.Ref(number.Column))
			call.Frame = sent(pipe, expr.Refs([]expr.Column{first.Column, last.Column}))
			if f.Frame.Range {
				inRange = append(inRange, first, last)
			} else {
				inRows = append(inRows, first, last)
			}
		}
		addCall(pipe, call, f.Column)
	}
	if inRows != nil || inRange != nil {
		own, pipe.Order = append(own, number), []plan.SortKey{{Expr: expr.Ref(number.Column)}}
	}
	pipe.Input, pipe.Keys = o.liftOwn(input), keys
	for _, next := range []*plan.Window{{Order: w.Order, Functions: own}, {Order: w.Order, Functions: inRange}, {Order: pipe.Order, Functions: inRows}} {
		if next.Functions != nil {
			next.Input, next.Partition = pipe.Input, keys
			pipe.Input = o.liftOwn(next)
		}
	}
	return o.liftOwn(pipe)
}

func (o *optimizer) windowed(frame plan.Frame, name string, args ...*expr.Expr) plan.WindowFunction {
	call := o.aggregation(name, args...)
	return plan.WindowFunction{Column: call.Column, Fn: call.Fn, Args: call.Args, Frame: frame}
}
