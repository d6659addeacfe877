package columnar

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

// A Dictionary numbers the distinct values that a writer meets.
type Dictionary struct {
	Values []byte   // one after another
	ends   []int32  // of each value
	slots  []uint64 // a hash table, at most half full, of 32 bits of hash and then a code plus one
}

// Len returns how many values there are.
func (d *Dictionary) Len() int { return len(d.ends) }

// HeldBytes returns the memory that d has.
func (d *Dictionary) HeldBytes() int { return cap(d.Values) + 4*cap(d.ends) + 8*len(d.slots) }

// Value returns the value that has a code.
func (d *Dictionary) Value(code int32) []byte {
	if code == 0 {
		return d.Values[:d.ends[0]]
	}
	return d.Values[d.ends[code-1]:d.ends[code]]
}

func (d *Dictionary) grow() {
	old := d.slots
	d.slots = make([]uint64, max(4*len(old), 256))
	for _, slot := range old {
		if i, mask := slot>>32, uint64(len(d.slots)-1); slot != 0 {
			for d.slots[i&mask] != 0 {
				i++
			}
			d.slots[i&mask] = slot
		}
	}
}

// Code returns that of a value, unless adding it would take the values past maxBytes.
func (d *Dictionary) Code(value []byte, maxBytes int) (code int32, fits bool) {
	if 2*d.Len() >= len(d.slots) {
		d.grow()
	}
	var hash uint64
	if len(value) == 8 { // the commonest size, for which a call would be most of the work
		hash = binary.LittleEndian.Uint64(value) * 0x9e3779b97f4a7c15
		hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15 >> 32
	} else {
		hash = xxh3.Hash(value) >> 32
	}
	i, mask := hash, uint64(len(d.slots)-1)
	for ; d.slots[i&mask] != 0; i++ {
		if slot := d.slots[i&mask]; slot>>32 == hash && string(d.Value(int32(slot)-1)) == string(value) {
			return int32(slot) - 1, true
		}
	}
	if len(d.Values)+len(value) > maxBytes {
		return 0, false
	}
	d.Values = append(d.Values, value...)
	d.ends = append(d.ends, int32(len(d.Values)))
	d.slots[i&mask] = hash<<32 | uint64(d.Len())
	return int32(d.Len()) - 1, true
}

// CloseAt keeps only the values in the first size bytes. No more can be added.
func (d *Dictionary) CloseAt(size int) {
	kept, _ := slices.BinarySearch(d.ends, int32(size)+1)
	*d = Dictionary{Values: slices.Clone(d.Values[:size]), ends: slices.Clone(d.ends[:kept])}
}
