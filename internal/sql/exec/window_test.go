package exec_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/exec/exectest"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

var windowColumns = []expr.Column{
	{ID: 1, Name: "partition", Type: types.Long},
	{ID: 2, Name: "key", Type: types.Long, Nullable: true},
	{ID: 3, Name: "value", Type: types.Long, Nullable: true},
	{ID: 4, Name: "keep", Type: types.Boolean},
}

// A windowCase is one function over one frame, with offsets in RANGE kept in Bound.Rows too.
type windowCase struct {
	name                              string
	count                             int
	frame                             plan.Frame
	descending, ignoreNulls, filtered bool
}

func (c windowCase) operator(t *testing.T, rows [][]any, batchRows int) *exec.Window {
	refs := expr.Refs(windowColumns)
	count := expr.Literal(types.Int, int32(c.count))
	args := map[string][]*expr.Expr{
		"sum": {refs[2]}, "min": {refs[2]}, "first": {refs[2]}, "last": {refs[2]}, "ntile": {count},
		"lag": {refs[2], count, refs[1]}, "lead": {refs[2], count}, "nth_value": {refs[2], count},
	}[c.name]
	bound, args, err := expr.Bind(fn.Call{Name: c.name, IgnoreNulls: c.ignoreNulls}, args)
	if err != nil {
		t.Fatal(err)
	}
	f := plan.WindowFunction{Column: expr.Column{ID: 5, Type: bound.Result}, Fn: bound, Args: args, Frame: c.frame}
	for _, b := range []*plan.Bound{&f.Frame.Start, &f.Frame.End} {
		if c.frame.Range && b.Kind == plan.Offset {
			b.Key = expr.Must("+", refs[1], expr.Literal(types.Long, b.Rows*c.direction()))
		}
	}
	if c.filtered {
		f.Filter = refs[3]
	}
	return &exec.Window{Input: exectest.InputOf(windowColumns, rows, batchRows), Partition: refs[:1],
		Order: []plan.SortKey{{Expr: refs[1], Descending: c.descending, NullsFirst: true}}, Functions: []plan.WindowFunction{f}}
}

func (c windowCase) direction() int64 {
	if c.descending {
		return -1
	}
	return 1
}

// naive computes the function for row i of a partition from its definition.
func (c windowCase) naive(rows [][]any, i int) any {
	place := func(j int) int64 {
		if key, ok := rows[j][1].(int64); ok {
			return key * c.direction()
		}
		return -1 << 40
	}
	var before, through, groups int
	var framed, earlier, later []any
	for j, row := range rows {
		distance := int64(j - i)
		if c.frame.Range {
			distance = place(j) - place(i)
		}
		start, end := c.frame.Start, c.frame.End
		if c.frame.Range && rows[i][1] == nil {
			start.Rows, end.Rows = 0, 0
		}
		if place(j) < place(i) {
			before++
		}
		if place(j) <= place(i) {
			if through++; j == 0 || place(j) != place(j-1) {
				groups++
			}
		}
		if row[2] == nil && (c.ignoreNulls || c.name == "sum" || c.name == "min") || c.filtered && row[3] == false {
			continue
		}
		if (start.Kind == plan.Unbounded || distance >= start.Rows) && (end.Kind == plan.Unbounded || distance <= end.Rows) {
			framed = append(framed, row[2])
		}
		if j < i {
			earlier = append(earlier, row[2])
		} else if j > i {
			later = append(later, row[2])
		}
	}
	nth := func(values []any, n int, otherwise any) any {
		if n < 0 || n >= len(values) {
			return otherwise
		}
		return values[n]
	}
	switch c.name {
	case "row_number":
		return int32(i + 1)
	case "rank":
		return int32(before + 1)
	case "dense_rank":
		return int32(groups)
	case "percent_rank":
		return float64(before) / float64(max(len(rows)-1, 1))
	case "cume_dist":
		return float64(through) / float64(len(rows))
	case "ntile":
		tiles := make([]int32, len(rows))
		for j := range tiles {
			tiles[j] = int32(j%c.count + 1)
		}
		slices.Sort(tiles)
		return tiles[i]
	case "lag":
		return nth(earlier, len(earlier)-c.count, rows[i][1])
	case "lead":
		return nth(later, c.count-1, nil)
	case "nth_value":
		return nth(framed, c.count-1, nil)
	case "count":
		return int64(len(framed))
	case "last":
		return nth(framed, len(framed)-1, nil)
	}
	result := nth(framed, 0, nil)
	for j := 1; j < len(framed); j++ {
		if c.name == "sum" {
			result = result.(int64) + framed[j].(int64)
		} else if c.name == "min" {
			result = min(result.(int64), framed[j].(int64))
		}
	}
	return result
}

func TestWindowAgreesWithDefinitions(t *testing.T) {
	names := strings.Fields("sum min count first last lag lead nth_value row_number rank dense_rank percent_rank cume_dist ntile sum first last")
	for seed := range 20 * len(names) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		longest := []int{3, 12, 12, 80, 80, 80, 80, 900}[random.IntN(8)]
		bound := func() plan.Bound {
			if kind := plan.BoundKind(random.IntN(5)); kind < plan.Offset {
				return plan.Bound{Kind: kind}
			}
			return plan.Bound{Kind: plan.Offset, Rows: int64(random.IntN(2*longest) - longest)}
		}
		kind := seed % len(names)
		c := windowCase{name: names[kind], count: 1 + random.IntN(4), descending: random.IntN(2) == 0,
			frame:       plan.Frame{Range: random.IntN(2) == 0, Start: bound(), End: bound()},
			ignoreNulls: kind >= 3 && kind <= 7 && random.IntN(2) == 0, filtered: kind < 5 && random.IntN(3) == 0}
		var rows [][]any
		var want []any
		for p := range int64(1 + random.IntN(1+min(30, 1000/longest))) {
			partition, key, nulls := make([][]any, 1+random.IntN(longest)), int64(0), random.IntN(3)
			for i := range partition {
				key += c.direction() * random.Int64N(3)
				partition[i] = []any{p, key, random.Int64N(1000), random.IntN(3) > 0}
				if i < nulls {
					partition[i][1] = nil
				}
				if random.IntN(4) == 0 {
					partition[i][2] = nil
				}
			}
			for i := range partition {
				want = append(want, c.naive(partition, i))
			}
			rows = append(rows, partition...)
		}
		got, err := exectest.Rows(exectest.NewTask(t, 1<<30), c.operator(t, rows, []int{1, 50, 2048}[random.IntN(3)]))
		if err != nil || len(got) != len(rows) {
			t.Fatalf("seed %d: %+v: %d rows of %d, %v", seed, c, len(got), len(rows), err)
		}
		for i, row := range rows {
			if !reflect.DeepEqual(got[i], append(row, want[i])) {
				t.Fatalf("seed %d: %+v: row %d is %v, want %v and %v", seed, c, i, got[i], row, want[i])
			}
		}
	}
}

func TestWindowLargePartition(t *testing.T) {
	const n = 100_000
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = []any{int64(0), int64(i), int64(1), true}
	}
	remaining := windowCase{name: "sum", frame: plan.Frame{Start: plan.Bound{Kind: plan.CurrentRow}}}
	for _, test := range []struct {
		windowCase
		memory int64
		want   func(i int) any
	}{
		{windowCase{name: "rank"}, 1 << 20, func(i int) any { return int32(i + 1) }},
		{windowCase{name: "sum"}, 2 << 20, func(int) any { return int64(n) }},
		{remaining, 5 << 20, func(i int) any { return int64(n - i) }},
	} {
		task := exectest.NewTask(t, test.memory)
		got, err := exectest.Rows(task, test.operator(t, rows, 2048))
		if err != nil || len(got) != n || task.Spills() != 1 {
			t.Fatalf("%s: %d rows, %d spills, %v", test.name, len(got), task.Spills(), err)
		}
		for i, row := range got {
			if row[1] != int64(i) || row[4] != test.want(i) {
				t.Fatalf("%s: row %d is %v", test.name, i, row)
			}
		}
	}
	_, err := exectest.Rows(exectest.NewTask(t, 1<<20), remaining.operator(t, rows, 2048))
	if err == nil || !strings.Contains(err.Error(), "UNABLE_TO_ACQUIRE_MEMORY") {
		t.Errorf("with no room for the operands: %v", err)
	}
}
