// Package lib is a second package of the application.
package lib

import (
	"flag"
	"fmt"
	"time"
)

var prefix = flag.String("prefix", "executor", "")

var Table map[int]string

func Label(n int) string { return fmt.Sprint(*prefix, n) }

type hidden struct{ n int }

func (h hidden) Show(n int) string { return fmt.Sprint(h.n + n) }

func Hidden(n int) hidden { return hidden{n} }

type Outer struct{ hidden }

func NewOuter(n int) *Outer { return &Outer{hidden{n}} }

func (o *Outer) Wait(n int) time.Duration { return time.Duration(o.n * n) }

// Adder is small enough to be inlined into its callers.
func Adder(k int) func(int) int { return func(n int) int { return n + k } }

func Compose[A, B, C any](f func(A) B, g func(B) C) func(A) C {
	return func(a A) C { return g(f(a)) }
}
