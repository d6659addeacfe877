//go:build !amd64

package blas

var accelerated = false

const noAssembly = "blas: there is no assembly for this processor"

func dot(x, y *float64, n int) float64                                 { panic(noAssembly) }
func axpy(a float64, x, y *float64, n int)                             { panic(noAssembly) }
func mulVec(x, w, out *float64, rows, width int)                       { panic(noAssembly) }
func addRows(factors, x, sum *float64, rows, cols, stride int)         { panic(noAssembly) }
func mulAddFour(a *float64, down, across int, b, c *float64, k, n int) { panic(noAssembly) }
func exp(x *float64, n int)                                            { panic(noAssembly) }
func sigmoid(x *float64, n int)                                        { panic(noAssembly) }
func logLoss(margins, labels, weights *float64, n int) float64         { panic(noAssembly) }
