package vec

// A Bitmap has a bit for each row. Those past the last row are arbitrary.
type Bitmap []uint64

// Has reports whether bit i is set.
func (b Bitmap) Has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }

// Set sets bit i.
func (b Bitmap) Set(i int) { b[i>>6] |= 1 << (i & 63) }

// Clear clears bit i.
func (b Bitmap) Clear(i int) { b[i>>6] &^= 1 << (i & 63) }

// IsNull reports whether a row is null, in any encoding.
func (v *Vector) IsNull(row int) bool {
	if v.Valid == nil {
		return false
	}
	if v.Encoding == Constant {
		row = 0
	}
	return !v.Valid.Has(row)
}

// Validity returns a bitmap that the caller may change: Valid, copied if it was
// another vector's, or all set if there was none.
func (v *Vector) Validity() Bitmap {
	words := (v.Len + 63) / 64
	if len(v.Valid) > 0 && len(v.Valid) >= words && cap(v.own.valid) > 0 && &v.Valid[0] == &v.own.valid[:1][0] {
		return v.Valid
	}
	if cap(v.own.valid) < words || v.own.valid == nil {
		v.own.valid = make(Bitmap, words, max(words, 2*cap(v.own.valid)))
	}
	valid := v.own.valid[:words]
	for i := copy(valid, v.Valid); i < words; i++ {
		valid[i] = ^uint64(0)
	}
	v.Valid = valid
	return valid
}

// SetNull makes a row of a flat or dictionary vector null.
func (v *Vector) SetNull(row int) { v.Validity().Clear(row) }

// Restrict makes each row of v, which is not constant, null if it is null in other.
func (v *Vector) Restrict(other *Vector) {
	switch {
	case other.Valid == nil:
	case other.Encoding != Constant:
		valid := v.Validity()
		for i := range (v.Len + 63) / 64 {
			valid[i] &= other.Valid[i]
		}
	case other.IsNull(0):
		clear(v.Validity())
	}
}
