package opt

import (
	"runtime"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// deepPlans each add a level to a plan whose first column is an INT.
var deepPlans = map[string]func(n plan.Node, first expr.Column, scan func() plan.Node, ids *expr.IDs, level int) (plan.Node, expr.Column){
	"filters": func(n plan.Node, first expr.Column, _ func() plan.Node, _ *expr.IDs, level int) (plan.Node, expr.Column) {
		return &plan.Filter{Input: n, Condition: expr.Must("<", expr.Ref(first), integer(level))}, first
	},
	"filtered projections": func(n plan.Node, first expr.Column, _ func() plan.Node, ids *expr.IDs, level int) (plan.Node, expr.Column) {
		next := ids.New("next", types.Int, true)
		n = &plan.Project{Input: n, Exprs: []plan.Named{{Column: next, Expr: expr.Must("+", expr.Ref(first), expr.Ref(first))}}}
		return &plan.Filter{Input: n, Condition: expr.Must("<", expr.Ref(next), integer(level))}, next
	},
	"projections": func(n plan.Node, first expr.Column, _ func() plan.Node, ids *expr.IDs, _ int) (plan.Node, expr.Column) {
		next := ids.New("next", types.Int, true)
		return &plan.Project{Input: n, Exprs: []plan.Named{{Column: next, Expr: expr.Must("+", expr.Ref(first), integer(1))}}}, next
	},
	"unions": func(n plan.Node, _ expr.Column, scan func() plan.Node, ids *expr.IDs, _ int) (plan.Node, expr.Column) {
		next := ids.New("next", types.Int, true)
		return &plan.Union{Parts: []plan.Node{n, scan()}, Output: []expr.Column{next}}, next
	},
	"semi joins": func(n plan.Node, first expr.Column, scan func() plan.Node, _ *expr.IDs, _ int) (plan.Node, expr.Column) {
		right := scan()
		return &plan.Join{Kind: plan.Semi, Left: n, Right: right, Condition: expr.Must("=", expr.Ref(first), expr.Ref(right.Columns()[0]))}, first
	},
	"projected joins": func(n plan.Node, first expr.Column, scan func() plan.Node, _ *expr.IDs, _ int) (plan.Node, expr.Column) {
		right := scan()
		n = &plan.Join{Left: n, Right: right, Condition: expr.Must("=", expr.Ref(first), expr.Ref(right.Columns()[0]))}
		return &plan.Project{Input: n, Exprs: plan.Pass(right.Columns())}, right.Columns()[0]
	},
	"definitions": func(n plan.Node, _ expr.Column, _ func() plan.Node, ids *expr.IDs, _ int) (plan.Node, expr.Column) {
		d, next := &plan.Definition{Name: "level", Plan: n}, ids.New("next", types.Int, true)
		use := func() plan.Node {
			return &plan.Reuse{Definition: d, Output: []expr.Column{ids.New("use", types.Int, true)}, Fields: []int{0}}
		}
		return &plan.Union{Parts: []plan.Node{use(), use()}, Output: []expr.Column{next}}, next
	},
}

func integer(x int) *expr.Expr { return expr.Literal(types.Int, int32(x)) }

// Memory allocated stands in for time, which a test cannot rely on.
func TestDeepPlansTakeLinearWork(t *testing.T) {
	source := scriptTables()[0]
	for name, addLevel := range deepPlans {
		allocated := func(depth int) float64 {
			ids := &expr.IDs{}
			scan := func() plan.Node {
				return &plan.Scan{Table: source, Read: []expr.Column{ids.New("a", types.Int, true)}, Fields: []int{0}, Emit: 1}
			}
			root := scan()
			first := root.Columns()[0]
			for level := range depth {
				root, first = addLevel(root, first, scan, ids, level)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if _, err := Optimize(Config{Context: t.Context(), IDs: ids, Env: testEnv}, root); err != nil {
				t.Fatal(err)
			}
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		t.Run(name, func(t *testing.T) {
			if growth := allocated(1200) / allocated(300); growth > 7 {
				t.Errorf("four times the depth took %.1f times the memory", growth)
			}
		})
	}
}

func BenchmarkOptimize(b *testing.B) {
	root, config, err := analyzed(scriptTables(), `
		SELECT brand, sum(price) FROM sales s, items i, stores r, days d, t, u, v
		WHERE s.item = i.item AND s.store = r.store AND s.day = d.day AND month = 3 AND city = t.a AND t.b = u.b AND u.c = v.c
		AND price > (SELECT avg(price) FROM sales WHERE item = i.item) GROUP BY brand ORDER BY 2 LIMIT 10`)
	for b.Loop() && err == nil {
		_, err = Optimize(config, root)
	}
	if err != nil {
		b.Fatal(err)
	}
}
