package fn

import "github.com/iskra-engine/iskra/internal/sql/vec"

// UnaryOrError is a [Driver] for logic that can fail.
func UnaryOrError[A, R any](f func(A) (R, error)) Driver {
	return Driver{CanFail: true, kernel: func(lenient bool) Kernel {
		var readA Reader[A]
		return func(args []*vec.Vector, out *vec.Vector) error {
			a, maskA := readA.Read(args[0])
			return drive(out, lenient, func(i int) (R, error) { return f(a[i&maskA]) })
		}
	}}
}

// Unary is a [Driver] for logic that always has a result.
func Unary[A, R any](f func(A) R) Driver {
	return infallible(UnaryOrError(func(a A) (R, error) { return f(a), nil }))
}

// UnaryOrNull is a [Driver] for logic that returns false for NULL.
func UnaryOrNull[A, R any](f func(A) (R, bool)) Driver {
	return infallible(UnaryOrError(func(a A) (R, error) { return nullUnless(f(a)) })).OrNull()
}

// UnaryTextOrError is a [Driver] for logic that appends a string to dst, or fails.
func UnaryTextOrError[A any](f func(dst []byte, a A) ([]byte, error)) Driver {
	return PerTask(func() Driver {
		var buffer textBuffer
		return UnaryOrError(func(a A) ([]byte, error) { return buffer.keep(f(buffer, a)) })
	})
}

// UnaryText is a [Driver] for logic that appends a string to dst.
func UnaryText[A any](f func(dst []byte, a A) []byte) Driver {
	return infallible(UnaryTextOrError(func(dst []byte, a A) ([]byte, error) { return f(dst, a), nil }))
}

// BinaryOrError is a [Driver] for logic that can fail.
func BinaryOrError[A, B, R any](f func(A, B) (R, error)) Driver {
	return Driver{CanFail: true, kernel: func(lenient bool) Kernel {
		var readA Reader[A]
		var readB Reader[B]
		return func(args []*vec.Vector, out *vec.Vector) error {
			a, maskA := readA.Read(args[0])
			b, maskB := readB.Read(args[1])
			return drive(out, lenient, func(i int) (R, error) { return f(a[i&maskA], b[i&maskB]) })
		}
	}}
}

// Binary is a [Driver] for logic that always has a result.
func Binary[A, B, R any](f func(A, B) R) Driver {
	return infallible(BinaryOrError(func(a A, b B) (R, error) { return f(a, b), nil }))
}

// BinaryOrNull is a [Driver] for logic that returns false for NULL.
func BinaryOrNull[A, B, R any](f func(A, B) (R, bool)) Driver {
	return infallible(BinaryOrError(func(a A, b B) (R, error) { return nullUnless(f(a, b)) })).OrNull()
}

// BinaryTextOrError is a [Driver] for logic that appends a string to dst, or fails.
func BinaryTextOrError[A, B any](f func(dst []byte, a A, b B) ([]byte, error)) Driver {
	return PerTask(func() Driver {
		var buffer textBuffer
		return BinaryOrError(func(a A, b B) ([]byte, error) { return buffer.keep(f(buffer, a, b)) })
	})
}

// BinaryText is a [Driver] for logic that appends a string to dst.
func BinaryText[A, B any](f func(dst []byte, a A, b B) []byte) Driver {
	return infallible(BinaryTextOrError(func(dst []byte, a A, b B) ([]byte, error) { return f(dst, a, b), nil }))
}

// TernaryOrError is a [Driver] for logic that can fail.
func TernaryOrError[A, B, C, R any](f func(A, B, C) (R, error)) Driver {
	return Driver{CanFail: true, kernel: func(lenient bool) Kernel {
		var readA Reader[A]
		var readB Reader[B]
		var readC Reader[C]
		return func(args []*vec.Vector, out *vec.Vector) error {
			a, maskA := readA.Read(args[0])
			b, maskB := readB.Read(args[1])
			c, maskC := readC.Read(args[2])
			return drive(out, lenient, func(i int) (R, error) { return f(a[i&maskA], b[i&maskB], c[i&maskC]) })
		}
	}}
}

// Ternary is a [Driver] for logic that always has a result.
func Ternary[A, B, C, R any](f func(A, B, C) R) Driver {
	return infallible(TernaryOrError(func(a A, b B, c C) (R, error) { return f(a, b, c), nil }))
}

// TernaryOrNull is a [Driver] for logic that returns false for NULL.
func TernaryOrNull[A, B, C, R any](f func(A, B, C) (R, bool)) Driver {
	return infallible(TernaryOrError(func(a A, b B, c C) (R, error) { return nullUnless(f(a, b, c)) })).OrNull()
}

// TernaryTextOrError is a [Driver] for logic that appends a string to dst, or fails.
func TernaryTextOrError[A, B, C any](f func(dst []byte, a A, b B, c C) ([]byte, error)) Driver {
	return PerTask(func() Driver {
		var buffer textBuffer
		return TernaryOrError(func(a A, b B, c C) ([]byte, error) { return buffer.keep(f(buffer, a, b, c)) })
	})
}

// TernaryText is a [Driver] for logic that appends a string to dst.
func TernaryText[A, B, C any](f func(dst []byte, a A, b B, c C) []byte) Driver {
	return infallible(TernaryTextOrError(func(dst []byte, a A, b B, c C) ([]byte, error) { return f(dst, a, b, c), nil }))
}
