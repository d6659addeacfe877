package main

import (
	"fmt"
	"math/rand"
	"path/filepath"
	"runtime"
	"sort"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/ship"
)

type tally struct{ n int }

func (t *tally) add(k int) int { t.n += k; return t.n }

type table struct{ rows map[int][]float64 }

func (t *table) sum(k int) (total float64) {
	row := t.rows[k]
	for _, x := range row {
		total += x
	}
	return total
}

type handle struct {
	id     int
	anchor ship.Anchor
}

func (h *handle) leak() *handle { return h }

var (
	globalTally tally
	lookup      map[int]int
	unrelated   int
)

func check(what string, ok bool) {
	if !ok {
		fmt.Println("broken:", what)
	}
}

func parcelOf(f task) *ship.Parcel { return must(ship.Pack(stage{f}, ship.InProcess)) }

func allocationsToOpen(f task) float64 {
	p := parcelOf(f)
	return testing.AllocsPerRun(3, func() { open(p) })
}

func checks() {
	check("instrumented", ship.Instrumented())
	checkCopies()
	checkSharing()
	checkGlobals()

	k := 0
	k++
	check("a closure that does not escape stays on the stack", testing.AllocsPerRun(10, func() {
		n := k
		apply(func() int { return n + k })
	}) == 0)

	var where func() (uintptr, string, int, bool)
	_, _, here, _ := runtime.Caller(0)
	where = func() (uintptr, string, int, bool) { return runtime.Caller(k - 1) }
	_, file, line, _ := identity(where)()
	check("positions are the user's", filepath.Base(file) == "checks.go" && line == here+1)
}

//go:noinline
func apply(f func() int) int { return f() }

func checkCopies() {
	k := 1
	snapshot := parcelOf(func(int) string { return fmt.Sprint(k) })
	k = 2
	check("packing takes a snapshot", open(snapshot)(0) == "1")

	t, xs, rows := &tally{}, []int{2, 1}, map[int][]int{0: {0}}
	var byValue tally
	reader, writer := func() int { return t.n }, func() { t.add(1) }
	for name, f := range map[string]task{
		"method":           func(int) string { return fmt.Sprint(t.add(1)) },
		"method value":     stringify(func() func(int) any { add := t.add; return func(int) any { return add(1) } }()),
		"addressed method": func(int) string { return fmt.Sprint(byValue.add(1)) },
		"library":          func(int) string { first := xs[0]; sort.Ints(xs); return fmt.Sprint(first - 1) },
		"alias":            func(int) string { row, _ := rows[0]; row[0]++; return fmt.Sprint(row[0]) },
		"range alias": func(int) string {
			for _, row := range rows {
				row[0]++
			}
			return fmt.Sprint(rows[0][0])
		},
		"read here and changed there": func(int) string { writer(); return fmt.Sprint(reader()) },
	} {
		p := parcelOf(f)
		check("each task has its own copy: "+name, open(p)(0)+open(p)(0) == "11")
	}
}

func checkSharing() {
	big := &table{map[int][]float64{}}
	for i := range 1000 {
		big.rows[i] = []float64{1}
	}
	random, h := rand.New(rand.NewSource(1)), &handle{id: 1}
	check("a parcel that is only read is decoded once",
		allocationsToOpen(func(k int) string { return fmt.Sprint(big.sum(k), h.leak().id) }) == 0)
	mixed := func(k int) string { return fmt.Sprint(big.sum(k), random.Int()) }
	check("a table is decoded once even beside something that changes", allocationsToOpen(mixed) < 50)
	p := parcelOf(mixed)
	check("what changes beside it is still copied", open(p)(1) == open(p)(1))
}

func checkGlobals() {
	lookup = map[int]int{1: 1}
	m := must(pack("", func(k int) string { return fmt.Sprint(lookup[k]) }))
	before := fmt.Sprintf("%p", lookup)
	unrelated++
	check("equal values are not installed", m.globals.Apply() == nil && fmt.Sprintf("%p", lookup) == before)

	m = must(pack("", func(k int) string { return fmt.Sprint(globalTally.add(k)) }))
	must(0, m.globals.Apply())
	open(m.parcel)(0)
	check("an unchanged global is verified", m.globals.Verify() == nil)
	open(m.parcel)(1)
	err := fmt.Sprint(m.globals.Verify())
	check("a changed global is named", strings.Contains(err, "globalTally") && strings.Contains(err, "accumulator"))
	check("the next job restores it", m.globals.Apply() == nil && globalTally.n == 0 && m.globals.Verify() == nil)
}
