package rdd_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/rdd"
)

// Each row type instantiates much generic code, so the tests share a few.
type (
	pair     = rdd.Pair[int, int]
	ints     = rdd.RDD[int]
	pairs    = rdd.Pairs[int, int]
	optional = rdd.Optional[int]
)

var errBoom = errors.New("boom")

var seedFlag = flag.Uint64("seed", 0, "replay the random tests with this seed alone")

// forSeeds runs test with count fresh seeds, or a tenth as many under -short.
func forSeeds(t *testing.T, count int, test func(*testing.T, *rand.Rand)) {
	first := rand.Uint64N(1<<40) + 1
	if testing.Short() {
		count = (count + 9) / 10
	}
	if *seedFlag != 0 {
		first, count = *seedFlag, 1
	}
	for seed := first; seed < first+uint64(count) && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("-seed=", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// start returns a context with two cores, unless settings say otherwise, and a
// deadline for its actions that turns a hang into a failure.
func start(t *testing.T, settings ...rdd.Setting) (*rdd.Context, context.Context) {
	t.Helper()
	t.Setenv("SPARK_LOCAL_DIRS", "")
	sc, err := rdd.New(append([]rdd.Setting{rdd.Master("local[2]")}, settings...)...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(func() {
		cancel()
		succeeds(t, sc.Stop())
	})
	return sc, ctx
}

// memory returns settings that leave about that many KiB for rows, and more.
func memory(kib int, more ...rdd.Setting) []rdd.Setting {
	return append(more, rdd.Set("spark.driver.memory", "32m"), rdd.Set("spark.memory.fraction", fmt.Sprint(float64(kib)/(32<<10))))
}

// An outcome is what an action returned.
type outcome[T any] struct {
	value T
	err   error
}

func got[T any](value T, err error) outcome[T] { return outcome[T]{value, err} }

func (o outcome[T]) must(t *testing.T) T {
	t.Helper()
	succeeds(t, o.err)
	return o.value
}

func (o outcome[T]) is(t *testing.T, want T) {
	t.Helper()
	equal(t, o.must(t), want)
}

func (o outcome[T]) fails(t *testing.T, texts ...string) {
	t.Helper()
	fails(t, o.err, texts...)
}

// equal compares as printed, so that nil equals empty and NaN equals NaN.
func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	a, b := fmt.Sprint(got), fmt.Sprint(want)
	if a == b {
		return
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	from := max(same-60, 0)
	t.Errorf("from byte %d of %d and %d:\n got %.200q\nwant %.200q", from, len(a), len(b), a[from:], b[from:])
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, want one with %q", texts)
		return
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("want %q in the error: %v", text, err)
		}
	}
}

func failsWith(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want an error that is %q", err, want)
	}
}

// noPanic, when deferred, keeps a panic on the driver from ending the other tests.
func noPanic(t *testing.T) {
	if value := recover(); value != nil {
		t.Errorf("the driver panicked: %v", value)
	}
}

// line returns the file and line that are offset lines below its call.
func line(offset int) string {
	_, file, number, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), number+offset)
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func numbers(sc *rdd.Context, n, partitions int) ints {
	return sc.Range(0, int64(n), 1, partitions).Map(func(x int64) int { return int(x) })
}

func add(a, b int) int { return a + b }
func same(x int) int   { return x }

func modulo(n int) func(int) int { return func(x int) int { return x % n } }

func sum(values iter.Seq[int]) (total int) {
	for v := range values {
		total += v
	}
	return total
}

func sumGroup(_ int, values iter.Seq[int]) int { return sum(values) }

func sumGroups(_ int, left, right iter.Seq[int]) int { return sum(left) + sum(right) }

func forward[T any](rows iter.Seq[T], emit func(T) bool) error {
	rows(emit)
	return nil
}

func pairOf(key, value int) pair { return pair{Key: key, Value: value} }

func comparePairs(a, b pair) int {
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
}

func sorted(rows []pair) []pair { return slices.SortedFunc(slices.Values(rows), comparePairs) }

func mapped[T, U any](rows []T, f func(T) U) []U {
	out := make([]U, len(rows))
	for i, row := range rows {
		out[i] = f(row)
	}
	return out
}
