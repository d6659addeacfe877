package main

import (
	"fmt"
	"slices"
	"sync"
)

// Initialised in this order, whatever the rewriter adds to the package.
var (
	first  = note("first", func(k int) func() int { return func() int { return k } }(1))
	second = note("second", nil)
	order  []string
)

func note(name string, f func() int) func() int {
	order = append(order, name)
	return f
}

// keep makes a function escape, so that it is rewritten.
func keep[F any](f F) F { return f }

type rescuer struct{ saved *any }

func (r rescuer) rescue() { *r.saved = recover() }

// behaviour prints things that rewriting must not change.
func behaviour() {
	fmt.Println(order, first(), second == nil)
	fmt.Println(namedResult())
	fmt.Println(recovered())
	fmt.Println(sharedVariables())
	fmt.Println(controlFlow())
	fmt.Println(binding())
}

func namedResult() (n int) {
	get := keep(func() int { return n })
	defer keep(func() { n = get() * 2 })()
	return 21
}

func recovered() (byLiteral, byMethod any) {
	func() {
		defer keep(func() { byLiteral = recover() })()
		panic("literal")
	}()
	func() {
		defer keep(rescuer{&byMethod}.rescue)()
		panic("method")
	}()
	return
}

func sharedVariables() string {
	n, p, a := 0, point{}, [2]int{}
	var t tally
	var mu sync.Mutex
	x, ok := 1, false
	get := keep(func() string { mu.Lock(); defer mu.Unlock(); return fmt.Sprint(n, p, a, t, x, ok) })
	keep(func() {
		keep(func() { n++ })()
		n := 100
		keep(func() { n++ })()
	})()
	p.y = 2
	copy(a[:], []int{3, 4})
	t.add(5)
	x, y := 6, 7
	_, ok = map[int]int{y: 0}[y]
	return get()
}

func controlFlow() (seen []int) {
	var fs []func()
	for i := 0; i < 6; i++ {
		skip := keep(func() { i++ })
		skip()
		fs = append(fs, func() { seen = append(seen, i) })
	}
	var k int
	for k = range 3 {
		fs = append(fs, func() { seen = append(seen, k) })
	}
	limit := 2
	for v := range slices.Values([]int{7, 8}) {
		fs = append(fs, func() {
		outer:
			for w := range slices.Values([]int{1, 2, 3}) {
				for range slices.Values(seen) {
					if w > limit {
						break outer
					}
					defer func() { seen = append(seen, map[int]int{v: w}[v]+v) }()
					continue outer
				}
			}
		})
	}
	if keep(func() bool { return limit > 0 })() {
		for _, f := range fs {
			f()
		}
	}
	return seen
}

func binding() (calls int, nilPanics bool) {
	next := func() point { calls++; return point{} }
	move := keep(next().move)
	move(1)
	move(2)
	defer func() { nilPanics = recover() != nil }()
	var nothing mover
	keep(nothing.move)
	return calls, false
}
