package rdd_test

import (
	"context"
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/iskra-engine/iskra/rdd"
)

func TestTaskContext(t *testing.T) {
	sc, ctx := start(t, rdd.Master("local[2,3]"))
	equal(t, rdd.CurrentTask(), nil)
	var ids, contexts sync.Map
	var deferred atomic.Int64
	facts := numbers(sc, 3, 3).TryMap(func(x int) (int, error) {
		task := rdd.CurrentTask()
		if _, seen := ids.LoadOrStore(task.ID(), true); seen {
			t.Errorf("two attempts have id %d", task.ID())
		}
		contexts.Store(task.Context(), true)
		task.Defer(func() { deferred.Add(1) })
		if task.Attempt() < x {
			panic(errBoom)
		}
		return 1000*task.Executor() + 100*task.NumPartitions() + 10*task.Partition() + task.Attempt(), task.CanCommit()
	})
	got(facts.Collect(ctx)).is(t, []int{1300, 1311, 1322})
	equal(t, deferred.Load(), 6)
	for taskContext := range contexts.Range {
		failsWith(t, taskContext.(context.Context).Err(), context.Canceled)
	}
}

// endless starts a job that cannot end by itself, and returns once it is running.
func endless(ctx context.Context, sc *rdd.Context, build func(ints) ints) <-chan error {
	running, ended := make(chan struct{}), make(chan error, 1)
	announce := sync.OnceFunc(func() { close(running) })
	r := build(numbers(sc, math.MaxInt, 1).Map(func(x int) int {
		announce()
		return x
	}))
	go func() {
		ended <- got(r.Count(ctx)).err
		announce()
	}()
	<-running
	return ended
}

func unchanged(r ints) ints { return r }

func TestCancellingFreesTheCore(t *testing.T) {
	sc, ctx := start(t, rdd.Master("local[1]"))
	nothing := func(int) bool { return false }
	for name, build := range map[string]func(ints) ints{
		"Map":           unchanged,
		"Filter":        func(r ints) ints { return r.Filter(nothing) },
		"MapPartitions": func(r ints) ints { return r.MapPartitions(forward[int]) },
		"Zip":           func(r ints) ints { return r.Zip(r, add) },
		"Cache":         func(r ints) ints { return r.Filter(nothing).Cache() },
		"Pipe":          func(r ints) ints { return r.Pipe("sleep", "1000").TryMap(atoi) },
		"shuffle":       func(r ints) ints { return r.Map(modulo(3)).Distinct() },
		"sampling":      func(r ints) ints { return r.SortBy(same, rdd.Partitions(2)) },
	} {
		t.Run(name, func(t *testing.T) {
			cancellable, cancel := context.WithCancel(ctx)
			ended := endless(cancellable, sc, build)
			cancel()
			failsWith(t, <-ended, context.Canceled)
			got(numbers(sc, 3, 1).Count(cancellable)).fails(t, "cancel")
			got(numbers(sc, 3, 1).Count(ctx)).is(t, 3)
		})
	}
}

func TestCancelJobGroupAndAll(t *testing.T) {
	sc, ctx := start(t, rdd.Master("local[3]"))
	a, b, none := endless(rdd.WithJobGroup(ctx, "a"), sc, unchanged), endless(rdd.WithJobGroup(ctx, "b"), sc, unchanged), endless(ctx, sc, unchanged)
	sc.CancelJobGroup("a")
	failsWith(t, <-a, context.Canceled)
	got(numbers(sc, 3, 1).Count(rdd.WithJobGroup(ctx, "a"))).is(t, 3)
	equal(t, len(b)+len(none), 0)
	sc.CancelAllJobs()
	failsWith(t, <-b, context.Canceled)
	failsWith(t, <-none, context.Canceled)
}

func TestJobNameIsInErrors(t *testing.T) {
	sc, ctx := start(t)
	got(numbers(sc, 100, 1).Map(explode).Count(rdd.WithJobName(ctx, "nightly"))).fails(t, `job "nightly"`)
}

func TestConcurrentJobsShareRDDs(t *testing.T) {
	for _, mode := range []string{"FIFO", "FAIR"} {
		sc, ctx := start(t, memory(256, rdd.Master("local[4]"), rdd.Set("spark.scheduler.mode", mode))...)
		rows := sc.Counter[int]()
		base := numbers(sc, 2000, 5).Map(tallying(rows)).Cache()
		totals := base.KeyBy(modulo(50)).ReduceByKey(add)
		ranked := totals.Join(totals, add).SortByKey().Values().ZipWithIndex().Values()
		want := mapped(upTo(50), func(k int) int { return 2 * (40*k + 50*39*40/2) })
		var users sync.WaitGroup
		for user := range 8 {
			users.Go(func() {
				for range 5 {
					values, err := ranked.Cache().Collect(rdd.WithPool(ctx, string(rune('a'+user%3))))
					equal(t, err, nil)
					equal(t, values, want)
					equal(t, got(base.Count(ctx)), got[int64](2000, nil))
					ranked.Unpersist()
					ranked.SetName("ranked")
				}
			})
		}
		users.Wait()
		equal(t, rows.Value(), 2000)
	}
}

func TestBarrier(t *testing.T) {
	sc, ctx := start(t, rdd.Master("local[3,2]"), rdd.Set("spark.scheduler.barrier.maxConcurrentTasksCheck.interval", "10ms"))
	gather := func(_ iter.Seq[int], emit func(string) bool) error {
		task := rdd.CurrentTask()
		if task.Partition() == 1 && task.StageAttempt() == 0 {
			return errBoom
		}
		messages, err := task.AllGather([]byte{byte('a' + task.Partition())})
		emit(string(slices.Concat(messages...)))
		return err
	}
	got(numbers(sc, 3, 3).MapPartitionsBarrier(gather).Collect(ctx)).is(t, []string{"abc", "abc", "abc"})
	got(numbers(sc, 4, 4).MapPartitionsBarrier(gather).Collect(ctx)).fails(t, "barrier", "4")
	got(numbers(sc, 3, 3).MapPartitionsBarrier(gather).First(ctx)).fails(t, "barrier")
	got(numbers(sc, 3, 3).MapPartitionsBarrier(gather).Coalesce(1).Collect(ctx)).fails(t, "barrier")
	got(numbers(sc, 2, 2).MapPartitionsBarrier(func(iter.Seq[int], func(string) bool) error {
		if task := rdd.CurrentTask(); task.Partition() == 0 {
			return task.Barrier()
		}
		return nil
	}).Collect(ctx)).fails(t, "without reaching the barrier")
}

func TestStopLeavesNoGoroutine(t *testing.T) {
	for name, use := range map[string]func(*testing.T, context.Context, *rdd.Context){
		"spills and early stops": func(t *testing.T, ctx context.Context, sc *rdd.Context) {
			r := numbers(sc, 20_000, 2).SortBy(same).Cache()
			got(r.Zip(r, add).Pipe("cat").First(ctx)).is(t, "0")
		},
		"a running job": func(t *testing.T, ctx context.Context, sc *rdd.Context) {
			ended := endless(ctx, sc, func(r ints) ints { return r.Zip(r, add) })
			succeeds(t, sc.Stop())
			fails(t, <-ended, "stopped")
		},
		"a panic beside Pipe": func(t *testing.T, ctx context.Context, sc *rdd.Context) {
			got(numbers(sc, 100, 1).Map(explode).Pipe("cat").Count(ctx)).fails(t, "boom")
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			sc, ctx := start(t, memory(64)...)
			use(t, ctx, sc)
			succeeds(t, sc.Stop())
		})
	}
}
