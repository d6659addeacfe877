package hashtable

import (
	"math"
	"math/bits"
	"slices"

	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/sql/vec"
)

// A field is the bits of a word that hold one key, as its distance from base.
// All ones is NULL, except in a field that has the whole word and cannot be null.
type field struct {
	base  int64
	mask  uint64
	shift uint
}

var wholeWord = field{mask: math.MaxUint64}

// packable reports whether values of a type are equal exactly if their bits are.
func packable(t *types.Type) bool {
	return !t.Floating() && !t.Nested() && vec.Width(t) > 0 && vec.Width(t) <= 8
}

// integersOf returns the values of a flat vector. It adds to s.outside the rows
// that have more than 64 bits.
func (s *scratch) integersOf(v *vec.Vector) []int64 {
	if v.Width() == 8 {
		return vec.Values[int64](v)[:v.Len]
	}
	s.integers = sized(s.integers, v.Len)
	switch v.Width() {
	case 1:
		convert(s.integers, vec.Values[int8](v))
	case 2:
		convert(s.integers, vec.Values[int16](v))
	case 4:
		convert(s.integers, vec.Values[int32](v))
	default:
		for i, x := range vec.Values[types.Int128](v)[:v.Len] {
			var fits bool
			if s.integers[i], fits = x.Int64(); !fits && !v.IsNull(i) {
				s.outside = append(s.outside, int32(i))
			}
		}
	}
	return s.integers
}

type integer interface{ int8 | int16 | int32 | int64 }

func convert[To, From integer](dst []To, src []From) {
	for i, x := range src[:len(dst)] {
		dst[i] = To(x)
	}
}

// pack returns the word of each of n rows. It lists in s.outside the rows that
// the fields cannot hold, whose words are arbitrary.
func (s *scratch) pack(fields []field, keys []*vec.Vector, n int) []uint64 {
	s.outside = s.outside[:0]
	keys = s.flatten(keys)
	if len(fields) == 1 && fields[0] == wholeWord {
		return s.packWhole(keys[0])
	}
	s.words = sized(s.words, n)
	words := s.words
	clear(words)
	for k, f := range fields {
		values, valid := s.integersOf(keys[k])[:len(words)], keys[k].Valid
		for i, x := range values {
			code := uint64(x - f.base)
			if valid != nil && !valid.Has(i) {
				code = f.mask
			} else if code >= f.mask {
				s.outside = append(s.outside, int32(i))
			}
			words[i] |= code << (f.shift & 63)
		}
	}
	return words
}

func (s *scratch) packWhole(v *vec.Vector) []uint64 {
	for at := 0; v.Valid != nil && at < v.Len; at += 64 {
		for nulls := ^v.Valid[at/64]; nulls != 0; nulls &= nulls - 1 {
			if row := at + bits.TrailingZeros64(nulls); row < v.Len {
				s.outside = append(s.outside, int32(row))
			}
		}
	}
	return unsigned(s.integersOf(v))
}

// get returns the field's value in a word, and whether it is not null.
func (f field) get(word uint64) (int64, bool) {
	code := word >> (f.shift & 63) & f.mask
	return f.base + int64(code), code != f.mask || f == wholeWord
}

func (f field) unpack(words []uint64, out *vec.Vector) {
	out.Reset(len(words))
	switch out.Width() {
	case 1:
		unpackAs[int8](f, words, out)
	case 2:
		unpackAs[int16](f, words, out)
	case 4:
		unpackAs[int32](f, words, out)
	default:
		unpackAs[int64](f, words, out)
	}
}

func unpackAs[T integer](f field, words []uint64, out *vec.Vector) {
	values := vec.Values[T](out)[:len(words)]
	for i, word := range words {
		x, valid := f.get(word)
		if values[i] = T(x); !valid {
			values[i] = 0
			out.SetNull(i)
		}
	}
}

// An extent is the least and greatest of some values.
type extent struct{ low, high int64 }

func (e *extent) add(x int64) { e.low, e.high = min(e.low, x), max(e.high, x) }

// maxDenseBits is the most for which words may yet be close enough for an array.
const maxDenseBits = 26

// fieldsFor returns fields with room for twice each extent or more, or nil if a
// word is too small for that.
func fieldsFor(extents []extent) []field {
	widths, total := make([]int, len(extents)), 0
	for i := range extents {
		if extents[i].low > extents[i].high {
			extents[i] = extent{}
		}
		widths[i] = bits.Len64(uint64(extents[i].high-extents[i].low)) + 1
		total += widths[i]
	}
	if total > 63 {
		return nil
	}
	spare := 0
	if total > maxDenseBits && len(extents) > 1 {
		spare = (63 - total) / len(extents)
	}
	// The first key gets the top bits, so that sorted keys have sorted words.
	fields, shift := make([]field, len(extents)), uint(0)
	for i, e := range slices.Backward(extents) {
		mask := uint64(1)<<(widths[i]+spare) - 1
		// Most of the room goes above, since keys ascend more often than not.
		fields[i] = field{e.low - int64((mask-1-uint64(e.high-e.low))/4), mask, shift}
		shift += uint(widths[i] + spare)
	}
	return fields
}
