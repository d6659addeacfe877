package blas

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// No count may be zero.

//go:noescape
func dot(x, y *float64, n int) float64

//go:noescape
func axpy(a float64, x, y *float64, n int)

// rows is a multiple of 4.
//
//go:noescape
func mulVec(x, w, out *float64, rows, width int)

// cols is at most 24.
//
//go:noescape
func addRows(factors, x, sum *float64, rows, cols, stride int)

// It does four rows of c.
//
//go:noescape
func mulAddFour(a *float64, down, across int, b, c *float64, k, n int)

// n is a multiple of 4.
//
//go:noescape
func exp(x *float64, n int)

// n is a multiple of 4.
//
//go:noescape
func sigmoid(x *float64, n int)

// n is a multiple of 4.
//
//go:noescape
func logLoss(margins, labels, weights *float64, n int) float64
