package exec_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/exec"
	"github.com/iskra-engine/iskra/internal/sql/exec/exectest"
	"github.com/iskra-engine/iskra/internal/sql/expr"
	"github.com/iskra-engine/iskra/internal/sql/fn"
	"github.com/iskra-engine/iskra/internal/sql/plan"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// joinNumbers has one BIGINT column, with the same n rows in each of four partitions.
func joinNumbers(id expr.ColumnID, n int, value func(int) int64) *joinInput {
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = []any{value(i)}
	}
	columns := []expr.Column{{ID: id, Type: types.Long}}
	return &joinInput{columns: columns, partitions: slices.Repeat([][]*vec.Batch{exectest.InputOf(columns, rows, vec.BatchRows).Batches}, 4)}
}

func joinTimes(step int64) func(int) int64 { return func(i int) int64 { return int64(i) * step } }

// joinOn is an inner join on the first column of each side.
func joinOn(probe, build exec.Operator) *exec.Join {
	return &exec.Join{
		Left: probe, Right: build, LeftKeys: expr.Refs(probe.Columns()[:1]), RightKeys: expr.Refs(build.Columns()[:1]),
		Output: slices.Concat(probe.Columns(), build.Columns()), BuildPartitions: 1, ProbePartitions: 4,
	}
}

func joinVisit(t testing.TB, j *exec.Join, visit func(*vec.Batch)) {
	t.Helper()
	if err := j.Run(exec.Run{Task: exectest.NewTask(t, 1<<30)}, func(b *vec.Batch) error { visit(b); return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestJoinSharedBuildIsTakenOverAndThenReused(t *testing.T) {
	build, lost := joinNumbers(2, 100, joinTimes(2)), errors.New("lost")
	var reads atomic.Int32
	build.before = func(exec.Run) error {
		if reads.Add(1) == 1 {
			return lost
		}
		return nil
	}
	j := joinOn(joinNumbers(1, 100, joinTimes(1)), build)
	j.Shared = true
	rows, err := joinAll(exectest.NewTask(t, 1), j, 4, nil)
	if !errors.Is(err, lost) || len(rows) != 3*50 || reads.Load() != 2 {
		t.Errorf("got %d rows after %d reads, and %v", len(rows), reads.Load(), err)
	}
}

type joinKilledTask struct {
	*exectest.Task
	ctx context.Context
}

func (k joinKilledTask) Context() context.Context { return k.ctx }

func TestJoinKilledTaskStopsWaitingForTheBuild(t *testing.T) {
	task, build := exectest.NewTask(t, 1<<20), joinNumbers(2, 1, joinTimes(1))
	j := joinOn(joinNumbers(1, 1, joinTimes(1)), build)
	j.Shared = true
	ctx, kill := context.WithCancel(t.Context())
	kill()
	build.before = func(exec.Run) error {
		if _, err := exectest.Rows(joinKilledTask{task, ctx}, j); !errors.Is(err, context.Canceled) {
			t.Errorf("the killed task got %v", err)
		}
		return nil
	}
	if rows, err := exectest.Rows(task, j); err != nil || len(rows) != 1 {
		t.Errorf("the building task got %v, %v", rows, err)
	}
}

func TestJoinWaitingTaskBuildsTheTableBelow(t *testing.T) {
	upper, lower := joinNumbers(3, 1, joinTimes(1)), joinNumbers(2, 1, joinTimes(1))
	below := joinOn(joinNumbers(1, 1, joinTimes(1)), lower)
	j := joinOn(below, upper)
	j.Shared, below.Shared = true, true
	begun := make(chan struct{})
	upper.before = func(exec.Run) error { <-begun; return nil }
	lower.before = func(exec.Run) error { close(begun); return nil }
	if rows, err := joinAll(exectest.NewTask(t, 1<<20), j, 2, nil); err != nil || len(rows) != 2 {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestJoinSingleFailsForMatchesInTwoTasks(t *testing.T) {
	c := &joinCase{Join: *joinOn(joinNumbers(1, 3, joinTimes(1)), joinNumbers(2, 3, joinTimes(2)))}
	c.Kind, c.BuildLeft, c.Shared = plan.Single, true, true
	_, err := c.run(rand.New(rand.NewPCG(1, 1)), exectest.NewTask(t, 1<<20), nil)
	if e, ok := errors.AsType[*types.Error](err); !ok || e.Condition != "SCALAR_SUBQUERY_TOO_MANY_ROWS" {
		t.Error("got", err)
	}
}

func TestJoinOfEmptyBuildSkipsProbe(t *testing.T) {
	probe := joinNumbers(1, 1, joinTimes(1))
	probe.before = func(exec.Run) error { return errors.New("the probe side was read") }
	joinVisit(t, joinOn(probe, joinNumbers(2, 0, nil)), func(*vec.Batch) { t.Error("got rows") })
}

func TestJoinResidualSeesOnlyEqualKeys(t *testing.T) {
	j := joinOn(joinNumbers(1, 10, joinTimes(1)), joinNumbers(2, 10, func(i int) int64 { return int64(i + 1) }))
	remainder, err := expr.Call(fn.Env{}, "%", j.RightKeys[0], j.LeftKeys[0])
	if err != nil || !remainder.CanFail() {
		t.Fatal(remainder, err)
	}
	j.Residual = expr.Must("=", remainder, expr.Literal(types.Long, int64(0)))
	if rows, err := exectest.Rows(exectest.NewTask(t, 1<<20), j); err != nil || len(rows) != 9 {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestJoinHintsRejectNearlyAllAbsentKeys(t *testing.T) {
	for step, mostFalse := range map[int64]int{1: 0, 1 << 30: 1000} {
		probe := joinNumbers(1, 50000, joinTimes(step))
		probe.before = func(r exec.Run) error {
			passed := 0
			for _, b := range probe.partitions[0] {
				passed += len(r.Hints[0].Select(b.Columns[0], nil))
			}
			if h := r.Hints[0]; h.Min != int64(0) || h.Max != 49990*step || passed < 5000 || passed > 5000+mostFalse {
				t.Errorf("step %d: %d rows pass %+v", step, passed, h)
			}
			return nil
		}
		joinVisit(t, joinOn(probe, joinNumbers(2, 5000, joinTimes(10*step))), func(*vec.Batch) {})
	}
}

func TestJoinOutputShapes(t *testing.T) {
	const n = 10 * vec.BatchRows
	t.Run("a scalar subquery is constant", func(t *testing.T) {
		j := joinOn(joinNumbers(1, n, joinTimes(1)), joinNumbers(2, 1, joinTimes(1)))
		j.Kind, j.LeftKeys, j.RightKeys = plan.Single, nil, nil
		joinVisit(t, j, func(b *vec.Batch) {
			if b.Columns[1].Encoding != vec.Constant {
				t.Error("got encoding", b.Columns[1].Encoding)
			}
		})
	})
	t.Run("few strings are one dictionary", func(t *testing.T) {
		columns := []expr.Column{{ID: 2, Type: types.Long}, {ID: 3, Type: types.String}}
		build := exectest.InputOf(columns, [][]any{{int64(0), "even"}, {int64(1), "odd"}}, 1)
		ids := map[uint64]bool{}
		joinVisit(t, joinOn(joinNumbers(1, n, func(i int) int64 { return int64(i % 2) }), build), func(b *vec.Batch) { ids[b.Columns[2].DictID] = true })
		if len(ids) != 1 || ids[0] {
			t.Error("got dictionaries", ids)
		}
	})
	t.Run("small batches are coalesced", func(t *testing.T) {
		var sizes []int
		joinVisit(t, joinOn(joinNumbers(1, n, joinTimes(1)), joinNumbers(2, 20, joinTimes(1000))), func(b *vec.Batch) { sizes = append(sizes, b.Len) })
		if !slices.Equal(sizes, []int{20}) {
			t.Error("got batches of", sizes)
		}
	})
}

func TestJoinSpillsOnlyWhenRefused(t *testing.T) {
	const n = 100000
	for memory, spills := range map[int64]bool{1 << 30: false, 1 << 20: true, 1: true} {
		task := exectest.NewTask(t, memory)
		rows, err := exectest.Rows(task, joinOn(joinNumbers(1, n, joinTimes(2)), joinNumbers(2, n, joinTimes(1))))
		if err != nil || len(rows) != n/2 || task.Spills() > 0 != spills {
			t.Errorf("in %d bytes got %d rows, %d spills and %v", memory, len(rows), task.Spills(), err)
		}
	}
}

// BenchmarkJoin builds a table and probes it with as many rows, in random order.
// Keys a step of 4 apart are found by rank, and the others by hash.
func BenchmarkJoin(b *testing.B) {
	for _, n := range []int{50000, 1500000} {
		for _, step := range []int64{4, 4000} {
			order := rand.New(rand.NewPCG(1, 1)).Perm(n)
			probe, build := joinNumbers(1, n, func(i int) int64 { return int64(order[i]) * step }), joinNumbers(2, n, joinTimes(step))
			j := joinOn(&exectest.Input{Output: probe.columns, Batches: probe.partitions[0]}, &exectest.Input{Output: build.columns, Batches: build.partitions[0]})
			j.Shared, j.BuildRows = true, int64(n)
			b.Run(fmt.Sprintf("rows=%d/step=%d", n, step), func(b *testing.B) {
				for b.Loop() {
					joinVisit(b, j, func(*vec.Batch) {})
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
			})
		}
	}
}
