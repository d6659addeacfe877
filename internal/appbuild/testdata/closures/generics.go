package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/iskra-engine/iskra/internal/appbuild/testdata/closures/lib"
)

type box[T any] struct{ value T }

func (b box[T]) show(n int) string { return fmt.Sprintf("%T %v %d", b.value, b.value, n) }

func (b *box[T]) closure() task {
	return func(n int) string { return b.show(n) }
}

func (b box[T]) pair[U any](n int) string { return fmt.Sprintf("%T %T", b.value, *new(U)) }

func describe[T any](v T) task {
	return func(n int) string { return fmt.Sprintf("%T %v %d", v, v, n) }
}

func zero[T any]() task { return func(int) string { return fmt.Sprintf("%T", *new(T)) } }

func typeOf[T any](int) string { return fmt.Sprintf("%T", *new(T)) }

func identity[T any](v T) T { return v }

func functionValues[T fmt.Stringer](v T) task {
	type local struct{ v T }
	explicit, ofLocal, method, expression := typeOf[[]T], typeOf[local], v.String, T.String
	var inferred func(T) T = identity
	bound, unbound, generic := box[T]{v}.show, box[T].show, box[T]{v}.pair[local]
	return func(n int) string {
		return fmt.Sprint(explicit(n), ofLocal(n), method(), expression(inferred(v)), bound(n), unbound(box[T]{}, n), generic(n))
	}
}

var genericCases = []testCase{
	{"instances that share code", func() task {
		a, b := describe(int64(1)), describe(time.Second)
		c, d := zero[*point](), zero[*model]()
		return func(n int) string { return a(n) + b(n) + c(n) + d(n) }
	}},
	{"generic function values", func() task {
		type local struct{}
		explicit, ofLocal := typeOf[point], typeOf[local]
		return lib.Compose(lib.Compose(identity, lib.Adder(1)), func(n int) string { return explicit(n) + ofLocal(n) })
	}},
	{"generic composition", func() task { return lib.Compose(lib.Adder(2), strconv.Itoa) }},
	{"methods of generic types", func() task {
		b := box[point]{point{1, 2}}
		show, closure, generic, unbound := b.show, b.closure(), b.pair[string], box[point].pair[int]
		return func(n int) string { return show(n) + closure(n) + generic(n) + unbound(b, n) }
	}},
	{"function values in generic code", func() task { return functionValues(time.Minute) }},
}
