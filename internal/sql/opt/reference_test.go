package opt

import (
	"fmt"
	"maps"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A row gives values to columns, including those of enclosing queries.
type row map[expr.ColumnID]any

func (r row) with(other row) row {
	merged := maps.Clone(r)
	maps.Copy(merged, other)
	return merged
}

func (r row) values(columns []expr.Column) []any {
	return each(columns, func(c expr.Column) any { return r[c.ID] })
}

func rowOf(columns []expr.Column, values []any) row {
	r := row{}
	for i, c := range columns {
		r[c.ID] = values[i]
	}
	return r
}

// A reference runs any plan, optimised or not, a row at a time and by the
// definition of each node. It panics with the error of a query that fails, and
// with a string if the plan is malformed.
type reference struct {
	programs map[*expr.Expr]*expr.Program
	previous map[int][][]any
}

// answer returns the rows of a plan as text, sorted unless the plan sorts them.
func answer(n plan.Node) (lines []string, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *types.Error:
			err = failure
		default:
			err = fmt.Errorf("malformed plan: %v", failure)
		}
	}()
	x := &reference{map[*expr.Expr]*expr.Program{}, map[int][][]any{}}
	lines = each(x.tuples(n, row{}), func(values []any) string { return fmt.Sprint(values) })
	if !sorted(n) {
		slices.Sort(lines)
	}
	return lines, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (x *reference) eval(e *expr.Expr, r row) any {
	columns := distinctColumns(e)
	batch := &vec.Batch{Len: 1, Columns: each(columns, func(c expr.Column) *vec.Vector {
		value, ok := r[c.ID]
		if !ok || value == nil && !c.Nullable {
			panic(fmt.Sprintf("%s is missing (%t) or wrongly null in %s", c, !ok, e))
		}
		return vec.Of(c.Type, value)
	})}
	if isRef(e) {
		return r[e.Column.ID]
	}
	program := memoised(x.programs, e, func() *expr.Program { return must(expr.Compile([]*expr.Expr{e}, columns, 0)) })
	return must(program.Eval(batch))[0].Get(0)
}

func (x *reference) evalAll(exprs []*expr.Expr, r row) []any {
	return each(exprs, func(e *expr.Expr) any { return x.eval(e, r) })
}

func (x *reference) holds(condition *expr.Expr, r row) bool {
	return all(expr.Conjuncts(condition), func(c *expr.Expr) bool { return x.eval(c, r) == true })
}

func (x *reference) tuples(n plan.Node, outer row) [][]any {
	columns := n.Columns()
	return each(x.run(n, outer), func(r row) []any { return r.values(columns) })
}

// run returns the rows of n, each with the outer values.
func (x *reference) run(n plan.Node, outer row) (rows []row) {
	columns := n.Columns()
	if len(setOf(columns)) < len(columns) {
		panic("repeated columns in " + plan.Describe(n))
	}
	emit := func(values ...[]any) { rows = append(rows, outer.with(rowOf(columns, slices.Concat(values...)))) }
	switch n := n.(type) {
	case *plan.Scan:
		for _, values := range n.Table.(*table).rows {
			if read := pick(values, n.Fields); x.holds(expr.And(n.Filters...), rowOf(n.Read, read)) {
				emit(read)
			}
		}
	case *plan.Values:
		for _, exprs := range n.Rows {
			emit(x.evalAll(exprs, outer))
		}
	case *plan.Project:
		for _, r := range x.run(n.Input, outer) {
			emit(x.evalAll(plan.ExprsOf(n.Exprs), r))
		}
	case *plan.Expand:
		for _, r := range x.run(n.Input, outer) {
			for _, exprs := range n.Rows {
				emit(x.evalAll(exprs, r))
			}
		}
	case *plan.Filter:
		return where(x.run(n.Input, outer), func(r row) bool { return x.holds(n.Condition, r) })
	case *plan.Sort:
		return slices.SortedStableFunc(slices.Values(x.run(n.Input, outer)), x.comparer(n.Keys))
	case *plan.Limit:
		rows = x.run(n.Input, outer)
		if rows = rows[min(int(n.Offset), len(rows)):]; n.Count >= 0 {
			rows = rows[:min(int(n.Count), len(rows))]
		}
	case *plan.Union:
		for _, part := range n.Parts {
			if len(part.Columns()) != len(columns) {
				panic("a part does not match " + plan.Describe(n))
			}
			for _, values := range x.tuples(part, outer) {
				emit(values)
			}
		}
	case *plan.Reuse:
		for _, values := range x.tuples(n.Definition.Plan, row{}) {
			emit(pick(values, n.Fields))
		}
	case *plan.Recursive:
		for level := x.tuples(n.Anchor, outer); len(level) > 0; level = x.tuples(n.Step, outer) {
			for _, values := range level {
				emit(values)
			}
			x.previous[n.ID] = level
		}
	case *plan.Previous:
		for _, values := range x.previous[n.ID] {
			emit(values)
		}
	case *plan.Aggregate:
		keys := plan.ExprsOf(n.Keys)
		groups := x.groups(x.run(n.Input, outer), keys)
		if len(keys) == 0 && len(groups) == 0 {
			groups = [][]row{nil}
		}
		for _, group := range groups {
			emit(each(keys, func(key *expr.Expr) any { return x.eval(key, group[0]) }),
				each(n.Aggregations, func(a plan.Aggregation) any { return x.aggregate(a, group) }))
		}
	case *plan.Window:
		return x.window(n, outer)
	case *plan.Join:
		return x.join(n, outer)
	default:
		panic("no reference for " + plan.Describe(n))
	}
	return rows
}

func (x *reference) comparer(keys []plan.SortKey) func(a, b row) int {
	return func(a, b row) int {
		for _, key := range keys {
			u, v := x.eval(key.Expr, a), x.eval(key.Expr, b)
			switch {
			case u == nil && v == nil:
			case u == nil || v == nil:
				return map[bool]int{true: -1, false: 1}[key.NullsFirst == (u == nil)]
			case u != v:
				return map[bool]int{true: -1, false: 1}[key.Descending] * types.Compare(key.Expr.Type, u, v)
			}
		}
		return 0
	}
}

func (x *reference) groups(rows []row, keys []*expr.Expr) (groups [][]row) {
	index := map[string]int{}
	for _, r := range rows {
		i := memoised(index, fmt.Sprint(x.evalAll(keys, r)), func() int {
			groups = append(groups, nil)
			return len(groups) - 1
		})
		groups[i] = append(groups[i], r)
	}
	return groups
}

func (x *reference) aggregate(a plan.Aggregation, rows []row) any {
	rows = where(rows, func(r row) bool { return x.holds(a.Filter, r) })
	if a.Distinct {
		rows = each(x.groups(rows, a.Args), func(group []row) row { return group[0] })
	}
	accumulators, out := a.Fn.NewAccumulators(), vec.New(a.Fn.Result)
	accumulators.Grow(1)
	for _, r := range rows {
		must(0, accumulators.Update([]int32{0}, each(a.Args, func(arg *expr.Expr) *vec.Vector { return vec.Of(arg.Type, x.eval(arg, r)) })))
	}
	out.Reset(1)
	must(0, accumulators.Final(0, 1, out))
	return out.Get(0)
}

// window knows row_number, and aggregates of a whole partition.
func (x *reference) window(n *plan.Window, outer row) (rows []row) {
	for _, partition := range x.groups(x.run(n.Input, outer), n.Partition) {
		slices.SortStableFunc(partition, x.comparer(n.Order))
		for i, r := range partition {
			for _, f := range n.Functions {
				if r[f.Column.ID] = int32(i + 1); f.Fn.Name != "row_number" {
					r[f.Column.ID] = x.aggregate(plan.Aggregation{Fn: f.Fn, Args: f.Args, Filter: f.Filter}, partition)
				}
			}
		}
		rows = append(rows, partition...)
	}
	return rows
}

func (x *reference) join(j *plan.Join, outer row) (rows []row) {
	padded := func(r row, side plan.Node) row {
		return r.with(rowOf(side.Columns(), make([]any, len(side.Columns()))))
	}
	var rights []row
	if !j.Dependent {
		rights = x.run(j.Right, outer)
	}
	used := map[int]bool{}
	for _, left := range x.run(j.Left, outer) {
		if j.Dependent {
			rights = x.run(j.Right, left)
		}
		var pairs []row
		var mark any = false
		for i, right := range rights {
			if pair := left.with(right); x.holds(j.Condition, pair) {
				pairs, used[i] = append(pairs, pair), true
				if in := x.eval(expr.And(j.In), pair); mark != true && in != false {
					mark = in
				}
			}
		}
		switch {
		case j.Kind == plan.Mark:
			rows = append(rows, left.with(row{j.Mark.ID: mark}))
		case j.Kind == plan.Semi || j.Kind == plan.Anti:
			if mark == (j.Kind == plan.Semi) {
				rows = append(rows, left)
			}
		case j.Kind == plan.Single && len(pairs) > 1:
			panic(types.Errorf("SCALAR_SUBQUERY_TOO_MANY_ROWS", "There are too many rows."))
		case len(pairs) == 0 && j.Kind != plan.Inner && j.Kind != plan.RightOuter:
			rows = append(rows, padded(left, j.Right))
		default:
			rows = append(rows, pairs...)
		}
	}
	for i, right := range rights {
		if !used[i] && (j.Kind == plan.RightOuter || j.Kind == plan.FullOuter) {
			rows = append(rows, padded(right, j.Left))
		}
	}
	return rows
}
