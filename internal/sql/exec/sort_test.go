package exec_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/exec/exectest"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

func TestSortIsAStableSortInAnyMemory(t *testing.T) {
	var ids expr.IDs
	position := ids.New("position", types.Long, false)
	columns := []expr.Column{
		position, ids.New("int", types.Int, true), ids.New("double", types.Double, true),
		ids.New("text", types.String, true), ids.New("decimal", types.Decimal(38, 0), true),
	}
	doubles := []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0, -1.5, 2}
	spills := 0
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows := make([][]any, []int{0, 30, 9000}[seed%3])
		for i := range rows {
			rows[i] = []any{
				int64(i), random.Int32N(40) - 20, doubles[random.IntN(len(doubles))],
				strings.Repeat("ab\x00", random.IntN(7)) + "xy"[:random.IntN(3)], types.Int128{Lo: random.Uint64N(4), Hi: random.Int64N(3) - 1},
			}
			if c := random.IntN(12); c > 0 && c < len(columns) {
				rows[i][c] = nil
			}
		}
		var keys []plan.SortKey
		for _, c := range random.Perm(len(columns) - 1)[:1+random.IntN(3)] {
			keys = append(keys, plan.SortKey{Expr: expr.Ref(columns[1+c]), Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0})
		}
		want := slices.Clone(rows)
		slices.SortStableFunc(want, func(a, b []any) int { return compareRows(keys, columns, a, b) })

		for _, memory := range []int64{1 << 10, 1 << 30} {
			for _, top := range []int{0, 7} {
				task := exectest.NewTask(t, memory)
				got, err := exectest.Rows(task, &exec.Sort{Input: exectest.InputOf(columns, rows, 70), Keys: keys, Top: top})
				n := len(want)
				if top > 0 {
					n = min(n, top)
				}
				if err != nil || len(got) < n || len(got) > len(want) ||
					!slices.EqualFunc(got[:n], want[:n], func(a, b []any) bool { return a[0] == b[0] }) {
					t.Fatalf("seed %d, memory %d, top %d, keys %v: %d rows in the wrong order, or %v", seed, memory, top, keys, len(got), err)
				}
				spills = max(spills, task.Spills())
			}
		}
	}
	if spills < 100 {
		t.Errorf("at most %d runs were spilled, too few to be merged in stages", spills)
	}
}

func compareRows(keys []plan.SortKey, columns []expr.Column, a, b []any) int {
	for _, key := range keys {
		at := expr.IndexOf(columns, key.Expr.Column.ID)
		order, reverse := types.Compare(key.Expr.Type, a[at], b[at]), key.Descending
		if a[at] == nil || b[at] == nil {
			reverse = !key.NullsFirst
		}
		if order != 0 && reverse {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}
