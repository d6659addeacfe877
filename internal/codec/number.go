package codec

import (
	"math"
	"unsafe"
)

const signBit = 1 << 63

// ordinal maps the number at the address to an unsigned one of the same width
// and order. Equal numbers have equal ordinals, and NaN has the greatest.
func (o *op) ordinal(at unsafe.Pointer) uint64 {
	var bits uint64
	switch o.size {
	case 8:
		bits = *(*uint64)(at)
	case 4:
		bits = uint64(*(*uint32)(at))
	case 2:
		bits = uint64(*(*uint16)(at))
	default:
		bits = uint64(*(*uint8)(at))
	}
	switch {
	case o.kind == opInt:
		return bits ^ 1<<(8*o.size-1)
	case o.kind == opUint:
		return bits
	case o.size == 8:
		return floatOrdinal(bits, infinity64)
	}
	return floatOrdinal(bits<<32, infinity32<<32) >> 32
}

const (
	infinity64 = 0x7ff << 52
	infinity32 = 0xff << 23
)

// floatOrdinal takes the bits of a float and of infinity, aligned to the left.
func floatOrdinal(bits, infinity uint64) uint64 {
	magnitude := bits &^ signBit
	if magnitude > infinity {
		return math.MaxUint64
	}
	negative := uint64(int64(bits) >> 63)
	return signBit + (magnitude ^ negative - negative)
}

// word is the number at the address as it is hashed. Integers are widened, so
// that an int hashes alike on every architecture.
func (o *op) word(at unsafe.Pointer) uint64 {
	word := o.ordinal(at)
	if o.kind == opInt {
		word -= 1 << (8*o.size - 1)
	}
	return word
}

// isWord reports whether o is a 64-bit integer, the case worth a loop of its own.
func (o *op) isWord() bool { return o.size == 8 && (o.kind == opInt || o.kind == opUint) }
