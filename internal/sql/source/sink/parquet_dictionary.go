package sink

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"
)

const maxDictionaryBytes = 1 << 20

// A dictionary numbers the distinct PLAIN values of a chunk.
type dictionary struct {
	values []byte  // the body of its page
	ends   []int32 // of each value
	slots  []int32 // a hash table of codes plus one, at most half full
}

func (d *dictionary) len() int { return len(d.ends) }

func (d *dictionary) heldBytes() int { return cap(d.values) + 4*(cap(d.ends)+len(d.slots)) }

func (d *dictionary) value(code int32) []byte {
	if code == 0 {
		return d.values[:d.ends[0]]
	}
	return d.values[d.ends[code-1]:d.ends[code]]
}

// slot returns the slot that has a value, or else the empty one where it belongs.
func (d *dictionary) slot(value []byte) *int32 {
	for i := xxh3.Hash(value); ; i++ {
		if slot := &d.slots[i&uint64(len(d.slots)-1)]; *slot == 0 || bytes.Equal(d.value(*slot-1), value) {
			return slot
		}
	}
}

// encode appends the codes of PLAIN values, unless the dictionary fills up.
func (d *dictionary) encode(codes []int32, values []byte, width int) (_ []int32, fits bool) {
	for len(values) > 0 {
		if 2*d.len() >= len(d.slots) {
			d.slots = make([]int32, max(2*len(d.slots), 256))
			for code := range int32(d.len()) {
				*d.slot(d.value(code)) = code + 1
			}
		}
		value := values[:firstValue(values, width)]
		slot := d.slot(value)
		if *slot == 0 {
			if len(d.values)+len(value) > maxDictionaryBytes {
				return codes, false
			}
			d.values = append(d.values, value...)
			d.ends = append(d.ends, int32(len(d.values)))
			*slot = int32(d.len())
		}
		codes, values = append(codes, *slot-1), values[len(value):]
	}
	return codes, true
}

// closeAt keeps only the values in the first size bytes. No more can be encoded.
func (d *dictionary) closeAt(size int) {
	kept, _ := slices.BinarySearch(d.ends, int32(size)+1)
	*d = dictionary{values: slices.Clone(d.values[:size]), ends: slices.Clone(d.ends[:kept])}
}
