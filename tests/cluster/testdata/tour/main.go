// Tour holds the jobs that the cluster tests run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strconv"
	"sync"

	"github.com/iskra-engine/iskra/rdd"
	"github.com/iskra-engine/iskra/tests/harness/gate"
)

var ctx = context.Background()

func main() {
	gate.Main(map[string]func(*rdd.Context) error{
		"operations": operations,
		"pools":      pools,
		"data":       data,
		"cache":      cache,
		"barrier":    barrier,
		"files":      files,
		"errors":     userErrors,
		"panic":      panics,
	})
}

func tasks(sc *rdd.Context, n int) rdd.RDD[int64] { return sc.Range(0, int64(n), 1, n) }

func stopAt(r rdd.RDD[int64], point string) rdd.RDD[int64] {
	return r.Map(func(n int64) int64 {
		gate.Pass(point)
		return n
	})
}

// pools runs a job in each of two pools. Its tasks stop at the pool's name.
func pools(sc *rdd.Context) error {
	var jobs sync.WaitGroup
	var errs [2]error
	for i := range errs {
		pool := gate.Arg(i)
		jobs.Go(func() { _, errs[i] = stopAt(tasks(sc, 100), pool).Count(rdd.WithPool(ctx, pool)) })
	}
	jobs.Wait()
	return errors.Join(errs[:]...)
}

// data sends executors the numbers below a million in two ways, and sums them.
func data(sc *rdd.Context) error {
	numbers := make([]int64, 1_000_000)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	shared, err := sc.Broadcast(numbers)
	if err != nil {
		return err
	}
	sum, err := sc.Parallelize(numbers, 5).Map(func(n int64) int64 { return n + shared.Value()[n] }).Reduce(ctx, add)
	fmt.Println(sum)
	return err
}

// cache reads both partitions of a cache in one task.
func cache(sc *rdd.Context) error {
	cached := stopAt(tasks(sc, 2), "compute").Cache()
	if _, err := cached.Count(ctx); err != nil {
		return err
	}
	rows, err := cached.Coalesce(1).Collect(ctx)
	fmt.Println(rows)
	return err
}

func barrier(sc *rdd.Context) error {
	heard, err := tasks(sc, 3).MapPartitionsBarrier(func(_ iter.Seq[int64], emit func(string) bool) error {
		gate.Pass("barrier")
		task := rdd.CurrentTask()
		messages, err := task.AllGather([]byte(strconv.Itoa(task.Partition())))
		emit(fmt.Sprintf("%s", messages))
		return errors.Join(err, task.Barrier())
	}).Collect(ctx)
	fmt.Println(heard)
	return err
}

// files reads a file of --files in a task and in a command.
func files(sc *rdd.Context) error {
	path, err := sc.TaskFile("greeting.txt")
	if err != nil {
		return err
	}
	lines, err := tasks(sc, 1).TryMap(func(int64) ([]byte, error) { return os.ReadFile(path) }).
		Pipe("cat", "-", path).Collect(ctx)
	fmt.Println(lines)
	return err
}

var errSoldOut = errors.New("sold out")

type rowError struct{ row int64 }

func (e *rowError) Error() string { return "bad row" }

type stuckError struct{ events chan int }

func (stuckError) Error() string { return "cannot travel" }

func userErrors(sc *rdd.Context) error {
	failWith := func(fail func(n int64) error) error {
		_, err := sc.Range(7, 8, 1, 1).TryMap(func(n int64) (int64, error) { return 0, fail(n) }).Count(ctx)
		return err
	}
	fmt.Println("sentinel:", errors.Is(failWith(func(n int64) error { return fmt.Errorf("row %d: %w", n, errSoldOut) }), errSoldOut))
	fmt.Println("permanent:", errors.Is(failWith(func(int64) error { return rdd.Permanent(errSoldOut) }), errSoldOut))
	fmt.Println("panic:", errors.Is(failWith(func(int64) error { panic(errSoldOut) }), errSoldOut))
	fmt.Println("standard:", errors.Is(failWith(func(int64) error { return os.Chdir("no such folder") }), fs.ErrNotExist))
	typed, ok := errors.AsType[*rowError](failWith(func(n int64) error { return &rowError{n} }))
	fmt.Println("typed:", ok && typed.row == 7)
	return failWith(func(int64) error { return stuckError{make(chan int)} })
}

func panics(sc *rdd.Context) error {
	names := []string{"zero"}
	_, err := tasks(sc, 2).Map(func(n int64) string {
		return names[n] // out of range
	}).Count(ctx)
	return err
}
