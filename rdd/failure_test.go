package rdd_test

import (
	"fmt"
	"iter"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func failAt(row int, err error) func(int) (int, error) {
	return func(x int) (int, error) {
		if x == row {
			return 0, err
		}
		return x, nil
	}
}

func explode(x int) int {
	if x == 50 {
		panic(errBoom)
	}
	return x
}

var explodeLine = line(-5)

var stackLine = regexp.MustCompile(`\n\t\t.*/(\w+\.go:\d+)`)

func TestFailuresPassThroughEveryOperator(t *testing.T) {
	sc, ctx := start(t)
	all := map[string]func(*rdd.Context, ints) ints{
		"Cache":     func(_ *rdd.Context, r ints) ints { return r.Cache() },
		"Distinct":  func(_ *rdd.Context, r ints) ints { return r.Distinct() },
		"SortBy":    func(_ *rdd.Context, r ints) ints { return r.SortBy(same, rdd.Partitions(2)) },
		"Subtract":  func(sc *rdd.Context, r ints) ints { return numbers(sc, 1, 1).Subtract(r) },
		"Cartesian": func(sc *rdd.Context, r ints) ints { return numbers(sc, 1, 1).Cartesian(r, add) },
	}
	for _, operators := range []map[string]func(*rdd.Context, ints) ints{all, passages} {
		for name, through := range operators {
			t.Run(name, func(t *testing.T) {
				_, err := through(sc, numbers(sc, 100, 1).TryMap(failAt(50, errBoom))).Count(ctx)
				fails(t, err, "TryMap at "+line(-1))
				failsWith(t, err, errBoom)

				_, err = through(sc, numbers(sc, 100, 1).Map(explode)).Count(ctx)
				failsWith(t, err, errBoom)
				if frame := stackLine.FindStringSubmatch(fmt.Sprint(err)); frame == nil || frame[1] != explodeLine {
					t.Errorf("want %s as the first frame of: %v", explodeLine, err)
				}
			})
		}
	}
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		master   string
		fail     func() error
		attempts int64
	}{
		"local tries once": {"local[2]", func() error { return errBoom }, 1},
		"error":            {"local[2,3]", func() error { return errBoom }, 3},
		"panic":            {"local[2,3]", func() error { panic(errBoom) }, 3},
		"permanent":        {"local[2,3]", func() error { return fmt.Errorf("row: %w", rdd.Permanent(errBoom)) }, 1},
		"permanent panic":  {"local[2,3]", func() error { panic(rdd.Permanent(errBoom)) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			sc, ctx := start(t, rdd.Master(c.master))
			var attempts atomic.Int64
			failsWith(t, numbers(sc, 1, 1).ForeachPartition(ctx, func(iter.Seq[int]) error {
				attempts.Add(1)
				return c.fail()
			}), errBoom)
			equal(t, attempts.Load(), c.attempts)
		})
	}
}

// flaky fails the first two attempts of each task, part of the way through.
func flaky(x int) (int, error) {
	if x%10 == 7 && rdd.CurrentTask().Attempt() < 2 {
		return 0, errBoom
	}
	return x, nil
}

func TestRetriesNeitherLoseNorDoubleRows(t *testing.T) {
	sc, ctx := start(t, rdd.Master("local[2,3]"))
	r := numbers(sc, 100, 4).TryMap(flaky).Cache().Repartition(3).TryMap(flaky).SortBy(same).TryMap(flaky)
	got(r.Collect(ctx)).is(t, upTo(100))
}

func TestAFailedInputCannotBeSwallowed(t *testing.T) {
	sc, ctx := start(t)
	broken := numbers(sc, 100, 1).TryMap(failAt(50, errBoom))
	total := func(rows iter.Seq[int], emit func(int) bool) error {
		emit(sum(rows))
		return nil
	}
	failsWith(t, got(broken.MapPartitions(total).First(ctx)).err, errBoom)
	failsWith(t, broken.ForeachPartition(ctx, func(rows iter.Seq[int]) error { return total(rows, func(int) bool { return true }) }), errBoom)
}

// A function that guards its own work with recover must not hide another's panic.
func TestAPanicOfTheInputCannotBeSwallowed(t *testing.T) {
	sc, ctx := start(t)
	guarded := numbers(sc, 100, 1).Map(explode).MapPartitions(func(rows iter.Seq[int], emit func(int) bool) error {
		defer func() { _ = recover() }()
		return forward(rows, emit)
	})
	failsWith(t, got(guarded.Count(ctx)).err, errBoom)
}

func TestMisuseInTasksIsNamed(t *testing.T) {
	sc, ctx := start(t)
	r, counter := numbers(sc, 100, 1), sc.Counter[int]()
	for text, misuse := range map[string]func(iter.Seq[int]) error{
		"only once":                   func(rows iter.Seq[int]) error { _ = sum(rows) + sum(rows); return nil },
		"a task cannot run an action": func(iter.Seq[int]) error { return got(r.Count(ctx)).err },
		"only the driver can read":    func(iter.Seq[int]) error { counter.Value(); return nil },
		"barrier stage":               func(iter.Seq[int]) error { return rdd.CurrentTask().Barrier() },
		"Goexit":                      func(iter.Seq[int]) error { runtime.Goexit(); return nil },
	} {
		fails(t, r.ForeachPartition(ctx, misuse), text)
	}
	var kept iter.Seq[int]
	got(r.KeyBy(modulo(2)).GroupByKey(func(_ int, values iter.Seq[int]) int {
		if kept == nil {
			kept = values
		}
		return sum(kept)
	}).Count(ctx)).fails(t, "read after its function returned")
	got(r.Count(ctx)).is(t, 100)
}

func TestAllYieldsItsFailureLast(t *testing.T) {
	sc, ctx := start(t)
	var rows []int
	var errs []error
	for x, err := range numbers(sc, 6, 3).TryMap(failAt(3, errBoom)).All(ctx) {
		if err == nil {
			rows = append(rows, x)
		}
		errs = append(errs, err)
	}
	equal(t, rows, upTo(2))
	equal(t, len(errs), 3)
	failsWith(t, errs[len(errs)-1], errBoom)
}

func TestPipeReportsItsProgram(t *testing.T) {
	sc, ctx := start(t)
	r := numbers(sc, 100_000, 1)
	got(r.Pipe("sh", "-c", "echo out of luck >&2; exit 3").Count(ctx)).fails(t, line(0), "exit status 3", "out of luck")
	got(r.Pipe("no-such-program").Count(ctx)).fails(t, line(0), "no-such-program")
	got(r.Pipe("printf", `a\r\n\nb`).Collect(ctx)).is(t, []string{"a", "", "b"})
	got(r.Pipe("cat").Count(ctx)).is(t, 100_000)
}

func TestMaxResultSize(t *testing.T) {
	sc, ctx := start(t, rdd.Set("spark.driver.maxResultSize", "100k"))
	text := func(partitions int) rdd.RDD[string] {
		return numbers(sc, 400, partitions).Map(func(x int) string { return fmt.Sprint(x, strings.Repeat("x", 1000)) })
	}
	got(text(1).Collect(ctx)).fails(t, "spark.driver.maxResultSize")
	got(text(20).Collect(ctx)).fails(t, "spark.driver.maxResultSize")
	var rows []string
	for row, err := range text(20).All(ctx) {
		rows = append(rows, got(row, err).must(t))
	}
	equal(t, len(slices.Compact(rows)), 400)
}
