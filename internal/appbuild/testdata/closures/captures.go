package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/big"
	"math/rand"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/appbuild/testdata/closures/lib"
)

type model struct {
	mu      sync.Mutex
	weights []float64
	names   map[int]string
	next    *model
}

func (m *model) name(n int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fmt.Sprint(m.names[n], m.weights)
}

type point struct{ x, y int }

func (p point) move(n int) string           { return fmt.Sprint(p.x+n, p.y) }
func (p point) with(q point) point          { return point{p.x + q.x, p.y + q.y} }
func (p point) sum(ns ...int) (int, string) { return p.x + len(ns), "sum" }

type mover interface{ move(int) string }

type nested struct {
	*point
	model
}

type stringer func(int) string

var (
	errStatic  = errors.New("static")
	errWrapped = fmt.Errorf("wrapped: %w", io.EOF)
)

var captureCases = []testCase{
	{"nothing", func() task { return func(n int) string { return strconv.Itoa(n * n) } }},
	{"standard function", func() task { return strconv.Itoa }},
	{"scalars", func() task {
		i, f, s, b, c, u := len(os.Environ()[:0])+3, 2.5, "s", true, 1+2i, uint8(200)
		return func(n int) string { return fmt.Sprint(i*n, f, s, b, c, u) }
	}},
	{"reassigned", func() task {
		k := 1
		f := func(n int) string { return fmt.Sprint(n * k) }
		k = 10
		return f
	}},
	{"large array", func() task {
		var a [100]int
		for i := range a {
			a[i] = i * i
		}
		return func(n int) string { return fmt.Sprint(a[n], len(a), a[:2]) }
	}},
	{"collections", func() task {
		xs, m := []string{"a", "b"}, map[point][]int{{1, 1}: {1}, {5, 5}: nil}
		var none []int
		return func(n int) string { return fmt.Sprint(xs, m[point{n, n}], none == nil) }
	}},
	{"cyclic struct", func() task {
		m := &model{weights: []float64{.5}, names: map[int]string{1: "one"}}
		m.next = m
		return func(n int) string { return fmt.Sprint(m.next.name(n), m.next == m) }
	}},
	{"local type", func() task {
		type row struct {
			id   int
			tags any
		}
		r := any(row{3, []row{{id: 4}}})
		return func(n int) string { return fmt.Sprint(r.(row).id+n, r.(row).tags) }
	}},
	{"other closures", func() task {
		add := lib.Adder(4)
		twice := func(n int) int { return add(add(n)) }
		steps := map[string][]func(int) int{"all": {twice, lib.Adder(1), nil}}
		return func(n int) string { return fmt.Sprint(steps["all"][0](n), steps["all"][1](n), twice(n)) }
	}},
	{"recursion", func() task {
		base := 2
		var fib func(int) int
		fib = func(n int) int {
			if n < base {
				return n
			}
			return fib(n-1) + fib(n-2)
		}
		return func(n int) string { return fmt.Sprint(fib(n + 5)) }
	}},
	{"long chain of closures", func() task {
		f := lib.Adder(1)
		for range 60_000 {
			previous := f
			f = func(n int) int { return previous(n) + 1 }
		}
		return func(n int) string { return fmt.Sprint(f(n)) }
	}},
	{"closures made by the task", func() task {
		k, xs := 3, []int{3, 1, 2}
		return func(n int) string {
			total := 0
			add := []func(int){func(x int) { total += x * k }}
			ys := slices.Clone(xs)
			sort.Slice(ys, func(i, j int) bool { return ys[i]*k < ys[j]*k })
			for y := range slices.Values(ys) {
				add[0](y + n)
			}
			return fmt.Sprint(total, ys)
		}
	}},
	{"mentioned only in dead code", func() task {
		k := []int{1}
		return func(int) string {
			if false {
				return fmt.Sprint(k)
			}
			return "alive"
		}
	}},
	{"loop variables", func() task {
		var fs []func() int
		for i := 0; i < 2; i++ {
			for _, j := range []int{10, 20} {
				fs = append(fs, func() int { return i + j })
			}
		}
		return func(int) string { return fmt.Sprint(fs[0](), fs[1](), fs[3]()) }
	}},
	{"type switch", func() task {
		switch v := any(point{1, 2}).(type) {
		case point:
			return func(n int) string { return v.move(n) }
		}
		return nil
	}},
	{"named func type and iterator", func() task {
		k := 2
		seq := iter.Seq[int](func(yield func(int) bool) { _ = yield(k) && yield(k+1) })
		return stringer(func(n int) string { return fmt.Sprint(slices.Collect(seq), n) })
	}},
	{"value method", func() task {
		p := &point{1, 2}
		f := p.move
		p.x = 100
		return f
	}},
	{"pointer method", func() task {
		var m model
		f := m.name
		m.names = map[int]string{5: "late"}
		return f
	}},
	{"interface method", func() task { return mover(point{3, 4}).move }},
	{"embedded methods", func() task {
		v := nested{point: &point{1, 1}, model: model{weights: []float64{2}}}
		move, name, sum := v.move, v.name, v.
			sum
		v.point = nil
		return func(n int) string { return move(n) + name(n) + fmt.Sprint(sum(n, n)) }
	}},
	{"methods of another package", func() task {
		show, outer, wait := lib.Hidden(4).Show, lib.NewOuter(5).Show, lib.NewOuter(6).Wait
		return func(n int) string { return show(n) + outer(n) + fmt.Sprint(wait(n)) }
	}},
	{"shadowed names", func() task {
		point, string := point{1, 2}, "shadow"
		with, move := point.with, point.move
		return stringify(func(n int) any { return fmt.Sprint(with(point), move(n), string) })
	}},
	{"method expressions", func() task {
		move, name, dynamic := point.move, (*model).name, mover.move
		return func(n int) string { return move(point{}, n) + name(&model{}, n) + dynamic(point{}, n) }
	}},
	{"regexp", func() task {
		match, posix := regexp.MustCompile(`^\d$`).MatchString, regexp.MustCompilePOSIX(`a|ab`)
		return func(n int) string { return fmt.Sprint(match(strconv.Itoa(n*3)), posix.FindString("abc")) }
	}},
	{"replacer", func() task {
		r := strings.NewReplacer("1", "one", "55", "fifty-five")
		return func(n int) string { return r.Replace(strconv.Itoa(n * 11)) }
	}},
	{"standard types", func() task {
		random, buffer := rand.New(rand.NewSource(1)), bytes.NewBufferString("b")
		at, large, address := time.Unix(1e9, 0).UTC(), big.NewInt(1<<62), netip.MustParseAddr("192.0.2.1")
		return func(n int) string {
			buffer.WriteByte(byte('0' + n))
			return fmt.Sprint(random.Intn(1000), buffer, at, large, address)
		}
	}},
	{"standard output", func() task {
		var out io.Writer = os.Stdout
		return func(n int) string { return fmt.Sprint(out.Write([]byte("written "))) }
	}},
	{"sentinel errors", func() task {
		errs := []error{io.EOF, errStatic, errWrapped, errors.New("static")}
		return func(int) string {
			return fmt.Sprint(errs[0] == io.EOF, errs[1] == errStatic, errs[2] == errWrapped, errs[3] == errStatic)
		}
	}},
	{"signature on many lines", func() task {
		k := 1
		f := func(
			n int, // a comment
			unused struct {
				tagged int `a:"b"`
				other  int
			},
		) (
			result string,
		) {
			return fmt.Sprint(n + k)
		}
		return func(n int) string {
			return f(n, struct {
				tagged int `a:"b"`
				other  int
			}{})
		}
	}},
}

func stringify(f func(int) any) task { return func(n int) string { return fmt.Sprint(f(n)) } }
