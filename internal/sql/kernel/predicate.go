package kernel

import (
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// Equal sets out to a = b. For floats see [EqualFloats].
func Equal[T Integer](out []bool, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] == b[i]
	}
}

// Less sets out to a < b, or to the opposite if negate.
func Less[T Integer](out []bool, a, b []T, negate bool) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] < b[i] != negate
	}
}

// EqualFloats is [Equal] for floats, where NaN equals itself.
func EqualFloats[F Float](out []bool, a, b []F) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		out[i] = bit(x == y)|bit(x != x)&bit(y != y) != 0
	}
}

// LessFloats is [Less] for floats, where NaN is the greatest.
func LessFloats[F Float](out []bool, a, b []F, negate bool) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		out[i] = bit(x >= y)|bit(x != x) == 0 != negate
	}
}

// MarkEqual sets each of out whose value is x, and leaves the rest alone.
func MarkEqual[T Integer](out []bool, values []T, x T) {
	for i, value := range values[:len(out)] {
		out[i] = bit(out[i])|bit(value == x) != 0
	}
}

// MarkEqualStrings is [MarkEqual] for a flat vector and the first string of another.
func MarkEqualStrings(out []bool, v, constant *vec.Vector) {
	views, x := vec.Values[vec.View](v)[:len(out)], &vec.Values[vec.View](constant)[0]
	head, tail := Halves(x)[0], Halves(x)[1]
	if x.Len <= vec.InlineBytes {
		for i := range views {
			w := Halves(&views[i])
			out[i] = bit(out[i])|bit((w[0]^head)|(w[1]^tail) == 0) != 0
		}
		return
	}
	for i := range views {
		if Halves(&views[i])[0] == head && EqualViews(&views[i], x, v.Buffers, constant.Buffers) {
			out[i] = true
		}
	}
}

// Not sets out to the opposite of in.
func Not(out, in []bool) {
	for i, x := range in[:len(out)] {
		out[i] = !x
	}
}

// Nulls sets out to whether each row of a flat vector is null, or to the opposite if negate.
func Nulls(out []bool, valid vec.Bitmap, negate bool) {
	for from := 0; from < len(out); from += 64 {
		word, rows := ^uint64(0), out[from:min(from+64, len(out))]
		if valid != nil {
			word = valid[from/64]
		}
		for i := range rows {
			rows[i] = word>>(i&63)&1 == 0 != negate
		}
	}
}

// The Select functions append the rows that pass a test. They write every row,
// and move on only past those that pass.

func room(rows []int32, n int) []int32 { return slices.Grow(rows, n)[:len(rows)+n] }

// SelectTrue appends the rows whose value is true.
func SelectTrue(rows []int32, values []bool) []int32 {
	kept, rows := len(rows), room(rows, len(values))
	for i, x := range values {
		rows[kept] = int32(i)
		kept += bit(x)
	}
	return rows[:kept]
}

// SelectRange appends the rows whose value is from lo to hi, where lo <= hi.
func SelectRange[T Integer](rows []int32, values []T, lo, hi int64) []int32 {
	kept, rows, span := len(rows), room(rows, len(values)), uint64(hi-lo)
	for i, x := range values {
		rows[kept] = int32(i)
		kept += bit(uint64(int64(x)-lo) <= span)
	}
	return rows[:kept]
}

// SelectLess appends the rows where a < b, or the others if negate.
func SelectLess[T Integer](rows []int32, a, b []T, negate bool) []int32 {
	kept, rows, b, flip := len(rows), room(rows, len(a)), b[:len(a)], bit(negate)
	for i, x := range a {
		rows[kept] = int32(i)
		kept += bit(x < b[i]) ^ flip
	}
	return rows[:kept]
}

// DropNulls removes from rows[from:] those that are null in v, unless it is a constant.
func DropNulls(rows []int32, from int, v *vec.Vector) []int32 {
	if v.Valid == nil || v.Encoding == vec.Constant {
		return rows
	}
	for _, row := range rows[from:] {
		rows[from] = row
		from += int(v.Valid[row>>6] >> (row & 63) & 1)
	}
	return rows[:from]
}
