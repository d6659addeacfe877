package kernel

import (
	"math/bits"
	"unsafe"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A Spreader lets one loop serve flat and constant operands alike. It writes a
// constant out once, and again only if that changes. The zero value is ready.
type Spreader[T Number] struct{ copies []T }

// Values returns n values of a flat or constant vector, on loan.
func (s *Spreader[T]) Values(v *vec.Vector, n int) []T {
	if v.Encoding == vec.Flat {
		return vec.Values[T](v)
	}
	return s.Repeat(vec.Values[T](v)[0], n)
}

// Repeat returns n copies of x, on loan.
func (s *Spreader[T]) Repeat(x T, n int) []T {
	// The reciprocals tell the two floating zeros apart.
	if len(s.copies) < n || n > 0 && (s.copies[0] != x || 1/float64(s.copies[0]) != 1/float64(x)) {
		if len(s.copies) < n {
			s.copies = make([]T, n)
		}
		for i := range s.copies {
			s.copies[i] = x
		}
	}
	return s.copies[:n]
}

// Add sets out to a + b, wrapping around, and reports whether no row overflowed.
func Add[T Integer](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	var signs T
	for i := range out {
		x, y := a[i], b[i]
		sum := x + y
		signs |= (x ^ sum) & (y ^ sum)
		out[i] = sum
	}
	return signs >= 0
}

// Subtract is [Add] for a - b.
func Subtract[T Integer](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	var signs T
	for i := range out {
		x, y := a[i], b[i]
		difference := x - y
		signs |= (x ^ y) & (x ^ difference)
		out[i] = difference
	}
	return signs >= 0
}

// Multiply is [Add] for a * b, but may also report false if no row overflowed: it
// goes by the largest operand on each side.
func Multiply[T Integer](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	var left, right T
	for i := range out {
		x, y := a[i], b[i]
		left |= x
		right |= y
		out[i] = x * y
	}
	return magnitudeBits(a, left)+magnitudeBits(b, right) < 8*int(unsafe.Sizeof(left))-1
}

// magnitudeBits returns an n such that no value is beyond ±2^n, given the OR of
// them all. That is enough unless some are negative.
func magnitudeBits[T Integer](values []T, all T) int {
	if all < 0 {
		all = 0
		for _, x := range values {
			all |= x ^ T(int64(x)>>63)
		}
	}
	return bits.Len64(uint64(all))
}

// Within reports whether every value is from lo to hi.
func Within[T Integer](values []T, lo, hi int64) bool {
	outside := 0
	for _, x := range values {
		outside |= bit(uint64(int64(x)-lo) > uint64(hi-lo))
	}
	return outside == 0
}

// AddFloats sets out to a + b. Like its kin it reports whether that went well.
func AddFloats[F Float](out, a, b []F) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] + b[i]
	}
	return true
}

// SubtractFloats sets out to a - b.
func SubtractFloats[F Float](out, a, b []F) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] - b[i]
	}
	return true
}

// MultiplyFloats sets out to a * b.
func MultiplyFloats[F Float](out, a, b []F) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
	return true
}

// DivideFloats sets out to a / b, and reports whether no divisor was zero.
func DivideFloats[F Float](out, a, b []F) bool {
	a, b = a[:len(out)], b[:len(out)]
	zero := 0
	for i := range out {
		zero |= bit(b[i] == 0)
		out[i] = a[i] / b[i]
	}
	return zero == 0
}

// ProductsFit is the exact test for which [Multiply] has a cheaper one.
func ProductsFit(a, b []int64) bool {
	b = b[:len(a)]
	var excess int64
	for i, x := range a {
		product := types.Product(x, b[i])
		excess |= product.Hi ^ int64(product.Lo)>>63
	}
	return excess == 0
}

// MultiplyWide sets out to a * b, which never has more than 38 digits.
func MultiplyWide(out []types.Int128, a, b []int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = types.Product(a[i], b[i])
	}
}
